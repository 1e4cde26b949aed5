//! The vendors' own compilers accept every kernel in the folder `KERNELS`, which `EINKORN_DUMP_KERNELS` has filled.
//! They need no GPU.

use einkorn_backend_cuda::Nvrtc;
use einkorn_backend_gpu::compile_dumped;
use einkorn_backend_gpu::driver::Compiler;
use einkorn_backend_hip::Hiprtc;

fn compiles_every_kernel(compiler: &dyn Compiler) {
    let folder = std::env::var_os("KERNELS").expect("KERNELS names the folder of generated source");
    let files: Vec<_> = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!files.is_empty(), "the folder has no kernels");
    let refusal = |file: &std::path::PathBuf| {
        compile_dumped(compiler, file).err().map(|error| format!("{}: {error}", file.display()))
    };
    let refusals: Vec<String> = files.iter().filter_map(refusal).collect();
    assert!(refusals.is_empty(), "{}", refusals.join("\n"));
    println!("{} compiled {} kernels", compiler.identity(), files.len());
}

#[test]
#[ignore = "needs NVRTC"]
fn sm_90() {
    compiles_every_kernel(&Nvrtc::new("sm_90").unwrap());
}

macro_rules! amd {
    ($($architecture:ident)*) => {$(
        #[test]
        #[ignore = "needs ROCm"]
        fn $architecture() {
            compiles_every_kernel(&Hiprtc::new(stringify!($architecture)).unwrap());
        }
    )*};
}

amd!(gfx90a gfx942 gfx1100);
