// Vectors of `real`, with one function for each operation of the IR.
//
// A Vector is several registers wide: a formula is a long chain of dependent operations, and
// interleaving independent chains keeps the processor busy. AVX-512 has an instruction for
// each operation; elsewhere the compiler's portable vector extension does the same work.

#include <stdint.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))

#if REAL_BITS == 32
typedef float real;
typedef int32_t integer;
#define BY_WIDTH(narrow, wide) narrow
#else
typedef double real;
typedef int64_t integer;
#define BY_WIDTH(narrow, wide) wide
#endif

#if defined(__AVX512F__) && defined(__AVX512DQ__)
#define HAS_AVX512
#define REGISTER_BYTES 64
#elif defined(__AVX2__)
#define REGISTER_BYTES 32
#else
#define REGISTER_BYTES 16
#endif
#if defined(__AVX2__) && defined(__FMA__)
#define HAS_AVX2
#endif
#if defined(HAS_AVX512) || defined(HAS_AVX2)
#include <immintrin.h>
#endif

constexpr int REGISTERS = 2;
constexpr int WIDTH = REGISTER_BYTES / sizeof(real);
constexpr int LANES = WIDTH * REGISTERS;
typedef real Register __attribute__((vector_size(REGISTER_BYTES)));
typedef integer Bits __attribute__((vector_size(REGISTER_BYTES)));

namespace one {  // operations on one register

INLINE Register splat(real x) { return x - Register{}; }
INLINE Register abs(Register x) { return (Register)((Bits)x & ~(Bits)splat(-0.0)); }

#ifdef HAS_AVX512
#define AVX512(name) BY_WIDTH(_mm512_##name##_ps, _mm512_##name##_pd)
#define COMPARE(a, b, how) BY_WIDTH(_mm512_cmp_ps_mask, _mm512_cmp_pd_mask)(a, b, how)
typedef BY_WIDTH(__mmask16, __mmask8) Flags;
INLINE Flags lt(Register a, Register b) { return COMPARE(a, b, _CMP_LT_OQ); }
INLINE Flags le(Register a, Register b) { return COMPARE(a, b, _CMP_LE_OQ); }
INLINE Flags eq(Register a, Register b) { return COMPARE(a, b, _CMP_EQ_OQ); }
INLINE Flags ne(Register a, Register b) { return COMPARE(a, b, _CMP_NEQ_UQ); }
INLINE bool any(Flags c) { return c; }
INLINE Register where(Flags c, Register a, Register b) { return AVX512(mask_blend)(c, b, a); }
INLINE Register lesser(Register a, Register b) { return AVX512(min)(a, b); }
INLINE Register greater(Register a, Register b) { return AVX512(max)(a, b); }
INLINE Register fma(Register a, Register b, Register c) { return AVX512(fmadd)(a, b, c); }
INLINE Register sqrt(Register x) { return AVX512(sqrt)(x); }
INLINE Register nearest(Register x) { return AVX512(roundscale)(x, _MM_FROUND_NO_EXC); }
INLINE Register exponent(Register x) { return AVX512(getexp)(x); }
INLINE Register scale(Register x, Register k) { return AVX512(scalef)(x, k); }
INLINE Register exponent_of_normal(Register x) { return exponent(x); }
INLINE Register scale_by_normal(Register x, Register k) { return scale(x, k); }
#else
constexpr int FRACTION_BITS = BY_WIDTH(23, 52), BIAS = BY_WIDTH(127, 1023);
// Adding this rounds to an integer, and leaves that integer in the low bits.
constexpr real SHIFTER = BY_WIDTH(0x1.8p23, 0x1.8p52);
typedef Bits Flags;
INLINE Flags lt(Register a, Register b) { return (Flags)(a < b); }
INLINE Flags le(Register a, Register b) { return (Flags)(a <= b); }
INLINE Flags eq(Register a, Register b) { return (Flags)(a == b); }
INLINE Flags ne(Register a, Register b) { return (Flags)(a != b); }
#ifdef HAS_AVX2
#define AVX2(name) BY_WIDTH(_mm256_##name##_ps, _mm256_##name##_pd)
INLINE bool any(Flags c) { return AVX2(movemask)((Register)c); }
INLINE Register where(Flags c, Register a, Register b) { return AVX2(blendv)(b, a, (Register)c); }
INLINE Register lesser(Register a, Register b) { return AVX2(min)(a, b); }
INLINE Register greater(Register a, Register b) { return AVX2(max)(a, b); }
INLINE Register fma(Register a, Register b, Register c) { return AVX2(fmadd)(a, b, c); }
INLINE Register sqrt(Register x) { return AVX2(sqrt)(x); }
#else
INLINE bool any(Flags c) {
  for (int l = 1; l < WIDTH; l++) c[0] |= c[l];
  return c[0];
}
INLINE Register where(Flags c, Register a, Register b) { return c ? a : b; }
INLINE Register lesser(Register a, Register b) { return a < b ? a : b; }
INLINE Register greater(Register a, Register b) { return b < a ? a : b; }
INLINE Register fma(Register a, Register b, Register c) {
  for (int l = 0; l < WIDTH; l++) c[l] = BY_WIDTH(__builtin_fmaf, __builtin_fma)(a[l], b[l], c[l]);
  return c;
}
INLINE Register sqrt(Register x) {
  for (int l = 0; l < WIDTH; l++) x[l] = BY_WIDTH(__builtin_sqrtf, __builtin_sqrt)(x[l]);
  return x;
}
#endif
INLINE Register nearest(Register x) { return (x + SHIFTER) - SHIFTER; }
INLINE Register exponent_of_normal(Register x) {
  return (Register)(((Bits)x >> FRACTION_BITS) + (Bits)splat(SHIFTER)) - (SHIFTER + BIAS);
}
INLINE Register exponent(Register x) {
  Flags subnormal = lt(abs(x), splat(BY_WIDTH(0x1p-126, 0x1p-1022)));
  Register k = exponent_of_normal(abs(where(subnormal, x * real(0x1p64), x)));
  return where(subnormal, k - 64, k);
}
INLINE Register scale_by_normal(Register x, Register k) {
  return x * (Register)((Bits)(k + (SHIFTER + BIAS)) << FRACTION_BITS);
}
INLINE Register scale(Register x, Register k) {
  // Two factors, whose biased exponents stand in the low bits of these.
  const Bits half = (Bits)(k * real(0.5) + (SHIFTER + BIAS));
  const Bits rest = (Bits)(k + (SHIFTER + 2 * BIAS)) - half;
  return x * (Register)(half << FRACTION_BITS) * (Register)(rest << FRACTION_BITS);
}
#endif

#define LANE_BY_LANE(name)                                                               \
  INLINE Register name(Register x) {                                                     \
    for (int l = 0; l < WIDTH; l++) x[l] = BY_WIDTH(__builtin_##name##f, __builtin_##name)(x[l]); \
    return x;                                                                            \
  }
LANE_BY_LANE(sin) LANE_BY_LANE(cos)

}  // namespace one

struct Vector { Register r[REGISTERS]; };
struct Mask { one::Flags r[REGISTERS]; };

// Written out, not as a loop: g++ then keeps the pair out of memory from its first pass on, and
// takes a third of the time.
static_assert(REGISTERS == 2);
#define EACH(Result, signature, expression)         \
  INLINE Result signature {                         \
    Result out;                                     \
    { constexpr int k = 0; out.r[k] = expression; } \
    { constexpr int k = 1; out.r[k] = expression; } \
    return out;                                     \
  }
#define UNARY(name) EACH(Vector, name(Vector a), one::name(a.r[k]))
#define BINARY(Result, name, op) EACH(Result, name(Vector a, Vector b), one::op(a.r[k], b.r[k]))
#define INFIX(Type, sign) EACH(Type, operator sign(Type a, Type b), a.r[k] sign b.r[k])

INFIX(Vector, +) INFIX(Vector, -) INFIX(Vector, *) INFIX(Vector, /) INFIX(Mask, &) INFIX(Mask, |)
UNARY(abs) UNARY(sqrt) UNARY(nearest) UNARY(exponent) UNARY(sin) UNARY(cos)
BINARY(Mask, operator<, lt) BINARY(Mask, operator<=, le)
BINARY(Mask, operator==, eq) BINARY(Mask, operator!=, ne)
BINARY(Vector, scale, scale) BINARY(Vector, scale_by_normal, scale_by_normal)
UNARY(exponent_of_normal)
// Both return their second operand unless the first compares as lesser, or as greater.
BINARY(Vector, lesser, lesser) BINARY(Vector, greater, greater)
EACH(Vector, splat(real x), one::splat(x))
EACH(Vector, neg(Vector a), -a.r[k])
EACH(Vector, where(Mask c, Vector a, Vector b), one::where(c.r[k], a.r[k], b.r[k]))
EACH(Vector, fma(Vector a, Vector b, Vector c), one::fma(a.r[k], b.r[k], c.r[k]))
INLINE Vector product_error(Vector a, Vector b) { return fma(a, b, neg(a * b)); }
INLINE Vector gpu_exp2(Vector, Vector otherwise) { return otherwise; }
INLINE Vector gpu_reciprocal(Vector x) { return splat(1) / x; }

INLINE bool any(Mask c) { return one::any(c.r[0] | c.r[1]); }

template <int COUNT>
struct State { Vector at[COUNT]; };

// A lane that is done keeps its values, so its result does not depend on its neighbours.
template <int COUNT, class Step>
static __attribute__((noinline)) State<COUNT> repeat(int cap, State<COUNT> now, Step step) {
  Mask going;
  while (any(going = splat(0) < now.at[0]) && cap--) {
    State<COUNT> next = step(now);
    _Pragma("GCC unroll 32") for (int k = 0; k < COUNT; k++)
      now.at[k] = where(going, next.at[k], now.at[k]);
  }
  _Pragma("GCC unroll 32") for (int k = 0; k < COUNT; k++)
    now.at[k] = where(going, splat(__builtin_nan("")), now.at[k]);
  return now;
}

// Each lane trades places with the one that is DISTANCE away, a power of two.
template <int DISTANCE>
INLINE Register exchanged(Register x) {
  Bits from;
  _Pragma("GCC unroll 16") for (int l = 0; l < WIDTH; l++) from[l] = l ^ DISTANCE;
#ifdef __clang__
  return __builtin_shufflevector(x, from);
#else
  return __builtin_shuffle(x, from);
#endif
}

template <int DISTANCE>
EACH(Vector, exchanged(Vector x), exchanged<DISTANCE % WIDTH>(x.r[k ^ DISTANCE / WIDTH]))

typedef real Unaligned
    __attribute__((vector_size(REGISTER_BYTES), aligned(sizeof(real)), may_alias));
EACH(Vector, load(const real* from), *(const Unaligned*)(from + k * WIDTH))
INLINE void store(real* to, Vector x) {
  for (int k = 0; k < REGISTERS; k++) *(Unaligned*)(to + k * WIDTH) = x.r[k];
}

enum Type { NUMBER, FLOAT16, BFLOAT16, FLOAT32, FLOAT64, BYTE, INT64 };  // as in runtime/layout.py
constexpr int NATIVE = BY_WIDTH(FLOAT32, FLOAT64);

// Half precision is widened as it is loaded, where that takes a few instructions. The test of the
// type goes the same way all through a loop, and costs less than a kernel for each type would.
#if REAL_BITS == 32 && (defined(HAS_AVX512) || (defined(HAS_AVX2) && defined(__F16C__)))
constexpr bool is_loadable(int type) { return type == NATIVE || type == FLOAT16 || type == BFLOAT16; }
typedef uint16_t Halves __attribute__((vector_size(2 * WIDTH), aligned(2), may_alias));
typedef uint32_t Words __attribute__((vector_size(REGISTER_BYTES)));

namespace one {
#ifdef HAS_AVX512
INLINE Words widen(Halves x) { return (Words)_mm512_cvtepu16_epi32((__m256i)x); }
INLINE Register from_float16(Halves x) { return _mm512_cvtph_ps((__m256i)x); }
INLINE Halves to_float16(Register x) { return (Halves)_mm512_cvtps_ph(x, _MM_FROUND_NO_EXC); }
#else
INLINE Words widen(Halves x) { return (Words)_mm256_cvtepu16_epi32((__m128i)x); }
INLINE Register from_float16(Halves x) { return _mm256_cvtph_ps((__m128i)x); }
INLINE Halves to_float16(Register x) { return (Halves)_mm256_cvtps_ph(x, _MM_FROUND_NO_EXC); }
#endif
INLINE Halves to_bfloat16(Register x) {
  const Words bits = (Words)x, rounded = (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
  return __builtin_convertvector(x != x ? Words{} + 0x7fc0 : rounded, Halves);
}
}  // namespace one

EACH(Vector, load_float16(const Halves* from), one::from_float16(from[k]))
EACH(Vector, load_bfloat16(const Halves* from), (Register)(one::widen(from[k]) << 16))

INLINE Vector load(const char* from, int type, int i) {
  if (type == NATIVE) return load((const real*)from + i);
  const Halves* halves = (const Halves*)((const uint16_t*)from + i);
  return type == BFLOAT16 ? load_bfloat16(halves) : load_float16(halves);
}

INLINE void store(char* to, int type, int i, Vector x) {
  Halves* halves = (Halves*)((uint16_t*)to + i);
  if (type == NATIVE) store((real*)to + i, x);
  else if (type == BFLOAT16) for (int k = 0; k < REGISTERS; k++) halves[k] = one::to_bfloat16(x.r[k]);
  else for (int k = 0; k < REGISTERS; k++) halves[k] = one::to_float16(x.r[k]);
}
#else
constexpr bool is_loadable(int type) { return type == NATIVE; }
INLINE Vector load(const char* from, int, int i) { return load((const real*)from + i); }
INLINE void store(char* to, int, int i, Vector x) { store((real*)to + i, x); }
#endif
