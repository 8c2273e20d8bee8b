//! The threads that help with loops.
//!
//! A helper is not sent to one loop: once it starts, it joins whichever loops are open. So however long a busy pool
//! makes helpers wait, no more than one for each thread is ever queued in it.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use super::fork::PerProcess;

/// The most threads that one loop can keep busy.
pub(super) const MAX_THREADS: usize = 256;

/// The threads that a backend's programs may use.
pub(crate) struct Threads {
    /// The calling thread included.
    pub(crate) count: usize,
    /// Shares even the shortest loop.
    pub(crate) is_eager: bool,
    /// Starts a pool for this many helpers. A forked child needs one even if its parent used the host's.
    start: fn(usize) -> Option<Box<Spawn>>,
    crew: PerProcess<Crew>,
}

/// Starts a task on some other thread, or never.
type Spawn = dyn Fn(Box<dyn FnOnce() + Send>) + Send + Sync;

#[derive(Default)]
struct Crew {
    spawn: OnceLock<Option<Box<Spawn>>>,
    board: Arc<Mutex<Board>>,
}

#[derive(Default)]
struct Board {
    /// The loops that want more helpers, each with how many.
    open: Vec<(Arc<dyn Shareable>, usize)>,
    /// The helpers that are in the pool's queue.
    queued: usize,
}

/// Work that any number of threads can join, at any time.
pub(super) trait Shareable: Send + Sync {
    /// Works until nothing is left to take.
    fn help(&self);
}

#[cfg(feature = "threads")]
impl Threads {
    /// With a pool of its own, which starts when a loop first needs it.
    pub(crate) fn new(count: usize) -> Threads {
        let start = |helpers| {
            let builder = rayon::ThreadPoolBuilder::new().thread_name(|k| format!("tightloop-{k}"));
            builder.num_threads(helpers).build().ok().map(|pool| spawn_in(pool.into()))
        };
        Threads { count: count.clamp(1, MAX_THREADS), is_eager: false, start, crew: PerProcess::default() }
    }

    pub(crate) fn in_pool(pool: Arc<rayon::ThreadPool>) -> Threads {
        let threads = Threads::new(pool.current_num_threads());
        threads.crew.get().spawn.get_or_init(|| Some(spawn_in(pool)));
        threads
    }
}

#[cfg(feature = "threads")]
fn spawn_in(pool: Arc<rayon::ThreadPool>) -> Box<Spawn> {
    Box::new(move |task| pool.spawn(task))
}

impl Threads {
    /// Lets up to `helpers` threads join `work` while the caller does its `own_part`.
    pub(super) fn share(&self, work: Arc<dyn Shareable>, helpers: usize, own_part: impl FnOnce()) {
        let Crew { spawn, board } = self.crew.get();
        let Some(spawn) = spawn.get_or_init(|| (self.start)(self.count - 1)) else { return own_part() };
        let missing = {
            let mut board = lock(board);
            board.open.extend((helpers > 0).then(|| (work.clone(), helpers)));
            let missing = helpers.min(self.count - 1 - board.queued);
            board.queued += missing;
            missing
        };
        for _ in 0..missing {
            let board = board.clone();
            spawn(Box::new(move || serve(&board)));
        }
        own_part();
        lock(board).open.retain(|(other, _)| !Arc::ptr_eq(other, &work));
    }
}

fn serve(board: &Mutex<Board>) {
    let mut guard = lock(board);
    guard.queued -= 1;
    while let Some((work, wanted)) = guard.open.first_mut() {
        let work = work.clone();
        *wanted -= 1;
        guard.open.retain(|&(_, wanted)| wanted > 0);
        drop(guard);
        work.help();
        guard = lock(board);
        guard.open.retain(|(other, _)| !Arc::ptr_eq(other, &work));
    }
}

fn lock(board: &Mutex<Board>) -> MutexGuard<'_, Board> {
    board.lock().unwrap_or_else(PoisonError::into_inner)
}
