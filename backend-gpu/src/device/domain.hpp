// The items of a launch. Axes are in loop order, the innermost first.
//
// Generated code defines RANK, STEPPED, LISTED, NARROW, Position, Index and make_index.

namespace ek {

struct Axis {
    u64 start, step;
    // The proven indices are those less than `proven_span` past `proven_start`.
    u64 proven_start, proven_span;
    u64 count;
    // What the axis is divided into: its positions, or along the marched axis of a sweep, fewer.
    u64 slots;
    // What `divide` multiplies and shifts by.
    u64 multiplier;
    u32 first_shift, last_shift;
};

struct Domain {
    Axis axes[RANK];
    const u64* list;
    // For a sweep, the slots along its last dimension. For tiles, the items.
    u64 size;
    // For a sweep, how many slots along the marched axis hold a whole group of items. For tiles, their number.
    u64 groups;
};

// An item: its index along each axis, or its position in a list.
struct Point {
    u64 at[RANK];
};

// Tells the compiler what the host has checked, so that it can compare and multiply in 32 bits.
EK_DEVICE u64 narrowed(u64 value) { return NARROW ? u32(value) & 0x7fffffffu : value; }

EK_DEVICE u64 step_of(const Axis& axis) { return STEPPED ? narrowed(axis.step) : 1; }

EK_DEVICE u64 index_at(const Axis& axis, Position position) {
    return narrowed(Position(axis.start) + position * Position(step_of(axis)));
}

// Divides `number` by the axis's slots and returns the remainder, by Granlund and Montgomery's method.
EK_DEVICE Position divide(Position& number, const Axis& axis) {
    const Position high = Position(multiply_high(axis.multiplier, number));
    const Position quotient = (high + ((number - high) >> axis.first_shift)) >> axis.last_shift;
    const Position remainder = number - quotient * Position(axis.slots);
    number = quotient;
    return remainder;
}

// Sets the axes from `first` outwards, given the item's number among them.
EK_DEVICE void locate(const Domain& domain, u32 first, Position number, Point& point) {
    EK_UNROLL
    for (u32 a = 0; a < RANK; ++a) {
        if (a < first) continue;
        point.at[a] = index_at(domain.axes[a], a + 1 < RANK ? divide(number, domain.axes[a]) : number);
    }
}

// The sum is not narrowed, so that the compiler sees a constant distance between the two items' elements.
EK_DEVICE Point moved(const Domain& domain, Point point, u32 axis, u32 positions) {
    point.at[axis] += positions * step_of(domain.axes[axis]);
    return point;
}

EK_DEVICE bool is_proven(const Domain& domain, const Point& point) {
    bool inside = true;
    EK_UNROLL
    for (u32 a = 0; a < RANK; ++a) {
        const Axis& axis = domain.axes[a];
        inside &= Position(point.at[a] - axis.proven_start) < Position(axis.proven_span);
    }
    return inside;
}

EK_DEVICE Index index_of(const Domain& domain, Point point) {
    if constexpr (LISTED) point.at[0] = domain.list[point.at[0]];
    return make_index(point.at);
}

// Where races are tracked, numbers the item that is about to run: in loop order, or by its entry in a list.
EK_DEVICE void begin_item(Worker& worker, const Domain& domain, const Point& point) {
#ifdef EK_TRACKS_RACES
    u64 number = 0;
    for (u32 a = RANK; a-- > 0;) {
        const Axis& axis = domain.axes[a];
        number = number * axis.count + (point.at[a] - axis.start) / axis.step;
    }
    worker.item = LISTED ? domain.list[number] : number;
    track_item(worker.item);
#endif
}

}  // namespace ek
