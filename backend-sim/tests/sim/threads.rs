//! Blocks, warps and the ways in which threads work together, at both warp widths.

use std::sync::LazyLock;

use einkorn_backend_gpu::driver::{Driver, Function, Shape};
use einkorn_backend_sim::{POISON, SimOptions};

use crate::rig::{Rig, assert_fails, compile, shape};

static IMAGE: LazyLock<Vec<u8>> = LazyLock::new(|| compile(&SimOptions::new(), include_str!("threads.h")));

/// One image, loaded at both widths at once.
fn at_both_widths(kernel: &str) -> [(Rig, Function); 2] {
    [32, 64].map(|warp| {
        let rig = Rig::new(&SimOptions::new().warp(warp));
        let function = rig.load(&IMAGE, kernel);
        (rig, function)
    })
}

fn random_words(n: usize) -> Vec<u64> {
    let mut random = fastrand::Rng::with_seed(n as u64);
    (0..n).map(|_| random.u64(..1 << 40)).collect()
}

#[test]
fn every_thread_runs_once_with_its_indices_and_parameters() {
    for (rig, places) in at_both_widths("places") {
        let out = rig.upload(&[0; 24 * 105]);
        let shape = Shape { grid: [4, 3, 2], block: [7, 5, 3], shared_bytes: 0 };
        rig.run(places, shape, &[out, 3 << 32 | 3, 20.0_f64.to_bits(), 100]).unwrap();
        let expected: Vec<u64> = (0..24 * 105).map(|i| i / 105 * 1000 + i % 105 + 129).collect();
        assert_eq!(rig.download(out, 24 * 105), expected);
    }
}

#[test]
fn a_reduction_with_shuffles_barriers_and_atomics() {
    for (rig, sum) in at_both_widths("sum") {
        for (n, blocks, threads) in [(1, 1, 64), (1000, 3, 128), (100_001, 40, 256)] {
            let words = random_words(n);
            let (input, out) = (rig.upload(&words), rig.upload(&[0; 42]));
            rig.run(sum, shape(blocks, threads, 64), &[input, n as u64, out]).unwrap();
            assert_eq!(rig.download(out, 2), [words.iter().sum(), u64::from(blocks)]);
        }
    }
}

#[test]
fn a_look_back_scan_waits_and_steps_back_in_the_same_way_each_time() {
    for (rig, scan) in at_both_widths("scan") {
        let words = random_words(64 * 200);
        let expected: Vec<u64> =
            words.iter().scan(0, |sum, word| Some(std::mem::replace(sum, *sum + word))).collect();
        let [first, second] = [(); 2].map(|()| {
            let (data, state, seen) = (rig.upload(&words), rig.upload(&[0; 200]), rig.upload(&[0; 2]));
            rig.run(scan, shape(200, 64, 8 * 65), &[data, state, seen]).unwrap();
            assert_eq!(rig.download(data, words.len()), expected);
            rig.download(seen, 2)
        });
        assert!(first[0] > 0 && first[1] > 0, "{first:?}");
        assert_eq!(first, second);
    }
}

#[test]
fn a_spin_lock_is_handed_on_within_and_between_blocks() {
    for (rig, locked) in at_both_widths("locked") {
        let lock = rig.upload(&[0, 0]);
        rig.run(locked, shape(12, 40, 0), &[lock]).unwrap();
        assert_eq!(rig.download(lock, 2), [0, 480]);
    }
}

#[test]
fn lanes_that_a_short_warp_lacks_are_not_waited_for() {
    for (rig, short_warp) in at_both_widths("short_warp") {
        let (out, warp) = (rig.upload(&[0; 2 * 67]), rig.driver.properties().warp);
        rig.run(short_warp, shape(1, 67, 0), &[out]).unwrap();
        let out = rig.download(out, 2 * 67);
        assert_eq!(out[..128], [u64::MAX >> (64 - warp), 7].repeat(64));
        assert_eq!(out[128..], [0b111, u32::from_ne_bytes([POISON; 4]).into()].repeat(3));
    }
}

#[test]
fn a_missing_barrier_reads_poison_in_some_block() {
    for (rig, unsynchronised) in at_both_widths("unsynchronised") {
        let out = rig.upload(&[0; 4]);
        rig.run(unsynchronised, shape(4, 2, 8), &[out]).unwrap();
        assert_eq!(rig.download(out, 4), [1, u64::from_ne_bytes([POISON; 8])].repeat(2));
    }
}

#[test]
fn a_thread_has_as_much_local_memory_as_on_a_gpu() {
    let [(rig, big_frame), _] = at_both_widths("big_frame");
    let out = rig.upload(&[0]);
    rig.run(big_frame, shape(1, 1, 0), &[out]).unwrap();
    assert_eq!(rig.download(out, 1), [59999]);
}

#[test]
fn a_launch_beyond_the_limits_is_refused_and_the_device_still_works() {
    let [(rig, locked), _] = at_both_widths("locked");
    let lock = rig.upload(&[0, 0]);
    assert_fails(rig.run(locked, shape(0, 1, 0), &[lock]), &["`locked`", "grid of [0, 1, 1]"]);
    assert_fails(rig.run(locked, shape(257, 1, 0), &[lock]), &["grid of [257, 1, 1]", "[256, 16, 16]"]);
    assert_fails(rig.run(locked, shape(1, 65, 0), &[lock]), &["65 threads", "limit of 64"]);
    assert_fails(rig.run(locked, shape(1, 1, 0), &[lock, 0]), &["takes 8 bytes", "given 16"]);
    assert_fails(rig.run(locked, shape(1, 1, 50_000), &[lock]), &["50000 bytes of shared", "49152"]);
    assert_fails(unsafe { rig.driver.allow_shared(locked, 70_000) }, &["70000", "65536"]);
    assert_fails(unsafe { rig.driver.load(&IMAGE, "absent") }, &["no kernel `absent`"]);
    unsafe { rig.driver.allow_shared(locked, 50_000) }.unwrap();
    rig.run(locked, shape(1, 64, 50_000), &[lock]).unwrap();
    assert_eq!(rig.download(lock, 2), [0, 64]);
}
