//! What holds in any host's process: whatever its float environment, its stacks, its threads and its other kernels.

mod cache;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod floats;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod guards;
mod overlaps;
mod stacks;
mod stopping;
