// The fluxes through the faces of every block, along one axis.
#pragma once
#include <memory>
#include "../euler.hpp"
#include "support.cuh"

template <int NORMAL> __device__ __forceinline__ void solve(const double (&l)[VARS], const double (&r)[VARS], double* flux, int faces) {
  double through[VARS];
  riemann<NORMAL>(l, r, through);
  for (int v = 0; v < VARS; ++v) flux[v * faces] = through[v];
}
// A thread a face, which reconstructs both of its cells.
template <int NORMAL> __global__ void faces_k(const double* __restrict__ w, double* __restrict__ flux, Mesh<NORMAL> g) {
  const unsigned at = blockIdx.x * blockDim.x + threadIdx.x, nx = g.count(1), ny = g.count(2);
  if (at >= g.faces()) return;
  const int m = blockIdx.y, k = at / nx / ny, j = at / nx % ny, i = at % nx, step = g.cell_step(NORMAL);
  double l[VARS], r[VARS];
#pragma unroll
  for (int v = 0; v < VARS; ++v) {
    const double* c = w + g.cell(m, k, j, i) + v * g.cells();
    l[v] = c[step] + half_slope(c[0], c[step], c[2 * step]);
    r[v] = c[2 * step] - half_slope(c[step], c[2 * step], c[3 * step]);
  }
  solve<NORMAL>(l, r, flux + g.face(m, k, j, i), g.faces());
}
// Along x, as in the example: a block reconstructs a line into shared memory. It has a thread for each of n + 2 cells.
__global__ void lines_k(const double* __restrict__ w, double* __restrict__ flux, Mesh<1> g) {
  extern __shared__ double upper[];
  const int m = blockIdx.z, k = blockIdx.y, j = blockIdx.x, i = threadIdx.x, width = g.n + 2;
  double l[VARS], r[VARS];
  if (i < width) {
#pragma unroll
    for (int v = 0; v < VARS; ++v) {
      const double *c = w + g.cell(m, k, j, i) + v * g.cells(), slope = half_slope(c[0], c[1], c[2]);
      r[v] = c[1] - slope;
      upper[v * width + i] = c[1] + slope;
    }
  }
  __syncthreads();
  if (i == 0 || i >= width) return;
  for (int v = 0; v < VARS; ++v) l[v] = upper[v * width + i - 1];
  solve<1>(l, r, flux + g.face(m, k, j, i - 1), g.faces());
}
// Along y or z, as in the example: a block sweeps a plane line by line, and its n threads keep the last upper states.
template <int NORMAL> __global__ void sweep_k(const double* __restrict__ w, double* __restrict__ flux, Mesh<NORMAL> g) {
  const int m = blockIdx.y, k = NORMAL == 2 ? blockIdx.x : 0, j = NORMAL == 2 ? 0 : blockIdx.x, step = g.cell_step(NORMAL);
  w += g.cell(m, k, j, threadIdx.x);
  flux += g.face(m, k, j, threadIdx.x);
  double upper[VARS] = {};
  for (int line = 0; line < g.n + 2; ++line, w += step) {
    double l[VARS], r[VARS];
#pragma unroll
    for (int v = 0; v < VARS; ++v) {
      const double *c = w + v * g.cells(), slope = half_slope(c[0], c[step], c[2 * step]);
      l[v] = upper[v], r[v] = c[step] - slope, upper[v] = c[step] + slope;
    }
    if (line > 0) solve<NORMAL>(l, r, flux + (line - 1) * g.face_step(NORMAL), g.faces());
  }
}
template <int NORMAL> void euler(const char* name, int blocks, int n) {
  const Mesh<NORMAL> g{blocks, n};
  Buf<double> states(size_t(blocks) * VARS * g.cells()), flux(size_t(blocks) * VARS * g.faces());
  double* p = states.p;
  for_each(states.n, [=] __device__(size_t i) { p[i] = g.state(i); });
  const std::unique_ptr<double[]> copy(new double[states.n]);
  each(states.n, [&](size_t i) { copy[i] = g.state(i); return true; });
  Workload w(name, g.bytes(), flux.poison(), [&] { return ok_fluxes(flux.host(), copy.get(), g); });
  if constexpr (NORMAL == 1) w.run("lines", [&] { lines_k<<<dim3(n, n, blocks), covering(n + 2, 32) * 32, 8 * VARS * (n + 2), S>>>(p, flux.p, g); });
  else w.run("sweep", [&] { sweep_k<NORMAL><<<dim3(n, blocks), n, 0, S>>>(p, flux.p, g); });
  w.run("faces", [&] { faces_k<NORMAL><<<dim3(covering(g.faces(), 128), blocks), 128, 0, S>>>(p, flux.p, g); });
}
