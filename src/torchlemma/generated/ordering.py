# Generated from notebooks/ordering.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "Order, with NaN in it"."""

import torch
from torch import Tensor


def key(bits: Tensor, sign: float, infinity: float, nan_key: float) -> Tensor:
    """An integer that ascends with the float of these bits; nan_key for any NaN.

        key = (nan_key if infinity < (bits - sign if bits < 0 else bits) else (-(bits - sign if bits
            < 0 else bits) if bits < 0 else (bits - sign if bits < 0 else bits)))

    Derived in "Order, with NaN in it".
    """
    negative = bits < 0
    magnitude = torch.where(negative, bits - sign, bits)
    part = torch.where(negative, -magnitude, magnitude)
    key_2 = torch.where(infinity < magnitude, nan_key, part)
    return key_2
