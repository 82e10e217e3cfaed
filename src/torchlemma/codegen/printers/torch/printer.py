"""Print graphs as a readable module of straight-line torch code."""

from __future__ import annotations

import builtins
import math
import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from ... import ir
from ...gates import insert_gates
from ...ir import Level, Node, walk
from ...names import identifier
from ...store import Function, Module
from . import prelude

WIDTH = 100
_LONGEST_EXPRESSION = 72
_ATOM, _UNARY = 9, 8
_PRECEDENCE = {"mul": 7, "div": 7, "add": 6, "sub": 6, "and": 5, "or": 4}
_RESERVED = {"torch", "math", "dtype", "needs", *dir(builtins), *dir(prelude)}
_ANNOTATIONS = {Level.ELEMENT: "Elements", Level.ROW: "PerRow", Level.SETTING: "float"}


def print_definitions(module: Module, prefix: str = "") -> tuple[list[str], list[str]]:
    """The text of each table and of each function. The tables' names get the `prefix`."""
    tables = {module.table(name): name for name in module.tables}
    bodies = [
        _Printer(module.function(name), tables, module.names).text() for name in module.records
    ]
    return (
        [prefix + _print_table(name, *table.attr[1:]) for table, name in tables.items()],
        [re.sub(r"\b(?=\w+\[dtype\])", prefix, body) for body in bodies],
    )


def print_module(module: Module) -> str:
    tables, bodies = print_definitions(module)
    calls = module.calls(module.records)
    ops = {row[0] for record in module.records.values() for row in record["nodes"]}
    code = "\n".join(re.sub(r'""".*?"""', "", body, flags=re.DOTALL) for body in bodies)
    words = set(re.findall(r"(?<![.\w])[A-Za-z_]\w*", code + " torch" * bool(tables)))
    words -= {*ir.INSTRUCTIONS} - ops  # such a word is a parameter
    helpers = [name for name in dir(prelude) if name in words and _is_helper(name)]
    local = [_wrap("from ._prelude import ", helpers, optional=True)] if helpers else []
    for other in sorted({topic for topic, _ in calls} - {module.topic}):
        names = [name for topic, name in calls if topic == other]
        local.append(_wrap(f"from .{other} import ", names, optional=True))
    torch_lines = {"torch": "import torch", "Tensor": "from torch import Tensor"}
    sections = [
        f'{module.header}\n"""{module.doc}"""',
        "import math" if "math" in words else "",
        "\n".join(line for word, line in torch_lines.items() if word in words),
        "\n".join(local),
        "\n".join(tables),
    ]
    return "\n\n\n".join(["\n\n".join(filter(None, sections)), *bodies]) + "\n"


def _is_helper(name: str) -> bool:
    defined_there = getattr(getattr(prelude, name), "__module__", None) == prelude.__name__
    return defined_there or name in ("Weights", *_ANNOTATIONS.values())


def _wrap(head: str, items: Iterable[str], tail: str = "", optional: bool = False) -> str:
    """`head(items)tail` on one line, or else with one item on each."""
    items = list(items)
    joined = ", ".join(items)
    line = head + (joined if optional else f"({joined})") + tail
    if len(line) <= WIDTH:
        return line
    indent = " " * (len(head) - len(head.lstrip()))
    return "\n".join([f"{head}(", *(f"{indent}    {item}," for item in items), f"{indent}){tail}"])


def _number(value: float) -> str:
    return (
        repr(value)
        if math.isfinite(value)
        else repr(value).replace("inf", "math.inf").replace("nan", "math.nan")
    )


def _print_table(name: str, *values: float | tuple[float, ...]) -> str:
    lines = [f"{name} = {{"]
    for dtype, value in zip(("float32", "float64"), values, strict=True):
        head = f"    torch.{dtype}: "
        if isinstance(value, tuple):
            lines.append(_wrap(head, map(_number, value), ","))
        else:
            lines.append(f"{head}{_number(value)},")
    return "\n".join([*lines, "}"])


def _tuple(names: Sequence[str]) -> str:
    return f"({names[0]},)" if len(names) == 1 else f"({', '.join(names)})"


class _Printer:
    """Prints one function. Named and shared nodes become variables; the rest stay inline."""

    def __init__(self, function: Function, tables: Mapping[Node, str], taken: list[str]) -> None:
        self.function, self.tables, self.taken = function, tables, set(taken)
        gated = insert_gates(function.outputs)
        self.outputs = [gated[output] for output in function.outputs]
        self.names = {gated[old]: name for old, name in function.names.items() if old in gated}
        self.order = walk(self.outputs)
        self.uses = Counter(arg for current in self.order for arg in current.args)
        # Callers see the parameters' names, so one may hide an instruction that is not used here.
        reserved = _RESERVED - ({*ir.INSTRUCTIONS} - {current.op for current in self.order})
        self.variables = {p: identifier(p.attr, self.taken, reserved) for p in function.parameters}
        self.tensors = [p for p in function.parameters if p.level >= Level.ROW]
        self.differentiated = [p for p in self.tensors if p is not function.upstream]
        self.lines: list[str] = []
        self.indent = "    "

    def fresh(self, wanted: str) -> str:
        return identifier(wanted, self.taken, _RESERVED)

    def text(self) -> str:
        function = self.function
        doc = textwrap.indent(f'"""{function.doc}\n"""', "    ")
        if "\n" not in function.doc and len(function.doc) + 10 <= WIDTH:
            doc = f'    """{function.doc}"""'
        if function.kind != "lemma":
            self.convert_operands()
        if any(current.op == "table" for current in self.order):
            self.lines.append(f"    dtype = {self.variables[self.tensors[0]]}.dtype")
        if function.kind == "gradient":
            self.print_gradients()
        else:
            self.statements(self.order)
            results = [self.result(output) for output in self.outputs]
            self.lines.append(_wrap("    return ", results, optional=True))
        return "\n".join([self.signature(), doc, *self.lines])

    def signature(self) -> str:
        function = self.function
        items: list[str] = []
        for parameter in function.parameters:
            kind = _ANNOTATIONS[parameter.level]
            if function.kind == "lemma" and parameter.level >= Level.ROW:
                kind = "Tensor"
            optional = all(p in function.defaults for p in function.parameters[len(items) :])
            default = function.defaults[parameter] if optional else None
            kind = "Weights" if kind == "Elements" and optional else kind
            shown = "math.e" if default == math.e else repr(default)
            items.append(f"{self.variables[parameter]}: {kind}")
            items[-1] += "" if default is None else f" = {shown}"
        returns = "Tensor" if len(self.outputs) == 1 else "tuple[Tensor, ...]"
        if function.kind == "gradient":
            items.append(f"needs: tuple[bool, ...] = {(True,) * len(self.differentiated)}")
            returns = "tuple[Tensor | None, ...]"
        return _wrap(f"def {function.name}", items, f" -> {returns}:")

    def convert_operands(self) -> None:
        groups = [
            [self.variables[p] for p in self.tensors if p.level == level]
            for level in (Level.ELEMENT, Level.ROW)
        ]
        names = groups[0] + groups[1]
        target = ", ".join(names) if len(names) > 1 else _tuple(names)
        self.lines.append(_wrap(f"    {target} = operands", map(_tuple, filter(None, groups))))

    def print_gradients(self) -> None:
        """Put each statement under the test of `needs` for the gradients that use it."""
        places = [k for k, p in enumerate(self.differentiated) if p not in self.function.labels]
        outputs = dict(zip(places, self.outputs, strict=True))
        reach = {k: set(walk([output])) for k, output in outputs.items()}
        users = {n: tuple(k for k, nodes in reach.items() if n in nodes) for n in self.order}
        results = [self.fresh(f"grad_{self.variables[p]}") for p in self.differentiated]
        self.lines += [f"    {name}: Tensor | None = None" for name in results]
        singles = {(k,) for k in places}
        for group in sorted({*users.values(), *singles}, key=lambda group: (-len(group), group)):
            start = len(self.lines)
            self.indent = "    " if len(group) == len(places) > 1 else "        "
            self.statements([n for n in self.order if users[n] == group])
            if len(group) == 1:
                self.assign(results[group[0]], self.result(outputs[group[0]]))
            if len(self.lines) > start and self.indent != "    ":
                self.lines.insert(start, f"    if {' or '.join(f'needs[{k}]' for k in group)}:")
        self.lines.append(
            f"    return {', '.join(results) if len(results) > 1 else _tuple(results)}"
        )

    def result(self, output: Node) -> str:
        if output.level == Level.ROW and self.function.kind != "lemma":
            return f"{self.operand(output, _ATOM)}.squeeze(-1)"
        return self.operand(output, 0)

    def statements(self, nodes: Iterable[Node]) -> None:
        for current in nodes:
            shared = self.uses[current] + self.outputs.count(current) > 1
            if current.level == Level.CONSTANT or current in self.variables:
                continue
            if current.op == "copy" and current.args[0] in self.variables:
                self.variables[current] = self.variables[current.args[0]]
            elif current.op in ("call", "repeat") and self.items(current):
                self.unpack(current)
            elif current in self.names or shared:
                self.store(current)

    def items(self, call: Node) -> dict[int, Node]:
        return {n.attr[0]: n for n in self.order if n.op == "item" and n.args[0] is call}

    def unpack(self, call: Node) -> None:
        items = self.items(call)
        for item in items.values():
            self.variables[item] = self.fresh(self.names.get(item, "item"))
        count = next(iter(items.values())).attr[1]
        targets = [self.variables[items[k]] if k in items else "_" for k in range(count)]
        if call.op == "call":
            target = ", ".join(targets)
            if len(f"{self.indent}{target} = (") > WIDTH:
                target = _wrap(self.indent, targets).lstrip()
            self.assign(target, self.expression(call)[0])
            return
        _, step, count, cap = call.attr
        args = [self.variables.get(x) or self.store(x) for x in call.args]
        self.lines.append(
            _wrap(
                f"{self.indent}{(ends := self.fresh('ends'))} = repeat",
                [step, str(count), str(cap), *args],
            )
        )
        self.lines += [f"{self.indent}{targets[k]} = {ends}[{k}]" for k in sorted(items)]

    def store(self, current: Node) -> str:
        name = self.fresh(self.name_for(current))
        self.assign(name, self.expression(current)[0])
        self.variables[current] = name
        return name

    def name_for(self, current: Node) -> str:
        if current in self.names:
            return self.names[current]
        if current.op == "gate":
            return f"{self.name_for(current.args[1]).removesuffix('_gated')}_gated"
        if current.op == "copy":
            return self.name_for(current.args[0])
        if current.op == "input":
            return self.variables[current]
        return "test" if current.is_boolean else "part"

    def assign(self, target: str, text: str) -> None:
        line = f"{self.indent}{target} = {text}"
        if len(line) > WIDTH:
            inner = textwrap.fill(text, WIDTH - len(self.indent) - 4, break_on_hyphens=False)
            inner = textwrap.indent(inner, f"{self.indent}    ")
            line = f"{self.indent}{target} = (\n{inner}\n{self.indent})"
        self.lines.append(line)

    def operand(self, current: Node, precedence: int) -> str:
        if current in self.variables:
            return self.variables[current]
        text, own = self.expression(current)
        return text if own >= precedence else f"({text})"

    def expression(self, current: Node) -> tuple[str, int]:
        """The text and its precedence. Operands move to lines of their own until it is short."""
        while True:
            text, precedence = self.inline(current)
            inline = [arg for arg in current.args if arg.args and arg not in self.variables]
            if len(text) <= _LONGEST_EXPRESSION or not inline:
                return text, precedence
            self.store(max(inline, key=lambda arg: len(self.operand(arg, 0))))

    def inline(self, current: Node) -> tuple[str, int]:
        op, args = current.op, current.args
        if op == "constant":
            return _number(current.attr), _UNARY if current.attr < 0 else _ATOM
        if op == "table":
            return f"{self.tables[current]}[dtype]", _ATOM
        if op in ir.COMPARISONS:
            sign = ir.COMPARISONS[op]
            if args[0].level == Level.CONSTANT:  # x > 0 reads better than 0 < x
                args, sign = args[::-1], sign.replace("<", ">")
            return f"{self.operand(args[0], 6)} {sign} {self.operand(args[1], 6)}", 3
        if op in _PRECEDENCE:
            level, sign = _PRECEDENCE[op], ir.OPERATORS[op]
            # A sum keeps the brackets that Python does not need: they are the point of it.
            left = self.operand(args[0], level + (op in ("add", "sub")))
            return f"{left} {sign} {self.operand(args[1], level + 1)}", level
        if op == "neg":
            return f"-{self.operand(args[0], _ATOM)}", _UNARY
        if op == "copy":
            return self.operand(args[0], _ATOM), _ATOM
        if op == "detach":
            return f"{self.operand(args[0], _ATOM)}.detach()", _ATOM
        texts = [self.operand(arg, 0) for arg in args]
        on_tensors = current.level >= Level.ROW
        filled = f"{self.variables[self.tensors[0]]}.new_full"
        if op == "call":
            op = current.attr[1]
        elif op == "tensor":
            op, texts = filled, ["()", *texts]
        elif op == "gate" and not current.attr:
            texts.append("False")
        elif op == "where" and args[0].level < Level.ROW:
            op = "choose"
        elif op == "where":
            op = "torch.where"
            if max(args[1].level, args[2].level) < Level.ROW:  # two numbers would lose the dtype
                texts[1] = f"{filled}((), {texts[1]})"
        elif op in ir.BORROWED:
            op = {"power": "torch.pow", "erfcx": "torch.special.erfcx"}.get(op, f"torch.{op}")
        elif op in (*ir.ELEMENTARY, *ir.TRIGONOMETRIC, "sqrt"):
            op = f"torch.{op}" if on_tensors else f"math.{op}"
        return f"{op}({', '.join(texts)})", _ATOM
