"""PyTorch's own samples for its operators."""

from functools import cache

import torch


@cache
def opinfos(name):
    from torch.testing._internal.common_methods_invocations import op_db

    return [op for op in op_db if op.name == name]


def outcome(function, sample):
    """The values, and the gradients in those of the sample's tensors that ask for one."""
    result = function(sample.input, *sample.args, **sample.kwargs)
    values = list(result) if isinstance(result, tuple) else [result]
    arguments = [sample.input, *sample.args, *sample.kwargs.values()]
    leaves = [x for x in arguments if isinstance(x, torch.Tensor) and x.requires_grad]
    roots = [value for value in values if value.requires_grad]
    if not roots:
        return values
    upstream = [torch.linspace(0.5, 1.5, x.numel()).reshape(x.shape).to(x) for x in roots]
    return [*values, *torch.autograd.grad(roots, leaves, upstream, materialize_grads=True)]


def tolerance_of(x):
    eps = torch.finfo(x.dtype).eps if x.is_floating_point() or x.is_complex() else 0
    return 2 * eps if x.real.element_size() == 2 else max(1e-7, 100 * eps)


def widened(sample):
    def widen(x):
        if isinstance(x, torch.Tensor) and (x.is_floating_point() or x.is_complex()):
            return (
                x.detach()
                .to(torch.promote_types(x.dtype, torch.float64))
                .requires_grad_(x.requires_grad)
            )
        return x

    return sample.transform(widen)
