//! Multigrid V-cycles for Poisson's equation on the unit square, with red-black smoothing.

use einkorn::Result;
use einkorn::prelude::*;

struct Level {
    n: usize,
    h2: f64,
    u: View<f64, 2>,
    f: View<f64, 2>,
    r: View<f64, 2>,
}

#[device]
fn neighbours(u: ViewRef<f64, 2>, i: usize, j: usize) -> f64 {
    u[[i - 1, j]] + u[[i + 1, j]] + u[[i, j - 1]] + u[[i, j + 1]]
}

impl Level {
    fn smooth(&mut self, space: &DefaultSpace) -> Result<()> {
        let n = self.n;
        for colour in 0..2 {
            let u = self.u.shared();
            space.parallel_for(
                "smooth",
                [1..n, 1..n],
                kernel!(|[i, j]| if (i + j) % 2 == colour {
                    u[[i, j]] = 0.25
                        * (u[[i - 1, j]]
                            + u[[i + 1, j]]
                            + u[[i, j - 1]]
                            + u[[i, j + 1]]
                            + self.h2 * self.f[[i, j]]);
                }),
            )?;
        }
        Ok(())
    }
    fn residual(&mut self, space: &DefaultSpace) -> Result<f64> {
        space.parallel_reduce(
            "residual",
            [1..self.n, 1..self.n],
            Max,
            kernel!(|[i, j]| {
                self.r[[i, j]] =
                    self.f[[i, j]] + (neighbours(self.u.view(), i, j) - 4.0 * self.u[[i, j]]) / self.h2;
                self.r[[i, j]].abs()
            }),
        )
    }
}

struct Multigrid {
    levels: Vec<Level>,
}

impl Multigrid {
    fn cycle(&mut self, space: &DefaultSpace, l: usize) -> Result<()> {
        for _ in 0..2 {
            self.levels[l].smooth(space)?;
        }
        if l + 1 == self.levels.len() {
            return Ok(());
        }
        self.levels[l].residual(space)?;
        let m = self.levels[l + 1].n;
        let [fine, coarse] = self.levels.get_disjoint_mut([l, l + 1]).unwrap();
        space.parallel_for(
            "restrict",
            [1..m, 1..m],
            kernel!(|[i, j]| {
                let mut sum = 0.0;
                for (a, wa) in [0.25, 0.5, 0.25].into_iter().enumerate() {
                    for (b, wb) in [0.25, 0.5, 0.25].into_iter().enumerate() {
                        sum += wa * wb * fine.r[[2 * i + a - 1, 2 * j + b - 1]];
                    }
                }
                coarse.f[[i, j]] = sum;
            }),
        )?;
        coarse.u.fill(0.0)?;
        self.cycle(space, l + 1)?;
        let [fine, coarse] = self.levels.get_disjoint_mut([l, l + 1]).unwrap();
        space.parallel_for(
            "prolong",
            [1..2 * m, 1..2 * m],
            kernel!(|[i, j]| {
                let c = &coarse.u;
                fine.u[[i, j]] += 0.25
                    * (c[[i / 2, j / 2]]
                        + c[[i.div_ceil(2), j / 2]]
                        + c[[i / 2, j.div_ceil(2)]]
                        + c[[i.div_ceil(2), j.div_ceil(2)]]);
            }),
        )?;
        self.levels[l].smooth(space)
    }
}

pub fn run(space: &DefaultSpace) -> Result<()> {
    let levels = (1..=6)
        .rev()
        .map(|k| {
            let n = 1 << k;
            let zeros = |name| View::zeros(space, &format!("{name}{k}"), [n + 1; 2]);
            Ok(Level { n, h2: 1.0 / (n * n) as f64, u: zeros("u")?, f: zeros("f")?, r: zeros("r")? })
        })
        .collect::<Result<_>>()?;
    let mut mg = Multigrid { levels };
    mg.levels[0].f.fill(1.0)?;
    let mut last = mg.levels[0].residual(space)?;
    for _ in 0..6 {
        mg.cycle(space, 0)?;
        let now = mg.levels[0].residual(space)?;
        assert!(now < 0.3 * last, "{now} {last}");
        last = now;
    }
    // The exact solution's value at the centre.
    assert!((mg.levels[0].u.get([32, 32])? - 0.07367).abs() < 1e-4);
    Ok(())
}
