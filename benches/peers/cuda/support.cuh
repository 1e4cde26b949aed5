// Buffers and helpers that the workloads share.
#pragma once
#include "../common.hpp"
using std::to_string;
#define CK(x) do { cudaError_t e_ = (x); if (e_ != cudaSuccess) { fprintf(stderr, "line %d: %s\n", __LINE__, cudaGetErrorString(e_)); exit(2); } } while (0)
static cudaStream_t S;
static int SMS;
static char* tmp;
constexpr size_t TMP = 512 * MIB;
struct Mailbox { double d; float f; int64_t i; };
static Mailbox* box;  // pinned host memory that kernels write results to
static void wait() { CK(cudaStreamSynchronize(S)); }
// Page-locked memory that results are checked in. Asking for more than before moves it.
static char* staging(size_t bytes) {
  static char* p;
  static size_t size;
  if (bytes > size) { if (p) CK(cudaFreeHost(p)); CK(cudaMallocHost(&p, size = bytes)); }
  return p;
}

template <class F> __global__ void for_each_k(size_t n, F f) { size_t i = blockIdx.x * size_t(blockDim.x) + threadIdx.x; if (i < n) f(i); }
template <class F> void for_each(size_t n, F f) { for_each_k<<<(n + 255) / 256, 256, 0, S>>>(n, f); }
template <class T> struct Buf {
  T* p; size_t n;
  Buf(size_t n) : n(n) { CK(cudaMalloc(&p, n * sizeof(T))); }
  Buf(const Buf&) = delete;
  ~Buf() { cudaFree(p); }
  const T* host() { char* h = staging(n * sizeof(T)); CK(cudaMemcpyAsync(h, p, n * sizeof(T), cudaMemcpyDeviceToHost, S)); wait(); return (T*)h; }
  void upload(const T* h) { CK(cudaMemcpyAsync(p, h, n * sizeof(T), cudaMemcpyHostToDevice, S)); wait(); }
  Fn poison() { return [this] { CK(cudaMemsetAsync(p, 0xFF, n * sizeof(T), S)); }; }
  void fill(u32 seed) { T* q = p; for_each(n, [=] __device__(size_t i) { q[i] = T(gen(i, seed)); }); }
};
template <class T> struct alignas(16) Pack { static constexpr int N = 16 / sizeof(T); T v[N]; };
__device__ double warp_sum(double s) { for (int o = 16; o; o /= 2) s += __shfl_xor_sync(~0u, s, o); return s; }
__device__ double block_sum(double s) {  // every thread gets the sum
  __shared__ double w[32];
  s = warp_sum(s);
  __syncthreads();
  if (threadIdx.x % 32 == 0) w[threadIdx.x / 32] = s;
  __syncthreads();
  return warp_sum(threadIdx.x % 32 < blockDim.x / 32 ? w[threadIdx.x % 32] : 0.);
}
__device__ unsigned ticket;
__device__ bool last_block() {  // call after thread 0 has stored the block's partial
  __shared__ bool last;
  if (threadIdx.x == 0) { __threadfence(); last = atomicInc(&ticket, gridDim.x - 1) == gridDim.x - 1; __threadfence(); }
  __syncthreads();
  return last;
}
__device__ void grid_sum(double s, double* part, double* out) {
  s = block_sum(s);
  if (threadIdx.x == 0) part[blockIdx.x] = s;
  if (!last_block()) return;
  s = 0;
  for (int i = threadIdx.x; i < gridDim.x; i += blockDim.x) s += __ldcg(part + i);
  s = block_sum(s);
  if (threadIdx.x == 0) *out = s;
}
// The host spins on the pinned result word instead of synchronizing the stream (sums here are positive).
static void arm() { *(volatile double*)&box->d = -1; }
static double poll() { double v; for (double t = now(); (v = *(volatile double*)&box->d) == -1;) if (now() - t > 5) exit(3); return v; }
static unsigned covering(unsigned items, unsigned each) { return (items + each - 1) / each; }
