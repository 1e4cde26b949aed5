//! The vendors' own compilers accept every kernel in the folder `KERNELS`, which `EINKORN_DUMP_KERNELS` has filled.
//! They need no GPU.

use std::path::{Path, PathBuf};

use einkorn_backend_cuda::Nvrtc;
use einkorn_backend_gpu::driver::{CompileOptions, Compiler};
use einkorn_backend_hip::Hiprtc;

/// A kernel with its own copy of the dialect, under names that no other file has.
fn apart(compiler: &dyn Compiler, file: &Path) -> String {
    let (name, hash) = file.file_stem().unwrap().to_str().unwrap().rsplit_once('-').unwrap();
    let (dialect, source) = (compiler.dialect(), std::fs::read_to_string(file).unwrap());
    format!(
        "#define {name} {name}_{hash}\nnamespace file_{hash} {{\n{dialect}\n{source}\n}}\n#undef {name}\n"
    )
}

/// `together` kernels share a compilation. hipRTC spends half of a single one's time on its own headers and libraries.
fn compiles_every_kernel(compiler: &dyn Compiler, together: usize) {
    let folder = std::env::var_os("KERNELS").expect("KERNELS names the folder of generated source");
    let mut files: Vec<_> = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!files.is_empty(), "the folder has no kernels");
    files.sort();
    let refusal = |batch: &[PathBuf]| {
        let source: String = batch.iter().map(|file| apart(compiler, file)).collect();
        compiler.compile(&source, CompileOptions::default()).err().map(|error| format!("{batch:#?}: {error}"))
    };
    let refusals: Vec<String> = files.chunks(together).filter_map(refusal).collect();
    assert!(refusals.is_empty(), "{}", refusals.join("\n"));
    println!("{} compiled {} kernels", compiler.identity(), files.len());
}

#[test]
#[ignore = "needs NVRTC"]
fn sm_90() {
    compiles_every_kernel(&Nvrtc::new("sm_90").unwrap(), 1);
}

macro_rules! amd {
    ($($architecture:ident)*) => {$(
        #[test]
        #[ignore = "needs ROCm"]
        fn $architecture() {
            compiles_every_kernel(&Hiprtc::new(stringify!($architecture)).unwrap(), 16);
        }
    )*};
}

amd!(gfx90a gfx942 gfx1100);
