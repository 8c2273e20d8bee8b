//! In place of `spare` on Windows for aarch64, where stacks cannot be switched. Its fibers report their own bounds.

pub(super) fn end_below(_pointer: usize) -> Option<usize> {
    None
}

pub(super) fn run<R>(_work: impl FnOnce(usize) -> R) -> Option<R> {
    None
}
