// Red-black Gauss-Seidel for the 7-point Poisson equation, in place. N is even.
#pragma once
#include "support.cuh"

// A thread updates one point of the colour in each of Z planes, and loads for all of them before it stores.
template <int Z> __global__ void red_black_k(double* __restrict__ u, const double* __restrict__ f, int N, int colour) {
  const int h = blockIdx.x * blockDim.x + threadIdx.x, y = 1 + blockIdx.y * blockDim.y + threadIdx.y, z0 = 1 + blockIdx.z * Z, P = N * N;
  if (h >= N / 2 - 1 || y >= N - 1) return;
  auto point = [&](int z) { return (z * N + y) * N + 1 + 2 * h + ((z + y + 1 + colour) & 1); };
  double next[Z];
#pragma unroll
  for (int k = 0; k < Z; ++k) {
    const int i = point(Z == 1 ? z0 : min(z0 + k, N - 2));
    next[k] = (u[i - 1] + u[i + 1] + u[i - N] + u[i + N] + u[i - P] + u[i + P] + f[i]) * (1. / 6);
  }
#pragma unroll
  for (int k = 0; k < Z; ++k) if (Z == 1 || z0 + k < N - 1) u[point(z0 + k)] = next[k];
}
void red_black(int N) {
  Buf<double> u(size_t(N) * N * N), f(u.n);
  f.fill(2);
  Workload w("red_black", 48.0 * u.n, [&] { u.fill(1); }, [&] { return ok_red_black(u.host(), N); });
  w.restart = w.poison;
  auto go = [&](std::string name, auto k, int Z) {
    for (dim3 b : {dim3(32, 8), dim3(64, 2)})
      w.run(name + to_string(b.x) + "x" + to_string(b.y), [&] {
        for (int colour : {0, 1}) k<<<dim3(covering(N / 2 - 1, b.x), covering(N - 2, b.y), covering(N - 2, Z)), b, 0, S>>>(u.p, f.p, N, colour);
      });
  };
  go("block", red_black_k<1>, 1); go("march4_", red_black_k<4>, 4);
}
