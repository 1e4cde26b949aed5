// Work so small that the cost is all overhead.
#pragma once
#include "support.cuh"

__global__ void empty_k() {}
__global__ void small_k(const double* a, int n, double* out) {
  double s = 0;
  for (int i = threadIdx.x; i < n; i += blockDim.x) s += a[i];
  s = block_sum(s);
  if (threadIdx.x == 0) *out = s;
}
void latency() {
  { Workload w("launch_async", 0, nullptr, nullptr); w.run("stream", [] { empty_k<<<1, 32, 0, S>>>(); }); }
  {
    Workload w("launch_fence", 0, nullptr, nullptr);
    w.run("stream_sync", [] { empty_k<<<1, 32, 0, S>>>(); wait(); });
    w.run("device_sync", [] { empty_k<<<1, 32, 0, S>>>(); CK(cudaDeviceSynchronize()); });
  }
  {
    Buf<double> a(SMALL);
    a.fill(1);
    Workload w("reduce_small", 0, arm, [] { return box->d == ref_small(); });
    w.run("stream_sync", [&] { small_k<<<1, 1024, 0, S>>>(a.p, SMALL, &box->d); wait(); });
    w.run("poll", [&] { arm(); small_k<<<1, 1024, 0, S>>>(a.p, SMALL, &box->d); poll(); });
  }
  cudaMemPool_t pool;
  u64 keep = ~0ull;
  CK(cudaDeviceGetDefaultMemPool(&pool, 0));
  CK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep));
  Workload w("alloc_1mib", 0, nullptr, [] {
    void* p;
    CK(cudaMallocAsync(&p, MIB, S)); CK(cudaMemsetAsync(p, 0xFF, MIB, S)); CK(cudaFreeAsync(p, S));
    CK(cudaMallocAsync(&p, MIB, S)); CK(cudaMemsetAsync(p, 0, MIB, S));
    CK(cudaMemcpyAsync(staging(MIB), p, MIB, cudaMemcpyDeviceToHost, S)); CK(cudaFreeAsync(p, S)); wait();
    return ok_zero((double*)staging(MIB));
  });
  size_t extra = 0;
  auto plain = [&] { void* p; CK(cudaMalloc(&p, MIB + extra)); CK(cudaMemsetAsync(p, 0, MIB, S)); wait(); CK(cudaFree(p)); };
  w.run("pool_sync_each", [] { void* p; CK(cudaMallocAsync(&p, MIB, S)); CK(cudaMemsetAsync(p, 0, MIB, S)); CK(cudaFreeAsync(p, S)); wait(); });
  w.run("cudaMalloc", plain);
  Buf<double> neighbour(1024);
  w.run("cudaMalloc_other_live", plain);
  extra = 128;  // the size of Kokkos's allocation header
  w.run("cudaMalloc_other_live_plus128", plain);
}
