//! A breadth-first search, with a frontier that atomics fill.

use std::collections::VecDeque;

use einkorn::Result;
use einkorn::prelude::*;

#[derive(Capture)]
struct Graph<'a> {
    starts: ViewRef<'a, usize, 1>,
    edges: ViewRef<'a, u32, 1>,
}

pub fn run(space: &DefaultSpace) -> Result<()> {
    let n = 2000;
    let lists: Vec<Vec<u32>> =
        (0..n).map(|v| (0..v % 4).map(|k| ((v * 7 + k * 131 + 3) % n) as u32).collect()).collect();
    let mut starts = vec![0];
    for l in &lists {
        starts.push(starts.last().unwrap() + l.len());
    }
    let starts = View::from_slice(space, "starts", &starts)?;
    let edges = View::from_slice(space, "edges", &lists.concat())?;
    let graph = Graph { starts: starts.view(), edges: edges.view() };
    let mut depth = View::full(space, "depth", [n], u32::MAX)?;
    let mut frontier = View::<u32, 1>::zeros(space, "frontier", [n])?;
    let mut next = View::<u32, 1>::zeros(space, "next", [n])?;
    let mut count = View::<usize, 1>::zeros(space, "count", [1])?;
    depth.set(3, 0)?;
    frontier.set(0, 3)?;
    let (mut len, mut level) = (1, 0);
    while len > 0 {
        level += 1;
        count.fill(0)?;
        let (seen, tail, out) = (depth.atomic(), count.atomic(), next.shared());
        space.parallel_for(
            "expand",
            0..len,
            kernel!(|i| {
                let v = frontier[i] as usize;
                for e in graph.starts[v]..graph.starts[v + 1] {
                    let w = graph.edges[e];
                    if seen.compare_exchange(w as usize, u32::MAX, level).is_ok() {
                        out[tail.fetch_add(0, 1)] = w;
                    }
                }
            }),
        )?;
        len = count.get(0)?;
        std::mem::swap(&mut frontier, &mut next);
    }
    let mut want = vec![u32::MAX; n];
    want[3] = 0;
    let mut queue = VecDeque::from([3]);
    while let Some(v) = queue.pop_front() {
        for &w in &lists[v] {
            let w = w as usize;
            if want[w] == u32::MAX {
                want[w] = want[v] + 1;
                queue.push_back(w);
            }
        }
    }
    assert_eq!(depth.to_vec()?, want);
    assert!(level > 10, "the graph is too shallow to test much");
    Ok(())
}
