"""Run a program of the IR on `Float`s: one rule for each operation."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from flint import arb

from ...codegen import ir
from ...codegen.ir import Level, Node
from . import polynomials
from .algebra import Unsupported
from .cases import THOROUGH, Case
from .claim import ELEMENTARY, ROOT, UNDERFLOW, Claim
from .definitions import Exact, Undefined
from .facts import NOTHING, ONE, Fact, Sign, Term, number, spaced
from .floats import SLIVER, SMALL, Float, Format, Lost, part, times, total

_IEEE: dict[str, Callable[..., Any]] = {
    **{op: getattr(np, op) for op in (*ir.ELEMENTARY, "sqrt", "add")},
    "mul": operator.mul,
    "div": operator.truediv,
}
_NONE = arb(0)


def _two_sum(current: Node) -> Node | None:
    """The subtraction whose error this is, if it is exactly Knuth's."""
    for side in current.args if current.op == "add" else ():
        if side.op == "sub" and (taken := side.args[0]).op == "sub":
            (a, d), b = taken.args, side.args[1]
            rest = ir.node("sub", a, ir.node("add", d, taken))
            tensors = min(a.level, b.level) >= Level.ROW
            if tensors and d is ir.node("sub", a, b) and {side, rest} == {*current.args}:
                return d
    return None


def _is_infinite(current: Node) -> bool:
    return current.op == "constant" and math.isinf(current.attr)


class Execution(Format):
    """Unless it is `fused`, it covers the torch code too, which rounds some operations twice."""

    def __init__(self, case: Case, claim: Claim) -> None:
        super().__init__(case, claim.dtype)
        self.hints, self.fused, root = claim.hints, claim.kernel, claim.program
        self.values: dict[Node, Any] = {}
        self.corrects = self.algebra.once(root, lambda: {n: _two_sum(n) for n in ir.walk([root])})
        self.powers_of_two: set[Float] = set()
        self.subtracted: dict[tuple[Float, Float], Float] = {}
        self.differences: dict[tuple[Float, Float], Float] = {}

    def __call__(self, current: Node) -> Any:
        if current not in self.values:
            with np.errstate(all="ignore"):
                self.values[current] = found = self._value(current)
            if current.level == Level.SETTING:  # Python has computed it, in float64's range
                if current.op in ir.COMPARISONS and any(arg.args for arg in current.args):
                    raise Unsupported("a comparison of computed settings")
                if getattr(found, "special", None) is not None:
                    raise Lost("a computed setting is not finite")
        return self.values[current]

    def _value(self, current: Node) -> Any:
        op, args = current.op, current.args
        if op == "constant":
            return self.constant(current.attr)
        if op in ("where", "filled"):
            return self(args[1] if op == "filled" or self(args[0]) else args[2])
        if op in ir.CONNECTIVES:
            easiest = sorted(args, key=lambda arg: not any(map(_is_infinite, arg.args)))
            return (all if op == "and" else any)(map(self, easiest))
        if op in ir.COMPARISONS:
            return getattr(operator, op)(self._difference(*args), 0)
        if difference := self.corrects[current]:
            return self._correction(difference)
        values = [*map(self, args)]
        if op == "sub":  # the same floats give the same difference, either way round
            a, b = values
            if (a, b) not in self.subtracted or current in self.corrects.values():
                found = self.add(a, -b, current if current in self.corrects.values() else None)
                self.subtracted |= {(b, a): -found, (a, b): found}
            return self.subtracted[a, b]
        if op == "div" and not self.fused and sum(arg.level < Level.ROW for arg in args) == 1:
            inverse = self.div(self.constant(1), values[1])  # as torch does beside a Python number
            alone = values[0].binary == 1
            return self.mul(values[0], inverse if alone else self._hidden(inverse, values[1]))
        if op == "horner":
            return self.horner(values[0], current.attr)
        if op not in (*_IEEE, "neg", "abs", "fma", "nearest", "exponent", "scale"):
            raise Unsupported(f"the operation {op}")
        return getattr(self, op)(*values)

    def constant(self, value: float) -> Float:
        """It stands for the hint that rounds to it, or else for itself."""
        if not math.isfinite(stored := float(self.type(value))):
            return Float(ONE, special=stored)
        for hint in self.hints if math.frexp(abs(stored))[0] not in (0, 0.5) else ():
            if not hint.free_symbols:
                meant = self.algebra.once(("hint", hint), lambda: polynomials.enclose(hint))  # noqa: B023
                if self.type(abs(float(meant))) == abs(stored):
                    side = math.copysign(1, float(meant) * stored)
                    ideal = number(side) * Exact(self.case, {})(hint)
                    return Float(ideal, part(ideal, stored / (side * meant) - 1), abs(stored))
        return Float(number(stored), {}, abs(stored), whole=stored.is_integer())

    def _difference(self, left: Node, right: Node) -> float:
        """The sign of left - right, with no rounding of that difference."""
        if _is_infinite(right) and left.op == "abs":  # the sign is then of no interest
            return float(np.sign(abs(self(left.args[0]).special or 0)) - np.sign(right.attr))
        a, b = self(left), self(right)
        if a.special is not None or b.special is not None:
            return 0 if a.special == b.special else (a.special or 0) - (b.special or 0)
        if a is b or not (b.ideal or b.error):
            return 0 if a is b else self.sign(a)
        if (a, b) not in self.differences:
            error = self.tidied(total(a.error, (-b).error), b.ideal)
            self.differences[a, b] = Float(self.algebra.add(a.ideal, -b.ideal), error)
        difference = self.differences[a, b]
        if (sign := self.sign(difference)) and not (a.error or b.error):
            shares = (difference.ideal / x.ideal for x in (a, b) if x.ideal)
            self.case.learnt += [share.within(self.eps / 2) for share in shares]  # floats are apart
        return sign

    def _special(self, op: str, ideal: Term, *args: Float) -> Float:
        """With an infinity, a NaN, a zero divisor or a negative argument, IEEE 754 decides."""
        signs = [(x.special or 0) if op == "add" else self.sign(x) for x in args]
        value = float(_IEEE[op](*map(np.float64, signs)))
        if op == "div" and signs[1] == 0 and not math.isnan(value):
            raise Lost("a divisor is 0")  # and its sign is not followed
        if not math.isfinite(value):
            return Float(ideal, special=value)
        return Float(ideal, part(self.algebra.add(ideal, -number(value)), arb(1)), abs(value))

    def _hidden(self, x: Float, *operands: Float) -> Float:
        """An intermediate that only the torch code rounds."""
        if x.special is not None and all(each.special is None for each in operands):
            raise Lost("the torch code overflows on the way")
        return x

    def neg(self, x: Float) -> Float:
        return -x

    def abs(self, x: Float) -> Float:
        return -x if self.sign(x) < 0 else x

    def add(self, a: Float, b: Float, source: Node | None = None) -> Float:
        ideal = self.algebra.add(a.ideal, b.ideal)
        if a.special is not None or b.special is not None:
            return self._special("add", ideal, a, b)
        exact = Float(ideal, total(a.error, b.error), float(self.type(a.top) + self.type(b.top)))
        for x, other in (a, b), (b, a):
            if not (x.ideal or x.error):
                return other
        if a.whole and b.whole and exact.top < 2**24:
            return self._whole(ideal, exact.top)
        if self.fused and self._subtract_exactly(a, b):
            return exact
        needs: list[Fact] = []
        if exact.top == math.inf:  # both must push the same way, by at least half the last place
            u, v = self.computed(a), self.computed(b)
            needs = [(u * v).positive, *(each.within(self.max * self.eps / 8) for each in (u, v))]
        return self.rounded(exact, self.unit, None, needs, source)

    def _subtract_exactly(self, a: Float, b: Float) -> bool:
        """Floats within a factor of 2 do (Sterbenz), and so do 1 and a power of two near it."""
        if b.ideal.powers or not a.ideal.powers:
            return False
        ratio = -self.computed(a) / self.computed(b)
        most = 3.8 / self.eps if a in self.powers_of_two and b.binary == 1 else 2
        near: list[Fact] = [ratio.positive, ratio.within(1 / most, most)]
        far = [ratio.within(high=1 / most)], [ratio.within(most)], [~ratio.positive]
        return self.case.possible(near) and not self.case.choose(near, *far)

    def _correction(self, difference: Node) -> Float:
        for operand in (*difference.args, difference):
            self._finite(self(operand), self.max * 0.999, "a term of a two-sum")
        own = {key: -w for key, w in self(difference).error.items() if key[0] is difference}
        return Float(number(0), own, self(difference).top * self.eps)

    def _product(self, a: Float, b: Float) -> Float:
        # (a + da)(b + db) - ab = da b + (a + da) db, and most of da is a sliver of a.
        rough = self.rough(a) if b.error else []
        error = total(
            times(a.error, b.size),
            times(b.error, a.size, 1 + SLIVER * bool(a.error)),
            *(times(b.error, term, weight) for term, weight in rough),
        )
        return Float(a.ideal * b.ideal, error, float(self.type(a.top) * self.type(b.top)))

    def mul(self, a: Float, b: Float) -> Float:
        if a.special is not None or b.special is not None:
            return self._special("mul", a.ideal * b.ideal, a, b)
        exact = self._product(a, b)
        for x, other in (a, b), (b, a):
            if x.ideal == ONE and not x.error:
                return other
            if x.binary:
                return self._nearest(exact, _NONE) if x.binary < 1 else self.rounded(exact, _NONE)
        return self._nearest(exact, self.unit)

    def _nearest(self, x: Float, relative: arb, *nearer: Float) -> Float:
        """0 is a float, so rounding to the nearest loses no more than x itself."""
        return self.rounded(x, relative, self.underflow(x, self.spacing / 2, x, *nearer))

    def fma(self, a: Float, b: Float, c: Float) -> Float:
        if not self.fused or any(x.special is not None for x in (a, b, c)):
            return self.add(self._hidden(self.mul(a, b), a, b), c)
        ab = self._product(a, b)
        top = float(2 * self.type(ab.top + c.top))
        exact = Float(self.algebra.add(ab.ideal, c.ideal), total(ab.error, c.error), top)
        return self._nearest(exact, self.unit, ab)

    def div(self, a: Float, b: Float) -> Float:
        if not b.ideal:
            raise Lost("a divisor is 0")
        ideal = a.ideal / b.ideal
        if a.special is not None or b.special is not None:
            return self._special("div", ideal, a, b)
        value = self.computed(b)
        zero = [value.within(high=NOTHING)]
        if self.case.possible(zero) and self.case.choose([value.within(self.spacing)], zero):
            if self.sign(a) == 0:
                return Float(ideal, special=math.nan)
            raise Lost("a divisor is 0")
        self.require_small(b.error, b.ideal, "a divisor")
        error = times(
            total(a.error, times(b.error, ideal)), b.ideal**-1, 1 / (1 - SMALL * bool(b.error))
        )
        return self._nearest(Float(ideal, error), _NONE if b.binary else self.unit)

    def _library(self, op: str, x: Float) -> Float:
        lost = self.underflow(x, self.spacing * UNDERFLOW) if op == "exp" else {}
        lost = self.underflow(x, self.spacing, x) if op == "log1p" else lost
        return self.rounded(x, arb(ELEMENTARY[op] * self.eps), lost)

    def exp(self, x: Float, op: str = "exp") -> Float:
        power = self.algebra.exp(x.ideal)
        ideal = power if op == "exp" else self.algebra.add(power, -ONE)
        if x.special is not None:
            return self._special(op, ideal, x)
        error, far = times(x.error, power, 1 + SMALL), -self.spacing.log() + 1
        if x.error and self.case.possible([(value := self.computed(x)).within(far)]):
            beyond: list[Fact] = [value.within(far)]
            sides = [*beyond, ~value.positive], [*beyond, value.positive]
            if (side := self.case.choose([value.within(high=far)], *sides)) == 2:
                return Float(ideal, special=math.inf)
            if side:  # both the exact and the computed exponential are next to nothing
                error = total(part(power, arb(1)), part(ONE, self.spacing))
                return self._library(op, Float(ideal, error, 2))
        self.require_small(x.error, ONE, "an exponent")
        return self._library(op, Float(ideal, error))

    def expm1(self, x: Float) -> Float:
        return self.exp(x, "expm1")

    def log(self, x: Float, op: str = "log") -> Float:
        if x.special is not None or self.sign(x) <= 0:
            return self._special("log", ONE, x)
        self.require_small(x.error, x.ideal, "the argument of a logarithm")
        error = times(x.error, x.ideal**-1, 1 / (1 - SMALL))
        return self._library(op, Float(self.algebra.log(x.ideal), error, 750))

    def log1p(self, x: Float) -> Float:
        return self.log(Float(self.algebra.add(ONE, x.ideal), x.error, special=x.special), "log1p")

    def sqrt(self, x: Float) -> Float:
        if x.special is not None or self.sign(x) < 0:
            return self._special("sqrt", ONE, x)
        if self.sign(x) == 0:
            return Float(number(0), top=0)
        self.require_small(x.error, x.ideal, "the argument of a root")
        root = self.algebra.sqrt(x.ideal)
        exact = Float(root, times(x.error, root**-1, 1 / (2 - 2 * SMALL)), 2 * math.sqrt(x.top))
        return self.rounded(exact, arb(ROOT * self.eps))

    def _whole(self, k: Term, top: float) -> Float:
        if k.powers:
            self.case.facts.append(self.algebra.once(("whole", k), lambda: spaced(k, 1, 2)))
        return Float(k, {}, top, whole=True)

    def _finite(self, x: Float, high: float, what: str) -> None:
        if x.special is not None:
            raise Lost(f"{what} is not finite")
        if x.top > high and self.case.takes(self.computed(x), high):
            raise Lost(f"{what} is out of range")

    def nearest(self, x: Float) -> Float:
        self._finite(x, 2**21, "a number to be rounded")
        k = self.algebra.variable(("nearest", x.ideal, len(self.values)))
        # Triton may fuse a product into this, and so save a rounding.
        self.require_small(total(x.error, part(x.ideal, self.unit)), ONE, "a number to be rounded")
        self.case.facts.append(self.algebra.add(x.ideal, -k).within(high=0.5 + SMALL))
        return self._whole(k, 2**21)

    def exponent(self, x: Float) -> Float:
        if x.special is not None or self.sign(x) == 0:
            raise Lost("the exponent of 0 or of infinity is taken")
        k = self.algebra.variable(("exponent", x.ideal, len(self.values)))
        power = self.algebra.power(k * self.algebra.log(number(2)))
        self.case.facts.append((self.computed(x) / power).within(1, 2))
        return self._whole(k, 1075)

    def scale(self, x: Float, k: Float) -> Float:
        if not k.whole:
            raise Lost("a power of two has an exponent that may not be whole")
        power = self.algebra.exp(k.ideal * self.algebra.log(number(2)))
        self._finite(k, -2 * math.log2(self.tiny), "the exponent of a power of two")
        if x.special is not None:
            return replace(x, ideal=x.ideal * power)
        result = Float(x.ideal * power, times(x.error, power))
        change = self._product(x, Float(self.algebra.add(power, -ONE)))  # x is a float too
        result = self.rounded(result, _NONE, self.underflow(result, self.spacing * 0.75, change))
        self.powers_of_two |= {result} if x.ideal == ONE and not x.error else set()
        return result

    def _reach(self, t: Term, side: Sign) -> float:
        """How far t can go to one side."""
        near, far = 0.0, 8.0
        if self.case.possible([side, t.within(far)], THOROUGH):
            raise Lost("the argument of a polynomial is not bounded")
        for _ in range(13):
            middle = (near + far) / 2
            reached = self.case.possible([side, t.within(middle)], (2**-11, 2000))
            near, far = (middle, far) if reached else (near, middle)
        return far

    def horner(self, t: Float, coefficients: tuple[float, ...]) -> Float:
        """The polynomial stands for the hint that it is nearest to, wherever t can be."""
        stored = tuple(float(self.type(c)) for c in coefficients)
        functions = [hint for hint in self.hints if hint.free_symbols]
        if not functions:
            raise Unsupported("a polynomial that stands for no known function")
        if t.special is not None or not t.ideal:
            raise Lost("a polynomial has no argument that can be followed")
        hint = self.algebra.once(
            stored, lambda: min(functions, key=lambda f: polynomials.distance(f, stored))
        )
        try:
            ideal = Exact(self.case, dict.fromkeys(hint.free_symbols, t.ideal))(hint)
        except Undefined:
            raise Lost("a polynomial is far from its function") from None
        self.require_small(t.error, ONE, "the argument of a polynomial")
        sides = ~t.ideal.positive, t.ideal.positive
        low, high = (self._reach(t.ideal, side) for side in sides)
        fit = polynomials.fit(
            hint, stored, -low, high, float(self.unit), float(self.spacing), self.fused
        )
        self.case.facts += ideal.among(fit.values)
        if not (top := fit.values.abs_upper() + fit.error + fit.slope * SMALL) < self.max:
            raise Lost("a polynomial is far from its function")
        error = total(part(ONE, fit.error), times(t.error, ONE, fit.slope))
        return Float(ideal, error, float(top) * 1.001, steady=fit.values != 0)
