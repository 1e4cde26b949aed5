//! Running one launch, on its stream's thread.
//!
//! As many blocks are resident as the occupancy calculator promises. They start in index order and then take
//! turns in an order that looks random but is the same on every run, so a later block often overtakes an
//! earlier one. A turn lasts until the block has passed a barrier, or none of its threads can go on.

mod block;
mod context;
mod fiber;
mod module;

use std::sync::Arc;
use std::thread;

use einkorn_backend_gpu::driver::Shape;

use self::block::{Block, Turn};
use self::context::Context;
use self::fiber::Stacks;
pub(crate) use self::module::Kernel;
use crate::Sanitizer;
use crate::stream::Health;

#[derive(Clone)]
pub(crate) struct Launch {
    pub(crate) kernel: Arc<Kernel>,
    pub(crate) shape: Shape,
    pub(crate) parameters: Vec<u64>,
    pub(crate) warp: u32,
    /// How many blocks run at once.
    pub(crate) resident: u32,
    pub(crate) sanitizer: Sanitizer,
}

impl Launch {
    /// Runs every block, unless the device is ruined meanwhile.
    ///
    /// # Safety
    ///
    /// The parameters are those that the kernel takes, and the memory that it uses is valid.
    pub(crate) unsafe fn run(&self, health: &Health) -> Result<(), String> {
        let context = Context::new(self);
        let mut stacks = Stacks::default();
        let mut unstarted = 0..self.shape.grid.iter().product::<u32>();
        let mut resident: Vec<Block<'_>> = Vec::new();
        let mut spare: Vec<Block<'_>> = Vec::new();
        let mut order = fastrand::Rng::with_seed(unstarted.end.into());

        while !health.is_ruined() {
            let index = if resident.len() < self.resident as usize
                && let Some(number) = unstarted.next()
            {
                let mut block = match spare.pop() {
                    Some(block) => block,
                    None => Block::new(self, &context, resident.len())?,
                };
                block.begin(number);
                resident.push(block);
                resident.len() - 1
            } else if resident.is_empty() {
                break;
            } else {
                order.usize(..resident.len())
            };
            let block = &mut resident[index];
            // SAFETY: the caller vouches for the parameters and the memory.
            match unsafe { block.take_turn(&mut stacks) }.map_err(|message| block.locate(&message))? {
                Turn::Finished => spare.push(resident.swap_remove(index)),
                Turn::PassedBarrier => {}
                // It may be waiting for the host or another stream.
                Turn::Spinning => thread::yield_now(),
            }
        }
        Ok(())
    }
}

/// The coordinates of the `number`th point of a box, counting along x first.
fn coordinates(number: u32, [x, y, _]: [u32; 3]) -> [u32; 3] {
    [number % x, number / x % y, number / x / y]
}
