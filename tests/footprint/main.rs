//! What compiling and calling allocate and keep. This is a program of its own because it watches the whole process.

mod calls;
mod counting;
#[cfg(target_os = "linux")]
mod soak;
