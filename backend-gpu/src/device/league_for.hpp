// parallel_for over teams. The blocks stride over the league, unless there is one for each team: the compiler would
// keep every address of a nested loop in a register, from one team to the next.

namespace ek {

EK_DEVICE void run(Code& code, const Launch&, const Domain& domain) {
    const Position size = Position(domain.size), step = grid_size().x;
    EK_NO_UNROLL
    for (Position number = block_index().x;; number += step) {
        Output nothing;
        Index index;
        run_team(code, domain, number, nothing, index);
        if (!STRIDES || size - number <= step) return;
        barrier();
    }
}

}  // namespace ek
