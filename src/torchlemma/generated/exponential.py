# Generated from notebooks/exponential.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "Exponential, Laplace and Pareto"."""

import math

import torch
from torch import Tensor

from ._prelude import Elements, filled, gate, operands
from .special import capped, deviance, log_ratio, standard
from .tails import chances, decay_quantile, decay_slopes, decay_tails, mismatch, shifted, unshifted


def exponential_log_prob(x: Elements, rate: Elements) -> Tensor:
    """The log_prob of the Exponential distribution.

        f = log(rate*exp(-rate*x))

    Derived in "Exponential, Laplace and Pareto".
    """
    x, rate = operands((x, rate))
    outside = (x == math.inf) | (x < 0.0)
    part = torch.log(rate) - rate * gate(outside, x, False)
    return torch.where(outside, -math.inf, part)


def exponential_log_prob_grad(
    x: Elements,
    rate: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `exponential_log_prob` in x, rate. Each is None if it is not needed.

        f = log(rate*exp(-rate*x))

    Derived in "Exponential, Laplace and Pareto".
    """
    x, rate = operands((x, rate))
    grad_x: Tensor | None = None
    grad_rate: Tensor | None = None
    outside = (x == math.inf) | (x < 0.0)
    if needs[0]:
        grad_x = torch.where(outside, 0.0, -rate)
    if needs[1]:
        grad_rate = torch.where(outside, 0.0, 1.0 / rate - x)
    return grad_x, grad_rate


def exponential_cdf(x: Elements, rate: Elements) -> Tensor:
    """The cdf of the Exponential distribution.

        f = 1 - exp(-rate*x)

    Derived in "Exponential, Laplace and Pareto".
    """
    x, rate = operands((x, rate))
    test = x < 0.0
    x_gated = gate(test, x, False)
    z = rate * x_gated
    F, _, _, _ = decay_tails(z, 2.0 * torch.log(torch.sqrt(rate) * torch.sqrt(x_gated)))
    return torch.where(test, 0.0, F)


def exponential_cdf_grad(
    x: Elements,
    rate: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `exponential_cdf` in x, rate. Each is None if it is not needed.

        f = 1 - exp(-rate*x)

    Derived in "Exponential, Laplace and Pareto".
    """
    x, rate = operands((x, rate))
    grad_x: Tensor | None = None
    grad_rate: Tensor | None = None
    test = x < 0.0
    x_gated = gate(test, x, False)
    z = rate * x_gated
    f, f_2, _, _ = decay_slopes(z)
    if needs[0]:
        grad_x = torch.where(test, 0.0, f_2 * (f * rate))
    if needs[1]:
        grad_rate = torch.where(test, 0.0, f_2 * (f * capped(x_gated)))
    return grad_x, grad_rate


def exponential_log_cdf(x: Elements, rate: Elements) -> Tensor:
    """The log_cdf of the Exponential distribution.

        f = log(1 - exp(-rate*x))

    Derived in "Exponential, Laplace and Pareto". Its weakest step is bounded.
    """
    x, rate = operands((x, rate))
    test = x < 0.0
    x_gated = gate(test, x, False)
    z = rate * x_gated
    _, _, log_F, _ = decay_tails(z, 2.0 * torch.log(torch.sqrt(rate) * torch.sqrt(x_gated)))
    return torch.where(test, -math.inf, log_F)


def exponential_log_cdf_grad(
    x: Elements,
    rate: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `exponential_log_cdf` in x, rate. Each is None if it is not needed.

        f = log(1 - exp(-rate*x))

    Derived in "Exponential, Laplace and Pareto". Its weakest step is bounded.
    """
    x, rate = operands((x, rate))
    grad_x: Tensor | None = None
    grad_rate: Tensor | None = None
    still = (x == 0.0) | (x < 0.0)
    x_gated = gate(still, x, False)
    z = rate * x_gated
    _, _, up, up_2 = decay_slopes(z)
    if needs[0]:
        grad_x = torch.where(still, 0.0, up * (up_2 / x_gated))
    if needs[1]:
        grad_rate = torch.where(still, 0.0, up * (up_2 / rate))
    return grad_x, grad_rate


def exponential_sf(x: Elements, rate: Elements) -> Tensor:
    """The sf of the Exponential distribution.

        f = exp(-rate*x)

    Derived in "Exponential, Laplace and Pareto".
    """
    x, rate = operands((x, rate))
    test = x < 0.0
    x_gated = gate(test, x, False)
    z = rate * x_gated
    _, S, _, _ = decay_tails(z, 2.0 * torch.log(torch.sqrt(rate) * torch.sqrt(x_gated)))
    return torch.where(test, 1.0, S)


def exponential_sf_grad(
    x: Elements,
    rate: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `exponential_sf` in x, rate. Each is None if it is not needed.

        f = exp(-rate*x)

    Derived in "Exponential, Laplace and Pareto".
    """
    x, rate = operands((x, rate))
    grad_x: Tensor | None = None
    grad_rate: Tensor | None = None
    test = x < 0.0
    x_gated = gate(test, x, False)
    z = rate * x_gated
    f, f_2, _, _ = decay_slopes(z)
    part = -f_2
    if needs[0]:
        grad_x = torch.where(test, 0.0, part * (f * rate))
    if needs[1]:
        grad_rate = torch.where(test, 0.0, part * (f * capped(x_gated)))
    return grad_x, grad_rate


def exponential_log_sf(x: Elements, rate: Elements) -> Tensor:
    """The log_sf of the Exponential distribution.

        f = -rate*x

    Derived in "Exponential, Laplace and Pareto".
    """
    x, rate = operands((x, rate))
    test = x < 0.0
    x_gated = gate(test, x, False)
    z = rate * x_gated
    _, _, _, log_S = decay_tails(z, 2.0 * torch.log(torch.sqrt(rate) * torch.sqrt(x_gated)))
    return torch.where(test, 0.0, log_S)


def exponential_log_sf_grad(
    x: Elements,
    rate: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `exponential_log_sf` in x, rate. Each is None if it is not needed.

        f = -rate*x

    Derived in "Exponential, Laplace and Pareto".
    """
    x, rate = operands((x, rate))
    grad_x: Tensor | None = None
    grad_rate: Tensor | None = None
    still = (x == math.inf) | (x < 0.0)
    if needs[0]:
        grad_x = torch.where(still, 0.0, -rate)
    if needs[1]:
        grad_rate = torch.where(still, 0.0, -capped(gate(still, x, False)))
    return grad_x, grad_rate


def exponential_icdf(p: Elements, rate: Elements) -> Tensor:
    """The icdf of the Exponential distribution.

        f = -log(1 - p)/rate

    Derived in "Exponential, Laplace and Pareto".
    """
    p, rate = operands((p, rate))
    given, rest = chances(p)
    z, _ = decay_quantile(given, rest)
    return z / rate


def exponential_icdf_grad(
    p: Elements,
    rate: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `exponential_icdf` in p, rate. Each is None if it is not needed.

        f = -log(1 - p)/rate

    Derived in "Exponential, Laplace and Pareto".
    """
    p, rate = operands((p, rate))
    grad_p: Tensor | None = None
    grad_rate: Tensor | None = None
    given, rest = chances(p)
    z, bottom = decay_quantile(given, rest)
    test = abs(z) == math.inf
    if needs[0]:
        grad_p = torch.where(test, 0.0, 1.0 / rate / gate(test, bottom, False))
    if needs[1]:
        grad_rate = torch.where(test, 0.0, -(gate(test, z, False) / rate) / rate)
    return grad_p, grad_rate


def exponential_isf(p: Elements, rate: Elements) -> Tensor:
    """The isf of the Exponential distribution.

        f = -log(p)/rate

    Derived in "Exponential, Laplace and Pareto".
    """
    p, rate = operands((p, rate))
    given, rest = chances(p)
    z, _ = decay_quantile(rest, given)
    return z / rate


def exponential_isf_grad(
    p: Elements,
    rate: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `exponential_isf` in p, rate. Each is None if it is not needed.

        f = -log(p)/rate

    Derived in "Exponential, Laplace and Pareto".
    """
    p, rate = operands((p, rate))
    grad_p: Tensor | None = None
    grad_rate: Tensor | None = None
    given, rest = chances(p)
    z, bottom = decay_quantile(rest, given)
    test = abs(z) == math.inf
    if needs[0]:
        grad_p = torch.where(test, 0.0, -(1.0 / rate) / gate(test, bottom, False))
    if needs[1]:
        grad_rate = torch.where(test, 0.0, -(gate(test, z, False) / rate) / rate)
    return grad_p, grad_rate


def exponential_entropy(rate: Elements) -> Tensor:
    """The entropy of the Exponential distribution.

        H = 1 - log(rate)

    Derived in "Exponential, Laplace and Pareto".
    """
    (rate,) = operands((rate,))
    return 1.0 - torch.log(rate)


def exponential_entropy_grad(
    rate: Elements,
    needs: tuple[bool, ...] = (True,),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `exponential_entropy` in rate. Each is None if it is not needed.

        H = 1 - log(rate)

    Derived in "Exponential, Laplace and Pareto".
    """
    (rate,) = operands((rate,))
    grad_rate: Tensor | None = None
    if needs[0]:
        grad_rate = -1.0 / rate
    return (grad_rate,)


def exponential_kl(rate_p: Elements, rate_q: Elements) -> Tensor:
    """KL(p || q) between two Exponential distributions.

        KL = log(rate_p) - log(rate_q) - 1 + rate_q/rate_p

    Derived in "Exponential, Laplace and Pareto". Its weakest step is bounded.
    """
    rate_p, rate_q = operands((rate_p, rate_q))
    mismatch_2, _, _ = mismatch(rate_p, rate_q)
    return mismatch_2


def exponential_kl_grad(
    rate_p: Elements,
    rate_q: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `exponential_kl` in rate_p, rate_q. Each is None if it is not needed.

        KL = log(rate_p) - log(rate_q) - 1 + rate_q/rate_p

    Derived in "Exponential, Laplace and Pareto".
    """
    rate_p, rate_q = operands((rate_p, rate_q))
    grad_rate_p: Tensor | None = None
    grad_rate_q: Tensor | None = None
    _, u, in_q = mismatch(rate_p, rate_q)
    if needs[0]:
        grad_rate_p = -u / rate_p
    if needs[1]:
        grad_rate_q = in_q
    return grad_rate_p, grad_rate_q


def power(z: Tensor, b: Tensor, scale: Tensor, alpha: Tensor) -> tuple[Tensor, ...]:
    """scale exp(z / alpha), and its gradients if the slope of z in p is 1 / b.

        x = scale*exp(z/alpha)
        in_p = scale*exp(z/alpha)/(alpha*b)
        in_scale = exp(z/alpha)
        in_alpha = -scale*z*exp(z/alpha)/alpha**2

    Derived in "Exponential, Laplace and Pareto".
    """
    root = torch.exp(0.5 * z / alpha)
    scaled_root = root * scale
    x = root * scaled_root
    factor = root / (torch.sqrt(b) * torch.sqrt(alpha))
    in_p = factor * (factor * scale)
    in_scale = root * root
    test = alpha < 1.0
    part = gate(test, scaled_root, False) / gate(test, alpha, False)
    part_2 = gate(test, scaled_root) * (gate(test, z) / gate(test, alpha))
    in_alpha = -root * (torch.where(test, part_2, gate(test, z, False) * part) / alpha)
    return x, in_p, in_scale, in_alpha


def pareto_log_prob(x: Elements, scale: Elements, alpha: Elements) -> Tensor:
    """The log_prob of the Pareto distribution.

        f = log(scale**alpha*x**(-alpha - 1)*alpha)

    Derived in "Exponential, Laplace and Pareto".
    """
    x, scale, alpha = operands((x, scale, alpha))
    outside = (x < scale) | (abs(x) == math.inf)
    x_gated = gate(outside, x, False)
    L = log_ratio(x_gated, gate(outside, scale, False))
    return torch.where(outside, -math.inf, log_ratio(alpha, x_gated) - L * alpha)


def pareto_log_prob_grad(
    x: Elements,
    scale: Elements,
    alpha: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `pareto_log_prob` in x, scale, alpha. Each is None if it is not needed.

        f = log(scale**alpha*x**(-alpha - 1)*alpha)

    Derived in "Exponential, Laplace and Pareto".
    """
    x, scale, alpha = operands((x, scale, alpha))
    grad_x: Tensor | None = None
    grad_scale: Tensor | None = None
    grad_alpha: Tensor | None = None
    outside = (x < scale) | (abs(x) == math.inf)
    if needs[0] or needs[2]:
        x_gated = gate(outside, x, False)
    if needs[1] or needs[2]:
        scale_gated = gate(outside, scale, False)
    if needs[0]:
        grad_x = torch.where(outside, 0.0, (-1.0 - alpha) / x_gated)
    if needs[1]:
        grad_scale = torch.where(outside, 0.0, alpha / scale_gated)
    if needs[2]:
        L = log_ratio(x_gated, scale_gated)
        grad_alpha = torch.where(outside, 0.0, 1.0 / alpha - L)
    return grad_x, grad_scale, grad_alpha


def pareto_entropy(scale: Elements, alpha: Elements) -> Tensor:
    """The entropy of the Pareto distribution.

        H = log(scale/alpha) + 1 + 1/alpha

    Derived in "Exponential, Laplace and Pareto".
    """
    scale, alpha = operands((scale, alpha))
    return (1.0 + 1.0 / alpha) + log_ratio(scale, alpha)


def pareto_entropy_grad(
    scale: Elements,
    alpha: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `pareto_entropy` in scale, alpha. Each is None if it is not needed.

        H = log(scale/alpha) + 1 + 1/alpha

    Derived in "Exponential, Laplace and Pareto".
    """
    scale, alpha = operands((scale, alpha))
    grad_scale: Tensor | None = None
    grad_alpha: Tensor | None = None
    if needs[0]:
        grad_scale = 1.0 / scale
    if needs[1]:
        grad_alpha = -(1.0 + 1.0 / alpha) / alpha
    return grad_scale, grad_alpha


def pareto_kl(scale_p: Elements, alpha_p: Elements, scale_q: Elements, alpha_q: Elements) -> Tensor:
    """KL(p || q) between two Pareto distributions.

        KL = alpha_q*log(scale_p) - alpha_q*log(scale_q) - log(alpha_q) + log(scale_p) -
            log(scale_p/alpha_p) - 1 + alpha_q/alpha_p

    Derived in "Exponential, Laplace and Pareto". Its weakest step is bounded.
    """
    scale_p, alpha_p, scale_q, alpha_q = operands((scale_p, alpha_p, scale_q, alpha_q))
    test = scale_p < scale_q
    d = log_ratio(gate(test, scale_p, False), gate(test, scale_q, False))
    mismatch_2, _, _ = mismatch(alpha_p, alpha_q)
    return torch.where(test, math.inf, alpha_q * d + mismatch_2)


def pareto_kl_grad(
    scale_p: Elements,
    alpha_p: Elements,
    scale_q: Elements,
    alpha_q: Elements,
    needs: tuple[bool, ...] = (True, True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `pareto_kl` in scale_p, alpha_p, scale_q, alpha_q. Each is None if it is
    not needed.

        KL = alpha_q*log(scale_p) - alpha_q*log(scale_q) - log(alpha_q) + log(scale_p) -
            log(scale_p/alpha_p) - 1 + alpha_q/alpha_p

    Derived in "Exponential, Laplace and Pareto".
    """
    scale_p, alpha_p, scale_q, alpha_q = operands((scale_p, alpha_p, scale_q, alpha_q))
    grad_scale_p: Tensor | None = None
    grad_alpha_p: Tensor | None = None
    grad_scale_q: Tensor | None = None
    grad_alpha_q: Tensor | None = None
    test = scale_p < scale_q
    if needs[0] or needs[3]:
        scale_p_gated = gate(test, scale_p, False)
    if needs[1] or needs[3]:
        _, u, in_q = mismatch(alpha_p, alpha_q)
    if needs[2] or needs[3]:
        scale_q_gated = gate(test, scale_q, False)
    if needs[0]:
        grad_scale_p = torch.where(test, 0.0, alpha_q / scale_p_gated)
    if needs[1]:
        grad_alpha_p = torch.where(test, 0.0, -u / alpha_p)
    if needs[2]:
        grad_scale_q = torch.where(test, 0.0, -alpha_q / scale_q_gated)
    if needs[3]:
        d = log_ratio(scale_p_gated, scale_q_gated)
        grad_alpha_q = torch.where(test, 0.0, d + in_q)
    return grad_scale_p, grad_alpha_p, grad_scale_q, grad_alpha_q


def pareto_cdf(x: Elements, scale: Elements, alpha: Elements) -> Tensor:
    """The cdf of the Pareto distribution.

        f = 1 - exp(-alpha*log(x/scale))

    Derived in "Exponential, Laplace and Pareto".
    """
    x, scale, alpha = operands((x, scale, alpha))
    test = x < scale
    L = log_ratio(gate(test, x, False), gate(test, scale, False))
    z = L * alpha
    F, _, _, _ = decay_tails(z, torch.log(L) + torch.log(alpha))
    return torch.where(test, 0.0, F)


def pareto_cdf_grad(
    x: Elements,
    scale: Elements,
    alpha: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `pareto_cdf` in x, scale, alpha. Each is None if it is not needed.

        f = 1 - exp(-alpha*log(x/scale))

    Derived in "Exponential, Laplace and Pareto".
    """
    x, scale, alpha = operands((x, scale, alpha))
    grad_x: Tensor | None = None
    grad_scale: Tensor | None = None
    grad_alpha: Tensor | None = None
    test = x < scale
    x_gated = gate(test, x, False)
    scale_gated = gate(test, scale, False)
    L = log_ratio(x_gated, scale_gated)
    z = L * alpha
    f, f_2, _, _ = decay_slopes(z)
    if needs[0]:
        grad_x = torch.where(test, 0.0, f_2 / x_gated * (alpha * f))
    if needs[1]:
        grad_scale = torch.where(test, 0.0, f_2 / scale_gated * (-alpha * f))
    if needs[2]:
        grad_alpha = torch.where(test, 0.0, f_2 * (f * capped(L)))
    return grad_x, grad_scale, grad_alpha


def pareto_log_cdf(x: Elements, scale: Elements, alpha: Elements) -> Tensor:
    """The log_cdf of the Pareto distribution.

        f = log(1 - exp(-alpha*log(x/scale)))

    Derived in "Exponential, Laplace and Pareto". Its weakest step is bounded.
    """
    x, scale, alpha = operands((x, scale, alpha))
    test = x < scale
    L = log_ratio(gate(test, x, False), gate(test, scale, False))
    z = L * alpha
    _, _, log_F, _ = decay_tails(z, torch.log(L) + torch.log(alpha))
    return torch.where(test, -math.inf, log_F)


def pareto_log_cdf_grad(
    x: Elements,
    scale: Elements,
    alpha: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `pareto_log_cdf` in x, scale, alpha. Each is None if it is not needed.

        f = log(1 - exp(-alpha*log(x/scale)))

    Derived in "Exponential, Laplace and Pareto". Its weakest step is bounded.
    """
    x, scale, alpha = operands((x, scale, alpha))
    grad_x: Tensor | None = None
    grad_scale: Tensor | None = None
    grad_alpha: Tensor | None = None
    still = (x == scale) | (x < scale)
    x_gated = gate(still, x, False)
    scale_gated = gate(still, scale, False)
    L = log_ratio(x_gated, scale_gated)
    z = L * alpha
    _, _, up, up_2 = decay_slopes(z)
    if needs[0]:
        grad_x = torch.where(still, 0.0, up / L * (up_2 / x_gated))
    if needs[1]:
        grad_scale = torch.where(still, 0.0, -up / L * (up_2 / scale_gated))
    if needs[2]:
        grad_alpha = torch.where(still, 0.0, up * (up_2 / alpha))
    return grad_x, grad_scale, grad_alpha


def pareto_sf(x: Elements, scale: Elements, alpha: Elements) -> Tensor:
    """The sf of the Pareto distribution.

        f = exp(-alpha*log(x/scale))

    Derived in "Exponential, Laplace and Pareto".
    """
    x, scale, alpha = operands((x, scale, alpha))
    test = x < scale
    L = log_ratio(gate(test, x, False), gate(test, scale, False))
    z = L * alpha
    _, S, _, _ = decay_tails(z, torch.log(L) + torch.log(alpha))
    return torch.where(test, 1.0, S)


def pareto_sf_grad(
    x: Elements,
    scale: Elements,
    alpha: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `pareto_sf` in x, scale, alpha. Each is None if it is not needed.

        f = exp(-alpha*log(x/scale))

    Derived in "Exponential, Laplace and Pareto".
    """
    x, scale, alpha = operands((x, scale, alpha))
    grad_x: Tensor | None = None
    grad_scale: Tensor | None = None
    grad_alpha: Tensor | None = None
    test = x < scale
    x_gated = gate(test, x, False)
    scale_gated = gate(test, scale, False)
    L = log_ratio(x_gated, scale_gated)
    z = L * alpha
    f, f_2, _, _ = decay_slopes(z)
    if needs[0]:
        grad_x = torch.where(test, 0.0, -(f_2 / x_gated) * (alpha * f))
    if needs[1]:
        grad_scale = torch.where(test, 0.0, -(f_2 / scale_gated) * (-alpha * f))
    if needs[2]:
        grad_alpha = torch.where(test, 0.0, -f_2 * (f * capped(L)))
    return grad_x, grad_scale, grad_alpha


def pareto_log_sf(x: Elements, scale: Elements, alpha: Elements) -> Tensor:
    """The log_sf of the Pareto distribution.

        f = log(exp(-alpha*log(x/scale)))

    Derived in "Exponential, Laplace and Pareto".
    """
    x, scale, alpha = operands((x, scale, alpha))
    test = x < scale
    L = log_ratio(gate(test, x, False), gate(test, scale, False))
    z = L * alpha
    _, _, _, log_S = decay_tails(z, torch.log(L) + torch.log(alpha))
    return torch.where(test, 0.0, log_S)


def pareto_log_sf_grad(
    x: Elements,
    scale: Elements,
    alpha: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `pareto_log_sf` in x, scale, alpha. Each is None if it is not needed.

        f = log(exp(-alpha*log(x/scale)))

    Derived in "Exponential, Laplace and Pareto".
    """
    x, scale, alpha = operands((x, scale, alpha))
    grad_x: Tensor | None = None
    grad_scale: Tensor | None = None
    grad_alpha: Tensor | None = None
    still = (x == math.inf) | (x < scale)
    if needs[0] or needs[2]:
        x_gated = gate(still, x, False)
    if needs[1] or needs[2]:
        scale_gated = gate(still, scale, False)
    if needs[0]:
        grad_x = torch.where(still, 0.0, -alpha * (1.0 / x_gated))
    if needs[1]:
        grad_scale = torch.where(still, 0.0, 1.0 / scale_gated * alpha)
    if needs[2]:
        L = log_ratio(x_gated, scale_gated)
        grad_alpha = torch.where(still, 0.0, -capped(L))
    return grad_x, grad_scale, grad_alpha


def pareto_icdf(p: Elements, scale: Elements, alpha: Elements) -> Tensor:
    """The icdf of the Pareto distribution.

        f = scale*exp(-log(1 - p)/alpha)

    Derived in "Exponential, Laplace and Pareto".
    """
    p, scale, alpha = operands((p, scale, alpha))
    given, rest = chances(p)
    z, bottom = decay_quantile(given, rest)
    x, _, _, _ = power(z, bottom, scale, alpha)
    return x


def pareto_icdf_grad(
    p: Elements,
    scale: Elements,
    alpha: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `pareto_icdf` in p, scale, alpha. Each is None if it is not needed.

        f = scale*exp(-log(1 - p)/alpha)

    Derived in "Exponential, Laplace and Pareto".
    """
    p, scale, alpha = operands((p, scale, alpha))
    grad_p: Tensor | None = None
    grad_scale: Tensor | None = None
    grad_alpha: Tensor | None = None
    given, rest = chances(p)
    z, bottom = decay_quantile(given, rest)
    test = abs(z) == math.inf
    _, in_p, in_scale, in_alpha = (
        power(gate(test, z, False), gate(test, bottom, False), scale, alpha)
    )
    if needs[0]:
        grad_p = torch.where(test, 0.0, in_p)
    if needs[1]:
        grad_scale = torch.where(test, 0.0, in_scale)
    if needs[2]:
        grad_alpha = torch.where(test, 0.0, in_alpha)
    return grad_p, grad_scale, grad_alpha


def pareto_isf(p: Elements, scale: Elements, alpha: Elements) -> Tensor:
    """The isf of the Pareto distribution.

        f = scale*exp(-log(p)/alpha)

    Derived in "Exponential, Laplace and Pareto".
    """
    p, scale, alpha = operands((p, scale, alpha))
    given, rest = chances(p)
    z, bottom = decay_quantile(rest, given)
    x, _, _, _ = power(z, bottom, scale, alpha)
    return x


def pareto_isf_grad(
    p: Elements,
    scale: Elements,
    alpha: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `pareto_isf` in p, scale, alpha. Each is None if it is not needed.

        f = scale*exp(-log(p)/alpha)

    Derived in "Exponential, Laplace and Pareto".
    """
    p, scale, alpha = operands((p, scale, alpha))
    grad_p: Tensor | None = None
    grad_scale: Tensor | None = None
    grad_alpha: Tensor | None = None
    given, rest = chances(p)
    z, bottom = decay_quantile(rest, given)
    test = abs(z) == math.inf
    _, in_p, in_scale, in_alpha = (
        power(gate(test, z, False), gate(test, bottom, False), scale, alpha)
    )
    if needs[0]:
        grad_p = torch.where(test, 0.0, -in_p)
    if needs[1]:
        grad_scale = torch.where(test, 0.0, in_scale)
    if needs[2]:
        grad_alpha = torch.where(test, 0.0, in_alpha)
    return grad_p, grad_scale, grad_alpha


def tent_tails(z: Tensor) -> tuple[Tensor, ...]:
    """The standard Laplace's tails.

        F = (exp((z if z < 0 else -z))/2 if z < 0 else 1 - exp((z if z < 0 else -z))/2)
        S = (1 - exp((z if z < 0 else -z))/2 if z < 0 else exp((z if z < 0 else -z))/2)
        log_F = ((z if z < 0 else -z) - log(2) if z < 0 else log(1 - exp((z if z < 0 else -z))/2))
        log_S = (log(1 - exp((z if z < 0 else -z))/2) if z < 0 else (z if z < 0 else -z) - log(2))

    Derived in "Exponential, Laplace and Pareto".
    """
    left = z < 0.0
    minus_size = torch.where(left, z, -z)
    root = torch.exp(0.5 * minus_size)
    tail = 0.5 * (root * root)
    part = 1.0 - tail
    F = torch.where(left, tail, part)
    S = torch.where(left, part, tail)
    part_2 = minus_size - 0.6931471805599453
    part_3 = torch.log1p(-tail)
    log_F = torch.where(left, part_2, part_3)
    log_S = torch.where(left, part_3, part_2)
    return F, S, log_F, log_S


def tent_slopes(z: Tensor) -> tuple[Tensor, ...]:
    """Two factors of each slope.

        root = exp((z if z < 0 else -z)/2)
        half_root = exp((z if z < 0 else -z)/2)/2
        up = (1 if z < 0 else exp((z if z < 0 else -z)/2))
        up_2 = (1 if z < 0 else exp((z if z < 0 else -z)/2)/(2 - exp((z if z < 0 else -z))))
        down = (exp((z if z < 0 else -z)/2) if z < 0 else 1)
        down_2 = (exp((z if z < 0 else -z)/2)/(2 - exp((z if z < 0 else -z))) if z < 0 else 1)

    Derived in "Exponential, Laplace and Pareto".
    """
    left = z < 0.0
    minus_size = torch.where(left, z, -z)
    root = torch.exp(0.5 * minus_size)
    half_root = 0.5 * root
    up = torch.where(left, 1.0, root)
    part = root / (2.0 - root * root)
    up_2 = torch.where(left, 1.0, part)
    down = torch.where(left, root, 1.0)
    down_2 = torch.where(left, part, 1.0)
    return root, half_root, up, up_2, down, down_2


def tent_quantile(p: Tensor, q: Tensor) -> tuple[Tensor, ...]:
    """Its quantile, and its tail.

        given q = 1 - p
        z = log(2*(p if p < 1 - p else 1 - p))*(1 if p < 1 - p else -1)
        least = (p if p < 1 - p else 1 - p)

    Derived in "Exponential, Laplace and Pareto".
    """
    test = p < q
    least = torch.where(test, p, q)
    z = torch.log(2.0 * least) * torch.where(test, p.new_full((), 1.0), -1.0)
    return z, least


def laplace_log_prob(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The log_prob of the Laplace distribution.

        f = -log(2*scale) - (loc - x if -loc + x < 0 else (0 if -loc + x == 0 else -loc + x))/scale

    Derived in "Exponential, Laplace and Pareto".
    """
    x, loc, scale = operands((x, loc, scale))
    outside = abs(x) == math.inf
    z = standard(gate(outside, x, False), loc, scale)
    part = -(0.6931471805599453 + torch.log(scale)) - abs(z)
    return torch.where(outside, -math.inf, part)


def laplace_log_prob_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `laplace_log_prob` in x, loc, scale. Each is None if it is not needed.

        f = -log(2*scale) - (loc - x if -loc + x < 0 else (0 if -loc + x == 0 else -loc + x))/scale

    Derived in "Exponential, Laplace and Pareto".
    """
    x, loc, scale = operands((x, loc, scale))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    outside = abs(x) == math.inf
    if needs[0] or needs[1]:
        part = torch.where(loc < x, x.new_full((), -1.0), 1.0)
        g = torch.where(x - loc == 0.0, 0.0, part) / scale
    if needs[0]:
        grad_x = torch.where(outside, 0.0, g)
    if needs[1]:
        grad_loc = torch.where(outside, 0.0, -g)
    if needs[2]:
        z = standard(gate(outside, x, False), loc, scale)
        grad_scale = torch.where(outside, 0.0, (abs(z) - 1.0) / scale)
    return grad_x, grad_loc, grad_scale


def laplace_cdf(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The cdf of the Laplace distribution.

        f = (exp((Z if Z < 0 else -Z))/2 if Z < 0 else 1 - exp((Z if Z < 0 else -Z))/2)
        Z = (-loc + x)/scale

    Derived in "Exponential, Laplace and Pareto".
    """
    x, loc, scale = operands((x, loc, scale))
    z = standard(x, loc, scale)
    F, _, _, _ = tent_tails(z)
    return F


def laplace_cdf_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `laplace_cdf` in x, loc, scale. Each is None if it is not needed.

        f = (exp((Z if Z < 0 else -Z))/2 if Z < 0 else 1 - exp((Z if Z < 0 else -Z))/2)
        Z = (-loc + x)/scale

    Derived in "Exponential, Laplace and Pareto".
    """
    x, loc, scale = operands((x, loc, scale))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    z = standard(x, loc, scale)
    f, f_2, _, _, _, _ = tent_slopes(z)
    in_x, in_scale = shifted(f, f_2, z, scale)
    if needs[0]:
        grad_x = in_x
    if needs[1]:
        grad_loc = -in_x
    if needs[2]:
        grad_scale = in_scale
    return grad_x, grad_loc, grad_scale


def laplace_log_cdf(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The log_cdf of the Laplace distribution.

        f = log((exp((Z if Z < 0 else -Z))/2 if Z < 0 else 1 - exp((Z if Z < 0 else -Z))/2))
        Z = (-loc + x)/scale

    Derived in "Exponential, Laplace and Pareto".
    """
    x, loc, scale = operands((x, loc, scale))
    z = standard(x, loc, scale)
    _, _, log_F, _ = tent_tails(z)
    return log_F


def laplace_log_cdf_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `laplace_log_cdf` in x, loc, scale. Each is None if it is not needed.

        f = log((exp((Z if Z < 0 else -Z))/2 if Z < 0 else 1 - exp((Z if Z < 0 else -Z))/2))
        Z = (-loc + x)/scale

    Derived in "Exponential, Laplace and Pareto".
    """
    x, loc, scale = operands((x, loc, scale))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    test = x == -math.inf
    z = standard(gate(test, x, False), loc, scale)
    _, _, up, up_2, _, _ = tent_slopes(z)
    in_x, in_scale = shifted(up, up_2, z, scale)
    if needs[0]:
        grad_x = torch.where(test, 0.0, in_x)
    if needs[1]:
        grad_loc = torch.where(test, 0.0, -in_x)
    if needs[2]:
        grad_scale = torch.where(test, 0.0, in_scale)
    return grad_x, grad_loc, grad_scale


def laplace_sf(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The sf of the Laplace distribution.

        f = (1 - exp((Z if Z < 0 else -Z))/2 if Z < 0 else exp((Z if Z < 0 else -Z))/2)
        Z = (-loc + x)/scale

    Derived in "Exponential, Laplace and Pareto".
    """
    x, loc, scale = operands((x, loc, scale))
    z = standard(x, loc, scale)
    _, S, _, _ = tent_tails(z)
    return S


def laplace_sf_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `laplace_sf` in x, loc, scale. Each is None if it is not needed.

        f = (1 - exp((Z if Z < 0 else -Z))/2 if Z < 0 else exp((Z if Z < 0 else -Z))/2)
        Z = (-loc + x)/scale

    Derived in "Exponential, Laplace and Pareto".
    """
    x, loc, scale = operands((x, loc, scale))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    z = standard(x, loc, scale)
    f, f_2, _, _, _, _ = tent_slopes(z)
    in_x, in_scale = shifted(f, f_2, z, scale)
    if needs[0]:
        grad_x = -in_x
    if needs[1]:
        grad_loc = in_x
    if needs[2]:
        grad_scale = -in_scale
    return grad_x, grad_loc, grad_scale


def laplace_log_sf(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The log_sf of the Laplace distribution.

        f = log((1 - exp((Z if Z < 0 else -Z))/2 if Z < 0 else exp((Z if Z < 0 else -Z))/2))
        Z = (-loc + x)/scale

    Derived in "Exponential, Laplace and Pareto".
    """
    x, loc, scale = operands((x, loc, scale))
    z = standard(x, loc, scale)
    _, _, _, log_S = tent_tails(z)
    return log_S


def laplace_log_sf_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `laplace_log_sf` in x, loc, scale. Each is None if it is not needed.

        f = log((1 - exp((Z if Z < 0 else -Z))/2 if Z < 0 else exp((Z if Z < 0 else -Z))/2))
        Z = (-loc + x)/scale

    Derived in "Exponential, Laplace and Pareto".
    """
    x, loc, scale = operands((x, loc, scale))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    test = x == math.inf
    z = standard(gate(test, x, False), loc, scale)
    _, _, _, _, down, down_2 = tent_slopes(z)
    in_x, in_scale = shifted(-down, down_2, z, scale)
    if needs[0]:
        grad_x = torch.where(test, 0.0, in_x)
    if needs[1]:
        grad_loc = torch.where(test, 0.0, -in_x)
    if needs[2]:
        grad_scale = torch.where(test, 0.0, in_scale)
    return grad_x, grad_loc, grad_scale


def laplace_icdf(p: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The icdf of the Laplace distribution.

        f = loc + scale*log(2*(p if p < 1 - p else 1 - p))*(1 if p < 1 - p else -1)

    Derived in "Exponential, Laplace and Pareto".
    """
    p, loc, scale = operands((p, loc, scale))
    given, rest = chances(p)
    z, bottom = tent_quantile(given, rest)
    x, _ = unshifted(z, p.new_full((), 1.0), bottom, loc, scale)
    return x


def laplace_icdf_grad(
    p: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `laplace_icdf` in p, loc, scale. Each is None if it is not needed.

        f = loc + scale*log(2*(p if p < 1 - p else 1 - p))*(1 if p < 1 - p else -1)

    Derived in "Exponential, Laplace and Pareto".
    """
    p, loc, scale = operands((p, loc, scale))
    grad_p: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    given, rest = chances(p)
    z, bottom = tent_quantile(given, rest)
    test = abs(z) == math.inf
    if needs[0]:
        bottom_gated = gate(test, bottom, False)
        z_gated = gate(test, z, False)
        _, slope = unshifted(z_gated, p.new_full((), 1.0), bottom_gated, loc, scale)
        grad_p = torch.where(test, 0.0, slope)
    if needs[1]:
        grad_loc = torch.where(test, p.new_full((), 0.0), 1.0)
    if needs[2]:
        grad_scale = torch.where(test, 0.0, z)
    return grad_p, grad_loc, grad_scale


def laplace_isf(p: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The isf of the Laplace distribution.

        f = loc + scale*log(2*(1 - p if 1 - p < p else p))*(1 if 1 - p < p else -1)

    Derived in "Exponential, Laplace and Pareto".
    """
    p, loc, scale = operands((p, loc, scale))
    given, rest = chances(p)
    z, bottom = tent_quantile(rest, given)
    x, _ = unshifted(z, p.new_full((), 1.0), bottom, loc, scale)
    return x


def laplace_isf_grad(
    p: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `laplace_isf` in p, loc, scale. Each is None if it is not needed.

        f = loc + scale*log(2*(1 - p if 1 - p < p else p))*(1 if 1 - p < p else -1)

    Derived in "Exponential, Laplace and Pareto".
    """
    p, loc, scale = operands((p, loc, scale))
    grad_p: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    given, rest = chances(p)
    z, bottom = tent_quantile(rest, given)
    test = abs(z) == math.inf
    if needs[0]:
        bottom_gated = gate(test, bottom, False)
        z_gated = gate(test, z, False)
        _, slope = unshifted(z_gated, p.new_full((), 1.0), bottom_gated, loc, scale)
        grad_p = torch.where(test, 0.0, -slope)
    if needs[1]:
        grad_loc = torch.where(test, p.new_full((), 0.0), 1.0)
    if needs[2]:
        grad_scale = torch.where(test, 0.0, z)
    return grad_p, grad_loc, grad_scale


def laplace_entropy(loc: Elements, scale: Elements) -> Tensor:
    """The entropy of the Laplace distribution.

        H = log(2*scale) + 1

    Derived in "Exponential, Laplace and Pareto".
    """
    loc, scale = operands((loc, scale))
    return 1.6931471805599454 + torch.log(scale)


def laplace_entropy_grad(
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `laplace_entropy` in loc, scale. Each is None if it is not needed.

        H = log(2*scale) + 1

    Derived in "Exponential, Laplace and Pareto".
    """
    loc, scale = operands((loc, scale))
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    if needs[0]:
        grad_loc = filled(loc, 0.0)
    if needs[1]:
        grad_scale = 1.0 / scale
    return grad_loc, grad_scale


def laplace_kl(loc_p: Elements, scale_p: Elements, loc_q: Elements, scale_q: Elements) -> Tensor:
    """KL(p || q) between two Laplace distributions.

        KL = -log(2*scale_p) + log(scale_q) - 1 + log(2) + (2*scale_p*exp(-Abs(loc_p -
            loc_q)/scale_p) + 2*Abs(loc_p - loc_q))/(2*scale_q)

    Derived in "Exponential, Laplace and Pareto". Its weakest step is bounded.
    """
    loc_p, scale_p, loc_q, scale_q = operands((loc_p, scale_p, loc_q, scale_q))
    left = loc_p < loc_q
    part = torch.where(left, loc_p.new_full((), -1.0), 1.0)
    t = standard(loc_p, loc_q, scale_p) * part
    test = t < 1.0
    expm1_t = torch.expm1(-t)
    h = deviance(loc_p.new_full((), 1.0), gate(test, t), gate(test, expm1_t))
    rho = scale_p / scale_q
    scale_q_gated = gate(test, scale_q, False)
    loc_p_gated = gate(test, loc_p, False)
    t_q = standard(loc_p_gated, gate(test, loc_q, False), scale_q_gated) * part
    part_2 = gate(test, expm1_t, False) * gate(test, rho, False) + t_q
    locations = torch.where(test, h * gate(test, rho), part_2)
    mismatch_2, _, _ = mismatch(scale_q, scale_p)
    return locations + mismatch_2


def laplace_kl_grad(
    loc_p: Elements,
    scale_p: Elements,
    loc_q: Elements,
    scale_q: Elements,
    needs: tuple[bool, ...] = (True, True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `laplace_kl` in loc_p, scale_p, loc_q, scale_q. Each is None if it is not
    needed.

        KL = -log(2*scale_p) + log(scale_q) - 1 + log(2) + (2*scale_p*exp(-Abs(loc_p -
            loc_q)/scale_p) + 2*Abs(loc_p - loc_q))/(2*scale_q)

    Derived in "Exponential, Laplace and Pareto". Its weakest step is bounded.
    """
    loc_p, scale_p, loc_q, scale_q = operands((loc_p, scale_p, loc_q, scale_q))
    grad_loc_p: Tensor | None = None
    grad_scale_p: Tensor | None = None
    grad_loc_q: Tensor | None = None
    grad_scale_q: Tensor | None = None
    left = loc_p < loc_q
    part = torch.where(left, loc_p.new_full((), -1.0), 1.0)
    t = standard(loc_p, loc_q, scale_p) * part
    expm1_t = torch.expm1(-t)
    if needs[0] or needs[2]:
        g = torch.where(left, expm1_t, -expm1_t) / scale_q
    if needs[1] or needs[3]:
        test = t < 1.0
        expm1_t_gated = gate(test, expm1_t)
        t_gated = gate(test, t)
        h = deviance(loc_p.new_full((), 1.0), t_gated, expm1_t_gated)
        _, u, _ = mismatch(scale_q, scale_p)
        scale_q_gated = gate(test, scale_q, False)
    if needs[0]:
        grad_loc_p = g
    if needs[1]:
        t_gated_2 = gate(test, t, False)
        root = torch.exp(-0.5 * t_gated_2)
        part_2 = (expm1_t_gated * t_gated + h) / gate(test, scale_q)
        part_3 = root / scale_q_gated * (root * (1.0 + capped(t_gated_2)))
        part_4 = part_2 + gate(test, u) / gate(test, scale_p)
        grad_scale_p = torch.where(test, part_4, part_3 - 1.0 / gate(test, scale_p, False))
    if needs[2]:
        grad_loc_q = -g
    if needs[3]:
        rho = scale_p / scale_q
        loc_p_gated = gate(test, loc_p, False)
        t_q = standard(loc_p_gated, gate(test, loc_q, False), scale_q_gated) * part
        part_5 = gate(test, expm1_t, False) * gate(test, rho, False) + t_q
        locations = torch.where(test, h * gate(test, rho), part_5)
        grad_scale_q = (-locations - u) / scale_q
    return grad_loc_p, grad_scale_p, grad_loc_q, grad_scale_q
