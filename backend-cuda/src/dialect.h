// The CUDA half of the dialect, for compute capability 7.0 and later. It follows vendor_common.h.

#define EK_COLD __device__ __noinline__

namespace ek {

constexpr u32 WARP = 32;

namespace cuda {

// The first lane of the caller's group.
EK_DEVICE u32 group_start(u32 width) {
    u32 lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    return lane & (WARP - width);
}

// Naming only the group lets the other groups of the warp be elsewhere in the program.
EK_DEVICE u32 group_mask(u32 width) { return (0xffffffffu >> (WARP - width)) << group_start(width); }

}  // namespace cuda

EK_DEVICE void group_barrier(u32 width) { __syncwarp(cuda::group_mask(width)); }

EK_DEVICE u32 shuffle(u32 value, u32 lane, u32 width) {
    return __shfl_sync(cuda::group_mask(width), value, lane & (width - 1), width);
}

EK_DEVICE u64 ballot(bool value, u32 width) {
    const u32 mask = cuda::group_mask(width);
    return (__ballot_sync(mask, value) & mask) >> cuda::group_start(width);
}

// Lanes are scheduled apart, so one that spins cannot hold up another.
EK_DEVICE bool any_in_step(bool value) { return value; }

EK_DEVICE void pause() { __nanosleep(20); }

// NVRTC 12.1 to 13.5, for sm_90 and earlier, runs only the first round of
//     for (unsigned j = 0; j < n; ++j) { if (m + j < m) return; out[j] = 1; }
// Empty assembly keeps the comparison from its loop analysis, and leaves no instruction.
EK_DEVICE bool opaque(bool value) {
    u32 word = value;
    asm("" : "+r"(word));
    return word != 0;
}

// PTX gives a volatile access the meaning of a relaxed one at system scope. Unlike inline assembly, it lets the
// compiler see which memory a pointer is in.
#define EK_RELAXED(T)                                                                          \
    EK_DEVICE T load_relaxed(const T* place) { return *static_cast<const volatile T*>(place); } \
    EK_DEVICE void store_relaxed(T* place, T value) { *static_cast<volatile T*>(place) = value; }
EK_RELAXED(u8)
EK_RELAXED(u16)
EK_RELAXED(u32)
EK_RELAXED(u64)
#undef EK_RELAXED

}  // namespace ek
