// Sparse linear algebra.
#pragma once
#include <cooperative_groups.h>
#include "support.cuh"

// V lanes a row; each lane issues U independent loads before the first use. Any row length.
template <int V, int U> __global__ void spmv_k(const int* __restrict__ ptr, const int* __restrict__ col, const double* __restrict__ val,
                                               const double* __restrict__ x, double* __restrict__ y, int n) {
  const int t = blockIdx.x * blockDim.x + threadIdx.x, r = t / V;
  double s = 0;
  if (r < n)
    for (int k = ptr[r] + t % V, e = ptr[r + 1]; k < e; k += V * U) {
      int c[U]; double v[U];
#pragma unroll
      for (int j = 0; j < U; ++j) { bool in = k + j * V < e; c[j] = in ? col[k + j * V] : -1; v[j] = in ? val[k + j * V] : 0.; }
#pragma unroll
      for (int j = 0; j < U; ++j) s += v[j] * (c[j] >= 0 ? x[c[j]] : 0.);
    }
  for (int o = V / 2; o; o /= 2) s += __shfl_xor_sync(~0u, s, o);
  if (r < n && t % V == 0) y[r] = s;
}
void spmv(int N) {
  auto hp = rowptr27(N);
  const int n = N * N * N;
  Buf<int> ptr(n + 1), col(hp.back());
  Buf<double> val(hp.back()), x(n), y(n);
  CK(cudaMemcpyAsync(ptr.p, hp.data(), 4 * hp.size(), cudaMemcpyHostToDevice, S));
  int *pp = ptr.p, *pc = col.p; double* pv = val.p;
  for_each(n, [=] __device__(size_t r) { fill_row27(r, N, pp, pc, pv); });
  x.fill(1);
  Workload w("spmv_f64", spmv_bytes(hp), y.poison(), [&] { return ok_spmv(y.host(), hp, N); });
  auto go = [&](auto k, int V, int U) { w.run("lanes" + to_string(V) + "_unroll" + to_string(U), [&] { k<<<(n * V + 255) / 256, 256, 0, S>>>(pp, pc, pv, x.p, y.p, n); }); };
  go(spmv_k<8, 4>, 8, 4); go(spmv_k<4, 7>, 4, 7); go(spmv_k<4, 4>, 4, 4); go(spmv_k<16, 2>, 16, 2); go(spmv_k<8, 1>, 8, 1);
}
struct Cg { double *x, *r, *p, *q, *part; };
__global__ void cg_apply(Cg c, double* pq) { int i = blockIdx.x * blockDim.x + threadIdx.x; double q = c.q[i] = poisson(c.p, i); grid_sum(c.p[i] * q, c.part, pq); }
__global__ void cg_update(Cg c, double a, double* rn) { int i = blockIdx.x * blockDim.x + threadIdx.x; c.x[i] += a * c.p[i]; double r = c.r[i] -= a * c.q[i]; grid_sum(r * r, c.part, rn); }
__global__ void cg_direction(Cg c, double b) { int i = blockIdx.x * blockDim.x + threadIdx.x; c.p[i] = c.r[i] + b * c.p[i]; }
// Graph form: a kernel leaves per-block partials and each warp of the next one sums them.
constexpr int CG_T = 512, CG_B = CG_ROWS / CG_T;
__device__ double total(const double* part) { double s = 0; for (int i = threadIdx.x % 32; i < CG_B; i += 32) s += __ldcg(part + i); return warp_sum(s); }
__device__ void publish(double s, double* part) { s = block_sum(s); if (threadIdx.x == 0) part[blockIdx.x] = s; }
__global__ void cg_norm(Cg c, double* rr) { int i = blockIdx.x * CG_T + threadIdx.x; publish(c.r[i] * c.r[i], rr); }
__global__ void cg_apply_d(Cg c, double* pq) { int i = blockIdx.x * CG_T + threadIdx.x; double q = c.q[i] = poisson(c.p, i); publish(c.p[i] * q, pq); }
__global__ void cg_update_d(Cg c, const double* rr, const double* pq, double* rn) {
  int i = blockIdx.x * CG_T + threadIdx.x;
  double a = total(rr) / total(pq), r = c.r[i] -= a * c.q[i];
  c.x[i] += a * c.p[i];
  publish(r * r, rn);
}
__global__ void cg_direction_d(Cg c, const double* rr, const double* rn) { int i = blockIdx.x * CG_T + threadIdx.x; c.p[i] = c.r[i] + total(rn) / total(rr) * c.p[i]; }
__global__ void cg_persistent(Cg c, double rr) {
  auto g = cooperative_groups::this_grid();
  const int i = blockIdx.x * CG_T + threadIdx.x;
  double x = c.x[i], r = c.r[i], p = c.p[i];
  for (int it = 0; it < CG_ITERS; ++it) {
    double q = poisson(c.p, i);
    publish(p * q, c.part); g.sync();
    double a = rr / total(c.part);
    x += a * p; r -= a * q;
    publish(r * r, c.part + CG_B); g.sync();
    double rn = total(c.part + CG_B);
    c.p[i] = p = r + rn / rr * p; rr = rn;
    g.sync();
  }
  c.x[i] = x;
}
void cg() {
  const int n = CG_ROWS;
  Buf<double> x(n), r(n), p(n), q(n), part(4 * CG_B);
  Cg c{x.p, r.p, p.p, q.p, part.p};
  double rr0 = 0, *d_rr = part.p + CG_B, *d_rn = part.p + 2 * CG_B;
  for (int i = 0; i < n; ++i) rr0 += gen(i, 8) * gen(i, 8);
  auto init = [=] __device__(size_t i) { c.x[i] = 0; c.r[i] = c.p[i] = gen(i, 8); };
  Workload w("cg_iter", 0, nullptr, [&] { return ok_cg(x.host()); }, [&] { for_each(n, init); cg_norm<<<CG_B, CG_T, 0, S>>>(c, d_rr); }, CG_ITERS);
  for (bool spin : {false, true})
    w.run(spin ? "host_scalars_poll" : "host_scalars_sync", [&] {
      auto get = [&] { if (spin) return poll(); wait(); return box->d; };
      double rr = rr0;
      for (int it = 0; it < CG_ITERS; ++it) {
        arm(); cg_apply<<<CG_B, CG_T, 0, S>>>(c, &box->d);
        double a = rr / get();
        arm(); cg_update<<<CG_B, CG_T, 0, S>>>(c, a, &box->d);
        double rn = get();
        cg_direction<<<CG_B, CG_T, 0, S>>>(c, rn / rr);
        rr = rn;
      }
    });
  auto enqueue = [&] {
    double *rr = d_rr, *rn = d_rn;
    for (int it = 0; it < CG_ITERS; ++it, std::swap(rr, rn)) {
      cg_apply_d<<<CG_B, CG_T, 0, S>>>(c, c.part);
      cg_update_d<<<CG_B, CG_T, 0, S>>>(c, rr, c.part, rn);
      cg_direction_d<<<CG_B, CG_T, 0, S>>>(c, rr, rn);
    }
  };
  w.run("device_scalars", enqueue);
  cudaGraph_t g; cudaGraphExec_t ge;
  CK(cudaStreamBeginCapture(S, cudaStreamCaptureModeGlobal)); enqueue(); CK(cudaStreamEndCapture(S, &g));
  CK(cudaGraphInstantiate(&ge, g, 0));
  w.run("graph", [&] { CK(cudaGraphLaunch(ge, S)); });
  void* args[] = {&c, &rr0};
  w.run("persistent", [&] { CK(cudaLaunchCooperativeKernel((void*)cg_persistent, CG_B, CG_T, args, 0, S)); });
}
