//! The way into compiled code, and what a call has to hold while it is there.

use std::mem::MaybeUninit;

use tightloop_interfaces::{Trap, TrapKind};

use super::bind::Frame;
use super::{Export, Kernel};
use crate::runtime::cancellation::{Cancellation, cancelled};
use crate::runtime::heap::Quota;
use crate::runtime::{Context, Entry, Site, stack};

/// A frame of up to this many words is on the host's stack.
const INLINE_WORDS: usize = 192;

impl Export {
    /// Lends out the words of a frame. Those of the results are zeros, as a narrow one fills only part of its word.
    #[inline]
    pub(super) fn with_frame<R>(&self, work: impl FnOnce(&mut [MaybeUninit<u64>]) -> R) -> R {
        let (first_result, count) = (self.signature.param_words, self.signature.frame_words);
        let mut inline = [const { MaybeUninit::<u64>::uninit() }; INLINE_WORDS];
        let mut large;
        let words = if count <= INLINE_WORDS {
            &mut inline[..count]
        } else {
            large = vec![MaybeUninit::uninit(); count];
            &mut large[..]
        };
        if first_result < count {
            words[first_result..].fill(MaybeUninit::new(0));
        }
        work(words)
    }
}

impl Kernel {
    /// Calls a function whose results are scalars, and reads their words.
    ///
    /// # Safety
    /// `export` is this program's. Unless it fails, `bind` binds every parameter, to memory that stays borrowed until
    /// this returns.
    #[inline]
    pub(super) unsafe fn invoke<R>(
        &self,
        export: &Export,
        bind: impl FnOnce(&mut Frame<'_>) -> Result<(), Trap>,
        results: impl FnOnce(&[u64]) -> R,
    ) -> Result<R, Trap> {
        export.with_frame(|words| {
            let mut frame = Frame::new(&export.signature, words, true);
            bind(&mut frame)?;
            frame.check_relations()?;
            let (frame, quota) = (words.as_mut_ptr().cast(), self.quota());
            // SAFETY: the frame is as long as the signature says and all its parameters are bound.
            unsafe { self.enter(export, frame, quota, |_| Ok(()))? };
            // SAFETY: these words were filled with the frame.
            Ok(results(unsafe { words[export.signature.param_words..].assume_init_ref() }))
        })
    }

    #[inline(always)]
    pub(super) fn quota(&self) -> Quota {
        Quota::new(self.instance.environment.memory_limit)
    }

    /// Runs `export`, and then `finish`, for which the call's memory and the globals are still as the call left them.
    ///
    /// # Safety
    /// `frame` holds valid arguments for `export`, which is one of this program's, and has room for its results.
    #[inline(always)]
    pub(super) unsafe fn enter<R>(
        &self,
        export: &Export,
        frame: *mut u64,
        quota: Quota,
        finish: impl FnOnce(&mut Context) -> Result<R, Trap>,
    ) -> Result<R, Trap> {
        // SAFETY: what makes a guard needless holds for the whole program.
        unsafe {
            match self.unguarded.and(export.entry) {
                Some(entry) => self.execute(entry, 0, frame, quota, finish),
                None => self.enter_guarded(export, frame, quota, finish),
            }
        }
    }

    /// # Safety
    /// As for [`Kernel::enter`].
    #[inline(never)]
    pub(super) unsafe fn enter_guarded<R>(
        &self,
        export: &Export,
        frame: *mut u64,
        quota: Quota,
        finish: impl FnOnce(&mut Context) -> Result<R, Trap>,
    ) -> Result<R, Trap> {
        let compiled = &*self.instance.compiled;
        let guarded = || {
            let foreign = || Trap::new(TrapKind::Unsupported, "this processor cannot run code for the chosen target");
            let entry = export.entry.ok_or_else(foreign)?;
            let switches = [self.cancellation.as_ref(), compiled.options.cancellation.as_ref()];
            let watch = |switch: Option<_>| switch.map_or(Ok(None), |switch| compiled.options.timer.watch(switch));
            let _alarms = (watch(switches[0])?, watch(switches[1])?);
            if self.cancellation.as_ref().is_some_and(Cancellation::is_cancelled) {
                return Err(cancelled());
            }
            let _turn = compiled.turns.as_ref().map(|turns| turns.take(switches)).transpose()?;
            // SAFETY: the limit is that of the running stack, and the turn lasts until the call returns.
            let execute = |stack_limit| unsafe { self.execute(entry, stack_limit, frame, quota, finish) };
            if !compiled.checks_stack {
                return execute(0);
            }
            let exhausted = || Err(Trap::new(TrapKind::StackOverflow, "too little is left of the thread's stack"));
            stack::with_limit(compiled.frame_bytes, execute).unwrap_or_else(exhausted)
        };
        guarded().map_err(|trap| export.signature.place.mark(trap))
    }

    /// # Safety
    /// As for [`Kernel::enter`]. Where the program needs them, the caller has found the stack's limit and holds a turn.
    #[inline(always)]
    pub(super) unsafe fn execute<R>(
        &self,
        entry: Entry,
        stack_limit: usize,
        frame: *mut u64,
        quota: Quota,
        finish: impl FnOnce(&mut Context) -> Result<R, Trap>,
    ) -> Result<R, Trap> {
        let switch = self.cancellation.as_ref().map(Cancellation::flag);
        let mut context = Context::new(&self.instance.environment, stack_limit, switch, quota);
        // SAFETY: `self` keeps the code and all that it points to alive. The code checks every access against the
        // records in the frame, which the caller vouches for, and every call against the limit of the stack.
        match unsafe { entry(&mut context, frame) } {
            0 => finish(&mut context),
            // SAFETY: these are the sites of that code.
            status => Err(unsafe { Site::trap(&self.instance.compiled.sites, status, &mut context) }),
        }
    }
}
