// What a team's code calls. A team is a block, and each of its threads is LANES neighbouring lanes.
//
// A crew is those who share a loop or run some code together. Each argument of that name is a literal. A block is whole
// warps, or a power of two within one. Shared memory starts with EXCHANGE_BYTES, through which threads pass values.
//
// Generated code defines TEAM_SIZE, LANES, EXCHANGE_BYTES, IN_ORDER and PROVEN_LEAGUE.

namespace ek {

constexpr u32 CREW_TEAM = 0, CREW_THREADS = 1, CREW_LANES = 2;
constexpr u32 TEAM_LANES = TEAM_SIZE * LANES;

// The remainder only tells the compiler how small it is.
EK_DEVICE u32 team_lane() { return thread_index().x % TEAM_LANES; }

// The lanes that a crew spans, and those of each of its members.
EK_DEVICE u32 crew_lanes(u32 crew) { return crew == CREW_LANES ? LANES : TEAM_LANES; }
EK_DEVICE u32 member_lanes(u32 crew) { return crew == CREW_THREADS ? LANES : 1; }

EK_DEVICE u64 team_rank(u32 crew) { return team_lane() % crew_lanes(crew) / member_lanes(crew); }
EK_DEVICE u64 team_width(u32 crew) { return crew_lanes(crew) / member_lanes(crew); }
EK_DEVICE bool team_leads(u32 crew) { return team_lane() % crew_lanes(crew) == 0; }

EK_DEVICE void team_barrier(u32 crew) {
    if (crew != CREW_LANES) {
        barrier();
    } else if (LANES > 1) {
        group_barrier(LANES);
    }
}

// A barrier that also says whether any lane passed true.
EK_DEVICE bool team_any(u32 crew, bool vote) {
    if (crew != CREW_LANES) return barrier_or(vote);
    team_barrier(crew);
    return LANES > 1 ? ballot(vote, LANES) != 0 : vote;
}

// Whether even a reduction that commutes takes one item a member in each round.
EK_DEVICE bool team_in_order(u32) { return IN_ORDER; }

// The lanes of a run, whose members shuffle among themselves; its members; and their logarithm.
EK_DEVICE u32 run_lanes(u32 crew) { return IN_ORDER ? member_lanes(crew) : lesser(crew_lanes(crew), u32(WARP)); }
EK_DEVICE u64 team_run(u32 crew) { return run_lanes(crew) / member_lanes(crew); }
EK_DEVICE u64 team_doublings(u32 crew) {
    const u64 run = team_run(crew);
    return (run > 1) + (run > 2) + (run > 4) + (run > 8) + (run > 16) + (run > 32);
}

// Fetches a value from a lane of the caller's group of `width`. `to` may be `own`.
template <class T> EK_DEVICE void from_lane(T* to, const T* own, u32 lane, u32 width) {
    using Piece = typename Unsigned<(alignof(T) < 4 ? alignof(T) : 4)>::Type;
    for (u32 k = 0; k < sizeof(T) / sizeof(Piece); ++k) {
        const Piece piece = piece_of<Piece>(own, k);
        set_piece(to, k, width > 1 ? Piece(shuffle(piece, lane, width)) : piece);
    }
}

// Fetches the value of the member `distance` before the caller in its run, if there is one.
template <class T> EK_DEVICE void team_behind(u32 crew, T* to, const T* own, u64 distance) {
    from_lane(to, own, team_lane() - u32(distance) * member_lanes(crew), run_lanes(crew));
}

template <class T> EK_DEVICE T& exchanged(u64 slot) { return reinterpret_cast<T*>(shared_memory())[slot]; }

// Offers the value of each run's last member. A barrier comes before the exchange is next used.
template <class T> EK_DEVICE void team_publish(u32 crew, const T* own) {
    if (crew == CREW_LANES) return;
    const u32 lanes = run_lanes(crew);
    if (team_lane() % lanes == lanes - 1) copy(exchanged<T>(team_lane() / lanes), *own);
    barrier();
}

template <class T> EK_DEVICE void team_published(u32 crew, T* to, const T* own, u64 run) {
    if (crew != CREW_LANES) return copy(*to, exchanged<T>(run));
    from_lane(to, own, (u32(run) + 1) * run_lanes(crew) - 1, LANES);
}

// Gives every lane the leader's value. A barrier comes before the exchange is next used.
template <class T> EK_DEVICE void team_share(u32 crew, T* value) {
    if (crew == CREW_LANES) return from_lane(value, value, 0, LANES);
    if (team_leads(crew)) copy(exchanged<T>(0), *value);
    barrier();
    copy(*value, exchanged<T>(0));
}

// Takes a piece of scratch from `next`. Pieces come in falling order of alignment, so there is no padding.
template <class T> EK_DEVICE void carve(T*& piece, u8*& next, u64 bytes, bool per_thread) {
    piece = reinterpret_cast<T*>(next + (per_thread ? team_rank(CREW_THREADS) * bytes : 0));
    next += per_thread ? TEAM_SIZE * bytes : bytes;
}

// An instance's memory for scratch at level 1: a slot for each block that can be running, and a lock for each slot.
struct Arena {
    u32* locks;
    u8* memory;
    u64 slots, slot_bytes;
};

// A block waits only for slots that running blocks hold.
EK_DEVICE u32 claim_slot(const Arena& arena) {
    u32 slot = block_index().x % u32(arena.slots);
    if (team_leads(CREW_TEAM)) {
        for (; atomic_cas(arena.locks + slot, 0u, 1u) != 0; pause()) slot = slot + 1 < arena.slots ? slot + 1 : 0;
        fence_device();
#ifdef EK_TRACKS_RACES
        track_acquire(arena.locks + slot);
#endif
    }
    team_share(CREW_TEAM, &slot);
    barrier();
    return slot;
}

EK_DEVICE void release_slot(const Arena& arena, u32 slot) {
    barrier();
    if (!team_leads(CREW_TEAM)) return;
    fence_device();
#ifdef EK_TRACKS_RACES
    track_release(arena.locks + slot);
#endif
    atomic_swap(arena.locks + slot, 0u);
}

}  // namespace ek
