//! What a launch of teams needs besides: room in shared memory, and slots in the instance's arena.

use einkorn_core::Result;
use einkorn_core::backend::device::Launch;

use super::line::{Line, State};
use crate::driver::MemoryKind;
use crate::errors::refused;
use crate::geometry::League;
use crate::kernels::Kernel;
use crate::team::Fitted;
use crate::team::arena::{ARENA_WORDS, LOCK_BYTES, Slots};
use crate::unit::design::SHARED_BYTES;
use crate::unit::variant::item_count;

impl Line {
    /// Lets the kernel have its shared memory, and finds how many of its teams can be in flight.
    pub(super) fn admit_teams(&self, launch: &Launch<'_>, kernel: &Kernel, team: &Fitted) -> Result<League> {
        let (driver, shared_bytes) = (self.driver(), team.shared_bytes as u32);
        let mut resident = kernel.occupancy.blocks;
        if team.shared_bytes > SHARED_BYTES {
            // SAFETY: the kernel is loaded, and the team has been fitted to the device.
            self.check(unsafe { driver.allow_shared(kernel.function, shared_bytes) })?;
        }
        if team.shape.uses_arena() || launch.program.reduction.is_some() {
            // SAFETY: as above.
            let blocks =
                unsafe { driver.blocks_per_unit(kernel.function, team.shape.threads(), shared_bytes) };
            resident = u64::from(self.check(blocks)?) * u64::from(driver.properties().units);
        }
        if resident == 0 {
            let reason =
                format!("the device has no room for a team with {shared_bytes} bytes of shared memory");
            return Err(refused(launch, reason));
        }
        let in_flight = resident.min(item_count(launch.domain));
        let slots =
            team.shape.uses_arena().then(|| Slots::new(in_flight, team.arena_bytes, driver.properties()));
        // With too few slots for the device, further blocks would only wait for them.
        let most_blocks = slots.map(|slots| slots.count as u64).filter(|&slots| slots < in_flight);
        Ok(League { resident, most_blocks: most_blocks.unwrap_or(u64::MAX), shared_bytes, slots })
    }

    /// Grows the arena if need be, and returns `ek::Arena`. The launch must be queued before `state` is unlocked.
    pub(super) fn arena(&self, state: &mut State, label: &str, slots: Slots) -> Result<[u64; ARENA_WORDS]> {
        if let Some(arena) = state.arena.as_ref().filter(|arena| arena.bytes >= slots.arena_bytes()) {
            return Ok(slots.words(arena.word()));
        }
        self.release_arena(state);
        let arena = state.arena.insert(self.take(label, MemoryKind::Device, slots.arena_bytes())?);
        let words = slots.words(arena.word());
        // SAFETY: the stream is live, and the arena starts with the locks.
        let zeroed = unsafe { self.driver().zero(self.stream, arena.address, LOCK_BYTES) };
        self.check(zeroed).map(|()| words).inspect_err(|_| _ = self.release_arena(state))
    }

    /// Returns the arena to the pool, and says how large it was.
    pub(super) fn release_arena(&self, state: &mut State) -> usize {
        let Some(arena) = state.arena.take() else { return 0 };
        let bytes = arena.bytes;
        self.queue_held(state);
        // SAFETY: every launch that uses it has been queued, and the line forgets its stream when dropped.
        unsafe { self.gpu.pool.give(arena, Some(self.stream)) };
        bytes
    }
}
