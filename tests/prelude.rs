//! The prelude's traits leave users their own method names.

use einkorn::prelude::*;

#[derive(Capture)]
struct Lattice {
    steps: u32,
}

impl Lattice {
    fn stream(&mut self) -> u32 {
        self.steps += 1;
        self.steps
    }
}

trait Names: Sized {
    const CHECK: u32 = 6;

    fn plan(&self) -> u32 {
        5
    }

    fn bind(&mut self) -> u32 {
        1
    }

    fn encode(&self) -> u32 {
        2
    }

    fn shape(&self) -> u32 {
        3
    }

    fn as_offset(&self) -> u32 {
        4
    }
}

impl Names for Lattice {}
impl Names for f64 {}
impl Names for std::ops::Range<usize> {}

#[test]
fn a_captured_type_keeps_its_methods() {
    let (mut lattice, mut x) = (Lattice { steps: 6 }, 0.5_f64);
    assert_eq!(lattice.stream(), 7);
    assert_eq!([lattice.bind(), lattice.encode(), lattice.shape(), lattice.as_offset()], [1, 2, 3, 4]);
    assert_eq!([x.bind(), x.encode(), x.shape(), x.as_offset()], [1, 2, 3, 4]);
}

#[test]
fn ranges_and_numbers_keep_theirs() {
    assert_eq!([(0..3_usize).plan(), f64::CHECK], [5, 6]);
}
