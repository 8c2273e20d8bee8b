//! Executable memory. No thread can both write it and run it.

use std::io;

pub(super) use system::Executable;

#[cfg(not(target_os = "macos"))]
mod system {
    use memmap2::{Mmap, MmapMut};
    use wasmtime_jit_icache_coherence::{clear_cache, pipeline_flush_mt};

    use super::io;

    /// A mapping that any thread can run until it is dropped.
    pub(crate) struct Executable(Mmap);

    impl Executable {
        pub(crate) fn new(bytes: usize, write: impl FnOnce(&mut [u8]) -> io::Result<()>) -> io::Result<Self> {
            let mut memory = MmapMut::map_anon(bytes)?;
            write(&mut memory)?;
            // SAFETY: these are the bytes of the mapping.
            unsafe { clear_cache(memory.as_ptr().cast(), bytes) }
                .map_err(|error| io::Error::other(error.to_string()))?;
            let memory = memory.make_exec()?;
            pipeline_flush_mt()
                .map_err(|error| io::Error::other(format!("cannot show other cores the code: {error}")))?;
            Ok(Self(memory))
        }

        pub(crate) fn start(&self) -> *const u8 {
            self.0.as_ptr()
        }
    }
}

/// The hardened runtime kills a process that runs memory which was mapped without `MAP_JIT`.
#[cfg(target_os = "macos")]
mod system {
    use std::ffi::c_void;

    use super::io;

    /// A mapping that any thread can run until it is dropped.
    pub(crate) struct Executable {
        start: *mut c_void,
        bytes: usize,
    }

    // SAFETY: it owns its bytes, which never change once it is made.
    unsafe impl Send for Executable {}
    // SAFETY: as above.
    unsafe impl Sync for Executable {}

    impl Executable {
        pub(crate) fn new(bytes: usize, write: impl FnOnce(&mut [u8]) -> io::Result<()>) -> io::Result<Self> {
            let access = libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC;
            let flags = libc::MAP_PRIVATE | libc::MAP_ANON | libc::MAP_JIT;
            // SAFETY: this asks for a new mapping at any address.
            let start = unsafe { libc::mmap(std::ptr::null_mut(), bytes, access, flags, -1, 0) };
            if start == libc::MAP_FAILED {
                let advice = "a hardened host needs the entitlement com.apple.security.cs.allow-jit";
                return Err(io::Error::other(format!("{}; {advice}", io::Error::last_os_error())));
            }
            let memory = Self { start, bytes };
            let writing = Writing::begin(&memory);
            // SAFETY: the mapping is new, and this thread may now write it.
            write(unsafe { std::slice::from_raw_parts_mut(start.cast(), bytes) })?;
            drop(writing);
            Ok(memory)
        }

        pub(crate) fn start(&self) -> *const u8 {
            self.start.cast()
        }
    }

    impl Drop for Executable {
        fn drop(&mut self) {
            // SAFETY: whoever calls an address of this code keeps the code alive until the call returns.
            unsafe { libc::munmap(self.start, self.bytes) };
        }
    }

    /// The time in which this thread may write the memory. On Apple's processors that is a switch of the thread's, which
    /// has to be turned back whatever happens; on Intel's, it is the protection of the pages.
    struct Writing<'m>(&'m Executable);

    impl<'m> Writing<'m> {
        fn begin(memory: &'m Executable) -> Self {
            // SAFETY: this thread runs no generated code until the drop.
            #[cfg(target_arch = "aarch64")]
            unsafe {
                libc::pthread_jit_write_protect_np(0);
            }
            Self(memory)
        }
    }

    impl Drop for Writing<'_> {
        #[cfg(target_arch = "aarch64")]
        fn drop(&mut self) {
            unsafe extern "C" {
                fn sys_icache_invalidate(start: *mut c_void, bytes: usize);
            }
            // SAFETY: these are the bytes of the mapping, and nothing writes them again.
            unsafe {
                libc::pthread_jit_write_protect_np(1);
                sys_icache_invalidate(self.0.start, self.0.bytes);
            }
        }

        #[cfg(not(target_arch = "aarch64"))]
        fn drop(&mut self) {
            // SAFETY: these are the bytes of the mapping, and nothing writes them again.
            unsafe { libc::mprotect(self.0.start, self.0.bytes, libc::PROT_READ | libc::PROT_EXEC) };
        }
    }
}
