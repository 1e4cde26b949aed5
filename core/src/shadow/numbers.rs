//! The families of functions on numbers, which traits in `math` name as their companions.

use std::marker::PhantomData;

use super::{Call, Describe, Primitive, any, family};
use crate::lower::{self, Callee, Code};
use crate::{DeviceCopy, DeviceType};

family!(Floats: lower::float_method);

/// The functions that mean `as T`.
pub struct Conversion<T>(PhantomData<T>);

impl<T: DeviceType> Describe for Conversion<T> {
    const CALLEE: Callee = Callee(Code::Builtin(lower::conversion::<T>));
}

/// The twin of `From`, for implementations that devices can run.
#[diagnostic::on_unimplemented(
    message = "device code cannot convert `{S}` into `{Self}`",
    note = "put `#[device]` on the `impl From`"
)]
pub trait DeviceFrom<S>: Sized {
    fn __device_from(value: S) -> Call<Self, impl Describe>;
}

impl<S: Primitive + DeviceCopy, T: Primitive + DeviceCopy> DeviceFrom<S> for T {
    fn __device_from(_value: S) -> Call<T, impl Describe> {
        any::<Call<T, Conversion<T>>>()
    }
}
