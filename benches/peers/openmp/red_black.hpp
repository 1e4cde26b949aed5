// Red-black Gauss-Seidel for the 7-point Poisson equation, in place.
#pragma once
#include "support.hpp"

void red_black(long N) {
  Buf<double> U(N * N * N), F(U.n);
  F.fill(2);
  Workload w("red_black", 48.0 * U.n, [&] { U.fill(1); }, [&] { return ok_red_black(U.p, N); });
  w.restart = w.poison;
  auto go = [&](const char* name, auto line) {
    w.run(name, [&] {
      for (int colour : {0, 1}) {
#pragma omp parallel for collapse(2) schedule(static)
        for (long z = 1; z < N - 1; ++z) for (long y = 1; y < N - 1; ++y) {
          const long first = (z * N + y) * N + 1 + (z + y + 1 + colour) % 2;
          line(U.p + first, F.p + first);
        }
      }
    });
  };
  auto update = [N](double* u, const double* f) { *u = (u[-1] + u[1] + u[-N] + u[N] + u[-N * N] + u[N * N] + *f) * (1. / 6); };
  go("plain", [=](double* u, const double* f) { for (long h = 0; h < N / 2 - 1; ++h) update(u + 2 * h, f + 2 * h); });
  go("simd", [=](double* u, const double* f) {
#pragma omp simd
    for (long h = 0; h < N / 2 - 1; ++h) update(u + 2 * h, f + 2 * h);
  });
}
