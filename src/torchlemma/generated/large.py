# Generated from notebooks/large.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "Large parameters"."""

import math

import torch
from torch import Tensor

from ._prelude import fma, gate, horner, nearest
from .special import deviance, gamma_bend, log_ratio, stirling

WHOLE = {
    torch.float32: 4194304.0,
    torch.float64: 2251799813685248.0,
}
FLOOR = {
    torch.float32: 1e-25,
    torch.float64: 1e-280,
}
W_SERIES = {
    torch.float32: (
        1.112357040256029e-05,
        -4.081711085746065e-05,
        0.0001444861409254372,
        -0.0007330933585762978,
        0.002890209201723337,
        -0.010919097810983658,
        0.04520433396100998,
        -0.14954988658428192,
        0.2796594202518463,
    ),
    torch.float64: (
        -7.492763704271361e-11,
        -2.3771609151380756e-10,
        5.372734288880516e-12,
        9.632564842313368e-10,
        1.7168340285120552e-09,
        1.5078379175633684e-09,
        -7.974777315212188e-10,
        -7.579444717245744e-09,
        -3.113383880464846e-08,
        -2.8053296963268014e-08,
        -1.0175611799911408e-07,
        6.275536927997223e-07,
        -1.0078816236860055e-06,
        9.696983709336677e-06,
        -3.806608696393783e-05,
        0.00014569071480451164,
        -0.0007352932803729039,
        0.002889786966037575,
        -0.010918466323037444,
        0.045204387614493226,
        -0.1495499388608954,
        0.27965941470634137,
    ),
}


def off_lattice(x: Tensor) -> Tensor:
    """Positive if x is no count.

        flaw = (1 if x < 0 else ((-x + nearest(x) if x - nearest(x) < 0 else x - nearest(x)) if x <
            whole else 0))

    Derived in "Large parameters".
    """
    dtype = x.dtype
    part = torch.where(x == math.inf, x.new_full((), 1.0), 0.0)
    part_2 = torch.where(x < WHOLE[dtype], abs(x - nearest(x)), part)
    flaw = torch.where(x < 0.0, 1.0, part_2)
    return flaw


def digamma_lag(z: Tensor) -> Tensor:
    """How far digamma lies below the logarithm.

        lag = log(z) - polygamma(0, z)

    Derived in "Large parameters". Its weakest step is only checked numerically.
    """
    _, epsilon = stirling(z)
    lag = epsilon + 0.5 / z
    return lag


def surprise(k: Tensor, m: Tensor, e: Tensor, log_m: Tensor) -> tuple[Tensor, ...]:
    """The deviance of a count k from a mean m, and their log-ratio.

        given e = -k + m
        given log_m = log(m)
        D = k*(log(k/m) - 1 + m/k)
        r = log(k/m)

    Derived in "Large parameters". Its weakest step is bounded.
    """
    dtype = k.dtype
    tiny = m < FLOOR[dtype]
    part = torch.where(tiny, 1.0, gate(tiny, m, False))
    part_2 = log_ratio(gate(tiny, k, False), part)
    r = torch.where(tiny, torch.log(gate(tiny, k)) - log_m, part_2)
    D = deviance(k, r, e)
    return D, r


def mismatch(k: Tensor, m: Tensor, e: Tensor, log_m: Tensor) -> tuple[Tensor, ...]:
    """The deviance of k from m, and their log-ratio to all its digits.

        given e = -k + m
        given log_m = log(m)
        D = k*(log(k/m) - 1 + m/k)
        r = log(k/m)

    Derived in "Large parameters". Its weakest step is bounded.
    """
    D, r = surprise(k, m, e, log_m)
    test = abs(e) < 0.3333333333333333 * k
    r_2 = torch.where(test, (gate(test, D) - gate(test, e)) / gate(test, k), r)
    return D, r_2


def gamma_kernel(a: Tensor, m: Tensor, e: Tensor, log_m: Tensor) -> tuple[Tensor, ...]:
    """The log-density of the Gamma distribution of shape a and rate 1 at m, and its slope in a.

        given e = -a + m + 1
        given log_m = log(m)
        T = -m + (a - 1)*log(m) - loggamma(a)
        slope = log(m) - polygamma(0, a)

    Derived in "Large parameters". Its weakest step is only checked numerically.
    """
    low = a < 2.0
    u = a - 1.0
    u_gated = gate(low, u)
    bend, lean = gamma_bend(u_gated)
    a_gated = gate(low, a)
    log_gamma = (bend + 0.42278433509846713 * u) - torch.log(a_gated)
    test = (log_m == -math.inf) & (u == 0.0)
    k = torch.where(low, 1.0, gate(low, u, False))
    m_gated = gate(low, m, False)
    part = torch.where(low, gate(low, m_gated) - 1.0, e)
    D, r = surprise(k, m_gated, part, gate(low, log_m, False))
    delta, epsilon = stirling(k)
    part_2 = gate(test, gate(low, log_m), False) * gate(test, u_gated, False)
    part_3 = -D - ((0.9189385332046728 + delta) + 0.5 * torch.log(k))
    part_4 = (-log_gamma - m) + torch.where(test, 0.0, part_2)
    T = torch.where(low, part_4, part_3)
    psi = (lean + u_gated / a_gated) - 0.5772156649015329
    slope = torch.where(low, log_m - psi, (epsilon - r) - 0.5 / k)
    return T, slope


def shortfall(u: Tensor, ratio: Tensor) -> Tensor:
    """u - log(1 + u).

        given ratio = u + 1
        phi = u - log(u + 1)

    Derived in "Large parameters". Its weakest step is bounded.
    """
    phi = deviance(u.new_full((), 1.0), -torch.log(ratio), u)
    return phi


def chord(a: Tensor, c: Tensor) -> Tensor:
    """a + 3/2 times the divided difference of Stirling's remainder at a + 1, a + 1 and c + 1.

        chord = (a + 3/2)*((2*a + 1)/(4*(a + 1)**2) + polygamma(1, a + 1)/2 - 1/(a + 1) if a == c
            else (-a + c - (-a + c)*(-(a + 1/2)/(a + 1) - log(a + 1) + polygamma(0, a + 1) + 1) + (a
            + 1/2)*log(a + 1) - (c + 1/2)*log(c + 1) - loggamma(a + 1) + loggamma(c + 1))/(-a +
            c)**2)

    Derived in "Large parameters". Its weakest step is only checked numerically.
    """
    v = 1.0 / (1.5 + c)
    z = 1.0 - 3.0 * v
    v_2 = 1.0 / (1.5 + a)
    z_2 = 1.0 - 3.0 * v_2
    part = fma(-1.480783340765091e-13, z_2, -5.145369946186311e-13)
    part_2 = fma(-1.480783340765091e-13, z_2, part)
    part_3 = fma(part, z_2, 1.2792224497334562e-14)
    part_4 = fma(part_2, z_2, part_3)
    part_5 = fma(part_3, z_2, 2.5348854848193073e-12)
    part_6 = fma(part_4, z_2, part_5)
    part_7 = fma(part_5, z_2, 5.019982539508933e-12)
    part_8 = fma(part_6, z_2, part_7)
    part_9 = fma(part_7, z_2, 4.927574893997936e-12)
    part_10 = fma(part_8, z_2, part_9)
    part_11 = fma(part_9, z_2, -2.9319034247103632e-12)
    part_12 = fma(part_10, z_2, part_11)
    part_13 = fma(part_11, z_2, -3.15810196551906e-11)
    part_14 = fma(part_12, z_2, part_13)
    part_15 = fma(part_13, z_2, -1.4825637526023076e-10)
    part_16 = fma(part_14, z_2, part_15)
    part_17 = fma(part_15, z_2, -1.541389943036704e-10)
    part_18 = fma(part_16, z_2, part_17)
    part_19 = fma(part_17, z_2, -6.522828076866287e-10)
    part_20 = fma(part_18, z_2, part_19)
    part_21 = fma(part_19, z_2, 4.754194642422139e-09)
    part_22 = fma(part_20, z_2, part_21)
    part_23 = fma(part_21, z_2, -9.162560215327322e-09)
    part_24 = fma(part_22, z_2, part_23)
    part_25 = fma(part_23, z_2, 1.0774426343707419e-07)
    part_26 = fma(part_24, z_2, part_25)
    part_27 = fma(part_25, z_2, -5.286956522769144e-07)
    part_28 = fma(part_26, z_2, part_27)
    part_29 = fma(part_27, z_2, 2.601619907223422e-06)
    part_30 = fma(part_28, z_2, part_29)
    part_31 = fma(part_29, z_2, -1.750698286602152e-05)
    part_32 = fma(part_30, z_2, part_31)
    part_33 = fma(part_31, z_2, 9.63262322012525e-05)
    part_34 = fma(part_32, z_2, part_33)
    part_35 = fma(part_33, z_2, -0.0005459233161518722)
    part_36 = fma(part_34, z_2, part_35)
    part_37 = fma(part_35, z_2, 0.003767032301207769)
    part_38 = fma(part_36, z_2, part_37)
    part_39 = fma(part_37, z_2, -0.024924989810149234)
    part_40 = fma(part_38, z_2, part_39)
    part_41 = fma(fma(fma(-1.480783340765091e-13, z, part_2), z, part_4), z, part_6)
    part_42 = fma(fma(fma(part_41, z, part_8), z, part_10), z, part_12)
    part_43 = fma(fma(fma(part_42, z, part_14), z, part_16), z, part_18)
    part_44 = fma(fma(fma(part_43, z, part_20), z, part_22), z, part_24)
    part_45 = fma(fma(fma(part_44, z, part_26), z, part_28), z, part_30)
    part_46 = fma(fma(fma(part_45, z, part_32), z, part_34), z, part_36)
    part_47 = fma(part_40, z_2, fma(part_39, z_2, 0.13982970735317068))
    chord_2 = fma(fma(fma(part_46, z, part_38), z, part_40), z, part_47) * (v_2 * v)
    return chord_2


def bregman(a: Tensor, c: Tensor, t: Tensor) -> tuple[Tensor, ...]:
    """For G(x) = log Gamma(x) - x log x + x: its height at c above its tangent at a, and the rise
    of its slope.

        given t = -a + c
        B = a*log(a) - a - c*log(c) + c - (-a + c)*(-log(a) + polygamma(0, a)) - loggamma(a) +
            loggamma(c)
        rise = log(a) - log(c) - polygamma(0, a) + polygamma(0, c)

    Derived in "Large parameters". Its weakest step is only checked numerically.
    """
    v = 1.0 / (1.5 + a)
    part = chord(a, c) * (t * v)
    part_2 = 1.0 + a
    u = t / part_2
    part_3 = 1.0 + c
    phi_u = shortfall(u, part_3 / part_2)
    w = t / part_3 / a
    phi_w = shortfall(w, c / part_3 / (a / part_2))
    B = (part * t + 0.5 * phi_u) + phi_w * part_3
    v_2 = 1.0 / (1.5 + c)
    rise = ((phi_w + 0.5 * u / part_3) + (part + chord(c, a) * (t * v_2))) + w / c
    return B, rise


def trigamma(x: Tensor) -> tuple[Tensor, ...]:
    """x trigamma(x) - 1, and x**2 times the second derivative of Stirling's remainder.

        excess = x*polygamma(1, x) - 1
        curvature = x**2*(polygamma(1, x) - 2/x + (2*x - 1)/(2*x**2))

    Derived in "Large parameters". Its weakest step is only checked numerically.
    """
    dtype = x.dtype
    v = 1.0 / (1.5 + x)
    part = v * x
    part_2 = 1.0 + x
    part_3 = part * part * (v * horner(1.0 - 3.0 * v, W_SERIES[dtype]))
    curvature = part_3 + 0.5 / (part_2 * part_2)
    excess = (0.5 + curvature) / x
    return excess, curvature


def chord_fall(a: Tensor, c: Tensor, b: Tensor, d: Tensor) -> Tensor:
    """How much that divided difference falls as a grows by b and c by d, times a + 3/2.

        fall = (a + 3/2)*(((2*a + 1)/(4*(a + 1)**2) + polygamma(1, a + 1)/2 - 1/(a + 1) if a == c
            else (-a + c - (-a + c)*(-(a + 1/2)/(a + 1) - log(a + 1) + polygamma(0, a + 1) + 1) + (a
            + 1/2)*log(a + 1) - (c + 1/2)*log(c + 1) - loggamma(a + 1) + loggamma(c + 1))/(-a +
            c)**2) - ((2*a + 2*b + 1)/(4*(a + b + 1)**2) + polygamma(1, a + b + 1)/2 - 1/(a + b + 1)
            if a + b == c + d else (-a - b + c + d + (a + b + 1/2)*log(a + b + 1) - (c + d +
            1/2)*log(c + d + 1) - (-a - b + c + d)*(-(a + b + 1/2)/(a + b + 1) - log(a + b + 1) +
            polygamma(0, a + b + 1) + 1) - loggamma(a + b + 1) + loggamma(c + d + 1))/(-a - b + c +
            d)**2))

    Derived in "Large parameters". Its weakest step is only checked numerically.
    """
    m = c + d
    v = 1.0 / (1.5 + m)
    n = a + b
    v_2 = 1.0 / (1.5 + n)
    v_3 = 1.0 / (1.5 + a)
    z = 1.0 - 3.0 * v_3
    z_2 = 1.0 - 3.0 * v
    part = fma(-1.480783340765091e-13, z_2, -5.145369946186311e-13)
    part_2 = fma(-1.480783340765091e-13, z, part)
    part_3 = fma(-1.480783340765091e-13, z, part_2)
    part_4 = fma(part, z_2, 1.2792224497334562e-14)
    part_5 = fma(part_2, z, part_4)
    part_6 = fma(part_3, z, part_5)
    part_7 = fma(part_4, z_2, 2.5348854848193073e-12)
    part_8 = fma(part_5, z, part_7)
    part_9 = fma(part_6, z, part_8)
    part_10 = fma(part_7, z_2, 5.019982539508933e-12)
    part_11 = fma(part_8, z, part_10)
    part_12 = fma(part_9, z, part_11)
    part_13 = fma(part_10, z_2, 4.927574893997936e-12)
    part_14 = fma(part_11, z, part_13)
    part_15 = fma(part_12, z, part_14)
    part_16 = fma(part_13, z_2, -2.9319034247103632e-12)
    part_17 = fma(part_14, z, part_16)
    part_18 = fma(part_15, z, part_17)
    part_19 = fma(part_16, z_2, -3.15810196551906e-11)
    part_20 = fma(part_17, z, part_19)
    part_21 = fma(part_18, z, part_20)
    part_22 = fma(part_19, z_2, -1.4825637526023076e-10)
    part_23 = fma(part_20, z, part_22)
    part_24 = fma(part_21, z, part_23)
    part_25 = fma(part_22, z_2, -1.541389943036704e-10)
    part_26 = fma(part_23, z, part_25)
    part_27 = fma(part_24, z, part_26)
    part_28 = fma(part_25, z_2, -6.522828076866287e-10)
    part_29 = fma(part_26, z, part_28)
    part_30 = fma(part_27, z, part_29)
    part_31 = fma(part_28, z_2, 4.754194642422139e-09)
    part_32 = fma(part_29, z, part_31)
    part_33 = fma(part_30, z, part_32)
    part_34 = fma(part_31, z_2, -9.162560215327322e-09)
    part_35 = fma(part_32, z, part_34)
    part_36 = fma(part_33, z, part_35)
    part_37 = fma(part_34, z_2, 1.0774426343707419e-07)
    part_38 = fma(part_35, z, part_37)
    part_39 = fma(part_36, z, part_38)
    part_40 = fma(part_37, z_2, -5.286956522769144e-07)
    part_41 = fma(part_38, z, part_40)
    part_42 = fma(part_39, z, part_41)
    part_43 = fma(part_40, z_2, 2.601619907223422e-06)
    part_44 = fma(part_41, z, part_43)
    part_45 = fma(part_42, z, part_44)
    part_46 = fma(part_43, z_2, -1.750698286602152e-05)
    part_47 = fma(part_44, z, part_46)
    part_48 = fma(part_45, z, part_47)
    part_49 = fma(part_46, z_2, 9.63262322012525e-05)
    part_50 = fma(part_47, z, part_49)
    part_51 = fma(part_48, z, part_50)
    part_52 = fma(part_49, z_2, -0.0005459233161518722)
    part_53 = fma(part_50, z, part_52)
    part_54 = fma(part_51, z, part_53)
    part_55 = fma(part_52, z_2, 0.003767032301207769)
    part_56 = fma(part_53, z, part_55)
    part_57 = fma(part_54, z, part_56)
    part_58 = fma(part_55, z_2, -0.024924989810149234)
    part_59 = fma(part_56, z, part_58)
    part_60 = fma(part_57, z, part_59)
    part_61 = fma(part_59, z, fma(part_58, z_2, 0.13982970735317068))
    part_62 = fma(part_60, z, part_61)
    z_3 = 1.0 - 3.0 * v_2
    part_63 = fma(-1.480783340765091e-13, z_3, part_2)
    part_64 = fma(part_63, z_3, part_5)
    part_65 = fma(part_64, z_3, part_8)
    part_66 = fma(part_65, z_3, part_11)
    part_67 = fma(part_66, z_3, part_14)
    part_68 = fma(part_67, z_3, part_17)
    part_69 = fma(part_68, z_3, part_20)
    part_70 = fma(part_69, z_3, part_23)
    part_71 = fma(part_70, z_3, part_26)
    part_72 = fma(part_71, z_3, part_29)
    part_73 = fma(part_72, z_3, part_32)
    part_74 = fma(part_73, z_3, part_35)
    part_75 = fma(part_74, z_3, part_38)
    part_76 = fma(part_75, z_3, part_41)
    part_77 = fma(part_76, z_3, part_44)
    part_78 = fma(part_77, z_3, part_47)
    part_79 = fma(part_78, z_3, part_50)
    part_80 = fma(part_79, z_3, part_53)
    part_81 = fma(part_80, z_3, part_56)
    part_82 = fma(part_81, z_3, part_59)
    v_4 = 1.0 / (1.5 + c)
    z_4 = 1.0 - 3.0 * v_4
    part_83 = fma(fma(-1.480783340765091e-13, z_3, part_3), z_3, part_6)
    part_84 = fma(fma(fma(part_83, z_3, part_9), z_3, part_12), z_3, part_15)
    part_85 = fma(fma(fma(part_84, z_3, part_18), z_3, part_21), z_3, part_24)
    part_86 = fma(fma(fma(part_85, z_3, part_27), z_3, part_30), z_3, part_33)
    part_87 = fma(fma(fma(part_86, z_3, part_36), z_3, part_39), z_3, part_42)
    part_88 = fma(fma(fma(part_87, z_3, part_45), z_3, part_48), z_3, part_51)
    part_89 = 3.0 * fma(fma(fma(part_88, z_3, part_54), z_3, part_57), z_3, part_60)
    part_90 = fma(fma(-1.480783340765091e-13, z_3, part_63), z_3, part_64)
    part_91 = fma(fma(fma(part_90, z_3, part_65), z_3, part_66), z_3, part_67)
    part_92 = fma(fma(fma(part_91, z_3, part_68), z_3, part_69), z_3, part_70)
    part_93 = fma(fma(fma(part_92, z_3, part_71), z_3, part_72), z_3, part_73)
    part_94 = fma(fma(fma(part_93, z_3, part_74), z_3, part_75), z_3, part_76)
    part_95 = fma(fma(fma(part_94, z_3, part_77), z_3, part_78), z_3, part_79)
    part_96 = 3.0 * fma(fma(fma(part_95, z_3, part_80), z_3, part_81), z_3, part_82)
    part_97 = v_2 * (fma(part_82, z_3, part_61) - part_96 * v_2)
    part_98 = fma(fma(-1.480783340765091e-13, z_4, part_3), z_4, part_6)
    part_99 = fma(fma(fma(part_98, z_4, part_9), z_4, part_12), z_4, part_15)
    part_100 = fma(fma(fma(part_99, z_4, part_18), z_4, part_21), z_4, part_24)
    part_101 = fma(fma(fma(part_100, z_4, part_27), z_4, part_30), z_4, part_33)
    part_102 = fma(fma(fma(part_101, z_4, part_36), z_4, part_39), z_4, part_42)
    part_103 = fma(fma(fma(part_102, z_4, part_45), z_4, part_48), z_4, part_51)
    part_104 = 3.0 * fma(fma(fma(part_103, z_4, part_54), z_4, part_57), z_4, part_60)
    part_105 = v * (b * v_2) * (v_3 * (part_62 - part_89 * v_2) + part_97)
    fall = part_105 + (part_62 - part_104 * v_4) * (d * v) * (v_3 * v_4)
    return fall


from ._moved import forwarding  # noqa: E402

__getattr__ = forwarding("large")
