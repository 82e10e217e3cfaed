# Generated from printers/torch/prelude.py. Do not edit: change that file and run `make book`.
"""The few operations that generated code needs and torch lacks.

None is a formula: each stands for a machine instruction or for a rule of shapes.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Annotated, Any

import torch
from torch import Tensor

#: A tensor with one value for each entry of a row. Rows lie along the last dimension.
Elements = Tensor
#: The same, or one number for all the entries.
Weights = Annotated[Tensor | float, "each entry"]
#: A number, or a tensor with one value for each row.
PerRow = Tensor | float


def operands(elements: Sequence[Any], per_row: Sequence[Any] = ()) -> list[Tensor]:
    """The arguments as tensors of one dtype, float32 or wider, that broadcast row by row."""
    tensors = [value for value in (*elements, *per_row) if isinstance(value, Tensor)]
    if not tensors:
        raise TypeError("at least one argument must be a tensor")
    dtype = reduce(torch.promote_types, [value.dtype for value in tensors], torch.float32)

    def convert(value: Any) -> Tensor:
        if isinstance(value, Tensor):
            return value.to(dtype)
        return torch.full((), value, dtype=dtype, device=tensors[0].device)

    rows = torch.broadcast_tensors(*map(convert, elements))
    return [*rows, *(convert(value).unsqueeze(-1) for value in per_row)]


def row_sum(x: Tensor) -> Tensor:
    return x.sum(-1, keepdim=True)


def row_max(x: Tensor) -> Tensor:
    """The largest entry: NaN if there is one, and -inf for a row with no entries."""
    return x.amax(-1, keepdim=True) if x.shape[-1] else row_sum(x) - torch.inf


def position(x: Tensor) -> Tensor:
    """The index of each entry in its row."""
    return torch.arange(x.shape[-1], dtype=x.dtype, device=x.device)


def filled(x: Tensor, number: float) -> Tensor:
    """The number, at each entry of x."""
    return torch.full_like(x, number)


def choose(condition: Any, if_true: Any, if_false: Any) -> Any:
    """A branch on a Python number."""
    return if_true if condition else if_false


def gate(condition: Tensor, x: Tensor, when: bool = True) -> Tensor:
    """`x`, with derivatives passing only where `condition` equals `when`.

    Autograd sends zeros down the branch that `torch.where` did not take, and an infinite
    derivative there turns them into NaN. A gate at each entrance keeps that NaN in.
    """
    if not torch.is_grad_enabled():
        return x
    return torch.where(condition, x, x.detach()) if when else torch.where(condition, x.detach(), x)


def _is_over(going: Tensor) -> bool:
    """Whether no entry goes on. What records a program cannot ask, and takes every step."""
    if torch.compiler.is_dynamo_compiling() or torch._C._get_tracing_state():
        return False
    if going.is_meta or torch._C._get_dispatch_mode(torch._C._TorchDispatchModeKey.FAKE):
        return True  # there are only shapes
    while torch._C._functorch.is_functorch_wrapped_tensor(going):
        going = torch._C._functorch.get_unwrapped(going)
    return not (going.is_cuda and torch.cuda.is_current_stream_capturing()) and not going.any()


def _is_exporting() -> bool:
    key = torch._C._TorchDispatchModeKey.PROXY
    return not torch.compiler.is_dynamo_compiling() and bool(
        torch._C._get_dispatch_mode(key) or torch._ops._get_dispatch_mode_pre_dispatch(key)
    )


def repeat(step: Callable[..., Any], count: int, cap: int, *args: Tensor) -> list[Tensor]:
    """The first `count` arguments, replaced by what `step` gives while the very first is positive.

    Where it still is after `cap` steps, they are all NaN.
    """

    def advance(*now: Tensor) -> list[Tensor]:
        going = now[0] > 0
        new = step(*(gate(going, x) for x in now))
        return [torch.where(going, *pair) for pair in zip(new, now, strict=False)]

    state, fixed = list(torch.broadcast_tensors(*args)[:count]), args[count:]
    if _is_exporting():  # torch's own loop takes dense tensors, all different
        dense = [x.clone(memory_format=torch.contiguous_format) for x in (*state, *fixed)]
        _, *state = torch.ops.higher_order.while_loop(
            lambda steps, going, *_: (going > 0).any() & (steps < cap),
            lambda steps, *now: (steps + 1, *advance(*now)),
            (state[0].new_zeros((), dtype=torch.int64), *dense[:count]),
            tuple(dense[count:]),
        )
    else:
        for _ in range(cap):
            if _is_over(state[0] > 0):
                return state
            state = advance(*state, *fixed)
    return [torch.where(state[0] > 0, torch.nan, x) for x in state]


def fma(a: Any, b: Any, c: Any) -> Any:
    """a * b + c. Kernels round it once; no formula may depend on that."""
    return a * b + c


def horner(x: Any, coefficients: Sequence[float]) -> Any:
    """The polynomial with these coefficients, highest power first."""
    result = coefficients[0]
    for coefficient in coefficients[1:]:
        result = fma(result, x, coefficient)
    return result


def product_error(a: Any, b: Any) -> Any:
    """What rounding a * b loses, exactly. Kernels get it from one fused multiply-add."""
    a, b = (x.detach() for x in operands([a, b]))
    product = a * b
    # Dekker's method: halves of the significands multiply without rounding.
    splitter = 2.0**27 + 1 if product.dtype == torch.float64 else 2.0**12 + 1
    a_wide, b_wide = a * splitter, b * splitter
    a_high, b_high = a_wide - (a_wide - a), b_wide - (b_wide - b)
    a_low, b_low = a - a_high, b - b_high
    error = ((a_high * b_high - product) + a_high * b_low + a_low * b_high) + a_low * b_low
    return error.nan_to_num(0.0, 0.0, 0.0)  # the split overflows near the top of the range


def nearest(x: Tensor) -> Tensor:
    """The nearest integer, for |x| < 2**22."""
    return x.detach().round()


def exponent(x: Tensor) -> Tensor:
    """The integer k with 2**k <= |x| < 2**(k + 1), for finite x other than 0."""
    # Neither MPS nor ONNX has frexp. A logarithm is off by one at most, and scaling is exact.
    size = x.detach().abs()
    k = size.log2().floor().nan_to_num(-1.0, -1.0, -1.0)
    significand: Tensor = scale(size, -k)
    return k + (significand >= 2).to(k.dtype) - (significand < 1).to(k.dtype)


def scale(x: Any, k: Tensor) -> Any:
    """x * 2**k, for an integer k up to twice the largest exponent of the dtype."""
    half = (k * 0.5).floor()
    return x * half.exp2() * (k - half).exp2()


def exponent_of_normal(x: Tensor) -> Tensor:
    """`exponent`, for a positive normal number. Kernels need only read its bits."""
    return exponent(x)


def scale_by_normal(x: Any, k: Tensor) -> Any:
    """`scale`, where 2**k is a normal number. Kernels need only write its bits."""
    return scale(x, k)


def gpu_exp2(_x: Tensor, otherwise: Tensor) -> Tensor:
    """2**x. A GPU may use its instruction, which is up to 2 ulps from the nearest float."""
    return otherwise


def gpu_reciprocal(x: Tensor) -> Tensor:
    """1 / x. A GPU may use its instruction, which is off by up to 1 ulp and flushes subnormals."""
    return 1 / x
