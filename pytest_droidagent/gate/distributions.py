"""The binomial and Student distributions, which are all that the gate's tests need."""

from __future__ import annotations

import math
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Wholes = NDArray[np.int64]
#: One whole number, or an array of them.
Whole = int | NDArray[np.integer]


def log_factorial(numbers: Whole) -> Floats:
    """The natural logarithm of each number's factorial."""
    table = np.array([math.lgamma(n + 1) for n in range(np.max(numbers) + 1)])
    return table[numbers]


def log_choose(total: Whole, chosen: Whole) -> Floats:
    """The natural logarithm of the number of ways to choose ``chosen`` of ``total`` things."""
    return log_factorial(total) - log_factorial(chosen) - log_factorial(total - chosen)


def log_beta(a: Whole, b: Whole) -> Floats:
    """The natural logarithm of the beta function, for whole numbers from 1."""
    return log_factorial(a - 1) + log_factorial(b - 1) - log_factorial(a + b - 1)


def binomial(count: int, rate: ArrayLike) -> Floats:
    """The chances of 0 to ``count`` passes; a row for each rate, if there are several."""
    passes = np.arange(count + 1)
    failures = count - passes
    rates = np.asarray(rate)[..., None]
    logs = log_choose(count, passes) + passes * np.log(rates) + failures * np.log1p(-rates)
    return np.asarray(np.exp(logs))


@cache
def student_limit(freedom: int, confidence: float) -> float:
    """The ``t`` for which Student's distribution has ``confidence`` between ``-t`` and ``t``."""
    low, high = 0.0, math.pi / 2
    for _ in range(50):
        angle = (low + high) / 2
        if _student_within(freedom, angle) < confidence:
            low = angle
        else:
            high = angle
    return math.sqrt(freedom) * math.tan(high)


def _student_within(freedom: int, angle: float) -> float:
    """The chance that Student's ``|t|`` is at most ``sqrt(freedom) * tan(angle)``.

    For whole degrees of freedom it is a finite series in the angle's cosine.
    """
    sine, cosine = math.sin(angle), math.cos(angle)
    if freedom % 2:
        first_power = 1
        chance = 2 / math.pi * angle
        term = 2 / math.pi * sine * cosine
    else:
        first_power = 0
        chance = 0.0
        term = sine
    for power in range(first_power, freedom, 2):
        chance += term
        term *= cosine**2 * (power + 1) / (power + 2)
    return chance
