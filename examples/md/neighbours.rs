//! Each atom's neighbours, found through cell lists.

use einkorn::algorithm::sort_by_key;
use einkorn::prelude::*;
use einkorn::{DefaultSpace, Result};

use super::vector::Vector;

pub struct Neighbours {
    pub counts: View<u32, 1>,
    /// By atom and slot. On a GPU, adjacent atoms are adjacent in memory.
    pub list: View<u32, 2>,
    /// Where the atoms were when the lists were made.
    pub origins: View<Vector, 1>,
}

/// The cube, cut into cells that are at least as wide as the lists reach.
#[derive(Clone, Copy, Capture)]
struct Cells {
    across: usize,
    width: f64,
}

#[device]
impl Cells {
    /// The cell that is `offset - 1` cells along each axis from the one that holds `point`.
    fn near(self, point: Vector, offset: [usize; 3]) -> usize {
        let n = self.across;
        let along = |x: f64, offset: usize| (((x / self.width) as usize).min(n - 1) + n + offset - 1) % n;
        (along(point.z, offset[2]) * n + along(point.y, offset[1])) * n + along(point.x, offset[0])
    }
}

impl Neighbours {
    /// Moves the atoms into the cube, which is at least three times `reach` across, and lists the pairs within `reach`.
    pub fn find(space: &DefaultSpace, x: &mut View<Vector, 1>, side: f64, reach: f64) -> Result<Self> {
        let _region = space.region("neighbours");
        let (atoms, across) = (x.len(), (side / reach) as usize);
        let cells = Cells { across, width: side / across as f64 };

        // A stable sort, unlike atomic counters, lists a cell's atoms in one order on every run.
        let mut homes: View<u32, 1> = View::unfilled(space, "homes", [atoms])?;
        let mut order: View<u32, 1> = View::unfilled(space, "order", [atoms])?;
        let locate = kernel!(|i| {
            x[i] = x[i].wrapped(side);
            homes[i] = cells.near(x[i], [1, 1, 1]) as u32;
            order[i] = i as u32;
        });
        space.parallel_for("locate", 0..atoms, locate)?;
        sort_by_key(space, &mut homes, &mut order)?;

        let mut starts: View<usize, 1> = View::unfilled(space, "starts", [across.pow(3) + 1])?;
        let cell_count = starts.len();
        let bisect = kernel!(|cell| {
            let (mut low, mut high) = (0, atoms);
            while low < high {
                let middle = (low + high) / 2;
                if (homes[middle] as usize) < cell { low = middle + 1 } else { high = middle }
            }
            starts[cell] = low;
        });
        space.parallel_for("cell starts", 0..cell_count, bisect)?;

        let mut counts: View<u32, 1> = View::unfilled(space, "counts", [atoms])?;
        let mut slots = (1.25 * 4.2 * reach.powi(3) * atoms as f64 / side.powi(3)) as usize;
        loop {
            let mut list: View<u32, 2> = View::unfilled(space, "list", Shape::follow_space([atoms, slots]))?;
            let search = kernel!(|i| {
                let (here, mut count) = (x[i], 0);
                for offset in 0..27 {
                    let cell = cells.near(here, [offset % 3, offset / 3 % 3, offset / 9]);
                    for place in starts[cell]..starts[cell + 1] {
                        let j = order[place] as usize;
                        if j != i && (here - x[j]).nearest(side).squared() < reach * reach {
                            if count < slots {
                                list[[i, count]] = j as u32;
                            }
                            count += 1;
                        }
                    }
                }
                counts[i] = count as u32;
                count
            });
            let most = space.parallel_reduce("search", 0..atoms, Max, search)?;
            if most <= slots {
                return Ok(Self { counts, list, origins: View::from_view(space, "origins", &*x)? });
            }
            slots = most;
        }
    }
}
