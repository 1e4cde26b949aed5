//! The manual's samples, and the items that they leave to the reader. `extract.rs` says how they get here.

#![allow(
    unused,
    non_local_definitions,
    clippy::too_many_arguments,
    reason = "a sample is a part of a program"
)]

use std::ops::Add;

use clap::Parser;
use einkorn::prelude::*;
use einkorn::{Result, Runtime};

use crate::backend::Backwards as Mine;

include!(concat!(env!("OUT_DIR"), "/samples.rs"));

const ROWS: usize = 16;

#[derive(Parser)]
struct Options {}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Force {
    x: f64,
    y: f64,
}

#[device]
impl Add for Force {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y }
    }
}

#[device]
fn bin_of(x: f64) -> usize {
    x as usize
}

#[device]
fn solve(work: Shared<f64, 2>, slot: usize) -> f64 {
    work.load([slot, 0])
}

fn initialise(_space: &DefaultSpace, u: &mut View<f64, 1>) -> Result<()> {
    u.fill(1.0)
}

fn stable_step(_space: &DefaultSpace, u: &View<f64, 1>) -> Result<f64> {
    u.get(0)
}

fn take_step(_space: &DefaultSpace, u: &mut View<f64, 1>, dt: f64) -> Result<()> {
    u.fill(dt)
}

fn advance(space: &impl ExecutionSpace) -> Result<()> {
    space.fence("advance")
}

fn write_output(space: &impl ExecutionSpace) -> Result<()> {
    space.fence("output")
}
