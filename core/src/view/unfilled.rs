//! Makes fresh memory harmless to read without filling it.

use crate::backend::{self, Accessibility, Engine};
use crate::ir::{RecordKind, Scalar, Type};
use crate::storage::Block;

/// No system has smaller pages.
const PAGE: usize = 4096;
/// Fewer pages than this for each thread are touched sooner by the caller alone.
const GRAIN: usize = 64;

/// Whether every bit pattern is a value of the type.
pub(super) fn takes_any_bits(ty: &Type) -> bool {
    match ty {
        Type::Scalar(scalar) => *scalar != Scalar::Bool,
        Type::Array(element, _) => takes_any_bits(element),
        Type::Pointer(_) => false,
        Type::Record(record) => {
            record.kind == RecordKind::Struct && record.fields.iter().all(|field| takes_any_bits(&field.ty))
        }
    }
}

/// Gives every byte of a block that nobody has seen some fixed value.
///
/// A driver's memory comes from foreign code, so to the compiler it has values already. That of the global
/// allocator does not, for two reasons. The compiler knows it to be uninitialised, until assembly code has had the
/// chance to write it. And the system may replace a page that the allocator had given up, until it is written.
pub(super) fn freeze(block: &Block) {
    let whole = &block.whole;
    let bytes = whole.bytes();
    if block.accessibility != Accessibility::Host || bytes == 0 {
        return;
    }
    let pages = bytes.div_ceil(PAGE) + 1;
    let touch = |part: usize, parts: usize| {
        for page in pages * part / parts..pages * (part + 1) / parts {
            let offset = (page * PAGE).saturating_sub(whole.start.addr() % PAGE);
            if offset < bytes {
                // SAFETY: the byte lies in the block, and no other part has its page.
                unsafe { whole.start.add(offset).write_volatile(0) }
            }
        }
    };
    match block.memory.instance().executor().engine() {
        // The parts are those of a loop over the elements, so each page lands near the thread that will use it.
        Engine::Host(threads) => {
            let parts = (pages / GRAIN).clamp(1, threads.count());
            threads.run(parts, &|part| touch(part, parts));
        }
        _ => touch(0, 1),
    }
    // SAFETY: the bytes are the block's.
    unsafe { backend::freeze(whole.start, bytes) }
}
