// The HIP half of the dialect. It follows vendor_common.h, and EK_WAVEFRONT is 32 or 64.
//
// The float atomics of that header are HIP's safe ones, which are a compare-and-swap loop on gfx90a. Its
// instruction for them, unsafeAtomicAdd, silently does nothing in page-locked and unified memory.

#define EK_COLD __device__ __attribute__((noinline))

namespace ek {

constexpr u32 WARP = EK_WAVEFRONT;
#ifdef __AMDGCN_WAVEFRONT_SIZE__
static_assert(WARP == __AMDGCN_WAVEFRONT_SIZE__, "the compiler assumes another wavefront width");
#endif

// Lanes run in lockstep, so this only keeps accesses to memory from moving across it.
EK_DEVICE void group_barrier(u32 width) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

EK_DEVICE u32 shuffle(u32 value, u32 lane, u32 width) { return __shfl(value, lane & (width - 1), width); }

EK_DEVICE u64 ballot(bool value, u32 width) {
    const u32 group_start = __lane_id() & (WARP - width);
    return (__ballot(value) >> group_start) & (~0ull >> (64 - width));
}

EK_DEVICE bool any_in_step(bool value) { return __any(value); }

EK_DEVICE void pause() { __builtin_amdgcn_s_sleep(1); }

EK_DEVICE bool opaque(bool value) { return value; }

// System scope, so that the host can poll a flag in page-locked memory.
#define EK_RELAXED(T)                                                                 \
    EK_DEVICE T load_relaxed(const T* place) {                                        \
        return __hip_atomic_load(place, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_SYSTEM); \
    }                                                                                 \
    EK_DEVICE void store_relaxed(T* place, T value) {                                 \
        __hip_atomic_store(place, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_SYSTEM); \
    }
EK_RELAXED(u8)
EK_RELAXED(u16)
EK_RELAXED(u32)
EK_RELAXED(u64)
#undef EK_RELAXED

}  // namespace ek
