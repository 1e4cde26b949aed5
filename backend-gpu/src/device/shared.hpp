// The elements of shared views, on which items may race without undefined behaviour.

namespace ek {

// An element moves in pieces of its alignment, and no scalar in it straddles two.
template <class T> EK_DEVICE void shared_load(const T* element, T& value) {
    using Piece = typename Unsigned<alignof(T)>::Type;
    for (u64 k = 0; k < sizeof(T) / sizeof(Piece); ++k) {
        set_piece(&value, k, load_relaxed(reinterpret_cast<const Piece*>(element) + k));
    }
}

template <class T> EK_DEVICE void shared_store(T* element, const T& value) {
    using Piece = typename Unsigned<alignof(T)>::Type;
    for (u64 k = 0; k < sizeof(T) / sizeof(Piece); ++k) {
        store_relaxed(reinterpret_cast<Piece*>(element) + k, piece_of<Piece>(&value, k));
    }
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
