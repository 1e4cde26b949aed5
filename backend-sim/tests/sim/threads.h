struct Pair { u32 a, b; f64 c; };

// Every thread writes what it knows of its place, and of parameters of different sizes.
EK_KERNEL(256) void places(u64* out, Pair pair, u64 last) {
    const Dim t = thread_index(), n = block_size(), b = block_index(), g = grid_size();
    const u64 block = b.x + g.x * (b.y + g.y * b.z), thread = t.x + n.x * (t.y + n.y * t.z);
    out[block * n.x * n.y * n.z + thread] += 1000 * block + thread + pair.a * pair.b + u64(pair.c) + last;
}
EK_EXPORT(places)

EK_DEVICE u64 shuffle64(u64 value, u32 lane) {
    const u64 low = shuffle(u32(value), lane, WARP);
    return low | u64(shuffle(u32(value >> 32), lane, WARP)) << 32;
}

// Shuffles within warps, shared memory across them, and the last block to finish adds up the rest.
EK_KERNEL(256) void sum(const u64* in, u64 n, u64* out) {
    const u32 me = thread_index().x, threads = block_size().x, blocks = grid_size().x;
    u64* warps = reinterpret_cast<u64*>(shared_memory());
    u64 total = 0;
    for (u64 i = block_index().x * threads + me; i < n; i += blocks * threads) total += in[i];
    for (u32 step = WARP / 2; step; step /= 2) total += shuffle64(total, me ^ step);
    if (me % WARP == 0) warps[me / WARP] = total;
    barrier();
    if (me == 0) {
        for (u32 w = 1; w < threads / WARP; ++w) total += warps[w];
        store_relaxed(out + 2 + block_index().x, total);
        fence_device();
    }
    if (barrier_or(me == 0 && atomic_add(out + 1, 1) == blocks - 1))
        for (u32 b = me; b < blocks; b += threads) atomic_add(out, load_relaxed(out + 2 + b));
}
EK_EXPORT(sum)

// A one-pass exclusive scan. A tile's state is its sum times 4, plus 1, or its inclusive prefix times 4, plus 2.
// `seen` counts the waits for an earlier tile, and the steps past one.
EK_KERNEL(64) void scan(u64* data, u64* state, u64* seen) {
    const u32 me = thread_index().x, tile = block_index().x;
    u64* shared = reinterpret_cast<u64*>(shared_memory());
    shared[me] = data[64 * tile + me];
    barrier();
    u64 before = 0;
    for (u32 i = 0; i < me; ++i) before += shared[i];
    if (me == 63) store_relaxed(state + tile, 4 * (before + shared[me]) + 1);
    barrier();
    if (me == 63) {
        u64 prefix = 0;
        for (u32 other = tile; other-- > 0; atomic_add(seen + 1, 1)) {
            u64 found;
            for (; (found = load_relaxed(state + other)) == 0; pause()) atomic_add(seen, 1);
            prefix += found / 4;
            if (found & 2) break;
        }
        store_relaxed(state + tile, 4 * (prefix + before + shared[me]) + 2);
        shared[64] = prefix;
    }
    barrier();
    data[64 * tile + me] = shared[64] + before;
}
EK_EXPORT(scan)

// The holder of the lock gives way in the middle of an update.
EK_KERNEL(64) void locked(u64* lock) {
    while (atomic_cas(lock, 0, 1) != 0) pause();
    const u64 count = lock[1];
    pause();
    lock[1] = count + 1;
    store_relaxed(lock, 0);
}
EK_EXPORT(locked)

EK_KERNEL(256) void short_warp(u64* out) {
    out[2 * thread_index().x] = ballot(true, WARP);
    out[2 * thread_index().x + 1] = shuffle(7, 5, WARP);
}
EK_EXPORT(short_warp)

// Each thread reads its neighbour's store, with no barrier between.
EK_KERNEL(2) void unsynchronised(u64* out) {
    u64* shared = reinterpret_cast<u64*>(shared_memory());
    if (thread_index().x == 0) shared[0] = 1;
    else out[block_index().x] = shared[0];
}
EK_EXPORT(unsynchronised)

EK_KERNEL(1) void big_frame(u64* out) {
    volatile u64 local[60000];
    for (u64 i = 0; i < 60000; ++i) local[i] = i;
    barrier();
    *out = local[0] + local[59999];
}
EK_EXPORT(big_frame)
