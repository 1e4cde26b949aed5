// A block's private copies of the views that a kernel scatters into. They lie in shared memory, in row-major order.

namespace ek {

template <class T> EK_DEVICE void add_sum(T* place, T sum) { atomic_add(place, sum); }
EK_DEVICE void add_sum(i32* place, i32 sum) { atomic_add(reinterpret_cast<u32*>(place), u32(sum)); }
EK_DEVICE void add_sum(i64* place, i64 sum) { atomic_add(reinterpret_cast<u64*>(place), u64(sum)); }

template <class T, u64 AXES> struct PrivateCopy {
    T *copy, *elements;
    Array<u64, AXES> extents, strides;
    u32 length;

    // Adds the copy to the view. A barrier comes first.
    EK_DEVICE void flush() const {
        const Dim size = block_size();
        EK_NO_UNROLL
        for (u32 number = thread_number(); number < length; number += size.x * size.y * size.z) {
            const T sum = copy[number];
            if (sum == T(0)) continue;
            u32 rest = number;
            u64 offset = 0;
            for (u32 a = AXES - 1; a > 0; --a) {
                offset += rest % u32(extents.at[a]) * strides.at[a];
                rest /= u32(extents.at[a]);
            }
            add_sum(elements + offset + rest * strides.at[0], sum);
        }
    }
};

// Zeroes a copy after the `used` bytes of shared memory, and points the view at it. A barrier follows.
template <class T, u64 AXES>
EK_DEVICE PrivateCopy<T, AXES> privatise(T*& pointer, const Array<u64, AXES>& extents, Array<u64, AXES>& strides,
                                         u32& used) {
    PrivateCopy<T, AXES> own{reinterpret_cast<T*>(shared_memory() + used), pointer, extents, strides, 1};
    EK_UNROLL
    for (u32 k = 1; k <= AXES; ++k) {
        strides.at[AXES - k] = own.length;
        own.length *= u32(extents.at[AXES - k]);
    }
    pointer = own.copy;
    used += (own.length * u32(sizeof(T)) + 7) / 8 * 8;
    const Dim size = block_size();
    EK_NO_UNROLL
    for (u32 number = thread_number(); number < own.length; number += size.x * size.y * size.z) own.copy[number] = T(0);
    return own;
}

}  // namespace ek
