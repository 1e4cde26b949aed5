// Shared by the peers: the mesh and the gas of examples/euler, and the validator.
// T is double, or on the host a vector of them. NORMAL is the variable that is a face's normal velocity: 1 for x.
#pragma once
#include "common.hpp"

constexpr double GAMMA = 1.4;
constexpr int VARS = 5;

// Blocks of n cells a side. Arrays go by block, variable, z, y and x. The states have two ghost cells at each end
// of each axis, and the fluxes one more face than there are cells along their own.
template <int NORMAL> struct Mesh {
  int blocks, n;
  HD int count(int axis) const { return n + (axis == NORMAL); }
  HD int cells() const { return (n + 4) * (n + 4) * (n + 4); }
  HD int faces() const { return n * n * (n + 1); }
  HD int cell_step(int axis) const { return axis == 1 ? 1 : axis == 2 ? n + 4 : (n + 4) * (n + 4); }
  HD int face_step(int axis) const { return axis == 1 ? 1 : axis == 2 ? count(1) : count(1) * count(2); }
  // A face's first variable, and that of the first of the four cells that its flux depends on.
  HD int face(int m, int k, int j, int i) const { return m * VARS * faces() + k * face_step(3) + j * face_step(2) + i; }
  HD int cell(int m, int k, int j, int i) const { return m * VARS * cells() + (k + 2) * cell_step(3) + (j + 2) * cell_step(2) + i + 2 - 2 * cell_step(NORMAL); }
  // Oblique triangular waves with a little noise, so that most cells have a slope, as in a real flow.
  HD double state(u32 at) const {
    const u32 side = n + 4, field = at / cells(), phase = at % side + 2 * (at / side % side) + 3 * (at / side / side % side) + 23 * field;
    return fabs(phase % 128 / 64. - 1) + gen(at, 10) / 256 + (field % VARS % 4 == 0 ? 0.5 : -0.5);
  }
  double bytes() const { return 8. * blocks * VARS * n * n * (2 * n + 5); }
};

HD double root(double x) { return sqrt(x); }
template <class T> T root(T x);
#ifdef __CUDACC__
#define HOT __host__ __device__ __forceinline__
HOT double lesser(double a, double b) { return fmin(a, b); }
HOT double greater(double a, double b) { return fmax(a, b); }
#else
#define HOT [[gnu::always_inline]] inline
template <class T> HOT T lesser(T a, T b) { return a < b ? a : b; }
template <class T> HOT T greater(T a, T b) { return a > b ? a : b; }
#endif

// Van Leer's limiter.
template <class T> HOT T half_slope(T below, T here, T above) {
  const T product = (here - below) * (above - here);
  return product > 0 ? product / (above - below) : T{};
}
// The HLLC flux, with the example's arithmetic.
template <int NORMAL, class T> HOT void riemann(const T (&l)[VARS], const T (&r)[VARS], T (&flux)[VARS]) {
  const T sound_l = root(GAMMA * l[4] / l[0]), sound_r = root(GAMMA * r[4] / r[0]);
  const T slowest = lesser(l[NORMAL] - sound_l, r[NORMAL] - sound_r), fastest = greater(l[NORMAL] + sound_l, r[NORMAL] + sound_r);
  const T mass_l = l[0] * (slowest - l[NORMAL]), mass_r = r[0] * (fastest - r[NORMAL]);
  const T contact = (r[4] - l[4] + mass_l * l[NORMAL] - mass_r * r[NORMAL]) / (mass_l - mass_r);
  const auto left = contact >= 0;
  T w[VARS];
  for (int v = 0; v < VARS; ++v) w[v] = left ? l[v] : r[v];
  const T wave = left ? slowest : fastest, mass = left ? mass_l : mass_r, jump = left ? lesser(slowest, T{}) : greater(fastest, T{});
  const T u[VARS] = {w[0], w[0] * w[1], w[0] * w[2], w[0] * w[3], w[4] / (GAMMA - 1) + 0.5 * w[0] * (w[1] * w[1] + w[2] * w[2] + w[3] * w[3])};
  const T density = mass / (wave - contact);
  T star[VARS] = {T{} + 1, w[1], w[2], w[3], u[4] / w[0] + (contact - w[NORMAL]) * (contact + w[4] / mass)};
  star[NORMAL] = contact;
  for (int v = 0; v < VARS; ++v) flux[v] = u[v] * w[NORMAL] + jump * (density * star[v] - u[v]);
  flux[NORMAL] += w[4];
  flux[4] += w[4] * w[NORMAL];
}

// The same flux by another formula, through the pressure at the contact, and face by face.
template <int NORMAL> bool ok_fluxes(const double* got, const double* states, Mesh<NORMAL> g) {
  const int nx = g.count(1), ny = g.count(2), nz = g.count(3), step = g.cell_step(NORMAL);
  return each(g.blocks * nz * ny, [=](size_t line) {
    for (int m = line / ny / nz, k = line / ny % nz, j = line % ny, i = 0; i < nx; ++i) {
      double l[VARS], r[VARS];
      for (int v = 0; v < VARS; ++v) {
        const double* c = states + g.cell(m, k, j, i) + v * g.cells();
        l[v] = c[step] + half_slope(c[0], c[step], c[2 * step]);
        r[v] = c[2 * step] - half_slope(c[step], c[2 * step], c[3 * step]);
      }
      const double al = sqrt(GAMMA * l[4] / l[0]), ar = sqrt(GAMMA * r[4] / r[0]), ul = l[NORMAL], ur = r[NORMAL];
      const double sl = std::min(ul - al, ur - ar), sr = std::max(ul + al, ur + ar);
      const double contact = (r[4] - l[4] + l[0] * ul * (sl - ul) - r[0] * ur * (sr - ur)) / (l[0] * (sl - ul) - r[0] * (sr - ur));
      const double *w = contact >= 0 ? l : r, s = contact >= 0 ? sl : sr, un = w[NORMAL], pressure = w[4] + w[0] * (s - un) * (contact - un);
      for (int v = 0; v < VARS; ++v) {
        const double u = v == 0 ? w[0] : v < 4 ? w[0] * w[v] : w[4] / (GAMMA - 1) + w[0] * (w[1] * w[1] + w[2] * w[2] + w[3] * w[3]) / 2;
        const double outer = u * un + w[4] * (v == 4 ? un : v == NORMAL);
        const double inner = (contact * (s * u - outer) + s * pressure * (v == 4 ? contact : v == NORMAL)) / (s - contact);
        if (!(fabs(got[g.face(m, k, j, i) + v * g.faces()] - (sl >= 0 || sr <= 0 ? outer : inner)) < 1e-11)) return false;
      }
    }
    return true;
  });
}
