// Loops over boxes.
#pragma once
#include "support.cuh"

// Each thread marches Z planes with two x-neighbours in registers. N is a multiple of the block and of Z.
template <int Z> __global__ void stencil_k(const double* __restrict__ u, double* __restrict__ o, int N) {
  const int x = 2 * (blockIdx.x * blockDim.x + threadIdx.x), y = blockIdx.y * blockDim.y + threadIdx.y, z0 = blockIdx.z * Z, P = N * N;
  if (y == 0 || y == N - 1) return;
  auto ld = [&](int i) { return *(const double2*)(u + i); };
  int i = (z0 * N + y) * N + x;
  double2 below = ld(z0 ? i - P : i), c = ld(i);
#pragma unroll
  for (int k = 0; k < Z; ++k, i += P) {
    const int z = z0 + k;
    double2 above = ld(z < N - 1 ? i + P : i), s = ld(i - N), n = ld(i + N);
    double l = u[i - 1], r = u[i + 2];
    double2 v = {l + c.y + s.x + n.x + below.x + above.x - 6 * c.x, c.x + r + s.y + n.y + below.y + above.y - 6 * c.y};
    if (z > 0 && z < N - 1) {
      if (x == 0) o[i + 1] = v.y;
      else if (x == N - 2) o[i] = v.x;
      else *(double2*)(o + i) = v;
    }
    below = c; c = above;
  }
}
__global__ void stencil_naive_k(const double* __restrict__ u, double* __restrict__ o, int N) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, z = blockIdx.z * blockDim.z + threadIdx.z, i = (z * N + y) * N + x;
  if (x > 0 && x < N - 1 && y > 0 && y < N - 1 && z > 0 && z < N - 1) o[i] = u[i - 1] + u[i + 1] + u[i - N] + u[i + N] + u[i - N * N] + u[i + N * N] - 6 * u[i];
}
void stencil(int N) {
  Buf<double> u(size_t(N) * N * N), o(u.n);
  u.fill(1);
  Workload w("stencil_f64", 16.0 * u.n, o.poison(), [&] { return ok_stencil(o.host(), N); });
  auto go = [&](auto k, int Z) {
    for (dim3 b : {dim3(32, 8), dim3(128, 2)})
      if (N / 2 % b.x == 0) w.run("march" + to_string(Z) + "_" + to_string(b.x) + "x" + to_string(b.y), [&] { k<<<dim3(N / 2 / b.x, N / b.y, N / Z), b, 0, S>>>(u.p, o.p, N); });
  };
  go(stencil_k<4>, 4); go(stencil_k<2>, 2); go(stencil_k<8>, 8); go(stencil_k<16>, 16);
  for (dim3 b : {dim3(16, 2, 2), dim3(32, 2, 4), dim3(128, 2, 1)})
    if (N % b.x == 0) w.run("naive_" + to_string(b.x) + "x" + to_string(b.y) + "x" + to_string(b.z), [&] { stencil_naive_k<<<dim3(N / b.x, N / b.y, N / b.z), b, 0, S>>>(u.p, o.p, N); });
}
__global__ void transpose_naive_k(const float* __restrict__ a, float* __restrict__ b, int R, int C) {
  const int c = blockIdx.x * blockDim.x + threadIdx.x, r = blockIdx.y * blockDim.y + threadIdx.y;
  b[c * R + r] = a[r * C + c];
}
template <int T, int H, bool DOWN> __global__ void transpose_k(const float* __restrict__ a, float* __restrict__ b, int R, int C) {
  __shared__ float s[T][T + 1];
  const int c0 = (DOWN ? blockIdx.y : blockIdx.x) * T, r0 = (DOWN ? blockIdx.x : blockIdx.y) * T, x = threadIdx.x, y = threadIdx.y;
#pragma unroll
  for (int k = 0; k < T; k += H) s[y + k][x] = a[(r0 + y + k) * C + c0 + x];
  __syncthreads();
#pragma unroll
  for (int k = 0; k < T; k += H) b[(c0 + y + k) * R + r0 + x] = s[x][y + k];
}
void transpose(int R, int C) {
  Buf<float> a(size_t(R) * C), b(a.n);
  a.fill(1);
  auto ok = [&] { return ok_transpose(b.host(), R, C); };
  {
    Workload w("transpose_naive", 8.0 * a.n, b.poison(), ok);
    for (dim3 t : {dim3(16, 2), dim3(64, 4), dim3(16, 16), dim3(8, 32)})
      w.run("block" + to_string(t.x) + "x" + to_string(t.y), [&] { transpose_naive_k<<<dim3(C / t.x, R / t.y), t, 0, S>>>(a.p, b.p, R, C); });
  }
  Workload w("transpose_tiled", 8.0 * a.n, b.poison(), ok);
  w.run("tile64x8", [&] { transpose_k<64, 8, false><<<dim3(C / 64, R / 64), dim3(64, 8), 0, S>>>(a.p, b.p, R, C); });
  w.run("tile64x8_down", [&] { transpose_k<64, 8, true><<<dim3(R / 64, C / 64), dim3(64, 8), 0, S>>>(a.p, b.p, R, C); });
  w.run("tile64x4_down", [&] { transpose_k<64, 4, true><<<dim3(R / 64, C / 64), dim3(64, 4), 0, S>>>(a.p, b.p, R, C); });
  w.run("tile32x4", [&] { transpose_k<32, 4, false><<<dim3(C / 32, R / 32), dim3(32, 4), 0, S>>>(a.p, b.p, R, C); });
  w.run("tile32x8", [&] { transpose_k<32, 8, false><<<dim3(C / 32, R / 32), dim3(32, 8), 0, S>>>(a.p, b.p, R, C); });
}
