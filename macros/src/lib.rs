//! The macros of einkorn. Use them through the `einkorn` crate, which documents them.
//!
//! One walk over a body (`body`) writes it out three times:
//!
//! - **native**: Rust that the host runs, with captures and indexing rewritten;
//! - **shadow**: the same Rust as dead code, with slots that catch what rustc infers;
//! - **tree**: the body's shape, which the translator in `einkorn-core` combines with the slots.
//!
//! `kernel` adds the captures and the write rule, and `device` the companions through which a shadow finds
//! its callees. `docs/translation.md` follows one kernel through all of it.

mod body;
mod code;
mod derive;
mod device;
mod kernel;
mod names;

use proc_macro::TokenStream;

/// Makes a closure into a kernel.
#[proc_macro]
pub fn kernel(input: TokenStream) -> TokenStream {
    kernel::expand(input.into()).unwrap_or_else(kernel::refusal).into()
}

/// Lets kernels call a function, the methods of an `impl`, or those of a trait.
#[proc_macro_attribute]
pub fn device(arguments: TokenStream, item: TokenStream) -> TokenStream {
    device::expand(arguments.into(), item.into()).into()
}

/// Lets kernels capture and build values of a struct or an enum.
#[proc_macro_derive(Capture)]
pub fn capture(input: TokenStream) -> TokenStream {
    derive::capture(input.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Lets views hold a `#[repr(C)]` struct, or an enum without data. It includes `Capture`.
#[proc_macro_derive(DeviceCopy)]
pub fn device_copy(input: TokenStream) -> TokenStream {
    derive::device_copy(input.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}
