//! Every construct of the language gives plain Rust's result.
//!
//! [`twice!`] compiles one text with and without `#[device]`. Each function in it notes many values in a [`Log`],
//! and a case compares the log of a kernel with that of the plain function.

/// Puts the items in a module `plain`, and again in a module `marked`, where the code has `#[device]`.
macro_rules! twice {
    ($(types { $($declaration:item)* })? code { $($code:item)* }) => {
        #[allow(clippy::all, reason = "the code is odd on purpose")]
        mod plain {
            #[allow(unused_imports)]
            use super::*;
            $($($declaration)*)?
            $($code)*
        }

        #[allow(clippy::all, reason = "the code is odd on purpose")]
        mod marked {
            #[allow(unused_imports)]
            use super::*;
            $($($declaration)*)?
            $(#[einkorn::device] $code)*
        }
    };
}

/// Runs the functions for each item below `count`, all in one kernel, and compares the logs.
macro_rules! agree {
    ($fixture:expr, $count:expr, $($($function:ident)::+),+) => {{
        use einkorn::ExecutionSpace;
        let (space, count) = (&$fixture.space, $count);
        let mut logs = einkorn::View::<Log, 1>::zeros(space, "logs", [count])?;
        space.parallel_for("agree", 0..count, einkorn::kernel!(|i| { $(marked::$($function)::+(i, &mut logs[i]);)+ }))?;
        for (item, found) in logs.to_vec()?.iter().enumerate() {
            let mut expected = Log::EMPTY;
            $(plain::$($function)::+(item, &mut expected);)+
            found.compare(&expected, item);
        }
        Ok(())
    }};
}

pub(crate) mod control;
pub(crate) mod data;
pub(crate) mod failures;
pub(crate) mod floats;
pub(crate) mod functions;
pub(crate) mod integers;
pub(crate) mod lookups;

use einkorn::prelude::*;

const ENTRIES: usize = 400;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Log {
    length: usize,
    bits: [u64; ENTRIES],
    /// For a float that may be rounded otherwise, the error allowed, relative to the greater of it and 1.
    tolerances: [f32; ENTRIES],
}

#[device]
impl Log {
    const EMPTY: Self = Self { length: 0, bits: [0; ENTRIES], tolerances: [0.0; ENTRIES] };

    fn bits(&mut self, bits: u64) {
        self.bits[self.length] = bits;
        self.length += 1;
    }

    /// Notes an integer, and passes it on, which shows the order of evaluation.
    fn int<T: Number>(&mut self, value: T) -> T {
        self.bits(value.as_i64() as u64);
        value
    }

    fn flag(&mut self, value: bool) -> bool {
        self.bits(value.into());
        value
    }

    fn exact<T: Real>(&mut self, value: T) {
        self.bits(if value.is_nan() { u64::MAX } else { value.as_f64().to_bits() });
    }

    fn near<T: Real>(&mut self, value: T) {
        self.tolerances[self.length] = 16.0 * T::EPSILON.as_f64() as f32;
        self.exact(value);
    }

    #[host]
    fn compare(&self, expected: &Self, item: usize) {
        assert_eq!(self.length, expected.length, "the length of the log of item {item}");
        for entry in 0..self.length {
            let (found, wanted) = (self.bits[entry], expected.bits[entry]);
            let (a, b, tolerance) =
                (f64::from_bits(found), f64::from_bits(wanted), expected.tolerances[entry]);
            let close =
                tolerance > 0.0 && b.is_finite() && (a - b).abs() <= f64::from(tolerance) * b.abs().max(1.0);
            assert!(
                found == wanted || close,
                "item {item}, entry {entry}: {found} ({a:?}), not {wanted} ({b:?})"
            );
        }
    }
}
