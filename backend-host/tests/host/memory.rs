use std::alloc::Layout;
use std::collections::HashSet;

use einkorn_core::backend::{Allocation, Transfer};
use einkorn_core::{Error, ExecutionSpace, MemorySpace};

use crate::rayon;

/// Sizes on both sides of each change in how arrays are placed, filled and copied.
const SIZES: [usize; 9] =
    [1, 63, (32 << 10) - 1, 32 << 10, (64 << 10) + 1, 1_000_003, (4 << 20) - 1, 4 << 20, (32 << 20) + 77];

fn allocate(space: &impl ExecutionSpace, bytes: usize, align: usize) -> Allocation {
    space.memory().allocate("bytes", Layout::from_size_align(bytes, align).unwrap()).unwrap()
}

#[test]
fn arrays_are_aligned_and_whole() {
    let space = rayon(1);
    for bytes in SIZES {
        for align in [1, 8, 64, 128, 8192] {
            let array = allocate(&space, bytes, align);
            assert_eq!(array.address().addr().get() % align.max(64), 0);
            // SAFETY: the allocation has this many bytes.
            unsafe { array.address().write_bytes(0xFF, bytes) };
        }
    }
}

#[test]
fn big_arrays_start_at_different_places_in_a_page() {
    let space = rayon(1);
    for bytes in [1 << 16, 1 << 23] {
        let arrays: Vec<_> = (0..32).map(|_| allocate(&space, bytes, 8)).collect();
        let places: HashSet<_> = arrays.iter().map(|array| array.address().addr().get() % 4096).collect();
        assert_eq!(places.len(), 32);
    }
}

#[test]
fn exhausted_memory_is_an_error() {
    let space = rayon(2);
    for bytes in [isize::MAX as usize / 2, isize::MAX as usize] {
        let error = space.memory().allocate("vast", Layout::from_size_align(bytes, 1).unwrap()).unwrap_err();
        assert!(matches!(error, Error::OutOfMemory { .. }));
        assert_eq!(error.to_string(), format!("out of Host memory: `vast` needs {bytes} bytes"));
    }
    assert_eq!(allocate(&space, 8, 8).bytes(), 8);
}

#[test]
fn zero_and_copy_touch_exactly_their_bytes() {
    let space = rayon(3);
    let pattern = (1..=251).collect::<Vec<u8>>().repeat((33 << 20) / 251 + 1);
    for bytes in SIZES {
        let array = allocate(&space, bytes + 2, 1);
        let framed = |inside: &[u8]| [&[0xFF], inside, &[0xFF]].concat();
        // SAFETY: every access lies inside the allocation or the pattern, and no slice outlives a write.
        unsafe {
            let contents = || std::slice::from_raw_parts(array.address().as_ptr(), bytes + 2);
            array.address().write_bytes(0xFF, bytes + 2);
            let (destination, source) =
                (array.address().add(1), std::ptr::NonNull::from(&pattern[..]).cast());
            space
                .memory()
                .copy(Transfer { destination, source, bytes, to_host: true, from_host: true })
                .unwrap();
            assert!(contents() == framed(&pattern[..bytes]), "copy of {bytes}");
            array.memory().allocator().zero(destination, bytes).unwrap();
            assert!(contents() == framed(&vec![0; bytes]), "zero of {bytes}");
        }
    }
}
