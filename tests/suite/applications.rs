//! Kernels from three kinds of application, each checked against physics or against brute force.

use einkorn::Result;
use einkorn::prelude::*;
use einkorn_tests::{Fixture, cases};

cases![lennard_jones, hexahedral_element, tree_traversal];

#[device]
trait PairPotential: Capture {
    /// The energy of a pair, and its force divided by the distance, given the square of that distance.
    fn evaluate(&self, square: f64) -> (f64, f64);
}

#[derive(Capture)]
struct LennardJones {
    epsilon: f64,
    sigma: f64,
}

#[device]
impl PairPotential for LennardJones {
    fn evaluate(&self, square: f64) -> (f64, f64) {
        let sixth = (self.sigma * self.sigma / square).powi(3);
        (
            4.0 * self.epsilon * sixth * (sixth - 1.0),
            24.0 * self.epsilon * sixth * (2.0 * sixth - 1.0) / square,
        )
    }
}

#[derive(Capture)]
struct Yukawa {
    screening: f64,
}

#[device]
impl PairPotential for Yukawa {
    fn evaluate(&self, square: f64) -> (f64, f64) {
        let r = square.sqrt();
        let energy = (-self.screening * r).exp() / r;
        (energy, energy * (self.screening + r.recip()) / r)
    }
}

/// The side of the periodic box, and the distance beyond which atoms do not interact.
const SIDE: f64 = 4.8;
const CUTOFF: f64 = 2.2;

#[device]
fn separation(a: [f64; 3], b: [f64; 3]) -> ([f64; 3], f64) {
    let (mut delta, mut square) = ([0.0; 3], 0.0);
    for (axis, along) in delta.iter_mut().enumerate() {
        let direct = a[axis] - b[axis];
        *along = direct - SIDE * (direct / SIDE).round();
        square += *along * *along;
    }
    (delta, square)
}

/// The total energy, and the force on each atom.
fn forces<S: ExecutionSpace, P: PairPotential>(
    space: &S,
    atoms: &[[f64; 3]],
    potential: &P,
) -> Result<(f64, Vec<[f64; 3]>)> {
    let (n, mut starts, mut neighbours) = (atoms.len(), vec![0_u32], Vec::new());
    for i in 0..n {
        let near = |&j: &usize| j != i && separation(atoms[i], atoms[j]).1 < (CUTOFF + 0.2).powi(2);
        neighbours.extend((0..n).filter(near).map(|j| j as u32));
        starts.push(neighbours.len() as u32);
    }
    let (x, starts) = (View::from_slice(space, "x", atoms)?, View::from_slice(space, "starts", &starts)?);
    let neighbours = View::from_slice(space, "neighbours", &neighbours)?;
    let mut force = View::<[f64; 3], 1, S::Memory>::zeros(space, "force", [n])?;
    let pairs = kernel!(|i| {
        let (mut total, mut energy) = ([0.0; 3], 0.0);
        for k in starts[i]..starts[i + 1] {
            let (delta, square) = separation(x[i], x[neighbours[k as usize] as usize]);
            if square >= CUTOFF * CUTOFF {
                continue;
            }
            let (pair, strength) = potential.evaluate(square);
            energy += 0.5 * pair;
            for axis in 0..3 {
                total[axis] += strength * delta[axis];
            }
        }
        force[i] = total;
        energy
    });
    Ok((space.parallel_reduce("force", 0..n, Sum, pairs)?, force.to_vec()?))
}

fn check_potential(space: &impl ExecutionSpace, potential: &impl PairPotential) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(3);
    let mut atoms: Vec<[f64; 3]> = (0..64)
        .map(|i| [i / 16, i / 4 % 4, i % 4].map(|at| 1.2 * f64::from(at) + 0.2 * random.f64()))
        .collect();
    let squares =
        (0..64).flat_map(|i| (0..i).map(move |j| (i, j))).map(|(i, j)| separation(atoms[i], atoms[j]).1);
    let expected: f64 =
        squares.filter(|&square| square < CUTOFF * CUTOFF).map(|r2| potential.evaluate(r2).0).sum();
    let (energy, force) = forces(space, &atoms, potential)?;
    assert!((energy - expected).abs() < 1e-10, "{energy} is not {expected}");
    // A force is minus the slope of the energy.
    atoms[21][1] += 1e-7;
    let slope = (forces(space, &atoms, potential)?.0 - energy) / 1e-7;
    assert!((force[21][1] + slope).abs() < 1e-4, "{} is not minus {slope}", force[21][1]);
    Ok(())
}

fn lennard_jones(Fixture { space, .. }: &Fixture) -> Result<()> {
    check_potential(space, &LennardJones { epsilon: 1.5, sigma: 1.0 })?;
    check_potential(space, &Yukawa { screening: 0.8 })
}

/// The corners of the reference element.
const CORNERS: [[f64; 3]; 8] = [
    [-1.0, -1.0, -1.0],
    [1.0, -1.0, -1.0],
    [1.0, 1.0, -1.0],
    [-1.0, 1.0, -1.0],
    [-1.0, -1.0, 1.0],
    [1.0, -1.0, 1.0],
    [1.0, 1.0, 1.0],
    [-1.0, 1.0, 1.0],
];

/// Fills in the gradients of the shape functions at a point of the reference element, and returns the Jacobian's
/// determinant.
#[device]
fn shape_gradients(nodes: &[[f64; 3]; 8], point: [f64; 3], gradients: &mut [[f64; 3]; 8]) -> f64 {
    let mut jacobian = [[0.0; 3]; 3];
    for (node, corner) in CORNERS.iter().enumerate() {
        for a in 0..3 {
            let (b, c) = ((a + 1) % 3, (a + 2) % 3);
            gradients[node][a] =
                corner[a] * (1.0 + corner[b] * point[b]) * (1.0 + corner[c] * point[c]) / 8.0;
            for (entry, x) in jacobian[a].iter_mut().zip(nodes[node]) {
                *entry += gradients[node][a] * x;
            }
        }
    }
    let cofactor = |row: usize, column: usize| {
        let at = |down: usize, right: usize| jacobian[(row + down) % 3][(column + right) % 3];
        at(1, 1) * at(2, 2) - at(1, 2) * at(2, 1)
    };
    let determinant = dot(jacobian[0], [cofactor(0, 0), cofactor(0, 1), cofactor(0, 2)]);
    assert!(determinant > 0.0, "an element is inside out: its Jacobian is {determinant}");
    for gradient in gradients {
        let reference = *gradient;
        for (axis, along) in gradient.iter_mut().enumerate() {
            *along = dot(reference, [cofactor(0, axis), cofactor(1, axis), cofactor(2, axis)]) / determinant;
        }
    }
    determinant
}

#[device]
fn dot([a, b, c]: [f64; 3], [x, y, z]: [f64; 3]) -> f64 {
    a * x + b * y + c * z
}

fn hexahedral_element(Fixture { space, .. }: &Fixture) -> Result<()> {
    // Eight elements fill a cube of side 2, and the node that they share is off its centre.
    let mut points: Vec<[f64; 3]> = (0..27).map(|n| [n / 9, n / 3 % 3, n % 3].map(f64::from)).collect();
    points[13] = [1.2, 0.9, 1.15];
    let node = |e: usize, [x, y, z]: [usize; 3]| 9 * (e / 4 + x) + 3 * (e / 2 % 2 + y) + e % 2 + z;
    let elements: Vec<[usize; 8]> =
        (0..8).map(|e| CORNERS.map(|corner| node(e, corner.map(|side| usize::from(side > 0.0))))).collect();
    let (x, mesh) = (View::from_slice(space, "x", &points)?, View::from_slice(space, "mesh", &elements)?);
    let mut stiffness: View<f64, 3> = View::zeros(space, "stiffness", [8, 8, 8])?;
    let assemble = kernel!(|e| {
        let (mut nodes, mut gradients, mut volume) = ([[0.0; 3]; 8], [[0.0; 3]; 8], 0.0);
        for (local, global) in mesh[e].into_iter().enumerate() {
            nodes[local] = x[global];
        }
        let gauss = 3.0_f64.sqrt().recip();
        for [a, b, c] in CORNERS {
            let weight = shape_gradients(&nodes, [gauss * a, gauss * b, gauss * c], &mut gradients);
            volume += weight;
            for row in 0..8 {
                for column in 0..8 {
                    stiffness[[e, row, column]] += weight * dot(gradients[row], gradients[column]);
                }
            }
        }
        volume
    });
    let volume = space.parallel_reduce("assemble", 0..8, Sum, assemble)?;
    assert!((volume - 8.0).abs() < 1e-12, "the volume is {volume}");
    // The elements hold a linear field exactly, so its energy is the volume times the square of its gradient.
    let field = |e: usize, local: usize| 5.0 + dot(points[elements[e][local]], [1.0, -2.0, 3.0]);
    let entries = stiffness.to_vec()?.into_iter().enumerate();
    let energy: f64 = entries.map(|(k, entry)| field(k / 64, k / 8 % 8) * entry * field(k / 64, k % 8)).sum();
    assert!((energy - 8.0 * 14.0).abs() < 1e-10, "the energy is {energy}");
    Ok(())
}

/// A box in a bounding volume hierarchy. A leaf has no children, and `first` is the number of its point.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Node {
    low: [f32; 2],
    high: [f32; 2],
    first: u32,
    second: u32,
    is_leaf: bool,
}

#[device]
impl Node {
    /// The square of the distance from the box.
    fn distance(&self, point: [f32; 2]) -> f32 {
        let gap = |axis: usize| point[axis] - point[axis].clamp(self.low[axis], self.high[axis]);
        gap(0).powi(2) + gap(1).powi(2)
    }
}

#[derive(Capture)]
struct Stack<const N: usize> {
    entries: [u32; N],
    length: usize,
}

#[device]
impl<const N: usize> Stack<N> {
    fn new() -> Self {
        Self { entries: [0; N], length: 0 }
    }

    fn push(&mut self, entry: u32) {
        self.entries[self.length] = entry;
        self.length += 1;
    }

    fn pop(&mut self) -> Option<u32> {
        self.length = self.length.checked_sub(1)?;
        Some(self.entries[self.length])
    }
}

/// Adds the tree over `points` to `nodes`, and returns its root.
fn build(points: &mut [(u32, [f32; 2])], axis: usize, nodes: &mut Vec<Node>) -> u32 {
    let node = if let [(first, point)] = *points {
        Node { low: point, high: point, first, second: 0, is_leaf: true }
    } else {
        points.sort_by(|a, b| a.1[axis].total_cmp(&b.1[axis]));
        let (left, right) = points.split_at_mut(points.len() / 2);
        let (first, second) = (build(left, 1 - axis, nodes), build(right, 1 - axis, nodes));
        let (a, b) = (nodes[first as usize], nodes[second as usize]);
        let (low, high) = ([0, 1].map(|k| a.low[k].min(b.low[k])), [0, 1].map(|k| a.high[k].max(b.high[k])));
        Node { low, high, first, second, is_leaf: false }
    };
    nodes.push(node);
    nodes.len() as u32 - 1
}

fn tree_traversal(Fixture { space, .. }: &Fixture) -> Result<()> {
    // Whole coordinates keep every distance exact.
    let mut random = fastrand::Rng::with_seed(5);
    let mut point = || [(); 2].map(|()| f32::from(random.u16(..1000)));
    let mut points: Vec<_> = (0..500).map(|number| (number, point())).collect();
    let (targets, mut nodes) = (Vec::from_iter((0..200).map(|_| point())), Vec::new());
    let root = build(&mut points, 0, &mut nodes);
    let (tree, queries) =
        (View::from_slice(space, "tree", &nodes)?, View::from_slice(space, "queries", &targets)?);
    let mut nearest: View<u32, 1> = View::zeros(space, "nearest", [targets.len()])?;
    let search = kernel!(|q| {
        let (query, mut stack) = (queries[q], Stack::<64>::new());
        let mut best: Option<(f32, u32)> = None;
        stack.push(root);
        while let Some(next) = stack.pop() {
            let node = &tree[next as usize];
            let distance = node.distance(query);
            match best {
                Some((least, _)) if distance > least => {}
                Some((least, number)) if node.is_leaf && distance == least && number < node.first => {}
                _ if node.is_leaf => best = Some((distance, node.first)),
                _ => {
                    let (mut near, mut far) = (node.first, node.second);
                    if tree[far as usize].distance(query) < tree[near as usize].distance(query) {
                        std::mem::swap(&mut near, &mut far);
                    }
                    stack.push(far);
                    stack.push(near);
                }
            }
        }
        nearest[q] = best.map_or(u32::MAX, |(_, number)| number);
    });
    space.parallel_for("search", 0..targets.len(), search)?;
    let brute_force = targets.iter().map(|&[x, y]| {
        let ranked =
            points.iter().map(|&(number, [a, b])| (((a - x).powi(2) + (b - y).powi(2)) as u32, number));
        ranked.min().expect("there are points").1
    });
    assert_eq!(nearest.to_vec()?, brute_force.collect::<Vec<_>>());
    Ok(())
}
