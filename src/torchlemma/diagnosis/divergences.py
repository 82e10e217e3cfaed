"""The problem that `kl_div` poses.

Between two distributions it is a KL, whose terms cancel; and otherwise it is only its terms.
"""

from __future__ import annotations

import pkgutil
from dataclasses import replace

import torch
from torch import Tensor

from .calls import Arguments, Call, Problem, Remedy
from .functions import Plain
from .origins import Kind, Origin
from .samples import along
from .usage import class_dim


def _normalised_along(x: Tensor, is_log: bool) -> int | None:
    """Counted from the end. Only rounding keeps x from holding distributions there."""
    dim = class_dim(x, is_log, slack=max(16 * 2**-23, 2 * torch.finfo(x.dtype).eps))
    return None if dim is None else dim - x.ndim


def _distributions(call: Call) -> tuple[int, dict[str, Origin]] | None:
    """Where the classes lie, and the origins that are known."""
    x, is_log = call["input"], bool(call["log_target"])
    seen = call.origin(x, Kind.LOG_SOFTMAX)
    dim = seen.dim - x.ndim if seen and seen.dim is not None else _normalised_along(x, True)
    if dim is None or call["target"].ndim < -dim:
        return None
    logs = Kind.LOG_SOFTMAX, Kind.LOG
    kinds = {"input": logs, "target": logs if is_log else (Kind.SOFTMAX,)}
    origins = {k: found for k in kinds if (found := call.origin(call[k], *kinds[k], dims=[dim]))}
    if "target" in origins or _normalised_along(call["target"].movedim(dim, -1), is_log) == -1:
        return dim, origins
    return None


def _written(call: Call, names: list[str], space: object, dim: int) -> str:
    reduction = call["reduction"]
    is_mean = reduction == "mean" or (reduction, call["input"].ndim, dim) == ("batchmean", 2, -1)
    words = [*names, f"space={space!r}", *[f"dim={dim}"] * (dim != -1)]
    words += [f"reduction={'mean' if is_mean else 'sum'!r}"] * (reduction != "none")
    divisor = f" / len({names[1]})" * (reduction == "batchmean" and not is_mean)
    return f"torchlemma.kl_divergence({', '.join(words)}){divisor}"


def kl_div(call: Call) -> Problem:
    x, reduction = call["input"], call["reduction"]
    entries = torch.broadcast_shapes(x.shape, call["target"].shape).numel()
    count = {"mean": entries, "batchmean": x.shape[:1].numel()}.get(reduction, 1)
    total = call.result.detach().double() * count if count != 1 else call.result
    summed = {"reduction": "none" if reduction == "none" else "sum"}
    if (found := _distributions(call)) is None:
        problem = Plain("functional.kl_div")(call)
        return replace(problem, arguments=problem.arguments | summed, result=total)
    dim, origins = found
    from_logits = [name for name, origin in origins.items() if origin.kind is not Kind.LOG]
    spaces = {"target": "logits" if call["log_target"] else "probs", "input": "logits"}
    spaces |= {name: "logits" if name in from_logits else "probs" for name in origins}
    space = spaces["input"] if len({*spaces.values()}) == 1 else (*spaces.values(),)
    ours = pkgutil.resolve_name("torchlemma.kl_divergence")

    def theirs(sample: Arguments) -> Tensor:
        terms = call.again(sample)
        return terms.sum(-1) if terms.ndim else terms

    def run(sample: Arguments) -> Tensor:
        options = {"space": space, "reduction": sample["reduction"], "validate": False}
        return ours(sample["target"], sample["input"], **options)  # type: ignore[no-any-return]

    names = [f"{name}_{spaces[name]}" if name in origins else name for name in spaces]
    return Problem(
        call.arguments | summed | {name: along(call[name], dim) for name in spaces},
        theirs,
        [Remedy(_written(call, names, space, dim), run, ours)],
        total.detach().sum(dim) if total.ndim else total,
        origins,
        logits=from_logits,
        # Ours normalises, and only a softmax gives PyTorch's gradient that term too.
        fixed=[name for name in spaces if name not in from_logits],
    )
