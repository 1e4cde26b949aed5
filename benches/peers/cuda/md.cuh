// Lennard-Jones forces over neighbour lists, and half a kick. Adjacent atoms' lists are adjacent in memory.
#pragma once
#include "../md.hpp"
#include "support.cuh"

// A thread an atom. It loads U neighbours before it uses the first.
template <int U> __global__ void forces_k(const Vec* __restrict__ x, Vec* __restrict__ v, Vec* __restrict__ f, const int* __restrict__ counts,
                                          const int* __restrict__ list, int atoms, double side) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= atoms) return;
  const Vec here = x[i];
  const int count = counts[i];
  Vec sum{};
  auto add = [&](Vec other) {
    const Vec d = nearest(here - other, side);
    if (const double r2 = squared(d); r2 < CUTOFF * CUTOFF) sum = sum + d * strength(r2);
  };
  int slot = 0;
  if constexpr (U > 1)
    for (; slot + U <= count; slot += U) {
      Vec others[U];
#pragma unroll
      for (int k = 0; k < U; ++k) others[k] = x[list[(slot + k) * atoms + i]];
#pragma unroll
      for (int k = 0; k < U; ++k) add(others[k]);
    }
  for (; slot < count; ++slot) add(x[list[slot * atoms + i]]);
  f[i] = sum;
  v[i] = v[i] + sum * (0.5 * DT);
}
void md_forces(int n) {
  const Crystal c(n);
  const int atoms = c.atoms;
  Buf<Vec> x(atoms), v(atoms), f(atoms);
  Buf<int> starts(c.starts.size()), order(atoms), counts(atoms), list(size_t(atoms) * SLOTS);
  x.upload(c.x.data()); starts.upload(c.starts.data()); order.upload(c.order.data());
  const Cells cells{x.p, starts.p, order.p, c.across, c.side};
  int *pc = counts.p, *pl = list.p;
  for_each(atoms, [=] __device__(size_t i) { pc[i] = cells.search(i, pl + i, atoms); });
  auto rest = [&] { CK(cudaMemsetAsync(v.p, 0, atoms * sizeof(Vec), S)); f.poison()(); };
  Workload w("md_forces", c.bytes(), rest, [&] { return c.ok(f.host(), 1) && c.ok(v.host(), 0.5 * DT); });
  w.restart = rest;
  auto go = [&](std::string name, auto k, int t) { w.run(name + to_string(t), [&] { k<<<covering(atoms, t), t, 0, S>>>(x.p, v.p, f.p, pc, pl, atoms, c.side); }); };
  go("block", forces_k<1>, 128); go("block", forces_k<1>, 512); go("prefetch4_block", forces_k<4>, 128);
}
