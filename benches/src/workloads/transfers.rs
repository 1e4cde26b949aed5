//! Blocking copies between the host and the default space.

use anyhow::Result;
use einkorn::PageLockedMemory;
use einkorn::prelude::*;

use crate::inputs::{each, input, vector};
use crate::timer::Bench;

/// Times the copy into `host`, or with `up` the copy out of it.
fn transfer<M: MemorySpace>(bench: &Bench<'_>, mut host: ViewMut<f64, 1, M>, up: bool) -> Result<()> {
    let n = host.len();
    let mut device = vector(bench.space, "device", n, 1)?;
    let (samples, copied) = if up {
        deep_copy(&mut host, &device)?;
        device.fill(0.0)?;
        (bench.time(|| deep_copy(&mut device, &host))?, device.to_vec()?)
    } else {
        (bench.time(|| deep_copy(&mut host, &device))?, host.to_vec()?)
    };
    samples.report("deep_copy", 8 * n, each(n, |i| copied[i] == input(i, 1)))
}

fn pageable(bench: &Bench<'_>, up: bool) -> Result<()> {
    transfer(bench, vec![0.0; bench.sizes.n27 / 16].as_mut_slice().into(), up)
}

fn page_locked(bench: &Bench<'_>, up: bool) -> Result<()> {
    let mut host = View::zeros(&PageLockedMemory::of(bench.space)?, "host", [bench.sizes.n27 / 16])?;
    transfer(bench, host.view_mut(), up)
}

pub fn to_host_pageable(bench: &Bench<'_>) -> Result<()> {
    pageable(bench, false)
}

pub fn to_device_pageable(bench: &Bench<'_>) -> Result<()> {
    pageable(bench, true)
}

pub fn to_host_page_locked(bench: &Bench<'_>) -> Result<()> {
    page_locked(bench, false)
}

pub fn to_device_page_locked(bench: &Bench<'_>) -> Result<()> {
    page_locked(bench, true)
}
