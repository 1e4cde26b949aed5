// parallel_for over teams. The blocks stride over the league.

namespace ek {

EK_DEVICE void run(Code& code, const Launch&, const Domain& domain) {
    const Position size = Position(domain.size), step = grid_size().x;
    EK_NO_UNROLL
    for (Position number = block_index().x;; number += step) {
        Output nothing;
        Index index;
        run_team(code, domain, number, nothing, index);
        if (size - number <= step) return;
        barrier();
    }
}

}  // namespace ek
