// Lennard-Jones forces over neighbour lists, and half a kick. Each atom's list is contiguous.
#pragma once
#include "../md.hpp"
#include "support.hpp"

void md_forces(int n) {
  const Crystal c(n);
  const int atoms = c.atoms;
  const double side = c.side;
  Buf<double> X(3 * atoms), V(X.n), F(X.n);
  Buf<int> Counts(atoms), List(size_t(atoms) * SLOTS);
  Vec *x = (Vec*)X.p, *v = (Vec*)V.p, *f = (Vec*)F.p;
  int *counts = Counts.p, *list = List.p;
  const Cells cells{c.x.data(), c.starts.data(), c.order.data(), c.across, side};
  PAR for (long i = 0; i < atoms; ++i) { x[i] = c.x[i]; counts[i] = cells.search(i, list + i * SLOTS, 1); }
  auto rest = [&] { V.set([](size_t) { return 0; }); F.poison()(); };
  Workload w("md_forces", c.bytes(), rest, [&] { return c.ok(f, 1) && c.ok(v, 0.5 * DT); });
  w.restart = rest;
  w.run("plain", [=] {
    PAR for (long i = 0; i < atoms; ++i) {
      const Vec here = x[i];
      Vec sum{};
      for (int slot = 0; slot < counts[i]; ++slot) {
        const Vec d = nearest(here - x[list[i * SLOTS + slot]], side);
        if (const double r2 = squared(d); r2 < CUTOFF * CUTOFF) sum = sum + d * strength(r2);
      }
      f[i] = sum;
      v[i] = v[i] + sum * (0.5 * DT);
    }
  });
  // Vector lanes take neighbours, which reorders each atom's sum.
  w.run("simd", [=, p = X.p] {
    PAR for (long i = 0; i < atoms; ++i) {
      const double px = x[i].x, py = x[i].y, pz = x[i].z, width = side;
      const int *row = list + i * SLOTS, count = counts[i];
      double a = 0, b = 0, c = 0;
#pragma omp simd reduction(+ : a, b, c)
      for (int slot = 0; slot < count; ++slot) {
        const int j = 3 * row[slot];
        const double dx = fold(px - p[j], width), dy = fold(py - p[j + 1], width), dz = fold(pz - p[j + 2], width);
        const double r2 = dx * dx + dy * dy + dz * dz, s = r2 < CUTOFF * CUTOFF ? strength(r2) : 0;
        a += dx * s, b += dy * s, c += dz * s;
      }
      f[i] = {a, b, c};
      v[i] = v[i] + f[i] * (0.5 * DT);
    }
  });
}
