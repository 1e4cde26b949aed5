// Kernels that between them use all of a dialect. Defining ONLY_<name> selects one.

#ifdef ONLY_axpy
struct Vectors {
    ek::f64* y;
    const ek::f64* __restrict__ x;
};

EK_KERNEL(256) void axpy(Vectors v, ek::f64 a, ek::u64 n) {
    const ek::u64 stride = ek::u64(ek::grid_size().x) * ek::block_size().x;
    EK_NO_UNROLL
    for (ek::u64 i = ek::block_index().x * ek::block_size().x + ek::thread_index().x; i < n; i += stride) {
        v.y[i] += a * v.x[i];
    }
}
EK_EXPORT(axpy)
#endif

#ifdef ONLY_groups
// One block of 8 x 16 threads. Odd groups take a branch of their own.
EK_KERNEL(128) void groups(ek::u64* out, ek::u64 width) {
    const ek::u32 me = ek::thread_index().x + ek::block_size().x * ek::thread_index().y;
    ek::u32* shared = reinterpret_cast<ek::u32*>(ek::shared_memory());
    if (me / width % 2) {
        shared[me] = 1000 + me;
        ek::group_barrier(width);
        out[4 * me] = shared[me ^ (width - 1)];
    } else {
        out[4 * me] = ek::shuffle(me, me + 1, width);
    }
    out[4 * me + 1] = ek::ballot(me % 3 == 0, width);
    const bool one = ek::barrier_or(me == 77);
    out[4 * me + 2] = one + 2 * ek::barrier_or(false);
    out[4 * me + 3] = ek::WARP;
}
EK_EXPORT(groups)
#endif

#ifdef ONLY_fill_shared
EK_KERNEL(256) void fill_shared(ek::u64* sum, ek::u64 words) {
    const ek::u32 me = ek::thread_index().x;
    ek::u64* shared = reinterpret_cast<ek::u64*>(ek::shared_memory());
    for (ek::u64 i = me; i < words; i += 256) shared[i] = i;
    ek::barrier();
    ek::u64 mine = reinterpret_cast<ek::u64>(shared) % 16;
    for (ek::u64 i = 255 - me; i < words; i += 256) mine += shared[i];
    ek::atomic_add(sum, mine);
}
EK_EXPORT(fill_shared)
#endif

#ifdef ONLY_atomics
template <class T>
EK_DEVICE T* at(ek::u64* word) {
    return reinterpret_cast<T*>(word);
}

template <class T, class Signed>
EK_DEVICE void integers(ek::u64* out, T me) {
    ek::atomic_add(at<T>(out), me);
    ek::atomic_or(at<T>(out + 1), T(T(1) << me % 20));
    ek::atomic_xor(at<T>(out + 2), T(me + 1));
    ek::atomic_and(at<T>(out + 3), T(~(T(1) << me % 20)));
    ek::atomic_max(at<T>(out + 4), me);
    ek::atomic_min(at<T>(out + 5), T(me + 5));
    ek::atomic_max(at<Signed>(out + 6), Signed(Signed(me) - 100));
    ek::atomic_min(at<Signed>(out + 7), Signed(Signed(me) - 100));
    ek::atomic_add(at<T>(out + 8), ek::atomic_swap(at<T>(out + 9), T(1)));
    for (T old = 0, found; (found = ek::atomic_cas(at<T>(out + 10), old, T(old + 2))) != old;) old = found;
}

EK_KERNEL(64) void atomics(ek::u64* out) {
    const ek::u32 me = ek::block_index().x * 64 + ek::thread_index().x;
    integers<ek::u32, ek::i32>(out, me);
    integers<ek::u64, ek::i64>(out + 11, me);
    ek::atomic_add(at<ek::f64>(out + 22), 0.5);
    ek::atomic_add(at<ek::f32>(out + 23), 0.5f);
    ek::atomic_add(at<ek::f32>(out + 24), me % 2 ? 0x1p-149f : 0.0f);
}
EK_EXPORT(atomics)
#endif

#ifdef ONLY_relay
// Each block waits for the one before it, and adds one to its value.
template <class T>
EK_DEVICE void pass_on(ek::u64* from, ek::u64* to) {
    ek::store_relaxed(reinterpret_cast<T*>(to), T(ek::load_relaxed(reinterpret_cast<const T*>(from)) + 1));
}

EK_KERNEL(1) void relay(ek::u64* out) {
    ek::u64* before = out + 4 * ek::block_index().x;
    while (ek::load_relaxed(before) == 0) ek::pause();
    ek::fence_device();
    pass_on<ek::u8>(before + 1, before + 5);
    pass_on<ek::u16>(before + 2, before + 6);
    pass_on<ek::u32>(before + 3, before + 7);
    ek::fence_system();
    pass_on<ek::u64>(before, before + 4);
}
EK_EXPORT(relay)
#endif

#ifdef ONLY_arithmetic
EK_COLD ek::f32 quotient(ek::f32 a, ek::f32 b) { return a / b; }

// Each thread turns four words into ten.
EK_KERNEL(64) void arithmetic(const ek::u64* in, ek::u64* out) {
    in += 4 * ek::thread_index().x;
    out += 10 * ek::thread_index().x;
    ek::f32 x[3];
    EK_UNROLL
    for (int i = 0; i < 3; ++i) memcpy(x + i, in + i, 4);
    const ek::f32 results[4] = {x[0] * x[1] + x[2], quotient(x[0], x[1]), sqrtf(x[0]), fmaf(x[0], x[1], x[2])};
    for (int i = 0; i < 4; ++i) memcpy(out + i, results + i, 4);
    out[4] = ek::count_ones(in[3]);
    out[5] = ek::leading_zeros(in[3]);
    out[6] = ek::reverse_bits(in[3]);
    out[7] = ek::multiply_high(in[3], ~in[3]);
    const ek::f64 d = x[0], wide[2] = {d / 3 * d + x[2], sqrt(d)};
    memcpy(out + 8, wide, 16);
}
EK_EXPORT(arithmetic)
#endif

#ifdef ONLY_library
EK_KERNEL(1) void library(ek::f64* x) {
    if (x[0] < 0) printf("%s %f\n", "negative", x[0]);
    x[0] = erf(x[0]) + tgamma(x[1]) + expf(x[2]) + pow(x[1], 2.0);
}
EK_EXPORT(library)
#endif
