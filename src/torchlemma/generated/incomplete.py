# Generated from notebooks/incomplete.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "The incomplete gamma and beta functions"."""

import math

import torch
from torch import Tensor

from ._prelude import Elements, gate, operands, repeat
from .coins import of_logits
from .exprel import log_complement
from .large import bregman, digamma_lag, mismatch
from .special import deviance, gamma_bend, log_ratio, mills, probit, stirling

TOLERANCE = {
    torch.float32: 2.9802322387695312e-08,
    torch.float64: 5.551115123125783e-17,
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
    """A step of the continued fraction.

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    dtype = going.dtype
    rest = m * (s - m * x)
    part = 2.0 * m
    shrink = 1.0 / (1.0 + u * (part - 1.0))
    theta = 1.0 - m * shrink * u
    spread = s * shrink * u + theta * x
    alpha = rest * spread * theta
    shrink_2 = 1.0 / (1.0 + u * (1.0 + part))
    part_2 = 1.0 + m
    part_3 = (1.0 - shrink_2 * u * part_2) * ((1.0 + gap) + m * (1.0 + y))
    beta = (m + rest * shrink * u) + part_3
    next_D = 1.0 / (D * alpha + beta)
    change = E * (alpha * next_D)
    return abs(change) - TOLERANCE[dtype] * abs(C), part_2, next_D, -change * next_D, C + change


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
    """A step of the continued fraction. It has rates too.

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    dtype = going.dtype
    rest = m * (s - m * x)
    part = 2.0 * m
    part_2 = part - 1.0
    shrink = 1.0 / (1.0 + u * part_2)
    spread_b = s * shrink * u
    part_3 = m * shrink * u
    theta = 1.0 - part_3
    spread = spread_b + theta * x
    part_4 = rest * spread
    alpha = part_4 * theta
    part_5 = E * alpha
    part_6 = rest * shrink
    part_7 = 1.0 + part
    shrink_2 = 1.0 / (1.0 + u * part_7)
    part_8 = 1.0 + m
    part_9 = 1.0 - shrink_2 * u * part_8
    part_10 = (1.0 + gap) + m * (1.0 + y)
    beta = (m + part_6 * u) + part_9 * part_10
    next_D = 1.0 / (D * alpha + beta)
    part_11 = -next_D
    rest_b = m * s
    alpha_b = rest * spread_b * theta + rest_b * spread * theta
    beta_b = rest_b * shrink * u - s * part_9
    next_D_b = part_11 * (next_D * ((D * alpha_b + D_b * alpha) + beta_b))
    change_b = (part_5 * next_D_b + E * alpha_b * next_D) + E_b * alpha * next_D
    part_12 = gap + s
    part_13 = -shrink
    shrink_a = part_13 * (part_13 * u * part_2)
    theta_a = part_3 - m * shrink_a * u
    spread_a = (s * shrink_a * u - spread_b) + theta_a * x
    alpha_a = part_4 * theta_a + rest * spread_a * theta
    part_14 = -shrink_2
    shrink_a_2 = part_14 * (part_14 * u * part_7)
    part_15 = rest * shrink_a * u - shrink_a_2 * u * part_8 * part_10
    part_16 = part_15 - u * (part_6 - shrink_2 * part_8 * part_10)
    beta_a = part_16 + part_12 * part_9
    next_D_a = part_11 * (next_D * ((D * alpha_a + D_a * alpha) + beta_a))
    change_a = (part_5 * next_D_a + E * alpha_a * next_D) + E_a * alpha * next_D
    change = E * (alpha * next_D)
    part_17 = -change
    test = TOLERANCE[dtype] * (abs(C_a) + abs(part_12)) < abs(change_a)
    part_18 = torch.where(test, 1.0, abs(change) - TOLERANCE[dtype] * abs(C))
    test_2 = TOLERANCE[dtype] * (s + abs(C_b)) < abs(change_b)
    return (
        torch.where(test_2, 1.0, part_18),
        part_8,
        next_D,
        part_17 * next_D,
        C + change,
        next_D_a,
        part_17 * next_D_a - change_a * next_D,
        C_a + change_a,
        next_D_b,
        part_17 * next_D_b - change_b * next_D,
        C_b + change_b,
    )


def expansion(
    going: Tensor,
    C: Tensor,
    u: Tensor,
    v: Tensor,
    s: Tensor,
    gap: Tensor,
) -> tuple[Tensor, ...]:
    """The hazard, for large shapes.

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    tau = torch.sqrt(u + v)
    t = -gap * u
    per = 1.0 / (2.0 + t)
    r = per * t
    r2 = r * r
    part = r2 * (0.05263157894736842 + 0.047619047619047616 * r2)
    part_2 = r2 * (0.06666666666666667 + r2 * (0.058823529411764705 + part))
    part_3 = r2 * (0.09090909090909091 + r2 * (0.07692307692307693 + part_2))
    part_4 = 0.2 + r2 * (0.14285714285714285 + r2 * (0.1111111111111111 + part_3))
    bend = per * (1.0 - 2.0 * per * r * (0.3333333333333333 + r2 * part_4))
    t_2 = gap * v
    per_2 = 1.0 / (2.0 + t_2)
    r_2 = per_2 * t_2
    r2_2 = r_2 * r_2
    part_5 = r2_2 * (0.05263157894736842 + 0.047619047619047616 * r2_2)
    part_6 = r2_2 * (0.06666666666666667 + r2_2 * (0.058823529411764705 + part_5))
    part_7 = r2_2 * (0.09090909090909091 + r2_2 * (0.07692307692307693 + part_6))
    part_8 = r2_2 * (0.14285714285714285 + r2_2 * (0.1111111111111111 + part_7))
    part_9 = 1.0 - 2.0 * per_2 * r_2 * (0.3333333333333333 + r2_2 * (0.2 + part_8))
    bend_2 = per_2 * part_9
    squares = bend * u + bend_2 * v
    depth = 1.4142135623730951 * torch.sqrt(squares) * gap
    M = mills(depth)
    mu = u / tau
    nu = v / tau
    skew = mu - nu
    part_10 = skew * skew
    taper = mu * nu
    part_11 = taper * taper
    part_12 = part_11 * taper
    part_13 = part_11 * part_11
    part_14 = part_12 * part_11
    part_15 = part_12 * part_12
    part_16 = part_13 * part_12
    part_17 = -2.5514193994946248e-11 * part_10 - 6.1234065587871e-10 * taper
    part_18 = part_10 * (part_10 * part_17 - 6.249807979313848e-09 * part_11)
    part_19 = part_10 * (part_18 - 3.5161852079519195e-08 * part_12)
    part_20 = part_10 * (part_19 - 1.1788769477840138e-07 * part_13)
    part_21 = part_10 * (part_20 - 2.3656845335854667e-07 * part_14)
    part_22 = part_10 * (part_21 - 2.6753011886026547e-07 * part_15)
    part_23 = part_10 * (part_22 - 1.4299542136901854e-07 * part_16)
    of_g = part_23 - 1.9670584004181822e-08 * (part_13 * part_13)
    part_24 = -4.382036018453353e-09 * part_10 - 9.202275638752042e-08 * taper
    part_25 = part_10 * (part_10 * part_24 - 7.974875562973347e-07 * part_11)
    part_26 = part_10 * (part_25 - 3.649548018392833e-06 * part_12)
    part_27 = part_10 * (part_26 - 9.320724443007894e-06 * part_13)
    part_28 = part_10 * (part_27 - 1.2748071889685078e-05 * part_14)
    part_29 = 15.0 * of_g + part_10 * (part_28 - 7.836058025848297e-06 * part_15)
    of_g_2 = part_29 - 1.110097087880291e-06 * part_16
    part_30 = 6.707853543401498e-09 * part_10 + 1.2074136378122699e-07 * taper
    part_31 = part_10 * (part_10 * part_30 + 8.715984944783032e-07 * part_11)
    part_32 = part_10 * (part_31 + 3.180738372985121e-06 * part_12)
    part_33 = part_10 * (part_32 + 6.013793101854238e-06 * part_13)
    part_34 = 13.0 * of_g_2 + part_10 * (part_33 + 5.22193864130248e-06 * part_14)
    of_g_3 = part_34 + 1.2756024718915344e-06 * part_15
    part_35 = 8.296711340953087e-07 * part_10 + 1.2445067011429629e-05 * taper
    part_36 = part_10 * (part_10 * part_35 + 7.050181076374308e-05 * part_11)
    part_37 = part_10 * (part_36 + 0.00018232529315738641 * part_12)
    part_38 = 11.0 * of_g_3 + part_10 * (part_37 + 0.00019845329624905517 * part_13)
    of_g_4 = part_38 + 5.154079861111111e-05 * part_14
    part_39 = -2.185448510679992e-06 * part_10 - 2.6225382128159905e-05 * taper
    part_40 = part_10 * (part_10 * part_39 - 0.00011140046296296297 * part_11)
    part_41 = 9.0 * of_g_4 + part_10 * (part_40 - 0.00018973214285714286 * part_12)
    of_g_5 = part_41 - 9.765625e-05 * part_13
    part_42 = -0.0001787551440329218 * part_10 - 0.0016087962962962963 * taper
    part_43 = part_10 * (part_10 * part_42 - 0.004270833333333333 * part_11)
    of_g_6 = (7.0 * of_g_5 + part_43) - 0.0026041666666666665 * part_12
    part_44 = 0.0011574074074074073 * part_10 + 0.006944444444444444 * taper
    of_g_7 = (5.0 * of_g_6 + part_10 * part_44) + 0.010416666666666666 * part_11
    of_g_8 = (3.0 * of_g_7 + 0.08333333333333333 * part_10) + 0.25 * taper
    part_45 = 9.14769958223679e-10 * part_10 + 2.0582324060032778e-08 * taper
    part_46 = part_10 * (part_10 * part_45 + 1.9387796709973866e-07 * part_11)
    part_47 = part_10 * (part_46 + 9.847325092215916e-07 * part_12)
    part_48 = part_10 * (part_47 + 2.884274100908903e-06 * part_13)
    part_49 = part_10 * (part_48 + 4.793965735675753e-06 * part_14)
    part_50 = part_10 * (part_49 + 4.063834929514534e-06 * part_15)
    of_g_9 = skew * (part_50 + 1.2677953854424443e-06 * part_16)
    part_51 = 1.0261809784240309e-08 * part_10 + 2.0010529079268601e-07 * taper
    part_52 = part_10 * (part_10 * part_51 + 1.5829400831687069e-06 * part_11)
    part_53 = part_10 * (part_52 + 6.443944715549654e-06 * part_12)
    part_54 = part_10 * (part_53 + 1.402712513823625e-05 * part_13)
    part_55 = part_10 * (part_54 + 1.505284838618172e-05 * part_14)
    of_g_10 = 14.0 * of_g_9 + skew * (part_55 + 5.8275058275058275e-06 * part_15)
    part_56 = -1.7665952736826078e-07 * part_10 - 2.914882201576303e-06 * taper
    part_57 = part_10 * (part_10 * part_56 - 1.8719277978537237e-05 * part_11)
    part_58 = part_10 * (part_57 - 5.786805786805787e-05 * part_12)
    part_59 = part_10 * (part_58 - 8.45080845080845e-05 * part_13)
    of_g_11 = 12.0 * of_g_10 + skew * (part_59 - 4.4955044955044955e-05 * part_14)
    part_60 = -1.85406221071516e-06 * part_10 - 2.502983984465466e-05 * taper
    part_61 = part_10 * (part_10 * part_60 - 0.00012265512265512266 * part_11)
    part_62 = part_10 * (part_61 - 0.0002541285874619208 * part_12)
    of_g_12 = 10.0 * of_g_11 + skew * (part_62 - 0.00018037518037518038 * part_13)
    part_63 = 3.919263178522438e-05 * part_10 + 0.00041152263374485596 * taper
    part_64 = part_10 * (part_10 * part_63 + 0.0014109347442680777 * part_11)
    of_g_13 = 8.0 * of_g_12 + skew * (part_64 + 0.0015873015873015873 * part_12)
    part_65 = 0.0003527336860670194 * part_10 + 0.0026455026455026454 * taper
    part_66 = skew * (part_10 * part_65 + 0.004761904761904762 * part_11)
    of_g_14 = 6.0 * of_g_13 + part_66
    part_67 = skew * (-0.014814814814814815 * part_10 - 0.06666666666666667 * taper)
    of_g_15 = 4.0 * of_g_14 + part_67
    of_g_16 = 2.0 * of_g_15 - 0.3333333333333333 * skew
    g = of_g_9 - depth * of_g
    g_2 = of_g_2 - depth * g
    g_3 = of_g_10 - depth * g_2
    g_4 = of_g_3 - depth * g_3
    g_5 = of_g_11 - depth * g_4
    g_6 = of_g_4 - depth * g_5
    g_7 = of_g_12 - depth * g_6
    g_8 = of_g_5 - depth * g_7
    g_9 = of_g_13 - depth * g_8
    g_10 = of_g_6 - depth * g_9
    g_11 = of_g_14 - depth * g_10
    g_12 = of_g_7 - depth * g_11
    g_13 = of_g_15 - depth * g_12
    g_14 = of_g_8 - depth * g_13
    g_15 = of_g_16 - depth * g_14
    hazard = 1.0 / (tau * (M * (1.0 + of_g_8) - g_15))
    return going.new_full((), 0.0), hazard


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
    """The hazard, for large shapes. It has rates too.

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    tau = torch.sqrt(u + v)
    part = -gap
    t = part * u
    per = 1.0 / (2.0 + t)
    r = per * t
    r2 = r * r
    part_3 = r2 * (0.05263157894736842 + 0.047619047619047616 * r2)
    part_2 = 0.058823529411764705 + part_3
    part_4 = 0.06666666666666667 + r2 * part_2
    part_5 = 0.07692307692307693 + r2 * part_4
    part_6 = 0.09090909090909091 + r2 * part_5
    part_7 = 0.1111111111111111 + r2 * part_6
    part_8 = 0.14285714285714285 + r2 * part_7
    part_9 = 0.2 + r2 * part_8
    part_10 = 0.3333333333333333 + r2 * part_9
    bend = per * (1.0 - 2.0 * per * r * part_10)
    part_11 = bend * u
    t_2 = gap * v
    per_2 = 1.0 / (2.0 + t_2)
    r_2 = per_2 * t_2
    r2_2 = r_2 * r_2
    part_13 = r2_2 * (0.05263157894736842 + 0.047619047619047616 * r2_2)
    part_12 = 0.058823529411764705 + part_13
    part_14 = 0.06666666666666667 + r2_2 * part_12
    part_15 = 0.07692307692307693 + r2_2 * part_14
    part_16 = 0.09090909090909091 + r2_2 * part_15
    part_17 = 0.1111111111111111 + r2_2 * part_16
    part_18 = 0.14285714285714285 + r2_2 * part_17
    part_19 = 0.2 + r2_2 * part_18
    part_20 = 0.3333333333333333 + r2_2 * part_19
    bend_2 = per_2 * (1.0 - 2.0 * per_2 * r_2 * part_20)
    part_21 = bend_2 * v
    squares = part_11 + part_21
    part_22 = torch.sqrt(squares)
    part_23 = 1.4142135623730951 * part_22
    depth = part_23 * gap
    M = mills(depth)
    mu = u / tau
    nu = v / tau
    skew = mu - nu
    part_24 = skew * skew
    taper = mu * nu
    part_25 = -2.5514193994946248e-11 * part_24 - 6.1234065587871e-10 * taper
    part_26 = taper * taper
    part_27 = part_24 * part_25 - 6.249807979313848e-09 * part_26
    part_28 = part_26 * taper
    part_29 = part_24 * part_27 - 3.5161852079519195e-08 * part_28
    part_30 = part_26 * part_26
    part_31 = part_24 * part_29 - 1.1788769477840138e-07 * part_30
    part_32 = part_28 * part_26
    part_33 = part_24 * part_31 - 2.3656845335854667e-07 * part_32
    part_34 = part_28 * part_28
    part_35 = part_24 * part_33 - 2.6753011886026547e-07 * part_34
    part_36 = part_30 * part_28
    part_37 = part_24 * part_35 - 1.4299542136901854e-07 * part_36
    of_g = part_24 * part_37 - 1.9670584004181822e-08 * (part_30 * part_30)
    part_38 = -4.382036018453353e-09 * part_24 - 9.202275638752042e-08 * taper
    part_39 = part_24 * part_38 - 7.974875562973347e-07 * part_26
    part_40 = part_24 * part_39 - 3.649548018392833e-06 * part_28
    part_41 = part_24 * part_40 - 9.320724443007894e-06 * part_30
    part_42 = part_24 * part_41 - 1.2748071889685078e-05 * part_32
    part_43 = part_24 * part_42 - 7.836058025848297e-06 * part_34
    of_g_2 = (15.0 * of_g + part_24 * part_43) - 1.110097087880291e-06 * part_36
    part_44 = 6.707853543401498e-09 * part_24 + 1.2074136378122699e-07 * taper
    part_45 = part_24 * part_44 + 8.715984944783032e-07 * part_26
    part_46 = part_24 * part_45 + 3.180738372985121e-06 * part_28
    part_47 = part_24 * part_46 + 6.013793101854238e-06 * part_30
    part_48 = part_24 * part_47 + 5.22193864130248e-06 * part_32
    of_g_3 = (13.0 * of_g_2 + part_24 * part_48) + 1.2756024718915344e-06 * part_34
    part_49 = 8.296711340953087e-07 * part_24 + 1.2445067011429629e-05 * taper
    part_50 = part_24 * part_49 + 7.050181076374308e-05 * part_26
    part_51 = part_24 * part_50 + 0.00018232529315738641 * part_28
    part_52 = part_24 * part_51 + 0.00019845329624905517 * part_30
    of_g_4 = (11.0 * of_g_3 + part_24 * part_52) + 5.154079861111111e-05 * part_32
    part_53 = -2.185448510679992e-06 * part_24 - 2.6225382128159905e-05 * taper
    part_54 = part_24 * part_53 - 0.00011140046296296297 * part_26
    part_55 = part_24 * part_54 - 0.00018973214285714286 * part_28
    of_g_5 = (9.0 * of_g_4 + part_24 * part_55) - 9.765625e-05 * part_30
    part_56 = -0.0001787551440329218 * part_24 - 0.0016087962962962963 * taper
    part_57 = part_24 * part_56 - 0.004270833333333333 * part_26
    of_g_6 = (7.0 * of_g_5 + part_24 * part_57) - 0.0026041666666666665 * part_28
    part_58 = 0.0011574074074074073 * part_24 + 0.006944444444444444 * taper
    of_g_7 = (5.0 * of_g_6 + part_24 * part_58) + 0.010416666666666666 * part_26
    of_g_8 = (3.0 * of_g_7 + 0.08333333333333333 * part_24) + 0.25 * taper
    part_59 = 9.14769958223679e-10 * part_24 + 2.0582324060032778e-08 * taper
    part_60 = part_24 * part_59 + 1.9387796709973866e-07 * part_26
    part_61 = part_24 * part_60 + 9.847325092215916e-07 * part_28
    part_62 = part_24 * part_61 + 2.884274100908903e-06 * part_30
    part_63 = part_24 * part_62 + 4.793965735675753e-06 * part_32
    part_64 = part_24 * part_63 + 4.063834929514534e-06 * part_34
    part_65 = part_24 * part_64
    part_66 = 1.2677953854424443e-06 * part_36
    of_g_9 = skew * (part_65 + part_66)
    part_67 = 1.0261809784240309e-08 * part_24 + 2.0010529079268601e-07 * taper
    part_68 = part_24 * part_67 + 1.5829400831687069e-06 * part_26
    part_69 = part_24 * part_68 + 6.443944715549654e-06 * part_28
    part_70 = part_24 * part_69 + 1.402712513823625e-05 * part_30
    part_71 = part_24 * part_70 + 1.505284838618172e-05 * part_32
    part_72 = part_24 * part_71
    part_73 = 5.8275058275058275e-06 * part_34
    of_g_10 = 14.0 * of_g_9 + skew * (part_72 + part_73)
    part_74 = -1.7665952736826078e-07 * part_24 - 2.914882201576303e-06 * taper
    part_75 = part_24 * part_74 - 1.8719277978537237e-05 * part_26
    part_76 = part_24 * part_75 - 5.786805786805787e-05 * part_28
    part_77 = part_24 * part_76 - 8.45080845080845e-05 * part_30
    part_78 = part_24 * part_77
    part_79 = 4.4955044955044955e-05 * part_32
    of_g_11 = 12.0 * of_g_10 + skew * (part_78 - part_79)
    part_80 = -1.85406221071516e-06 * part_24 - 2.502983984465466e-05 * taper
    part_81 = part_24 * part_80 - 0.00012265512265512266 * part_26
    part_82 = part_24 * part_81 - 0.0002541285874619208 * part_28
    part_83 = part_24 * part_82
    part_84 = 0.00018037518037518038 * part_30
    of_g_12 = 10.0 * of_g_11 + skew * (part_83 - part_84)
    part_85 = 3.919263178522438e-05 * part_24 + 0.00041152263374485596 * taper
    part_86 = part_24 * part_85 + 0.0014109347442680777 * part_26
    part_87 = part_24 * part_86
    part_88 = 0.0015873015873015873 * part_28
    of_g_13 = 8.0 * of_g_12 + skew * (part_87 + part_88)
    part_89 = 0.0003527336860670194 * part_24 + 0.0026455026455026454 * taper
    part_90 = part_24 * part_89
    part_91 = 0.004761904761904762 * part_26
    of_g_14 = 6.0 * of_g_13 + skew * (part_90 + part_91)
    part_92 = 0.06666666666666667 * taper
    of_g_15 = 4.0 * of_g_14 + skew * (-0.014814814814814815 * part_24 - part_92)
    of_g_16 = 2.0 * of_g_15 - 0.3333333333333333 * skew
    g = of_g_9 - depth * of_g
    g_2 = of_g_2 - depth * g
    g_3 = of_g_10 - depth * g_2
    g_4 = of_g_3 - depth * g_3
    g_5 = of_g_11 - depth * g_4
    g_6 = of_g_4 - depth * g_5
    g_7 = of_g_12 - depth * g_6
    g_8 = of_g_5 - depth * g_7
    g_9 = of_g_13 - depth * g_8
    g_10 = of_g_6 - depth * g_9
    g_11 = of_g_14 - depth * g_10
    g_12 = of_g_7 - depth * g_11
    g_13 = of_g_15 - depth * g_12
    g_14 = of_g_8 - depth * g_13
    g_15 = of_g_16 - depth * g_14
    part_93 = M * (1.0 + of_g_8) - g_15
    hazard = 1.0 / (tau * part_93)
    part_94 = gap + s
    part_95 = 0.7071067811865476 * gap
    part_96 = per * per
    part_97 = -2.0 * part_96 * r
    part_98 = 2.0 * r
    t_a = gap * u - u * part_94
    part_99 = per * t_a
    part_100 = -per
    per_a = part_100 * part_99
    r_a = part_99 + per_a * t
    r2_a = part_98 * r_a
    part_102 = r2 * (part_2 + r2 * (0.05263157894736842 + 0.09523809523809523 * r2))
    part_103 = r2 * (part_7 + r2 * (part_6 + r2 * (part_5 + r2 * (part_4 + part_102))))
    part_101 = part_9 + r2 * (part_8 + part_103)
    part_104 = 2.0 * part_96
    part_105 = 1.0 - 4.0 * per * r * part_10
    part_106 = part_97 * r2_a * part_101 - part_104 * r_a * part_10
    bend_a = part_106 + per_a * part_105
    part_107 = per_2 * per_2
    part_108 = -2.0 * part_107 * r_2
    part_109 = 2.0 * r_2
    t_a_2 = v * part_94
    part_110 = per_2 * t_a_2
    part_111 = -per_2
    per_a_2 = part_111 * part_110
    r_a_2 = part_110 + per_a_2 * t_2
    r2_a_2 = part_109 * r_a_2
    part_113 = part_12 + r2_2 * (0.05263157894736842 + 0.09523809523809523 * r2_2)
    part_114 = r2_2 * (part_16 + r2_2 * (part_15 + r2_2 * (part_14 + r2_2 * part_113)))
    part_112 = part_19 + r2_2 * (part_18 + r2_2 * (part_17 + part_114))
    part_115 = 2.0 * part_107
    part_116 = 1.0 - 4.0 * per_2 * r_2 * part_20
    part_117 = part_108 * r2_a_2 * part_112 - part_115 * r_a_2 * part_20
    bend_a_2 = part_117 + per_a_2 * part_116
    squares_a = (bend_a * u - part_11) + bend_a_2 * v
    depth_a = part_23 * part_94 + part_95 * squares_a / part_22
    part_118 = -1.0 - of_g_8
    part_119 = M * depth - 1.0
    part_120 = tau * (part_93 * part_93)
    tau_a = -0.5 * u / tau
    part_121 = tau * tau
    mu_a = -u / tau - tau_a * u / part_121
    nu_a = -tau_a * v / part_121
    skew_a = mu_a - nu_a
    part_122 = 2.0 * skew
    part_123 = part_24 * skew
    part_125 = part_24 * (part_122 * part_25 - 5.1028387989892496e-11 * part_123)
    part_126 = part_24 * (part_125 + part_122 * part_27) + part_122 * part_29
    part_127 = part_24 * (part_24 * part_126 + part_122 * part_31) + part_122 * part_33
    part_124 = part_24 * (part_24 * part_127 + part_122 * part_35) + part_122 * part_37
    taper_a = mu * nu_a + mu_a * nu
    part_129 = -6.1234065587871e-10 * part_24 - 1.2499615958627696e-08 * taper
    part_130 = part_24 * (part_24 * part_129 - 1.0548555623855759e-07 * part_26)
    part_131 = part_24 * (part_130 - 4.715507791136055e-07 * part_28)
    part_132 = part_24 * (part_131 - 1.1828422667927334e-06 * part_30)
    part_133 = part_24 * (part_132 - 1.6051807131615926e-06 * part_32)
    part_134 = part_24 * (part_133 - 1.0009679495831298e-06 * part_34)
    part_128 = part_134 - 1.5736467203345458e-07 * part_36
    of_g_a = skew_a * part_124 + taper_a * part_128
    part_136 = part_24 * (part_122 * part_38 - 8.764072036906706e-09 * part_123)
    part_137 = part_24 * (part_136 + part_122 * part_39) + part_122 * part_40
    part_138 = part_24 * (part_24 * part_137 + part_122 * part_41) + part_122 * part_42
    part_135 = part_24 * part_138 + part_122 * part_43
    part_140 = -9.202275638752042e-08 * part_24 - 1.5949751125946693e-06 * taper
    part_141 = part_24 * (part_24 * part_140 - 1.0948644055178499e-05 * part_26)
    part_142 = part_24 * (part_141 - 3.7282897772031575e-05 * part_28)
    part_143 = part_24 * (part_142 - 6.37403594484254e-05 * part_30)
    part_144 = part_24 * (part_143 - 4.7016348155089785e-05 * part_32)
    part_139 = part_144 - 7.770679615162038e-06 * part_34
    of_g_a_2 = (15.0 * of_g_a + skew_a * part_135) + taper_a * part_139
    part_146 = part_24 * (1.3415707086802997e-08 * part_123 + part_122 * part_44)
    part_147 = part_24 * (part_146 + part_122 * part_45) + part_122 * part_46
    part_145 = part_24 * (part_24 * part_147 + part_122 * part_47) + part_122 * part_48
    part_149 = 1.2074136378122699e-07 * part_24 + 1.7431969889566064e-06 * taper
    part_150 = part_24 * (part_24 * part_149 + 9.542215118955363e-06 * part_26)
    part_151 = part_24 * (part_150 + 2.4055172407416952e-05 * part_28)
    part_152 = part_24 * (part_151 + 2.6109693206512402e-05 * part_30)
    part_148 = part_152 + 7.653614831349206e-06 * part_32
    of_g_a_3 = (13.0 * of_g_a_2 + skew_a * part_145) + taper_a * part_148
    part_154 = part_24 * (1.6593422681906173e-06 * part_123 + part_122 * part_49)
    part_155 = part_24 * (part_154 + part_122 * part_50) + part_122 * part_51
    part_153 = part_24 * part_155 + part_122 * part_52
    part_157 = 1.2445067011429629e-05 * part_24 + 0.00014100362152748617 * taper
    part_158 = part_24 * (part_24 * part_157 + 0.0005469758794721593 * part_26)
    part_159 = part_24 * (part_158 + 0.0007938131849962207 * part_28)
    part_156 = part_159 + 0.00025770399305555556 * part_30
    of_g_a_4 = (11.0 * of_g_a_3 + skew_a * part_153) + taper_a * part_156
    part_161 = part_24 * (part_122 * part_53 - 4.370897021359984e-06 * part_123)
    part_160 = part_24 * (part_161 + part_122 * part_54) + part_122 * part_55
    part_163 = -2.6225382128159905e-05 * part_24 - 0.00022280092592592593 * taper
    part_164 = part_24 * (part_24 * part_163 - 0.0005691964285714286 * part_26)
    part_162 = part_164 - 0.000390625 * part_28
    of_g_a_5 = (9.0 * of_g_a_4 + skew_a * part_160) + taper_a * part_162
    part_166 = part_24 * (part_122 * part_56 - 0.0003575102880658436 * part_123)
    part_165 = part_166 + part_122 * part_57
    part_168 = -0.0016087962962962963 * part_24 - 0.008541666666666666 * taper
    part_167 = part_24 * part_168 - 0.0078125 * part_26
    of_g_a_6 = (7.0 * of_g_a_5 + skew_a * part_165) + taper_a * part_167
    part_169 = 0.0023148148148148147 * part_123 + part_122 * part_58
    part_170 = 0.006944444444444444 * part_24 + 0.020833333333333332 * taper
    of_g_a_7 = (5.0 * of_g_a_6 + skew_a * part_169) + taper_a * part_170
    part_171 = 0.16666666666666666 * skew
    of_g_a_8 = (3.0 * of_g_a_7 + part_171 * skew_a) + 0.25 * taper_a
    part_172 = -depth
    part_173 = skew * taper_a
    part_175 = 2.0582324060032778e-08 * part_24 + 3.877559341994773e-07 * taper
    part_176 = part_24 * (part_24 * part_175 + 2.954197527664775e-06 * part_26)
    part_177 = part_24 * (part_176 + 1.1537096403635612e-05 * part_28)
    part_178 = part_24 * (part_177 + 2.3969828678378766e-05 * part_30)
    part_179 = part_24 * (part_178 + 2.4383009577087208e-05 * part_32)
    part_174 = part_179 + 8.87456769809711e-06 * part_34
    part_181 = part_24 * (1.829539916447358e-09 * part_123 + part_122 * part_59)
    part_182 = part_24 * (part_181 + part_122 * part_60) + part_122 * part_61
    part_183 = part_24 * (part_24 * part_182 + part_122 * part_62) + part_122 * part_63
    part_180 = (part_65 + skew * (part_24 * part_183 + part_122 * part_64)) + part_66
    of_g_a_9 = part_173 * part_174 + skew_a * part_180
    g_a = (part_172 * of_g_a - depth_a * of_g) + of_g_a_9
    g_a_2 = (part_172 * g_a - depth_a * g) + of_g_a_2
    part_185 = 2.0010529079268601e-07 * part_24 + 3.1658801663374138e-06 * taper
    part_186 = part_24 * (part_24 * part_185 + 1.9331834146648962e-05 * part_26)
    part_187 = part_24 * (part_186 + 5.6108500552945e-05 * part_28)
    part_188 = part_24 * (part_187 + 7.526424193090859e-05 * part_30)
    part_184 = part_188 + 3.4965034965034965e-05 * part_32
    part_190 = part_24 * (2.0523619568480617e-08 * part_123 + part_122 * part_67)
    part_191 = part_24 * (part_190 + part_122 * part_68) + part_122 * part_69
    part_192 = part_24 * (part_24 * part_191 + part_122 * part_70) + part_122 * part_71
    part_189 = (part_72 + skew * part_192) + part_73
    of_g_a_10 = (14.0 * of_g_a_9 + part_173 * part_184) + skew_a * part_189
    g_a_3 = (part_172 * g_a_2 - depth_a * g_2) + of_g_a_10
    g_a_4 = (part_172 * g_a_3 - depth_a * g_3) + of_g_a_3
    part_194 = -2.914882201576303e-06 * part_24 - 3.7438555957074475e-05 * taper
    part_195 = part_24 * (part_24 * part_194 - 0.0001736041736041736 * part_26)
    part_196 = part_24 * (part_195 - 0.000338032338032338 * part_28)
    part_193 = part_196 - 0.00022477522477522478 * part_30
    part_198 = part_24 * (part_122 * part_74 - 3.5331905473652156e-07 * part_123)
    part_199 = part_24 * (part_198 + part_122 * part_75) + part_122 * part_76
    part_197 = (part_78 + skew * (part_24 * part_199 + part_122 * part_77)) - part_79
    of_g_a_11 = (12.0 * of_g_a_10 + part_173 * part_193) + skew_a * part_197
    g_a_5 = (part_172 * g_a_4 - depth_a * g_4) + of_g_a_11
    g_a_6 = (part_172 * g_a_5 - depth_a * g_5) + of_g_a_4
    part_201 = -2.502983984465466e-05 * part_24 - 0.0002453102453102453 * taper
    part_202 = part_24 * (part_24 * part_201 - 0.0007623857623857623 * part_26)
    part_200 = part_202 - 0.0007215007215007215 * part_28
    part_204 = part_24 * (part_122 * part_80 - 3.70812442143032e-06 * part_123)
    part_205 = skew * (part_24 * (part_204 + part_122 * part_81) + part_122 * part_82)
    part_203 = (part_83 + part_205) - part_84
    of_g_a_12 = (10.0 * of_g_a_11 + part_173 * part_200) + skew_a * part_203
    g_a_7 = (part_172 * g_a_6 - depth_a * g_6) + of_g_a_12
    g_a_8 = (part_172 * g_a_7 - depth_a * g_7) + of_g_a_5
    part_207 = 0.00041152263374485596 * part_24 + 0.0028218694885361554 * taper
    part_206 = part_24 * part_207 + part_91
    part_209 = part_24 * (7.838526357044875e-05 * part_123 + part_122 * part_85)
    part_208 = (part_87 + skew * (part_209 + part_122 * part_86)) + part_88
    of_g_a_13 = (8.0 * of_g_a_12 + part_173 * part_206) + skew_a * part_208
    g_a_9 = (part_172 * g_a_8 - depth_a * g_8) + of_g_a_13
    g_a_10 = (part_172 * g_a_9 - depth_a * g_9) + of_g_a_6
    part_210 = 0.0026455026455026454 * part_24 + 0.009523809523809525 * taper
    part_212 = part_90 + skew * (0.0007054673721340388 * part_123 + part_122 * part_89)
    part_211 = part_212 + part_91
    of_g_a_14 = (6.0 * of_g_a_13 + part_173 * part_210) + skew_a * part_211
    g_a_11 = (part_172 * g_a_10 - depth_a * g_10) + of_g_a_14
    g_a_12 = (part_172 * g_a_11 - depth_a * g_11) + of_g_a_7
    part_213 = 0.06666666666666667 * skew
    part_214 = -0.044444444444444446 * part_24 - part_92
    of_g_a_15 = (4.0 * of_g_a_14 - part_213 * taper_a) + skew_a * part_214
    g_a_13 = (part_172 * g_a_12 - depth_a * g_12) + of_g_a_15
    g_a_14 = (part_172 * g_a_13 - depth_a * g_13) + of_g_a_8
    of_g_a_16 = 2.0 * of_g_a_15 - 0.3333333333333333 * skew_a
    g_a_15 = (part_172 * g_a_14 - depth_a * g_14) + of_g_a_16
    part_215 = part_121 * part_93
    part_216 = depth_a * part_118 * part_119 / part_120 - M * of_g_a_8 / part_120
    hazard_a = (part_216 + g_a_15 / part_120) - tau_a / part_215
    t_b = s * u
    part_217 = per * t_b
    per_b = part_100 * part_217
    r_b = part_217 + per_b * t
    r2_b = part_98 * r_b
    part_218 = part_97 * r2_b * part_101 - part_104 * r_b * part_10
    bend_b = part_218 + per_b * part_105
    t_b_2 = part * v - s * v
    part_219 = per_2 * t_b_2
    per_b_2 = part_111 * part_219
    r_b_2 = part_219 + per_b_2 * t_2
    r2_b_2 = part_109 * r_b_2
    part_220 = part_108 * r2_b_2 * part_112 - part_115 * r_b_2 * part_20
    bend_b_2 = part_220 + per_b_2 * part_116
    squares_b = (bend_b * u - part_21) + bend_b_2 * v
    depth_b = part_95 * squares_b / part_22 - part_23 * s
    tau_b = -0.5 * v / tau
    mu_b = -tau_b * u / part_121
    nu_b = -v / tau - tau_b * v / part_121
    skew_b = mu_b - nu_b
    taper_b = mu * nu_b + mu_b * nu
    of_g_b = skew_b * part_124 + taper_b * part_128
    of_g_b_2 = (15.0 * of_g_b + skew_b * part_135) + taper_b * part_139
    of_g_b_3 = (13.0 * of_g_b_2 + skew_b * part_145) + taper_b * part_148
    of_g_b_4 = (11.0 * of_g_b_3 + skew_b * part_153) + taper_b * part_156
    of_g_b_5 = (9.0 * of_g_b_4 + skew_b * part_160) + taper_b * part_162
    of_g_b_6 = (7.0 * of_g_b_5 + skew_b * part_165) + taper_b * part_167
    of_g_b_7 = (5.0 * of_g_b_6 + skew_b * part_169) + taper_b * part_170
    of_g_b_8 = (3.0 * of_g_b_7 + part_171 * skew_b) + 0.25 * taper_b
    part_221 = skew * taper_b
    of_g_b_9 = part_221 * part_174 + skew_b * part_180
    g_b = (part_172 * of_g_b - depth_b * of_g) + of_g_b_9
    g_b_2 = (part_172 * g_b - depth_b * g) + of_g_b_2
    of_g_b_10 = (14.0 * of_g_b_9 + part_221 * part_184) + skew_b * part_189
    g_b_3 = (part_172 * g_b_2 - depth_b * g_2) + of_g_b_10
    g_b_4 = (part_172 * g_b_3 - depth_b * g_3) + of_g_b_3
    of_g_b_11 = (12.0 * of_g_b_10 + part_221 * part_193) + skew_b * part_197
    g_b_5 = (part_172 * g_b_4 - depth_b * g_4) + of_g_b_11
    g_b_6 = (part_172 * g_b_5 - depth_b * g_5) + of_g_b_4
    of_g_b_12 = (10.0 * of_g_b_11 + part_221 * part_200) + skew_b * part_203
    g_b_7 = (part_172 * g_b_6 - depth_b * g_6) + of_g_b_12
    g_b_8 = (part_172 * g_b_7 - depth_b * g_7) + of_g_b_5
    of_g_b_13 = (8.0 * of_g_b_12 + part_221 * part_206) + skew_b * part_208
    g_b_9 = (part_172 * g_b_8 - depth_b * g_8) + of_g_b_13
    g_b_10 = (part_172 * g_b_9 - depth_b * g_9) + of_g_b_6
    of_g_b_14 = (6.0 * of_g_b_13 + part_221 * part_210) + skew_b * part_211
    g_b_11 = (part_172 * g_b_10 - depth_b * g_10) + of_g_b_14
    g_b_12 = (part_172 * g_b_11 - depth_b * g_11) + of_g_b_7
    of_g_b_15 = (4.0 * of_g_b_14 - part_213 * taper_b) + skew_b * part_214
    g_b_13 = (part_172 * g_b_12 - depth_b * g_12) + of_g_b_15
    g_b_14 = (part_172 * g_b_13 - depth_b * g_13) + of_g_b_8
    of_g_b_16 = 2.0 * of_g_b_15 - 0.3333333333333333 * skew_b
    g_b_15 = (part_172 * g_b_14 - depth_b * g_14) + of_g_b_16
    part_222 = depth_b * part_118 * part_119 / part_120 - M * of_g_b_8 / part_120
    hazard_b = (part_222 + g_b_15 / part_120) - tau_b / part_215
    return going.new_full((), 0.0), hazard, hazard_a, hazard_b


def series(
    going: Tensor,
    m: Tensor,
    T: Tensor,
    total: Tensor,
    a: Tensor,
    s: Tensor,
    x: Tensor,
) -> tuple[Tensor, ...]:
    """A term of the series.

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    dtype = going.dtype
    term = T * (x - s / m)
    per = 1.0 / (a + m)
    return abs(term) - TOLERANCE[dtype], 1.0 + m, term, per * term + total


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
    """A term of the series. It has rates too.

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    dtype = going.dtype
    part = x - s / m
    term_b = T_b * part - T * s / m
    term_a = T_a * part
    term = T * part
    per = 1.0 / (a + m)
    per_a = -per * (a * per)
    test = abs(term_a) > TOLERANCE[dtype]
    part_2 = torch.where(test, 1.0, abs(term) - TOLERANCE[dtype])
    return (
        torch.where(abs(term_b) > TOLERANCE[dtype], 1.0, part_2),
        1.0 + m,
        term,
        per * term + total,
        term_a,
        (per * term_a + per_a * term) + total_a,
        term_b,
        per * term_b + total_b,
    )


def logarithm(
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
    """log I, for a small shape.

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    part = s + x
    test = part < 1e-12
    part_2 = log_s + torch.log1p(gate(test, v))
    log_xc = torch.where(test, part_2, torch.log(gate(test, part, False)))
    test_2 = v == 0.0
    c = torch.where(test_2, 1.0, 1.0 + 1.0 / gate(test_2, v, False))
    a_gated = gate(test_2, a, False)
    part_3 = a_gated + c
    height, _ = bregman(c, part_3, a_gated)
    lag = digamma_lag(c)
    growth = torch.log1p(a_gated / c)
    part_4 = (height - a_gated * lag) + deviance(part_3, growth, -a_gated)
    excess = torch.where(test_2, 0.0, part_4)
    B, _ = gamma_bend(a)
    log_factorial = (B + 0.42278433509846713 * a) - torch.log1p(a)
    part_5 = a * total
    part_6 = ((a * log_xc + excess) - log_factorial) + torch.log1p(part_5)
    return (
        going.new_full((), 0.0),
        part_6 - torch.log1p(a * v),
        a * torch.exp(log_decay) / (1.0 + part_5),
    )


def logarithm_twins(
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
    """log I, for a small shape. It has rates too.

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    part = s + x
    test = part < 1e-12
    v_gated = gate(test, v)
    part_gated = gate(test, part, False)
    log_xc = torch.where(test, log_s + torch.log1p(v_gated), torch.log(part_gated))
    test_2 = v == 0.0
    v_gated_2 = gate(test_2, v, False)
    c = torch.where(test_2, 1.0, 1.0 + 1.0 / v_gated_2)
    a_gated = gate(test_2, a, False)
    part_2 = a_gated + c
    height, rise = bregman(c, part_2, a_gated)
    lag = digamma_lag(c)
    part_3 = a_gated / c
    growth = torch.log1p(part_3)
    part_4 = (height - a_gated * lag) + deviance(part_2, growth, -a_gated)
    excess = torch.where(test_2, 0.0, part_4)
    B, lean = gamma_bend(a)
    log_factorial = (B + 0.42278433509846713 * a) - torch.log1p(a)
    part_5 = a * total
    part_6 = a * v
    part_7 = 1.0 + part_5
    part_8 = 1.0 + part_6
    part_9 = gate(test, s, False) / part_gated
    log_xc_b = torch.where(test, 1.0 - v_gated / (1.0 + v_gated), part_9)
    part_10 = ((a * log_xc + excess) - log_factorial) + torch.log1p(part_5)
    part_11 = a * total_a / part_7 + a * ((log_xc + total / part_7) - v / part_8)
    part_12 = part_11 - a * ((a / (1.0 + a) - 0.5772156649015329) + lean)
    part_13 = torch.where(test_2, 0.0, ((growth - part_3) + rise) / v_gated_2)
    return (
        going.new_full((), 0.0),
        part_10 - torch.log1p(part_6),
        a * torch.exp(log_decay) / part_7,
        part_12 + torch.where(test_2, 0.0, a_gated * ((growth - lag) + rise)),
        ((a * log_xc_b + a * total_b / part_7) + part_6 / part_8) + part_13,
    )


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
    part = -a * torch.expm1(t)
    _, _, log_lower, log_upper, _, up, down = gamma_parts(a, z, log_z, part)
    miss = torch.where(test, log_upper, log_lower) - log_share
    h = torch.where(test, -down, up)
    straight = -miss / h
    part_2 = straight * (part - h)
    greater = torch.where(part_2 < -0.9, -0.9, part_2)
    test_2 = abs(greater) < SMALL_MISS[dtype]
    greater_gated = gate(test_2, greater, False)
    part_3 = torch.log1p(greater_gated) / greater_gated
    return (
        abs(miss) - SMALL_MISS[dtype] * (1.0 - 0.25 * log_share),
        straight * torch.where(test_2, 1.0 - 0.5 * greater, part_3) + t,
    )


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
    x, y, log_x, log_y = of_logits(logit)
    test_2 = t < 0.0
    part = gate(test_2, b, False) * gate(test_2, x, False)
    part_2 = torch.where(test_2, -gate(test_2, a) * gate(test_2, y), part)
    gap = part_2 * torch.expm1(torch.where(test_2, t, -t))
    _, _, log_lower, log_upper, _, up, down = beta_parts(a, b, x, y, log_x, log_y, gap)
    miss = torch.where(test, log_upper, log_lower) - log_share
    h = torch.where(test, -down, up)
    straight = -miss / h
    part_3 = straight * (gap - h)
    greater = torch.where(part_3 < -0.9, -0.9, part_3)
    test_3 = abs(greater) < SMALL_MISS[dtype]
    greater_gated = gate(test_3, greater, False)
    part_4 = torch.log1p(greater_gated) / greater_gated
    return (
        abs(miss) - SMALL_MISS[dtype] * (1.0 - 0.25 * log_share),
        straight * torch.where(test_3, 1.0 - 0.5 * greater, part_4) + t,
    )


def gamma_parts(a: Tensor, z: Tensor, log_z: Tensor, gap: Tensor) -> tuple[Tensor, ...]:
    """Both tails, their logarithms and their slopes.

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
    part = 1.0 / a
    mirror = gap + torch.where(part < 0.01, a.new_full((), 0.0), 1.0) < 0.0
    test = torch.where(mirror, 1.0, a) < 0.5
    part_2 = torch.where(test, a.new_full((), 1.0), 0.0)
    test_2 = z == math.inf
    a_gated = gate(test_2, a, False)
    delta, _ = stirling(a_gated)
    part_3 = -gap
    part_gated = gate(test_2, part_3, False)
    log_z_gated = gate(test_2, log_z, False)
    deviance_2, _ = mismatch(a_gated, gate(test_2, z, False), part_gated, log_z_gated)
    part_4 = ((-0.9189385332046728 - delta) - deviance_2) + 0.5 * torch.log(a_gated)
    log_K = torch.where(test_2, -math.inf, part_4)
    u = torch.where(mirror, 0.0, part)
    v = torch.where(mirror, part, 0.0)
    variance = u + v
    gap_2 = torch.where(mirror, part_3, gap)
    test_3 = (variance < 0.01) & (gap_2 * (gap_2 * variance) < 9.0)
    part_5 = a.new_full((), 1.0)
    part_6 = a.new_full((), 0.0)
    theta = 1.0 / (1.0 + u)
    s = torch.where(mirror, a, z)
    x = torch.where(mirror, a.new_full((), 1.0), 0.0)
    y = torch.where(mirror, a.new_full((), 0.0), 1.0)
    part_7 = torch.where(test | test_3, a.new_full((), 0.0), 1.0)
    part_8 = theta * (1.0 + gap_2)
    ends = repeat(fraction, 5, 150, part_7, part_5, part_6, part_5, part_8, u, s, x, y, gap_2)
    C = ends[4]
    part_9 = torch.where(test_3, a.new_full((), 1.0), 0.0)
    ends_2 = repeat(expansion, 2, 1, part_9, C, u, v, s, gap_2)
    C_2 = ends_2[1]
    ends_3 = repeat(series, 4, 150, part_2, part_5, part_5, part_6, a, s, x)
    total = ends_3[3]
    part_10 = log_K - torch.log(C_2)
    part_11 = -z
    ends_4 = repeat(logarithm, 3, 1, part_2, part_10, C_2, a, v, s, x, log_z, part_11, total)
    log_I = ends_4[1]
    C_3 = ends_4[2]
    far = -torch.expm1(log_I)
    near = torch.exp(log_I)
    lower = torch.where(mirror, far, near)
    upper = torch.where(mirror, near, far)
    part_12 = log_complement(log_I)
    log_lower = torch.where(mirror, part_12, log_I)
    log_upper = torch.where(mirror, log_I, part_12)
    root = torch.exp(0.5 * log_K)
    part_13 = C_3 * (near / far)
    up = torch.where(mirror, part_13, C_3)
    down = torch.where(mirror, C_3, part_13)
    return lower, upper, log_lower, log_upper, root, up, down


def gamma_parts_twins(a: Tensor, z: Tensor, log_z: Tensor, gap: Tensor) -> tuple[Tensor, ...]:
    """Both tails, their logarithms and their slopes.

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
    part = 1.0 / a
    mirror = gap + torch.where(part < 0.01, a.new_full((), 0.0), 1.0) < 0.0
    test = torch.where(mirror, 1.0, a) < 0.5
    part_2 = torch.where(test, a.new_full((), 1.0), 0.0)
    test_2 = z == math.inf
    delta, epsilon = stirling(a)
    part_3 = -gap
    deviance_2, r = mismatch(a, z, part_3, log_z)
    part_4 = (-0.9189385332046728 - delta) - deviance_2
    part_5 = part_4 + 0.5 * torch.log(gate(test_2, a, False))
    log_K = torch.where(test_2, -math.inf, part_5)
    u = torch.where(mirror, 0.0, part)
    v = torch.where(mirror, part, 0.0)
    variance = u + v
    gap_2 = torch.where(mirror, part_3, gap)
    test_3 = (variance < 0.01) & (gap_2 * (gap_2 * variance) < 9.0)
    part_6 = a.new_full((), 1.0)
    part_7 = a.new_full((), 0.0)
    theta = 1.0 / (1.0 + u)
    part_8 = 1.0 + gap_2
    s = torch.where(mirror, a, z)
    part_9 = -theta
    theta_a = part_9 * (part_9 * u)
    x = torch.where(mirror, a.new_full((), 1.0), 0.0)
    y = torch.where(mirror, a.new_full((), 0.0), 1.0)
    part_10 = torch.where(test | test_3, a.new_full((), 0.0), 1.0)
    part_11 = theta * part_8
    part_12 = theta * (gap_2 + s) + theta_a * part_8
    part_13 = -s * theta
    ends = repeat(
        fraction_twins,
        11,
        150,
        part_10,
        part_6,
        part_7,
        part_6,
        part_11,
        part_7,
        part_7,
        part_12,
        part_7,
        part_7,
        part_13,
        u,
        s,
        x,
        y,
        gap_2,
    )
    C = ends[4]
    C_a = ends[7]
    C_b = ends[10]
    part_14 = torch.where(test_3, a.new_full((), 1.0), 0.0)
    ends_2 = repeat(expansion_twins, 4, 1, part_14, C, C_a, C_b, u, v, s, gap_2)
    C_2 = ends_2[1]
    C_a_2 = ends_2[2]
    C_b_2 = ends_2[3]
    rate = 0.5 + a * (epsilon - r)
    ends_3 = repeat(
        series_twins,
        8,
        150,
        part_2,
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
    part_15 = log_K - torch.log(C_2)
    part_16 = rate - C_a_2 / C_2
    part_17 = rate - C_b_2 / C_2
    part_18 = -z
    ends_4 = repeat(
        logarithm_twins,
        5,
        1,
        part_2,
        part_15,
        C_2,
        part_16,
        part_17,
        a,
        v,
        s,
        x,
        log_z,
        part_18,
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
    part_19 = log_complement(log_I)
    log_lower = torch.where(mirror, part_19, log_I)
    log_upper = torch.where(mirror, log_I, part_19)
    root = torch.exp(0.5 * log_K)
    part_20 = C_3 * (near / far)
    up = torch.where(mirror, part_20, C_3)
    down = torch.where(mirror, C_3, part_20)
    slope = torch.where(mirror, log_I_b, log_I_a) / a
    part_21 = torch.exp(0.5 * log_I)
    moved = slope * part_21 * part_21
    part_22 = -moved
    lower_a = torch.where(mirror, part_22, moved)
    part_23 = part_22 / far
    log_lower_a = torch.where(mirror, part_23, slope)
    log_upper_a = torch.where(mirror, slope, part_23)
    return lower, upper, log_lower, log_upper, root, up, down, lower_a, log_lower_a, log_upper_a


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
    """Their slopes.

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


def beta_parts(
    a: Tensor,
    b: Tensor,
    x: Tensor,
    y: Tensor,
    log_x: Tensor,
    log_y: Tensor,
    gap: Tensor,
) -> tuple[Tensor, ...]:
    """Both tails, their logarithms and their slopes.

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
    mirror = gap + torch.where(1.0 / b + 1.0 / a < 0.01, 0.0, y - x) < 0.0
    turned = torch.where(mirror, b, a)
    test = turned < 0.5
    part = torch.where(test, a.new_full((), 1.0), 0.0)
    delta, _ = stirling(a)
    delta_2, _ = stirling(b)
    n = a + b
    delta_3, _ = stirling(n)
    test_2 = a < b
    part_2 = -gap
    part_3 = torch.log(n)
    D_a, _ = mismatch(a, n * x, part_2, log_x + part_3)
    D_b, _ = mismatch(b, n * y, gap, log_y + part_3)
    part_4 = torch.log(torch.where(test_2, b, a) / n * torch.where(test_2, a, b))
    part_5 = (((-delta - delta_2) + delta_3) - 0.9189385332046728) + 0.5 * part_4
    log_K = part_5 - (D_a + D_b)
    u = 1.0 / turned
    turned_2 = torch.where(mirror, a, b)
    v = 1.0 / turned_2
    variance = u + v
    turned_3 = torch.where(mirror, part_2, gap)
    test_3 = (variance < 0.01) & (turned_3 * (turned_3 * variance) < 9.0)
    part_6 = a.new_full((), 1.0)
    part_7 = a.new_full((), 0.0)
    theta = 1.0 / (1.0 + u)
    turned_4 = torch.where(mirror, y, x)
    s = turned_2 * turned_4
    turned_5 = torch.where(mirror, x, y)
    part_8 = torch.where(test | test_3, a.new_full((), 0.0), 1.0)
    part_9 = theta * (1.0 + turned_3)
    ends = repeat(
        fraction,
        5,
        150,
        part_8,
        part_6,
        part_7,
        part_6,
        part_9,
        u,
        s,
        turned_4,
        turned_5,
        turned_3,
    )
    C = ends[4]
    part_10 = torch.where(test_3, a.new_full((), 1.0), 0.0)
    ends_2 = repeat(expansion, 2, 1, part_10, C, u, v, s, turned_3)
    C_2 = ends_2[1]
    turned_6 = torch.where(mirror, log_y, log_x)
    turned_7 = torch.where(mirror, log_x, log_y)
    ends_3 = repeat(series, 4, 150, part, part_6, part_6, part_7, turned, s, turned_4)
    total = ends_3[3]
    part_11 = log_K - torch.log(C_2)
    part_12 = turned_6 + torch.log(turned_2)
    part_13 = turned_2 * turned_7
    ends_4 = repeat(
        logarithm,
        3,
        1,
        part,
        part_11,
        C_2,
        turned,
        v,
        s,
        turned_4,
        part_12,
        part_13,
        total,
    )
    log_I = ends_4[1]
    C_3 = ends_4[2]
    far = -torch.expm1(log_I)
    near = torch.exp(log_I)
    lower = torch.where(mirror, far, near)
    upper = torch.where(mirror, near, far)
    part_14 = log_complement(log_I)
    log_lower = torch.where(mirror, part_14, log_I)
    log_upper = torch.where(mirror, log_I, part_14)
    root = torch.exp(0.5 * log_K)
    part_15 = C_3 * (near / far)
    up = torch.where(mirror, part_15, C_3)
    down = torch.where(mirror, C_3, part_15)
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
    """Both tails, their logarithms and their slopes.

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
    mirror = gap + torch.where(1.0 / b + 1.0 / a < 0.01, 0.0, y - x) < 0.0
    turned = torch.where(mirror, b, a)
    test = turned < 0.5
    part = torch.where(test, a.new_full((), 1.0), 0.0)
    delta, epsilon = stirling(a)
    delta_2, epsilon_2 = stirling(b)
    n = a + b
    delta_3, epsilon_3 = stirling(n)
    test_2 = a < b
    part_2 = -gap
    part_3 = torch.log(n)
    D_a, r_a = mismatch(a, n * x, part_2, log_x + part_3)
    D_b, r_b = mismatch(b, n * y, gap, log_y + part_3)
    part_4 = torch.log(torch.where(test_2, b, a) / n * torch.where(test_2, a, b))
    part_5 = (((-delta - delta_2) + delta_3) - 0.9189385332046728) + 0.5 * part_4
    log_K = part_5 - (D_a + D_b)
    u = 1.0 / turned
    turned_2 = torch.where(mirror, a, b)
    v = 1.0 / turned_2
    variance = u + v
    turned_3 = torch.where(mirror, part_2, gap)
    test_3 = (variance < 0.01) & (turned_3 * (turned_3 * variance) < 9.0)
    part_6 = a.new_full((), 1.0)
    part_7 = a.new_full((), 0.0)
    theta = 1.0 / (1.0 + u)
    part_8 = 1.0 + turned_3
    turned_4 = torch.where(mirror, y, x)
    s = turned_2 * turned_4
    part_9 = -theta
    theta_a = part_9 * (part_9 * u)
    turned_5 = torch.where(mirror, x, y)
    part_10 = torch.where(test | test_3, a.new_full((), 0.0), 1.0)
    part_11 = theta * part_8
    part_12 = theta * (s + turned_3) + theta_a * part_8
    part_13 = -s * theta
    ends = repeat(
        fraction_twins,
        11,
        150,
        part_10,
        part_6,
        part_7,
        part_6,
        part_11,
        part_7,
        part_7,
        part_12,
        part_7,
        part_7,
        part_13,
        u,
        s,
        turned_4,
        turned_5,
        turned_3,
    )
    C = ends[4]
    C_a = ends[7]
    C_b = ends[10]
    part_14 = torch.where(test_3, a.new_full((), 1.0), 0.0)
    ends_2 = repeat(expansion_twins, 4, 1, part_14, C, C_a, C_b, u, v, s, turned_3)
    C_2 = ends_2[1]
    C_a_2 = ends_2[2]
    C_b_2 = ends_2[3]
    part_15 = 0.5 * a / n + b * ((epsilon_2 - epsilon_3) - r_b)
    part_16 = a * ((epsilon - epsilon_3) - r_a) + 0.5 * b / n
    turned_6 = torch.where(mirror, part_15, part_16)
    turned_7 = torch.where(mirror, part_16, part_15)
    turned_8 = torch.where(mirror, log_y, log_x)
    turned_9 = torch.where(mirror, log_x, log_y)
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
        turned,
        s,
        turned_4,
    )
    total = ends_3[3]
    total_a = ends_3[5]
    total_b = ends_3[7]
    part_17 = log_K - torch.log(C_2)
    part_18 = turned_6 - C_a_2 / C_2
    part_19 = turned_7 - C_b_2 / C_2
    part_20 = turned_8 + torch.log(turned_2)
    part_21 = turned_2 * turned_9
    ends_4 = repeat(
        logarithm_twins,
        5,
        1,
        part,
        part_17,
        C_2,
        part_18,
        part_19,
        turned,
        v,
        s,
        turned_4,
        part_20,
        part_21,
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
    part_22 = log_complement(log_I)
    log_lower = torch.where(mirror, part_22, log_I)
    log_upper = torch.where(mirror, log_I, part_22)
    root = torch.exp(0.5 * log_K)
    part_23 = C_3 * (near / far)
    up = torch.where(mirror, part_23, C_3)
    down = torch.where(mirror, C_3, part_23)
    turned_10 = torch.where(mirror, log_I_b, log_I_a)
    slope = turned_10 / a
    part_24 = torch.exp(0.5 * log_I)
    moved = slope * part_24 * part_24
    part_25 = -moved
    lower_a = torch.where(mirror, part_25, moved)
    part_26 = part_25 / far
    log_lower_a = torch.where(mirror, part_26, slope)
    log_upper_a = torch.where(mirror, slope, part_26)
    turned_11 = torch.where(mirror, log_I_a, log_I_b)
    slope_2 = turned_11 / b
    moved_2 = slope_2 * part_24 * part_24
    part_27 = -moved_2
    lower_b = torch.where(mirror, part_27, moved_2)
    part_28 = part_27 / far
    log_lower_b = torch.where(mirror, part_28, slope_2)
    log_upper_b = torch.where(mirror, slope_2, part_28)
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
    """Their slopes.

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
    normal, _ = probit(p - q, 2.0 * share)
    inside = 0.3333333333333333 * normal / torch.sqrt(a) - 0.1111111111111111 / a
    part = 1.0 + 1.0 / a
    part_3 = torch.where(inside > -1.0, torch.log1p(inside), -1000.0 * (part * part))
    part_2 = 3.0 * part_3
    log = torch.where(test, torch.log(p), torch.log1p(-q))
    part_4 = torch.log(a)
    part_6 = (((a * torch.log(0.5 + a) - a) + log) + 0.5 * torch.log1p(2.0 * a)) / a
    part_5 = part_6 - part_4
    greater = torch.where(part_2 < part_5, part_5, part_2)
    start = greater.detach()
    upper = torch.where(test, a.new_full((), 0.0), 1.0)
    a_gated = gate(test_2, a)
    part_7 = torch.log(share_gated)
    ends = repeat(gamma_newton, 2, 12, share_gated, start, a_gated, part_7, upper)
    t = ends[1]
    part_8 = torch.where(test, a.new_full((), -math.inf), math.inf)
    t_2 = torch.where(test_2, t, torch.where(share == 0.0, part_8, math.nan))
    z = a * torch.exp(t_2)
    log_z = t_2 + part_4
    return z, log_z


def gamma_quantile_slopes(a: Tensor, p: Tensor, q: Tensor) -> tuple[Tensor, ...]:
    """That point, and the slopes of its log or logit: in log min(p, q), and in each shape.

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
    normal, _ = probit(p - q, 2.0 * share)
    inside = 0.3333333333333333 * normal / torch.sqrt(a) - 0.1111111111111111 / a
    part = 1.0 + 1.0 / a
    part_3 = torch.where(inside > -1.0, torch.log1p(inside), -1000.0 * (part * part))
    part_2 = 3.0 * part_3
    log = torch.where(test, torch.log(p), torch.log1p(-q))
    part_4 = torch.log(a)
    part_6 = (((a * torch.log(0.5 + a) - a) + log) + 0.5 * torch.log1p(2.0 * a)) / a
    part_5 = part_6 - part_4
    greater = torch.where(part_2 < part_5, part_5, part_2)
    start = greater.detach()
    part_7 = torch.log(share_gated)
    ends = repeat(gamma_newton, 2, 12, share_gated, start, a_gated, part_7, upper)
    t = ends[1]
    part_9 = torch.where(test, a.new_full((), -math.inf), math.inf)
    part_8 = torch.where(share == 0.0, part_9, math.nan)
    t_2 = torch.where(test_2, t, part_8)
    z = a_gated * torch.exp(t_2)
    log_z = t_2 + gate(test_2, part_4)
    part_10 = -a
    part_11 = gate(test_2, part_10) * torch.expm1(t_2)
    _, _, log_lower, log_upper, _, up, down, _, _, _ = gamma_parts_twins(a_gated, z, log_z, part_11)
    miss = torch.where(test_3, log_upper, log_lower) - part_7
    h = torch.where(test_3, -gate(test_3, down), up)
    straight = -miss / h
    part_12 = straight * (part_11 - h)
    greater_2 = torch.where(part_12 < -0.9, -0.9, part_12)
    test_4 = abs(greater_2) < SMALL_MISS[dtype]
    greater_gated = gate(test_4, greater_2, False)
    part_13 = torch.log1p(greater_gated) / greater_gated
    part_14 = torch.where(test_4, 1.0 - 0.5 * gate(test_4, greater_2), part_13)
    t_3 = torch.where(test_2, straight * part_14 + t_2, part_8)
    z_2 = a * torch.exp(t_3)
    log_z_2 = t_3 + part_4
    _, _, _, _, _, up_2, down_2, _, log_lower_a, log_upper_a = (
        gamma_parts_twins(a, z_2, log_z_2, part_10 * torch.expm1(t_3))
    )
    spread = 1.0 / torch.where(test, up_2, down_2)
    t_a = spread * torch.where(test, -log_lower_a, log_upper_a)
    return z_2, log_z_2, spread, t_a


def beta_quantile(a: Tensor, b: Tensor, p: Tensor, q: Tensor) -> tuple[Tensor, ...]:
    """The point with the tails p and q.

        given q = 1 - p
        x = 1/(1 + 1/BetaOdds(a, b, p))
        y = 1 - 1/(1 + 1/BetaOdds(a, b, p))
        log_x = log(1/(1 + 1/BetaOdds(a, b, p)))
        log_y = log(1 - 1/(1 + 1/BetaOdds(a, b, p)))

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    test = p < q
    share = torch.where(test, p, q)
    test_2 = share > 0.0
    share_gated = gate(test_2, share)
    lopsided = torch.where(abs(a - b) < 0.001 * a, 0.001, (b - a) / (a + b))
    normal, _ = probit(p - q, 2.0 * share)
    part = 1.0 / b
    part_2 = 1.0 / a
    part_3 = 0.3333333333333333 * normal * torch.sqrt(part + part_2)
    inside = lopsided * ((part_3 + 0.1111111111111111 / b) - 0.1111111111111111 / a)
    part_4 = (1.0 + part) + part_2
    part_6 = -1000.0 * (part_4 * part_4)
    part_5 = 3.0 * torch.where(inside > -1.0, torch.log1p(inside), part_6) / lopsided
    log = torch.where(test, torch.log(p), torch.log1p(-q))
    part_7 = 0.5 + a
    part_8 = a * torch.log1p(b / part_7) + b * torch.log1p(a / (0.5 + b))
    log_ways = part_8 - 0.5 * torch.log1p(2.0 * a * (b / (part_7 + b)))
    part_9 = log_ratio(a, b)
    part_10 = ((log - log_ways) + torch.log1p(a / b)) / a - part_9
    greater = torch.where(part_5 < part_10, part_10, part_5)
    part_11 = -greater
    log_2 = torch.where(q < p, torch.log(q), torch.log1p(-p))
    part_12 = part_9 - ((log_ways - log_2) - torch.log1p(b / a)) / b
    greater_2 = torch.where(part_11 < part_12, part_12, part_11)
    start = (-greater_2).detach()
    upper = torch.where(test, a.new_full((), 0.0), 1.0)
    a_gated = gate(test_2, a)
    b_gated = gate(test_2, b)
    part_13 = torch.log(share_gated)
    ends = repeat(beta_newton, 2, 12, share_gated, start, a_gated, b_gated, part_13, upper)
    t = ends[1]
    part_14 = torch.where(test, a.new_full((), -math.inf), math.inf)
    t_2 = torch.where(test_2, t, torch.where(share == 0.0, part_14, math.nan))
    logit = t_2 + part_9
    x, y, log_x, log_y = of_logits(logit)
    return x, y, log_x, log_y


def beta_quantile_slopes(a: Tensor, b: Tensor, p: Tensor, q: Tensor) -> tuple[Tensor, ...]:
    """That point, and the slopes of its log or logit: in log min(p, q), and in each shape.

        given q = 1 - p
        x = 1/(1 + 1/BetaOdds(a, b, p))
        y = 1 - 1/(1 + 1/BetaOdds(a, b, p))
        log_x = log(1/(1 + 1/BetaOdds(a, b, p)))
        log_y = log(1 - 1/(1 + 1/BetaOdds(a, b, p)))
        spread = 1/(exp(a*log(1/(1 + 1/BetaOdds(a, b, p))) + b*log(1 - 1/(1 + 1/BetaOdds(a, b, p)))
            - loggamma(a) - loggamma(b) + loggamma(a + b))/BetaI(a, b, 1/(1 + 1/BetaOdds(a, b, p)))
            if p < 1 - p else exp(a*log(1/(1 + 1/BetaOdds(a, b, p))) + b*log(1 - 1/(1 +
            1/BetaOdds(a, b, p))) - loggamma(a) - loggamma(b) + loggamma(a + b))/BetaI(b, a, 1 -
            1/(1 + 1/BetaOdds(a, b, p))))
        t_a = (-BetaSlope(a, b, 1/(1 + 1/BetaOdds(a, b, p)))/BetaI(a, b, 1/(1 + 1/BetaOdds(a, b,
            p))) if p < 1 - p else -BetaSlope(a, b, 1/(1 + 1/BetaOdds(a, b, p)))/BetaI(b, a, 1 -
            1/(1 + 1/BetaOdds(a, b, p))))/(exp(a*log(1/(1 + 1/BetaOdds(a, b, p))) + b*log(1 - 1/(1 +
            1/BetaOdds(a, b, p))) - loggamma(a) - loggamma(b) + loggamma(a + b))/BetaI(a, b, 1/(1 +
            1/BetaOdds(a, b, p))) if p < 1 - p else exp(a*log(1/(1 + 1/BetaOdds(a, b, p))) + b*log(1
            - 1/(1 + 1/BetaOdds(a, b, p))) - loggamma(a) - loggamma(b) + loggamma(a + b))/BetaI(b,
            a, 1 - 1/(1 + 1/BetaOdds(a, b, p))))
        t_b = (BetaSlope(b, a, 1 - 1/(1 + 1/BetaOdds(a, b, p)))/BetaI(a, b, 1/(1 + 1/BetaOdds(a, b,
            p))) if p < 1 - p else BetaSlope(b, a, 1 - 1/(1 + 1/BetaOdds(a, b, p)))/BetaI(b, a, 1 -
            1/(1 + 1/BetaOdds(a, b, p))))/(exp(a*log(1/(1 + 1/BetaOdds(a, b, p))) + b*log(1 - 1/(1 +
            1/BetaOdds(a, b, p))) - loggamma(a) - loggamma(b) + loggamma(a + b))/BetaI(a, b, 1/(1 +
            1/BetaOdds(a, b, p))) if p < 1 - p else exp(a*log(1/(1 + 1/BetaOdds(a, b, p))) + b*log(1
            - 1/(1 + 1/BetaOdds(a, b, p))) - loggamma(a) - loggamma(b) + loggamma(a + b))/BetaI(b,
            a, 1 - 1/(1 + 1/BetaOdds(a, b, p))))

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
    lopsided = torch.where(abs(a - b) < 0.001 * a, 0.001, (b - a) / (a + b))
    normal, _ = probit(p - q, 2.0 * share)
    part = 1.0 / b
    part_2 = 1.0 / a
    part_3 = 0.3333333333333333 * normal * torch.sqrt(part + part_2)
    inside = lopsided * ((part_3 + 0.1111111111111111 / b) - 0.1111111111111111 / a)
    part_4 = (1.0 + part) + part_2
    part_6 = -1000.0 * (part_4 * part_4)
    part_5 = 3.0 * torch.where(inside > -1.0, torch.log1p(inside), part_6) / lopsided
    log = torch.where(test, torch.log(p), torch.log1p(-q))
    part_7 = 0.5 + a
    part_8 = a * torch.log1p(b / part_7) + b * torch.log1p(a / (0.5 + b))
    log_ways = part_8 - 0.5 * torch.log1p(2.0 * a * (b / (part_7 + b)))
    part_9 = log_ratio(a, b)
    part_10 = ((log - log_ways) + torch.log1p(a / b)) / a - part_9
    greater = torch.where(part_5 < part_10, part_10, part_5)
    part_11 = -greater
    log_2 = torch.where(q < p, torch.log(q), torch.log1p(-p))
    part_12 = part_9 - ((log_ways - log_2) - torch.log1p(b / a)) / b
    greater_2 = torch.where(part_11 < part_12, part_12, part_11)
    start = (-greater_2).detach()
    part_13 = torch.log(share_gated)
    ends = repeat(beta_newton, 2, 12, share_gated, start, a_gated, b_gated, part_13, upper)
    t = ends[1]
    part_15 = torch.where(test, a.new_full((), -math.inf), math.inf)
    part_14 = torch.where(share == 0.0, part_15, math.nan)
    t_2 = torch.where(test_2, t, part_14)
    logit = t_2 + gate(test_2, part_9)
    x, y, log_x, log_y = of_logits(logit)
    test_4 = t_2 < 0.0
    part_16 = -a
    part_17 = gate(test_4, gate(test_2, part_16)) * gate(test_4, y)
    part_18 = gate(test_4, b_gated, False) * gate(test_4, x, False)
    part_19 = torch.expm1(torch.where(test_4, t_2, -gate(test_4, t_2, False)))
    gap = torch.where(test_4, part_17, part_18) * part_19
    _, _, log_lower, log_upper, _, up, down, _, _, _, _, _, _ = (
        beta_parts_twins(a_gated, b_gated, x, y, log_x, log_y, gap)
    )
    miss = torch.where(test_3, log_upper, log_lower) - part_13
    h = torch.where(test_3, -gate(test_3, down), up)
    straight = -miss / h
    part_20 = straight * (gap - h)
    greater_3 = torch.where(part_20 < -0.9, -0.9, part_20)
    test_5 = abs(greater_3) < SMALL_MISS[dtype]
    greater_gated = gate(test_5, greater_3, False)
    part_21 = torch.log1p(greater_gated) / greater_gated
    part_22 = torch.where(test_5, 1.0 - 0.5 * gate(test_5, greater_3), part_21)
    t_3 = torch.where(test_2, straight * part_22 + t_2, part_14)
    logit_2 = t_3 + part_9
    x_2, y_2, log_x_2, log_y_2 = of_logits(logit_2)
    test_6 = t_3 < 0.0
    part_23 = gate(test_6, b, False) * gate(test_6, x_2, False)
    part_24 = torch.where(test_6, gate(test_6, part_16) * gate(test_6, y_2), part_23)
    gap_2 = part_24 * torch.expm1(torch.where(test_6, t_3, -t_3))
    _, _, _, _, _, up_2, down_2, _, log_lower_a, log_upper_a, _, log_lower_b, log_upper_b = (
        beta_parts_twins(a, b, x_2, y_2, log_x_2, log_y_2, gap_2)
    )
    spread = 1.0 / torch.where(test, up_2, down_2)
    t_a = spread * torch.where(test, -log_lower_a, log_upper_a)
    t_b = spread * torch.where(test, -log_lower_b, log_upper_b)
    return x_2, y_2, log_x_2, log_y_2, spread, t_a, t_b


def beta_quantile_gap(a: Tensor, b: Tensor, p: Tensor, q: Tensor) -> tuple[Tensor, ...]:
    """The same, and the gap there.

        given q = 1 - p
        x = 1/(1 + 1/BetaOdds(a, b, p))
        y = 1 - 1/(1 + 1/BetaOdds(a, b, p))
        log_x = log(1/(1 + 1/BetaOdds(a, b, p)))
        log_y = log(1 - 1/(1 + 1/BetaOdds(a, b, p)))
        spread = 1/(exp(a*log(1/(1 + 1/BetaOdds(a, b, p))) + b*log(1 - 1/(1 + 1/BetaOdds(a, b, p)))
            - loggamma(a) - loggamma(b) + loggamma(a + b))/BetaI(a, b, 1/(1 + 1/BetaOdds(a, b, p)))
            if p < 1 - p else exp(a*log(1/(1 + 1/BetaOdds(a, b, p))) + b*log(1 - 1/(1 +
            1/BetaOdds(a, b, p))) - loggamma(a) - loggamma(b) + loggamma(a + b))/BetaI(b, a, 1 -
            1/(1 + 1/BetaOdds(a, b, p))))
        t_a = (-BetaSlope(a, b, 1/(1 + 1/BetaOdds(a, b, p)))/BetaI(a, b, 1/(1 + 1/BetaOdds(a, b,
            p))) if p < 1 - p else -BetaSlope(a, b, 1/(1 + 1/BetaOdds(a, b, p)))/BetaI(b, a, 1 -
            1/(1 + 1/BetaOdds(a, b, p))))/(exp(a*log(1/(1 + 1/BetaOdds(a, b, p))) + b*log(1 - 1/(1 +
            1/BetaOdds(a, b, p))) - loggamma(a) - loggamma(b) + loggamma(a + b))/BetaI(a, b, 1/(1 +
            1/BetaOdds(a, b, p))) if p < 1 - p else exp(a*log(1/(1 + 1/BetaOdds(a, b, p))) + b*log(1
            - 1/(1 + 1/BetaOdds(a, b, p))) - loggamma(a) - loggamma(b) + loggamma(a + b))/BetaI(b,
            a, 1 - 1/(1 + 1/BetaOdds(a, b, p))))
        t_b = (BetaSlope(b, a, 1 - 1/(1 + 1/BetaOdds(a, b, p)))/BetaI(a, b, 1/(1 + 1/BetaOdds(a, b,
            p))) if p < 1 - p else BetaSlope(b, a, 1 - 1/(1 + 1/BetaOdds(a, b, p)))/BetaI(b, a, 1 -
            1/(1 + 1/BetaOdds(a, b, p))))/(exp(a*log(1/(1 + 1/BetaOdds(a, b, p))) + b*log(1 - 1/(1 +
            1/BetaOdds(a, b, p))) - loggamma(a) - loggamma(b) + loggamma(a + b))/BetaI(a, b, 1/(1 +
            1/BetaOdds(a, b, p))) if p < 1 - p else exp(a*log(1/(1 + 1/BetaOdds(a, b, p))) + b*log(1
            - 1/(1 + 1/BetaOdds(a, b, p))) - loggamma(a) - loggamma(b) + loggamma(a + b))/BetaI(b,
            a, 1 - 1/(1 + 1/BetaOdds(a, b, p))))
        gap = a*(-b*BetaOdds(a, b, p)/(b*BetaOdds(a, b, p) + b) + 1) - b**2*BetaOdds(a, b,
            p)/(b*BetaOdds(a, b, p) + b)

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
    lopsided = torch.where(abs(a - b) < 0.001 * a, 0.001, (b - a) / (a + b))
    normal, _ = probit(p - q, 2.0 * share)
    part = 1.0 / b
    part_2 = 1.0 / a
    part_3 = 0.3333333333333333 * normal * torch.sqrt(part + part_2)
    inside = lopsided * ((part_3 + 0.1111111111111111 / b) - 0.1111111111111111 / a)
    part_4 = (1.0 + part) + part_2
    part_6 = -1000.0 * (part_4 * part_4)
    part_5 = 3.0 * torch.where(inside > -1.0, torch.log1p(inside), part_6) / lopsided
    log = torch.where(test, torch.log(p), torch.log1p(-q))
    part_7 = 0.5 + a
    part_8 = a * torch.log1p(b / part_7) + b * torch.log1p(a / (0.5 + b))
    log_ways = part_8 - 0.5 * torch.log1p(2.0 * a * (b / (part_7 + b)))
    part_9 = log_ratio(a, b)
    part_10 = ((log - log_ways) + torch.log1p(a / b)) / a - part_9
    greater = torch.where(part_5 < part_10, part_10, part_5)
    part_11 = -greater
    log_2 = torch.where(q < p, torch.log(q), torch.log1p(-p))
    part_12 = part_9 - ((log_ways - log_2) - torch.log1p(b / a)) / b
    greater_2 = torch.where(part_11 < part_12, part_12, part_11)
    start = (-greater_2).detach()
    part_13 = torch.log(share_gated)
    ends = repeat(beta_newton, 2, 12, share_gated, start, a_gated, b_gated, part_13, upper)
    t = ends[1]
    part_15 = torch.where(test, a.new_full((), -math.inf), math.inf)
    part_14 = torch.where(share == 0.0, part_15, math.nan)
    t_2 = torch.where(test_2, t, part_14)
    logit = t_2 + gate(test_2, part_9)
    x, y, log_x, log_y = of_logits(logit)
    test_4 = t_2 < 0.0
    part_16 = -a
    part_17 = gate(test_4, gate(test_2, part_16)) * gate(test_4, y)
    part_18 = gate(test_4, b_gated, False) * gate(test_4, x, False)
    part_19 = torch.expm1(torch.where(test_4, t_2, -gate(test_4, t_2, False)))
    gap = torch.where(test_4, part_17, part_18) * part_19
    _, _, log_lower, log_upper, _, up, down, _, _, _, _, _, _ = (
        beta_parts_twins(a_gated, b_gated, x, y, log_x, log_y, gap)
    )
    miss = torch.where(test_3, log_upper, log_lower) - part_13
    h = torch.where(test_3, -gate(test_3, down), up)
    straight = -miss / h
    part_20 = straight * (gap - h)
    greater_3 = torch.where(part_20 < -0.9, -0.9, part_20)
    test_5 = abs(greater_3) < SMALL_MISS[dtype]
    greater_gated = gate(test_5, greater_3, False)
    part_21 = torch.log1p(greater_gated) / greater_gated
    part_22 = torch.where(test_5, 1.0 - 0.5 * gate(test_5, greater_3), part_21)
    t_3 = torch.where(test_2, straight * part_22 + t_2, part_14)
    logit_2 = t_3 + part_9
    x_2, y_2, log_x_2, log_y_2 = of_logits(logit_2)
    test_6 = t_3 < 0.0
    part_23 = gate(test_6, b, False) * gate(test_6, x_2, False)
    part_24 = torch.where(test_6, gate(test_6, part_16) * gate(test_6, y_2), part_23)
    gap_2 = part_24 * torch.expm1(torch.where(test_6, t_3, -t_3))
    _, _, _, _, _, up_2, down_2, _, log_lower_a, log_upper_a, _, log_lower_b, log_upper_b = (
        beta_parts_twins(a, b, x_2, y_2, log_x_2, log_y_2, gap_2)
    )
    spread = 1.0 / torch.where(test, up_2, down_2)
    t_a = spread * torch.where(test, -log_lower_a, log_upper_a)
    t_b = spread * torch.where(test, -log_lower_b, log_upper_b)
    return x_2, y_2, log_x_2, log_y_2, spread, t_a, t_b, gap_2


def gammainc(a: Elements, x: Elements) -> Tensor:
    """The lower tail of the Gamma distribution.

        f = GammaP(a, x)

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    a, x = operands((a, x))
    valid = (a >= 0.0) & (x >= 0.0)
    test = (a == math.inf) | (x == 0.0)
    test_2 = (a == 0.0) | (x == math.inf)
    a_gated = gate(test_2, gate(test, gate(valid, a), False), False)
    x_gated = gate(test_2, gate(test, gate(valid, x), False), False)
    lower, _, _, _, _, _, _ = gamma_parts(a_gated, x_gated, torch.log(x_gated), a_gated - x_gated)
    part = torch.where(test_2, a.new_full((), math.nan), 0.0)
    part_2 = torch.where(test, part, torch.where(test_2, 1.0, lower))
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
    test = (a == math.inf) | (x == 0.0)
    test_2 = (a == 0.0) | (x == math.inf)
    a_gated = gate(test_2, gate(test, gate(valid, a), False), False)
    x_gated = gate(test_2, gate(test, gate(valid, x), False), False)
    part = torch.log(x_gated)
    _, _, _, _, root, _, _, lower_a, _, _ = (
        gamma_parts_twins(a_gated, x_gated, part, a_gated - x_gated)
    )
    if needs[0]:
        part_2 = torch.where(test_2, a.new_full((), math.nan), 0.0)
        part_3 = torch.where(test, part_2, torch.where(test_2, 0.0, lower_a))
        grad_a = torch.where(valid, part_3, math.nan)
    if needs[1]:
        part_4 = root / torch.sqrt(x_gated)
        density = part_4 * part_4
        part_5 = torch.where(a == 1.0, a.new_full((), 1.0), 0.0)
        part_6 = torch.where(test_2, math.nan, part_5)
        part_7 = torch.where(test, part_6, torch.where(test_2, 0.0, density))
        grad_x = torch.where(valid, part_7, math.nan)
    return grad_a, grad_x


def log_gammainc(a: Elements, x: Elements) -> Tensor:
    """The log of the lower tail of the Gamma distribution.

        f = log(GammaP(a, x))

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    a, x = operands((a, x))
    valid = (a >= 0.0) & (x >= 0.0)
    test = (a == math.inf) | (x == 0.0)
    test_2 = (a == 0.0) | (x == math.inf)
    a_gated = gate(test_2, gate(test, gate(valid, a), False), False)
    x_gated = gate(test_2, gate(test, gate(valid, x), False), False)
    _, _, log_lower, _, _, _, _ = (
        gamma_parts(a_gated, x_gated, torch.log(x_gated), a_gated - x_gated)
    )
    part = torch.where(test_2, a.new_full((), math.nan), -math.inf)
    part_2 = torch.where(test, part, torch.where(test_2, 0.0, log_lower))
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
    test = (a == math.inf) | (x == 0.0)
    test_2 = (a == 0.0) | (x == math.inf)
    part = torch.where(test_2, a.new_full((), math.nan), 0.0)
    a_gated = gate(test_2, gate(test, gate(valid, a), False), False)
    x_gated = gate(test_2, gate(test, gate(valid, x), False), False)
    part_2 = torch.log(x_gated)
    lower, _, _, _, root, up, _, _, log_lower_a, _ = (
        gamma_parts_twins(a_gated, x_gated, part_2, a_gated - x_gated)
    )
    if needs[0]:
        part_3 = torch.where(test, part, torch.where(test_2, 0.0, log_lower_a))
        grad_a = torch.where(valid, part_3, math.nan)
    if needs[1]:
        test_3 = lower < 0.5
        part_4 = gate(test_3, root, False) / torch.sqrt(gate(test_3, x_gated, False))
        density = part_4 * part_4
        part_5 = gate(test_3, up) / gate(test_3, x_gated)
        part_6 = torch.where(test_3, part_5, density / gate(test_3, lower, False))
        part_7 = torch.where(test, part, torch.where(test_2, 0.0, part_6))
        grad_x = torch.where(valid, part_7, math.nan)
    return grad_a, grad_x


def gammaincc(a: Elements, x: Elements) -> Tensor:
    """The upper tail of the Gamma distribution.

        f = GammaQ(a, x)

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    a, x = operands((a, x))
    valid = (a >= 0.0) & (x >= 0.0)
    test = (a == math.inf) | (x == 0.0)
    test_2 = (a == 0.0) | (x == math.inf)
    a_gated = gate(test_2, gate(test, gate(valid, a), False), False)
    x_gated = gate(test_2, gate(test, gate(valid, x), False), False)
    _, upper, _, _, _, _, _ = gamma_parts(a_gated, x_gated, torch.log(x_gated), a_gated - x_gated)
    part = torch.where(test_2, a.new_full((), math.nan), 1.0)
    part_2 = torch.where(test, part, torch.where(test_2, 0.0, upper))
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
    test = (a == math.inf) | (x == 0.0)
    test_2 = (a == 0.0) | (x == math.inf)
    a_gated = gate(test_2, gate(test, gate(valid, a), False), False)
    x_gated = gate(test_2, gate(test, gate(valid, x), False), False)
    part = torch.log(x_gated)
    _, _, _, _, root, _, _, lower_a, _, _ = (
        gamma_parts_twins(a_gated, x_gated, part, a_gated - x_gated)
    )
    if needs[0]:
        part_2 = torch.where(test_2, a.new_full((), math.nan), 0.0)
        part_3 = torch.where(test, part_2, torch.where(test_2, 0.0, lower_a))
        grad_a = -torch.where(valid, part_3, math.nan)
    if needs[1]:
        part_4 = root / torch.sqrt(x_gated)
        density = part_4 * part_4
        part_5 = torch.where(a == 1.0, a.new_full((), 1.0), 0.0)
        part_6 = torch.where(test_2, math.nan, part_5)
        part_7 = torch.where(test, part_6, torch.where(test_2, 0.0, density))
        grad_x = -torch.where(valid, part_7, math.nan)
    return grad_a, grad_x


def log_gammaincc(a: Elements, x: Elements) -> Tensor:
    """The log of the upper tail of the Gamma distribution.

        f = log(GammaQ(a, x))

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    a, x = operands((a, x))
    valid = (a >= 0.0) & (x >= 0.0)
    test = (a == math.inf) | (x == 0.0)
    test_2 = (a == 0.0) | (x == math.inf)
    a_gated = gate(test_2, gate(test, gate(valid, a), False), False)
    x_gated = gate(test_2, gate(test, gate(valid, x), False), False)
    _, _, _, log_upper, _, _, _ = (
        gamma_parts(a_gated, x_gated, torch.log(x_gated), a_gated - x_gated)
    )
    part = torch.where(test_2, a.new_full((), math.nan), 0.0)
    part_2 = torch.where(test, part, torch.where(test_2, -math.inf, log_upper))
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
    test = (a == math.inf) | (x == 0.0)
    test_2 = (a == 0.0) | (x == math.inf)
    a_gated = gate(test_2, gate(test, gate(valid, a), False), False)
    x_gated = gate(test_2, gate(test, gate(valid, x), False), False)
    part = torch.log(x_gated)
    _, upper, _, _, root, _, down, _, _, log_upper_a = (
        gamma_parts_twins(a_gated, x_gated, part, a_gated - x_gated)
    )
    if needs[0]:
        part_2 = torch.where(test_2, a.new_full((), math.nan), 0.0)
        part_3 = torch.where(test, part_2, torch.where(test_2, 0.0, log_upper_a))
        grad_a = torch.where(valid, part_3, math.nan)
    if needs[1]:
        test_3 = upper < 0.5
        part_4 = gate(test_3, root, False) / torch.sqrt(gate(test_3, x_gated, False))
        density = part_4 * part_4
        part_5 = torch.where(a == 1.0, a.new_full((), 1.0), 0.0)
        part_6 = gate(test_3, down) / gate(test_3, x_gated)
        part_7 = torch.where(test_3, part_6, density / gate(test_3, upper, False))
        part_8 = torch.where(test_2, math.nan, part_5)
        part_9 = torch.where(test, part_8, torch.where(test_2, 0.0, part_7))
        grad_x = -torch.where(valid, part_9, math.nan)
    return grad_a, grad_x


def betainc(a: Elements, b: Elements, x: Elements) -> Tensor:
    """The lower tail of the Beta distribution.

        f = BetaI(a, b, x)

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    a, b, x = operands((a, b, x))
    y = 1.0 - x
    valid = (a >= 0.0) & (b >= 0.0) & (x >= 0.0) & (x * y >= 0.0)
    test = (a == math.inf) | (b == 0.0) | (x == 0.0)
    test_2 = (a == 0.0) | (b == math.inf) | (y == 0.0)
    a_gated = gate(test_2, gate(test, gate(valid, a), False), False)
    b_gated = gate(test_2, gate(test, gate(valid, b), False), False)
    x_gated = gate(test_2, gate(test, gate(valid, x), False), False)
    y_gated = gate(test_2, gate(test, gate(valid, y), False), False)
    part = a_gated * y_gated - b_gated * x_gated
    part_2 = torch.log1p(-x_gated)
    part_3 = torch.log(x_gated)
    lower, _, _, _, _, _, _ = beta_parts(a_gated, b_gated, x_gated, y_gated, part_3, part_2, part)
    part_4 = torch.where(test_2, a.new_full((), math.nan), 0.0)
    part_5 = torch.where(test, part_4, torch.where(test_2, 1.0, lower))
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
    part = x * y
    valid = (a >= 0.0) & (b >= 0.0) & (x >= 0.0) & (part >= 0.0)
    test = x == 0.0
    test_2 = (a == math.inf) | (b == 0.0) | test
    test_3 = y == 0.0
    test_4 = (a == 0.0) | (b == math.inf) | test_3
    a_gated = gate(test_4, gate(test_2, gate(valid, a), False), False)
    b_gated = gate(test_4, gate(test_2, gate(valid, b), False), False)
    x_gated = gate(test_4, gate(test_2, gate(valid, x), False), False)
    y_gated = gate(test_4, gate(test_2, gate(valid, y), False), False)
    part_2 = a_gated * y_gated - b_gated * x_gated
    part_3 = torch.log1p(-x_gated)
    part_4 = torch.log(x_gated)
    _, _, _, _, root, _, _, lower_a, _, _, lower_b, _, _ = (
        beta_parts_twins(a_gated, b_gated, x_gated, y_gated, part_4, part_3, part_2)
    )
    if needs[0] or needs[1]:
        part_5 = torch.where(test_4, a.new_full((), math.nan), 0.0)
    if needs[0]:
        part_6 = torch.where(test_2, part_5, torch.where(test_4, 0.0, lower_a))
        grad_a = torch.where(valid, part_6, math.nan)
    if needs[1]:
        part_7 = torch.where(test_2, part_5, torch.where(test_4, 0.0, lower_b))
        grad_b = torch.where(valid, part_7, math.nan)
    if needs[2]:
        part_9 = torch.sqrt(gate(test_4, gate(test_2, gate(valid, part), False), False))
        part_8 = root / part_9
        density = part_8 * part_8
        part_10 = torch.where(test_4, torch.where((b == 1.0) & test_3, a, 0.0), density)
        part_11 = torch.where(test_4, math.nan, torch.where((a == 1.0) & test, b, 0.0))
        grad_x = torch.where(valid, torch.where(test_2, part_11, part_10), math.nan)
    return grad_a, grad_b, grad_x


def log_betainc(a: Elements, b: Elements, x: Elements) -> Tensor:
    """The log of the lower tail of the Beta distribution.

        f = log(BetaI(a, b, x))

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    a, b, x = operands((a, b, x))
    y = 1.0 - x
    valid = (a >= 0.0) & (b >= 0.0) & (x >= 0.0) & (x * y >= 0.0)
    test = (a == math.inf) | (b == 0.0) | (x == 0.0)
    test_2 = (a == 0.0) | (b == math.inf) | (y == 0.0)
    a_gated = gate(test_2, gate(test, gate(valid, a), False), False)
    b_gated = gate(test_2, gate(test, gate(valid, b), False), False)
    x_gated = gate(test_2, gate(test, gate(valid, x), False), False)
    y_gated = gate(test_2, gate(test, gate(valid, y), False), False)
    part = a_gated * y_gated - b_gated * x_gated
    part_2 = torch.log1p(-x_gated)
    part_3 = torch.log(x_gated)
    _, _, log_lower, _, _, _, _ = (
        beta_parts(a_gated, b_gated, x_gated, y_gated, part_3, part_2, part)
    )
    part_4 = torch.where(test_2, a.new_full((), math.nan), -math.inf)
    part_5 = torch.where(test, part_4, torch.where(test_2, 0.0, log_lower))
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
    part = x * y
    valid = (a >= 0.0) & (b >= 0.0) & (x >= 0.0) & (part >= 0.0)
    test = (a == math.inf) | (b == 0.0) | (x == 0.0)
    test_2 = y == 0.0
    test_3 = (a == 0.0) | (b == math.inf) | test_2
    part_2 = torch.where(test_3, a.new_full((), math.nan), 0.0)
    a_gated = gate(test_3, gate(test, gate(valid, a), False), False)
    b_gated = gate(test_3, gate(test, gate(valid, b), False), False)
    x_gated = gate(test_3, gate(test, gate(valid, x), False), False)
    y_gated = gate(test_3, gate(test, gate(valid, y), False), False)
    part_3 = a_gated * y_gated - b_gated * x_gated
    part_4 = torch.log1p(-x_gated)
    part_5 = torch.log(x_gated)
    lower, _, _, _, root, up, _, _, log_lower_a, _, _, log_lower_b, _ = (
        beta_parts_twins(a_gated, b_gated, x_gated, y_gated, part_5, part_4, part_3)
    )
    if needs[0]:
        part_6 = torch.where(test, part_2, torch.where(test_3, 0.0, log_lower_a))
        grad_a = torch.where(valid, part_6, math.nan)
    if needs[1]:
        part_7 = torch.where(test, part_2, torch.where(test_3, 0.0, log_lower_b))
        grad_b = torch.where(valid, part_7, math.nan)
    if needs[2]:
        test_4 = lower < 0.5
        part_gated = gate(test_3, gate(test, gate(valid, part), False), False)
        part_8 = gate(test_4, root, False) / torch.sqrt(gate(test_4, part_gated, False))
        density = part_8 * part_8
        part_9 = gate(test_4, up) / gate(test_4, part_gated)
        part_10 = torch.where(test_4, part_9, density / gate(test_4, lower, False))
        part_11 = torch.where(test_3, torch.where((b == 1.0) & test_2, a, 0.0), part_10)
        grad_x = torch.where(valid, torch.where(test, part_2, part_11), math.nan)
    return grad_a, grad_b, grad_x


def betaincc(a: Elements, b: Elements, x: Elements) -> Tensor:
    """The upper tail of the Beta distribution.

        f = BetaI(b, a, 1 - x)

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    a, b, x = operands((a, b, x))
    y = 1.0 - x
    valid = (a >= 0.0) & (b >= 0.0) & (x >= 0.0) & (x * y >= 0.0)
    test = (a == math.inf) | (b == 0.0) | (x == 0.0)
    test_2 = (a == 0.0) | (b == math.inf) | (y == 0.0)
    a_gated = gate(test_2, gate(test, gate(valid, a), False), False)
    b_gated = gate(test_2, gate(test, gate(valid, b), False), False)
    x_gated = gate(test_2, gate(test, gate(valid, x), False), False)
    y_gated = gate(test_2, gate(test, gate(valid, y), False), False)
    part = a_gated * y_gated - b_gated * x_gated
    part_2 = torch.log1p(-x_gated)
    part_3 = torch.log(x_gated)
    _, upper, _, _, _, _, _ = beta_parts(a_gated, b_gated, x_gated, y_gated, part_3, part_2, part)
    part_4 = torch.where(test_2, a.new_full((), math.nan), 1.0)
    part_5 = torch.where(test, part_4, torch.where(test_2, 0.0, upper))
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
    part = x * y
    valid = (a >= 0.0) & (b >= 0.0) & (x >= 0.0) & (part >= 0.0)
    test = x == 0.0
    test_2 = (a == math.inf) | (b == 0.0) | test
    test_3 = y == 0.0
    test_4 = (a == 0.0) | (b == math.inf) | test_3
    a_gated = gate(test_4, gate(test_2, gate(valid, a), False), False)
    b_gated = gate(test_4, gate(test_2, gate(valid, b), False), False)
    x_gated = gate(test_4, gate(test_2, gate(valid, x), False), False)
    y_gated = gate(test_4, gate(test_2, gate(valid, y), False), False)
    part_2 = a_gated * y_gated - b_gated * x_gated
    part_3 = torch.log1p(-x_gated)
    part_4 = torch.log(x_gated)
    _, _, _, _, root, _, _, lower_a, _, _, lower_b, _, _ = (
        beta_parts_twins(a_gated, b_gated, x_gated, y_gated, part_4, part_3, part_2)
    )
    if needs[0] or needs[1]:
        part_5 = torch.where(test_4, a.new_full((), math.nan), 0.0)
    if needs[0]:
        part_6 = torch.where(test_2, part_5, torch.where(test_4, 0.0, lower_a))
        grad_a = -torch.where(valid, part_6, math.nan)
    if needs[1]:
        part_7 = torch.where(test_2, part_5, torch.where(test_4, 0.0, lower_b))
        grad_b = -torch.where(valid, part_7, math.nan)
    if needs[2]:
        part_9 = torch.sqrt(gate(test_4, gate(test_2, gate(valid, part), False), False))
        part_8 = root / part_9
        density = part_8 * part_8
        part_10 = torch.where(test_4, torch.where((b == 1.0) & test_3, a, 0.0), density)
        part_11 = torch.where(test_4, math.nan, torch.where((a == 1.0) & test, b, 0.0))
        grad_x = -torch.where(valid, torch.where(test_2, part_11, part_10), math.nan)
    return grad_a, grad_b, grad_x


def log_betaincc(a: Elements, b: Elements, x: Elements) -> Tensor:
    """The log of the upper tail of the Beta distribution.

        f = log(BetaI(b, a, 1 - x))

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    a, b, x = operands((a, b, x))
    y = 1.0 - x
    valid = (a >= 0.0) & (b >= 0.0) & (x >= 0.0) & (x * y >= 0.0)
    test = (a == math.inf) | (b == 0.0) | (x == 0.0)
    test_2 = (a == 0.0) | (b == math.inf) | (y == 0.0)
    a_gated = gate(test_2, gate(test, gate(valid, a), False), False)
    b_gated = gate(test_2, gate(test, gate(valid, b), False), False)
    x_gated = gate(test_2, gate(test, gate(valid, x), False), False)
    y_gated = gate(test_2, gate(test, gate(valid, y), False), False)
    part = a_gated * y_gated - b_gated * x_gated
    part_2 = torch.log1p(-x_gated)
    part_3 = torch.log(x_gated)
    _, _, _, log_upper, _, _, _ = (
        beta_parts(a_gated, b_gated, x_gated, y_gated, part_3, part_2, part)
    )
    part_4 = torch.where(test_2, a.new_full((), math.nan), 0.0)
    part_5 = torch.where(test, part_4, torch.where(test_2, -math.inf, log_upper))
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
    part = x * y
    valid = (a >= 0.0) & (b >= 0.0) & (x >= 0.0) & (part >= 0.0)
    test = x == 0.0
    test_2 = (a == math.inf) | (b == 0.0) | test
    test_3 = (a == 0.0) | (b == math.inf) | (y == 0.0)
    a_gated = gate(test_3, gate(test_2, gate(valid, a), False), False)
    b_gated = gate(test_3, gate(test_2, gate(valid, b), False), False)
    x_gated = gate(test_3, gate(test_2, gate(valid, x), False), False)
    y_gated = gate(test_3, gate(test_2, gate(valid, y), False), False)
    part_2 = a_gated * y_gated - b_gated * x_gated
    part_3 = torch.log1p(-x_gated)
    part_4 = torch.log(x_gated)
    _, upper, _, _, root, _, down, _, _, log_upper_a, _, _, log_upper_b = (
        beta_parts_twins(a_gated, b_gated, x_gated, y_gated, part_4, part_3, part_2)
    )
    if needs[0] or needs[1]:
        part_5 = torch.where(test_3, a.new_full((), math.nan), 0.0)
    if needs[0]:
        part_6 = torch.where(test_2, part_5, torch.where(test_3, 0.0, log_upper_a))
        grad_a = torch.where(valid, part_6, math.nan)
    if needs[1]:
        part_7 = torch.where(test_2, part_5, torch.where(test_3, 0.0, log_upper_b))
        grad_b = torch.where(valid, part_7, math.nan)
    if needs[2]:
        test_4 = upper < 0.5
        part_gated = gate(test_3, gate(test_2, gate(valid, part), False), False)
        part_8 = gate(test_4, root, False) / torch.sqrt(gate(test_4, part_gated, False))
        density = part_8 * part_8
        part_9 = gate(test_4, down) / gate(test_4, part_gated)
        part_10 = torch.where(test_4, part_9, density / gate(test_4, upper, False))
        part_11 = torch.where(test_3, math.nan, torch.where((a == 1.0) & test, b, 0.0))
        part_12 = torch.where(test_2, part_11, torch.where(test_3, 0.0, part_10))
        grad_x = -torch.where(valid, part_12, math.nan)
    return grad_a, grad_b, grad_x


def gammaincinv(a: Elements, p: Elements) -> Tensor:
    """The point at which gammainc is p.

        f = GammaRoot(a, p)

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    a, p = operands((a, p))
    q = 1.0 - p
    test = (p >= 0.0) & (a > 0.0) & (a < math.inf) & (q >= 0.0)
    z, _ = gamma_quantile(gate(test, a), gate(test, p), gate(test, q))
    return torch.where(test, z, math.nan)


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
    q = 1.0 - p
    test = (p >= 0.0) & (a > 0.0) & (a < math.inf) & (q >= 0.0)
    p_gated = gate(test, p)
    q_gated = gate(test, q)
    _, log_z, spread, t_a = gamma_quantile_slopes(gate(test, a), p_gated, q_gated)
    half = torch.exp(0.5 * log_z)
    least = torch.where(p < q, p_gated, q_gated)
    test_2 = (half == 0.0) | (least == 0.0)
    half_gated = gate(test_2, half, False)
    if needs[0]:
        part = half_gated * (half_gated * gate(test_2, t_a, False))
        grad_a = torch.where(test, torch.where(test_2, 0.0, part), math.nan)
    if needs[1]:
        per_share = half_gated / torch.sqrt(gate(test_2, least, False))
        part_2 = per_share * (per_share * gate(test_2, spread, False))
        grad_p = torch.where(test, torch.where(test_2, 0.0, part_2), math.nan)
    return grad_a, grad_p


def gammainccinv(a: Elements, p: Elements) -> Tensor:
    """The point at which gammaincc is p.

        f = GammaRoot(a, q)

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    a, p = operands((a, p))
    q = 1.0 - p
    test = (p >= 0.0) & (a > 0.0) & (a < math.inf) & (q >= 0.0)
    z, _ = gamma_quantile(gate(test, a), gate(test, q), gate(test, p))
    return torch.where(test, z, math.nan)


def gammainccinv_grad(
    a: Elements,
    p: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `gammainccinv` in a, p. Each is None if it is not needed.

        f = GammaRoot(a, q)

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    a, p = operands((a, p))
    grad_a: Tensor | None = None
    grad_p: Tensor | None = None
    q = 1.0 - p
    test = (p >= 0.0) & (a > 0.0) & (a < math.inf) & (q >= 0.0)
    q_gated = gate(test, q)
    p_gated = gate(test, p)
    _, log_z, spread, t_a = gamma_quantile_slopes(gate(test, a), q_gated, p_gated)
    half = torch.exp(0.5 * log_z)
    least = torch.where(q < p, q_gated, p_gated)
    test_2 = (half == 0.0) | (least == 0.0)
    half_gated = gate(test_2, half, False)
    if needs[0]:
        part = half_gated * (half_gated * gate(test_2, t_a, False))
        grad_a = torch.where(test, torch.where(test_2, 0.0, part), math.nan)
    if needs[1]:
        per_share = half_gated / torch.sqrt(gate(test_2, least, False))
        part_2 = -per_share * (per_share * gate(test_2, spread, False))
        grad_p = torch.where(test, torch.where(test_2, 0.0, part_2), math.nan)
    return grad_a, grad_p


def betaincinv(a: Elements, b: Elements, p: Elements) -> Tensor:
    """The point at which betainc is p.

        f = BetaOdds(a, b, p)/(BetaOdds(a, b, p) + 1)

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    a, b, p = operands((a, b, p))
    q = 1.0 - p
    test_2 = (p >= 0.0) & (a > 0.0) & (b > 0.0) & (a < math.inf) & (b < math.inf)
    test = test_2 & (q >= 0.0)
    a_gated = gate(test, a)
    x, _, _, _ = beta_quantile(a_gated, gate(test, b), gate(test, p), gate(test, q))
    return torch.where(test, x, math.nan)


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
    q = 1.0 - p
    test_2 = (p >= 0.0) & (a > 0.0) & (b > 0.0) & (a < math.inf) & (b < math.inf)
    test = test_2 & (q >= 0.0)
    p_gated = gate(test, p)
    q_gated = gate(test, q)
    _, _, log_x, log_y, spread, t_a, t_b = (
        beta_quantile_slopes(gate(test, a), gate(test, b), p_gated, q_gated)
    )
    half = torch.exp(0.5 * log_x + 0.5 * log_y)
    least = torch.where(p < q, p_gated, q_gated)
    test_3 = (half == 0.0) | (least == 0.0)
    half_gated = gate(test_3, half, False)
    if needs[0]:
        part = half_gated * (half_gated * gate(test_3, t_a, False))
        grad_a = torch.where(test, torch.where(test_3, 0.0, part), math.nan)
    if needs[1]:
        part_2 = half_gated * (half_gated * gate(test_3, t_b, False))
        grad_b = torch.where(test, torch.where(test_3, 0.0, part_2), math.nan)
    if needs[2]:
        per_share = half_gated / torch.sqrt(gate(test_3, least, False))
        part_3 = per_share * (per_share * gate(test_3, spread, False))
        grad_p = torch.where(test, torch.where(test_3, 0.0, part_3), math.nan)
    return grad_a, grad_b, grad_p


def betainccinv(a: Elements, b: Elements, p: Elements) -> Tensor:
    """The point at which betaincc is p.

        f = BetaOdds(a, b, q)/(BetaOdds(a, b, q) + 1)

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    a, b, p = operands((a, b, p))
    q = 1.0 - p
    test_2 = (p >= 0.0) & (a > 0.0) & (b > 0.0) & (a < math.inf) & (b < math.inf)
    test = test_2 & (q >= 0.0)
    a_gated = gate(test, a)
    x, _, _, _ = beta_quantile(a_gated, gate(test, b), gate(test, q), gate(test, p))
    return torch.where(test, x, math.nan)


def betainccinv_grad(
    a: Elements,
    b: Elements,
    p: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `betainccinv` in a, b, p. Each is None if it is not needed.

        f = BetaOdds(a, b, q)/(BetaOdds(a, b, q) + 1)

    Derived in "The incomplete gamma and beta functions". Its weakest step is only checked
    numerically.
    """
    a, b, p = operands((a, b, p))
    grad_a: Tensor | None = None
    grad_b: Tensor | None = None
    grad_p: Tensor | None = None
    q = 1.0 - p
    test_2 = (p >= 0.0) & (a > 0.0) & (b > 0.0) & (a < math.inf) & (b < math.inf)
    test = test_2 & (q >= 0.0)
    q_gated = gate(test, q)
    p_gated = gate(test, p)
    _, _, log_x, log_y, spread, t_a, t_b = (
        beta_quantile_slopes(gate(test, a), gate(test, b), q_gated, p_gated)
    )
    half = torch.exp(0.5 * log_x + 0.5 * log_y)
    least = torch.where(q < p, q_gated, p_gated)
    test_3 = (half == 0.0) | (least == 0.0)
    half_gated = gate(test_3, half, False)
    if needs[0]:
        part = half_gated * (half_gated * gate(test_3, t_a, False))
        grad_a = torch.where(test, torch.where(test_3, 0.0, part), math.nan)
    if needs[1]:
        part_2 = half_gated * (half_gated * gate(test_3, t_b, False))
        grad_b = torch.where(test, torch.where(test_3, 0.0, part_2), math.nan)
    if needs[2]:
        per_share = half_gated / torch.sqrt(gate(test_3, least, False))
        part_3 = -per_share * (per_share * gate(test_3, spread, False))
        grad_p = torch.where(test, torch.where(test_3, 0.0, part_3), math.nan)
    return grad_a, grad_b, grad_p
