
// What the HIP dialect needs of hipRTC, written in the simulator's dialect, which is in `namespace simulator`.

#undef EK_TRACKS_RACES
#undef EK_DEVICE
#undef EK_COLD
#undef EK_UNROLL
#undef EK_NO_UNROLL

#define __device__
#define __forceinline__ inline

#define threadIdx simulator::thread_index()
#define blockDim simulator::block_size()
#define blockIdx simulator::block_index()
#define gridDim simulator::grid_size()

// The dialect's declaration of this array becomes one of the function.
#define __shared__
#define ek_dynamic_shared (*mock_shared())
inline unsigned char (*mock_shared())[] { return reinterpret_cast<unsigned char (*)[]>(simulator::shared_memory()); }

#define __syncthreads simulator::barrier
#define __syncthreads_or simulator::barrier_or
#define __threadfence simulator::fence_device
#define __threadfence_system simulator::fence_system
#define __builtin_amdgcn_fence(order, scope) __atomic_signal_fence(__ATOMIC_SEQ_CST)
#define __builtin_amdgcn_s_sleep(time) simulator::pause()

inline unsigned __lane_id() {
    return (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % simulator::WARP;
}

// The other groups of the wavefront all vote yes, so that a wrong shift or mask shows.
inline unsigned long long mock_ballot(bool vote, unsigned width) {
    const unsigned start = __lane_id() / width * width;
    const unsigned long long group = ~0ull >> (64 - width) << start, all = ~0ull >> (64 - simulator::WARP);
    return simulator::ballot(vote, width) << start | (all & ~group);
}

// Hardware knows which lanes are active. The simulator must be told, so these take the caller's `width`.
#define __ballot(vote) mock_ballot(vote, width)
#define __builtin_amdgcn_wave_barrier() simulator::group_barrier(width)
#define __any simulator::any_in_step
#define __shfl simulator::shuffle

#define __hip_atomic_load(place, order, scope) simulator::load_relaxed(place)
#define __hip_atomic_store(place, value, order, scope) simulator::store_relaxed(place, value)
#define atomicCAS simulator::atomic_cas
#define atomicExch simulator::atomic_swap
#define atomicAnd simulator::atomic_and
#define atomicOr simulator::atomic_or
#define atomicXor simulator::atomic_xor
#define atomicMin simulator::atomic_min
#define atomicMax simulator::atomic_max

#define __float_as_uint(value) __builtin_bit_cast(unsigned, value)
#define __uint_as_float(bits) __builtin_bit_cast(float, bits)

template <class T>
T atomicAdd(T* place, T value) {
    return simulator::atomic_add(place, value);
}

// Like the hardware's, it loses a subnormal value.
inline float atomicAdd(float* place, float value) {
    return simulator::atomic_add(place, fabsf(value) < 0x1p-126f ? 0.0f : value);
}

#define __popcll simulator::count_ones
#define __clzll __builtin_clzll
#define __brevll simulator::reverse_bits
#define __umul64hi simulator::multiply_high
