//! Multiplies two views with cuBLAS between two kernels, with no copy and no fence.
//!
//! `cargo run --release --example cublas --features cuda` needs an NVIDIA GPU and libcublas.

use std::error::Error;

use cudarc::cublas::sys::cublasOperation_t::CUBLAS_OP_N;
use cudarc::cublas::{result as cublas, sys};
use cudarc::driver::CudaContext;
use einkorn::Cuda;
use einkorn::prelude::*;
use einkorn::settings::BackendChoice;

const N: usize = 512;

fn main() -> Result<(), Box<dyn Error>> {
    let runtime = einkorn::initialize(Settings::from_env()?.backend(BackendChoice::Cuda))?;
    let space: Cuda = runtime.space()?;
    // SAFETY: it only tries to load NVIDIA's library.
    if !unsafe { sys::is_culib_present() } {
        return Err("libcublas was not found: install it, or add its folder to LD_LIBRARY_PATH".into());
    }

    // cuBLAS takes column-major matrices.
    let matrix = |label| View::<f64, 2, _>::unfilled(&space, label, Shape::column_major([N, N]));
    let (mut a, mut b, mut c) = (matrix("a")?, matrix("b")?, matrix("c")?);
    let fill = kernel!(|[i, j]| {
        a[[i, j]] = i as f64;
        b[[i, j]] = (j + 1) as f64;
    });
    space.parallel_for("fill", [0..N, 0..N], fill)?;

    // cuBLAS works in the thread's current context, and einkorn in the device's primary one.
    let context = CudaContext::new(space.device() as usize)?;
    context.bind_to_thread()?;
    let handle = cublas::create_handle()?;
    {
        let (a, b, c) = (a.lend_on(&space)?, b.lend_on(&space)?, c.lend_mut_on(&space)?);
        let (n, op) = (N as i32, CUBLAS_OP_N);
        // SAFETY: each pointer leads to N by N elements, and the work is queued on the loans' stream while they live.
        unsafe {
            cublas::set_stream(handle, c.stream().cast())?;
            cublas::dgemm(
                handle,
                op,
                op,
                n,
                n,
                n,
                &1.0,
                a.pointer(),
                n,
                b.pointer(),
                n,
                &0.0,
                c.pointer(),
                n,
            )?;
        }
    }

    let deviation = kernel!(|[i, j]| {
        let difference = c[[i, j]] - (N * i * (j + 1)) as f64;
        difference * difference
    });
    let squared_error = space.parallel_reduce("check", [0..N, 0..N], Sum, deviation)?;
    // SAFETY: the reduction has waited for the handle's work, and it is not used again.
    unsafe { cublas::destroy_handle(handle)? };
    runtime.finalize()?;

    println!("{N} x {N} product by cuBLAS, squared error {squared_error}");
    if squared_error == 0.0 { Ok(()) } else { Err("the product is wrong".into()) }
}
