// The elements of shared views, on which items may race without undefined behaviour.

namespace ek {

template <u32 BYTES> struct Unsigned;
template <> struct Unsigned<1> { using Type = u8; };
template <> struct Unsigned<2> { using Type = u16; };
template <> struct Unsigned<4> { using Type = u32; };
template <> struct Unsigned<8> { using Type = u64; };

// An element moves in pieces of its alignment, and no scalar in it straddles two.
template <class T> EK_DEVICE void shared_load(const T* element, T& value) {
    using Piece = typename Unsigned<alignof(T)>::Type;
    Piece pieces[sizeof(T) / alignof(T)];
    for (u32 k = 0; k < sizeof(T) / alignof(T); ++k) {
        pieces[k] = load_relaxed(reinterpret_cast<const Piece*>(element) + k);
    }
    memcpy(&value, pieces, sizeof(T));
}

template <class T> EK_DEVICE void shared_store(T* element, const T& value) {
    using Piece = typename Unsigned<alignof(T)>::Type;
    Piece pieces[sizeof(T) / alignof(T)];
    memcpy(pieces, &value, sizeof(T));
    for (u32 k = 0; k < sizeof(T) / alignof(T); ++k) store_relaxed(reinterpret_cast<Piece*>(element) + k, pieces[k]);
}

// Fails the item, and returns true, if this access races with another item's.
template <class T> EK_DEVICE bool shared_races(const Worker& worker, const T* element, bool write, u32 site, u64 label) {
#ifdef EK_TRACKS_RACES
    u64 other = 0;
    if (track_access(element, sizeof(T), write, &other)) {
        fail(worker, site, worker.item, other, label);
        return true;
    }
#endif
    return false;
}

}  // namespace ek
