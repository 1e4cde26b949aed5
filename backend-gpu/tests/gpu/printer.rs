//! Each operation means what it means in Rust, with the simulator's checks for undefined behaviour on.

use einkorn_backend_sim::Sanitizer;
use einkorn_core::Settings;
use einkorn_core::ir::{Binary, Operand, Scalar, Step, Type, Unary, Value, ViewKind};

use crate::ir::{self, Body, Builder, F64, Steps, number};
use crate::rig::{Buffer, Job, Rig};

trait Number: Copy {
    const SCALAR: Scalar;
    fn bits(self) -> u64;
    fn literal(self) -> Operand {
        Operand::Literal(Self::SCALAR, Self::SCALAR.truncate(self.bits()))
    }
}

macro_rules! numbers {
    ($($type:ty: $scalar:ident $(.$bits:ident)?),*) => {$(
        impl Number for $type {
            const SCALAR: Scalar = Scalar::$scalar;
            fn bits(self) -> u64 {
                self$(.$bits())? as u64
            }
        }
    )*};
}
numbers!(bool: Bool, i8: I8, i16: I16, i32: I32, i64: I64, u8: U8, u16: U16, u32: U32, u64: U64);
numbers!(f32: F32.to_bits, f64: F64.to_bits);

/// Runs one item that stores each value in a word of its own, and compares their bits with Rust's.
fn check(cases: &[(Value, Operand)]) {
    let row = |expected: &Operand| expected.ty().array(8 / expected.ty().layout().size);
    let record = Type::tuple(cases.iter().map(|(_, expected)| row(expected)));
    let program = Builder::new(Type::USIZE, &[Type::view(ViewKind::Write, record, 1)], ir::unit(), |f| {
        let words = f.element(0, &f.index());
        for (at, (value, expected)) in cases.iter().enumerate() {
            let value = f.temporary(expected.ty(), value.clone());
            f.set(&words.field(at).at(0), value.get());
        }
    });
    let found = run(program, cases.len());
    for (found, (value, expected)) in found.into_iter().zip(cases) {
        assert_eq!(Operand::Literal(expected.ty().as_scalar().unwrap(), found), *expected, "{value:?}");
    }
}

fn run(program: Builder, words: usize) -> Vec<u64> {
    let Rig { space, .. } = &Rig::new(Settings::new(), |options| options.sanitizer(Sanitizer::Report));
    let buffer = Buffer::new(space, &[1], &vec![0; words]);
    Job::new(program.build(), &[1], &[&buffer]).launch(space).unwrap();
    buffer.read().unwrap()
}

#[test]
fn integers_wrap_and_say_when_they_overflow() {
    let mut cases = Vec::new();
    macro_rules! each {
        ($($type:ty),*) => {$(
            for (a, b) in [(<$type>::MAX, <$type>::MAX), (<$type>::MIN, 1), (<$type>::MIN, <$type>::MAX), (!2, 2)] {
                let (x, y) = (a.literal(), b.literal());
                let sums = [a.overflowing_add(b), a.overflowing_sub(b), a.overflowing_mul(b)];
                for (operator, (value, overflows)) in [Binary::Add, Binary::Sub, Binary::Mul].into_iter().zip(sums) {
                    cases.push((Value::Binary(operator, x.clone(), y.clone()), value.literal()));
                    cases.push((Value::Overflows(operator, x.clone(), y.clone()), overflows.literal()));
                }
                cases.extend([
                    (Value::Binary(Binary::Rem, x.clone(), y), (a % b).literal()),
                    (Value::Binary(Binary::Shl, x.clone(), (-1_i8).literal()), a.wrapping_shl(255).literal()),
                    (Value::Binary(Binary::Shr, x.clone(), number(65)), a.wrapping_shr(65).literal()),
                    (Value::Unary(Unary::Neg, x.clone()), a.wrapping_neg().literal()),
                    (Value::Unary(Unary::Not, x), (!a).literal()),
                ]);
            }
        )*};
    }
    each!(i8, i16, i32, i64, u8, u16, u32, u64);
    check(&cases);
}

#[test]
fn floats_are_exact_and_saturate() {
    let mut cases = Vec::new();
    macro_rules! each {
        ($($float:ident),*) => {$(
            let limits = [$float::NAN, $float::INFINITY, $float::MIN, $float::from_bits(1), $float::MIN_POSITIVE];
            let edges = [-0.0, 0.1, -0.9, 127.5, -129.0, 2147483648.0, -2147483648.0, 18446744073709551616.0];
            for a in limits.into_iter().chain(edges) {
                let casts = [(a as i8).literal(), (a as i32).literal(), (a as i64).literal(), (a as u64).literal()];
                cases.extend(casts.map(|cast| (Value::Cast(a.literal()), cast)));
                cases.push((Value::Use(a.literal()), a.literal()));
                if a.is_finite() {
                    cases.push((Value::Unary(Unary::Neg, a.literal()), (-a).literal()));
                    cases.push((Value::Binary(Binary::Rem, a.literal(), (0.7 as $float).literal()), (a % 0.7).literal()));
                }
            }
        )*};
    }
    each!(f32, f64);
    check(&cases);
}

#[test]
fn tables_and_empty_values_keep_their_layout() {
    let gap =
        Type::tuple([Type::Scalar(Scalar::U8), F64.array(0), Type::Scalar(Scalar::U8), ir::unit(), F64]);
    let write = |f: &mut Body| {
        let (row, index) = (f.element(0, &f.index()), f.index().remove(0));
        for (at, value) in [0.1, f64::INFINITY].into_iter().enumerate() {
            let bytes = [1, 2, value.to_bits()].repeat(20).into_iter().flat_map(u64::to_le_bytes).collect();
            let table = f.temporary(gap.clone().array(20), Value::Constant(bytes));
            let entry =
                f.temporary(table.ty.clone(), Value::Use(table.get())).step(Step::Index(index.clone()));
            f.temporary(ir::unit().pointer(), Value::AddressOf(entry.field(3)));
            f.temporary(F64.array(0), Value::Use(entry.field(1).get()));
            f.set(&row.at(at).field(2), entry.field(2).get());
            f.set(&row.at(at).field(4), entry.field(4).get());
        }
    };
    let captures = [Type::view(ViewKind::Write, gap.clone().array(2), 1), ir::unit()];
    let found = run(Builder::new(Type::USIZE, &captures, ir::unit(), write), 6);
    assert_eq!(found, [0, 2, 0.1_f64.to_bits(), 0, 2, f64::INFINITY.to_bits()]);
}
