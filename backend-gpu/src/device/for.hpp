// parallel_for.

namespace ek {

struct Runner {
    Code& code;
    const Domain& domain;

    template <bool PROVEN, u32 N> EK_DEVICE void take(const Point (&points)[N]) {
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
