// parallel_for.
//
// Generated code defines REHEARSES, which is true if the items' only effects are additions to scatter views.

namespace ek {

struct Runner {
    Code& code;
    const Domain& domain;

    // Whether all the items would succeed. Otherwise each item's loads would wait behind the bounds check of the one
    // before. This way they are in flight together, and the compiler reuses their values and drops the checks.
    template <bool PROVEN, u32 N> EK_DEVICE bool rehearse(const Point (&points)[N]) {
        bool succeed = true;
        code.worker.rehearsing = true;
        EK_UNROLL
        for (u32 k = 0; k < N; ++k) {
            Output nothing;
            succeed &= code.body<PROVEN>(nothing, index_of(domain, points[k]));
        }
        code.worker.rehearsing = false;
        return succeed;
    }

    template <bool PROVEN, u32 N> EK_DEVICE void take(const Point (&points)[N]) {
        if constexpr (REHEARSES && N > 1) {
            if (!rehearse<PROVEN>(points)) {
                EK_NO_UNROLL
                for (u32 k = 0; k < N; ++k) {
                    const Point single[1] = {moved(domain, points[0], MARCHED, k * SPACING)};
                    take<false>(single);
                }
                return;
            }
        }
        EK_UNROLL
        for (u32 k = 0; k < N; ++k) {
            Output nothing;
            begin_item(code.worker, domain, points[k]);
            code.body<PROVEN>(nothing, index_of(domain, points[k]));
        }
    }
};

EK_DEVICE void run(Code& code, const Launch&, const Domain& domain) {
    Runner runner{code, domain};
    sweep(domain, runner);
}

}  // namespace ek
