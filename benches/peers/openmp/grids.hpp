// Loops over boxes.
#pragma once
#include "support.hpp"

void stencil(int N) {
  Buf<double> U(size_t(N) * N * N), O(U.n);
  U.fill(1);
  Workload w("stencil_f64", 16.0 * U.n, O.poison(), [&] { return ok_stencil(O.p, N); });
  const long P = long(N) * N;
  auto line = [=](const double* __restrict__ u, double* __restrict__ o) {
#pragma omp simd
    for (long x = 1; x < N - 1; ++x) o[x] = u[x - 1] + u[x + 1] + u[x - N] + u[x + N] + u[x - P] + u[x + P] - 6 * u[x];
  };
  for (int J : {N, 32}) for (bool nt : {false, true})
    w.run("yblock" + to_string(J) + (nt ? "_nontemporal" : ""), [&] {
#pragma omp parallel
      {
        alignas(64) double row[512];
        for (int y0 = 1; y0 < N - 1; y0 += J) {
#pragma omp for schedule(static) nowait
          for (int z = 1; z < N - 1; ++z) for (int y = y0; y < std::min(y0 + J, N - 1); ++y) {
            double* o = O.p + z * P + y * N;
            line(U.p + z * P + y * N, nt ? row : o);
            if (!nt) continue;
            for (int x = 8; x < N - 8; x += 8) stream64(o + x, row + x);
            for (int x = 1; x < 8; ++x) { o[x] = row[x]; o[N - 1 - x] = row[N - 1 - x]; }
          }
        }
        _mm_sfence();
      }
    });
}
static inline void transpose8(const float* a, size_t lda, float* b, size_t ldb) {
  __m256 r[8], t[8];
  for (int i = 0; i < 8; ++i) r[i] = _mm256_load_ps(a + i * lda);
  for (int i = 0; i < 8; i += 2) { t[i] = _mm256_unpacklo_ps(r[i], r[i + 1]); t[i + 1] = _mm256_unpackhi_ps(r[i], r[i + 1]); }
  for (int i = 0; i < 8; i += 4) for (int j = 0; j < 2; ++j) {
    r[i + 2 * j] = _mm256_shuffle_ps(t[i + j], t[i + j + 2], 0x44);
    r[i + 2 * j + 1] = _mm256_shuffle_ps(t[i + j], t[i + j + 2], 0xEE);
  }
  for (int i = 0; i < 4; ++i) {
    _mm256_store_ps(b + i * ldb, _mm256_permute2f128_ps(r[i], r[i + 4], 0x20));
    _mm256_store_ps(b + (i + 4) * ldb, _mm256_permute2f128_ps(r[i], r[i + 4], 0x31));
  }
}
template <int T, bool NT> void transpose_tiles(const float* a, float* b, size_t R, size_t C) {
#pragma omp parallel
  {
    alignas(64) float s[T * T];
#pragma omp for collapse(2) schedule(static) nowait
    for (size_t r0 = 0; r0 < R; r0 += T) for (size_t c0 = 0; c0 < C; c0 += T) {
      for (int r = 0; r < T; r += 8) for (int c = 0; c < T; c += 8) transpose8(a + (r0 + r) * C + c0 + c, C, s + c * T + r, T);
      for (int c = 0; c < T; ++c) for (int r = 0; r < T; r += 16) {
        if (NT) stream64(b + (c0 + c) * R + r0 + r, s + c * T + r);
        else memcpy(b + (c0 + c) * R + r0 + r, s + c * T + r, 64);
      }
    }
    _mm_sfence();
  }
}
template <size_t T> void transpose_tile(const float* a, float* b, size_t R, size_t C, size_t r0, size_t c0) {
  float s[T][T + 1];
  for (size_t r = 0; r < T; ++r) for (size_t c = 0; c < T; ++c) s[r][c] = a[(r0 + r) * C + c0 + c];
  for (size_t c = 0; c < T; ++c) for (size_t r = 0; r < T; ++r) b[(c0 + c) * R + r0 + r] = s[r][c];
}
void transpose(size_t R, size_t C) {
  Buf<float> A(R * C), B(R * C);
  A.fill(1);
  float *a = A.p, *b = B.p;
  auto ok = [&] { return ok_transpose(b, R, C); };
  {
    Workload w("transpose_naive", 8.0 * R * C, B.poison(), ok);
    w.run("read_order", [=] { PAR for (size_t r = 0; r < R; ++r) for (size_t c = 0; c < C; ++c) b[c * R + r] = a[r * C + c]; });
    w.run("write_order", [=] { PAR for (size_t c = 0; c < C; ++c) for (size_t r = 0; r < R; ++r) b[c * R + r] = a[r * C + c]; });
  }
  Workload w("transpose_tiled", 8.0 * R * C, B.poison(), ok);
  w.run("tile64", [=] { PAR for (size_t t = 0; t < R * C / 4096; ++t) transpose_tile<64>(a, b, R, C, t / (C / 64) * 64, t % (C / 64) * 64); });
  w.run("tile64_down", [=] { PAR for (size_t t = 0; t < R * C / 4096; ++t) transpose_tile<64>(a, b, R, C, t % (R / 64) * 64, t / (R / 64) * 64); });
  w.run("tile64_avx", [=] { transpose_tiles<64, false>(a, b, R, C); });
  w.run("tile32_nontemporal", [=] { transpose_tiles<32, true>(a, b, R, C); });
  w.run("tile64_nontemporal", [=] { transpose_tiles<64, true>(a, b, R, C); });
}
