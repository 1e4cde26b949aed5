// Deals the items out to the grid's threads, for patterns that may take them in any order.
//
// The three innermost axes lie along x, y and z, and any others share z. The outermost of the three is marched: a
// slot along it is a group of ITEMS items, SPACING positions apart, and the items that make no whole group have a
// slot each. The spacing is a constant, so the compiler can tell a group's elements apart and load them together.
//
// Generated code defines ITEMS, SPACING, TWO_COPIES and STRIDES, which is false if the grid covers every slot.

namespace ek {

constexpr u32 DIMENSIONS = RANK < 3 ? RANK : 3;
constexpr u32 MARCHED = DIMENSIONS - 1;

// One thread's slots along one dimension. The grid has fewer than 2^32 threads.
struct Stride {
    Position at, step, end;

    EK_DEVICE bool more() const { return at < end; }
    // Not `at += step`, which could wrap.
    EK_DEVICE void advance() { at = STRIDES && end - at > step ? at + step : end; }
};

template <u32 D> EK_DEVICE u32 along(Dim dim) { return D == 0 ? dim.x : D == 1 ? dim.y : dim.z; }

template <u32 D> EK_DEVICE Stride stride(const Domain& domain) {
    if constexpr (D >= DIMENSIONS) {
        return {0, 1, 1};
    } else {
        const u32 threads = along<D>(block_size());
        return {along<D>(block_index()) * threads + along<D>(thread_index()), along<D>(grid_size()) * threads,
                Position(D == MARCHED ? domain.size : domain.axes[D].slots)};
    }
}

template <class Visitor>
EK_DEVICE void visit_slot(const Domain& domain, const Position (&slots)[3], Visitor& visitor) {
    Point first;
    EK_UNROLL
    for (u32 a = 0; a < DIMENSIONS; ++a) first.at[a] = index_at(domain.axes[a], slots[a]);
    Position slot = slots[MARCHED];
    if constexpr (RANK > 3) {
        Position outer = slot;
        slot = divide(outer, domain.axes[MARCHED]);
        locate(domain, 3, outer, first);
    }
    const Position groups = Position(domain.groups);
    const bool whole = ITEMS == 1 || slot < groups;
    const Position passed = whole ? slot - slot % SPACING : groups;
    first.at[MARCHED] = index_at(domain.axes[MARCHED], slot + passed * (ITEMS - 1));

    if constexpr (TWO_COPIES) {
        const Point last = moved(domain, first, MARCHED, (ITEMS - 1) * SPACING);
        if (whole & is_proven(domain, first) & is_proven(domain, last)) {
            Point group[ITEMS];
            EK_UNROLL
            for (u32 k = 0; k < ITEMS; ++k) group[k] = moved(domain, first, MARCHED, k * SPACING);
            return visitor.template take<true>(group);
        }
    }
    EK_NO_UNROLL
    for (u32 k = 0; k < (whole ? ITEMS : 1); ++k) {
        const Point single[1] = {moved(domain, first, MARCHED, k * SPACING)};
        visitor.template take<false>(single);
    }
}

// Calls `visitor.take<PROVEN>(points)` for each of the caller's items, a few at a time.
template <class Visitor> EK_DEVICE void sweep(const Domain& domain, Visitor& visitor) {
    EK_NO_UNROLL
    for (Stride z = stride<2>(domain); z.more(); z.advance()) {
        EK_NO_UNROLL
        for (Stride y = stride<1>(domain); y.more(); y.advance()) {
            EK_NO_UNROLL
            for (Stride x = stride<0>(domain); x.more(); x.advance()) {
                const Position slots[3] = {x.at, y.at, z.at};
                visit_slot(domain, slots, visitor);
            }
        }
    }
}

}  // namespace ek
