//! Which pairs of accesses are races.

use std::sync::LazyLock;

use einkorn_backend_gpu::driver::{Function, MemoryKind};
use einkorn_backend_sim::SimOptions;

use crate::rig::{Rig, compile, shape};

static IMAGE: LazyLock<Vec<u8>> = LazyLock::new(|| compile(&SimOptions::new(), include_str!("races.h")));

struct Probe {
    rig: Rig,
    kernel: Function,
    data: u64,
}

impl Probe {
    fn new(kernel: &str) -> Self {
        let rig = Rig::new(&SimOptions::new());
        Self { kernel: rig.load(&IMAGE, kernel), data: rig.allocate(MemoryKind::Device, 1 << 20), rig }
    }

    /// The items of the last conflict, the lower first. Every launch touches the same memory.
    fn race(&self, blocks: u32, threads: u32, arguments: &[u64]) -> Option<[u64; 2]> {
        let (report, flags) = (self.rig.upload(&[0; 3]), self.rig.upload(&[0; 64]));
        let parameters = [&[report, self.data, flags, 0], arguments].concat();
        self.rig.run(self.kernel, shape(blocks, threads, 1024), &parameters).unwrap();
        let report = self.rig.download(report, 3);
        (report[0] > 0).then_some([report[1], report[2]])
    }

    fn listed(&self, blocks: u32, threads: u32, accesses: &[[u64; 3]]) -> Option<[u64; 2]> {
        self.race(blocks, threads, &[self.rig.upload(accesses.as_flattened()), accesses.len() as u64])
    }
}

#[test]
fn one_repeated_index_in_a_permutation_is_found_with_both_items() {
    let probe = Probe::new("listed");
    let mut accesses: Vec<_> = (0..50_000).map(|i| [4 * i, 4, 1]).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut accesses);
    assert_eq!(probe.listed(16, 256, &accesses), None);
    // The same thread runs these two.
    accesses[17 + 3 * 4096] = accesses[17];
    assert_eq!(probe.listed(16, 256, &accesses), Some([17, 17 + 3 * 4096]));
}

#[test]
fn unordered_accesses_race_exactly_when_they_overlap_and_one_writes() {
    let probe = Probe::new("listed");
    let mut outcomes = [0; 2];
    for seed in 0..300 {
        let mut random = fastrand::Rng::with_seed(seed);
        let accesses =
            [(); 5].map(|()| [random.u64(..64), random.u64(1..20), u64::from(random.u8(..4) == 0)]);
        let conflict = |[i, j]: [u64; 2]| {
            let ([a, m, v], [b, n, w]) = (accesses[i as usize], accesses[j as usize]);
            i != j && a < b + n && b < a + m && v + w > 0
        };
        let found = probe.listed(random.u32(1..3), random.u32(1..4), &accesses);
        assert_eq!(found.is_some(), (0..25).any(|pair| conflict([pair / 5, pair % 5])), "{accesses:?}");
        assert!(found.is_none_or(conflict), "{accesses:?}");
        outcomes[usize::from(found.is_some())] += 1;
    }
    assert!(outcomes.iter().all(|count| *count > 50), "{outcomes:?}");
}

#[test]
fn a_message_needs_a_release_and_an_acquire_on_one_atomic() {
    let probe = Probe::new("message");
    for (blocks, threads) in [(1, 2), (2, 1), (4, 3)] {
        let race = Some([0, u64::from(blocks * threads) - 1]);
        for (release, acquire) in (0..4).flat_map(|release| (0..3).map(move |acquire| (release, acquire))) {
            let expected = if matches!(release, 1 | 2) && acquire > 0 { None } else { race };
            assert_eq!(probe.race(blocks, threads, &[release, acquire, 0]), expected, "{release} {acquire}");
            assert_eq!(
                probe.race(blocks, threads, &[release, acquire, 1]),
                race,
                "a write after the release"
            );
        }
    }
}

#[test]
fn a_counter_orders_all_who_release_it_and_no_others() {
    let probe = Probe::new("gather");
    assert_eq!(probe.race(100, 256, &[u64::MAX]), None);
    assert_eq!(probe.race(100, 256, &[1234]), Some([1234, 25599]));
}

#[test]
fn a_barrier_orders_its_block_and_a_group_barrier_its_group() {
    let probe = Probe::new("phases");
    let [nothing, barrier, shuffle, group_barrier] = [0, 1, 2, 3];
    assert!(probe.race(1, 64, &[nothing, 0, 0]).is_some());
    assert!(probe.race(1, 64, &[shuffle, 1, 0]).is_some());
    assert_eq!(probe.race(1, 64, &[barrier, 127, 0]), None);
    assert_eq!(probe.race(1, 64, &[group_barrier, 64 + 7, 0]), None);
    assert!(probe.race(1, 64, &[group_barrier, 8, 0]).is_some());
    assert!(probe.race(2, 64, &[barrier, 0, 0]).is_some_and(|[a, b]| a < 1000 && b >= 1000));
}

#[test]
fn blocks_that_take_over_shared_memory_do_not_race() {
    let probe = Probe::new("phases");
    assert_eq!(probe.race(30, 64, &[1, 127, 1]), None);
    assert!(probe.race(30, 64, &[0, 127, 1]).is_some_and(|[a, b]| a / 1000 == b / 1000));
}

#[test]
fn barriers_and_atomics_order_together() {
    assert_eq!(Probe::new("relayed").race(20, 64, &[]), None);
}

#[test]
fn a_lock_orders_its_holders() {
    let probe = Probe::new("guarded");
    assert_eq!(probe.race(8, 64, &[50_000, 1]), None);
    assert!(probe.race(8, 64, &[1000, 0]).is_some_and(|[a, b]| a % 3 == b % 3));
}
