"""The von Mises distribution."""

import itertools
import math

import torch
from mpmath import mp

import torchlemma.distributions as D
from torchlemma.accuracy import method_of

from .case import Case


def _log_normaliser(k):
    return mp.log(2 * mp.pi * mp.besseli(0, k))


def _mean_cosine(k):
    return mp.besseli(1, k) / mp.besseli(0, k)


def _log_prob(x, m, k):
    return k * mp.cos(x - m) - _log_normaliser(k)


def _entropy(k):
    return _log_normaliser(k) - k * _mean_cosine(k)


def _kl(m, a, n, b):
    return _log_normaliser(b) - _log_normaliser(a) + _mean_cosine(a) * (a - b * mp.cos(m - n))


def cases(dtype):
    eps = torch.finfo(dtype).eps
    sizes = [1e-30, 1e-3, 0.7, 2.1, 4.99, 5.01, 11.3, 3e4, 1e12, 1e35]
    angles = [(0.3, 0.3), (1e-6, 0), (1e-20, 0), (1.9, 0.3), (-3.1, 0.05), (200 * math.pi, 0)]
    pairs = [(a, a * f) for a in sizes for f in (1 + 2 * eps, 0.97, 1.49, 1.7, 1e-3)]
    pairs += [(1e-3, 0.99), (1e-3, 1.01), (3.1, 1.1), (1e-30, 1e35), (1e35, 1e-30)]
    seams = [0.01, 1.5, 5, 5.1, 40]
    return {
        "VonMises.log_prob": Case(
            method_of(D.VonMises, "log_prob"),
            _log_prob,
            [(*angle, k) for angle, k in itertools.product(angles, sizes)],
            [[0.3, -2, 0.2, 9, 0.4], [0.3] * 5, seams],
            bits=900,
            quick=True,
        ),
        "VonMises.entropy": Case(
            lambda k: D.VonMises(0, k, False).entropy(),
            _entropy,
            [(k,) for k in sizes],
            [seams],
            bits=900,
        ),
        "VonMises.variance": Case(
            lambda k: D.VonMises(0, k, False).variance,
            lambda k: 1 - _mean_cosine(k),
            [(k,) for k in sizes],
            [seams],
            bits=900,
        ),
        "VonMises.kl": Case(
            method_of(D.VonMises, "kl"),
            _kl,
            [(m, a, 0.3, b) for m in (0.3, 0.3001, -2.5) for a, b in pairs],
            [[0.3] * 5, [0.01, 2, 5, 5.1, 40], [0.3, 0.3, 1, -2, 0.4], [0.5, 4, 5, 1, 41]],
            bits=900,
        ),
    }
