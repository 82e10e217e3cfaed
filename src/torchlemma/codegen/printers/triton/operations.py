"""The operations of the IR that Triton lacks, or rounds otherwise than the formulas need."""

from __future__ import annotations

import triton
import triton.language as tl
from triton.language.target_info import is_hip

#: The interpreter runs kernels on the CPU. It does not fuse an fma, nor round to bfloat16.
INTERPRETED = tl.constexpr(bool(triton.knobs.runtime.interpret))


@triton.jit
def number(high: tl.tensor, low: tl.tensor, real: tl.constexpr) -> tl.tensor:
    """A double from the halves of its bits. Triton would pass a Python float as float32."""
    bits = (high.to(tl.int64) << 32) | (low.to(tl.int64) & 0xFFFFFFFF)
    return (tl.zeros([1, 1], tl.int64) + bits).to(tl.float64, bitcast=True).to(real)


@triton.jit
def widened(x: tl.tensor, real: tl.constexpr) -> tl.tensor:
    if x.dtype == tl.bfloat16:  # in one instruction; Triton's conversion takes two for every other
        bits = x.to(tl.uint16, bitcast=True).to(tl.uint32) << 16
        return bits.to(tl.float32, bitcast=True).to(real)
    else:
        return x.to(real)


@triton.jit
def narrowed(x: tl.tensor, stored: tl.constexpr) -> tl.tensor:
    if INTERPRETED and stored == tl.bfloat16:
        bits = x.to(tl.float32).to(tl.uint32, bitcast=True)
        bits = tl.where(x != x, 0x7FC0, (bits + 0x7FFF + ((bits >> 16) & 1)) >> 16)
        return bits.to(tl.uint16).to(tl.bfloat16, bitcast=True)
    else:
        return x.to(stored)


@triton.jit
def _shifter(x: tl.tensor) -> tl.tensor:
    """Adding this rounds to an integer, and leaves that integer in the low bits."""
    if x.dtype == tl.float64:
        return tl.full([1, 1], 1.5 * 2**52, tl.float64)
    else:
        return tl.full([1, 1], 1.5 * 2**23, tl.float32)


@triton.jit
def nearest(x: tl.tensor, times: tl.tensor) -> tl.tensor:
    """To their product, which is not rounded on the way."""
    return tl.fma(x, times, _shifter(x)) - _shifter(x)


@triton.jit
def scale_by_nearest(x: tl.tensor, a: tl.tensor, b: tl.tensor, less: tl.tensor) -> tl.tensor:
    """`scale_by_normal(x, nearest(a, b) - less)`, from the bits that `nearest` has at hand."""
    whole: tl.constexpr = tl.int64 if a.dtype == tl.float64 else tl.int32
    bits = tl.fma(a, b, _shifter(a)).to(whole, bitcast=True) << a.dtype.fp_mantissa_width
    offset = (_shifter(a) + a.dtype.exponent_bias - less).to(whole, bitcast=True)
    return x * (bits + (offset << a.dtype.fp_mantissa_width)).to(a.dtype, bitcast=True)


@triton.jit
def exponent_of_normal(x: tl.tensor) -> tl.tensor:
    shifter = _shifter(x)
    if x.dtype == tl.float64:
        bits = (x.to(tl.uint64, bitcast=True) >> 52) + shifter.to(tl.uint64, bitcast=True)
        return bits.to(x.dtype, bitcast=True) - (shifter + 1023)
    else:
        bits = (x.to(tl.uint32, bitcast=True) >> 23) + shifter.to(tl.uint32, bitcast=True)
        return bits.to(x.dtype, bitcast=True) - (shifter + 127)


@triton.jit
def exponent(x: tl.tensor) -> tl.tensor:
    if x.dtype == tl.float64:
        faint = tl.abs(x) < tl.full([1, 1], 2.2250738585072014e-308, tl.float64)
    else:
        faint = tl.abs(x) < tl.full([1, 1], 1.1754943508222875e-38, tl.float32)
    k = exponent_of_normal(tl.abs(tl.where(faint, x * 18446744073709551616.0, x)))
    return tl.where(faint, k - 64, k)


@triton.jit
def scale_by_normal(x: tl.tensor, k: tl.tensor) -> tl.tensor:
    if k.dtype == tl.float64:
        power = (k + (_shifter(k) + 1023)).to(tl.int64, bitcast=True) << 52
    else:
        power = (k + (_shifter(k) + 127)).to(tl.int32, bitcast=True) << 23
    return x * power.to(k.dtype, bitcast=True)


@triton.jit
def scale(x: tl.tensor, k: tl.tensor) -> tl.tensor:
    half = (k * 0.5 + _shifter(k)) - _shifter(k)
    return scale_by_normal(scale_by_normal(x, half), k - half)


@triton.jit
def _off_by(ulps: tl.constexpr, x: tl.tensor, exact: tl.tensor) -> tl.tensor:
    """The interpreter's stand-in for an approximate instruction: as wrong as NVIDIA allows it to
    be, upwards or downwards as the argument's bits have it."""
    noise = (x.to(tl.int32, bitcast=True) * 0x2545F491 >> 30) & 1
    bits = exact.to(tl.float32).to(tl.int32, bitcast=True)
    return (bits + (2 * noise - 1) * ulps).to(tl.float32, bitcast=True)


@triton.jit
def gpu_exp2(x: tl.tensor, otherwise: tl.tensor) -> tl.tensor:
    if x.dtype == tl.float64:
        return otherwise
    elif INTERPRETED:
        return _off_by(2, x, tl.exp2(x.to(tl.float64)))
    elif is_hip():
        return otherwise
    else:
        return tl.inline_asm_elementwise(
            "ex2.approx.ftz.f32 $0, $1;", "=f,f", [x], x.dtype, True, 1
        )


@triton.jit
def gpu_reciprocal(x: tl.tensor) -> tl.tensor:
    if x.dtype == tl.float64:
        return 1 / x
    elif INTERPRETED:
        return _off_by(1, x, 1 / x.to(tl.float64))
    elif is_hip():
        return tl.div_rn(tl.full(x.shape, 1, x.dtype), x)
    else:
        return tl.inline_asm_elementwise(
            "rcp.approx.ftz.f32 $0, $1;", "=f,f", [x], x.dtype, True, 1
        )


@triton.jit
def product_error(a: tl.tensor, b: tl.tensor) -> tl.tensor:
    if INTERPRETED:  # Dekker's method, as in prelude.py
        splitter = tl.full([1, 1], (1 << (a.dtype.fp_mantissa_width + 2) // 2) + 1, a.dtype)
        a_high, b_high = a * splitter - (a * splitter - a), b * splitter - (b * splitter - b)
        a_low, b_low = a - a_high, b - b_high
        error = ((a_high * b_high - a * b) + a_high * b_low + a_low * b_high) + a_low * b_low
        return tl.where(error * 0 == 0, error, 0)
    else:
        return tl.fma(a, b, (a * b) * -1)


@triton.jit
def accumulate(total: tl.tensor, error: tl.tensor, parts: tl.tensor) -> tl.tuple:
    """Sums that carry their rounding error, so that it does not grow with the length.

    Each takes a few neighbouring parts.
    """
    x = tl.sum(parts.reshape(total.shape[0], total.shape[1], parts.shape[1] // total.shape[1]), 2)
    new = total + x
    taken = new - total
    return new, error + ((total - (new - taken)) + (x - taken))


@triton.jit
def any_of(x: tl.tensor) -> tl.tensor:
    return tl.max(tl.max(x.to(tl.int32), 1), 0) > 0


@triton.jit
def row_sum(x: tl.tensor) -> tl.tensor:
    return tl.sum(x, 1, keep_dims=True)


@triton.jit
def larger(a: tl.tensor, b: tl.tensor) -> tl.tensor:
    return tl.maximum(a, b, propagate_nan=tl.PropagateNan.ALL)


@triton.jit
def row_max(x: tl.tensor) -> tl.tensor:
    """NaN wins, which Triton's own maximum does not promise."""
    spoilt = tl.sum(tl.where(x != x, x, 0), 1, keep_dims=True)
    largest = tl.max(tl.where(x != x, float("-inf"), x), 1, keep_dims=True)
    return tl.where(spoilt != spoilt, spoilt, largest)
