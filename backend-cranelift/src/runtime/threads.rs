//! Runs the iterations of an outlined loop in chunks, on several threads if that pays.
//!
//! How a loop is cut depends only on its number of iterations, so a reduction gives the same bits on any number of
//! threads. Whether to wake any is decided by the time that the first chunk takes, which also sees through inner loops
//! whose length depends on the data. A loop that was long the last time wakes them at once, since it may have few chunks.

use std::ops::Range;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use smallvec::SmallVec;
use tightloop_interfaces::Trap;

use super::context::Evidence;
use super::heap::Quota;
use super::pool::{MAX_THREADS, Shareable};
use super::{Context, Entry, Environment, Record, stack};

pub(crate) use super::pool::Threads;

const MAX_CHUNKS: u64 = MAX_THREADS as u64;
/// The least number of instructions in a chunk of a loop whose cost is known.
pub(crate) const CHUNK_COST: u64 = 8 << 10;
/// Less work than this is done before another thread has woken.
const WORTH_SHARING: Duration = Duration::from_micros(40);
/// A run that takes this long was worth sharing, even if most of that went into waking a thread.
const LONG_RUN: Duration = Duration::from_micros(200);
/// A short wait for the last chunks is cheaper than sleeping.
const PATIENCE: Duration = Duration::from_micros(200);

/// What is known of a loop when it is compiled.
pub(crate) struct Plan {
    pub(crate) threads: Arc<Threads>,
    /// The instructions of one iteration, if it has no inner loop.
    pub(crate) cost: Option<u64>,
    /// The words that a chunk's carried values take.
    pub(crate) carried_words: usize,
    pub(crate) memrefs: Vec<Shared>,
    /// The most that an index moves when the counter grows by one.
    pub(crate) pace: u64,
    pub(crate) scratch: Scratch,
    /// Whether its last run was long enough to share.
    pub(crate) was_long: AtomicBool,
}

/// The memory that a body has on the heap, which each thread needs for itself.
#[derive(Clone, Copy)]
pub(crate) enum Scratch {
    Bytes(usize),
    /// What the first chunk frees is a measure of it.
    Unknown,
}

/// A memref that the iterations have in common.
pub(crate) struct Shared {
    /// Where its record is, counting from the start of the [`Job`].
    pub(crate) word: usize,
    pub(crate) element_bytes: usize,
    pub(crate) is_written: bool,
}

/// One run of a loop that has an iteration. What its body captures follows in memory.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Job {
    pub(crate) body: Entry,
    pub(crate) lower: u64,
    pub(crate) upper: u64,
    pub(crate) step: u64,
    /// Where the carried values of each chunk go. It starts as room for one chunk.
    pub(crate) carried: usize,
    /// Where those of the last chunk end, once the job has run.
    pub(crate) carried_end: usize,
}

/// The frame of an outlined body.
#[repr(C)]
pub(crate) struct Chunk {
    pub(crate) lower: u64,
    pub(crate) upper: u64,
    pub(crate) job: usize,
    pub(crate) carried: usize,
}

/// A job, cut into chunks.
#[derive(Clone, Copy)]
struct Cut {
    job: Job,
    address: usize,
    trips: u64,
    chunks: usize,
    carried_bytes: usize,
}

/// Gives the status of the first chunk that faults.
///
/// # Safety
/// `job` and the words after it are what its body and `plan` expect, and `context` is the running call's.
pub(crate) unsafe extern "C" fn run(context: &mut Context, job: *mut Job, plan: &Plan) -> u32 {
    // SAFETY: the caller's promise.
    let mut own = unsafe { job.read() };
    let trips = (own.upper.wrapping_sub(own.lower) - 1) / own.step + 1;
    let (cost, is_eager) = (plan.cost.filter(|_| !plan.threads.is_eager), plan.threads.is_eager);
    let chunks =
        cost.map_or(trips, |cost| trips.saturating_mul(cost) / CHUNK_COST).clamp(1, trips.min(MAX_CHUNKS)) as usize;
    if chunks > 1 && plan.carried_words > 0 {
        let partials = &mut context.heap().0.partials;
        partials.resize(partials.len().max(chunks * plan.carried_words), 0);
        own.carried = partials.as_mut_ptr().expose_provenance();
    }
    own.carried_end = own.carried + chunks * 8 * plan.carried_words;
    let cut = Cut { job: own, address: job.expose_provenance(), trips, chunks, carried_bytes: 8 * plan.carried_words };
    // SAFETY: the caller's promise. The chunks are shared only if they are independent.
    unsafe {
        job.write(own);
        if chunks == 1 || plan.threads.count == 1 {
            return cut.run(context, 0..chunks);
        }
        let start = Instant::now();
        let needs_trial = matches!(plan.scratch, Scratch::Unknown) || !plan.was_long.load(Ordering::Relaxed);
        if needs_trial && let status @ 1.. = cut.run(context, 0..1) {
            return status;
        }
        let is_long = !needs_trial || is_eager || start.elapsed() * (chunks as u32 - 1) >= WORTH_SHARING;
        let rest = usize::from(needs_trial)..chunks;
        let status =
            if is_long && plan.is_independent(job) { share(context, cut, rest, plan) } else { cut.run(context, rest) };
        plan.was_long.store(is_long && start.elapsed() >= LONG_RUN, Ordering::Relaxed);
        status
    }
}

impl Cut {
    /// # Safety
    /// The job is still running, and no other thread runs an iteration that these depend on.
    unsafe fn run(&self, context: &mut Context, chunks: Range<usize>) -> u32 {
        let Job { body, lower, upper, step, carried, .. } = self.job;
        let bound = |chunk: usize| match (u128::from(self.trips) * chunk as u128 / self.chunks as u128) as u64 {
            trips if trips == self.trips => upper,
            trips => lower.wrapping_add(trips * step),
        };
        let together = if self.carried_bytes == 0 { chunks.len() } else { 1 };
        let status = |first: usize| {
            let carried = carried + first * self.carried_bytes;
            let mut frame = Chunk { lower: bound(first), upper: bound(first + together), job: self.address, carried };
            // SAFETY: these bounds lie within the loop's, and the chunk has its own room for carried values.
            unsafe { body(context, std::ptr::from_mut(&mut frame).cast()) }
        };
        chunks.step_by(together).map(status).find(|&status| status != 0).unwrap_or(0)
    }
}

impl Plan {
    /// The part of the proof that needs the memrefs themselves.
    ///
    /// # Safety
    /// As for [`run`].
    unsafe fn is_independent(&self, job: *const Job) -> bool {
        // SAFETY: the caller promises the job, and a record at each of these words.
        let (Job { lower, upper, .. }, record) =
            unsafe { (job.read(), |word| Record::read(job.cast::<u64>().add(word))) };
        let mut extents: SmallVec<[(Range<i128>, bool); 8]> = SmallVec::new();
        for &Shared { word, element_bytes, is_written } in &self.memrefs {
            let record = record(word);
            if record.is_empty() {
                continue;
            }
            if is_written && !record.has_distinct_elements() {
                return false;
            }
            let [low, high] =
                record.span().map(|position| record.address(position as i64, element_bytes).addr() as i128);
            extents.push((low..high + element_bytes as i128, is_written));
        }
        let conflicts = |(at, (a, writes_a)): (usize, &(Range<i128>, bool))| {
            extents[..at].iter().any(|(b, writes_b)| (*writes_a || *writes_b) && a.start < b.end && b.start < a.end)
        };
        // Indices that wrap could bring two windows together.
        let never_wraps = upper.wrapping_sub(lower).checked_mul(self.pace).is_some_and(|sweep| sweep < 1 << 62);
        never_wraps && !extents.iter().enumerate().any(conflicts)
    }
}

/// A job that several threads work on. A helper may outlive the job, but then there is no chunk left for it to take.
struct Work {
    cut: Cut,
    threads: usize,
    /// The most that one thread may allocate.
    bytes_each: usize,
    next: AtomicUsize,
    /// The chunks that are not over yet, whether they are taken or not.
    unfinished: AtomicUsize,
    fault: Mutex<Option<Fault>>,
    caller: Thread,
    /// The program's largest frame.
    frame_bytes: usize,
    /// Those of the caller's context, which live as long as the job.
    environment: NonNull<Environment>,
    switch: NonNull<AtomicBool>,
}

// SAFETY: the pointers stand for shared references to what is `Sync`.
unsafe impl Send for Work {}
// SAFETY: as above.
unsafe impl Sync for Work {}

/// The earliest chunk that has faulted, and what explains its status.
struct Fault {
    chunk: usize,
    status: u32,
    evidence: Evidence,
    trap: Option<Trap>,
}

/// Runs the last `chunks` of a job.
///
/// # Safety
/// As for [`run`], and the iterations are independent.
unsafe fn share(context: &mut Context, cut: Cut, chunks: Range<usize>, plan: &Plan) -> u32 {
    let scratch = match plan.scratch {
        Scratch::Bytes(bytes) => bytes,
        Scratch::Unknown => context.heap.as_ref().map_or(0, |heap| heap.idle_bytes()),
    };
    // Only as many threads take part as the limit has room for twice over.
    let affordable = context.quota.left().checked_div(scratch.saturating_mul(2)).unwrap_or(usize::MAX);
    let threads = plan.threads.count.min(chunks.len()).min(affordable);
    if threads < 2 {
        // SAFETY: the caller's promise.
        return unsafe { cut.run(context, chunks) };
    }
    let (next, unfinished) = (AtomicUsize::new(chunks.start), AtomicUsize::new(chunks.len()));
    let work = Arc::new(Work {
        cut,
        threads,
        bytes_each: context.quota.left() / threads,
        next,
        unfinished,
        fault: Mutex::new(None),
        caller: thread::current(),
        frame_bytes: context.environment.frame_bytes,
        environment: context.environment.into(),
        switch: context.switch.into(),
    });
    plan.threads.share(work.clone(), threads - 1, || work.take_part());
    let start = Instant::now();
    while work.unfinished.load(Ordering::Acquire) > 0 {
        if start.elapsed() < PATIENCE { thread::yield_now() } else { thread::park() }
    }
    let Some(fault) = work.fault.lock().unwrap_or_else(PoisonError::into_inner).take() else { return 0 };
    (context.evidence, context.trap) = (fault.evidence, fault.trap);
    fault.status
}

impl Shareable for Work {
    fn help(&self) {
        // A thread with too little stack leaves the work to the others.
        stack::with_limit(self.frame_bytes, |_| self.take_part());
    }
}

impl Work {
    fn take_part(&self) {
        let Some(first) = self.take_share() else { return };
        // SAFETY: the job lasts until these chunks are counted as over.
        let (environment, switch) = unsafe { (self.environment.as_ref(), self.switch.as_ref()) };
        // An outlined body calls no function.
        let mut context = Context::new(environment, 0, Some(switch), Quota::new(self.bytes_each));
        context.heaps = &environment.worker_heaps;
        let shares = std::iter::once(first).chain(std::iter::from_fn(|| self.take_share()));
        let over = shares.map(|chunks| self.run_share(&mut context, chunks)).sum();
        drop(context);
        if self.unfinished.fetch_sub(over, Ordering::Release) == over && thread::current().id() != self.caller.id() {
            self.caller.unpark();
        }
    }

    /// Ever smaller shares keep the threads from meeting often, and yet let them end together.
    fn take_share(&self) -> Option<Range<usize>> {
        let end = |first: usize| first + ((self.cut.chunks - first) / (4 * self.threads)).max(1);
        let take = |first| (first < self.cut.chunks).then(|| end(first));
        self.next.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take).ok().map(|first| first..end(first))
    }

    /// Gives the number of chunks that are over by it: these, and after a fault also those that nobody has taken.
    fn run_share(&self, context: &mut Context, chunks: Range<usize>) -> usize {
        // SAFETY: the job lasts until these chunks are counted as over, and `share` is promised independence.
        let status = unsafe { self.cut.run(context, chunks.clone()) };
        if status == 0 {
            return chunks.len();
        }
        let mut fault = self.fault.lock().unwrap_or_else(PoisonError::into_inner);
        if fault.as_ref().is_none_or(|earliest| chunks.start < earliest.chunk) {
            *fault = Some(Fault { chunk: chunks.start, status, evidence: context.evidence, trap: context.trap.take() });
        }
        chunks.len() + self.cut.chunks - self.next.swap(self.cut.chunks, Ordering::Relaxed)
    }
}
