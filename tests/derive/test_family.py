"""A family's bookkeeping lets no slip of a chapter through."""

from dataclasses import replace

import pytest
from sympy import exp, log

from torchlemma.derive import StepError, elements
from torchlemma.derive.emit.family import Family, Law, Map, Quantile

pytestmark = pytest.mark.topic("tails")
x, rate = elements("x", positive=True), elements("rate", positive=True)


def undo(factor=1, slope=1):
    return lambda z, top, bottom: Quantile(
        factor * z / rate, factor * slope * top / rate / bottom, {rate: -factor * z / rate**2}
    )


BY_RATE = Map(
    rate * x,
    {x: (rate, 1), rate: (x, 1)},
    log(rate) + log(x),
    {x: (1, 1 / x), rate: (1, 1 / rate)},
    undo(),
)


def exponential():
    return Family("demo.exponential", x, [rate], rate * exp(-rate * x))


def test_a_law_and_a_map_make_six_proved_formulas():
    family = exponential()
    assert family.carry(Law.recall("tails.decay"), BY_RATE).known == "proved"
    assert {*family.formulas} == {"cdf", "sf", "log_cdf", "log_sf", "icdf", "isf"}


@pytest.mark.parametrize(
    "slip",
    [
        {"slopes": {x: (rate, 1)}},
        {"log_slopes": {x: (1, 1 / x), rate: (-1, 1 / rate)}},
        {"log_z": log(x)},
        {"decreasing": True},  # every formula fits its own definition, but not the density
        {"undo": undo(factor=2)},  # and here, not the cdf
        {"undo": undo(slope=-1)},
    ],
    ids=lambda slip: next(iter(slip)),
)
def test_a_wrong_map_is_refused(slip):
    with pytest.raises(StepError):
        exponential().carry(Law.recall("tails.decay"), replace(BY_RATE, **slip))


def test_tails_that_do_not_add_up_to_one_are_refused():
    tails = Law.recall("tails.decay").tails_at(BY_RATE)
    with pytest.raises(StepError):  # a constant changes no gradient
        exponential().tails(
            tails._replace(
                S=tails.S + 1,
                log_S=log(tails.S + 1),
                log_S_slopes={name: -slope / (tails.S + 1) for name, slope in tails.slopes.items()},
            )
        )
