import random

import pytest

from pytest_droidagent.verify import statistics
from pytest_droidagent.verify.statistics import Confusion, Outcome


def test_the_published_counts_give_the_published_figures():
    rates = Confusion(tp=100.2, fn=8.8, tn=38.1, fp=61.9).rates()
    assert {name: round(rate, 2) for name, rate in rates.items()} == {
        "accuracy": 0.66,
        "TPR": 0.92,
        "FNR": 0.08,
        "TNR": 0.38,
        "FPR": 0.62,
        "right: precision": 0.62,
        "right: recall": 0.92,
        "right: F1": 0.74,
        "wrong: precision": 0.81,
        "wrong: recall": 0.38,
        "wrong: F1": 0.52,
    }


def test_accepting_everything_looks_good_on_the_published_set():
    outcomes = [Outcome("right", "reject")] * 109 + [Outcome("wrong", "reject")] * 100
    rates = statistics.rates(statistics.accept_everything(outcomes))
    assert round(rates["right: F1"], 2) == 0.69
    assert (rates["wrong: F1"], rates["wrong: precision"]) == (0, None)


def test_undecided_is_no_mistake_and_loops_are_counted_apart():
    outcomes = [Outcome("right", "accept"), Outcome("right", "undecided")]
    outcomes += [Outcome("loop", "reject", True), Outcome("loop", "reject")]
    assert list(statistics.counts(outcomes).values()) == [1, 0, 2, 0, 1]
    rates = statistics.rates(outcomes)
    assert rates["accuracy"] == rates["loops: rejected at all"] == 1
    assert rates["loops: found by code"] == 0.5


def test_the_deviation_is_the_populations_and_skips_what_is_undefined():
    repeats = [{"a": 1, "b": None}, {"a": 3, "b": None}, {"a": None, "b": None}]
    assert statistics.over_repeats(repeats) == {"a": (2, 1), "b": None}


def test_the_rates_obey_their_definitions():
    rng = random.Random(8)
    for _ in range(200):
        rates = Confusion(*(rng.randint(1, 50) for _ in range(4))).rates()
        assert (rates["TPR"] + rates["FNR"], rates["TNR"] + rates["FPR"]) == pytest.approx((1, 1))
        for kind in "right", "wrong":
            mean = 2 / (1 / rates[f"{kind}: precision"] + 1 / rates[f"{kind}: recall"])
            assert rates[f"{kind}: F1"] == pytest.approx(mean)
