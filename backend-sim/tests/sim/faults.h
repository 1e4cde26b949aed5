EK_KERNEL(64) void diverge(u64 how, u64* flag) {
    const u32 me = thread_index().x;
    if (how == 0 && me != 5) barrier();
    if (how == 1 && me < 9) barrier();
    if (how == 1 && me >= 9) barrier();
    if (how == 2 && me != 3) shuffle(me, 0, 4);
    if (how == 3) me == 1 ? barrier() : group_barrier(8);
    if (how == 4) me == 1 ? ballot(true, 4) : shuffle(me, 0, 4);
    if (how == 5) me == 1 ? group_barrier(2) : group_barrier(4);
    if (how == 6) group_barrier(2 * WARP);
    if (how == 7) shuffle(me, 0, 3);
    if (how == 8 && me == 0) group_barrier(2);
    if (how == 8 && me == 9) while (load_relaxed(flag) == 0) pause();
    if (how == 9) shared_memory()[me] = 0;
}
EK_EXPORT(diverge)

EK_DEVICE i32 falls_off(i32 x) { if (x == 0) return 0; }

// `one` is 1, which the compiler must not know.
EK_KERNEL(1) void misbehave(u64 how, u64 one, u8* memory) {
    const i32 least = -2147483647 - 1, unit = i32(one);
    i32 array[2] = {};
    volatile i64 result;
    if (how == 1) result = 2147483647 + unit;
    if (how == 2) result = least - unit;
    if (how == 3) result = 65536 * unit * (65536 * unit);
    if (how == 4) { const i32 x = least * unit; result = -x; }
    if (how == 5) result = unit / (unit - 1);
    if (how == 6) result = 1u << 32 * unit;
    if (how == 7) result = array[3 * unit];
    if (how == 8) result = i32(1e20 * unit);
    if (how == 9) result = *reinterpret_cast<bool*>(memory);
    if (how == 10) result = *reinterpret_cast<u64*>(memory + 1);
    if (how == 11) result = falls_off(unit);
    if (how == 12) __builtin_unreachable();
    if (how == 13) result = __builtin_clz(unit - 1);
    if (how == 14) result = i64(memory - i64(one << 62));
    result = (0u - unit) * 3u + i64(1.0 / (unit - 1) > 0);
}
EK_EXPORT(misbehave)

EK_KERNEL(1) void greet(u64 n) { printf("hello %llu %.1f\n", n, 0.5f); }
EK_EXPORT(greet)
