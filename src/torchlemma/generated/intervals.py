# Generated from notebooks/intervals.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "Intervals, mixtures and transforms"."""

import math

import torch
from torch import Tensor

from ._prelude import Elements, gate, operands, row_max, row_sum

SLIGHT = {
    torch.float32: 9.313225746154785e-10,
    torch.float64: 8.673617379884035e-19,
}
EPS = {
    torch.float32: 1.1920928955078125e-07,
    torch.float64: 2.220446049250313e-16,
}
MOST = {
    torch.float32: 80.0,
    torch.float64: 700.0,
}


def log_difference(u: Elements, v: Elements) -> Tensor:
    """The logarithm of a difference, from the logarithms of its terms.

        f = log(exp(u) - exp(v))

    Derived in "Intervals, mixtures and transforms".
    """
    u, v = operands((u, v))
    empty = u <= v
    d = gate(empty, v, False) - gate(empty, u, False)
    rest = torch.exp(d)
    test = rest < 0.5
    share = -torch.expm1(gate(test, d, False))
    part = u + torch.where(test, torch.log1p(-gate(test, rest)), torch.log(share))
    return torch.where(empty, -math.inf, part)


def log_difference_grad(
    u: Elements,
    v: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `log_difference` in u, v. Each is None if it is not needed.

        f = log(exp(u) - exp(v))

    Derived in "Intervals, mixtures and transforms".
    """
    u, v = operands((u, v))
    grad_u: Tensor | None = None
    grad_v: Tensor | None = None
    empty = u <= v
    d = gate(empty, v, False) - gate(empty, u, False)
    share = -torch.expm1(d)
    if needs[0]:
        grad_u = torch.where(empty, 0.0, 1.0 / share)
    if needs[1]:
        rest = torch.exp(d)
        grad_v = torch.where(empty, 0.0, -rest / share)
    return grad_u, grad_v


def log_sum(u: Elements, v: Elements) -> Tensor:
    """The logarithm of a sum, from the logarithms of its terms.

        f = log(exp(u) + exp(v))

    Derived in "Intervals, mixtures and transforms".
    """
    u, v = operands((u, v))
    none = (u == -math.inf) & (v == -math.inf)
    test = u < v
    u_gated = gate(none, u, False)
    v_gated = gate(none, v, False)
    part = gate(test, v_gated, False) - gate(test, u_gated, False)
    part_2 = torch.where(test, gate(test, u_gated) - gate(test, v_gated), part)
    lesser = torch.exp(part_2)
    part_3 = torch.where(test, v, u) + torch.log1p(lesser)
    return torch.where(none, -math.inf, part_3)


def log_sum_grad(
    u: Elements,
    v: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `log_sum` in u, v. Each is None if it is not needed.

        f = log(exp(u) + exp(v))

    Derived in "Intervals, mixtures and transforms".
    """
    u, v = operands((u, v))
    grad_u: Tensor | None = None
    grad_v: Tensor | None = None
    none = (u == -math.inf) & (v == -math.inf)
    test = u < v
    u_gated = gate(none, u, False)
    v_gated = gate(none, v, False)
    part = gate(test, v_gated, False) - gate(test, u_gated, False)
    part_2 = torch.where(test, gate(test, u_gated) - gate(test, v_gated), part)
    lesser = torch.exp(part_2)
    part_3 = 1.0 + lesser
    if needs[0]:
        grad_u = torch.where(none, 0.0, torch.where(test, lesser, 1.0) / part_3)
    if needs[1]:
        grad_v = torch.where(none, 0.0, torch.where(test, 1.0, lesser) / part_3)
    return grad_u, grad_v


def log_average(log_weight: Elements, log_share: Elements) -> Tensor:
    """The logarithm of a weighted mean of probabilities, from all their logarithms.

        f = log(sum(exp(log_share + log_weight))/sum(exp(log_weight)))

    Derived in "Intervals, mixtures and transforms".
    """
    log_weight, log_share = operands((log_weight, log_share))
    part = torch.exp(log_weight)
    part_2 = row_sum(part)
    weight = part / part_2
    lack = row_sum(weight * torch.expm1(log_share))
    test = lack > -0.5
    part_3 = gate(test, log_share, False) + gate(test, log_weight, False)
    part_4 = row_max(part_3)
    nothing = part_4 == -math.inf
    peak = torch.where(nothing, 0.0, part_4).detach()
    part_5 = torch.exp(part_3 - peak)
    part_6 = peak + torch.log(row_sum(part_5) / gate(test, part_2, False))
    value = torch.where(test, torch.log1p(gate(test, lack)), part_6)
    return value.squeeze(-1)


def log_average_grad(
    log_weight: Elements,
    log_share: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `log_average` in log_weight, log_share. Each is None if it is not needed.

        f = log(sum(exp(log_share + log_weight))/sum(exp(log_weight)))

    Derived in "Intervals, mixtures and transforms".
    """
    log_weight, log_share = operands((log_weight, log_share))
    grad_log_weight: Tensor | None = None
    grad_log_share: Tensor | None = None
    part = log_share + log_weight
    part_2 = row_max(part)
    nothing = part_2 == -math.inf
    peak = torch.where(nothing, 0.0, part_2).detach()
    part_3 = torch.exp(gate(nothing, part, False) - peak)
    part_4 = row_sum(part_3)
    blame = part_3 / part_4
    if needs[0]:
        log_share_gated = gate(nothing, log_share, False)
        part_5 = torch.exp(gate(nothing, log_weight, False))
        part_6 = row_sum(part_5)
        weight = part_5 / part_6
        lack = row_sum(weight * torch.expm1(log_share_gated))
        test = lack > -0.5
        part_7 = peak + torch.log(gate(test, part_4, False) / gate(test, part_6, False))
        value = torch.where(test, torch.log1p(gate(test, lack)), part_7)
        excess = log_share_gated - value
        test_2 = excess < 1.0
        part_8 = gate(test_2, weight) * torch.expm1(gate(test_2, excess))
        grad_log_weight = torch.where(nothing, 0.0, torch.where(test_2, part_8, blame - weight))
    if needs[1]:
        grad_log_share = torch.where(nothing, 0.0, blame)
    return grad_log_weight, grad_log_share


def gauss_4(i: Tensor) -> tuple[Tensor, ...]:
    """Root i of Legendre's polynomial of degree 4, and its weight.

        root = (-1 if 2*i < 4 else 1)*(424976304481070331/1250000000000000000 if (3/2 - i if i - 3/2
            < 0 else i - 3/2) < 1 else 43056815579702628761/50000000000000000000)
        weight = (32607257743127307131/100000000000000000000 if (3/2 - i if i - 3/2 < 0 else i -
            3/2) < 1 else 17392742256872692869/100000000000000000000)

    Derived in "Intervals, mixtures and transforms".
    """
    rank = abs(i - 1.5)
    test = rank < 1.0
    part = torch.where(test, i.new_full((), 0.33998104358485626), 0.8611363115940526)
    root = torch.where(2.0 * i < 4.0, i.new_full((), -1.0), 1.0) * part
    weight = torch.where(test, i.new_full((), 0.32607257743127305), 0.17392742256872692)
    return root, weight


def gauss_16(i: Tensor) -> tuple[Tensor, ...]:
    """Root i of Legendre's polynomial of degree 16, and its weight.

        root = (-1 if 2*i < 16 else 1)*(9501250983763744019/100000000000000000000 if (15/2 - i if i
            - 15/2 < 0 else i - 15/2) < 1 else (28160355077925891323/100000000000000000000 if (15/2
            - i if i - 15/2 < 0 else i - 15/2) < 2 else (22900838882861369317/50000000000000000000
            if (15/2 - i if i - 15/2 < 0 else i - 15/2) < 3 else
            (12357524888052874969/20000000000000000000 if (15/2 - i if i - 15/2 < 0 else i - 15/2) <
            4 else (7554044083550030339/10000000000000000000 if (15/2 - i if i - 15/2 < 0 else i -
            15/2) < 5 else (21640780059695793597/25000000000000000000 if (15/2 - i if i - 15/2 < 0
            else i - 15/2) < 6 else (11807187788415407201/12500000000000000000 if (15/2 - i if i -
            15/2 < 0 else i - 15/2) < 7 else 4947004674958249663/5000000000000000000)))))))
        weight = (4736265261376712407/50000000000000000000 if (15/2 - i if i - 15/2 < 0 else i -
            15/2) < 1 else (9130170752246179443/100000000000000000000 if (15/2 - i if i - 15/2 < 0
            else i - 15/2) < 2 else (8457825969750126909/100000000000000000000 if (15/2 - i if i -
            15/2 < 0 else i - 15/2) < 3 else (1869949860207209151/25000000000000000000 if (15/2 - i
            if i - 15/2 < 0 else i - 15/2) < 4 else (6231448562776693603/100000000000000000000 if
            (15/2 - i if i - 15/2 < 0 else i - 15/2) < 5 else
            (118948139603115981/2500000000000000000 if (15/2 - i if i - 15/2 < 0 else i - 15/2) < 6
            else (3112676196932394643/100000000000000000000 if (15/2 - i if i - 15/2 < 0 else i -
            15/2) < 7 else 1357622970587704743/100000000000000000000)))))))

    Derived in "Intervals, mixtures and transforms".
    """
    rank = abs(i - 7.5)
    test = rank < 1.0
    test_2 = rank < 2.0
    test_3 = rank < 3.0
    test_4 = rank < 4.0
    test_5 = rank < 5.0
    test_6 = rank < 6.0
    test_7 = rank < 7.0
    part = torch.where(test_7, i.new_full((), 0.9445750230732326), 0.9894009349916499)
    part_2 = torch.where(test_6, 0.8656312023878318, part)
    part_3 = torch.where(test_5, 0.755404408355003, part_2)
    part_4 = torch.where(test_4, 0.6178762444026438, part_3)
    part_5 = torch.where(test_3, 0.45801677765722737, part_4)
    part_6 = torch.where(test_2, 0.2816035507792589, part_5)
    part_7 = torch.where(2.0 * i < 16.0, i.new_full((), -1.0), 1.0)
    root = part_7 * torch.where(test, 0.09501250983763744, part_6)
    part_8 = torch.where(test_7, i.new_full((), 0.031126761969323947), 0.013576229705877048)
    part_9 = torch.where(test_6, 0.04757925584124639, part_8)
    part_10 = torch.where(test_5, 0.06231448562776694, part_9)
    part_11 = torch.where(test_4, 0.07479799440828837, part_10)
    part_12 = torch.where(test_3, 0.08457825969750127, part_11)
    part_13 = torch.where(test_2, 0.09130170752246179, part_12)
    weight = torch.where(test, 0.09472530522753425, part_13)
    return root, weight


def counts_4(i: Tensor, root: Tensor, weight: Tensor, a: Tensor, n: Tensor) -> tuple[Tensor, ...]:
    """Nodes and weights for a sum over the n counts after a, and their relative span.

        x = a + ((i + 1 if i < n else n) if n < 9/2 else n*(root + 1)/2 + 1/2)
        weight = ((1 if i < n else 0) if n < 9/2 else n*weight*(1 - 5*(3*root**2/2 - 1/2)/(2*n**2)))
        span = (-oo if n < 9/2 else n/((-a if a < 0 else a) + 1))

    Derived in "Intervals, mixtures and transforms".
    """
    few = n < 4.5
    used = i < n
    n_gated = gate(few, n, False)
    part = 0.5 + 0.5 * n_gated * (1.0 + root)
    x = a + torch.where(few, torch.where(used, 1.0 + i, n), part)
    h = 1.0 / (n_gated * n_gated)
    P = 1.5 * (root * root) - 0.5
    part_2 = n_gated * weight * (1.0 + 5.0 * (-0.5 * h) * P)
    weight_2 = torch.where(few, torch.where(used, i.new_full((), 1.0), 0.0), part_2)
    span = torch.where(few, -math.inf, n_gated / (1.0 + abs(gate(few, a, False))))
    return x, weight_2, span


def counts_16(i: Tensor, root: Tensor, weight: Tensor, a: Tensor, n: Tensor) -> tuple[Tensor, ...]:
    """Nodes and weights for a sum over the n counts after a, and their relative span.

        x = a + ((i + 1 if i < n else n) if n < 33/2 else n*(root + 1)/2 + 1/2)
        weight = ((1 if i < n else 0) if n < 33/2 else n*weight*(1 + 29*(-35/2 + (10829/3 +
            (-1431859/8 + (52794027/16 + (-19000076095/768 + (52540748165/768 -
            95840228925/(2048*n**2))/n**2)/n**2)/n**2)/n**2)/n**2)*(1287*root**2/2048 -
            1001*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/1024 +
            1573*root*(-4*root*(3*root**2/2 - 1/2)/3 + 9*root*(-9*root**2/8 +
            7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/5 + 8*root/15)/1280 -
            1287*root*(8*root*(3*root**2/2 - 1/2)/7 - 54*root*(-9*root**2/8 +
            7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/35 + 13*root*(15*root**2/16 -
            35*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/24 + 11*root*(-4*root*(3*root**2/2 -
            1/2)/3 + 9*root*(-9*root**2/8 + 7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 +
            3/8)/5 + 8*root/15)/6 - 5/16)/7 - 16*root/35)/896 + 2717*root*(-64*root*(3*root**2/2 -
            1/2)/63 + 48*root*(-9*root**2/8 + 7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 +
            3/8)/35 - 104*root*(15*root**2/16 - 35*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/24
            + 11*root*(-4*root*(3*root**2/2 - 1/2)/3 + 9*root*(-9*root**2/8 +
            7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/5 + 8*root/15)/6 - 5/16)/63 +
            17*root*(-105*root**2/128 + 245*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/192 -
            77*root*(-4*root*(3*root**2/2 - 1/2)/3 + 9*root*(-9*root**2/8 +
            7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/5 + 8*root/15)/48 +
            15*root*(8*root*(3*root**2/2 - 1/2)/7 - 54*root*(-9*root**2/8 +
            7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/35 + 13*root*(15*root**2/16 -
            35*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/24 + 11*root*(-4*root*(3*root**2/2 -
            1/2)/3 + 9*root*(-9*root**2/8 + 7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 +
            3/8)/5 + 8*root/15)/6 - 5/16)/7 - 16*root/35)/8 + 35/128)/9 + 128*root/315)/1680 -
            299*root*(640*root*(3*root**2/2 - 1/2)/693 - 96*root*(-9*root**2/8 +
            7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/77 + 1040*root*(15*root**2/16
            - 35*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/24 + 11*root*(-4*root*(3*root**2/2 -
            1/2)/3 + 9*root*(-9*root**2/8 + 7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 +
            3/8)/5 + 8*root/15)/6 - 5/16)/693 - 170*root*(-105*root**2/128 +
            245*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/192 - 77*root*(-4*root*(3*root**2/2 -
            1/2)/3 + 9*root*(-9*root**2/8 + 7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 +
            3/8)/5 + 8*root/15)/48 + 15*root*(8*root*(3*root**2/2 - 1/2)/7 - 54*root*(-9*root**2/8 +
            7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/35 + 13*root*(15*root**2/16 -
            35*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/24 + 11*root*(-4*root*(3*root**2/2 -
            1/2)/3 + 9*root*(-9*root**2/8 + 7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 +
            3/8)/5 + 8*root/15)/6 - 5/16)/7 - 16*root/35)/8 + 35/128)/99 + 21*root*(189*root**2/256
            - 147*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/128 +
            231*root*(-4*root*(3*root**2/2 - 1/2)/3 + 9*root*(-9*root**2/8 +
            7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/5 + 8*root/15)/160 -
            27*root*(8*root*(3*root**2/2 - 1/2)/7 - 54*root*(-9*root**2/8 +
            7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/35 + 13*root*(15*root**2/16 -
            35*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/24 + 11*root*(-4*root*(3*root**2/2 -
            1/2)/3 + 9*root*(-9*root**2/8 + 7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 +
            3/8)/5 + 8*root/15)/6 - 5/16)/7 - 16*root/35)/16 + 19*root*(-64*root*(3*root**2/2 -
            1/2)/63 + 48*root*(-9*root**2/8 + 7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 +
            3/8)/35 - 104*root*(15*root**2/16 - 35*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/24
            + 11*root*(-4*root*(3*root**2/2 - 1/2)/3 + 9*root*(-9*root**2/8 +
            7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/5 + 8*root/15)/6 - 5/16)/63 +
            17*root*(-105*root**2/128 + 245*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/192 -
            77*root*(-4*root*(3*root**2/2 - 1/2)/3 + 9*root*(-9*root**2/8 +
            7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/5 + 8*root/15)/48 +
            15*root*(8*root*(3*root**2/2 - 1/2)/7 - 54*root*(-9*root**2/8 +
            7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/35 + 13*root*(15*root**2/16 -
            35*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/24 + 11*root*(-4*root*(3*root**2/2 -
            1/2)/3 + 9*root*(-9*root**2/8 + 7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 +
            3/8)/5 + 8*root/15)/6 - 5/16)/7 - 16*root/35)/8 + 35/128)/9 + 128*root/315)/10 -
            63/256)/11 - 256*root/693)/168 + 27*root*(-2560*root*(3*root**2/2 - 1/2)/3003 +
            1152*root*(-9*root**2/8 + 7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/1001
            - 320*root*(15*root**2/16 - 35*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/24 +
            11*root*(-4*root*(3*root**2/2 - 1/2)/3 + 9*root*(-9*root**2/8 +
            7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/5 + 8*root/15)/6 - 5/16)/231 +
            680*root*(-105*root**2/128 + 245*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/192 -
            77*root*(-4*root*(3*root**2/2 - 1/2)/3 + 9*root*(-9*root**2/8 +
            7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/5 + 8*root/15)/48 +
            15*root*(8*root*(3*root**2/2 - 1/2)/7 - 54*root*(-9*root**2/8 +
            7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/35 + 13*root*(15*root**2/16 -
            35*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/24 + 11*root*(-4*root*(3*root**2/2 -
            1/2)/3 + 9*root*(-9*root**2/8 + 7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 +
            3/8)/5 + 8*root/15)/6 - 5/16)/7 - 16*root/35)/8 + 35/128)/429 -
            252*root*(189*root**2/256 - 147*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/128 +
            231*root*(-4*root*(3*root**2/2 - 1/2)/3 + 9*root*(-9*root**2/8 +
            7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/5 + 8*root/15)/160 -
            27*root*(8*root*(3*root**2/2 - 1/2)/7 - 54*root*(-9*root**2/8 +
            7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/35 + 13*root*(15*root**2/16 -
            35*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/24 + 11*root*(-4*root*(3*root**2/2 -
            1/2)/3 + 9*root*(-9*root**2/8 + 7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 +
            3/8)/5 + 8*root/15)/6 - 5/16)/7 - 16*root/35)/16 + 19*root*(-64*root*(3*root**2/2 -
            1/2)/63 + 48*root*(-9*root**2/8 + 7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 +
            3/8)/35 - 104*root*(15*root**2/16 - 35*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/24
            + 11*root*(-4*root*(3*root**2/2 - 1/2)/3 + 9*root*(-9*root**2/8 +
            7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/5 + 8*root/15)/6 - 5/16)/63 +
            17*root*(-105*root**2/128 + 245*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/192 -
            77*root*(-4*root*(3*root**2/2 - 1/2)/3 + 9*root*(-9*root**2/8 +
            7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/5 + 8*root/15)/48 +
            15*root*(8*root*(3*root**2/2 - 1/2)/7 - 54*root*(-9*root**2/8 +
            7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/35 + 13*root*(15*root**2/16 -
            35*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/24 + 11*root*(-4*root*(3*root**2/2 -
            1/2)/3 + 9*root*(-9*root**2/8 + 7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 +
            3/8)/5 + 8*root/15)/6 - 5/16)/7 - 16*root/35)/8 + 35/128)/9 + 128*root/315)/10 -
            63/256)/143 + 25*root*(-693*root**2/1024 + 539*root*(5*root*(3*root**2/2 - 1/2)/3 -
            2*root/3)/512 - 847*root*(-4*root*(3*root**2/2 - 1/2)/3 + 9*root*(-9*root**2/8 +
            7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/5 + 8*root/15)/640 +
            99*root*(8*root*(3*root**2/2 - 1/2)/7 - 54*root*(-9*root**2/8 +
            7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/35 + 13*root*(15*root**2/16 -
            35*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/24 + 11*root*(-4*root*(3*root**2/2 -
            1/2)/3 + 9*root*(-9*root**2/8 + 7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 +
            3/8)/5 + 8*root/15)/6 - 5/16)/7 - 16*root/35)/64 - 209*root*(-64*root*(3*root**2/2 -
            1/2)/63 + 48*root*(-9*root**2/8 + 7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 +
            3/8)/35 - 104*root*(15*root**2/16 - 35*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/24
            + 11*root*(-4*root*(3*root**2/2 - 1/2)/3 + 9*root*(-9*root**2/8 +
            7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/5 + 8*root/15)/6 - 5/16)/63 +
            17*root*(-105*root**2/128 + 245*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/192 -
            77*root*(-4*root*(3*root**2/2 - 1/2)/3 + 9*root*(-9*root**2/8 +
            7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/5 + 8*root/15)/48 +
            15*root*(8*root*(3*root**2/2 - 1/2)/7 - 54*root*(-9*root**2/8 +
            7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/35 + 13*root*(15*root**2/16 -
            35*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/24 + 11*root*(-4*root*(3*root**2/2 -
            1/2)/3 + 9*root*(-9*root**2/8 + 7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 +
            3/8)/5 + 8*root/15)/6 - 5/16)/7 - 16*root/35)/8 + 35/128)/9 + 128*root/315)/120 +
            23*root*(640*root*(3*root**2/2 - 1/2)/693 - 96*root*(-9*root**2/8 +
            7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/77 + 1040*root*(15*root**2/16
            - 35*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/24 + 11*root*(-4*root*(3*root**2/2 -
            1/2)/3 + 9*root*(-9*root**2/8 + 7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 +
            3/8)/5 + 8*root/15)/6 - 5/16)/693 - 170*root*(-105*root**2/128 +
            245*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/192 - 77*root*(-4*root*(3*root**2/2 -
            1/2)/3 + 9*root*(-9*root**2/8 + 7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 +
            3/8)/5 + 8*root/15)/48 + 15*root*(8*root*(3*root**2/2 - 1/2)/7 - 54*root*(-9*root**2/8 +
            7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/35 + 13*root*(15*root**2/16 -
            35*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/24 + 11*root*(-4*root*(3*root**2/2 -
            1/2)/3 + 9*root*(-9*root**2/8 + 7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 +
            3/8)/5 + 8*root/15)/6 - 5/16)/7 - 16*root/35)/8 + 35/128)/99 + 21*root*(189*root**2/256
            - 147*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/128 +
            231*root*(-4*root*(3*root**2/2 - 1/2)/3 + 9*root*(-9*root**2/8 +
            7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/5 + 8*root/15)/160 -
            27*root*(8*root*(3*root**2/2 - 1/2)/7 - 54*root*(-9*root**2/8 +
            7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/35 + 13*root*(15*root**2/16 -
            35*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/24 + 11*root*(-4*root*(3*root**2/2 -
            1/2)/3 + 9*root*(-9*root**2/8 + 7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 +
            3/8)/5 + 8*root/15)/6 - 5/16)/7 - 16*root/35)/16 + 19*root*(-64*root*(3*root**2/2 -
            1/2)/63 + 48*root*(-9*root**2/8 + 7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 +
            3/8)/35 - 104*root*(15*root**2/16 - 35*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/24
            + 11*root*(-4*root*(3*root**2/2 - 1/2)/3 + 9*root*(-9*root**2/8 +
            7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/5 + 8*root/15)/6 - 5/16)/63 +
            17*root*(-105*root**2/128 + 245*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/192 -
            77*root*(-4*root*(3*root**2/2 - 1/2)/3 + 9*root*(-9*root**2/8 +
            7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/5 + 8*root/15)/48 +
            15*root*(8*root*(3*root**2/2 - 1/2)/7 - 54*root*(-9*root**2/8 +
            7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/35 + 13*root*(15*root**2/16 -
            35*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/24 + 11*root*(-4*root*(3*root**2/2 -
            1/2)/3 + 9*root*(-9*root**2/8 + 7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 +
            3/8)/5 + 8*root/15)/6 - 5/16)/7 - 16*root/35)/8 + 35/128)/9 + 128*root/315)/10 -
            63/256)/11 - 256*root/693)/12 + 231/1024)/13 + 1024*root/3003)/14 - 429/2048)/n**2 +
            25*(-13 + (35035/24 + (-75361/2 + (52794027/160 + (-375495575/384 +
            10508149633/(15360*n**2))/n**2)/n**2)/n**2)/n**2)*(-693*root**2/1024 +
            539*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/512 - 847*root*(-4*root*(3*root**2/2
            - 1/2)/3 + 9*root*(-9*root**2/8 + 7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 +
            3/8)/5 + 8*root/15)/640 + 99*root*(8*root*(3*root**2/2 - 1/2)/7 - 54*root*(-9*root**2/8
            + 7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/35 + 13*root*(15*root**2/16
            - 35*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/24 + 11*root*(-4*root*(3*root**2/2 -
            1/2)/3 + 9*root*(-9*root**2/8 + 7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 +
            3/8)/5 + 8*root/15)/6 - 5/16)/7 - 16*root/35)/64 - 209*root*(-64*root*(3*root**2/2 -
            1/2)/63 + 48*root*(-9*root**2/8 + 7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 +
            3/8)/35 - 104*root*(15*root**2/16 - 35*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/24
            + 11*root*(-4*root*(3*root**2/2 - 1/2)/3 + 9*root*(-9*root**2/8 +
            7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/5 + 8*root/15)/6 - 5/16)/63 +
            17*root*(-105*root**2/128 + 245*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/192 -
            77*root*(-4*root*(3*root**2/2 - 1/2)/3 + 9*root*(-9*root**2/8 +
            7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/5 + 8*root/15)/48 +
            15*root*(8*root*(3*root**2/2 - 1/2)/7 - 54*root*(-9*root**2/8 +
            7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/35 + 13*root*(15*root**2/16 -
            35*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/24 + 11*root*(-4*root*(3*root**2/2 -
            1/2)/3 + 9*root*(-9*root**2/8 + 7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 +
            3/8)/5 + 8*root/15)/6 - 5/16)/7 - 16*root/35)/8 + 35/128)/9 + 128*root/315)/120 +
            23*root*(640*root*(3*root**2/2 - 1/2)/693 - 96*root*(-9*root**2/8 +
            7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/77 + 1040*root*(15*root**2/16
            - 35*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/24 + 11*root*(-4*root*(3*root**2/2 -
            1/2)/3 + 9*root*(-9*root**2/8 + 7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 +
            3/8)/5 + 8*root/15)/6 - 5/16)/693 - 170*root*(-105*root**2/128 +
            245*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/192 - 77*root*(-4*root*(3*root**2/2 -
            1/2)/3 + 9*root*(-9*root**2/8 + 7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 +
            3/8)/5 + 8*root/15)/48 + 15*root*(8*root*(3*root**2/2 - 1/2)/7 - 54*root*(-9*root**2/8 +
            7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/35 + 13*root*(15*root**2/16 -
            35*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/24 + 11*root*(-4*root*(3*root**2/2 -
            1/2)/3 + 9*root*(-9*root**2/8 + 7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 +
            3/8)/5 + 8*root/15)/6 - 5/16)/7 - 16*root/35)/8 + 35/128)/99 + 21*root*(189*root**2/256
            - 147*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/128 +
            231*root*(-4*root*(3*root**2/2 - 1/2)/3 + 9*root*(-9*root**2/8 +
            7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/5 + 8*root/15)/160 -
            27*root*(8*root*(3*root**2/2 - 1/2)/7 - 54*root*(-9*root**2/8 +
            7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/35 + 13*root*(15*root**2/16 -
            35*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/24 + 11*root*(-4*root*(3*root**2/2 -
            1/2)/3 + 9*root*(-9*root**2/8 + 7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 +
            3/8)/5 + 8*root/15)/6 - 5/16)/7 - 16*root/35)/16 + 19*root*(-64*root*(3*root**2/2 -
            1/2)/63 + 48*root*(-9*root**2/8 + 7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 +
            3/8)/35 - 104*root*(15*root**2/16 - 35*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/24
            + 11*root*(-4*root*(3*root**2/2 - 1/2)/3 + 9*root*(-9*root**2/8 +
            7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/5 + 8*root/15)/6 - 5/16)/63 +
            17*root*(-105*root**2/128 + 245*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/192 -
            77*root*(-4*root*(3*root**2/2 - 1/2)/3 + 9*root*(-9*root**2/8 +
            7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/5 + 8*root/15)/48 +
            15*root*(8*root*(3*root**2/2 - 1/2)/7 - 54*root*(-9*root**2/8 +
            7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/35 + 13*root*(15*root**2/16 -
            35*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/24 + 11*root*(-4*root*(3*root**2/2 -
            1/2)/3 + 9*root*(-9*root**2/8 + 7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 +
            3/8)/5 + 8*root/15)/6 - 5/16)/7 - 16*root/35)/8 + 35/128)/9 + 128*root/315)/10 -
            63/256)/11 - 256*root/693)/12 + 231/1024)/n**2 + 21*(-55/6 + (1001/2 + (-93093/16 +
            (308737/16 - 10728445/(768*n**2))/n**2)/n**2)/n**2)*(189*root**2/256 -
            147*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/128 + 231*root*(-4*root*(3*root**2/2
            - 1/2)/3 + 9*root*(-9*root**2/8 + 7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 +
            3/8)/5 + 8*root/15)/160 - 27*root*(8*root*(3*root**2/2 - 1/2)/7 - 54*root*(-9*root**2/8
            + 7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/35 + 13*root*(15*root**2/16
            - 35*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/24 + 11*root*(-4*root*(3*root**2/2 -
            1/2)/3 + 9*root*(-9*root**2/8 + 7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 +
            3/8)/5 + 8*root/15)/6 - 5/16)/7 - 16*root/35)/16 + 19*root*(-64*root*(3*root**2/2 -
            1/2)/63 + 48*root*(-9*root**2/8 + 7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 +
            3/8)/35 - 104*root*(15*root**2/16 - 35*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/24
            + 11*root*(-4*root*(3*root**2/2 - 1/2)/3 + 9*root*(-9*root**2/8 +
            7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/5 + 8*root/15)/6 - 5/16)/63 +
            17*root*(-105*root**2/128 + 245*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/192 -
            77*root*(-4*root*(3*root**2/2 - 1/2)/3 + 9*root*(-9*root**2/8 +
            7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/5 + 8*root/15)/48 +
            15*root*(8*root*(3*root**2/2 - 1/2)/7 - 54*root*(-9*root**2/8 +
            7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/35 + 13*root*(15*root**2/16 -
            35*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/24 + 11*root*(-4*root*(3*root**2/2 -
            1/2)/3 + 9*root*(-9*root**2/8 + 7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 +
            3/8)/5 + 8*root/15)/6 - 5/16)/7 - 16*root/35)/8 + 35/128)/9 + 128*root/315)/10 -
            63/256)/n**2 + 17*(-6 + (539/4 + (-4433/8 +
            54483/(128*n**2))/n**2)/n**2)*(-105*root**2/128 + 245*root*(5*root*(3*root**2/2 - 1/2)/3
            - 2*root/3)/192 - 77*root*(-4*root*(3*root**2/2 - 1/2)/3 + 9*root*(-9*root**2/8 +
            7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/5 + 8*root/15)/48 +
            15*root*(8*root*(3*root**2/2 - 1/2)/7 - 54*root*(-9*root**2/8 +
            7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/35 + 13*root*(15*root**2/16 -
            35*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/24 + 11*root*(-4*root*(3*root**2/2 -
            1/2)/3 + 9*root*(-9*root**2/8 + 7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 +
            3/8)/5 + 8*root/15)/6 - 5/16)/7 - 16*root/35)/8 + 35/128)/n**2 + 13*(-7/2 + (49/2 -
            341/(16*n**2))/n**2)*(15*root**2/16 - 35*root*(5*root*(3*root**2/2 - 1/2)/3 -
            2*root/3)/24 + 11*root*(-4*root*(3*root**2/2 - 1/2)/3 + 9*root*(-9*root**2/8 +
            7*root*(5*root*(3*root**2/2 - 1/2)/3 - 2*root/3)/4 + 3/8)/5 + 8*root/15)/6 - 5/16)/n**2
            + 9*(-5/3 + 49/(24*n**2))*(-9*root**2/8 + 7*root*(5*root*(3*root**2/2 - 1/2)/3 -
            2*root/3)/4 + 3/8)/n**2 - 5*(3*root**2/2 - 1/2)/(2*n**2)))
        span = (-oo if n < 33/2 else n/((-a if a < 0 else a) + 1))

    Derived in "Intervals, mixtures and transforms".
    """
    few = n < 16.5
    used = i < n
    n_gated = gate(few, n, False)
    part = 0.5 + 0.5 * n_gated * (1.0 + root)
    x = a + torch.where(few, torch.where(used, 1.0 + i, n), part)
    h = 1.0 / (n_gated * n_gated)
    P = 1.5 * (root * root) - 0.5
    P_2 = 1.6666666666666667 * P * root - 0.6666666666666666 * root
    P_3 = 1.75 * P_2 * root - 0.75 * P
    P_4 = 1.8 * P_3 * root - 0.8 * P_2
    P_5 = 1.8333333333333333 * P_4 * root - 0.8333333333333334 * P_3
    P_6 = 1.8571428571428572 * P_5 * root - 0.8571428571428571 * P_4
    P_7 = 1.875 * P_6 * root - 0.875 * P_5
    P_8 = 1.8888888888888888 * P_7 * root - 0.8888888888888888 * P_6
    P_9 = 1.9 * P_8 * root - 0.9 * P_7
    P_10 = 1.9090909090909092 * P_9 * root - 0.9090909090909091 * P_8
    P_11 = 1.9166666666666667 * P_10 * root - 0.9166666666666666 * P_9
    P_12 = 1.9230769230769231 * P_11 * root - 0.9230769230769231 * P_10
    P_13 = 1.9285714285714286 * P_12 * root - 0.9285714285714286 * P_11
    part_2 = 9.0 * (h * (2.0416666666666665 * h - 1.6666666666666667)) * P_3
    part_3 = 13.0 * (h * (h * (24.5 - 21.3125 * h) - 3.5)) * P_5
    part_4 = 17.0 * (h * (h * (134.75 + h * (425.6484375 * h - 554.125)) - 6.0))
    part_5 = 500.5 + h * (h * (19296.0625 - 13969.329427083334 * h) - 5818.3125)
    part_6 = (((1.0 + 5.0 * (-0.5 * h) * P) + part_2) + part_3) + part_4 * P_7
    part_7 = h * (329962.66875 + h * (684124.3250651042 * h - 977853.0598958334))
    part_8 = 25.0 * (h * (h * (1459.7916666666667 + h * (part_7 - 37680.5)) - 13.0))
    part_9 = part_6 + 21.0 * (h * (h * part_5 - 9.166666666666666)) * P_9
    part_10 = h * (68412432.50651042 - 46796986.779785156 * h) - 24739682.415364582
    part_11 = 3609.6666666666665 + h * (h * (3299626.6875 + h * part_10) - 178982.375)
    part_12 = (part_9 + part_8 * P_11) + 29.0 * (h * (h * part_11 - 17.5)) * P_13
    part_13 = torch.where(used, i.new_full((), 1.0), 0.0)
    weight_2 = torch.where(few, part_13, n_gated * weight * part_12)
    span = torch.where(few, -math.inf, n_gated / (1.0 + abs(gate(few, a, False))))
    return x, weight_2, span


def weighted(log_share: Tensor, weight: Tensor) -> tuple[Tensor, ...]:
    """The peak of some logarithms, the logarithm of their weighted sum, and their range.

        total = peak + log(sum(weight*exp(log_share - peak)))

    Derived in "Intervals, mixtures and transforms".
    """
    peak = row_max(log_share).detach()
    scaled = row_sum(weight * torch.exp(log_share - peak))
    total = peak + torch.log(scaled)
    vary = (peak + row_max(-log_share)).detach()
    return peak, total, vary


def nodes(root: Tensor, a: Tensor, r: Tensor, width: Tensor) -> Tensor:
    """The nodes of an interval that starts at a, at the signed distance r from a pole.

        node = a + r*(exp((root/2 + 1/2)*log(width/(-r if r < 0 else r) + 1)) - 1)

    Derived in "Intervals, mixtures and transforms".
    """
    ratio = width / abs(r)
    W = torch.log1p(ratio)
    t = W * (0.5 + 0.5 * root)
    node = a + r * torch.expm1(t)
    return node


def cuts(j: Tensor, a: Tensor, r: Tensor, width: Tensor) -> Tensor:
    """Where panel j of nine starts, in an interval that starts at a, at r from a pole.

        cut = a + r*(exp(((((j if 2*j < 9 else 9 - j) if (j if 2*j < 9 else 9 - j) < 2 else (4 if (j
            if 2*j < 9 else 9 - j) < 3 else (13 if (j if 2*j < 9 else 9 - j) < 4 else 40))) if 9*((j
            if 2*j < 9 else 9 - j) if (j if 2*j < 9 else 9 - j) < 2 else (4 if (j if 2*j < 9 else 9
            - j) < 3 else (13 if (j if 2*j < 9 else 9 - j) < 4 else 40))) < log(width/(-r if r < 0
            else r) + 1)*(j if 2*j < 9 else 9 - j) else log(width/(-r if r < 0 else r) + 1)*(j if
            2*j < 9 else 9 - j)/9) if 2*j < 9 else log(width/(-r if r < 0 else r) + 1) - (((j if 2*j
            < 9 else 9 - j) if (j if 2*j < 9 else 9 - j) < 2 else (4 if (j if 2*j < 9 else 9 - j) <
            3 else (13 if (j if 2*j < 9 else 9 - j) < 4 else 40))) if 9*((j if 2*j < 9 else 9 - j)
            if (j if 2*j < 9 else 9 - j) < 2 else (4 if (j if 2*j < 9 else 9 - j) < 3 else (13 if (j
            if 2*j < 9 else 9 - j) < 4 else 40))) < log(width/(-r if r < 0 else r) + 1)*(j if 2*j <
            9 else 9 - j) else log(width/(-r if r < 0 else r) + 1)*(j if 2*j < 9 else 9 - j)/9))) -
            1)

    Derived in "Intervals, mixtures and transforms".
    """
    test = 2.0 * j < 9.0
    rank = torch.where(test, j, 9.0 - j)
    part = torch.where(rank < 4.0, j.new_full((), 13.0), 40.0)
    depth = torch.where(rank < 2.0, rank, torch.where(rank < 3.0, 4.0, part))
    ratio = width / abs(r)
    W = torch.log1p(ratio)
    test_2 = 9.0 * depth < W * rank
    part_2 = gate(test_2, 0.1111111111111111 * W, False) * gate(test_2, rank, False)
    depth_2 = torch.where(test_2, depth, part_2)
    cut = a + r * torch.expm1(torch.where(test, depth_2, W - depth_2))
    return cut


def integrand(
    log_share: Tensor,
    x: Tensor,
    root: Tensor,
    a: Tensor,
    r: Tensor,
    width: Tensor,
) -> tuple[Tensor, ...]:
    """The logarithms of the integrand at the nodes x and of the length, and the span.

        term = log_share + (root/2 + 1/2)*log(width/(-r if r < 0 else r) + 1) + (((root/2 +
            1/2)*log(width/(-r if r < 0 else r) + 1) - log(1 + (-a +
            x)/r))*sum(log_share*root)/sum(root*log(1 + (-a + x)/r)) if sum(root*log(1 + (-a +
            x)/r)) > slight else 0)
        log_length = log((log(width/(-r if r < 0 else r) + 1)*(-r if r < 0 else r) if width/(-r if r
            < 0 else r) > slight else width))
        W = log(width/(-r if r < 0 else r) + 1)

    Derived in "Intervals, mixtures and transforms".
    """
    dtype = log_share.dtype
    part = abs(r)
    ratio = width / part
    W = torch.log1p(ratio)
    t = W * (0.5 + 0.5 * root)
    landed = torch.log1p((x - a) / r)
    run = row_sum(landed * root)
    test = run > SLIGHT[dtype]
    rise = row_sum(gate(test, log_share) * gate(test, root))
    part_2 = rise * ((gate(test, t) - gate(test, landed)) / gate(test, run))
    back = torch.where(test, part_2, 0.0)
    term = t + (back + log_share)
    test_2 = ratio > SLIGHT[dtype]
    length = torch.where(test_2, gate(test_2, W) * gate(test_2, part), width)
    log_length = torch.log(length)
    return term, log_length, W


def with_tip(u: Tensor, delta: Tensor, scale: Tensor) -> Tensor:
    """The logarithm u of a Laplace probability, once the tip has moved by delta.

        tipped = -delta**2*exp(-u)/(2*scale**2) + u

    Derived in "Intervals, mixtures and transforms".
    """
    part = delta / scale * torch.exp(-0.5 * u)
    tipped = u - 0.5 * (part * part)
    return tipped


def better(by_tails: Tensor, by_nodes: Tensor, u: Tensor, bend: Tensor) -> Tensor:
    """The better of two logarithms of an interval's probability, in a tail of exp(u).

        better = (by_nodes if (bend < 1/8) | ((-exp(by_nodes - u) + exp(by_tails - u) if
            exp(by_nodes - u) - exp(by_tails - u) < 0 else exp(by_nodes - u) - exp(by_tails - u)) <
            4*eps*((-u if u < 0 else u) + 1)) else by_tails)

    Derived in "Intervals, mixtures and transforms".
    """
    dtype = by_tails.dtype
    gap = abs(torch.exp(by_nodes - u) - torch.exp(by_tails - u))
    test = (bend < 0.125) | (gap < 4.0 * EPS[dtype] * (1.0 + abs(u)))
    better_2 = torch.where(test, by_nodes, by_tails)
    return better_2


def by_smaller(own: Tensor, other: Tensor) -> Tensor:
    """A tail, from the other one if that is the smaller.

        tail = (1 - other if own > 1/2 else own)

    Derived in "Intervals, mixtures and transforms".
    """
    tail = torch.where(own > 0.5, 1.0 - other, own)
    return tail


def with_empty(weight: Tensor, gap: Tensor, u: Tensor) -> Tensor:
    """A mean u over the weights that are not 0, with the others put back.

        whole = u + sum((gap*weight if weight == 0 else 0))/sum(weight)

    Derived in "Intervals, mixtures and transforms".
    """
    test = weight == 0.0
    part = row_sum(torch.where(test, gap * gate(test, weight), 0.0))
    whole = u + part / row_sum(weight)
    return whole


def log_with_empty(weight: Tensor, log_share: Tensor, u: Tensor) -> Tensor:
    """The logarithm u of such a mean, with the weights that are 0 put back.

        whole = u + log(sum(weight*(exp(((log_share - u if weight == 0 else 0) if (log_share - u if
            weight == 0 else 0) < most else most)) - 1)/sum(weight)) + 1)

    Derived in "Intervals, mixtures and transforms".
    """
    dtype = weight.dtype
    ahead = torch.where((weight == 0.0) & (abs(u) < math.inf), log_share - u, 0.0)
    part = torch.expm1(torch.where(ahead < MOST[dtype], ahead, MOST[dtype]))
    gap = part / row_sum(weight)
    whole = u + torch.log1p(row_sum(gap * weight))
    return whole


def undone(after: Tensor, before: Tensor, width: Tensor, log_slope: Tensor, bend: Tensor) -> Tensor:
    """The width of an interval that has gone back, from how far apart its ends were and are.

        new = (width*exp(-log_slope) if bend < 1/2 else (after*width/before if 0 < before else
            after))

    Derived in "Intervals, mixtures and transforms".
    """
    test = bend < 0.5
    test_2 = (before > 0.0) & (after < math.inf) & (before < math.inf)
    part = gate(test_2, gate(test, width, False)) / gate(test_2, before)
    part_2 = torch.where(test_2, gate(test_2, after) * part, after)
    new = torch.where(test, gate(test, width) * torch.exp(-log_slope), part_2)
    return new


def from_cdf(F: Tensor) -> tuple[Tensor, ...]:
    """The other tails, from a cdf.

        S = 1 - F
        log_F = (-oo if F <= 0 else log(F))
        log_S = (-oo if 1 <= F else log(1 - F))

    Derived in "Intervals, mixtures and transforms".
    """
    S = 1.0 - F
    test = F <= 0.0
    log_F = torch.where(test, -math.inf, torch.log(gate(test, F, False)))
    test_2 = F >= 1.0
    log_S = torch.where(test_2, -math.inf, torch.log1p(-gate(test_2, F, False)))
    return S, log_F, log_S
