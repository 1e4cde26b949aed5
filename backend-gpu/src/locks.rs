//! A device's lock array, which guards the atomic elements that the hardware cannot change at once.

use std::sync::Arc;

use einkorn_core::ir::{Program, Statement, Value, walk};
use parking_lot::Mutex;

use crate::driver::{Driver, DriverResult, MemoryKind, Stream};
use crate::handles::Block;
use crate::pool::Pool;

/// A `u64` for each hash of `ek::LOCK_BITS` bits.
const LOCK_BYTES: usize = 8 << 15;

/// It is allocated when a kernel first needs it, and all the device's instances share it.
#[derive(Default)]
pub(crate) struct Locks(Mutex<Option<Array>>);

struct Array {
    driver: Arc<dyn Driver>,
    block: Block,
}

impl Drop for Array {
    fn drop(&mut self) {
        // SAFETY: no launch that uses it is pending. This fails only on a ruined device, which other calls report.
        let _ = unsafe { self.driver.free(self.block.kind, self.block.address) };
    }
}

impl Locks {
    /// Frees the array. The device's instances are idle for good.
    pub(crate) fn clear(&self) {
        self.0.lock().take();
    }

    /// The address of the lock array.
    ///
    /// # Safety
    ///
    /// The driver and the pool are those of this device, and the stream is a live one of it.
    pub(crate) unsafe fn address(
        &self,
        driver: &Arc<dyn Driver>,
        pool: &Pool,
        stream: Stream,
    ) -> DriverResult<u64> {
        let mut known = self.0.lock();
        if let Some(array) = &*known {
            return Ok(array.block.word());
        }
        let kind = MemoryKind::Device;
        let address = pool.allocate(kind, LOCK_BYTES)?;
        let array = Array { driver: driver.clone(), block: Block { kind, address, bytes: LOCK_BYTES } };
        // SAFETY: the memory is ours. The wait puts the zeros before the launches of every stream.
        unsafe { driver.zero(stream, address, LOCK_BYTES).and_then(|()| driver.wait_stream(stream)) }?;
        Ok(known.insert(array).block.word())
    }
}

/// Whether the program may take a lock.
pub(crate) fn are_needed(program: &Program) -> bool {
    let mut needed = false;
    for function in &program.functions {
        walk(&function.body, &mut |statement| {
            needed |= matches!(statement, Statement::Assign(_, Value::Atomic { locks: true, .. }));
        });
    }
    needed
}
