// Runs one team of a league. Every lane of the block calls it, with a barrier between one team and the next.

namespace ek {

EK_DEVICE bool run_team(Code& code, const Domain& domain, Position number, Output& output, Index& index) {
    Point point;
    locate(domain, 0, number, point);
    index = index_of(domain, point);
#ifdef EK_TRACKS_RACES
    // Lanes race as items do. The host takes this modulo the league's size.
    code.worker.item = number + domain.size * team_lane();
    track_item(code.worker.item);
#endif
    return code.body<PROVEN_LEAGUE>(output, index);
}

}  // namespace ek
