// The fluxes through the faces of every block, along one axis, by the example's method.
#pragma once
#include "../euler.hpp"
#include "support.hpp"

// g++ does not vectorise a loop whose sqrt may set errno, so one variant is written on vectors.
#ifdef __AVX512F__
typedef double Lanes __attribute__((vector_size(64)));
template <> inline Lanes root(Lanes x) { return _mm512_sqrt_pd(x); }
#else
typedef double Lanes __attribute__((vector_size(32)));
template <> inline Lanes root(Lanes x) { return _mm256_sqrt_pd(x); }
#endif
template <class T> HOT T load(const double* p) { T x; memcpy(&x, p, sizeof x); return x; }
template <class T> HOT void store(double* p, T x) { memcpy(p, &x, sizeof x); }
constexpr int LINE = 72;  // at least n + 2

// Reconstructs a line of at least one T of cells. The last T overlaps the one before it.
template <class T> HOT void reconstruct(const double* w, int cells, int step, int count, double (*lower)[LINE], double (*upper)[LINE]) {
  constexpr int L = sizeof(T) / 8;
  for (int v = 0; v < VARS; ++v, w += cells) for (int next = 0; next < count; next += L) {
    const int i = L == 1 ? next : std::min(next, count - L);
    const T here = load<T>(w + i + step), slope = half_slope(load<T>(w + i), here, load<T>(w + i + 2 * step));
    store(lower[v] + i, here - slope); store(upper[v] + i, here + slope);
  }
}
template <int NORMAL, class T> HOT void solve(const double* left, const double* right, int count, double* flux, int faces) {
  constexpr int L = sizeof(T) / 8;
  for (int next = 0; next < count; next += L) {
    const int i = L == 1 ? next : std::min(next, count - L);
    T l[VARS], r[VARS], through[VARS];
    for (int v = 0; v < VARS; ++v) l[v] = load<T>(left + v * LINE + i), r[v] = load<T>(right + v * LINE + i);
    riemann<NORMAL>(l, r, through);
    for (int v = 0; v < VARS; ++v) store(flux + v * faces + i, through[v]);
  }
}
template <int NORMAL, class T> void fluxes(const double* w, double* flux, const Mesh<NORMAL> g) {
#pragma omp parallel for collapse(2) schedule(static) firstprivate(g)
  for (int m = 0; m < g.blocks; ++m) for (int plane = 0; plane < g.n; ++plane) {
    alignas(64) double lower[VARS][LINE], upper[2][VARS][LINE];
    if constexpr (NORMAL == 1)
      for (int j = 0; j < g.n; ++j) {
        reconstruct<T>(w + g.cell(m, plane, j, 0), g.cells(), 1, g.n + 2, lower, upper[0]);
        solve<NORMAL, T>(*upper[0], *lower + 1, g.n + 1, flux + g.face(m, plane, j, 0), g.faces());
      }
    else
      for (int line = 0; line < g.n + 2; ++line) {
        const int k = NORMAL == 2 ? plane : line, j = NORMAL == 2 ? line : plane;
        reconstruct<T>(w + g.cell(m, k, j, 0), g.cells(), g.cell_step(NORMAL), g.n, lower, upper[line % 2]);
        if (line > 0) solve<NORMAL, T>(*upper[1 - line % 2], *lower, g.n, flux + g.face(m, k, j, 0) - g.face_step(NORMAL), g.faces());
      }
  }
}
template <int NORMAL> void euler(const char* name, int blocks, int n) {
  const Mesh<NORMAL> g{blocks, n};
  Buf<double> states(size_t(blocks) * VARS * g.cells()), flux(size_t(blocks) * VARS * g.faces());
  states.set([=](size_t i) { return g.state(i); });
  Workload w(name, g.bytes(), flux.poison(), [&] { return ok_fluxes(flux.p, states.p, g); });
  w.run("plain", [&] { fluxes<NORMAL, double>(states.p, flux.p, g); });
  w.run("intrinsics", [&] { fluxes<NORMAL, Lanes>(states.p, flux.p, g); });
}
