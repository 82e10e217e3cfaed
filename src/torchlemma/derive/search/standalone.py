"""A formula as the text of one module that imports only torch."""

from __future__ import annotations

import ast
import builtins
import inspect
import re
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from inspect import Parameter

from ...codegen.printers.torch import prelude
from ...codegen.printers.torch.printer import print_module
from ..emit.formula import Formula
from .reading import identifier
from .report import Report

_IMPORTS = """import math
from collections.abc import Sequence
from functools import reduce
from typing import Annotated, Any

import torch
from torch import Tensor"""
_GLOBALS = {*re.findall(r"\w+", _IMPORTS), *dir(builtins)}


def _definitions(source: str) -> dict[str, str]:
    found = {}
    for statement in ast.parse(source).body:
        match statement:
            case ast.FunctionDef(name=name) | ast.Assign(targets=[ast.Name(id=name)]):
                found[name] = str(ast.get_source_segment(source, statement))
    return found


def _words(code: str) -> set[str]:
    return {node.id for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name)}


def _lemmas(source: str) -> dict[str, str]:
    """The definitions of the generated modules that the source imports from, and of theirs."""
    found: dict[str, str] = {}
    for topic in re.findall(r"^from \.([a-z]\w*) import", source, re.MULTILINE):
        text = inspect.getsource(import_module(f"torchlemma.generated.{topic}"))
        for table in filter(str.isupper, _definitions(text)):  # two modules may use one name
            text = re.sub(rf"\b{table}\b", f"{topic.upper()}_{table}", text)
        found |= _lemmas(text) | _definitions(text)
    return found


def bundle(formula: Formula) -> str:
    """The formula's two functions, after all that they call."""
    source = print_module("", "", "", list(formula.functions("to_torch")))
    own, helpers = _definitions(source), _definitions(inspect.getsource(prelude)) | _lemmas(source)
    needed, left = set(own), list(own.values())
    while left:
        fresh = (_words(left.pop()) & set(helpers)) - needed
        needed |= fresh
        left += [helpers[name] for name in fresh]
    texts = [text for name, text in helpers.items() if name in needed and name not in own]
    body = "\n\n\n".join([*texts, *own.values()])
    return f"{_IMPORTS}\n\n{body}\n"


_WRAPPER = '''

class _Stable(torch.autograd.Function):
    """Gives autograd the derived gradient. Higher derivatives come from autograd through that."""

    generate_vmap_rule = True

    @staticmethod
    def forward(settings, *inputs):
        return formula(*inputs, *settings)

    @staticmethod
    def setup_context(ctx, inputs, output):
        ctx.settings, ctx.rank = inputs[0], output.ndim
        ctx.save_for_backward(*inputs[1:])
        ctx.save_for_forward(*inputs[1:])

    @staticmethod
    def backward(ctx, upstream):
        gradients = []
        for slope in formula_grad(*ctx.saved_tensors, *ctx.settings, ctx.needs_input_grad[1:]):
            if slope is not None:
                factor = upstream.unsqueeze(-1) if slope.ndim > ctx.rank else upstream
                slope = factor * torch.where((factor == 0) & ~slope.isfinite(), 0.0, slope)
            gradients.append(slope)
        return None, *gradients


class _BothModes(_Stable):
    """The same with forward mode, which torch.compile cannot trace."""

    @staticmethod
    def jvp(ctx, _, *tangents):
        pairs = zip(tangents, formula_grad(*ctx.saved_tensors, *ctx.settings))
        shares = [tangent * slope for tangent, slope in pairs if slope is not None]
        return sum(share.sum(-1) if share.ndim > ctx.rank else share for share in shares)


def _call(elements, per_row, settings):
    dtypes = [x.dtype for x in (*elements, *per_row) if isinstance(x, Tensor)]
    floats = [dtype for dtype in dtypes if dtype.is_floating_point] or [torch.float32]
    wide = torch.broadcast_tensors(*operands(elements, per_row))
    inputs = [*wide[: len(elements)], *(x[..., 0] for x in wide[len(elements) :])]
    function = _Stable if torch.compiler.is_compiling() else _BothModes
    return function.apply(settings, *inputs).to(reduce(torch.promote_types, floats))


def {name}({signature}):
    """`formula`, with its derived gradient. Half precision is computed in float32."""
    return _call({groups})
'''


def module_text(
    source: str, wanted: str, parameters: Sequence[Parameter], order: Sequence[int], report: Report
) -> str:
    """The bundle with a function for users, named like `wanted`."""
    name = identifier(wanted, {*_definitions(source), *_GLOBALS}, 200)
    kinds = {prelude.PerRow: 1, float: 2}
    groups: list[list[str]] = [[], [], []]
    for parameter in (parameters[k] for k in order):
        groups[kinds.get(parameter.annotation, 0)].append(parameter.name)
    signature = ", ".join(str(p.replace(annotation=p.empty)) for p in parameters)
    tuples = ", ".join(f"({', '.join(group)}{',' * (len(group) == 1)})" for group in groups)
    summary = str(replace(report, rewrites={})).splitlines()
    lines = ["Written by torchlemma.derive.to_torch. Its errors, as measured then:", "", *summary]
    header = "".join(
        f"# {part}".rstrip() + "\n" for line in lines for part in textwrap.wrap(line, 98) or [""]
    )
    return f"{header}\n{source}{_WRAPPER.format(name=name, signature=signature, groups=tuples)}"
