//! The macros of einkorn. Use them through the `einkorn` crate.
//!
//! One walk over a body (`body`) writes it out three times:
//!
//! - **native**: Rust that the host runs, with captures and indexing rewritten;
//! - **shadow**: the same Rust as dead code, with slots that catch what rustc infers;
//! - **tree**: the body's shape, which the translator in `einkorn-core` combines with the slots.
//!
//! The first two are one `code::Code`, which forks where they differ. `kernel` wraps them in a value that holds the captures,
//! and `device` adds the companions through which a shadow finds its callees. `docs/translation.md` follows one kernel
//! through all of it.

mod body;
mod code;
mod derive;
mod device;
mod kernel;
mod names;
mod template;

use proc_macro::TokenStream;

/// Makes a closure into a kernel.
///
/// It compiles for the host and for every device. `docs/language.md` lists what its body may contain.
///
/// The first parameter is the index: a `usize` unless annotated, or `[i, j]` for a box. The kernel borrows the views
/// that it names, and copies the other values. It may write a view's element only at its own index, and otherwise
/// through `atomic()` or `shared()`.
///
/// ```
/// use einkorn::prelude::*;
///
/// # let runtime = einkorn::initialize(Settings::default())?;
/// let space = runtime.default_space();
/// let x = View::from_slice(&space, "x", &[1.0_f64, 4.0, 9.0])?;
/// let mut y: View<f64, 1> = View::zeros(&space, "y", [3])?;
/// let a = 2.0;
///
/// space.parallel_for("roots", 0..3, kernel!(|i| y[i] = a * x[i].sqrt()))?;
/// assert_eq!(space.parallel_reduce("total", 0..3, Sum, kernel!(|i| y[i]))?, 12.0);
/// # Ok::<(), einkorn::Error>(())
/// ```
#[proc_macro]
pub fn kernel(input: TokenStream) -> TokenStream {
    kernel::expand(input.into()).unwrap_or_else(kernel::refusal).into()
}

/// Lets kernels call a function, the methods of an `impl`, or those of a trait.
///
/// The host can still call them. A trait's `impl`s need the attribute too, and so does the `impl` of an operator,
/// of `From` or of `Default`. A method with `#[host]` is left out: it may be any Rust, and kernels cannot call it.
///
/// ```
/// use einkorn::prelude::*;
///
/// #[device]
/// fn square<T: Number>(x: T) -> T {
///     x * x
/// }
///
/// #[derive(Capture)]
/// struct Spring {
///     stiffness: f64,
/// }
///
/// #[device]
/// impl Spring {
///     fn energy(&self, r: f64) -> f64 {
///         0.5 * self.stiffness * square(r)
///     }
///
///     #[host]
///     fn parse(text: &str) -> Option<Self> {
///         text.parse().ok().map(|stiffness| Self { stiffness })
///     }
/// }
///
/// # let runtime = einkorn::initialize(Settings::default())?;
/// # let space = runtime.default_space();
/// let spring = Spring::parse("4").unwrap();
/// assert_eq!(space.parallel_reduce("energy", 0..3, Sum, kernel!(|i| spring.energy(i as f64)))?, 10.0);
/// # Ok::<(), einkorn::Error>(())
/// ```
#[proc_macro_attribute]
pub fn device(arguments: TokenStream, item: TokenStream) -> TokenStream {
    device::expand(arguments.into(), item.into()).into()
}

/// Lets kernels capture and build values of a struct or an enum.
///
/// Its fields may be values, borrowed views and handles.
///
/// ```
/// use einkorn::prelude::*;
///
/// #[derive(Capture)]
/// struct Table<'a> {
///     values: ViewRef<'a, f64, 1>,
///     step: f64,
/// }
///
/// #[device]
/// impl Table<'_> {
///     fn nearest(&self, x: f64) -> f64 {
///         self.values[(x / self.step).round() as usize]
///     }
/// }
///
/// # let runtime = einkorn::initialize(Settings::default())?;
/// # let space = runtime.default_space();
/// let values = View::from_slice(&space, "values", &[1.0, 2.0, 4.0])?;
/// let table = Table { values: values.view(), step: 0.5 };
/// assert_eq!(space.parallel_reduce("look up", 0..2, Sum, kernel!(|i| table.nearest(i as f64)))?, 5.0);
/// # Ok::<(), einkorn::Error>(())
/// ```
#[proc_macro_derive(Capture)]
pub fn capture(input: TokenStream) -> TokenStream {
    derive::capture(input.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Lets views hold a `#[repr(C)]` struct, or an enum without data. It includes `Capture`.
///
/// The layout is checked on the host and on devices. An enum needs an integer `repr` and a variant that is 0.
///
/// ```
/// use einkorn::prelude::*;
///
/// #[derive(Clone, Copy, DeviceCopy)]
/// #[repr(C)]
/// struct Particle {
///     position: [f32; 3],
///     charge: i8,
/// }
///
/// # let runtime = einkorn::initialize(Settings::default())?;
/// # let space = runtime.default_space();
/// let mut particles: View<Particle, 1> = View::zeros(&space, "particles", [4])?;
/// space.parallel_for("charge", 0..4, kernel!(|i| particles[i].charge = i as i8 - 2))?;
/// assert_eq!(particles.to_vec()?[1].charge, -1);
/// # Ok::<(), einkorn::Error>(())
/// ```
#[proc_macro_derive(DeviceCopy)]
pub fn device_copy(input: TokenStream) -> TokenStream {
    derive::device_copy(input.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}
