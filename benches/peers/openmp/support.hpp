// Buffers and helpers that the workloads share.
#pragma once
#include <immintrin.h>
#include <omp.h>
#include "../common.hpp"
using std::to_string;
#define PAR _Pragma("omp parallel for schedule(static)")
template <class T> struct Buf {
  T* p; size_t n;
  Buf(size_t n) : p((T*)aligned_alloc(64, (n * sizeof(T) + 63) / 64 * 64)), n(n) { set([](size_t) { return 0; }); }
  Buf(const Buf&) = delete;
  ~Buf() { free(p); }
  template <class F> void set(F f) { PAR for (size_t i = 0; i < n; ++i) p[i] = T(f(i)); }
  void fill(u32 seed) { set([=](size_t i) { return gen(i, seed); }); }
  Fn poison() { return [this] { set([](size_t) { return -77; }); }; }
};
// f(thread, begin, end) on each thread's contiguous share; shares are multiples of 64 when n is.
template <class F> void shares(size_t n, F f) {
#pragma omp parallel
  { size_t t = omp_get_thread_num(), T = omp_get_num_threads(); f(t, n / 64 * t / T * 64, t + 1 == T ? n : n / 64 * (t + 1) / T * 64); }
}
static inline void barrier() {
#pragma omp barrier
}
static inline void stream64(void* dst, const void* src) {
  for (int k = 0; k < 2; ++k) _mm256_stream_si256((__m256i*)dst + k, _mm256_loadu_si256((const __m256i*)src + k));
}
static const int THREADS = omp_get_max_threads();
