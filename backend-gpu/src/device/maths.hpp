// Rust's methods on floats, over the maths functions of C.

namespace ek {

#define EK_UNARY(name, c)                            \
    EK_DEVICE f32 name(f32 x) { return ::c##f(x); } \
    EK_DEVICE f64 name(f64 x) { return ::c(x); }
#define EK_BINARY(name, c)                                     \
    EK_DEVICE f32 name(f32 x, f32 y) { return ::c##f(x, y); } \
    EK_DEVICE f64 name(f64 x, f64 y) { return ::c(x, y); }

EK_UNARY(float_abs, fabs)
EK_UNARY(float_acos, acos)
EK_UNARY(float_acosh, acosh)
EK_UNARY(float_asin, asin)
EK_UNARY(float_asinh, asinh)
EK_UNARY(float_atan, atan)
EK_UNARY(float_atanh, atanh)
EK_UNARY(float_cbrt, cbrt)
EK_UNARY(float_ceil, ceil)
EK_UNARY(float_cos, cos)
EK_UNARY(float_cosh, cosh)
EK_UNARY(float_erf, erf)
EK_UNARY(float_erfc, erfc)
EK_UNARY(float_exp, exp)
EK_UNARY(float_exp2, exp2)
EK_UNARY(float_exp_m1, expm1)
EK_UNARY(float_floor, floor)
EK_UNARY(float_gamma, tgamma)
EK_UNARY(float_ln, log)
EK_UNARY(float_ln_1p, log1p)
EK_UNARY(float_ln_gamma, lgamma)
EK_UNARY(float_log10, log10)
EK_UNARY(float_log2, log2)
EK_UNARY(float_round, round)
EK_UNARY(float_round_ties_even, rint)
EK_UNARY(float_sin, sin)
EK_UNARY(float_sinh, sinh)
EK_UNARY(float_sqrt, sqrt)
EK_UNARY(float_tan, tan)
EK_UNARY(float_tanh, tanh)
EK_UNARY(float_trunc, trunc)
EK_BINARY(float_atan2, atan2)
EK_BINARY(float_copysign, copysign)
EK_BINARY(float_hypot, hypot)
EK_BINARY(float_max, fmax)
EK_BINARY(float_min, fmin)
EK_BINARY(float_powf, pow)
EK_BINARY(truncated_remainder, fmod)

#undef EK_UNARY
#undef EK_BINARY

EK_DEVICE f32 float_mul_add(f32 x, f32 y, f32 z) { return ::fmaf(x, y, z); }
EK_DEVICE f64 float_mul_add(f64 x, f64 y, f64 z) { return ::fma(x, y, z); }

EK_DEVICE u32 float_to_bits(f32 x) { return bit_cast<u32>(x); }
EK_DEVICE u64 float_to_bits(f64 x) { return bit_cast<u64>(x); }
EK_DEVICE f32 float_from_bits(u32 bits) { return bit_cast<f32>(bits); }
EK_DEVICE f64 float_from_bits(u64 bits) { return bit_cast<f64>(bits); }

template <class F> EK_DEVICE bool float_is_sign_negative(F x) { return float_to_bits(x) >> (8 * sizeof(F) - 1); }
template <class F> EK_DEVICE bool float_is_sign_positive(F x) { return !float_is_sign_negative(x); }
template <class F> EK_DEVICE F float_fract(F x) { return x - float_trunc(x); }
template <class F> EK_DEVICE F float_log(F x, F base) { return float_ln(x) / float_ln(base); }
template <class F> EK_DEVICE F float_recip(F x) { return F(1) / x; }
template <class F> EK_DEVICE F float_signum(F x) { return x == x ? float_copysign(F(1), x) : x; }

template <class F> EK_DEVICE F float_rem_euclid(F x, F y) {
    const F rest = truncated_remainder(x, y);
    return rest < 0 ? rest + float_abs(y) : rest;
}

template <class F> EK_DEVICE F float_div_euclid(F x, F y) {
    const F quotient = float_trunc(x / y);
    return truncated_remainder(x, y) < 0 ? quotient - float_copysign(F(1), y) : quotient;
}

// With a constant exponent this unrolls into the few products that it needs.
template <class F> EK_DEVICE F float_powi(F x, i32 exponent) {
    F product = 1;
    for (u32 rest = exponent < 0 ? 0 - u32(exponent) : u32(exponent); rest != 0; rest >>= 1, x *= x) {
        if (rest & 1) product *= x;
    }
    return exponent < 0 ? F(1) / product : product;
}

}  // namespace ek
