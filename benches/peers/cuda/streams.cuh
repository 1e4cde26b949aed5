// One pass over long vectors, and sorting.
#pragma once
#include <cub/cub.cuh>
#include "support.cuh"

void copy(size_t n) {
  Buf<double> a(n), b(n);
  b.fill(1);
  Workload w("copy", 16.0 * n, a.poison(), [&] { return ok_copy(a.host(), n); });
  w.run("memcpy", [&] { CK(cudaMemcpyAsync(a.p, b.p, 8 * n, cudaMemcpyDeviceToDevice, S)); });
}
// Blocking copies to the device and back, from ordinary and from page-locked host memory.
void transfers(size_t n) {
  Buf<double> a(n);
  a.fill(1);
  std::vector<double> pageable(n);
  for (auto [name, host] : {std::pair{"pageable", pageable.data()}, {"page_locked", (double*)staging(8 * n)}}) {
    auto down = [&] { CK(cudaMemcpyAsync(host, a.p, 8 * n, cudaMemcpyDeviceToHost, S)); wait(); };
    auto up = [&] { CK(cudaMemcpyAsync(a.p, host, 8 * n, cudaMemcpyHostToDevice, S)); wait(); };
    down();
    { Workload w(std::string("to_host_") + name, 8.0 * n, nullptr, [&] { return ok_copy(host, n); }); w.run("memcpy", down); }
    { Workload w(std::string("to_device_") + name, 8.0 * n, nullptr, [&] { return ok_copy(a.host(), n); }); w.run("memcpy", up); }
  }
}
template <class T> __global__ void triad_k(Pack<T>* __restrict__ a, const Pack<T>* __restrict__ b, const Pack<T>* __restrict__ c, T s, unsigned n) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  Pack<T> x = b[i], y = c[i];
  for (int j = 0; j < x.N; ++j) x.v[j] += s * y.v[j];
  a[i] = x;
}
template <class T> __global__ void triad_scalar_k(T* a, const T* b, const T* c, T s, unsigned n) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) a[i] = b[i] + s * c[i];
}
template <class T> void triad(const char* name, size_t n) {
  Buf<T> a(n), b(n), c(n);
  b.fill(1); c.fill(2);
  Workload w(name, 3.0 * sizeof(T) * n, a.poison(), [&] { return ok_triad(a.host(), n); });
  const unsigned m = n / Pack<T>::N;
  for (int t : {256, 1024}) w.run("vec16_block" + to_string(t), [&] { triad_k<T><<<m / t, t, 0, S>>>((Pack<T>*)a.p, (Pack<T>*)b.p, (Pack<T>*)c.p, 3, m); });
  for (int t : {128, 256}) w.run("scalar_block" + to_string(t), [&] { triad_scalar_k<T><<<n / t, t, 0, S>>>(a.p, b.p, c.p, 3, n); });
}
__global__ void dot_k(const double2* __restrict__ a, const double2* __restrict__ b, unsigned n, double* part, double* out) {
  double s = 0;
#pragma unroll 4
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) { double2 x = a[i], y = b[i]; s += x.x * y.x + x.y * y.y; }
  grid_sum(s, part, out);
}
void dot(size_t n) {
  Buf<double> a(n), b(n);
  a.fill(1); b.fill(2);
  Workload w("dot_f64", 16.0 * n, [] { box->d = -1; }, [&] { return box->d == ref_dot(n); });
  for (int k : {4, 16}) w.run("vec16_x" + to_string(k), [&] { dot_k<<<SMS * k, 512, 0, S>>>((double2*)a.p, (double2*)b.p, n / 2, (double*)tmp, &box->d); wait(); });
}
struct Min { float v; int i; };
struct Lesser { __device__ Min operator()(Min a, Min b) const { return b.v < a.v || (b.v == a.v && b.i < a.i) ? b : a; } };
__global__ void __launch_bounds__(512) minloc_k(const Pack<float>* __restrict__ a, unsigned n, volatile Min* part, Mailbox* out) {
  using R = cub::BlockReduce<Min, 512>;
  __shared__ R::TempStorage t;
  Min m{INFINITY, 0};
#pragma unroll 4
  for (unsigned i = blockIdx.x * 512 + threadIdx.x; i < n; i += gridDim.x * 512) {
    Pack<float> x = a[i];
    for (int j = 0; j < 4; ++j) if (x.v[j] < m.v) m = {x.v[j], int(4 * i + j)};
  }
  m = R(t).Reduce(m, Lesser());
  if (threadIdx.x == 0) { part[blockIdx.x].v = m.v; part[blockIdx.x].i = m.i; }
  if (!last_block()) return;
  m = {INFINITY, 0};
  for (int i = threadIdx.x; i < gridDim.x; i += 512) m = Lesser()(m, {part[i].v, part[i].i});
  m = R(t).Reduce(m, Lesser());
  if (threadIdx.x == 0) { out->f = m.v; out->i = m.i; }
}
void minloc(size_t n) {
  Buf<float> a(n);
  float* p = a.p;
  for_each(n, [=] __device__(size_t i) { p[i] = gen_min(i, n); });
  Workload w("minloc_f32", 4.0 * n, [] { box->i = -1; }, [&] { return box->f == 0.5f && size_t(box->i) == min_at(n); });
  for (int k : {4, 16}) w.run("vec16_x" + to_string(k), [&] { minloc_k<<<SMS * k, 512, 0, S>>>((Pack<float>*)p, n / 4, (Min*)tmp, box); wait(); });
  w.run("cub", [&] { size_t b = TMP; CK(cub::DeviceReduce::ArgMin(tmp, b, p, &box->f, &box->i, int64_t(n), S)); wait(); });
}
template <class T> void scan(const char* name, size_t n) {
  Buf<T> a(n), o(n);
  T* p = a.p;
  for_each(n, [=] __device__(size_t i) { p[i] = gen_scan<T>(i); });
  Workload w(name, 2.0 * sizeof(T) * n, o.poison(), [&] { return ok_scan(o.host(), n); });
  w.run("cub", [&] { size_t b = TMP; CK(cub::DeviceScan::ExclusiveSum(tmp, b, a.p, o.p, int(n), S)); });
}
__global__ void hist_k(const uint4* __restrict__ a, unsigned n, u32* h) {
  __shared__ u32 s[BINS];
  if (threadIdx.x < BINS) s[threadIdx.x] = 0;
  __syncthreads();
#pragma unroll 2
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    uint4 v = a[i];
    atomicAdd(s + v.x, 1); atomicAdd(s + v.y, 1); atomicAdd(s + v.z, 1); atomicAdd(s + v.w, 1);
  }
  __syncthreads();
  if (threadIdx.x < BINS) atomicAdd(h + threadIdx.x, s[threadIdx.x]);
}
__global__ void hist_global_k(const u32* a, u32* h) { atomicAdd(h + a[blockIdx.x * blockDim.x + threadIdx.x], 1); }
void histogram(size_t n) {
  Buf<u32> a(n), h(BINS);
  u32* p = a.p;
  for_each(n, [=] __device__(size_t i) { p[i] = gen_bin(i); });
  Workload w("histogram_u32", 4.0 * n, h.poison(), [&] { return ok_hist(h.host(), n); });
  auto zero = [&] { CK(cudaMemsetAsync(h.p, 0, 4 * BINS, S)); };
  w.run("shared", [&] { zero(); hist_k<<<SMS * 2, 1024, 0, S>>>((uint4*)p, n / 4, h.p); });
  w.run("cub", [&] { size_t b = TMP; CK(cub::DeviceHistogram::HistogramEven(tmp, b, p, h.p, BINS + 1, 0u, u32(BINS), int(n), S)); });
  w.run("global_atomics", [&] { zero(); hist_global_k<<<n / 256, 256, 0, S>>>(p, h.p); });
}
void sort_keys(size_t n) {
  Buf<u32> a(n), b(n);
  u32* p = a.p;
  cub::DoubleBuffer<u32> d;
  auto k = [=] __device__(size_t i) { p[i] = mix(i, 7); };
  Workload w("sort_u32", 8.0 * n, nullptr, [&] { return ok_sort(d.Current() == p ? a.host() : b.host(), n); }, [&] { for_each(n, k); d = {a.p, b.p}; });
  w.run("cub", [&] { size_t t = TMP; CK(cub::DeviceRadixSort::SortKeys(tmp, t, d, int(n), 0, 32, S)); });
}
