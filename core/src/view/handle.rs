//! What the handles that kernels write through have in common.

/// What every handle around a `raw` view has.
macro_rules! shape_and_copy {
    ($handle:ident $(<$order:ident>)?) => {
        impl<T, const RANK: usize, M, $($order)?> $handle<'_, T, RANK, M, $($order)?> {
            /// The number of indices along each axis.
            #[inline(always)]
            pub fn extents(&self) -> [usize; RANK] {
                self.raw.extents
            }

            /// The number of indices along `axis`. It panics unless `axis < RANK`.
            #[inline(always)]
            pub fn extent(&self, axis: usize) -> usize {
                self.raw.extents[axis]
            }

            /// The number of elements.
            #[inline(always)]
            pub fn len(&self) -> usize {
                self.raw.len()
            }

            /// Whether there are no elements.
            #[inline(always)]
            pub fn is_empty(&self) -> bool {
                self.raw.extents.contains(&0)
            }
        }

        impl<T, const RANK: usize, M, $($order)?> Clone for $handle<'_, T, RANK, M, $($order)?> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T, const RANK: usize, M, $($order)?> Copy for $handle<'_, T, RANK, M, $($order)?> {}

        impl<T, const RANK: usize, M, $($order)?> std::fmt::Debug for $handle<'_, T, RANK, M, $($order)?> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($handle)).field("label", self.raw.label()).field("extents", &self.raw.extents).finish()
            }
        }
    };
}
pub(crate) use shape_and_copy;
