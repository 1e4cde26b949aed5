//! What a shadow finds in place of the companion of a function that lacks `#[device]`: a stand-in for each number
//! of arguments, whose only job is to give a helpful error.

use super::{Call, Conversion, never};

/// Nothing implements this.
#[diagnostic::on_unimplemented(
    message = "device code can call only functions that have `#[device]`",
    label = "this function does not",
    note = "put `#[device]` on it, or call it before the kernel and capture the result"
)]
pub trait DeviceFunction {}

macro_rules! stand_ins {
    () => {};
    ($name:ident $($fewer:ident)*) => {
        #[allow(non_camel_case_types)]
        pub enum $name {}

        impl $name {
            #[allow(clippy::too_many_arguments)]
            pub fn __device<R>(_function: impl DeviceFunction, $($fewer: impl Sized),*) -> Call<R, Conversion<u8>> {
                never()
            }
        }

        stand_ins!($($fewer)*);
    };
}

stand_ins! {
    __callee12 __callee11 __callee10 __callee9 __callee8 __callee7 __callee6 __callee5 __callee4 __callee3 __callee2
    __callee1 __callee0
}
