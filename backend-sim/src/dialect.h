// The simulator's dialect. It is parsed for every kernel, so it includes nothing, and whatever needs more
// than a few lines is a call into the scheduler.

#define EK_TRACKS_RACES
#define EK_DEVICE inline
#define EK_COLD __attribute__((noinline)) inline
#define EK_UNROLL
#define EK_NO_UNROLL

// EK_EXPORT finds the limit of the latest EK_KERNEL by overload resolution.
#define EK_KERNEL(threads)                                                                      \
    constexpr unsigned ek_thread_limit(ek::sim::Nth<__COUNTER__>) { return threads; }           \
    extern "C"
#define EK_EXPORT(name) EK_EXPORT_EXPANDED(name)
#define EK_EXPORT_EXPANDED(name)                                                                \
    static void ek_run_##name(ek::sim::Context* context) { ek::sim::run(name, context); }       \
    extern "C" __attribute__((visibility("default"))) const ek::sim::Export ek_export_##name = { \
        ek_run_##name, &ek::WARP, ek::sim::parameter_bytes(name),                               \
        ek_thread_limit(ek::sim::Nth<__COUNTER__>{})};

#define memcpy __builtin_memcpy
using size_t = decltype(sizeof 0);

#define EK_C1(name) double name(double); float name##f(float);
#define EK_C2(name) double name(double, double); float name##f(float, float);
extern "C" {
EK_C1(acos) EK_C1(acosh) EK_C1(asin) EK_C1(asinh) EK_C1(atan) EK_C1(atanh) EK_C1(cbrt) EK_C1(ceil)
EK_C1(cos) EK_C1(cosh) EK_C1(erf) EK_C1(erfc) EK_C1(exp) EK_C1(exp2) EK_C1(expm1) EK_C1(fabs)
EK_C1(floor) EK_C1(lgamma) EK_C1(log) EK_C1(log10) EK_C1(log1p) EK_C1(log2) EK_C1(logb) EK_C1(nearbyint)
EK_C1(rint) EK_C1(round) EK_C1(sin) EK_C1(sinh) EK_C1(sqrt) EK_C1(tan) EK_C1(tanh) EK_C1(tgamma)
EK_C1(trunc)
EK_C2(atan2) EK_C2(copysign) EK_C2(fdim) EK_C2(fmax) EK_C2(fmin) EK_C2(fmod) EK_C2(hypot)
EK_C2(nextafter) EK_C2(pow) EK_C2(remainder)
double fma(double, double, double); float fmaf(float, float, float);
double frexp(double, int*); float frexpf(float, int*);
double ldexp(double, int); float ldexpf(float, int);
double scalbn(double, int); float scalbnf(float, int);
double modf(double, double*); float modff(float, float*);
double remquo(double, double, int*); float remquof(float, float, int*);
int ilogb(double); int ilogbf(float);
long lrint(double); long lrintf(float);
long lround(double); long lroundf(float);
long long llrint(double); long long llrintf(float);
long long llround(double); long long llroundf(float);
double nan(const char*); float nanf(const char*);
int dprintf(int, const char*, ...);
}
#undef EK_C1
#undef EK_C2
template <class F> bool isnan(F x) { return __builtin_isnan(x); }
template <class F> bool isinf(F x) { return __builtin_isinf(x); }
template <class F> bool isfinite(F x) { return __builtin_isfinite(x); }
template <class F> bool signbit(F x) { return __builtin_signbit(x); }

// Unbuffered, so that a kernel's output is out by the time that the kernel has finished.
template <class... A> int printf(const char* format, A... values) { return dprintf(1, format, values...); }

namespace ek {

using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;
using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;
using f32 = float;
using f64 = double;

// Set when the image is loaded.
static u32 WARP;

struct Dim { u32 x, y, z; };

namespace sim {

// These four types mirror those in grid/context.rs and module.rs.
enum class Meeting : u32 { Barrier, BarrierOr, GroupBarrier, Shuffle, Ballot };
enum class Sync : u32 { Release, Acquire, Read, Write };

struct Context {
    Dim thread, block_size, block, grid_size;
    u8* shared;
    const u8* parameters;
    u64 (*meet)(Context*, Meeting, u32 width, u32 value, u32 lane, u32 line);
    void (*pause)(Context*);
    void (*undefined)(Context*, const char* what, const char* file, u32 line);
    void (*track_item)(Context*, u64);
    bool (*track_access)(Context*, const void*, u32, bool, u64*);
    void (*track_sync)(Context*, const void*, Sync);
};

struct Export {
    void (*run)(Context*);
    u32* warp;
    u32 parameter_bytes;
    u32 thread_limit;
};

// Each stream has a thread of its own, and two may run this image at once.
static __thread Context* current;

template <int N> struct Nth : Nth<N - 1> {};
template <> struct Nth<0> {};

template <class... A> constexpr u32 parameter_bytes(void (*)(A...)) { return (0 + ... + sizeof(A)); }

template <class A> const A& take(const u8*& next) {
    static_assert(sizeof(A) % 8 == 0 && alignof(A) <= 8, "a kernel's parameter is a whole number of words");
    next += sizeof(A);
    return *reinterpret_cast<const A*>(next - sizeof(A));
}

// A constructor, because only a braced list is evaluated from left to right.
struct Call {
    template <class K, class... A> Call(K kernel, const A&... arguments) { kernel(arguments...); }
};

template <class... A> void run(void (*kernel)(A...), Context* context) {
    current = context;
    const u8* next = context->parameters;
    Call{kernel, take<A>(next)...};
}

inline u64 meet(Meeting kind, u32 width, u32 value, u32 lane, u32 line) {
    return current->meet(current, kind, width, value, lane, line);
}

} // namespace sim

inline Dim thread_index() { return sim::current->thread; }
inline Dim block_size() { return sim::current->block_size; }
inline Dim block_index() { return sim::current->block; }
inline Dim grid_size() { return sim::current->grid_size; }
inline u8* shared_memory() { return sim::current->shared; }

// The line tells the scheduler whether threads have met at the same call.
inline void barrier(u32 line = __builtin_LINE()) { sim::meet(sim::Meeting::Barrier, 0, 0, 0, line); }
inline bool barrier_or(bool vote, u32 line = __builtin_LINE()) {
    return sim::meet(sim::Meeting::BarrierOr, 0, vote, 0, line);
}
inline void group_barrier(u32 width, u32 line = __builtin_LINE()) {
    sim::meet(sim::Meeting::GroupBarrier, width, 0, 0, line);
}
inline u32 shuffle(u32 value, u32 lane, u32 width, u32 line = __builtin_LINE()) {
    return u32(sim::meet(sim::Meeting::Shuffle, width, value, lane, line));
}
inline u64 ballot(bool vote, u32 width, u32 line = __builtin_LINE()) {
    return sim::meet(sim::Meeting::Ballot, width, vote, 0, line);
}
inline bool any_in_step(bool value) { return value; }
inline void pause() { sim::current->pause(sim::current); }

EK_DEVICE bool opaque(bool value) { return value; }

// Other streams and the host do run at the same time, so fences and atomics are the processor's own.
inline void fence_device() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
inline void fence_system() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }

// Overloads and not templates, so that a type which a GPU would refuse is refused here.
#define EK_LOAD_STORE(T)                                                                        \
    inline T load_relaxed(const T* p) { return __atomic_load_n(p, __ATOMIC_RELAXED); }          \
    inline void store_relaxed(T* p, T v) { __atomic_store_n(p, v, __ATOMIC_RELAXED); }
#define EK_WORD_ATOMICS(T)                                                                      \
    inline T atomic_cas(T* p, T expected, T desired) {                                          \
        __atomic_compare_exchange_n(p, &expected, desired, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED); \
        return expected;                                                                        \
    }                                                                                           \
    inline T atomic_swap(T* p, T v) { return __atomic_exchange_n(p, v, __ATOMIC_RELAXED); }     \
    inline T atomic_and(T* p, T v) { return __atomic_fetch_and(p, v, __ATOMIC_RELAXED); }       \
    inline T atomic_or(T* p, T v) { return __atomic_fetch_or(p, v, __ATOMIC_RELAXED); }         \
    inline T atomic_xor(T* p, T v) { return __atomic_fetch_xor(p, v, __ATOMIC_RELAXED); }       \
    inline T atomic_add(T* p, T v) { return __atomic_fetch_add(p, v, __ATOMIC_RELAXED); }
#define EK_UPDATE(name, T, result)                                                              \
    inline T name(T* p, T v) {                                                                  \
        T old, changed;                                                                         \
        __atomic_load(p, &old, __ATOMIC_RELAXED);                                               \
        do changed = result;                                                                    \
        while (!__atomic_compare_exchange(p, &old, &changed, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)); \
        return old;                                                                             \
    }
#define EK_MIN_MAX(T) EK_UPDATE(atomic_min, T, v < old ? v : old) EK_UPDATE(atomic_max, T, v > old ? v : old)
EK_LOAD_STORE(u8) EK_LOAD_STORE(u16) EK_LOAD_STORE(u32) EK_LOAD_STORE(u64)
EK_WORD_ATOMICS(u32) EK_WORD_ATOMICS(u64)
EK_UPDATE(atomic_add, f32, old + v) EK_UPDATE(atomic_add, f64, old + v)
EK_MIN_MAX(i32) EK_MIN_MAX(u32) EK_MIN_MAX(i64) EK_MIN_MAX(u64)
#undef EK_LOAD_STORE
#undef EK_WORD_ATOMICS
#undef EK_UPDATE
#undef EK_MIN_MAX

// The builtin for this calls a support library, which is not linked.
inline u32 count_ones(u64 x) {
    u32 count = 0;
    for (; x; x &= x - 1) ++count;
    return count;
}
inline u32 leading_zeros(u64 x) { return x ? __builtin_clzll(x) : 64; }
inline u64 reverse_bits(u64 x) {
    x = (x >> 1 & 0x5555555555555555) | (x & 0x5555555555555555) << 1;
    x = (x >> 2 & 0x3333333333333333) | (x & 0x3333333333333333) << 2;
    x = (x >> 4 & 0x0f0f0f0f0f0f0f0f) | (x & 0x0f0f0f0f0f0f0f0f) << 4;
    return __builtin_bswap64(x);
}
inline u64 multiply_high(u64 a, u64 b) { return u64(static_cast<unsigned __int128>(a) * b >> 64); }

inline void track_item(u64 item) { sim::current->track_item(sim::current, item); }
inline bool track_access(const void* address, u32 bytes, bool write, u64* other_item) {
    return sim::current->track_access(sim::current, address, bytes, write, other_item);
}
inline void track_release(const void* address) {
    sim::current->track_sync(sim::current, address, sim::Sync::Release);
}
inline void track_acquire(const void* address) {
    sim::current->track_sync(sim::current, address, sim::Sync::Acquire);
}
inline void track_atomic(const void* address, bool write) {
    sim::current->track_sync(sim::current, address, write ? sim::Sync::Write : sim::Sync::Read);
}

} // namespace ek

// The compiler's checks for undefined behaviour call these in place of its run-time library. The first
// argument of each begins with a place in the source.
#ifdef EK_SANITIZE
namespace ek::sim {
struct Place { const char* file; u32 line, column; };
[[noreturn]] __attribute__((no_sanitize("undefined"))) static void undefined(void* data, const char* what) {
    const Place* place = static_cast<const Place*>(data);
    current->undefined(current, what, place->file, place->line);
    __builtin_trap();
}
}
#define EK_HANDLER(name, what, ...)                                                             \
    extern "C" __attribute__((visibility("hidden"))) void __ubsan_handle_##name(void* data, ##__VA_ARGS__) { \
        ek::sim::undefined(data, what);                                                         \
    }
EK_HANDLER(add_overflow_abort, "signed addition overflowed", void*, void*)
EK_HANDLER(sub_overflow_abort, "signed subtraction overflowed", void*, void*)
EK_HANDLER(mul_overflow_abort, "signed multiplication overflowed", void*, void*)
EK_HANDLER(negate_overflow_abort, "negation overflowed", void*)
EK_HANDLER(divrem_overflow_abort, "a division was by zero or overflowed", void*, void*)
EK_HANDLER(shift_out_of_bounds_abort, "a shift was out of range", void*, void*)
EK_HANDLER(out_of_bounds_abort, "an array's index was out of bounds", void*)
EK_HANDLER(float_cast_overflow_abort, "a float did not fit the integer that it was cast to", void*)
EK_HANDLER(load_invalid_value_abort, "a bool or an enum held an invalid value", void*)
EK_HANDLER(type_mismatch_v1_abort, "a pointer was null or misaligned", void*)
EK_HANDLER(pointer_overflow_abort, "pointer arithmetic overflowed", void*, void*)
EK_HANDLER(invalid_builtin_abort, "a builtin was given zero")
EK_HANDLER(builtin_unreachable, "unreachable code was reached")
EK_HANDLER(missing_return, "a function ended without returning a value")
#undef EK_HANDLER
#endif
