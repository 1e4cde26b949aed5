// The balanced tree over neighbouring items, which reproducible mode prescribes, at each level of a GPU.
//
// `sweep_up` leaves in place k the largest subtree that ends there, and so the root in the last place. Only the first
// `count` places have values: a missing right half is skipped. The combination of everything before place k is then
// a fold over one subtree for each set bit of k.

namespace ek {

// Makes `right` the parent of the two.
EK_DEVICE void join(Code& code, const Value& left, Value& right, bool right_is_there) {
    if (right_is_there) {
        combine(code, right, left, right);
    } else {
        right = left;
    }
}

// Over the items of one thread.
EK_DEVICE void sweep_up(Code& code, Value (&nodes)[ITEMS], u32 count) {
    EK_UNROLL
    for (u32 half = 1; half < ITEMS; half *= 2) {
        EK_UNROLL
        for (u32 k = 0; k < ITEMS; ++k) {
            if ((k + 1) % (2 * half) != 0) continue;
            join(code, nodes[k - half], nodes[k], k + 1 - half < count);
        }
    }
}

// Fills in `before`, whose first place is given.
EK_DEVICE void sweep_down(Code& code, const Value (&nodes)[ITEMS], u32 count, Value (&before)[ITEMS]) {
    EK_UNROLL
    for (u32 k = 1; k < ITEMS; ++k) {
        before[k] = before[k & (k - 1)];
        if (k < count) combine(code, before[k], before[k], nodes[k - 1]);
    }
}

// Over the first `width` lanes of a warp, all of which calls it.
EK_DEVICE void sweep_up_lanes(Code& code, Value& node, u32 lane, u32 width, u32 count) {
    for (u32 half = 1; half < width; half *= 2) {
        Value left;
        fetch(left, node, lane - half);
        if (((lane + 1) & (2 * half - 1)) == 0) join(code, left, node, lane + 1 - half < count);
    }
}

// Adds the lanes before lane `place` to `before`.
EK_DEVICE void sweep_down_lanes(Code& code, const Value& node, u32 place, u32 width, Value& before) {
    for (u32 half = width / 2; half > 0; half /= 2) {
        Value left;
        fetch(left, node, (place & ~(2 * half - 1)) + half - 1);
        if (place & half) combine(code, before, before, left);
    }
}

// The tree over the tiles, in zeroed device memory. Level 0 has a box for each tile, and each further level one for
// every WARP boxes of the level below. A tile waits only for what earlier tiles post without waiting for it.
struct Ledger {
    u64* boxes;
    Position tiles;

    EK_DEVICE static u32 level_bits() { return WARP == 64 ? 6 : 5; }

    // A level is named by how far a tile's number is shifted to give its box.
    EK_DEVICE u64* box(u32 shift, Position number) const {
        for (u32 below = 0; below < shift; below += level_bits()) number += tiles >> below;
        return boxes + u64(number) * VALUE_WORDS;
    }

    // Gives each lane one of the boxes that precede box `number` under the same parent.
    EK_DEVICE void collect_siblings(u32 shift, Position number, u32 lane, Value& node) const {
        const u32 place = number % WARP;
        if (lane < place) collect(node, box(shift, number - place + lane));
    }

    // Posts a tile's value, and that of every span of tiles that it completes. The last tile is left with the total.
    EK_DEVICE void close(Code& code, Position tile, u32 lane, Value& value) const {
        const bool last = tile + 1 == tiles;
        EK_NO_UNROLL
        for (u32 shift = 0;; shift += level_bits(), tile /= WARP) {
            const u32 place = tile % WARP;
            if (last && tile == 0) return;
            if (!last && place != WARP - 1) {
                // Nobody reads the last box under a parent, so this is the only one to post.
                if (lane == 0) post(box(shift, tile), value);
                return;
            }
            collect_siblings(shift, tile, lane, value);
            sweep_up_lanes(code, value, lane, WARP, place + 1);
            fetch(value, value, WARP - 1);
        }
    }

    // The look-back: the combination of all the tiles before this one.
    EK_DEVICE void look_back(Code& code, Position tile, u32 lane, Value& sum) const {
        set_identity(code, sum);
        u32 shift = 0;
        while ((tile >> shift) >= WARP) shift += level_bits();
        EK_NO_UNROLL
        for (;; shift -= level_bits()) {
            const u32 place = (tile >> shift) % WARP;
            if (place != 0) {
                Value node = sum;
                collect_siblings(shift, tile >> shift, lane, node);
                sweep_up_lanes(code, node, lane, WARP, place);
                sweep_down_lanes(code, node, place, WARP, sum);
            }
            if (shift == 0) return;
        }
    }
};

}  // namespace ek
