// A reducer's values, of any size: making them, combining them, and passing them between threads.
//
// Whatever fails leaves a valid value behind, so its thread goes on to meet the others.

namespace ek {

// The reducer's own type, in whole words.
template <bool LARGE> struct alignas(alignof(Reduced) > 4 ? 8 : 4) Held {
    Reduced inner;
};

template <> struct alignas(alignof(Reduced) > 4 ? 8 : 4) Held<true> {
    Reduced inner;

    EK_DEVICE Held() {}
    EK_DEVICE Held(const Held& other) { copy(inner, other.inner); }
    EK_DEVICE void operator=(const Held& other) { copy(inner, other.inner); }
};

constexpr bool LARGE_VALUE = sizeof(Reduced) > LARGE_BYTES;
using Value = Held<LARGE_VALUE>;
constexpr u32 VALUE_WORDS = sizeof(Value) / 4;

EK_DEVICE void set_identity(Code& code, Value& value) {
    if (!code.identity(value.inner)) clear(value.inner);
}

// `to` may be either operand.
EK_DEVICE void combine_inline(Code& code, Value& to, const Value& earlier, const Value& later) {
    Value both;
    if (!code.combine(both.inner, earlier.inner, later.inner)) both = earlier;
    to = both;
}

// Large temporaries then take their room on the stack once, and not once for each call.
template <class T> EK_COLD void combine_apart(Code code, T& to, const T& earlier, const T& later) {
    combine_inline(code, to, earlier, later);
}

EK_DEVICE void combine(Code& code, Value& to, const Value& earlier, const Value& later) {
    if constexpr (LARGE_VALUE) {
        combine_apart(code, to, earlier, later);
    } else {
        combine_inline(code, to, earlier, later);
    }
}

// Runs the items. All the bodies come before the first lift, so that their loads are in flight together. It returns a
// bit for each item that has failed.
template <bool PROVEN, u32 N>
EK_DEVICE u32 evaluate(Code& code, const Domain& domain, const Point (&points)[N], Value (&values)[N]) {
    Output outputs[N];
    bool succeeded[N];
    u32 failed = 0;
    EK_UNROLL
    for (u32 k = 0; k < N; ++k) {
        begin_item(code.worker, domain, points[k]);
        succeeded[k] = code.body<PROVEN>(outputs[k], index_of(domain, points[k]));
    }
    EK_UNROLL
    for (u32 k = 0; k < N; ++k) {
        if (succeeded[k] && code.lift(values[k].inner, outputs[k], index_of(domain, points[k]))) continue;
        set_identity(code, values[k]);
        failed |= 1u << k;
    }
    return failed;
}

// Fetches the value of another lane. The whole warp calls it, and `to` may be `own`.
EK_DEVICE void fetch(Value& to, const Value& own, u32 lane) {
    for (u32 k = 0; k < VALUE_WORDS; ++k) set_piece(&to, k, shuffle(piece_of<u32>(&own, k), lane, WARP));
}

// Writes a value into VALUE_WORDS zeroed words. Each carries 32 bits of it and a mark that it has been written, so
// a reader needs no flag, and the writer no fence.
EK_DEVICE void post(u64* box, const Value& value) {
    for (u32 k = 0; k < VALUE_WORDS; ++k) store_relaxed(box + k, u64(1) << 32 | piece_of<u32>(&value, k));
}

// Waits for a posted value.
EK_DEVICE void collect(Value& to, const u64* box) {
    for (;; pause()) {
        u32 marked = 1;
        for (u32 k = 0; k < VALUE_WORDS; ++k) {
            const u64 word = load_relaxed(box + k);
            set_piece(&to, k, u32(word));
            marked &= u32(word >> 32);
        }
        if (marked) return;
    }
}

EK_DEVICE void deliver(const Launch& launch, const Value& value) {
    if (launch.posted) {
        post(static_cast<u64*>(launch.result), value);
    } else if (launch.result) {
        copy(*static_cast<Reduced*>(launch.result), value.inner);
    }
}

}  // namespace ek
