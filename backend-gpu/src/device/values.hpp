// A reducer's values, of any size: making them, combining them, and passing them between threads.
//
// Whatever fails leaves a valid value behind, so its thread goes on to meet the others.

namespace ek {

constexpr u32 VALUE_WORDS = (sizeof(Value) + 3) / 4;

EK_DEVICE Value identity(Code& code) {
    Value value{};
    code.identity(value);
    return value;
}

EK_DEVICE Value combined(Code& code, const Value& earlier, const Value& later) {
    Value value;
    if (!code.combine(value, earlier, later)) value = earlier;
    return value;
}

// Runs the items. All the bodies come before the first lift, so that their loads are in flight together.
template <bool PROVEN, u32 N>
EK_DEVICE void evaluate(Code& code, const Domain& domain, const Point (&points)[N], Value (&values)[N]) {
    Output outputs[N];
    bool succeeded[N];
    EK_UNROLL
    for (u32 k = 0; k < N; ++k) {
        begin_item(code.worker, domain, points[k]);
        succeeded[k] = code.body<PROVEN>(outputs[k], index_of(domain, points[k]));
    }
    EK_UNROLL
    for (u32 k = 0; k < N; ++k) {
        if (!succeeded[k] || !code.lift(values[k], outputs[k], index_of(domain, points[k]))) values[k] = identity(code);
    }
}

// The value of another lane. The whole warp calls it.
EK_DEVICE Value value_of_lane(const Value& own, u32 lane) {
    u32 words[VALUE_WORDS] = {};
    memcpy(words, &own, sizeof(Value));
    for (u32 k = 0; k < VALUE_WORDS; ++k) words[k] = shuffle(words[k], lane, WARP);
    Value value;
    memcpy(&value, words, sizeof(Value));
    return value;
}

// Writes a value into VALUE_WORDS zeroed words. Each carries 32 bits of it and a mark that it has been written, so
// a reader needs no flag, and the writer no fence.
EK_DEVICE void post(u64* box, const Value& value) {
    u32 words[VALUE_WORDS] = {};
    memcpy(words, &value, sizeof(Value));
    for (u32 k = 0; k < VALUE_WORDS; ++k) store_relaxed(box + k, u64(1) << 32 | words[k]);
}

// Waits for a posted value.
EK_DEVICE Value collect(const u64* box) {
    u32 words[VALUE_WORDS];
    for (;; pause()) {
        u32 marked = 1;
        for (u32 k = 0; k < VALUE_WORDS; ++k) {
            const u64 word = load_relaxed(box + k);
            words[k] = u32(word);
            marked &= u32(word >> 32);
        }
        if (marked) break;
    }
    Value value;
    memcpy(&value, words, sizeof(Value));
    return value;
}

EK_DEVICE void deliver(const Launch& launch, const Value& value) {
    if (launch.posted) {
        post(static_cast<u64*>(launch.result), value);
    } else if (launch.result) {
        *static_cast<Value*>(launch.result) = value;
    }
}

}  // namespace ek
