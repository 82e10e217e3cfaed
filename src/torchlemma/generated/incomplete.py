# Generated from notebooks/incomplete.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "The incomplete gamma and beta functions"."""

import math

import torch
from torch import Tensor

from ._prelude import Elements, gate, operands, repeat
from .exprel import log_complement
from .large import bregman, digamma_lag, mismatch
from .special import deviance, gamma_bend, log_ratio, mills, probit, stirling

TOLERANCE = {
    torch.float32: 2.9802322387695312e-08,
    torch.float64: 5.551115123125783e-17,
}
FLOOR = {
    torch.float32: 1e-30,
    torch.float64: 1e-290,
}
SMALL_MISS = {
    torch.float32: 0.0001220703125,
    torch.float64: 3.725290298461914e-09,
}


def fraction(
    going: Tensor,
    m: Tensor,
    D: Tensor,
    E: Tensor,
    C: Tensor,
    u: Tensor,
    s: Tensor,
    x: Tensor,
    y: Tensor,
    gap: Tensor,
) -> tuple[Tensor, ...]:
    """A step of the continued fraction for the hazard C.

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    dtype = going.dtype
    rest = m * (s - m * x)
    part = 2.0 * m
    shrink = 1.0 / (1.0 + u * (part - 1.0))
    rho = shrink * u
    theta = 1.0 - m * rho
    alpha = rest * theta * (rho * s + theta * x)
    shrink_2 = 1.0 / (1.0 + u * (1.0 + part))
    rho_2 = shrink_2 * u
    part_2 = 1.0 + m
    part_3 = (1.0 - rho_2 * part_2) * ((1.0 + gap) + m * (1.0 + y))
    beta = (m + rest * rho) + part_3
    next_D = 1.0 / (D * alpha + beta)
    change = E * (alpha * next_D)
    test = abs(change) - TOLERANCE[dtype] * (abs(C) + abs(gap)) > 0.0
    return (
        torch.where(test, going.new_full((), 1.0), 0.0),
        part_2,
        next_D,
        -change * next_D,
        C + change,
    )


def expansion(
    going: Tensor,
    C: Tensor,
    u: Tensor,
    v: Tensor,
    s: Tensor,
    gap: Tensor,
) -> tuple[Tensor, ...]:
    """The hazard C, for large shapes.

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    tau = torch.sqrt(u + v)
    t = -gap * u
    part = t * (0.05555555555555555 + t * (0.05 * t - 0.05263157894736842))
    part_2 = t * (0.0625 + t * (part - 0.058823529411764705)) - 0.06666666666666667
    part_3 = t * (t * (0.07142857142857142 + t * part_2) - 0.07692307692307693)
    part_4 = 0.1 + t * (t * (0.08333333333333333 + part_3) - 0.09090909090909091)
    part_5 = t * (0.125 + t * (t * part_4 - 0.1111111111111111))
    part_6 = t * (0.16666666666666666 + t * (part_5 - 0.14285714285714285)) - 0.2
    bend = 0.5 + t * (t * (0.25 + t * part_6) - 0.3333333333333333)
    t_2 = gap * v
    part_7 = t_2 * (0.05555555555555555 + t_2 * (0.05 * t_2 - 0.05263157894736842))
    part_8 = t_2 * (0.0625 + t_2 * (part_7 - 0.058823529411764705))
    part_9 = t_2 * (0.07142857142857142 + t_2 * (part_8 - 0.06666666666666667))
    part_10 = t_2 * (0.08333333333333333 + t_2 * (part_9 - 0.07692307692307693))
    part_11 = t_2 * (0.1 + t_2 * (part_10 - 0.09090909090909091)) - 0.1111111111111111
    part_12 = t_2 * (t_2 * (0.125 + t_2 * part_11) - 0.14285714285714285)
    part_13 = t_2 * (0.25 + t_2 * (t_2 * (0.16666666666666666 + part_12) - 0.2))
    bend_2 = 0.5 + t_2 * (part_13 - 0.3333333333333333)
    stretch = torch.sqrt(2.0 * bend * u + 2.0 * bend_2 * v)
    depth = gap * stretch
    M = mills(depth)
    alpha = u / tau
    beta = v / tau
    skew = alpha - beta
    part_14 = skew * skew
    taper = alpha * beta
    part_15 = taper * taper
    part_16 = part_15 * taper
    part_17 = part_15 * part_15
    part_18 = part_16 * part_15
    part_19 = 6.707853543401498e-09 * part_14 + 1.2074136378122699e-07 * taper
    part_20 = part_14 * (part_14 * part_19 + 8.715984944783032e-07 * part_15)
    part_21 = part_14 * (part_20 + 3.180738372985121e-06 * part_16)
    part_22 = part_14 * (part_21 + 6.013793101854238e-06 * part_17)
    part_23 = part_14 * (part_22 + 5.22193864130248e-06 * part_18)
    g = part_23 + 1.2756024718915344e-06 * (part_16 * part_16)
    part_24 = 8.296711340953087e-07 * part_14 + 1.2445067011429629e-05 * taper
    part_25 = part_14 * (part_14 * part_24 + 7.050181076374308e-05 * part_15)
    part_26 = part_14 * (part_25 + 0.00018232529315738641 * part_16)
    part_27 = 11.0 * g + part_14 * (part_26 + 0.00019845329624905517 * part_17)
    g_2 = part_27 + 5.154079861111111e-05 * part_18
    part_28 = -2.185448510679992e-06 * part_14 - 2.6225382128159905e-05 * taper
    part_29 = part_14 * (part_14 * part_28 - 0.00011140046296296297 * part_15)
    part_30 = 9.0 * g_2 + part_14 * (part_29 - 0.00018973214285714286 * part_16)
    g_3 = part_30 - 9.765625e-05 * part_17
    part_31 = -0.0001787551440329218 * part_14 - 0.0016087962962962963 * taper
    part_32 = part_14 * (part_14 * part_31 - 0.004270833333333333 * part_15)
    g_4 = (7.0 * g_3 + part_32) - 0.0026041666666666665 * part_16
    part_33 = 0.0011574074074074073 * part_14 + 0.006944444444444444 * taper
    g_5 = (5.0 * g_4 + part_14 * part_33) + 0.010416666666666666 * part_15
    g_6 = (3.0 * g_5 + 0.08333333333333333 * part_14) + 0.25 * taper
    part_34 = -1.7665952736826078e-07 * part_14 - 2.914882201576303e-06 * taper
    part_35 = part_14 * (part_14 * part_34 - 1.8719277978537237e-05 * part_15)
    part_36 = part_14 * (part_35 - 5.786805786805787e-05 * part_16)
    part_37 = part_14 * (part_36 - 8.45080845080845e-05 * part_17)
    g_7 = skew * (part_37 - 4.4955044955044955e-05 * part_18)
    part_38 = -1.85406221071516e-06 * part_14 - 2.502983984465466e-05 * taper
    part_39 = part_14 * (part_14 * part_38 - 0.00012265512265512266 * part_15)
    part_40 = part_14 * (part_39 - 0.0002541285874619208 * part_16)
    g_8 = 10.0 * g_7 + skew * (part_40 - 0.00018037518037518038 * part_17)
    part_41 = 3.919263178522438e-05 * part_14 + 0.00041152263374485596 * taper
    part_42 = part_14 * (part_14 * part_41 + 0.0014109347442680777 * part_15)
    g_9 = 8.0 * g_8 + skew * (part_42 + 0.0015873015873015873 * part_16)
    part_43 = 0.0003527336860670194 * part_14 + 0.0026455026455026454 * taper
    g_10 = 6.0 * g_9 + skew * (part_14 * part_43 + 0.004761904761904762 * part_15)
    part_44 = skew * (-0.014814814814814815 * part_14 - 0.06666666666666667 * taper)
    g_11 = 4.0 * g_10 + part_44
    g_12 = 2.0 * g_11 - 0.3333333333333333 * skew
    total = g_7 - depth * g
    total_2 = g_2 - depth * total
    total_3 = g_8 - depth * total_2
    total_4 = g_3 - depth * total_3
    total_5 = g_9 - depth * total_4
    total_6 = g_4 - depth * total_5
    total_7 = g_10 - depth * total_6
    total_8 = g_5 - depth * total_7
    total_9 = g_11 - depth * total_8
    total_10 = g_6 - depth * total_9
    total_11 = g_12 - depth * total_10
    hazard = 1.0 / (tau * (M * (1.0 + g_6) - total_11))
    return going.new_full((), 0.0), hazard


def series(
    going: Tensor,
    m: Tensor,
    T: Tensor,
    total: Tensor,
    a: Tensor,
    s: Tensor,
    x: Tensor,
) -> tuple[Tensor, ...]:
    """A term of the power series.

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    dtype = going.dtype
    term = T * (x - s / m)
    per = 1.0 / (a + m)
    test = abs(term) - TOLERANCE[dtype] > 0.0
    return torch.where(test, going.new_full((), 1.0), 0.0), 1.0 + m, term, per * term + total


def small_shape(
    going: Tensor,
    log_I: Tensor,
    C: Tensor,
    a: Tensor,
    v: Tensor,
    s: Tensor,
    x: Tensor,
    log_s: Tensor,
    log_decay: Tensor,
    total: Tensor,
) -> tuple[Tensor, ...]:
    """log I and C, for a small shape.

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    dtype = going.dtype
    part = s + x
    test = part < FLOOR[dtype]
    part_2 = log_s + torch.log1p(gate(test, v))
    lead = torch.where(test, part_2, torch.log(gate(test, part, False)))
    test_2 = v == 0.0
    c = torch.where(test_2, 1.0, 1.0 + 1.0 / gate(test_2, v, False))
    a_gated = gate(test_2, a, False)
    part_3 = a_gated + c
    above, _ = bregman(c, part_3, a_gated)
    lag = digamma_lag(c)
    growth = torch.log1p(a_gated / c)
    part_4 = (above - a_gated * lag) + deviance(part_3, growth, -a_gated)
    excess = torch.where(test_2, 0.0, part_4)
    bend, _ = gamma_bend(a)
    log_factorial = (0.42278433509846713 * a + bend) - torch.log1p(a)
    part_5 = a * total
    part_6 = ((a * lead + excess) - log_factorial) + torch.log1p(part_5)
    value = part_6 - torch.log1p(a * v)
    return going.new_full((), 0.0), value, a * torch.exp(log_decay) / (1.0 + part_5)


def fraction_twins(
    going: Tensor,
    m: Tensor,
    D: Tensor,
    E: Tensor,
    C: Tensor,
    D_a: Tensor,
    E_a: Tensor,
    C_a: Tensor,
    D_b: Tensor,
    E_b: Tensor,
    C_b: Tensor,
    u: Tensor,
    s: Tensor,
    x: Tensor,
    y: Tensor,
    gap: Tensor,
) -> tuple[Tensor, ...]:
    """A step of the continued fraction for the hazard C.

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    dtype = going.dtype
    rest = m * (s - m * x)
    part = 2.0 * m
    part_2 = part - 1.0
    shrink = 1.0 / (1.0 + u * part_2)
    rho = shrink * u
    theta = 1.0 - m * rho
    part_3 = rest * theta
    part_4 = rho * s + theta * x
    alpha = part_3 * part_4
    part_5 = E * alpha
    part_6 = rest * rho
    part_7 = 1.0 + part
    shrink_2 = 1.0 / (1.0 + u * part_7)
    rho_2 = shrink_2 * u
    part_8 = 1.0 + m
    part_9 = 1.0 - rho_2 * part_8
    part_10 = (1.0 + gap) + m * (1.0 + y)
    beta = (m + part_6) + part_9 * part_10
    next_D = 1.0 / (D * alpha + beta)
    part_11 = -next_D
    rest_b = m * s
    alpha_b = part_6 * s * theta + rest_b * theta * part_4
    beta_b = rest_b * rho - s * part_9
    next_D_b = part_11 * (next_D * ((D * alpha_b + D_b * alpha) + beta_b))
    change_b = (part_5 * next_D_b + E * alpha_b * next_D) + E_b * alpha * next_D
    change = E * (alpha * next_D)
    part_12 = -shrink
    shrink_a = part_12 * (part_12 * u * part_2)
    rho_a = shrink_a * u - rho
    part_13 = rest * rho_a
    theta_a = -m * rho_a
    alpha_a = part_13 * s * theta + theta_a * (part_3 * x + rest * part_4)
    part_14 = -shrink_2
    shrink_a_2 = part_14 * (part_14 * u * part_7)
    rho_a_2 = shrink_a_2 * u - rho_2
    part_15 = gap + s
    beta_a = (part_13 + rho_a_2 * (-1.0 - m) * part_10) + part_15 * part_9
    next_D_a = part_11 * (next_D * ((D * alpha_a + D_a * alpha) + beta_a))
    change_a = (part_5 * next_D_a + E * alpha_a * next_D) + E_a * alpha * next_D
    part_16 = -change
    test = abs(change) - TOLERANCE[dtype] * (abs(C) + abs(gap)) > 0.0
    test_2 = abs(change_a) - TOLERANCE[dtype] * (abs(C_a) + abs(part_15)) > 0.0
    test_3 = (abs(change_b) - TOLERANCE[dtype] * (s + abs(C_b)) > 0.0) | test
    return (
        torch.where(test_3 | test_2, going.new_full((), 1.0), 0.0),
        part_8,
        next_D,
        part_16 * next_D,
        C + change,
        next_D_a,
        part_16 * next_D_a - change_a * next_D,
        C_a + change_a,
        next_D_b,
        part_16 * next_D_b - change_b * next_D,
        C_b + change_b,
    )


def expansion_twins(
    going: Tensor,
    C: Tensor,
    C_a: Tensor,
    C_b: Tensor,
    u: Tensor,
    v: Tensor,
    s: Tensor,
    gap: Tensor,
) -> tuple[Tensor, ...]:
    """The hazard C, for large shapes.

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    tau = torch.sqrt(u + v)
    part = -gap
    t = part * u
    part_2 = 0.05555555555555555 + t * (0.05 * t - 0.05263157894736842)
    part_3 = t * part_2 - 0.058823529411764705
    part_4 = 0.0625 + t * part_3
    part_5 = t * part_4 - 0.06666666666666667
    part_6 = 0.07142857142857142 + t * part_5
    part_7 = t * part_6 - 0.07692307692307693
    part_8 = 0.08333333333333333 + t * part_7
    part_9 = t * part_8 - 0.09090909090909091
    part_10 = 0.1 + t * part_9
    part_11 = t * part_10 - 0.1111111111111111
    part_12 = 0.125 + t * part_11
    part_13 = t * part_12 - 0.14285714285714285
    part_14 = 0.16666666666666666 + t * part_13
    part_15 = t * part_14 - 0.2
    part_16 = 0.25 + t * part_15
    part_17 = t * part_16 - 0.3333333333333333
    bend = 0.5 + t * part_17
    t_2 = gap * v
    part_18 = 0.05555555555555555 + t_2 * (0.05 * t_2 - 0.05263157894736842)
    part_19 = t_2 * part_18 - 0.058823529411764705
    part_20 = 0.0625 + t_2 * part_19
    part_21 = t_2 * part_20 - 0.06666666666666667
    part_22 = 0.07142857142857142 + t_2 * part_21
    part_23 = t_2 * part_22 - 0.07692307692307693
    part_24 = 0.08333333333333333 + t_2 * part_23
    part_25 = t_2 * part_24 - 0.09090909090909091
    part_26 = 0.1 + t_2 * part_25
    part_27 = t_2 * part_26 - 0.1111111111111111
    part_28 = 0.125 + t_2 * part_27
    part_29 = t_2 * part_28 - 0.14285714285714285
    part_30 = 0.16666666666666666 + t_2 * part_29
    part_31 = t_2 * part_30 - 0.2
    part_32 = 0.25 + t_2 * part_31
    part_33 = t_2 * part_32 - 0.3333333333333333
    bend_2 = 0.5 + t_2 * part_33
    stretch = torch.sqrt(2.0 * bend * u + 2.0 * bend_2 * v)
    depth = gap * stretch
    M = mills(depth)
    alpha = u / tau
    beta = v / tau
    skew = alpha - beta
    part_34 = skew * skew
    taper = alpha * beta
    part_35 = 6.707853543401498e-09 * part_34 + 1.2074136378122699e-07 * taper
    part_36 = taper * taper
    part_37 = part_34 * part_35 + 8.715984944783032e-07 * part_36
    part_38 = part_36 * taper
    part_39 = part_34 * part_37 + 3.180738372985121e-06 * part_38
    part_40 = part_36 * part_36
    part_41 = part_34 * part_39 + 6.013793101854238e-06 * part_40
    part_42 = part_38 * part_36
    part_43 = part_34 * part_41 + 5.22193864130248e-06 * part_42
    g = part_34 * part_43 + 1.2756024718915344e-06 * (part_38 * part_38)
    part_44 = 8.296711340953087e-07 * part_34 + 1.2445067011429629e-05 * taper
    part_45 = part_34 * part_44 + 7.050181076374308e-05 * part_36
    part_46 = part_34 * part_45 + 0.00018232529315738641 * part_38
    part_47 = part_34 * part_46 + 0.00019845329624905517 * part_40
    g_2 = (11.0 * g + part_34 * part_47) + 5.154079861111111e-05 * part_42
    part_48 = -2.185448510679992e-06 * part_34 - 2.6225382128159905e-05 * taper
    part_49 = part_34 * part_48 - 0.00011140046296296297 * part_36
    part_50 = part_34 * part_49 - 0.00018973214285714286 * part_38
    g_3 = (9.0 * g_2 + part_34 * part_50) - 9.765625e-05 * part_40
    part_51 = -0.0001787551440329218 * part_34 - 0.0016087962962962963 * taper
    part_52 = part_34 * part_51 - 0.004270833333333333 * part_36
    g_4 = (7.0 * g_3 + part_34 * part_52) - 0.0026041666666666665 * part_38
    part_53 = 0.0011574074074074073 * part_34 + 0.006944444444444444 * taper
    g_5 = (5.0 * g_4 + part_34 * part_53) + 0.010416666666666666 * part_36
    g_6 = (3.0 * g_5 + 0.08333333333333333 * part_34) + 0.25 * taper
    part_54 = 1.0 + g_6
    part_55 = -1.7665952736826078e-07 * part_34 - 2.914882201576303e-06 * taper
    part_56 = part_34 * part_55 - 1.8719277978537237e-05 * part_36
    part_57 = part_34 * part_56 - 5.786805786805787e-05 * part_38
    part_58 = part_34 * part_57 - 8.45080845080845e-05 * part_40
    part_59 = part_34 * part_58
    part_60 = 4.4955044955044955e-05 * part_42
    g_7 = skew * (part_59 - part_60)
    part_61 = -1.85406221071516e-06 * part_34 - 2.502983984465466e-05 * taper
    part_62 = part_34 * part_61 - 0.00012265512265512266 * part_36
    part_63 = part_34 * part_62 - 0.0002541285874619208 * part_38
    part_64 = part_34 * part_63
    part_65 = 0.00018037518037518038 * part_40
    g_8 = 10.0 * g_7 + skew * (part_64 - part_65)
    part_66 = 3.919263178522438e-05 * part_34 + 0.00041152263374485596 * taper
    part_67 = part_34 * part_66 + 0.0014109347442680777 * part_36
    part_68 = part_34 * part_67
    part_69 = 0.0015873015873015873 * part_38
    g_9 = 8.0 * g_8 + skew * (part_68 + part_69)
    part_70 = 0.0003527336860670194 * part_34 + 0.0026455026455026454 * taper
    part_71 = part_34 * part_70
    part_72 = 0.004761904761904762 * part_36
    g_10 = 6.0 * g_9 + skew * (part_71 + part_72)
    part_73 = 0.06666666666666667 * taper
    g_11 = 4.0 * g_10 + skew * (-0.014814814814814815 * part_34 - part_73)
    g_12 = 2.0 * g_11 - 0.3333333333333333 * skew
    total = g_7 - depth * g
    total_2 = g_2 - depth * total
    total_3 = g_8 - depth * total_2
    total_4 = g_3 - depth * total_3
    total_5 = g_9 - depth * total_4
    total_6 = g_4 - depth * total_5
    total_7 = g_10 - depth * total_6
    total_8 = g_5 - depth * total_7
    total_9 = g_11 - depth * total_8
    total_10 = g_6 - depth * total_9
    total_11 = g_12 - depth * total_10
    part_74 = M * part_54 - total_11
    hazard = 1.0 / (tau * part_74)
    part_75 = -hazard
    tau_a = -0.5 * u / tau
    part_76 = tau * tau
    alpha_a = -u / tau - tau_a * u / part_76
    beta_a = -tau_a * v / part_76
    skew_a = alpha_a - beta_a
    part_77 = part_34 * skew
    part_78 = 2.0 * skew
    part_80 = part_34 * (1.3415707086802997e-08 * part_77 + part_78 * part_35)
    part_81 = part_34 * (part_34 * (part_80 + part_78 * part_37) + part_78 * part_39)
    part_79 = part_34 * (part_81 + part_78 * part_41) + part_78 * part_43
    taper_a = alpha * beta_a + alpha_a * beta
    part_83 = 1.2074136378122699e-07 * part_34 + 1.7431969889566064e-06 * taper
    part_84 = part_34 * (part_34 * part_83 + 9.542215118955363e-06 * part_36)
    part_85 = part_34 * (part_84 + 2.4055172407416952e-05 * part_38)
    part_86 = part_34 * (part_85 + 2.6109693206512402e-05 * part_40)
    part_82 = part_86 + 7.653614831349206e-06 * part_42
    g_a = skew_a * part_79 + taper_a * part_82
    part_88 = part_34 * (1.6593422681906173e-06 * part_77 + part_78 * part_44)
    part_89 = part_34 * (part_34 * (part_88 + part_78 * part_45) + part_78 * part_46)
    part_87 = part_89 + part_78 * part_47
    part_91 = 1.2445067011429629e-05 * part_34 + 0.00014100362152748617 * taper
    part_92 = part_34 * (part_34 * part_91 + 0.0005469758794721593 * part_36)
    part_93 = part_34 * (part_92 + 0.0007938131849962207 * part_38)
    part_90 = part_93 + 0.00025770399305555556 * part_40
    g_a_2 = (11.0 * g_a + skew_a * part_87) + taper_a * part_90
    part_95 = part_34 * (part_78 * part_48 - 4.370897021359984e-06 * part_77)
    part_94 = part_34 * (part_95 + part_78 * part_49) + part_78 * part_50
    part_97 = -2.6225382128159905e-05 * part_34 - 0.00022280092592592593 * taper
    part_98 = part_34 * (part_34 * part_97 - 0.0005691964285714286 * part_36)
    part_96 = part_98 - 0.000390625 * part_38
    g_a_3 = (9.0 * g_a_2 + skew_a * part_94) + taper_a * part_96
    part_100 = part_34 * (part_78 * part_51 - 0.0003575102880658436 * part_77)
    part_99 = part_100 + part_78 * part_52
    part_102 = -0.0016087962962962963 * part_34 - 0.008541666666666666 * taper
    part_101 = part_34 * part_102 - 0.0078125 * part_36
    g_a_4 = (7.0 * g_a_3 + skew_a * part_99) + taper_a * part_101
    part_103 = 0.0023148148148148147 * part_77 + part_78 * part_53
    part_104 = 0.006944444444444444 * part_34 + 0.020833333333333332 * taper
    g_a_5 = (5.0 * g_a_4 + skew_a * part_103) + taper_a * part_104
    part_105 = 0.16666666666666666 * skew
    g_a_6 = (3.0 * g_a_5 + part_105 * skew_a) + 0.25 * taper_a
    part_106 = gap + s
    t_a = gap * u - u * part_106
    part_108 = t * (part_3 + t * (part_2 + t * (0.1 * t - 0.05263157894736842)))
    part_109 = t * (part_7 + t * (part_6 + t * (part_5 + t * (part_4 + part_108))))
    part_110 = t * (part_11 + t * (part_10 + t * (part_9 + t * (part_8 + part_109))))
    part_111 = t * (part_15 + t * (part_14 + t * (part_13 + t * (part_12 + part_110))))
    part_107 = part_17 + t * (part_16 + part_111)
    bend_a = t_a * part_107
    t_a_2 = v * part_106
    part_113 = part_19 + t_2 * (part_18 + t_2 * (0.1 * t_2 - 0.05263157894736842))
    part_114 = t_2 * (part_22 + t_2 * (part_21 + t_2 * (part_20 + t_2 * part_113)))
    part_115 = part_26 + t_2 * (part_25 + t_2 * (part_24 + t_2 * (part_23 + part_114)))
    part_116 = t_2 * (part_29 + t_2 * (part_28 + t_2 * (part_27 + t_2 * part_115)))
    part_112 = part_33 + t_2 * (part_32 + t_2 * (part_31 + t_2 * (part_30 + part_116)))
    bend_a_2 = t_a_2 * part_112
    stretch_a = (bend_a * u / stretch - bend * u / stretch) + bend_a_2 * v / stretch
    depth_a = gap * stretch_a + stretch * part_106
    part_117 = M * depth - 1.0
    part_118 = -depth
    part_119 = skew * taper_a
    part_121 = -2.914882201576303e-06 * part_34 - 3.7438555957074475e-05 * taper
    part_122 = part_34 * (part_34 * part_121 - 0.0001736041736041736 * part_36)
    part_123 = part_34 * (part_122 - 0.000338032338032338 * part_38)
    part_120 = part_123 - 0.00022477522477522478 * part_40
    part_125 = part_34 * (part_78 * part_55 - 3.5331905473652156e-07 * part_77)
    part_126 = part_34 * (part_34 * (part_125 + part_78 * part_56) + part_78 * part_57)
    part_124 = (part_59 + skew * (part_126 + part_78 * part_58)) - part_60
    g_a_7 = part_119 * part_120 + skew_a * part_124
    total_a = (part_118 * g_a - depth_a * g) + g_a_7
    total_a_2 = (part_118 * total_a - depth_a * total) + g_a_2
    part_128 = -2.502983984465466e-05 * part_34 - 0.0002453102453102453 * taper
    part_129 = part_34 * (part_34 * part_128 - 0.0007623857623857623 * part_36)
    part_127 = part_129 - 0.0007215007215007215 * part_38
    part_131 = part_34 * (part_78 * part_61 - 3.70812442143032e-06 * part_77)
    part_132 = skew * (part_34 * (part_131 + part_78 * part_62) + part_78 * part_63)
    part_130 = (part_64 + part_132) - part_65
    g_a_8 = (10.0 * g_a_7 + part_119 * part_127) + skew_a * part_130
    total_a_3 = (part_118 * total_a_2 - depth_a * total_2) + g_a_8
    total_a_4 = (part_118 * total_a_3 - depth_a * total_3) + g_a_3
    part_134 = 0.00041152263374485596 * part_34 + 0.0028218694885361554 * taper
    part_133 = part_34 * part_134 + part_72
    part_136 = part_34 * (7.838526357044875e-05 * part_77 + part_78 * part_66)
    part_135 = (part_68 + skew * (part_136 + part_78 * part_67)) + part_69
    g_a_9 = (8.0 * g_a_8 + part_119 * part_133) + skew_a * part_135
    total_a_5 = (part_118 * total_a_4 - depth_a * total_4) + g_a_9
    total_a_6 = (part_118 * total_a_5 - depth_a * total_5) + g_a_4
    part_137 = 0.0026455026455026454 * part_34 + 0.009523809523809525 * taper
    part_139 = part_71 + skew * (0.0007054673721340388 * part_77 + part_78 * part_70)
    part_138 = part_139 + part_72
    g_a_10 = (6.0 * g_a_9 + part_119 * part_137) + skew_a * part_138
    total_a_7 = (part_118 * total_a_6 - depth_a * total_6) + g_a_10
    total_a_8 = (part_118 * total_a_7 - depth_a * total_7) + g_a_5
    part_140 = 0.06666666666666667 * skew
    part_141 = -0.044444444444444446 * part_34 - part_73
    g_a_11 = (4.0 * g_a_10 - part_140 * taper_a) + skew_a * part_141
    total_a_9 = (part_118 * total_a_8 - depth_a * total_8) + g_a_11
    total_a_10 = (part_118 * total_a_9 - depth_a * total_9) + g_a_6
    g_a_12 = 2.0 * g_a_11 - 0.3333333333333333 * skew_a
    total_a_11 = (part_118 * total_a_10 - depth_a * total_10) + g_a_12
    part_142 = M * g_a_6 * tau + depth_a * tau * part_54 * part_117
    hazard_a = part_75 * (hazard * ((part_142 - tau * total_a_11) + tau_a * part_74))
    tau_b = -0.5 * v / tau
    alpha_b = -tau_b * u / part_76
    beta_b = -v / tau - tau_b * v / part_76
    skew_b = alpha_b - beta_b
    taper_b = alpha * beta_b + alpha_b * beta
    g_b = skew_b * part_79 + taper_b * part_82
    g_b_2 = (11.0 * g_b + skew_b * part_87) + taper_b * part_90
    g_b_3 = (9.0 * g_b_2 + skew_b * part_94) + taper_b * part_96
    g_b_4 = (7.0 * g_b_3 + skew_b * part_99) + taper_b * part_101
    g_b_5 = (5.0 * g_b_4 + skew_b * part_103) + taper_b * part_104
    g_b_6 = (3.0 * g_b_5 + part_105 * skew_b) + 0.25 * taper_b
    t_b = s * u
    bend_b = t_b * part_107
    t_b_2 = part * v - s * v
    bend_b_2 = t_b_2 * part_112
    stretch_b = (bend_b * u / stretch - bend_2 * v / stretch) + bend_b_2 * v / stretch
    depth_b = gap * stretch_b - s * stretch
    part_143 = skew * taper_b
    g_b_7 = part_143 * part_120 + skew_b * part_124
    total_b = (part_118 * g_b - depth_b * g) + g_b_7
    total_b_2 = (part_118 * total_b - depth_b * total) + g_b_2
    g_b_8 = (10.0 * g_b_7 + part_143 * part_127) + skew_b * part_130
    total_b_3 = (part_118 * total_b_2 - depth_b * total_2) + g_b_8
    total_b_4 = (part_118 * total_b_3 - depth_b * total_3) + g_b_3
    g_b_9 = (8.0 * g_b_8 + part_143 * part_133) + skew_b * part_135
    total_b_5 = (part_118 * total_b_4 - depth_b * total_4) + g_b_9
    total_b_6 = (part_118 * total_b_5 - depth_b * total_5) + g_b_4
    g_b_10 = (6.0 * g_b_9 + part_143 * part_137) + skew_b * part_138
    total_b_7 = (part_118 * total_b_6 - depth_b * total_6) + g_b_10
    total_b_8 = (part_118 * total_b_7 - depth_b * total_7) + g_b_5
    g_b_11 = (4.0 * g_b_10 - part_140 * taper_b) + skew_b * part_141
    total_b_9 = (part_118 * total_b_8 - depth_b * total_8) + g_b_11
    total_b_10 = (part_118 * total_b_9 - depth_b * total_9) + g_b_6
    g_b_12 = 2.0 * g_b_11 - 0.3333333333333333 * skew_b
    total_b_11 = (part_118 * total_b_10 - depth_b * total_10) + g_b_12
    part_144 = M * g_b_6 * tau + depth_b * tau * part_54 * part_117
    hazard_b = part_75 * (hazard * ((part_144 - tau * total_b_11) + tau_b * part_74))
    return going.new_full((), 0.0), hazard, hazard_a, hazard_b


def series_twins(
    going: Tensor,
    m: Tensor,
    T: Tensor,
    total: Tensor,
    T_a: Tensor,
    total_a: Tensor,
    T_b: Tensor,
    total_b: Tensor,
    a: Tensor,
    s: Tensor,
    x: Tensor,
) -> tuple[Tensor, ...]:
    """A term of the power series.

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    dtype = going.dtype
    part = x - s / m
    term = T * part
    term_a = T_a * part
    term_b = T_b * part - T * s / m
    per = 1.0 / (a + m)
    per_a = -per * (a * per)
    test = abs(term_a) - TOLERANCE[dtype] > 0.0
    test_2 = (abs(term) - TOLERANCE[dtype] > 0.0) | test
    test_3 = test_2 | (abs(term_b) - TOLERANCE[dtype] > 0.0)
    return (
        torch.where(test_3, going.new_full((), 1.0), 0.0),
        1.0 + m,
        term,
        per * term + total,
        term_a,
        (per * term_a + per_a * term) + total_a,
        term_b,
        per * term_b + total_b,
    )


def small_shape_twins(
    going: Tensor,
    log_I: Tensor,
    C: Tensor,
    log_I_a: Tensor,
    log_I_b: Tensor,
    a: Tensor,
    v: Tensor,
    s: Tensor,
    x: Tensor,
    log_s: Tensor,
    log_decay: Tensor,
    total: Tensor,
    total_a: Tensor,
    total_b: Tensor,
) -> tuple[Tensor, ...]:
    """log I and C, for a small shape.

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    dtype = going.dtype
    part = s + x
    test = part < FLOOR[dtype]
    v_gated = gate(test, v)
    part_gated = gate(test, part, False)
    lead = torch.where(test, log_s + torch.log1p(v_gated), torch.log(part_gated))
    test_2 = v == 0.0
    v_gated_2 = gate(test_2, v, False)
    c = torch.where(test_2, 1.0, 1.0 + 1.0 / v_gated_2)
    a_gated = gate(test_2, a, False)
    part_2 = a_gated + c
    above, rise = bregman(c, part_2, a_gated)
    lag = digamma_lag(c)
    part_3 = a_gated / c
    growth = torch.log1p(part_3)
    part_4 = (above - a_gated * lag) + deviance(part_2, growth, -a_gated)
    excess = torch.where(test_2, 0.0, part_4)
    bend, lean = gamma_bend(a)
    log_factorial = (0.42278433509846713 * a + bend) - torch.log1p(a)
    part_5 = a * total
    part_6 = a * v
    part_7 = ((a * lead + excess) - log_factorial) + torch.log1p(part_5)
    value = part_7 - torch.log1p(part_6)
    part_8 = 1.0 + part_5
    part_9 = 1.0 + part_6
    part_10 = a * total_a / part_8 + a * ((lead + total / part_8) - v / part_9)
    part_11 = part_10 - a * ((a / (1.0 + a) - 0.5772156649015329) + lean)
    value_a = part_11 + torch.where(test_2, 0.0, a_gated * ((growth - lag) + rise))
    part_12 = gate(test, s, False) / part_gated
    lead_b = torch.where(test, 1.0 - v_gated / (1.0 + v_gated), part_12)
    part_13 = torch.where(test_2, 0.0, ((growth - part_3) + rise) / v_gated_2)
    value_b = ((a * lead_b + a * total_b / part_8) + part_6 / part_9) + part_13
    return going.new_full((), 0.0), value, a * torch.exp(log_decay) / part_8, value_a, value_b


def gamma_parts(a: Tensor, z: Tensor, log_z: Tensor, gap: Tensor) -> tuple[Tensor, ...]:
    """Both tails, their logarithms and their hazards.

        given log_z = log(z)
        given gap = a - z
        lower = GammaP(a, z)
        upper = GammaQ(a, z)
        log_lower = log(GammaP(a, z))
        log_upper = log(GammaQ(a, z))
        root = exp(a*log(z)/2 - z/2 - loggamma(a)/2)
        up = exp(a*log(z) - z - loggamma(a))/GammaP(a, z)
        down = exp(a*log(z) - z - loggamma(a))/GammaQ(a, z)

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    mirror = gap + torch.where(a > 400.0, a.new_full((), 0.0), 1.0) < 0.0
    small = torch.where(mirror, 1.0, a) < 0.5
    part = torch.where(small, a.new_full((), 1.0), 0.0)
    test = z == math.inf
    a_gated = gate(test, a, False)
    part_2 = -gap
    part_gated = gate(test, part_2, False)
    log_z_gated = gate(test, log_z, False)
    D, _ = mismatch(a_gated, gate(test, z, False), part_gated, log_z_gated)
    delta, _ = stirling(a_gated)
    part_3 = ((-0.9189385332046728 - D) - delta) + 0.5 * torch.log(a_gated)
    log_K = torch.where(test, -math.inf, part_3)
    part_4 = 1.0 / a
    u = torch.where(mirror, 0.0, part_4)
    v = torch.where(mirror, part_4, 0.0)
    variance = u + v
    gap_2 = torch.where(mirror, part_2, gap)
    test_2 = (variance < 0.0025) & (gap_2 * (gap_2 * variance) < 9.0)
    part_5 = a.new_full((), 1.0)
    part_6 = a.new_full((), 0.0)
    theta = 1.0 / (1.0 + u)
    first = theta * (1.0 + gap_2)
    s = torch.where(mirror, a, z)
    x = torch.where(mirror, a.new_full((), 1.0), 0.0)
    y = torch.where(mirror, a.new_full((), 0.0), 1.0)
    part_7 = torch.where(small | test_2, a.new_full((), 0.0), 1.0)
    ends = repeat(fraction, 5, 150, part_7, part_5, part_6, part_5, first, u, s, x, y, gap_2)
    C = ends[4]
    part_8 = torch.where(test_2, a.new_full((), 1.0), 0.0)
    ends_2 = repeat(expansion, 2, 1, part_8, C, u, v, s, gap_2)
    C_2 = ends_2[1]
    ends_3 = repeat(series, 4, 150, part, part_5, part_5, part_6, a, s, x)
    total = ends_3[3]
    part_9 = log_K - torch.log(C_2)
    part_10 = -z
    ends_4 = repeat(small_shape, 3, 1, part, part_9, C_2, a, v, s, x, log_z, part_10, total)
    log_I = ends_4[1]
    C_3 = ends_4[2]
    far = -torch.expm1(log_I)
    near = torch.exp(log_I)
    lower = torch.where(mirror, far, near)
    upper = torch.where(mirror, near, far)
    part_11 = log_complement(log_I)
    log_lower = torch.where(mirror, part_11, log_I)
    log_upper = torch.where(mirror, log_I, part_11)
    root = torch.exp(0.5 * log_K)
    part_12 = C_3 * (near / far)
    up = torch.where(mirror, part_12, C_3)
    down = torch.where(mirror, C_3, part_12)
    return lower, upper, log_lower, log_upper, root, up, down


def gamma_parts_twins(a: Tensor, z: Tensor, log_z: Tensor, gap: Tensor) -> tuple[Tensor, ...]:
    """The same, and their slopes in each shape.

        given log_z = log(z)
        given gap = a - z
        lower = GammaP(a, z)
        upper = GammaQ(a, z)
        log_lower = log(GammaP(a, z))
        log_upper = log(GammaQ(a, z))
        root = exp(a*log(z)/2 - z/2 - loggamma(a)/2)
        up = exp(a*log(z) - z - loggamma(a))/GammaP(a, z)
        down = exp(a*log(z) - z - loggamma(a))/GammaQ(a, z)
        lower_a = GammaSlope(a, z)
        log_lower_a = GammaSlope(a, z)/GammaP(a, z)
        log_upper_a = -GammaSlope(a, z)/GammaQ(a, z)

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    mirror = gap + torch.where(a > 400.0, a.new_full((), 0.0), 1.0) < 0.0
    small = torch.where(mirror, 1.0, a) < 0.5
    part = torch.where(small, a.new_full((), 1.0), 0.0)
    test = z == math.inf
    part_2 = -gap
    D, r = mismatch(a, z, part_2, log_z)
    delta, epsilon = stirling(a)
    part_3 = 0.5 * torch.log(gate(test, a, False))
    part_4 = ((-0.9189385332046728 - D) - delta) + part_3
    log_K = torch.where(test, -math.inf, part_4)
    part_5 = 1.0 / a
    u = torch.where(mirror, 0.0, part_5)
    v = torch.where(mirror, part_5, 0.0)
    variance = u + v
    gap_2 = torch.where(mirror, part_2, gap)
    test_2 = (variance < 0.0025) & (gap_2 * (gap_2 * variance) < 9.0)
    part_6 = a.new_full((), 1.0)
    part_7 = a.new_full((), 0.0)
    part_8 = 1.0 + u
    theta = 1.0 / part_8
    first = theta * (1.0 + gap_2)
    s = torch.where(mirror, a, z)
    x = torch.where(mirror, a.new_full((), 1.0), 0.0)
    y = torch.where(mirror, a.new_full((), 0.0), 1.0)
    part_9 = torch.where(small | test_2, a.new_full((), 0.0), 1.0)
    part_10 = ((first * u + gap_2) + s) / part_8
    part_11 = -s / part_8
    ends = repeat(
        fraction_twins,
        11,
        150,
        part_9,
        part_6,
        part_7,
        part_6,
        first,
        part_7,
        part_7,
        part_10,
        part_7,
        part_7,
        part_11,
        u,
        s,
        x,
        y,
        gap_2,
    )
    C = ends[4]
    C_a = ends[7]
    C_b = ends[10]
    part_12 = torch.where(test_2, a.new_full((), 1.0), 0.0)
    ends_2 = repeat(expansion_twins, 4, 1, part_12, C, C_a, C_b, u, v, s, gap_2)
    C_2 = ends_2[1]
    C_a_2 = ends_2[2]
    C_b_2 = ends_2[3]
    rate = 0.5 + a * (epsilon - r)
    ends_3 = repeat(
        series_twins,
        8,
        150,
        part,
        part_6,
        part_6,
        part_7,
        part_7,
        part_7,
        part_7,
        part_7,
        a,
        s,
        x,
    )
    total = ends_3[3]
    total_a = ends_3[5]
    total_b = ends_3[7]
    part_13 = log_K - torch.log(C_2)
    part_14 = rate - C_a_2 / C_2
    part_15 = rate - C_b_2 / C_2
    part_16 = -z
    ends_4 = repeat(
        small_shape_twins,
        5,
        1,
        part,
        part_13,
        C_2,
        part_14,
        part_15,
        a,
        v,
        s,
        x,
        log_z,
        part_16,
        total,
        total_a,
        total_b,
    )
    log_I = ends_4[1]
    C_3 = ends_4[2]
    log_I_a = ends_4[3]
    log_I_b = ends_4[4]
    far = -torch.expm1(log_I)
    near = torch.exp(log_I)
    lower = torch.where(mirror, far, near)
    upper = torch.where(mirror, near, far)
    part_17 = log_complement(log_I)
    log_lower = torch.where(mirror, part_17, log_I)
    log_upper = torch.where(mirror, log_I, part_17)
    root = torch.exp(0.5 * log_K)
    part_18 = C_3 * (near / far)
    up = torch.where(mirror, part_18, C_3)
    down = torch.where(mirror, C_3, part_18)
    log_near_a = torch.where(mirror, log_I_b, log_I_a) / a
    near_a = log_near_a * near
    part_19 = -near_a
    lower_a = torch.where(mirror, part_19, near_a)
    part_20 = part_19 / far
    log_lower_a = torch.where(mirror, part_20, log_near_a)
    log_upper_a = torch.where(mirror, log_near_a, part_20)
    return lower, upper, log_lower, log_upper, root, up, down, lower_a, log_lower_a, log_upper_a


def beta_parts(
    a: Tensor,
    b: Tensor,
    x: Tensor,
    y: Tensor,
    log_x: Tensor,
    log_y: Tensor,
    gap: Tensor,
) -> tuple[Tensor, ...]:
    """Both tails, their logarithms and their hazards.

        given y = 1 - x
        given log_x = log(x)
        given log_y = log(1 - x)
        given gap = a*(1 - x) - b*x
        lower = BetaI(a, b, x)
        upper = BetaI(b, a, 1 - x)
        log_lower = log(BetaI(a, b, x))
        log_upper = log(BetaI(b, a, 1 - x))
        root = exp(a*log(x)/2 + b*log(1 - x)/2 - loggamma(a)/2 - loggamma(b)/2 + loggamma(a + b)/2)
        up = exp(a*log(x) + b*log(1 - x) - loggamma(a) - loggamma(b) + loggamma(a + b))/BetaI(a, b,
            x)
        down = exp(a*log(x) + b*log(1 - x) - loggamma(a) - loggamma(b) + loggamma(a + b))/BetaI(b,
            a, 1 - x)

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    mirror = gap + torch.where(1.0 / b + 1.0 / a < 0.0025, 0.0, y - x) < 0.0
    a_2 = torch.where(mirror, b, a)
    small = a_2 < 0.5
    part = torch.where(small, a.new_full((), 1.0), 0.0)
    delta, _ = stirling(a)
    delta_2, _ = stirling(b)
    n = a + b
    delta_3, _ = stirling(n)
    test = a < b
    least = torch.where(test, a, b)
    part_2 = -gap
    part_3 = torch.log(n)
    D_a, _ = mismatch(a, n * x, part_2, log_x + part_3)
    D_b, _ = mismatch(b, n * y, gap, log_y + part_3)
    part_4 = 0.5 * torch.log(least * (torch.where(test, b, a) / n))
    part_5 = (((-delta - delta_2) + delta_3) - 0.9189385332046728) + part_4
    log_K = part_5 - (D_a + D_b)
    u = 1.0 / a_2
    b_2 = torch.where(mirror, a, b)
    v = 1.0 / b_2
    variance = u + v
    gap_2 = torch.where(mirror, part_2, gap)
    test_2 = (variance < 0.0025) & (gap_2 * (gap_2 * variance) < 9.0)
    part_6 = a.new_full((), 1.0)
    part_7 = a.new_full((), 0.0)
    theta = 1.0 / (1.0 + u)
    first = theta * (1.0 + gap_2)
    x_2 = torch.where(mirror, y, x)
    s = b_2 * x_2
    y_2 = torch.where(mirror, x, y)
    part_8 = torch.where(small | test_2, a.new_full((), 0.0), 1.0)
    ends = repeat(fraction, 5, 150, part_8, part_6, part_7, part_6, first, u, s, x_2, y_2, gap_2)
    C = ends[4]
    part_9 = torch.where(test_2, a.new_full((), 1.0), 0.0)
    ends_2 = repeat(expansion, 2, 1, part_9, C, u, v, s, gap_2)
    C_2 = ends_2[1]
    log_x_2 = torch.where(mirror, log_y, log_x)
    log_y_2 = torch.where(mirror, log_x, log_y)
    ends_3 = repeat(series, 4, 150, part, part_6, part_6, part_7, a_2, s, x_2)
    total = ends_3[3]
    part_10 = log_K - torch.log(C_2)
    part_11 = log_x_2 + torch.log(b_2)
    part_12 = b_2 * log_y_2
    ends_4 = repeat(small_shape, 3, 1, part, part_10, C_2, a_2, v, s, x_2, part_11, part_12, total)
    log_I = ends_4[1]
    C_3 = ends_4[2]
    far = -torch.expm1(log_I)
    near = torch.exp(log_I)
    lower = torch.where(mirror, far, near)
    upper = torch.where(mirror, near, far)
    part_13 = log_complement(log_I)
    log_lower = torch.where(mirror, part_13, log_I)
    log_upper = torch.where(mirror, log_I, part_13)
    root = torch.exp(0.5 * log_K)
    part_14 = C_3 * (near / far)
    up = torch.where(mirror, part_14, C_3)
    down = torch.where(mirror, C_3, part_14)
    return lower, upper, log_lower, log_upper, root, up, down


def beta_parts_twins(
    a: Tensor,
    b: Tensor,
    x: Tensor,
    y: Tensor,
    log_x: Tensor,
    log_y: Tensor,
    gap: Tensor,
) -> tuple[Tensor, ...]:
    """The same, and their slopes in each shape.

        given y = 1 - x
        given log_x = log(x)
        given log_y = log(1 - x)
        given gap = a*(1 - x) - b*x
        lower = BetaI(a, b, x)
        upper = BetaI(b, a, 1 - x)
        log_lower = log(BetaI(a, b, x))
        log_upper = log(BetaI(b, a, 1 - x))
        root = exp(a*log(x)/2 + b*log(1 - x)/2 - loggamma(a)/2 - loggamma(b)/2 + loggamma(a + b)/2)
        up = exp(a*log(x) + b*log(1 - x) - loggamma(a) - loggamma(b) + loggamma(a + b))/BetaI(a, b,
            x)
        down = exp(a*log(x) + b*log(1 - x) - loggamma(a) - loggamma(b) + loggamma(a + b))/BetaI(b,
            a, 1 - x)
        lower_a = BetaSlope(a, b, x)
        log_lower_a = BetaSlope(a, b, x)/BetaI(a, b, x)
        log_upper_a = -BetaSlope(a, b, x)/BetaI(b, a, 1 - x)
        lower_b = -BetaSlope(b, a, 1 - x)
        log_lower_b = -BetaSlope(b, a, 1 - x)/BetaI(a, b, x)
        log_upper_b = BetaSlope(b, a, 1 - x)/BetaI(b, a, 1 - x)

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    mirror = gap + torch.where(1.0 / b + 1.0 / a < 0.0025, 0.0, y - x) < 0.0
    a_2 = torch.where(mirror, b, a)
    small = a_2 < 0.5
    part = torch.where(small, a.new_full((), 1.0), 0.0)
    delta, epsilon = stirling(a)
    delta_2, epsilon_2 = stirling(b)
    n = a + b
    delta_3, epsilon_3 = stirling(n)
    test = a < b
    least = torch.where(test, a, b)
    part_2 = -gap
    part_3 = torch.log(n)
    D_a, r_a = mismatch(a, n * x, part_2, log_x + part_3)
    D_b, r_b = mismatch(b, n * y, gap, log_y + part_3)
    part_4 = 0.5 * torch.log(least * (torch.where(test, b, a) / n))
    part_5 = (((-delta - delta_2) + delta_3) - 0.9189385332046728) + part_4
    log_K = part_5 - (D_a + D_b)
    u = 1.0 / a_2
    b_2 = torch.where(mirror, a, b)
    v = 1.0 / b_2
    variance = u + v
    gap_2 = torch.where(mirror, part_2, gap)
    test_2 = (variance < 0.0025) & (gap_2 * (gap_2 * variance) < 9.0)
    part_6 = a.new_full((), 1.0)
    part_7 = a.new_full((), 0.0)
    part_8 = 1.0 + u
    theta = 1.0 / part_8
    first = theta * (1.0 + gap_2)
    x_2 = torch.where(mirror, y, x)
    s = b_2 * x_2
    y_2 = torch.where(mirror, x, y)
    part_9 = torch.where(small | test_2, a.new_full((), 0.0), 1.0)
    part_10 = ((first * u + gap_2) + s) / part_8
    part_11 = -s / part_8
    ends = repeat(
        fraction_twins,
        11,
        150,
        part_9,
        part_6,
        part_7,
        part_6,
        first,
        part_7,
        part_7,
        part_10,
        part_7,
        part_7,
        part_11,
        u,
        s,
        x_2,
        y_2,
        gap_2,
    )
    C = ends[4]
    C_a = ends[7]
    C_b = ends[10]
    part_12 = torch.where(test_2, a.new_full((), 1.0), 0.0)
    ends_2 = repeat(expansion_twins, 4, 1, part_12, C, C_a, C_b, u, v, s, gap_2)
    C_2 = ends_2[1]
    C_a_2 = ends_2[2]
    C_b_2 = ends_2[3]
    rate = 0.5 * a / n + b * ((epsilon_2 - epsilon_3) - r_b)
    rate_2 = a * ((epsilon - epsilon_3) - r_a) + 0.5 * b / n
    rate_3 = torch.where(mirror, rate, rate_2)
    rate_4 = torch.where(mirror, rate_2, rate)
    log_x_2 = torch.where(mirror, log_y, log_x)
    log_y_2 = torch.where(mirror, log_x, log_y)
    ends_3 = repeat(
        series_twins,
        8,
        150,
        part,
        part_6,
        part_6,
        part_7,
        part_7,
        part_7,
        part_7,
        part_7,
        a_2,
        s,
        x_2,
    )
    total = ends_3[3]
    total_a = ends_3[5]
    total_b = ends_3[7]
    part_13 = log_K - torch.log(C_2)
    part_14 = rate_3 - C_a_2 / C_2
    part_15 = rate_4 - C_b_2 / C_2
    part_16 = log_x_2 + torch.log(b_2)
    part_17 = b_2 * log_y_2
    ends_4 = repeat(
        small_shape_twins,
        5,
        1,
        part,
        part_13,
        C_2,
        part_14,
        part_15,
        a_2,
        v,
        s,
        x_2,
        part_16,
        part_17,
        total,
        total_a,
        total_b,
    )
    log_I = ends_4[1]
    C_3 = ends_4[2]
    log_I_a = ends_4[3]
    log_I_b = ends_4[4]
    far = -torch.expm1(log_I)
    near = torch.exp(log_I)
    lower = torch.where(mirror, far, near)
    upper = torch.where(mirror, near, far)
    part_18 = log_complement(log_I)
    log_lower = torch.where(mirror, part_18, log_I)
    log_upper = torch.where(mirror, log_I, part_18)
    root = torch.exp(0.5 * log_K)
    part_19 = C_3 * (near / far)
    up = torch.where(mirror, part_19, C_3)
    down = torch.where(mirror, C_3, part_19)
    rate_5 = torch.where(mirror, log_I_b, log_I_a)
    log_near_a = rate_5 / a
    near_a = log_near_a * near
    part_20 = -near_a
    lower_a = torch.where(mirror, part_20, near_a)
    part_21 = part_20 / far
    log_lower_a = torch.where(mirror, part_21, log_near_a)
    log_upper_a = torch.where(mirror, log_near_a, part_21)
    rate_6 = torch.where(mirror, log_I_a, log_I_b)
    log_near_b = rate_6 / b
    near_b = log_near_b * near
    part_22 = -near_b
    lower_b = torch.where(mirror, part_22, near_b)
    part_23 = part_22 / far
    log_lower_b = torch.where(mirror, part_23, log_near_b)
    log_upper_b = torch.where(mirror, log_near_b, part_23)
    return (
        lower,
        upper,
        log_lower,
        log_upper,
        root,
        up,
        down,
        lower_a,
        log_lower_a,
        log_upper_a,
        lower_b,
        log_lower_b,
        log_upper_b,
    )


def gamma_tails(a: Tensor, z: Tensor, log_z: Tensor, gap: Tensor) -> tuple[Tensor, ...]:
    """Both tails, and their logarithms.

        given log_z = log(z)
        given gap = a - z
        lower = GammaP(a, z)
        upper = GammaQ(a, z)
        log_lower = log(GammaP(a, z))
        log_upper = log(GammaQ(a, z))

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    lower, upper, log_lower, log_upper, _, _, _ = gamma_parts(a, z, log_z, gap)
    return lower, upper, log_lower, log_upper


def gamma_slopes(a: Tensor, z: Tensor, log_z: Tensor, gap: Tensor) -> tuple[Tensor, ...]:
    """The slopes of both tails, and of their logarithms.

        given log_z = log(z)
        given gap = a - z
        root = exp(a*log(z)/2 - z/2 - loggamma(a)/2)
        up = exp(a*log(z) - z - loggamma(a))/GammaP(a, z)
        down = exp(a*log(z) - z - loggamma(a))/GammaQ(a, z)
        lower_a = GammaSlope(a, z)
        log_lower_a = GammaSlope(a, z)/GammaP(a, z)
        log_upper_a = -GammaSlope(a, z)/GammaQ(a, z)

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    _, _, _, _, root, up, down, lower_a, log_lower_a, log_upper_a = (
        gamma_parts_twins(a, z, log_z, gap)
    )
    return root, up, down, lower_a, log_lower_a, log_upper_a


def beta_tails(
    a: Tensor,
    b: Tensor,
    x: Tensor,
    y: Tensor,
    log_x: Tensor,
    log_y: Tensor,
    gap: Tensor,
) -> tuple[Tensor, ...]:
    """Both tails, and their logarithms.

        given y = 1 - x
        given log_x = log(x)
        given log_y = log(1 - x)
        given gap = a*(1 - x) - b*x
        lower = BetaI(a, b, x)
        upper = BetaI(b, a, 1 - x)
        log_lower = log(BetaI(a, b, x))
        log_upper = log(BetaI(b, a, 1 - x))

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    lower, upper, log_lower, log_upper, _, _, _ = beta_parts(a, b, x, y, log_x, log_y, gap)
    return lower, upper, log_lower, log_upper


def beta_slopes(
    a: Tensor,
    b: Tensor,
    x: Tensor,
    y: Tensor,
    log_x: Tensor,
    log_y: Tensor,
    gap: Tensor,
) -> tuple[Tensor, ...]:
    """The slopes of both tails, and of their logarithms.

        given y = 1 - x
        given log_x = log(x)
        given log_y = log(1 - x)
        given gap = a*(1 - x) - b*x
        root = exp(a*log(x)/2 + b*log(1 - x)/2 - loggamma(a)/2 - loggamma(b)/2 + loggamma(a + b)/2)
        up = exp(a*log(x) + b*log(1 - x) - loggamma(a) - loggamma(b) + loggamma(a + b))/BetaI(a, b,
            x)
        down = exp(a*log(x) + b*log(1 - x) - loggamma(a) - loggamma(b) + loggamma(a + b))/BetaI(b,
            a, 1 - x)
        lower_a = BetaSlope(a, b, x)
        lower_b = -BetaSlope(b, a, 1 - x)
        log_lower_a = BetaSlope(a, b, x)/BetaI(a, b, x)
        log_lower_b = -BetaSlope(b, a, 1 - x)/BetaI(a, b, x)
        log_upper_a = -BetaSlope(a, b, x)/BetaI(b, a, 1 - x)
        log_upper_b = BetaSlope(b, a, 1 - x)/BetaI(b, a, 1 - x)

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    (
        _,
        _,
        _,
        _,
        root,
        up,
        down,
        lower_a,
        log_lower_a,
        log_upper_a,
        lower_b,
        log_lower_b,
        log_upper_b,
    ) = (
        beta_parts_twins(a, b, x, y, log_x, log_y, gap)
    )
    return root, up, down, lower_a, lower_b, log_lower_a, log_lower_b, log_upper_a, log_upper_b


def gamma_newton(
    going: Tensor,
    t: Tensor,
    a: Tensor,
    log_share: Tensor,
    upper: Tensor,
) -> tuple[Tensor, ...]:
    """A step towards the root.

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    dtype = going.dtype
    test = upper > 0.0
    z = a * torch.exp(t)
    log_z = t + torch.log(a)
    gap = -a * torch.expm1(t)
    _, _, log_lower, log_upper, _, up, down = gamma_parts(a, z, log_z, gap)
    miss = torch.where(test, log_upper, log_lower) - log_share
    h = torch.where(test, -down, up)
    straight = -miss / h
    bend = straight * (gap - h)
    bend_2 = torch.where(bend < -0.9, -0.9, bend)
    test_2 = abs(bend_2) < SMALL_MISS[dtype]
    bend_gated = gate(test_2, bend_2, False)
    part = torch.log1p(bend_gated) / bend_gated
    next_t = straight * torch.where(test_2, 1.0 - 0.5 * bend_2, part) + t
    test_3 = SMALL_MISS[dtype] * (1.0 - 0.25 * log_share) < abs(miss)
    return torch.where(test_3, going.new_full((), 1.0), 0.0), next_t


def gamma_quantile(a: Tensor, p: Tensor, q: Tensor) -> tuple[Tensor, ...]:
    """The point with the tails p and q.

        given q = 1 - p
        z = GammaRoot(a, p)
        log_z = log(a) + log(GammaRoot(a, p)/a)

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    test = p < q
    share = torch.where(test, p, q)
    test_2 = share > 0.0
    share_gated = gate(test_2, share)
    w, _ = probit(p - q, 2.0 * share)
    inside = 0.3333333333333333 * w / torch.sqrt(a) - 0.1111111111111111 / a
    part = -1000.0 - 1000.0 / (a * a)
    cube_root = 3.0 * torch.where(inside > -1.0, torch.log1p(inside), part)
    log_p = torch.where(test, torch.log(p), torch.log1p(-q))
    part_2 = torch.log(a)
    part_4 = ((a * torch.log(0.5 + a) - a) + log_p) + 0.5 * torch.log1p(2.0 * a)
    part_3 = part_4 / a - part_2
    greater = torch.where(cube_root < part_3, part_3, cube_root)
    first = greater.detach()
    log_share = torch.log(share_gated)
    upper = torch.where(test, a.new_full((), 0.0), 1.0)
    a_gated = gate(test_2, a)
    ends = repeat(gamma_newton, 2, 16, share_gated, first, a_gated, log_share, upper)
    t = ends[1]
    part_5 = torch.where(test, a.new_full((), -math.inf), math.inf)
    t_2 = torch.where(test_2, t, torch.where(share == 0.0, part_5, math.nan))
    z = a * torch.exp(t_2)
    log_z = t_2 + part_2
    return z, log_z


def gamma_quantile_slopes(a: Tensor, p: Tensor, q: Tensor) -> tuple[Tensor, ...]:
    """That point, and the slopes of its logarithm or logit: in p, times the smaller tail, and in
    each shape.

        given q = 1 - p
        z = GammaRoot(a, p)
        log_z = log(a) + log(GammaRoot(a, p)/a)
        spread = 1/(exp(a*log(GammaRoot(a, p)) - GammaRoot(a, p) - loggamma(a))/GammaP(a,
            GammaRoot(a, p)) if p < 1 - p else exp(a*log(GammaRoot(a, p)) - GammaRoot(a, p) -
            loggamma(a))/GammaQ(a, GammaRoot(a, p)))
        t_a = (-GammaSlope(a, GammaRoot(a, p))/GammaP(a, GammaRoot(a, p)) if p < 1 - p else
            -GammaSlope(a, GammaRoot(a, p))/GammaQ(a, GammaRoot(a, p)))/(exp(a*log(GammaRoot(a, p))
            - GammaRoot(a, p) - loggamma(a))/GammaP(a, GammaRoot(a, p)) if p < 1 - p else
            exp(a*log(GammaRoot(a, p)) - GammaRoot(a, p) - loggamma(a))/GammaQ(a, GammaRoot(a, p)))

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    dtype = a.dtype
    test = p < q
    share = torch.where(test, p, q)
    test_2 = share > 0.0
    upper = torch.where(test, a.new_full((), 0.0), 1.0)
    test_3 = upper > 0.0
    a_gated = gate(test_2, a)
    share_gated = gate(test_2, share)
    w, _ = probit(p - q, 2.0 * share)
    inside = 0.3333333333333333 * w / torch.sqrt(a) - 0.1111111111111111 / a
    part = -1000.0 - 1000.0 / (a * a)
    cube_root = 3.0 * torch.where(inside > -1.0, torch.log1p(inside), part)
    log_p = torch.where(test, torch.log(p), torch.log1p(-q))
    part_2 = torch.log(a)
    part_4 = ((a * torch.log(0.5 + a) - a) + log_p) + 0.5 * torch.log1p(2.0 * a)
    part_3 = part_4 / a - part_2
    greater = torch.where(cube_root < part_3, part_3, cube_root)
    first = greater.detach()
    log_share = torch.log(share_gated)
    ends = repeat(gamma_newton, 2, 16, share_gated, first, a_gated, log_share, upper)
    t = ends[1]
    part_6 = torch.where(test, a.new_full((), -math.inf), math.inf)
    part_5 = torch.where(share == 0.0, part_6, math.nan)
    t_2 = torch.where(test_2, t, part_5)
    z = a_gated * torch.exp(t_2)
    log_z = t_2 + gate(test_2, part_2)
    part_7 = -a
    gap = gate(test_2, part_7) * torch.expm1(t_2)
    _, _, log_lower, log_upper, _, up, down, _, _, _ = gamma_parts_twins(a_gated, z, log_z, gap)
    miss = torch.where(test_3, log_upper, log_lower) - log_share
    h = torch.where(test_3, -gate(test_3, down), up)
    straight = -miss / h
    bend = straight * (gap - h)
    bend_2 = torch.where(bend < -0.9, -0.9, bend)
    test_4 = abs(bend_2) < SMALL_MISS[dtype]
    bend_gated = gate(test_4, bend_2, False)
    part_8 = torch.log1p(bend_gated) / bend_gated
    part_9 = straight * torch.where(test_4, 1.0 - 0.5 * gate(test_4, bend_2), part_8)
    next_t = part_9 + t_2
    t_3 = torch.where(test_2, next_t, part_5)
    z_2 = a * torch.exp(t_3)
    log_z_2 = t_3 + part_2
    gap_2 = part_7 * torch.expm1(t_3)
    _, _, _, _, _, up_2, down_2, _, log_lower_a, log_upper_a = (
        gamma_parts_twins(a, z_2, log_z_2, gap_2)
    )
    spread = 1.0 / torch.where(test, up_2, down_2)
    t_a = spread * torch.where(test, -log_lower_a, log_upper_a)
    return z_2, log_z_2, spread, t_a


def beta_newton(
    going: Tensor,
    t: Tensor,
    a: Tensor,
    b: Tensor,
    log_share: Tensor,
    upper: Tensor,
) -> tuple[Tensor, ...]:
    """A step towards the root.

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    dtype = going.dtype
    test = upper > 0.0
    logit = t + log_ratio(a, b)
    low = logit < 0.0
    part = -logit
    odds = torch.exp(torch.where(low, logit, part))
    part_2 = 1.0 + odds
    x = torch.where(low, odds, 1.0) / part_2
    y = torch.where(low, 1.0, odds) / part_2
    part_3 = torch.log1p(odds)
    log_x = torch.where(low, logit, 0.0) - part_3
    log_y = torch.where(low, 0.0, part) - part_3
    test_2 = t < 0.0
    part_4 = gate(test_2, b, False) * gate(test_2, x, False)
    part_5 = torch.where(test_2, -gate(test_2, a) * gate(test_2, y), part_4)
    gap = part_5 * torch.expm1(torch.where(test_2, t, -t))
    _, _, log_lower, log_upper, _, up, down = beta_parts(a, b, x, y, log_x, log_y, gap)
    miss = torch.where(test, log_upper, log_lower) - log_share
    h = torch.where(test, -down, up)
    straight = -miss / h
    bend = straight * (gap - h)
    bend_2 = torch.where(bend < -0.9, -0.9, bend)
    test_3 = abs(bend_2) < SMALL_MISS[dtype]
    bend_gated = gate(test_3, bend_2, False)
    part_6 = torch.log1p(bend_gated) / bend_gated
    next_t = straight * torch.where(test_3, 1.0 - 0.5 * bend_2, part_6) + t
    test_4 = SMALL_MISS[dtype] * (1.0 - 0.25 * log_share) < abs(miss)
    return torch.where(test_4, going.new_full((), 1.0), 0.0), next_t


def beta_quantile(a: Tensor, b: Tensor, p: Tensor, q: Tensor) -> tuple[Tensor, ...]:
    """The point with the tails p and q.

        given q = 1 - p
        x = b*BetaOdds(a, b, p)/(b*BetaOdds(a, b, p) + b)
        y = -b*BetaOdds(a, b, p)/(b*BetaOdds(a, b, p) + b) + 1
        log_x = log(b*BetaOdds(a, b, p)/(b*BetaOdds(a, b, p) + b))
        log_y = log(-b*BetaOdds(a, b, p)/(b*BetaOdds(a, b, p) + b) + 1)

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    test = p < q
    share = torch.where(test, p, q)
    test_2 = share > 0.0
    share_gated = gate(test_2, share)
    skew = (b - a) / (a + b)
    skew_2 = torch.where(abs(skew) < 0.001, 0.001, skew)
    w, _ = probit(p - q, 2.0 * share)
    part = 1.0 / b + 1.0 / a
    part_2 = 0.3333333333333333 * w * torch.sqrt(part) + 0.1111111111111111 / b
    inside = skew_2 * (part_2 - 0.1111111111111111 / a)
    part_3 = -1000.0 - 1000.0 * (part * part)
    cube_root = 3.0 * torch.where(inside > -1.0, torch.log1p(inside), part_3) / skew_2
    log_p = torch.where(test, torch.log(p), torch.log1p(-q))
    part_4 = 0.5 + a
    part_5 = a * torch.log1p(b / part_4) + b * torch.log1p(a / (0.5 + b))
    ways = part_5 - 0.5 * torch.log1p(2.0 * a * (b / (part_4 + b)))
    part_6 = log_ratio(a, b)
    part_7 = ((log_p - ways) + torch.log1p(a / b)) / a - part_6
    greater = torch.where(cube_root < part_7, part_7, cube_root)
    part_8 = -greater
    log_q = torch.where(test, torch.log1p(-p), torch.log(q))
    part_9 = part_6 - ((ways - log_q) - torch.log1p(b / a)) / b
    greater_2 = torch.where(part_8 < part_9, part_9, part_8)
    first = (-greater_2).detach()
    log_share = torch.log(share_gated)
    upper = torch.where(test, a.new_full((), 0.0), 1.0)
    a_gated = gate(test_2, a)
    b_gated = gate(test_2, b)
    ends = repeat(beta_newton, 2, 16, share_gated, first, a_gated, b_gated, log_share, upper)
    t = ends[1]
    part_10 = torch.where(test, a.new_full((), -math.inf), math.inf)
    t_2 = torch.where(test_2, t, torch.where(share == 0.0, part_10, math.nan))
    logit = t_2 + part_6
    low = logit < 0.0
    part_11 = -logit
    odds = torch.exp(torch.where(low, logit, part_11))
    part_12 = 1.0 + odds
    x = torch.where(low, odds, 1.0) / part_12
    y = torch.where(low, 1.0, odds) / part_12
    part_13 = torch.log1p(odds)
    log_x = torch.where(low, logit, 0.0) - part_13
    log_y = torch.where(low, 0.0, part_11) - part_13
    return x, y, log_x, log_y


def beta_quantile_slopes(a: Tensor, b: Tensor, p: Tensor, q: Tensor) -> tuple[Tensor, ...]:
    """That point, and the slopes of its logarithm or logit: in p, times the smaller tail, and in
    each shape.

        given q = 1 - p
        x = b*BetaOdds(a, b, p)/(b*BetaOdds(a, b, p) + b)
        y = -b*BetaOdds(a, b, p)/(b*BetaOdds(a, b, p) + b) + 1
        log_x = log(b*BetaOdds(a, b, p)/(b*BetaOdds(a, b, p) + b))
        log_y = log(-b*BetaOdds(a, b, p)/(b*BetaOdds(a, b, p) + b) + 1)
        spread = 1/(exp(a*log(b*BetaOdds(a, b, p)/(b*BetaOdds(a, b, p) + b)) + b*log(-b*BetaOdds(a,
            b, p)/(b*BetaOdds(a, b, p) + b) + 1) - loggamma(a) - loggamma(b) + loggamma(a +
            b))/BetaI(a, b, b*BetaOdds(a, b, p)/(b*BetaOdds(a, b, p) + b)) if p < 1 - p else
            exp(a*log(b*BetaOdds(a, b, p)/(b*BetaOdds(a, b, p) + b)) + b*log(-b*BetaOdds(a, b,
            p)/(b*BetaOdds(a, b, p) + b) + 1) - loggamma(a) - loggamma(b) + loggamma(a +
            b))/BetaI(b, a, -b*BetaOdds(a, b, p)/(b*BetaOdds(a, b, p) + b) + 1))
        t_a = (-BetaSlope(a, b, b*BetaOdds(a, b, p)/(b*BetaOdds(a, b, p) + b))/BetaI(a, b,
            b*BetaOdds(a, b, p)/(b*BetaOdds(a, b, p) + b)) if p < 1 - p else -BetaSlope(a, b,
            b*BetaOdds(a, b, p)/(b*BetaOdds(a, b, p) + b))/BetaI(b, a, -b*BetaOdds(a, b,
            p)/(b*BetaOdds(a, b, p) + b) + 1))/(exp(a*log(b*BetaOdds(a, b, p)/(b*BetaOdds(a, b, p) +
            b)) + b*log(-b*BetaOdds(a, b, p)/(b*BetaOdds(a, b, p) + b) + 1) - loggamma(a) -
            loggamma(b) + loggamma(a + b))/BetaI(a, b, b*BetaOdds(a, b, p)/(b*BetaOdds(a, b, p) +
            b)) if p < 1 - p else exp(a*log(b*BetaOdds(a, b, p)/(b*BetaOdds(a, b, p) + b)) +
            b*log(-b*BetaOdds(a, b, p)/(b*BetaOdds(a, b, p) + b) + 1) - loggamma(a) - loggamma(b) +
            loggamma(a + b))/BetaI(b, a, -b*BetaOdds(a, b, p)/(b*BetaOdds(a, b, p) + b) + 1))
        t_b = (BetaSlope(b, a, -b*BetaOdds(a, b, p)/(b*BetaOdds(a, b, p) + b) + 1)/BetaI(a, b,
            b*BetaOdds(a, b, p)/(b*BetaOdds(a, b, p) + b)) if p < 1 - p else BetaSlope(b, a,
            -b*BetaOdds(a, b, p)/(b*BetaOdds(a, b, p) + b) + 1)/BetaI(b, a, -b*BetaOdds(a, b,
            p)/(b*BetaOdds(a, b, p) + b) + 1))/(exp(a*log(b*BetaOdds(a, b, p)/(b*BetaOdds(a, b, p) +
            b)) + b*log(-b*BetaOdds(a, b, p)/(b*BetaOdds(a, b, p) + b) + 1) - loggamma(a) -
            loggamma(b) + loggamma(a + b))/BetaI(a, b, b*BetaOdds(a, b, p)/(b*BetaOdds(a, b, p) +
            b)) if p < 1 - p else exp(a*log(b*BetaOdds(a, b, p)/(b*BetaOdds(a, b, p) + b)) +
            b*log(-b*BetaOdds(a, b, p)/(b*BetaOdds(a, b, p) + b) + 1) - loggamma(a) - loggamma(b) +
            loggamma(a + b))/BetaI(b, a, -b*BetaOdds(a, b, p)/(b*BetaOdds(a, b, p) + b) + 1))

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    dtype = a.dtype
    test = p < q
    share = torch.where(test, p, q)
    test_2 = share > 0.0
    upper = torch.where(test, a.new_full((), 0.0), 1.0)
    test_3 = upper > 0.0
    a_gated = gate(test_2, a)
    b_gated = gate(test_2, b)
    share_gated = gate(test_2, share)
    skew = (b - a) / (a + b)
    skew_2 = torch.where(abs(skew) < 0.001, 0.001, skew)
    w, _ = probit(p - q, 2.0 * share)
    part = 1.0 / b + 1.0 / a
    part_2 = 0.3333333333333333 * w * torch.sqrt(part) + 0.1111111111111111 / b
    inside = skew_2 * (part_2 - 0.1111111111111111 / a)
    part_3 = -1000.0 - 1000.0 * (part * part)
    cube_root = 3.0 * torch.where(inside > -1.0, torch.log1p(inside), part_3) / skew_2
    log_p = torch.where(test, torch.log(p), torch.log1p(-q))
    part_4 = 0.5 + a
    part_5 = a * torch.log1p(b / part_4) + b * torch.log1p(a / (0.5 + b))
    ways = part_5 - 0.5 * torch.log1p(2.0 * a * (b / (part_4 + b)))
    part_6 = log_ratio(a, b)
    part_7 = ((log_p - ways) + torch.log1p(a / b)) / a - part_6
    greater = torch.where(cube_root < part_7, part_7, cube_root)
    part_8 = -greater
    log_q = torch.where(test, torch.log1p(-p), torch.log(q))
    part_9 = part_6 - ((ways - log_q) - torch.log1p(b / a)) / b
    greater_2 = torch.where(part_8 < part_9, part_9, part_8)
    first = (-greater_2).detach()
    log_share = torch.log(share_gated)
    ends = repeat(beta_newton, 2, 16, share_gated, first, a_gated, b_gated, log_share, upper)
    t = ends[1]
    part_11 = torch.where(test, a.new_full((), -math.inf), math.inf)
    part_10 = torch.where(share == 0.0, part_11, math.nan)
    t_2 = torch.where(test_2, t, part_10)
    logit = t_2 + gate(test_2, part_6)
    low = logit < 0.0
    part_12 = -gate(low, logit, False)
    odds = torch.exp(torch.where(low, logit, part_12))
    part_13 = 1.0 + odds
    x = torch.where(low, odds, 1.0) / part_13
    y = torch.where(low, 1.0, odds) / part_13
    part_14 = torch.log1p(odds)
    log_x = torch.where(low, logit, 0.0) - part_14
    log_y = torch.where(low, 0.0, part_12) - part_14
    test_4 = t_2 < 0.0
    part_15 = -a
    part_16 = gate(test_4, gate(test_2, part_15)) * gate(test_4, y)
    part_17 = gate(test_4, b_gated, False) * gate(test_4, x, False)
    part_18 = torch.expm1(torch.where(test_4, t_2, -gate(test_4, t_2, False)))
    gap = torch.where(test_4, part_16, part_17) * part_18
    _, _, log_lower, log_upper, _, up, down, _, _, _, _, _, _ = (
        beta_parts_twins(a_gated, b_gated, x, y, log_x, log_y, gap)
    )
    miss = torch.where(test_3, log_upper, log_lower) - log_share
    h = torch.where(test_3, -gate(test_3, down), up)
    straight = -miss / h
    bend = straight * (gap - h)
    bend_2 = torch.where(bend < -0.9, -0.9, bend)
    test_5 = abs(bend_2) < SMALL_MISS[dtype]
    bend_gated = gate(test_5, bend_2, False)
    part_19 = torch.log1p(bend_gated) / bend_gated
    part_20 = torch.where(test_5, 1.0 - 0.5 * gate(test_5, bend_2), part_19)
    next_t = straight * part_20 + t_2
    t_3 = torch.where(test_2, next_t, part_10)
    logit_2 = t_3 + part_6
    low_2 = logit_2 < 0.0
    part_21 = -logit_2
    odds_2 = torch.exp(torch.where(low_2, logit_2, part_21))
    part_22 = 1.0 + odds_2
    x_2 = torch.where(low_2, odds_2, 1.0) / part_22
    y_2 = torch.where(low_2, 1.0, odds_2) / part_22
    part_23 = torch.log1p(odds_2)
    log_x_2 = torch.where(low_2, logit_2, 0.0) - part_23
    log_y_2 = torch.where(low_2, 0.0, part_21) - part_23
    test_6 = t_3 < 0.0
    part_24 = gate(test_6, b, False) * gate(test_6, x_2, False)
    part_25 = torch.where(test_6, gate(test_6, part_15) * gate(test_6, y_2), part_24)
    gap_2 = part_25 * torch.expm1(torch.where(test_6, t_3, -t_3))
    _, _, _, _, _, up_2, down_2, _, log_lower_a, log_upper_a, _, log_lower_b, log_upper_b = (
        beta_parts_twins(a, b, x_2, y_2, log_x_2, log_y_2, gap_2)
    )
    spread = 1.0 / torch.where(test, up_2, down_2)
    t_a = spread * torch.where(test, -log_lower_a, log_upper_a)
    t_b = spread * torch.where(test, -log_lower_b, log_upper_b)
    return x_2, y_2, log_x_2, log_y_2, spread, t_a, t_b


def gammainc(a: Elements, x: Elements) -> Tensor:
    """The lower tail of the gamma distribution.

        f = GammaP(a, x)

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    a, x = operands((a, x))
    valid = (a >= 0.0) & (x >= 0.0)
    empty = (a == math.inf) | (x == 0.0)
    full = (a == 0.0) | (x == math.inf)
    a_gated = gate(full, gate(empty, gate(valid, a), False), False)
    x_gated = gate(full, gate(empty, gate(valid, x), False), False)
    lower, _, _, _, _, _, _ = gamma_parts(a_gated, x_gated, torch.log(x_gated), a_gated - x_gated)
    part = torch.where(full, a.new_full((), math.nan), 0.0)
    part_2 = torch.where(empty, part, torch.where(full, 1.0, lower))
    return torch.where(valid, part_2, math.nan)


def gammainc_grad(
    a: Elements,
    x: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `gammainc` in a, x. Each is None if it is not needed.

        f = GammaP(a, x)

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    a, x = operands((a, x))
    grad_a: Tensor | None = None
    grad_x: Tensor | None = None
    valid = (a >= 0.0) & (x >= 0.0)
    empty = (a == math.inf) | (x == 0.0)
    full = (a == 0.0) | (x == math.inf)
    a_gated = gate(full, gate(empty, gate(valid, a), False), False)
    x_gated = gate(full, gate(empty, gate(valid, x), False), False)
    part = torch.log(x_gated)
    _, _, _, _, root, _, _, lower_a, _, _ = (
        gamma_parts_twins(a_gated, x_gated, part, a_gated - x_gated)
    )
    if needs[0]:
        part_2 = torch.where(full, a.new_full((), math.nan), 0.0)
        part_3 = torch.where(empty, part_2, torch.where(full, 0.0, lower_a))
        grad_a = torch.where(valid, part_3, math.nan)
    if needs[1]:
        density = root * (root / x_gated)
        part_4 = torch.where(a == 1.0, a.new_full((), 1.0), 0.0)
        part_5 = torch.where(full, math.nan, part_4)
        part_6 = torch.where(empty, part_5, torch.where(full, 0.0, density))
        grad_x = torch.where(valid, part_6, math.nan)
    return grad_a, grad_x


def log_gammainc(a: Elements, x: Elements) -> Tensor:
    """The logarithm of the lower tail of the Gamma distribution.

        f = log(GammaP(a, x))

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    a, x = operands((a, x))
    valid = (a >= 0.0) & (x >= 0.0)
    empty = (a == math.inf) | (x == 0.0)
    full = (a == 0.0) | (x == math.inf)
    a_gated = gate(full, gate(empty, gate(valid, a), False), False)
    x_gated = gate(full, gate(empty, gate(valid, x), False), False)
    _, _, log_lower, _, _, _, _ = (
        gamma_parts(a_gated, x_gated, torch.log(x_gated), a_gated - x_gated)
    )
    part = torch.where(full, a.new_full((), math.nan), -math.inf)
    part_2 = torch.where(empty, part, torch.where(full, 0.0, log_lower))
    return torch.where(valid, part_2, math.nan)


def log_gammainc_grad(
    a: Elements,
    x: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `log_gammainc` in a, x. Each is None if it is not needed.

        f = log(GammaP(a, x))

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    a, x = operands((a, x))
    grad_a: Tensor | None = None
    grad_x: Tensor | None = None
    valid = (a >= 0.0) & (x >= 0.0)
    empty = (a == math.inf) | (x == 0.0)
    full = (a == 0.0) | (x == math.inf)
    part = torch.where(full, a.new_full((), math.nan), 0.0)
    a_gated = gate(full, gate(empty, gate(valid, a), False), False)
    x_gated = gate(full, gate(empty, gate(valid, x), False), False)
    part_2 = torch.log(x_gated)
    lower, _, _, _, root, up, _, _, log_lower_a, _ = (
        gamma_parts_twins(a_gated, x_gated, part_2, a_gated - x_gated)
    )
    if needs[0]:
        part_3 = torch.where(empty, part, torch.where(full, 0.0, log_lower_a))
        grad_a = torch.where(valid, part_3, math.nan)
    if needs[1]:
        test = lower < 0.5
        root_gated = gate(test, root, False)
        density = root_gated * (root_gated / gate(test, x_gated, False))
        part_4 = gate(test, up) / gate(test, x_gated)
        part_5 = torch.where(test, part_4, density / gate(test, lower, False))
        part_6 = torch.where(empty, part, torch.where(full, 0.0, part_5))
        grad_x = torch.where(valid, part_6, math.nan)
    return grad_a, grad_x


def gammaincc(a: Elements, x: Elements) -> Tensor:
    """The upper tail of the gamma distribution.

        f = GammaQ(a, x)

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    a, x = operands((a, x))
    valid = (a >= 0.0) & (x >= 0.0)
    empty = (a == math.inf) | (x == 0.0)
    full = (a == 0.0) | (x == math.inf)
    a_gated = gate(full, gate(empty, gate(valid, a), False), False)
    x_gated = gate(full, gate(empty, gate(valid, x), False), False)
    _, upper, _, _, _, _, _ = gamma_parts(a_gated, x_gated, torch.log(x_gated), a_gated - x_gated)
    part = torch.where(full, a.new_full((), math.nan), 1.0)
    part_2 = torch.where(empty, part, torch.where(full, 0.0, upper))
    return torch.where(valid, part_2, math.nan)


def gammaincc_grad(
    a: Elements,
    x: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `gammaincc` in a, x. Each is None if it is not needed.

        f = GammaQ(a, x)

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    a, x = operands((a, x))
    grad_a: Tensor | None = None
    grad_x: Tensor | None = None
    valid = (a >= 0.0) & (x >= 0.0)
    empty = (a == math.inf) | (x == 0.0)
    full = (a == 0.0) | (x == math.inf)
    a_gated = gate(full, gate(empty, gate(valid, a), False), False)
    x_gated = gate(full, gate(empty, gate(valid, x), False), False)
    part = torch.log(x_gated)
    _, _, _, _, root, _, _, lower_a, _, _ = (
        gamma_parts_twins(a_gated, x_gated, part, a_gated - x_gated)
    )
    if needs[0]:
        part_2 = torch.where(full, a.new_full((), math.nan), 0.0)
        part_3 = torch.where(empty, part_2, torch.where(full, 0.0, -lower_a))
        grad_a = torch.where(valid, part_3, math.nan)
    if needs[1]:
        density = root * (root / x_gated)
        part_4 = -torch.where(a == 1.0, a.new_full((), 1.0), 0.0)
        part_5 = torch.where(full, math.nan, part_4)
        part_6 = torch.where(empty, part_5, torch.where(full, 0.0, -density))
        grad_x = torch.where(valid, part_6, math.nan)
    return grad_a, grad_x


def log_gammaincc(a: Elements, x: Elements) -> Tensor:
    """The logarithm of the upper tail of the Gamma distribution.

        f = log(GammaQ(a, x))

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    a, x = operands((a, x))
    valid = (a >= 0.0) & (x >= 0.0)
    empty = (a == math.inf) | (x == 0.0)
    full = (a == 0.0) | (x == math.inf)
    a_gated = gate(full, gate(empty, gate(valid, a), False), False)
    x_gated = gate(full, gate(empty, gate(valid, x), False), False)
    _, _, _, log_upper, _, _, _ = (
        gamma_parts(a_gated, x_gated, torch.log(x_gated), a_gated - x_gated)
    )
    part = torch.where(full, a.new_full((), math.nan), 0.0)
    part_2 = torch.where(empty, part, torch.where(full, -math.inf, log_upper))
    return torch.where(valid, part_2, math.nan)


def log_gammaincc_grad(
    a: Elements,
    x: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `log_gammaincc` in a, x. Each is None if it is not needed.

        f = log(GammaQ(a, x))

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    a, x = operands((a, x))
    grad_a: Tensor | None = None
    grad_x: Tensor | None = None
    valid = (a >= 0.0) & (x >= 0.0)
    empty = (a == math.inf) | (x == 0.0)
    full = (a == 0.0) | (x == math.inf)
    a_gated = gate(full, gate(empty, gate(valid, a), False), False)
    x_gated = gate(full, gate(empty, gate(valid, x), False), False)
    part = torch.log(x_gated)
    _, upper, _, _, root, _, down, _, _, log_upper_a = (
        gamma_parts_twins(a_gated, x_gated, part, a_gated - x_gated)
    )
    if needs[0]:
        part_2 = torch.where(full, a.new_full((), math.nan), 0.0)
        part_3 = torch.where(empty, part_2, torch.where(full, 0.0, log_upper_a))
        grad_a = torch.where(valid, part_3, math.nan)
    if needs[1]:
        test = upper < 0.5
        root_gated = gate(test, root, False)
        density = root_gated * (root_gated / gate(test, x_gated, False))
        part_4 = -torch.where(a == 1.0, a.new_full((), 1.0), 0.0)
        part_5 = gate(test, down) / gate(test, x_gated)
        part_6 = -torch.where(test, part_5, density / gate(test, upper, False))
        part_7 = torch.where(full, math.nan, part_4)
        part_8 = torch.where(empty, part_7, torch.where(full, 0.0, part_6))
        grad_x = torch.where(valid, part_8, math.nan)
    return grad_a, grad_x


def betainc(a: Elements, b: Elements, x: Elements) -> Tensor:
    """The lower tail of the beta distribution.

        f = BetaI(a, b, x)

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    a, b, x = operands((a, b, x))
    y = 1.0 - x
    valid = (a >= 0.0) & (b >= 0.0) & (x >= 0.0) & (y >= 0.0)
    empty = (a == math.inf) | (b == 0.0) | (x == 0.0)
    full = (a == 0.0) | (b == math.inf) | (y == 0.0)
    a_gated = gate(full, gate(empty, gate(valid, a), False), False)
    b_gated = gate(full, gate(empty, gate(valid, b), False), False)
    x_gated = gate(full, gate(empty, gate(valid, x), False), False)
    y_gated = gate(full, gate(empty, gate(valid, y), False), False)
    part = a_gated * y_gated - b_gated * x_gated
    part_2 = torch.log1p(-x_gated)
    part_3 = torch.log(x_gated)
    lower, _, _, _, _, _, _ = beta_parts(a_gated, b_gated, x_gated, y_gated, part_3, part_2, part)
    part_4 = torch.where(full, a.new_full((), math.nan), 0.0)
    part_5 = torch.where(empty, part_4, torch.where(full, 1.0, lower))
    return torch.where(valid, part_5, math.nan)


def betainc_grad(
    a: Elements,
    b: Elements,
    x: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `betainc` in a, b, x. Each is None if it is not needed.

        f = BetaI(a, b, x)

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    a, b, x = operands((a, b, x))
    grad_a: Tensor | None = None
    grad_b: Tensor | None = None
    grad_x: Tensor | None = None
    y = 1.0 - x
    valid = (a >= 0.0) & (b >= 0.0) & (x >= 0.0) & (y >= 0.0)
    test = x == 0.0
    empty = (a == math.inf) | (b == 0.0) | test
    test_2 = y == 0.0
    full = (a == 0.0) | (b == math.inf) | test_2
    a_gated = gate(full, gate(empty, gate(valid, a), False), False)
    b_gated = gate(full, gate(empty, gate(valid, b), False), False)
    x_gated = gate(full, gate(empty, gate(valid, x), False), False)
    y_gated = gate(full, gate(empty, gate(valid, y), False), False)
    part = a_gated * y_gated - b_gated * x_gated
    part_2 = torch.log1p(-x_gated)
    part_3 = torch.log(x_gated)
    _, _, _, _, root, _, _, lower_a, _, _, lower_b, _, _ = (
        beta_parts_twins(a_gated, b_gated, x_gated, y_gated, part_3, part_2, part)
    )
    if needs[0] or needs[1]:
        part_4 = torch.where(full, a.new_full((), math.nan), 0.0)
    if needs[0]:
        part_5 = torch.where(empty, part_4, torch.where(full, 0.0, lower_a))
        grad_a = torch.where(valid, part_5, math.nan)
    if needs[1]:
        part_6 = torch.where(empty, part_4, torch.where(full, 0.0, lower_b))
        grad_b = torch.where(valid, part_6, math.nan)
    if needs[2]:
        density = root * (root / (x_gated * y_gated))
        part_7 = torch.where(full, torch.where((b == 1.0) & test_2, a, 0.0), density)
        part_8 = torch.where(full, math.nan, torch.where((a == 1.0) & test, b, 0.0))
        grad_x = torch.where(valid, torch.where(empty, part_8, part_7), math.nan)
    return grad_a, grad_b, grad_x


def log_betainc(a: Elements, b: Elements, x: Elements) -> Tensor:
    """The logarithm of the lower tail of the Beta distribution.

        f = log(BetaI(a, b, x))

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    a, b, x = operands((a, b, x))
    y = 1.0 - x
    valid = (a >= 0.0) & (b >= 0.0) & (x >= 0.0) & (y >= 0.0)
    empty = (a == math.inf) | (b == 0.0) | (x == 0.0)
    full = (a == 0.0) | (b == math.inf) | (y == 0.0)
    a_gated = gate(full, gate(empty, gate(valid, a), False), False)
    b_gated = gate(full, gate(empty, gate(valid, b), False), False)
    x_gated = gate(full, gate(empty, gate(valid, x), False), False)
    y_gated = gate(full, gate(empty, gate(valid, y), False), False)
    part = a_gated * y_gated - b_gated * x_gated
    part_2 = torch.log1p(-x_gated)
    part_3 = torch.log(x_gated)
    _, _, log_lower, _, _, _, _ = (
        beta_parts(a_gated, b_gated, x_gated, y_gated, part_3, part_2, part)
    )
    part_4 = torch.where(full, a.new_full((), math.nan), -math.inf)
    part_5 = torch.where(empty, part_4, torch.where(full, 0.0, log_lower))
    return torch.where(valid, part_5, math.nan)


def log_betainc_grad(
    a: Elements,
    b: Elements,
    x: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `log_betainc` in a, b, x. Each is None if it is not needed.

        f = log(BetaI(a, b, x))

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    a, b, x = operands((a, b, x))
    grad_a: Tensor | None = None
    grad_b: Tensor | None = None
    grad_x: Tensor | None = None
    y = 1.0 - x
    valid = (a >= 0.0) & (b >= 0.0) & (x >= 0.0) & (y >= 0.0)
    empty = (a == math.inf) | (b == 0.0) | (x == 0.0)
    test = y == 0.0
    full = (a == 0.0) | (b == math.inf) | test
    part = torch.where(full, a.new_full((), math.nan), 0.0)
    a_gated = gate(full, gate(empty, gate(valid, a), False), False)
    b_gated = gate(full, gate(empty, gate(valid, b), False), False)
    x_gated = gate(full, gate(empty, gate(valid, x), False), False)
    y_gated = gate(full, gate(empty, gate(valid, y), False), False)
    part_2 = a_gated * y_gated - b_gated * x_gated
    part_3 = torch.log1p(-x_gated)
    part_4 = torch.log(x_gated)
    lower, _, _, _, root, up, _, _, log_lower_a, _, _, log_lower_b, _ = (
        beta_parts_twins(a_gated, b_gated, x_gated, y_gated, part_4, part_3, part_2)
    )
    if needs[0]:
        part_5 = torch.where(empty, part, torch.where(full, 0.0, log_lower_a))
        grad_a = torch.where(valid, part_5, math.nan)
    if needs[1]:
        part_6 = torch.where(empty, part, torch.where(full, 0.0, log_lower_b))
        grad_b = torch.where(valid, part_6, math.nan)
    if needs[2]:
        test_2 = lower < 0.5
        part_7 = x_gated * y_gated
        root_gated = gate(test_2, root, False)
        density = root_gated * (root_gated / gate(test_2, part_7, False))
        part_8 = gate(test_2, up) / gate(test_2, part_7)
        part_9 = torch.where(test_2, part_8, density / gate(test_2, lower, False))
        part_10 = torch.where(full, torch.where((b == 1.0) & test, a, 0.0), part_9)
        grad_x = torch.where(valid, torch.where(empty, part, part_10), math.nan)
    return grad_a, grad_b, grad_x


def betaincc(a: Elements, b: Elements, x: Elements) -> Tensor:
    """The upper tail of the beta distribution.

        f = BetaI(b, a, 1 - x)

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    a, b, x = operands((a, b, x))
    y = 1.0 - x
    valid = (a >= 0.0) & (b >= 0.0) & (x >= 0.0) & (y >= 0.0)
    empty = (a == math.inf) | (b == 0.0) | (x == 0.0)
    full = (a == 0.0) | (b == math.inf) | (y == 0.0)
    a_gated = gate(full, gate(empty, gate(valid, a), False), False)
    b_gated = gate(full, gate(empty, gate(valid, b), False), False)
    x_gated = gate(full, gate(empty, gate(valid, x), False), False)
    y_gated = gate(full, gate(empty, gate(valid, y), False), False)
    part = a_gated * y_gated - b_gated * x_gated
    part_2 = torch.log1p(-x_gated)
    part_3 = torch.log(x_gated)
    _, upper, _, _, _, _, _ = beta_parts(a_gated, b_gated, x_gated, y_gated, part_3, part_2, part)
    part_4 = torch.where(full, a.new_full((), math.nan), 1.0)
    part_5 = torch.where(empty, part_4, torch.where(full, 0.0, upper))
    return torch.where(valid, part_5, math.nan)


def betaincc_grad(
    a: Elements,
    b: Elements,
    x: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `betaincc` in a, b, x. Each is None if it is not needed.

        f = BetaI(b, a, 1 - x)

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    a, b, x = operands((a, b, x))
    grad_a: Tensor | None = None
    grad_b: Tensor | None = None
    grad_x: Tensor | None = None
    y = 1.0 - x
    valid = (a >= 0.0) & (b >= 0.0) & (x >= 0.0) & (y >= 0.0)
    test = x == 0.0
    empty = (a == math.inf) | (b == 0.0) | test
    test_2 = y == 0.0
    full = (a == 0.0) | (b == math.inf) | test_2
    a_gated = gate(full, gate(empty, gate(valid, a), False), False)
    b_gated = gate(full, gate(empty, gate(valid, b), False), False)
    x_gated = gate(full, gate(empty, gate(valid, x), False), False)
    y_gated = gate(full, gate(empty, gate(valid, y), False), False)
    part = a_gated * y_gated - b_gated * x_gated
    part_2 = torch.log1p(-x_gated)
    part_3 = torch.log(x_gated)
    _, _, _, _, root, _, _, lower_a, _, _, lower_b, _, _ = (
        beta_parts_twins(a_gated, b_gated, x_gated, y_gated, part_3, part_2, part)
    )
    if needs[0] or needs[1]:
        part_4 = torch.where(full, a.new_full((), math.nan), 0.0)
    if needs[0]:
        part_5 = torch.where(empty, part_4, torch.where(full, 0.0, -lower_a))
        grad_a = torch.where(valid, part_5, math.nan)
    if needs[1]:
        part_6 = torch.where(empty, part_4, torch.where(full, 0.0, -lower_b))
        grad_b = torch.where(valid, part_6, math.nan)
    if needs[2]:
        density = root * (root / (x_gated * y_gated))
        part_7 = torch.where(full, -torch.where((b == 1.0) & test_2, a, 0.0), -density)
        part_8 = torch.where(full, math.nan, -torch.where((a == 1.0) & test, b, 0.0))
        grad_x = torch.where(valid, torch.where(empty, part_8, part_7), math.nan)
    return grad_a, grad_b, grad_x


def log_betaincc(a: Elements, b: Elements, x: Elements) -> Tensor:
    """The logarithm of the upper tail of the Beta distribution.

        f = log(BetaI(b, a, 1 - x))

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    a, b, x = operands((a, b, x))
    y = 1.0 - x
    valid = (a >= 0.0) & (b >= 0.0) & (x >= 0.0) & (y >= 0.0)
    empty = (a == math.inf) | (b == 0.0) | (x == 0.0)
    full = (a == 0.0) | (b == math.inf) | (y == 0.0)
    a_gated = gate(full, gate(empty, gate(valid, a), False), False)
    b_gated = gate(full, gate(empty, gate(valid, b), False), False)
    x_gated = gate(full, gate(empty, gate(valid, x), False), False)
    y_gated = gate(full, gate(empty, gate(valid, y), False), False)
    part = a_gated * y_gated - b_gated * x_gated
    part_2 = torch.log1p(-x_gated)
    part_3 = torch.log(x_gated)
    _, _, _, log_upper, _, _, _ = (
        beta_parts(a_gated, b_gated, x_gated, y_gated, part_3, part_2, part)
    )
    part_4 = torch.where(full, a.new_full((), math.nan), 0.0)
    part_5 = torch.where(empty, part_4, torch.where(full, -math.inf, log_upper))
    return torch.where(valid, part_5, math.nan)


def log_betaincc_grad(
    a: Elements,
    b: Elements,
    x: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `log_betaincc` in a, b, x. Each is None if it is not needed.

        f = log(BetaI(b, a, 1 - x))

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    a, b, x = operands((a, b, x))
    grad_a: Tensor | None = None
    grad_b: Tensor | None = None
    grad_x: Tensor | None = None
    y = 1.0 - x
    valid = (a >= 0.0) & (b >= 0.0) & (x >= 0.0) & (y >= 0.0)
    test = x == 0.0
    empty = (a == math.inf) | (b == 0.0) | test
    full = (a == 0.0) | (b == math.inf) | (y == 0.0)
    a_gated = gate(full, gate(empty, gate(valid, a), False), False)
    b_gated = gate(full, gate(empty, gate(valid, b), False), False)
    x_gated = gate(full, gate(empty, gate(valid, x), False), False)
    y_gated = gate(full, gate(empty, gate(valid, y), False), False)
    part = a_gated * y_gated - b_gated * x_gated
    part_2 = torch.log1p(-x_gated)
    part_3 = torch.log(x_gated)
    _, upper, _, _, root, _, down, _, _, log_upper_a, _, _, log_upper_b = (
        beta_parts_twins(a_gated, b_gated, x_gated, y_gated, part_3, part_2, part)
    )
    if needs[0] or needs[1]:
        part_4 = torch.where(full, a.new_full((), math.nan), 0.0)
    if needs[0]:
        part_5 = torch.where(empty, part_4, torch.where(full, 0.0, log_upper_a))
        grad_a = torch.where(valid, part_5, math.nan)
    if needs[1]:
        part_6 = torch.where(empty, part_4, torch.where(full, 0.0, log_upper_b))
        grad_b = torch.where(valid, part_6, math.nan)
    if needs[2]:
        test_2 = upper < 0.5
        part_7 = x_gated * y_gated
        root_gated = gate(test_2, root, False)
        density = root_gated * (root_gated / gate(test_2, part_7, False))
        part_8 = gate(test_2, down) / gate(test_2, part_7)
        part_9 = -torch.where(test_2, part_8, density / gate(test_2, upper, False))
        part_10 = torch.where(full, math.nan, -torch.where((a == 1.0) & test, b, 0.0))
        part_11 = torch.where(empty, part_10, torch.where(full, 0.0, part_9))
        grad_x = torch.where(valid, part_11, math.nan)
    return grad_a, grad_b, grad_x


def gammaincinv(a: Elements, p: Elements) -> Tensor:
    """The point at which the lower tail of the Gamma distribution is p.

        f = GammaRoot(a, p)

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    a, p = operands((a, p))
    valid = (p >= 0.0) & (p <= 1.0) & (a > 0.0) & (a < math.inf)
    p_gated = gate(valid, p)
    q = 1.0 - p_gated
    z, _ = gamma_quantile(gate(valid, a), p_gated, q)
    return torch.where(valid, z, math.nan)


def gammaincinv_grad(
    a: Elements,
    p: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `gammaincinv` in a, p. Each is None if it is not needed.

        f = GammaRoot(a, p)

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    a, p = operands((a, p))
    grad_a: Tensor | None = None
    grad_p: Tensor | None = None
    valid = (p >= 0.0) & (p <= 1.0) & (a > 0.0) & (a < math.inf)
    p_gated = gate(valid, p)
    q = 1.0 - p_gated
    part = torch.where(p < q, p_gated, q)
    test = part == 0.0
    a_gated = gate(test, gate(valid, a), False)
    p_gated_2 = gate(test, p_gated, False)
    _, log_z, spread, t_a = gamma_quantile_slopes(a_gated, p_gated_2, gate(test, q, False))
    root = torch.exp(0.5 * log_z)
    if needs[0]:
        part_2 = torch.where(test, 0.0, root * (root * t_a))
        grad_a = torch.where(valid, part_2, math.nan)
    if needs[1]:
        part_3 = torch.where(test, 0.0, root * spread * (root / gate(test, part, False)))
        grad_p = torch.where(valid, part_3, math.nan)
    return grad_a, grad_p


def gammainccinv(a: Elements, p: Elements) -> Tensor:
    """The point at which the upper tail of the Gamma distribution is p.

        f = GammaRoot(a, 1 - p)

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    a, p = operands((a, p))
    valid = (p >= 0.0) & (p <= 1.0) & (a > 0.0) & (a < math.inf)
    p_gated = gate(valid, p)
    q = 1.0 - p_gated
    z, _ = gamma_quantile(gate(valid, a), q, p_gated)
    return torch.where(valid, z, math.nan)


def gammainccinv_grad(
    a: Elements,
    p: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `gammainccinv` in a, p. Each is None if it is not needed.

        f = GammaRoot(a, 1 - p)

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    a, p = operands((a, p))
    grad_a: Tensor | None = None
    grad_p: Tensor | None = None
    valid = (p >= 0.0) & (p <= 1.0) & (a > 0.0) & (a < math.inf)
    p_gated = gate(valid, p)
    q = 1.0 - p_gated
    part = torch.where(q < p, q, p_gated)
    test = part == 0.0
    a_gated = gate(test, gate(valid, a), False)
    p_gated_2 = gate(test, p_gated, False)
    _, log_z, spread, t_a = gamma_quantile_slopes(a_gated, gate(test, q, False), p_gated_2)
    root = torch.exp(0.5 * log_z)
    if needs[0]:
        part_2 = torch.where(test, 0.0, root * (root * t_a))
        grad_a = torch.where(valid, part_2, math.nan)
    if needs[1]:
        part_3 = -(root * spread) * (root / gate(test, part, False))
        grad_p = torch.where(valid, torch.where(test, 0.0, part_3), math.nan)
    return grad_a, grad_p


def betaincinv(a: Elements, b: Elements, p: Elements) -> Tensor:
    """The point at which the lower tail of the Beta distribution is p.

        f = BetaOdds(a, b, p)/(BetaOdds(a, b, p) + 1)

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    a, b, p = operands((a, b, p))
    test = (p >= 0.0) & (p <= 1.0) & (a > 0.0) & (b > 0.0) & (a < math.inf)
    valid = test & (b < math.inf)
    p_gated = gate(valid, p)
    q = 1.0 - p_gated
    x, _, _, _ = beta_quantile(gate(valid, a), gate(valid, b), p_gated, q)
    return torch.where(valid, x, math.nan)


def betaincinv_grad(
    a: Elements,
    b: Elements,
    p: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `betaincinv` in a, b, p. Each is None if it is not needed.

        f = BetaOdds(a, b, p)/(BetaOdds(a, b, p) + 1)

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    a, b, p = operands((a, b, p))
    grad_a: Tensor | None = None
    grad_b: Tensor | None = None
    grad_p: Tensor | None = None
    test = (p >= 0.0) & (p <= 1.0) & (a > 0.0) & (b > 0.0) & (a < math.inf)
    valid = test & (b < math.inf)
    p_gated = gate(valid, p)
    q = 1.0 - p_gated
    part = torch.where(p < q, p_gated, q)
    test_2 = part == 0.0
    a_gated = gate(test_2, gate(valid, a), False)
    b_gated = gate(test_2, gate(valid, b), False)
    p_gated_2 = gate(test_2, p_gated, False)
    q_gated = gate(test_2, q, False)
    _, _, log_x, log_y, spread, t_a, t_b = (
        beta_quantile_slopes(a_gated, b_gated, p_gated_2, q_gated)
    )
    root = torch.exp(0.5 * log_x + 0.5 * log_y)
    if needs[0]:
        part_2 = torch.where(test_2, 0.0, root * (root * t_a))
        grad_a = torch.where(valid, part_2, math.nan)
    if needs[1]:
        part_3 = torch.where(test_2, 0.0, root * (root * t_b))
        grad_b = torch.where(valid, part_3, math.nan)
    if needs[2]:
        part_4 = root * spread * (root / gate(test_2, part, False))
        grad_p = torch.where(valid, torch.where(test_2, 0.0, part_4), math.nan)
    return grad_a, grad_b, grad_p


def betainccinv(a: Elements, b: Elements, p: Elements) -> Tensor:
    """The point at which the upper tail of the Beta distribution is p.

        f = BetaOdds(a, b, 1 - p)/(BetaOdds(a, b, 1 - p) + 1)

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    a, b, p = operands((a, b, p))
    test = (p >= 0.0) & (p <= 1.0) & (a > 0.0) & (b > 0.0) & (a < math.inf)
    valid = test & (b < math.inf)
    p_gated = gate(valid, p)
    q = 1.0 - p_gated
    x, _, _, _ = beta_quantile(gate(valid, a), gate(valid, b), q, p_gated)
    return torch.where(valid, x, math.nan)


def betainccinv_grad(
    a: Elements,
    b: Elements,
    p: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `betainccinv` in a, b, p. Each is None if it is not needed.

        f = BetaOdds(a, b, 1 - p)/(BetaOdds(a, b, 1 - p) + 1)

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    a, b, p = operands((a, b, p))
    grad_a: Tensor | None = None
    grad_b: Tensor | None = None
    grad_p: Tensor | None = None
    test = (p >= 0.0) & (p <= 1.0) & (a > 0.0) & (b > 0.0) & (a < math.inf)
    valid = test & (b < math.inf)
    p_gated = gate(valid, p)
    q = 1.0 - p_gated
    part = torch.where(q < p, q, p_gated)
    test_2 = part == 0.0
    a_gated = gate(test_2, gate(valid, a), False)
    b_gated = gate(test_2, gate(valid, b), False)
    p_gated_2 = gate(test_2, p_gated, False)
    q_gated = gate(test_2, q, False)
    _, _, log_x, log_y, spread, t_a, t_b = (
        beta_quantile_slopes(a_gated, b_gated, q_gated, p_gated_2)
    )
    root = torch.exp(0.5 * log_x + 0.5 * log_y)
    if needs[0]:
        part_2 = torch.where(test_2, 0.0, root * (root * t_a))
        grad_a = torch.where(valid, part_2, math.nan)
    if needs[1]:
        part_3 = torch.where(test_2, 0.0, root * (root * t_b))
        grad_b = torch.where(valid, part_3, math.nan)
    if needs[2]:
        part_4 = -(root * spread) * (root / gate(test_2, part, False))
        grad_p = torch.where(valid, torch.where(test_2, 0.0, part_4), math.nan)
    return grad_a, grad_b, grad_p
