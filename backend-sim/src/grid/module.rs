//! A loaded image and the kernel in it.

use std::error::Error;
use std::io::Write;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use einkorn_backend_gpu::driver::Shape;
use libloading::Library;

use super::context::Context;
use crate::limits::*;

/// What `EK_EXPORT` defines. Mirrors `ek::sim::Export`.
#[repr(C)]
struct Export {
    run: unsafe extern "C" fn(*const Context),
    warp: *mut u32,
    parameter_bytes: u32,
    thread_limit: u32,
}

pub(crate) struct Kernel {
    pub(crate) name: String,
    /// Runs the thread that the context describes. Valid for as long as `self`.
    pub(crate) run: unsafe extern "C" fn(*const Context),
    pub(crate) parameter_bytes: usize,
    pub(crate) thread_limit: u32,
    pub(crate) shared_limit: AtomicU32,
    _library: Library,
}

impl Kernel {
    /// Loads a copy of `image` that nothing else shares, and sets its warp width.
    ///
    /// # Safety
    ///
    /// `image` came from the simulator's compiler.
    pub(crate) unsafe fn load(image: &[u8], name: &str, warp: u32) -> Result<Self, String> {
        let file = tempfile::Builder::new()
            .prefix("einkorn-sim-")
            .rand_bytes(12)
            .tempfile()
            .and_then(|mut file| file.write_all(image).map(|()| file.into_temp_path()))
            .map_err(|error| format!("cannot write a temporary file: {error}"))?;
        // SAFETY: the simulator's images have no initialisers or finalisers.
        let library = unsafe { Library::new(file.as_os_str()) }.map_err(|error| {
            let cause = error.source().unwrap_or(&error);
            format!("{cause}. If that folder forbids running programs, set TMPDIR to another")
        })?;
        // SAFETY: the symbol's address is taken as a pointer, which is right for any static.
        let export = *unsafe { library.get::<*const Export>(format!("ek_export_{name}")) }
            .map_err(|_| format!("the image exports no kernel `{name}`"))?;
        // SAFETY: `EK_EXPORT` defines a symbol of this name as an `Export`, and the library is loaded.
        let export = unsafe { &*export };
        // SAFETY: it points to a static of this copy of the image, which no thread runs yet.
        unsafe { export.warp.write(warp) };
        Ok(Self {
            name: name.to_owned(),
            run: export.run,
            parameter_bytes: export.parameter_bytes as usize,
            thread_limit: export.thread_limit.min(THREADS_PER_BLOCK),
            shared_limit: AtomicU32::new(SHARED_BY_DEFAULT),
            _library: library,
        })
    }

    /// How many blocks a unit holds at once, or 0 if such a block cannot be launched.
    pub(crate) fn blocks_per_unit(&self, warp: u32, threads: u32, shared_bytes: u32) -> u32 {
        if !(1..=self.thread_limit).contains(&threads) || shared_bytes > self.shared_limit.load(Relaxed) {
            return 0;
        }
        let by_threads = THREADS_PER_UNIT / threads.next_multiple_of(warp);
        BLOCKS_PER_UNIT.min(by_threads).min(SHARED_PER_UNIT / shared_bytes.max(1))
    }

    /// Refuses a launch that a GPU with these limits would refuse, and otherwise returns the threads in a block.
    pub(crate) fn check(&self, shape: &Shape, parameter_bytes: usize) -> Result<u32, String> {
        for (what, size, most) in [("grid", shape.grid, MAX_GRID), ("block", shape.block, MAX_BLOCK)] {
            if size.iter().zip(most).any(|(size, most)| !(1..=most).contains(size)) {
                return Err(format!("a {what} of {size:?} is empty or exceeds {most:?}"));
            }
        }
        let threads: u32 = shape.block.iter().product();
        let shared_limit = self.shared_limit.load(Relaxed);
        if threads > self.thread_limit {
            Err(format!("a block of {threads} threads exceeds the limit of {}", self.thread_limit))
        } else if shape.shared_bytes > shared_limit {
            Err(format!("{} bytes of shared memory exceed the {shared_limit} allowed", shape.shared_bytes))
        } else if parameter_bytes != self.parameter_bytes {
            Err(format!(
                "it takes {} bytes of parameters, but was given {parameter_bytes}",
                self.parameter_bytes
            ))
        } else if parameter_bytes > PARAMETER_BYTES {
            Err(format!("{parameter_bytes} bytes of parameters exceed the limit of {PARAMETER_BYTES}"))
        } else {
            Ok(threads)
        }
    }
}
