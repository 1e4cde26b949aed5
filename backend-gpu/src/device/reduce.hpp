// parallel_reduce, for a reducer that commutes.
//
// Each thread folds its share of a sweep and each block its threads. The blocks post their values, and the last one
// folds them by their numbers, so the order never depends on timing. The workspace has a box for each block, and is
// zero before and after the launch. Shared memory holds a value for each warp.

namespace ek {

struct Folder {
    Code& code;
    const Domain& domain;
    Value& total;

    template <bool PROVEN, u32 N> EK_DEVICE void take(const Point (&points)[N]) {
        Value values[N];
        evaluate<PROVEN>(code, domain, points, values);
        // One by one, not in pairs: a reducer that selects then nearly always keeps the total, and lanes stay in step.
        EK_UNROLL
        for (u32 k = 0; k < N; ++k) combine(code, total, total, values[k]);
    }
};

// Leaves the combination of the first `count` lanes' values in lane 0.
EK_DEVICE void fold_warp(Code& code, Value& value, Value& spare, u32 lane, u32 count) {
    for (u32 half = WARP / 2; half > 0; half /= 2) {
        if (half >= count) continue;
        fetch(spare, value, lesser(lane + half, count - 1));
        if (lane < half && lane + half < count) combine(code, value, value, spare);
    }
}

// Leaves the combination of the block's values in thread 0. The last warp may be short.
EK_DEVICE void fold_block(Code& code, Value& value, Value& spare, u32 thread, u32 threads) {
    Value* of_warps = reinterpret_cast<Value*>(shared_memory());
    const u32 warp = thread / WARP, lane = thread % WARP, warps = (threads + WARP - 1) / WARP;
    fold_warp(code, value, spare, lane, lesser(WARP, threads - warp * WARP));
    if (warps == 1) return;
    if (lane == 0) of_warps[warp] = value;
    barrier();
    if (warp != 0) return;
    if (lane < warps) value = of_warps[lane];
    fold_warp(code, value, spare, lane, warps);
}

EK_DEVICE void run(Code& code, const Launch& launch, const Domain& domain) {
    Value total, spare;
    set_identity(code, total);
    Folder folder{code, domain, total};
    sweep(domain, folder);

    const Dim size = block_size(), at = block_index(), grid = grid_size();
    const u32 thread = thread_number(), threads = size.x * size.y * size.z, blocks = grid.x * grid.y * grid.z;
    fold_block(code, total, spare, thread, threads);
    if (blocks > 1) {
        const auto box = [&](u64 block) { return static_cast<u64*>(launch.workspace) + block * VALUE_WORDS; };
        const u32 own = at.x + grid.x * (at.y + grid.y * at.z);
        if (thread == 0) post(box(own), total);
        if (own != blocks - 1) return;
        barrier();
        set_identity(code, total);
        EK_NO_UNROLL
        for (u64 block = thread; block < blocks; block += threads) {
            collect(spare, box(block));
            for (u32 k = 0; k < VALUE_WORDS; ++k) store_relaxed(box(block) + k, u64(0));
            combine(code, total, total, spare);
        }
        fold_block(code, total, spare, thread, threads);
    }
    if (thread == 0) deliver(launch, total);
}

}  // namespace ek
