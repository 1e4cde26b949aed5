// Shared by the peers: the atoms, the neighbour lists and the forces of examples/md, and the validator.
#pragma once
#include <numeric>
#include "common.hpp"

constexpr double CUTOFF = 2.5, REACH = CUTOFF + 0.3, DT = 0.005;
constexpr int SLOTS = 97;  // the length of a list, as the example chooses it
struct Vec { double x, y, z; };
HD Vec operator+(Vec a, Vec b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
HD Vec operator-(Vec a, Vec b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
HD Vec operator*(Vec a, double s) { return {a.x * s, a.y * s, a.z * s}; }
HD double squared(Vec a) { return a.x * a.x + a.y * a.y + a.z * a.z; }
HD double fold(double x, double side) { return x - (fabs(x) > 0.5 * side ? copysign(side, x) : 0.); }
HD Vec nearest(Vec a, double side) { return {fold(a.x, side), fold(a.y, side), fold(a.z, side)}; }
// The force is the separation times this.
HD double strength(double r2) { const double i2 = 1 / r2, i6 = i2 * i2 * i2; return 48 * i6 * (i6 - 0.5) * i2; }

// Atoms sorted into cells that are at least as wide as the lists reach.
struct Cells {
  const Vec* x;
  const int *starts, *order;
  int across;
  double side;
  HD int near(Vec p, int offset) const {
    const int n = across;
    auto along = [&](double at, int step) { const int c = int(at / (side / n)); return ((c < n ? c : n - 1) + n + step - 1) % n; };
    return (along(p.z, offset / 9) * n + along(p.y, offset / 3 % 3)) * n + along(p.x, offset % 3);
  }
  // Writes atom i's list with this stride, in the example's order, and returns its length.
  HD int search(int i, int* list, size_t stride) const {
    int count = 0;
    for (int offset = 0; offset < 27; ++offset)
      for (int cell = near(x[i], offset), at = starts[cell]; at < starts[cell + 1]; ++at)
        if (const int j = order[at]; j != i && count < SLOTS && squared(nearest(x[i] - x[j], side)) < REACH * REACH) list[count++ * stride] = j;
    return count;
  }
};

// An fcc lattice of n cells a side, whose atoms are up to 0.15 from their sites along each axis.
struct Crystal {
  int n, atoms, across;
  double spacing = std::cbrt(4 / 0.8442), side;
  std::vector<Vec> x, forces;
  std::vector<int> starts, order;

  explicit Crystal(int n) : n(n), atoms(4 * n * n * n), x(atoms), forces(atoms), order(atoms) {
    side = n * spacing, across = int(side / REACH);
    each(atoms, [&](size_t i) {
      const Vec noise{gen(3 * i, 9) - 0.5, gen(3 * i + 1, 9) - 0.5, gen(3 * i + 2, 9) - 0.5};
      x[i] = Vec{site(i, 0) + 0.5, site(i, 1) + 0.5, site(i, 2) + 0.5} * (0.5 * spacing) + noise * 0.3;
      return true;
    });
    const Cells cells{nullptr, nullptr, nullptr, across, side};
    starts.assign(across * across * across + 1, 0);
    for (Vec p : x) ++starts[cells.near(p, 13)];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (int i = atoms; i--;) order[--starts[cells.near(x[i], 13)]] = i;
    each(atoms, [&](size_t i) { forces[i] = lattice_force(i); return true; });
  }
  // A coordinate of an atom's site, in half cells.
  int site(int i, int axis) const {
    const int cell = i / 4 / (axis == 0 ? 1 : axis == 1 ? n : n * n) % n;
    return 2 * cell + (i % 4 != 0 && i % 4 != 3 - axis);
  }
  // Needs no lists: only atoms whose sites are within the first six shells can be within the cutoff.
  Vec lattice_force(int i) const {
    const int p0 = site(i, 0) + 2 * n, q0 = site(i, 1) + 2 * n, r0 = site(i, 2) + 2 * n;
    Vec sum{};
    for (int c = -3; c <= 3; ++c) for (int b = -3; b <= 3; ++b) for (int a = -3; a <= 3; ++a) {
      const int shell = a * a + b * b + c * c;
      if (shell % 2 || shell == 0 || shell > 12) continue;
      const int p = (p0 + a) % (2 * n), q = (q0 + b) % (2 * n), r = (r0 + c) % (2 * n);
      const Vec d = nearest(x[i] - x[4 * ((r / 2 * n + q / 2) * n + p / 2) + q % 2 + 2 * (r % 2)], side);
      const double r2 = squared(d), r8 = r2 * r2 * r2 * r2;
      if (r2 < CUTOFF * CUTOFF) sum = sum + d * (48 * r2 / (r8 * r8) - 24 / r8);
    }
    return sum;
  }
  // Whether `got` is the forces times `factor`.
  bool ok(const Vec* got, double factor) const {
    return each(atoms, [&](size_t i) { return squared(got[i] * (1 / factor) - forces[i]) < 1e-16; });
  }
  // A list of 78, its length, the position, the force, and the velocity twice.
  double bytes() const { return (4. * 79 + 4 * sizeof(Vec)) * atoms; }
};
