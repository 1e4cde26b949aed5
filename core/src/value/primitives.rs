//! The language's own types as device values.

use std::marker::PhantomData;

use super::{Capture, DeviceCopy, DeviceType, Encoder};
use crate::Result;
use crate::ir::{Layout, RecordKind, Scalar, Type, Variant};
use crate::storage::Binder;

macro_rules! scalars {
    ($($ty:ty: $scalar:ident, |$value:ident| $bits:expr $(, $offset:expr)?;)*) => {$(
        // SAFETY: the scalar has this type's width and meaning.
        unsafe impl DeviceType for $ty {
            const LAYOUT: Layout = Layout::of::<Self>();

            fn describe() -> Type {
                Type::Scalar(Scalar::$scalar)
            }
        }

        // SAFETY: a number is its bytes.
        unsafe impl Capture for $ty {
            #[inline]
            fn __encode<'a>(&'a self, to: &mut Encoder<'a>, at: usize) {
                let $value = *self;
                to.scalar(at, Scalar::$scalar.truncate($bits));
            }

            $(#[inline]
            fn __as_offset(&self) -> Option<usize> {
                let $value = *self;
                $offset
            })?
        }

        // SAFETY: zero is a number, and `false`.
        unsafe impl DeviceCopy for $ty {}
    )*};
}

scalars! {
    bool: Bool, |value| value.into();
    i8: I8, |value| value as u64;
    i16: I16, |value| value as u64;
    i32: I32, |value| value as u64;
    i64: I64, |value| value as u64;
    isize: I64, |value| value as u64;
    u8: U8, |value| value.into();
    u16: U16, |value| value.into();
    u32: U32, |value| value.into();
    u64: U64, |value| value;
    usize: U64, |value| value as u64, Some(value);
    f32: F32, |value| value.to_bits().into();
    f64: F64, |value| value.to_bits();
}

// SAFETY: an array is its elements side by side.
unsafe impl<T: DeviceType, const N: usize> DeviceType for [T; N] {
    const LAYOUT: Layout = T::LAYOUT.repeat(N);

    fn describe() -> Type {
        T::describe().array(N)
    }
}

// SAFETY: it holds only captures, and visits each.
unsafe impl<T: Capture, const N: usize> Capture for [T; N] {
    #[inline]
    fn __bind(&mut self, binder: &mut Binder<'_>) -> Result<()> {
        self.iter_mut().try_for_each(|element| element.__bind(binder))
    }

    #[inline]
    fn __encode<'a>(&'a self, to: &mut Encoder<'a>, at: usize) {
        for (position, element) in self.iter().enumerate() {
            element.__encode(to, at + position * T::LAYOUT.size);
        }
    }
}

// SAFETY: the elements have one layout and may be zero.
unsafe impl<T: DeviceCopy, const N: usize> DeviceCopy for [T; N] {}

macro_rules! tuples {
    ($(($($name:ident $field:tt),*))*) => {$(
        // SAFETY: on a device a tuple is a record of its elements in order, which `encode` follows.
        unsafe impl<$($name: DeviceType),*> DeviceType for ($($name,)*) {
            const LAYOUT: Layout = Layout::record(&[$($name::LAYOUT),*]);

            fn describe() -> Type {
                Type::tuple([$($name::describe()),*])
            }
        }

        // SAFETY: it holds only captures, and visits each.
        #[allow(unused_variables, unused_mut, reason = "the empty tuple has nothing to visit")]
        unsafe impl<$($name: Capture),*> Capture for ($($name,)*) {
            #[inline]
            fn __bind(&mut self, binder: &mut Binder<'_>) -> Result<()> {
                $(self.$field.__bind(binder)?;)*
                Ok(())
            }

            #[inline]
            fn __encode<'a>(&'a self, to: &mut Encoder<'a>, at: usize) {
                let mut end = at;
                $(self.$field.__encode(to, $name::LAYOUT.place(&mut end));)*
            }
        }
    )*};
}

tuples! {
    ()
    (A 0)
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
}

impl Type {
    /// `Option` of this type.
    pub(crate) fn option(self) -> Self {
        let variants = vec![
            Variant { name: "None", tag: 0, fields: 1..1 },
            Variant { name: "Some", tag: 1, fields: 1..2 },
        ];
        Self::record("Option", RecordKind::Enum(variants), [("tag", Self::Scalar(Scalar::U8)), ("0", self)])
    }
}

// SAFETY: on a device an option is a tag and a value, which `encode` follows.
unsafe impl<T: DeviceType> DeviceType for Option<T> {
    const LAYOUT: Layout = <(u8, T)>::LAYOUT;

    fn describe() -> Type {
        T::describe().option()
    }
}

// SAFETY: it holds at most one capture, and visits it.
unsafe impl<T: Capture> Capture for Option<T> {
    #[inline]
    fn __bind(&mut self, binder: &mut Binder<'_>) -> Result<()> {
        self.as_mut().map_or(Ok(()), |value| value.__bind(binder))
    }

    #[inline]
    fn __encode<'a>(&'a self, to: &mut Encoder<'a>, at: usize) {
        if let Some(value) = self {
            to.scalar(at, 1);
            value.__encode(to, T::LAYOUT.place(&mut (at + 1)));
        }
    }
}

// SAFETY: it has no bytes.
unsafe impl<T: ?Sized> DeviceType for PhantomData<T> {
    const LAYOUT: Layout = Layout::of::<()>();

    fn describe() -> Type {
        Type::tuple([])
    }
}

// SAFETY: it has no bytes.
unsafe impl<T: ?Sized + Sync> Capture for PhantomData<T> {
    fn __encode<'a>(&'a self, _to: &mut Encoder<'a>, _at: usize) {}
}

// SAFETY: it has no bytes.
unsafe impl<T: ?Sized + Send + Sync + 'static> DeviceCopy for PhantomData<T> {}

// SAFETY: a reference is an address. It is no `Capture`, so it never points at the host.
unsafe impl<T: DeviceType> DeviceType for &T {
    const LAYOUT: Layout = Layout::of::<u64>();

    fn describe() -> Type {
        T::describe().pointer()
    }
}

// SAFETY: as for `&T`.
unsafe impl<T: DeviceType> DeviceType for &mut T {
    const LAYOUT: Layout = Layout::of::<u64>();

    fn describe() -> Type {
        T::describe().pointer()
    }
}
