// The part of a dialect (see dialect.md) that CUDA C++ and HIP C++ spell alike.
// The vendor's header follows, and adds EK_COLD, WARP, the group operations, pause and the relaxed accesses.

#define EK_DEVICE __device__ __forceinline__
#define EK_KERNEL(threads) extern "C" __global__ __launch_bounds__(threads)
#define EK_EXPORT(name)
#define EK_UNROLL _Pragma("unroll")
#define EK_NO_UNROLL _Pragma("unroll 1")

extern __shared__ __attribute__((aligned(16))) unsigned char ek_dynamic_shared[];

namespace ek {

using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;
using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;
using f32 = float;
using f64 = double;

struct Dim {
    u32 x, y, z;
};

EK_DEVICE Dim thread_index() { return {threadIdx.x, threadIdx.y, threadIdx.z}; }
EK_DEVICE Dim block_size() { return {blockDim.x, blockDim.y, blockDim.z}; }
EK_DEVICE Dim block_index() { return {blockIdx.x, blockIdx.y, blockIdx.z}; }
EK_DEVICE Dim grid_size() { return {gridDim.x, gridDim.y, gridDim.z}; }

EK_DEVICE u8* shared_memory() { return ek_dynamic_shared; }

EK_DEVICE void barrier() { __syncthreads(); }
EK_DEVICE bool barrier_or(bool value) { return __syncthreads_or(value) != 0; }

EK_DEVICE void fence_device() { __threadfence(); }
EK_DEVICE void fence_system() { __threadfence_system(); }

#define EK_ATOMIC(T, name, intrinsic) \
    EK_DEVICE T name(T* place, T value) { return intrinsic(place, value); }
#define EK_ORDERED_ATOMICS(T)           \
    EK_ATOMIC(T, atomic_min, atomicMin) \
    EK_ATOMIC(T, atomic_max, atomicMax)
#define EK_UNSIGNED_ATOMICS(T)            \
    EK_ORDERED_ATOMICS(T)                 \
    EK_ATOMIC(T, atomic_swap, atomicExch) \
    EK_ATOMIC(T, atomic_and, atomicAnd)   \
    EK_ATOMIC(T, atomic_or, atomicOr)     \
    EK_ATOMIC(T, atomic_xor, atomicXor)   \
    EK_ATOMIC(T, atomic_add, atomicAdd)   \
    EK_DEVICE T atomic_cas(T* place, T expected, T desired) { return atomicCAS(place, expected, desired); }

EK_ORDERED_ATOMICS(i32)
EK_ORDERED_ATOMICS(i64)
EK_UNSIGNED_ATOMICS(u32)
EK_UNSIGNED_ATOMICS(u64)
EK_ATOMIC(f64, atomic_add, atomicAdd)

#undef EK_UNSIGNED_ATOMICS
#undef EK_ORDERED_ATOMICS
#undef EK_ATOMIC

// The hardware's f32 atomic flushes subnormals to zero. From 2^-101 up that cannot show: a subnormal in memory
// is lost in rounding anyway, and a cancellation leaves a multiple of 2^-125. Smaller values take a loop.
EK_DEVICE f32 atomic_add(f32* place, f32 value) {
    if (!(fabsf(value) < 0x1p-101f)) return atomicAdd(place, value);
    u32* bits = reinterpret_cast<u32*>(place);
    u32 old = *static_cast<volatile u32*>(bits);
    for (;;) {
        // Adding zero, the usual case here, changes nothing and so does not contend.
        const u32 sum = __float_as_uint(__uint_as_float(old) + value);
        const u32 found = sum == old ? old : atomicCAS(bits, old, sum);
        if (found == old) return __uint_as_float(old);
        old = found;
    }
}

EK_DEVICE u32 count_ones(u64 value) { return __popcll(value); }
EK_DEVICE u32 leading_zeros(u64 value) { return value == 0 ? 64 : __clzll(value); }
EK_DEVICE u64 reverse_bits(u64 value) { return __brevll(value); }
EK_DEVICE u64 multiply_high(u64 a, u64 b) { return __umul64hi(a, b); }

}  // namespace ek
