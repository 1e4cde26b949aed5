// Sparse linear algebra.
#pragma once
#include "support.hpp"

void spmv(int N) {
  auto hp = rowptr27(N);
  const int n = N * N * N;
  Buf<int> P(n + 1), Col(hp.back());
  Buf<double> Val(hp.back()), X(n), Y(n);
  P.set([&](size_t i) { return hp[i]; });
  int *ptr = P.p, *col = Col.p; double *val = Val.p, *x = X.p, *y = Y.p;
  PAR for (int r = 0; r < n; ++r) fill_row27(r, N, ptr, col, val);
  X.fill(1);
  Workload w("spmv_f64", spmv_bytes(hp), Y.poison(), [&] { return ok_spmv(y, hp, N); });
  w.run("plain", [=] { PAR for (int r = 0; r < n; ++r) { double s = 0; for (int k = ptr[r]; k < ptr[r + 1]; ++k) s += val[k] * x[col[k]]; y[r] = s; } });
  w.run("unroll3_prefetch", [=] {
    PAR for (int r = 0; r < n; ++r) {
      double s0 = 0, s1 = 0, s2 = 0;
      long k = ptr[r], e = ptr[r + 1];
      for (int j = 0; j < 32; j += 8) __builtin_prefetch(val + k + 256 + j);
      for (int j = 0; j < 32; j += 16) __builtin_prefetch(col + k + 256 + j);
      for (; k + 3 <= e; k += 3) { s0 += val[k] * x[col[k]]; s1 += val[k + 1] * x[col[k + 1]]; s2 += val[k + 2] * x[col[k + 2]]; }
      for (; k < e; ++k) s0 += val[k] * x[col[k]];
      y[r] = s0 + s1 + s2;
    }
  });
}
void cg() {
  constexpr int n = CG_ROWS, N = CG_N;
  Buf<double> X(n), R(n), P(n + 16), Q(n);
  double *x = X.p, *r = R.p, *p = P.p + 8, *q = Q.p, rr0 = 0;
  for (int i = 0; i < n; ++i) rr0 += gen(i, 8) * gen(i, 8);
  Workload w("cg_iter", 0, nullptr, [&] { return ok_cg(x); }, [=] { PAR for (int i = 0; i < n; ++i) { x[i] = 0; r[i] = p[i] = gen(i, 8); } }, CG_ITERS);
  w.run("three_regions", [=] {
    double rr = rr0;
    for (int it = 0; it < CG_ITERS; ++it) {
      double pq = 0, rn = 0;
#pragma omp parallel for reduction(+ : pq)
      for (int i = 0; i < n; ++i) { q[i] = poisson(p, i); pq += p[i] * q[i]; }
      const double a = rr / pq;
#pragma omp parallel for simd reduction(+ : rn)
      for (int i = 0; i < n; ++i) { x[i] += a * p[i]; r[i] -= a * q[i]; rn += r[i] * r[i]; }
      const double b = rn / rr;
#pragma omp parallel for simd
      for (int i = 0; i < n; ++i) p[i] = r[i] + b * p[i];
      rr = rn;
    }
  });
  struct alignas(64) Slot { double v; };
  std::vector<Slot> part(2 * THREADS);
  alignas(64) static const double zeros[N] = {};
  w.run("one_region", [&] { shares(n, [=, part = part.data()](size_t t, size_t b, size_t e) {
    auto all = [&](int slot, double v) { part[slot * THREADS + t].v = v; barrier(); v = 0; for (int k = 0; k < THREADS; ++k) v += part[slot * THREADS + k].v; return v; };
    double rr = rr0;
    for (int it = 0; it < CG_ITERS; ++it) {
      __m256d acc = {}, z = {};
      for (size_t i = b; i < e; i += N) {
        const int y = i / N % N, k = i / (N * N);
        const double *c = p + i, *s = y ? c - N : zeros, *u = y < N - 1 ? c + N : zeros, *lo = k ? c - N * N : zeros, *hi = k < N - 1 ? c + N * N : zeros;
        for (int j = 0; j < N; j += 4) {
          __m256d m = _mm256_load_pd(c + j), l = _mm256_loadu_pd(c + j - 1), g = _mm256_loadu_pd(c + j + 1);
          if (j == 0) l = _mm256_blend_pd(l, z, 1);
          if (j == N - 4) g = _mm256_blend_pd(g, z, 8);
          __m256d v = 6 * m - l - g - _mm256_load_pd(s + j) - _mm256_load_pd(u + j) - _mm256_load_pd(lo + j) - _mm256_load_pd(hi + j);
          _mm256_store_pd(q + i + j, v);
          acc += m * v;
        }
      }
      const double a = rr / all(0, acc[0] + acc[1] + acc[2] + acc[3]);
      double rn = 0;
#pragma omp simd reduction(+ : rn)
      for (size_t i = b; i < e; ++i) { x[i] += a * p[i]; r[i] -= a * q[i]; rn += r[i] * r[i]; }
      rn = all(1, rn);
      const double beta = rn / rr;
#pragma omp simd
      for (size_t i = b; i < e; ++i) p[i] = r[i] + beta * p[i];
      rr = rn;
      barrier();
    }
  }); });
}
