// parallel_reduce over teams, in the league's order. It leaves shared memory to scratch.
//
// Each block takes `domain.groups` teams in a row, and its leader folds their values. The block that finishes last
// combines the blocks' values as a balanced tree. In reproducible mode a block's share is a power of two, and is also
// combined as a tree. The workspace holds a value for each block, and then in that mode each block's spine.

namespace ek {

// Adds the value of a block's `count`th team to its complete subtrees, one for each set bit of the count before.
EK_DEVICE void grow_spine(Code& code, Value* spine, u64 count, Value& value) {
    u32 height = 0;
    for (; (count >> height & 1) == 0; ++height) combine(code, value, spine[height], value);
    spine[height] = value;
}

EK_DEVICE void fold_spine(Code& code, const Value* spine, u64 count, Value& total) {
    bool first = true;
    for (u32 height = 0; count != 0; count >>= 1, ++height) {
        if ((count & 1) == 0) continue;
        if (first) {
            total = spine[height];
        } else {
            combine(code, total, spine[height], total);
        }
        first = false;
    }
}

EK_DEVICE void run(Code& code, const Launch& launch, const Domain& domain) {
    const u32 block = block_index().x, blocks = grid_size().x;
    const u64 first = block * domain.groups, count = lesser(domain.groups, domain.size - first);
    const bool leads = team_leads(CREW_TEAM);
    Value* of_blocks = static_cast<Value*>(launch.workspace);
    Value* spine = of_blocks + blocks + (IN_ORDER ? block * u64(64 - leading_zeros(domain.groups)) : 0);
    Value total;
    set_identity(code, total);
    EK_NO_UNROLL
    for (u64 done = 0; done < count; ++done) {
        Output output;
        Index index;
        const bool succeeded = run_team(code, domain, Position(first + done), output, index);
        if (leads) {
            Value value;
            if (!succeeded || !code.lift(value.inner, output, index)) set_identity(code, value);
            if constexpr (IN_ORDER) {
                grow_spine(code, spine, done + 1, value);
            } else {
                combine(code, total, total, value);
            }
        }
        barrier();
    }
    bool last = false;
    if (leads) {
        if constexpr (IN_ORDER) fold_spine(code, spine, count, total);
        of_blocks[block] = total;
        fence_device();
        last = atomic_add(&launch.status->finished, 1u) == blocks - 1;
        if (last) {
            store_relaxed(&launch.status->finished, 0u);
            fence_device();
        }
    }
    if (!barrier_or(last)) return;
    EK_NO_UNROLL
    for (u64 half = 1; half < blocks; half *= 2) {
        EK_NO_UNROLL
        for (u64 at = 2 * half * team_lane(); at + half < blocks; at += 2 * half * TEAM_LANES) {
            combine(code, of_blocks[at], of_blocks[at], of_blocks[at + half]);
        }
        barrier();
    }
    if (leads) deliver(launch, of_blocks[0]);
}

}  // namespace ek
