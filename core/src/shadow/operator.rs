//! How a shadow finds out whether an operator is the language's own or the user's.

use std::any::type_name;
use std::convert::identity;
use std::marker::PhantomData;
use std::ops::Deref;

use super::Describe;
use super::slots::Through;
use crate::lower::{Overload, Slot, Slots};

/// A marker for each operator trait.
pub mod op {
    macro_rules! markers {
        ($($name:ident)*) => {$(pub struct $name;)*};
    }
    markers!(Add Sub Mul Div Rem BitAnd BitOr BitXor Shl Shr Neg Not PartialEq PartialOrd);
    markers!(AddAssign SubAssign MulAssign DivAssign RemAssign BitAndAssign BitOrAssign BitXorAssign ShlAssign ShrAssign);
}

/// The twin of the operator trait `O`, for implementations that devices can run.
#[diagnostic::on_unimplemented(
    message = "device code cannot apply this operator to `{Self}` and `{Right}`",
    note = "put `#[device]` on the operator's `impl`; a derived `PartialEq` works only for an enum without data",
    note = "in a kernel that is generic over a number type, bound that type by `Real` or `Number`"
)]
pub trait Operator<O, Right: ?Sized = Self> {
    fn overload() -> Overload;
}

impl Overload {
    pub fn new<D: Fn(&mut Slots)>(_describe: D) -> Self {
        Self::Call(D::CALLEE)
    }

    /// `==` on an enum with these variants, which must hold exactly between a variant and itself.
    pub fn variants<T: PartialEq>(all: &[T]) -> Self {
        let plain =
            all.iter().enumerate().all(|(i, a)| all.iter().enumerate().all(|(j, b)| (a == b) == (i == j)));
        if plain {
            Self::Builtin
        } else {
            Self::Refused("this enum's `==` is not the derived one; use `match`")
        }
    }
}

/// A number, a `bool`, or a reference to one.
#[diagnostic::on_unimplemented(
    message = "device code cannot use `{Self}` with this operator or cast",
    note = "put `#[device]` on the operator's `impl`; a derived `PartialEq` works only for an enum without data",
    note = "in a kernel that is generic over a number type, bound that type by `Real` or `Number`"
)]
pub trait Primitive {}

/// A number or a `bool` under its own name. No bound on a type parameter implies this.
pub trait Concrete {}

macro_rules! primitives {
    ($($ty:ident)*) => {$(
        impl Primitive for $ty {}
        impl Concrete for $ty {}
    )*};
}

primitives!(bool i8 i16 i32 i64 isize u8 u16 u32 u64 usize f32 f64);

impl<T: Primitive> Primitive for &T {}
impl<T: Primitive> Primitive for &mut T {}

impl<O, A: Primitive, B: Primitive> Operator<O, B> for A {
    fn overload() -> Overload {
        Overload::Builtin
    }
}

macro_rules! comparable {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(
        impl<$($generics)*> Operator<op::PartialEq> for $ty {
            fn overload() -> Overload {
                Overload::Builtin
            }
        }
    )*};
}

comparable! {
    [T: Primitive] Option<T>;
    [T: Primitive, const N: usize] [T; N];
    [A: Primitive, B: Primitive] (A, B);
    [A: Primitive, B: Primitive, C: Primitive] (A, B, C);
}

/// Declares the slots of operators. Each is named after its trait, and has a function for either operand.
macro_rules! slots {
    ($left:ty, $right:ty, $generics:tt: $($name:ident)*) => {$(slots!(@one $left, $right, $generics, $name);)*};
    (@one $left:ty, $right:ty, [$($generic:ident)?], $name:ident) => {
        #[allow(non_snake_case, clippy::type_complexity)]
        pub fn $name<A: Operator<op::$name, $right> $(, $generic)?>(&mut self) -> ($left, Through<$right>) {
            self.entries.push(Slot::Operator(A::overload(), [type_name::<A>(), type_name::<$right>()]));
            (|left| left, identity)
        }
    };
}

impl Slots {
    slots!(Through<A>, A, []: Neg Not);
    slots!(Through<A>, B, [B]: Add Sub Mul Div Rem BitAnd BitOr BitXor Shl Shr PartialEq PartialOrd);
    slots!(fn(&mut A) -> &mut A, B, [B]: AddAssign SubAssign MulAssign DivAssign RemAssign);
    slots!(fn(&mut A) -> &mut A, B, [B]: BitAndAssign BitOrAssign BitXorAssign ShlAssign ShrAssign);
}

/// The two sides of `a op= b`. Its `left_first` has no element if they are concrete, and otherwise one.
pub struct Sides<A, B>(PhantomData<(A, B)>);

/// What [`Sides`] falls back on.
pub struct OtherSides;

pub fn sides<A, B>(_left: fn(&mut A) -> &mut A, _right: Through<B>) -> Sides<A, B> {
    Sides(PhantomData)
}

impl<A: Concrete, B: Concrete> Sides<A, B> {
    pub fn left_first(&self) -> [(); 0] {
        []
    }
}

impl OtherSides {
    pub fn left_first(&self) -> [(); 1] {
        [()]
    }
}

impl<A, B> Deref for Sides<A, B> {
    type Target = OtherSides;

    fn deref(&self) -> &OtherSides {
        &OtherSides
    }
}
