"""python -m torchlemma: versions, devices, back ends and a short self-check, for a bug report.

python -m torchlemma diagnose train.py: where a program of yours loses digits. See its --help.
"""

from __future__ import annotations

import argparse
import importlib.metadata
import platform
import sys
import warnings
from collections.abc import Callable, Iterator

import torch
from torch import Tensor

import torchlemma
from torchlemma import distributions, functional
from torchlemma.accuracy.budgets import BUDGETS
from torchlemma.diagnosis import command
from torchlemma.runtime.dispatch import backend_for

_theirs = torch.nn.functional
#: Each function of two rows, beside PyTorch's way to the same result.
_CHECKS: dict[str, tuple[Callable[[Tensor, Tensor], Tensor], ...]] = {
    "kl_divergence": (
        lambda x, y: torchlemma.kl_divergence(x, y, space="logits"),
        lambda x, y: (x.softmax(-1) * (x.log_softmax(-1) - y.log_softmax(-1))).sum(-1),
    ),
    "binary_cross_entropy_with_logits": (
        lambda x, y: functional.binary_cross_entropy_with_logits(x, y.sigmoid()),
        lambda x, y: _theirs.binary_cross_entropy_with_logits(x, y.sigmoid()),
    ),
    "std": (lambda x, y: torchlemma.std(x * y, 0), lambda x, y: torch.std(x * y, 0)),
    "Normal.log_cdf": (
        lambda x, y: distributions.Normal(y, 1.0).log_cdf(x),
        lambda x, y: torch.special.log_ndtr(x - y),
    ),
}


def _versions() -> Iterator[str]:
    yield f"torchlemma {torchlemma.__version__}"
    yield f"Python {platform.python_version()} on {platform.platform()}"
    yield f"torch {torch.__version__}, CUDA {torch.version.cuda or 'not built in'}"
    try:
        yield f"Triton {importlib.metadata.version('triton')}"
    except importlib.metadata.PackageNotFoundError:
        yield "Triton not installed"


def _error(name: str, device: torch.device) -> float:
    """The worst of value and gradients, in float32 eps, against PyTorch in float64 on the CPU."""
    results, noise = [], torch.randn(2, 5, 700, generator=torch.Generator().manual_seed(0))
    for function, inputs in zip(_CHECKS[name], (noise.to(device), noise.double()), strict=True):
        value = function(*inputs.requires_grad_())
        results.append([value.detach(), *torch.autograd.grad(value.sum(), inputs)])
    errors = [(a.cpu() - b).norm() / b.norm() for a, b in zip(*results, strict=True)]
    return float(torch.stack(errors).max()) / torch.finfo(torch.float32).eps


def main() -> int:
    print(*_versions(), sep="\n")
    devices = {
        torch.device(
            "cpu"
        ): f"{torch.backends.cpu.get_cpu_capability()}, {torch.get_num_threads()} threads"
    }
    for index in range(torch.cuda.device_count()):
        major, minor = torch.cuda.get_device_capability(index)
        devices[torch.device("cuda", index)] = (
            f"{torch.cuda.get_device_name(index)}, sm_{major}{minor}"
        )
    failed = False
    for device, about in devices.items():
        print(f"\n{device} ({about})")
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            for name in _CHECKS:
                try:
                    error = _error(name, device)
                    verdict = f"{'ok' if error <= BUDGETS['row'] else 'FAILED'}, {error:.1f} eps"
                except Exception as problem:  # the report must go on
                    verdict = f"FAILED, {problem!r}"
                failed |= not verdict.startswith("ok")
                print(f"  {name}: {verdict}", flush=True)
        print(f"  back end: {backend_for(device)}")
        for warning in caught:
            print(f"  warning: {warning.message}")
    return int(failed)


if __name__ == "__main__":
    _parser = argparse.ArgumentParser(
        "python -m torchlemma", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    _parser.add_argument("command", nargs="?", choices=["diagnose"])
    sys.exit(command.main(sys.argv[2:]) if _parser.parse_args(sys.argv[1:2]).command else main())
