// `report` holds the number of conflicts, and the two items of the last one.
struct Probe {
    u64* report;
    u64* data;
    u64* flags;
    u64 item;

    EK_DEVICE void begin(u64 next) { track_item(item = next); }
    EK_DEVICE void touch(const void* address, u32 bytes, bool write) {
        u64 other;
        if (!track_access(address, bytes, write, &other)) return;
        ++report[0];
        report[1] = item < other ? item : other;
        report[2] = item < other ? other : item;
    }
    EK_DEVICE void read(u64 index) { touch(data + index, 8, false); }
    EK_DEVICE void write(u64 index) { touch(data + index, 8, true); }

    // `how` is 0 for a relaxed operation, 1 for a release or an acquire, 2 for a fence, 3 for the wrong atomic.
    EK_DEVICE void signal(u64 flag, u64 how) {
        if (how == 2) track_release(nullptr);
        if (how % 2) track_release(flags + flag + how / 2);
        else track_atomic(flags + flag, true);
        atomic_add(flags + flag, 1);
    }
    EK_DEVICE void await(u64 flag, u64 count, u64 how) {
        while (load_relaxed(flags + flag) < count) pause();
        if (how == 1) track_acquire(flags + flag);
        else track_atomic(flags + flag, false);
        if (how == 2) track_acquire(nullptr);
    }
};

EK_DEVICE u64 global_thread() { return block_index().x * block_size().x + thread_index().x; }

// Item i touches `accesses[3 * i + 1]` bytes at offset `accesses[3 * i]`, and writes if `accesses[3 * i + 2]`.
EK_KERNEL(256) void listed(Probe p, const u64* accesses, u64 n) {
    for (u64 i = global_thread(); i < n; i += grid_size().x * block_size().x) {
        p.begin(i);
        for (int again = 0; again < 2 && p.report[0] == 0; ++again)
            p.touch(reinterpret_cast<u8*>(p.data) + accesses[3 * i], accesses[3 * i + 1], accesses[3 * i + 2]);
    }
}
EK_EXPORT(listed)

// Item 0 writes and signals, each later item passes the signal on, and the last one reads.
EK_KERNEL(64) void message(Probe p, u64 release, u64 acquire, u64 late) {
    const u64 me = global_thread(), last = grid_size().x * block_size().x - 1;
    p.begin(me);
    if (me == 0 && !late) p.write(0);
    if (me > 0) p.await(2 * me, 1, acquire);
    if (me == last) p.read(0);
    p.signal(2 * me + 2, release);
    if (me == 0 && late) p.write(0);
}
EK_EXPORT(message)

// Every item writes its element and counts itself in. The last then reads them all, and writes what all read.
EK_KERNEL(256) void gather(Probe p, u64 forgetful) {
    const u64 me = global_thread(), n = grid_size().x * block_size().x;
    p.begin(me);
    p.write(me);
    p.read(n);
    p.signal(0, me != forgetful);
    if (me != n - 1) return;
    p.await(0, n, 1);
    for (u64 i = 0; i < n; ++i) p.read(i);
    p.write(n);
}
EK_EXPORT(gather)

// Two loops of a team over `base`, with `meeting` between: nothing, a barrier, a shuffle or a group's barrier.
EK_KERNEL(64) void phases(Probe p, u64 meeting, u64 distance, u64 in_shared) {
    const u64 me = thread_index().x, team = block_index().x;
    if (in_shared) p.data = reinterpret_cast<u64*>(shared_memory());
    for (u64 i = me; i < 128; i += 64) p.begin(1000 * team + i), p.write(i);
    if (meeting == 1) barrier();
    if (meeting == 2) shuffle(0, 0, 8);
    if (meeting == 3) group_barrier(8);
    for (u64 i = me; i < 128; i += 64) p.begin(1000 * team + 128 + i), p.read(i ^ distance);
}
EK_EXPORT(phases)

// What one thread acquires, a barrier shares with its block.
EK_KERNEL(64) void relayed(Probe p) {
    const u64 me = thread_index().x, block = block_index().x;
    p.begin(global_thread());
    if (me == 0) p.await(0, block, 1);
    barrier();
    p.write((me + block) % 64);
    barrier();
    if (me == 7) p.signal(0, 1);
}
EK_EXPORT(relayed)

// Each item takes a lock to write one element.
EK_KERNEL(64) void guarded(Probe p, u64 n, u64 ordered) {
    for (u64 i = global_thread(); i < n; i += grid_size().x * block_size().x) {
        p.begin(i);
        while (atomic_cas(p.flags, 0, 1) != 0) pause();
        if (ordered) track_acquire(p.flags);
        p.write(i % 3);
        track_release(p.flags);
        store_relaxed(p.flags, 0);
    }
}
EK_EXPORT(guarded)
