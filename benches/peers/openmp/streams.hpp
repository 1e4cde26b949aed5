// One pass over long vectors, and sorting.
#pragma once
#include "support.hpp"

void copy(size_t n) {
  Buf<double> a(n), b(n);
  b.fill(1);
  Workload w("copy", 16.0 * n, a.poison(), [&] { return ok_copy(a.p, n); });
  w.run("memcpy", [&] { shares(n, [&](size_t, size_t i, size_t e) { memcpy(a.p + i, b.p + i, 8 * (e - i)); }); });
  w.run("nontemporal", [&] { shares(n, [x = a.p, y = b.p](size_t, size_t i, size_t e) { for (; i < e; i += 8) stream64(x + i, y + i); _mm_sfence(); }); });
}
template <class T> void triad(const char* name, size_t n) {
  Buf<T> A(n), B(n), C(n);
  B.fill(1); C.fill(2);
  T *a = A.p, *b = B.p, *c = C.p;
  Workload w(name, 3.0 * sizeof(T) * n, A.poison(), [&] { return ok_triad(a, n); });
  w.run("plain", [=] {
#pragma omp parallel for simd schedule(static)
    for (size_t i = 0; i < n; ++i) a[i] = b[i] + T(3) * c[i];
  });
  w.run("nontemporal", [=] { shares(n, [=](size_t, size_t i, size_t e) {
    typedef T V __attribute__((vector_size(32)));
    for (; i < e; i += 32 / sizeof(T)) _mm256_stream_si256((__m256i*)(a + i), (__m256i)(*(V*)(b + i) + T(3) * *(V*)(c + i)));
    _mm_sfence();
  }); });
}
void dot(size_t n) {
  Buf<double> A(n), B(n);
  A.fill(1); B.fill(2);
  double r, *a = A.p, *b = B.p;
  Workload w("dot_f64", 16.0 * n, [&] { r = -1; }, [&] { return r == ref_dot(n); });
  w.run("lanes16", [&] {
    double s = 0;
#pragma omp parallel reduction(+ : s)
    {
      __m256d v[4] = {};
#pragma omp for schedule(static) nowait
      for (size_t i = 0; i < n; i += 16) for (int j = 0; j < 4; ++j) v[j] += _mm256_load_pd(a + i + 4 * j) * _mm256_load_pd(b + i + 4 * j);
      for (int j = 0; j < 16; ++j) s += v[j / 4][j % 4];
    }
    r = s;
  });
}
void minloc(size_t n) {
  Buf<float> A(n);
  A.set([=](size_t i) { return gen_min(i, n); });
  std::pair<float, size_t> r;
  std::vector<std::pair<float, size_t>> part(THREADS);
  Workload w("minloc_f32", 4.0 * n, [&] { r.second = 0; }, [&] { return r.first == 0.5f && r.second == min_at(n); });
  w.run("simd_filter", [&] {
    shares(n, [&, a = A.p](size_t t, size_t i, size_t e) {
      float m = INFINITY; size_t at = 0;
      for (; i < e; i += 64) {
        __m256 v = _mm256_load_ps(a + i);
        for (int j = 8; j < 64; j += 8) v = _mm256_min_ps(v, _mm256_load_ps(a + i + j));
        if (_mm256_movemask_ps(_mm256_cmp_ps(v, _mm256_set1_ps(m), _CMP_LT_OQ)))
          for (size_t j = i; j < i + 64; ++j) if (a[j] < m) { m = a[j]; at = j; }
      }
      part[t] = {m, at};
    });
    r = *std::min_element(part.begin(), part.end());
  });
}
template <bool NT> void scan_run(const int* a, int* o, size_t n, int start) {
  __m256i carry = _mm256_set1_epi32(start);
  for (size_t i = 0; i < n; i += 8) {
    __m256i x = _mm256_load_si256((const __m256i*)(a + i)), s = _mm256_add_epi32(x, _mm256_slli_si256(x, 4));
    s = _mm256_add_epi32(s, _mm256_slli_si256(s, 8));
    s = _mm256_add_epi32(s, _mm256_shuffle_epi32(_mm256_permute2x128_si256(s, s, 0x08), 0xFF));
    __m256i v = _mm256_add_epi32(carry, _mm256_sub_epi32(s, x));
    NT ? _mm256_stream_si256((__m256i*)(o + i), v) : _mm256_store_si256((__m256i*)(o + i), v);
    carry = _mm256_add_epi32(carry, _mm256_permutevar8x32_epi32(s, _mm256_set1_epi32(7)));
  }
}
template <bool NT> void scan_run(const double* a, double* o, size_t n, double start) {
  __m256d carry = _mm256_set1_pd(start), zero = _mm256_setzero_pd();
  auto up1 = [=](__m256d x) { return _mm256_blend_pd(_mm256_permute4x64_pd(x, 0x90), zero, 1); };
  for (size_t i = 0; i < n; i += 4) {
    __m256d s = _mm256_load_pd(a + i);
    s += up1(s);
    s += _mm256_permute2f128_pd(s, s, 0x08);
    NT ? _mm256_stream_pd(o + i, carry + up1(s)) : _mm256_store_pd(o + i, carry + up1(s));
    carry += _mm256_permute4x64_pd(s, 0xFF);
  }
}
// Rounds of (sum my chunk, barrier, scan my chunk), so that the second read comes from cache.
template <bool NT, class T> void scan_blocked(const T* a, T* o, size_t n, size_t chunk) {
  struct alignas(64) Slot { T v; };
  std::vector<Slot> sums(2 * THREADS);
#pragma omp parallel
  {
    const size_t t = omp_get_thread_num();
    T base = 0;
    for (size_t r = 0, par = 0; r < n; r += chunk * THREADS, par ^= 1) {
      const size_t b = std::min(n, r + t * chunk), e = std::min(n, b + chunk);
      typedef T V __attribute__((vector_size(32)));
      constexpr size_t L = 32 / sizeof(T);
      V acc[4] = {};
      for (size_t i = b; i < e; i += 4 * L) for (int j = 0; j < 4; ++j) acc[j] += *(const V*)(a + i + j * L);
      T s = 0, mine = 0;
      for (size_t j = 0; j < 4 * L; ++j) s += acc[j / L][j % L];
      sums[par * THREADS + t].v = s;
      barrier();
      for (size_t k = 0; k < size_t(THREADS); ++k) { if (k == t) mine = base; base += sums[par * THREADS + k].v; }
      scan_run<NT>(a + b, o + b, e - b, mine);
    }
    _mm_sfence();
  }
}
template <class T> void scan(const char* name, size_t n) {
  Buf<T> a(n), o(n);
  a.set(gen_scan<T>);
  Workload w(name, 2.0 * sizeof(T) * n, o.poison(), [&] { return ok_scan(o.p, n); });
  w.run("blocked", [&] { scan_blocked<false>(a.p, o.p, n, 512 * 1024 / sizeof(T)); });
  w.run("blocked_nontemporal", [&] { scan_blocked<true>(a.p, o.p, n, 512 * 1024 / sizeof(T)); });
}
void histogram(size_t n) {
  Buf<u32> A(n), H(BINS);
  A.set(gen_bin);
  u32 *a = A.p, *h = H.p;
  Workload w("histogram_u32", 4.0 * n, H.poison(), [&] { return ok_hist(h, n); });
  w.run("reduction", [=] {
    memset(h, 0, 4 * BINS);
    u32* sums = h;
#pragma omp parallel for schedule(static) reduction(+ : sums[:BINS])
    for (size_t i = 0; i < n; ++i) ++sums[a[i]];
  });
  w.run("four_tables", [=] {
    memset(h, 0, 4 * BINS);
    shares(n, [=](size_t, size_t i, size_t e) {
      u32 s[4][BINS] = {};
      for (; i < e; i += 4) for (int j = 0; j < 4; ++j) ++s[j][a[i + j]];
      for (int b = 0; b < BINS; ++b) __atomic_fetch_add(h + b, s[0][b] + s[1][b] + s[2][b] + s[3][b], __ATOMIC_RELAXED);
    });
  });
  w.run("global_atomics", [=] { memset(h, 0, 4 * BINS); PAR for (size_t i = 0; i < n; ++i) __atomic_fetch_add(h + a[i], 1, __ATOMIC_RELAXED); });
}
void sort_keys(size_t n) {
  Buf<u32> A(n), B(n);
  std::vector<u32> counts(THREADS * 256);
  Workload w("sort_u32", 8.0 * n, nullptr, [&] { return ok_sort(A.p, n); }, [&] { A.set([](size_t i) { return mix(i, 7); }); });
  w.run("lsd_radix", [&] { shares(n, [&](size_t t, size_t b, size_t e) {
    u32 *src = A.p, *dst = B.p;
    for (int shift = 0; shift < 32; shift += 8, std::swap(src, dst)) {
      u32 c[256] = {}, at = 0;
      for (size_t i = b; i < e; ++i) ++c[src[i] >> shift & 255];
      std::copy(c, c + 256, &counts[t * 256]);
      barrier();
      for (int d = 0; d < 256; ++d) for (size_t k = 0; k < size_t(THREADS); ++k) { if (k == t) c[d] = at; at += counts[k * 256 + d]; }
      for (size_t i = b; i < e; ++i) { u32 v = src[i]; dst[c[v >> shift & 255]++] = v; }
      barrier();
    }
  }); });
}
