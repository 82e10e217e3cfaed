"""The operations of the IR that Triton lacks, or rounds otherwise than the formulas need."""

from __future__ import annotations

import triton
import triton.language as tl

#: The interpreter runs kernels on the CPU. It does not fuse an fma, nor round to bfloat16.
INTERPRETED = tl.constexpr(bool(triton.knobs.runtime.interpret))


@triton.jit
def number(high: tl.tensor, low: tl.tensor, real: tl.constexpr) -> tl.tensor:
    """A double from the halves of its bits. Triton would pass a Python float as float32."""
    bits = (high.to(tl.int64) << 32) | (low.to(tl.int64) & 0xFFFFFFFF)
    return (tl.zeros([1, 1], tl.int64) + bits).to(tl.float64, bitcast=True).to(real)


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
def nearest(x: tl.tensor) -> tl.tensor:
    shifter = _shifter(x)
    return (x + shifter) - shifter


@triton.jit
def exponent(x: tl.tensor) -> tl.tensor:
    if x.dtype == tl.float64:
        faint = tl.abs(x) < tl.full([1, 1], 2.2250738585072014e-308, tl.float64)
        lifted = tl.abs(tl.where(faint, x * 18446744073709551616.0, x))
        k = (lifted.to(tl.int64, bitcast=True) >> 52).to(tl.int32) - 1023
    else:
        faint = tl.abs(x) < tl.full([1, 1], 1.1754943508222875e-38, tl.float32)
        lifted = tl.abs(tl.where(faint, x * 18446744073709551616.0, x))
        k = (lifted.to(tl.int32, bitcast=True) >> 23) - 127
    return tl.where(faint, k - 64, k).to(x.dtype)


@triton.jit
def scale(x: tl.tensor, k: tl.tensor) -> tl.tensor:
    shifter = _shifter(k)
    half = (k * 0.5 + shifter) - shifter
    if k.dtype == tl.float64:
        first = (half + (shifter + 1023)).to(tl.int64, bitcast=True) << 52
        second = ((k - half) + (shifter + 1023)).to(tl.int64, bitcast=True) << 52
    else:
        first = (half + (shifter + 127)).to(tl.int32, bitcast=True) << 23
        second = ((k - half) + (shifter + 127)).to(tl.int32, bitcast=True) << 23
    return x * first.to(k.dtype, bitcast=True) * second.to(k.dtype, bitcast=True)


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
def accumulate(total: tl.tensor, error: tl.tensor, x: tl.tensor) -> tl.tuple:
    """A sum that carries its rounding error, so that the error does not grow with the length."""
    new = total + x
    taken = new - total
    return new, error + ((total - (new - taken)) + (x - taken))


@triton.jit
def row_sum(x: tl.tensor) -> tl.tensor:
    return tl.sum(x, 1, keep_dims=True)


@triton.jit
def row_max(x: tl.tensor) -> tl.tensor:
    """NaN wins, which Triton's own maximum does not promise."""
    spoilt = tl.sum(tl.where(x != x, x, 0), 1, keep_dims=True)
    largest = tl.max(tl.where(x != x, float("-inf"), x), 1, keep_dims=True)
    return tl.where(spoilt != spoilt, spoilt, largest)
