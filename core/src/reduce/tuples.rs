//! Several reductions in one pass.

use super::Reduction;
use super::sealed::Sealed;
use crate::{DeviceCopy, device};

macro_rules! tuples {
    ($($values:ident: $($reducer:ident $item:ident $field:tt),*;)*) => {$(
        /// The values of a tuple of reducers, as a scan's second kernel and a view of results see them.
        #[derive(Clone, Copy, Debug, Default, PartialEq, DeviceCopy)]
        #[repr(C)]
        pub struct $values<$($item),*>($(pub $item),*);

        impl<$($reducer: Sealed<$item>, $item),*> Sealed<($($item,)*)> for ($($reducer,)*) {}

        #[device]
        impl<I: Copy, $($reducer: Reduction<$item, I>, $item),*> Reduction<($($item,)*), I> for ($($reducer,)*) {
            type Value = $values<$($reducer::Value),*>;
            type Output = ($($reducer::Output,)*);
            const COMMUTES: bool = $($reducer::COMMUTES)&&*;
            const EXACT: bool = $($reducer::EXACT)&&*;
            const OWN_FOLD: bool = true;

            #[inline(always)]
            fn identity(&self) -> Self::Value {
                $values($(self.$field.identity()),*)
            }

            #[inline(always)]
            fn lift(&self, item: ($($item,)*), index: I) -> Self::Value {
                $values($(self.$field.lift(item.$field, index)),*)
            }

            #[inline(always)]
            fn combine(&self, a: Self::Value, b: Self::Value) -> Self::Value {
                $values($(self.$field.combine(a.$field, b.$field)),*)
            }

            #[inline]
            #[host]
            fn finish(&self, value: Self::Value) -> Self::Output {
                ($(self.$field.finish(value.$field),)*)
            }

            #[inline(always)]
            #[host]
            fn fold(
                &self,
                so_far: Self::Value,
                count: usize,
                ascending: bool,
                item: impl Fn(usize) -> ($($item,)*),
                index: impl Fn(usize) -> I,
            ) -> Self::Value {
                $values($(self.$field.fold(so_far.$field, count, ascending, |place| item(place).$field, &index)),*)
            }
        }
    )*};
}

tuples! {
    Values2: R0 T0 0, R1 T1 1;
    Values3: R0 T0 0, R1 T1 1, R2 T2 2;
    Values4: R0 T0 0, R1 T1 1, R2 T2 2, R3 T3 3;
    Values5: R0 T0 0, R1 T1 1, R2 T2 2, R3 T3 3, R4 T4 4;
    Values6: R0 T0 0, R1 T1 1, R2 T2 2, R3 T3 3, R4 T4 4, R5 T5 5;
    Values7: R0 T0 0, R1 T1 1, R2 T2 2, R3 T3 3, R4 T4 4, R5 T5 5, R6 T6 6;
    Values8: R0 T0 0, R1 T1 1, R2 T2 2, R3 T3 3, R4 T4 4, R5 T5 5, R6 T6 6, R7 T7 7;
}
