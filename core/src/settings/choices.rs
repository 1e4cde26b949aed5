//! The settings whose value is one word from a list.

use std::ffi::OsStr;
use std::fmt;

use super::value::{Value, word};

macro_rules! choices {
    ($($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $word:literal,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)*
        }

        impl Value for $name {
            fn parse(text: &OsStr) -> Option<Self> {
                match word(text)?.as_str() {
                    $($word => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self {
                    $(Self::$variant => $word,)*
                })
            }
        }
    )*};
}

choices! {
    /// The backend that the default space must run on.
    BackendChoice {
        /// The calling thread.
        Serial = "serial",
        /// A pool of host threads.
        Rayon = "rayon",
        /// An NVIDIA GPU.
        Cuda = "cuda",
        /// An AMD GPU.
        Hip = "hip",
        /// The simulated GPU.
        Sim = "sim",
        /// The first usable of CUDA and HIP.
        Gpu = "gpu",
    }

    /// Where host threads are placed.
    Binding {
        /// Wherever the operating system likes.
        None = "none",
        /// As far apart as possible, for memory bandwidth.
        Spread = "spread",
        /// On neighbouring cores, for shared caches.
        Close = "close",
    }

    /// The vector instructions of host loops.
    Simd {
        /// Those that the program was built for.
        Baseline = "baseline",
        /// 256 bits, on x86-64.
        Avx2 = "avx2",
        /// 512 bits, on x86-64.
        Avx512 = "avx512",
    }

    /// How a process picks its GPU when no device id is given.
    DeviceMapping {
        /// By its MPI rank on the node, modulo the number of visible devices.
        MpiRank = "mpi_rank",
        /// At random, seeded by the process id.
        Random = "random",
    }

    /// Where a managed array lives when a GPU uses it.
    MemoryStrategy {
        /// In device memory, with a host copy made when needed.
        ArrayOnDevice = "array_on_device",
        /// In one allocation that the driver migrates.
        UnifiedMemory = "unified_memory",
    }

    /// A built-in profiling tool.
    Profile {
        /// A table of time by kernel.
        Summary = "summary",
        /// A timeline.
        Trace = "trace",
        /// Memory use by space and label.
        Memory = "memory",
        /// Ranges for the vendor's profiler.
        Nvtx = "nvtx",
    }
}
