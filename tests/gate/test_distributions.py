"""Our own distributions give SciPy's values."""

import numpy as np
import pytest
from scipy import special, stats

from pytest_droidagent.gate import distributions


@pytest.mark.parametrize("freedom", [1, 2, 3, 4, 5, 18, 115, 999, 5000])
@pytest.mark.parametrize("alpha", [0.001, 0.05, 0.5])
def test_students_limit(freedom, alpha):
    expected = stats.t.ppf(1 - alpha / 2, freedom)
    assert distributions.student_limit(freedom, 1 - alpha) == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("count", [0, 1, 7, 1200])
def test_the_binomial_chances_for_one_rate_and_for_several(count):
    rates = [0.001, 0.5, 0.97]
    expected = np.array([stats.binom.pmf(range(count + 1), count, rate) for rate in rates])
    assert distributions.binomial(count, rates) == pytest.approx(expected)
    assert distributions.binomial(count, 0.5) == pytest.approx(expected[1])


def test_the_beta_function():
    a, b = np.ogrid[1:60, 1:40]
    assert distributions.log_beta(a, b) == pytest.approx(special.betaln(a, b))
