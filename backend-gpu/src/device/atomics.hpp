// The elements of atomic views. A word is a scalar of 4 or 8 bytes, and a cell is any other element.

namespace ek {

// The bits of an order. It is a literal at every call.
constexpr u32 ACQUIRES = 1, RELEASES = 2;

// A value in pieces of its alignment. As a mask, it has ones wherever the value is not padding.
template <class T> using PieceOf = typename Unsigned<alignof(T)>::Type;
template <class T> using Pieces = Array<PieceOf<T>, sizeof(T) / alignof(T)>;

template <class T> EK_DEVICE bool same_bits(const T& a, const T& b, const Pieces<T>& mask) {
    const Pieces<T> left = bit_cast<Pieces<T>>(a), right = bit_cast<Pieces<T>>(b);
    PieceOf<T> differing = 0;
    for (u32 k = 0; k < sizeof(T) / alignof(T); ++k) differing |= (left.at[k] ^ right.at[k]) & mask.at[k];
    return differing == 0;
}

// What precedes an operation that may write. A null place makes it a fence.
EK_DEVICE void before_write(u32 order, const void* place) {
    if (!(order & RELEASES)) return;
    fence_device();
#ifdef EK_TRACKS_RACES
    track_release(place);
#endif
}

// What follows every operation.
EK_DEVICE void after_access(u32 order, const void* place, bool wrote) {
    if (order & ACQUIRES) fence_device();
#ifdef EK_TRACKS_RACES
    if (place) track_atomic(place, wrote);
    if (order & ACQUIRES) track_acquire(place);
#endif
}

// It acquires first, so that it also releases what it has acquired.
EK_DEVICE void ordering_fence(const Worker&, u32 order) {
    if (order != 0) fence_device();
#ifdef EK_TRACKS_RACES
    if (order & ACQUIRES) track_acquire(nullptr);
    if (order & RELEASES) track_release(nullptr);
#endif
}

// A simulated thread runs until it waits. Some stop here too, so that updates collide as they do on a GPU.
EK_DEVICE void invite_collision() {
#ifdef EK_TRACKS_RACES
    if (thread_number() % 16 == 1) pause();
#endif
}

template <class T> EK_DEVICE T word_load(const Worker&, u32 order, T* place) {
    const T value = bit_cast<T>(load_relaxed(reinterpret_cast<PieceOf<T>*>(place)));
    after_access(order, place, false);
    return value;
}

template <class T> EK_DEVICE void word_store(const Worker&, u32 order, T* place, T value) {
    before_write(order, place);
    store_relaxed(reinterpret_cast<PieceOf<T>*>(place), bit_cast<PieceOf<T>>(value));
    after_access(order & RELEASES, place, true);
}

template <class T> EK_DEVICE T word_compare_exchange(const Worker&, u32 order, T* place, T current, T next) {
    using Bits = PieceOf<T>;
    invite_collision();
    before_write(order, place);
    const Bits found = atomic_cas(reinterpret_cast<Bits*>(place), bit_cast<Bits>(current), bit_cast<Bits>(next));
    after_access(order, place, found == bit_cast<Bits>(current));
    return bit_cast<T>(found);
}

// The type that a word is added as.
template <class T> struct Summand { using Type = PieceOf<T>; };
template <> struct Summand<f32> { using Type = f32; };
template <> struct Summand<f64> { using Type = f64; };

#define EK_WORD_OPERATION(name, primitive, As)                                        \
    template <class T> EK_DEVICE T name(const Worker&, u32 order, T* place, T value) { \
        before_write(order, place);                                                   \
        const As old = primitive(reinterpret_cast<As*>(place), bit_cast<As>(value));  \
        after_access(order, place, true);                                             \
        return bit_cast<T>(old);                                                      \
    }
EK_WORD_OPERATION(word_swap, atomic_swap, PieceOf<T>)
EK_WORD_OPERATION(word_add, atomic_add, typename Summand<T>::Type)
EK_WORD_OPERATION(word_min, atomic_min, T)
EK_WORD_OPERATION(word_max, atomic_max, T)
EK_WORD_OPERATION(word_and, atomic_and, PieceOf<T>)
EK_WORD_OPERATION(word_or, atomic_or, PieceOf<T>)
EK_WORD_OPERATION(word_xor, atomic_xor, PieceOf<T>)
#undef EK_WORD_OPERATION

// An addition to a scatter view.
template <class T> EK_DEVICE void word_accumulate(const Worker& worker, u32 order, T* place, T value) {
    if (!worker.rehearsing) word_add(worker, order, place, value);
}

// A cell of 1, 2, 4 or 8 bytes is changed through the aligned word around it, unless that word reaches beyond the
// view. Every other cell has a lock, chosen by its address.
template <class T> constexpr bool FITS_WORD = sizeof(T) <= 8 && (sizeof(T) & (sizeof(T) - 1)) == 0;
template <class T> using WordAround = typename Unsigned<sizeof(T) == 8 ? 8 : 4>::Type;

template <class T> EK_DEVICE u32 offset_in_word(const T* place) {
    return u32(reinterpret_cast<u64>(place) % sizeof(WordAround<T>));
}

template <class T> EK_DEVICE bool has_word(const T* place, const T* first, const T* last) {
    const u64 start = reinterpret_cast<u64>(place) - offset_in_word(place);
    return offset_in_word(place) % sizeof(T) == 0 && start >= reinterpret_cast<u64>(first) &&
           start + sizeof(WordAround<T>) <= reinterpret_cast<u64>(last + 1);
}

template <class T> EK_DEVICE T exchange_in_word(T* place, const T& current, const T& next, const Pieces<T>& mask) {
    using Word = WordAround<T>;
    using Bits = typename Unsigned<sizeof(T)>::Type;
    const u32 offset = offset_in_word(place), shift = 8 * offset;
    Word* const word = reinterpret_cast<Word*>(reinterpret_cast<u8*>(place) - offset);
    const Word ours = Word(bit_cast<Bits>(mask)) << shift;
    const Word wanted = Word(bit_cast<Bits>(current)) << shift & ours, given = Word(bit_cast<Bits>(next)) << shift & ours;
    Word old = load_relaxed(word);
    while ((old & ours) == wanted) {
        const Word found = atomic_cas(word, old, (old & ~ours) | given);
        if (found == old) break;
        old = found;
    }
    return bit_cast<T>(Bits(old >> shift));
}

// A lock counts the changes to its cells, twice each, and is odd during one. So a reader takes no lock: it looks at
// the count before and after. A writer holds it only while it stores, never around the user's code.
constexpr u32 LOCK_BITS = 15;

EK_DEVICE u64* lock_of(const Worker& worker, const void* place) {
    return worker.locks + (reinterpret_cast<u64>(place) * 0x9e3779b97f4a7c15ull >> (64 - LOCK_BITS));
}

// Tries once to read a cell whole, and gives the count at which it did.
template <class T> EK_DEVICE bool try_read(const u64* lock, const T* place, T& value, u64& count) {
    count = load_relaxed(lock);
    if (count & 1) return false;
    fence_device();
    Pieces<T> pieces;
    for (u32 k = 0; k < sizeof(T) / alignof(T); ++k) {
        pieces.at[k] = load_relaxed(reinterpret_cast<const PieceOf<T>*>(place) + k);
    }
    value = bit_cast<T>(pieces);
    fence_device();
    return load_relaxed(lock) == count;
}

// A lane must not leave the loop while it holds the lock, since in lockstep it would wait there for lanes that want
// it. The vote keeps the compiler from moving the stores out.
template <class T>
EK_DEVICE T exchange_under_lock(u64* lock, T* place, const T& current, const T& next, const Pieces<T>& mask) {
    T found{};
    bool done = false;
    do {
        u64 count;
        if (!done && try_read(lock, place, found, count)) {
            done = !same_bits(found, current, mask);
            if (!done && atomic_cas(lock, count, count + 1) == count) {
                fence_device();
                const Pieces<T> pieces = bit_cast<Pieces<T>>(next);
                for (u32 k = 0; k < sizeof(T) / alignof(T); ++k) {
                    if (k == 1) invite_collision();
                    store_relaxed(reinterpret_cast<PieceOf<T>*>(place) + k, PieceOf<T>(pieces.at[k] & mask.at[k]));
                }
                fence_device();
                store_relaxed(lock, count + 2);
                done = true;
            }
        }
        if (!done) pause();
    } while (any_in_step(!done));
    return found;
}

template <class T> EK_DEVICE T cell_load(const Worker& worker, u32 order, T* place, const T* first, const T* last) {
    T value{};
    bool done = false;
    if constexpr (FITS_WORD<T>) {
        done = sizeof(T) == alignof(T) || has_word(place, first, last);
        if (done) value = bit_cast<T>(load_relaxed(reinterpret_cast<typename Unsigned<sizeof(T)>::Type*>(place)));
    }
    for (u64 count; !done && !try_read(lock_of(worker, place), place, value, count);) pause();
    after_access(order, place, false);
    return value;
}

template <class T>
EK_DEVICE T cell_compare_exchange(const Worker& worker, u32 order, T* place, const T* first, const T* last,
                                  const T& current, const T& next, const Pieces<T>& mask) {
    invite_collision();
    before_write(order, place);
    T found{};
    bool done = false;
    if constexpr (FITS_WORD<T>) {
        done = has_word(place, first, last);
        if (done) found = exchange_in_word(place, current, next, mask);
    }
    if (!done) found = exchange_under_lock(lock_of(worker, place), place, current, next, mask);
    after_access(order, place, same_bits(found, current, mask));
    return found;
}

// Waits longer after each attempt that has failed, so that thousands of threads on one lock do not swamp its holder.
EK_DEVICE void back_off(u64 attempts) {
    EK_NO_UNROLL
    for (u32 left = u32(lesser<u64>(attempts / 2, 2048)); left > 0; --left) pause();
}

// Tries one token, and returns it, or `count` if it is taken. Threads start apart, and step by a prime that exceeds
// every count, so each reaches all the tokens and soon leaves a crowded stretch.
EK_DEVICE u64 token_try(const Worker&, u32* flags, u64 spacing, u64 count, u64 attempt) {
    const Dim at = block_index(), grid = grid_size(), size = block_size();
    const u32 thread = (at.x + grid.x * (at.y + grid.y * at.z)) * (size.x * size.y * size.z) + thread_number();
    u32 token = thread % u32(count);
    if (attempt > 0) token = u32((token + attempt % count * (6949403093ull % count)) % count);
    u32* const flag = flags + token * spacing;
    if (load_relaxed(flag) == 0 && atomic_swap(flag, 1u) == 0) {
        after_access(ACQUIRES, flag, true);
        invite_collision();
        return token;
    }
    pause();
    return count;
}

EK_DEVICE void token_release(const Worker& worker, u32* flags, u64 spacing, u64 token) {
    word_store(worker, RELEASES, flags + token * spacing, 0u);
}

}  // namespace ek
