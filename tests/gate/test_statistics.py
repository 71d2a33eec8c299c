import random
import runpy
from collections import Counter
from dataclasses import replace
from itertools import product
from math import comb, prod
from pathlib import Path
from statistics import fmean

import pytest
from scipy.stats import fisher_exact

from pytest_droidagent.gate import exact, reach, suite, tasks
from pytest_droidagent.gate.judge import judge
from pytest_droidagent.gate.pairs import Pair, Pairing
from pytest_droidagent.gate.reruns import reruns_of_pairs
from pytest_droidagent.gate.rules import Rules, parse_rate
from pytest_droidagent.gate.suite_power import SuitePower
from pytest_droidagent.gate.wording import as_markdown

LIVE = Rules(max_reruns=20)


def with_(sample, **values):
    """Set fields of every trial, from functions of its task's place and its own number."""
    for place, record in enumerate(sample.tasks.values()):
        record.trials = [
            replace(trial, **{name: value(place, trial.trial) for name, value in values.items()})
            for trial in record.trials
        ]
    return sample


def state_by_verdicts(pair, rules):
    """A task's state, were its scores not tested as well."""
    unscored = [replace(trial, score=None) for trial in pair.new.trials]
    return tasks.by_reruns(replace(pair, new=replace(pair.new, trials=unscored)), rules).state


def test_fishers_p_is_scipys():
    rng = random.Random(0)
    for _ in range(100):
        n, m = rng.randint(1, 40), rng.randint(1, 40)
        s, x = rng.randint(0, n), rng.randint(0, m)
        expected = fisher_exact([[s, n - s], [x, m - x]], "greater").pvalue
        assert exact.Counts(s, n, x, m).p == pytest.approx(expected)


@pytest.mark.parametrize(
    ("before", "first", "count"), [(5, 1, 1), (5, 1, 116), (3, 2, 4), (8, 3, 20)]
)
def test_every_path_of_reruns_together_stays_within_the_budget(sample, before, first, count):
    """Walks the real decisions, and so checks the recursion that set their boundary."""
    rules = replace(LIVE, tasks=count)
    confirming = Counter()  # by passes and failures on both sides: the orders that end so
    for s in range(before + 1):
        old = "p" * s + "f" * (before - s)
        paths = {"p" * x + "f" * (first - x) + "|": comb(first, x) for x in range(first + 1)}
        while paths:
            longer, alike = Counter(), {}
            for path, orders in paths.items():
                (pair,) = Pairing.of(sample(old), sample(path)).pairs
                state = state_by_verdicts(pair, rules)
                if state == "regressed":
                    both = old + path
                    confirming[both.count("p"), both.count("f")] += orders * comb(before, s)
                for letter in "pf" if state == "open" else "":
                    longer[alike.setdefault((path.count("p"), letter), path + letter)] += orders
            paths = longer
    worst = max(
        sum(orders * p**passes * (1 - p) ** fails for (passes, fails), orders in confirming.items())
        for p in (step / 200 for step in range(1, 200))
    )
    assert rules.task_level("verdict") / 3 < worst <= rules.task_level("verdict")


def test_noisy_scores_stay_within_their_budget(sample):
    """At a budget large enough to measure, and with no tolerance to help."""
    rng, rules, alarms = random.Random(0), Rules(alpha=0.5, tolerance=0, max_reruns=20), 0
    for _ in range(600):
        old, new = (with_(sample(t), score=lambda *_: rng.uniform(0, 100)) for t in ("ppp", "p"))
        (pair,) = Pairing.of(old, new).pairs
        ended = {}
        while reruns := reruns_of_pairs([pair], rules, {0}, ended):
            trial = replace(pair.old.trials[reruns[0].trial], score=rng.uniform(0, 100))
            ended[reruns[0].number] = {pair.key: trial}
            pair.new.reruns.append(trial)
        alarms += tasks.by_reruns(pair, rules).state == "regressed"
    assert 0 < alarms <= 600 * rules.task_level("score")


@pytest.mark.parametrize(("before", "reruns"), [(10, 5), (5, 9), (3, 20), (1, None)])
def test_the_reruns_that_116_tasks_need(before, reruns):
    counts = exact.Counts(before, before, 0, 1)
    assert reach.episodes_to_confirm("verdict", counts, replace(LIVE, tasks=116)) == reruns


def test_the_correction_is_the_sum_of_what_each_test_can_attain():
    correction = exact.Correction([[0.001, 0.01, 1], [0.004, 0.5, 1], [1], []])
    assert [correction.adjusted(p) for p in (0.0005, 0.001, 0.01)] == pytest.approx(
        [0, 0.001, 0.014]
    )


def test_tasks_that_cannot_alarm_cost_nothing(sample):
    rest = ["p" * 10] * 100 + ["f" * 10] * 100
    verdict = judge(sample("p" * 10, *rest), sample("ppppffffff", *rest), Rules())
    assert [task.task for task in verdict.regressed] == ["Task0"]


def test_the_suites_p_is_that_of_all_permutations(sample):
    old, new = ["ppp", "ppf", "pff", "ppp"], ["f", "f", "p", "f"]
    pools = [[letter == "p" for letter in a + b] for a, b in zip(old, new, strict=True)]
    weights = [1 + fmean(pool) / 1000 for pool in pools]
    totals = [sum(map(prod, zip(deal, weights, strict=True))) for deal in product(*pools)]
    expected = fmean(total <= weights[2] for total in totals)
    pairs = Pairing.of(sample(*old), sample(*new)).pairs
    success, score = suite.compare(pairs, Rules(), level=0.005)
    assert success.p == score.p == pytest.approx(expected, abs=0.01)
    assert (success.baseline, success.candidate, success.change) == pytest.approx((75, 25, -50))
    assert prod(end - success.change for end in success.interval) < 0


def test_a_small_drop_everywhere_fails_only_beyond_the_tolerance(sample):
    old, new = sample(*["ppppp"] * 30), with_(sample(*["p"] * 30), score=lambda *_: 88.5)
    assert judge(old, new, Rules()).verdict == "pass"
    verdict = judge(old, new, Rules(tolerance=1))
    assert verdict.headline.startswith("REGRESSION: the suite as a whole got worse. Suspects: ")


def test_assertions_beyond_success_are_tested_too(sample):
    new = with_(sample(*["p"] * 30), passed=lambda task, _: task > 5)
    changes = judge(sample(*["ppppp"] * 30), new, Rules()).changes
    assert [change.metric for change in changes if change.regressed] == ["passed"]


def test_hard_first_instances_do_not_fail_an_unchanged_agent(sample):
    assert judge(sample(*["fpppp"] * 30), sample(*["f"] * 30), Rules()).verdict == "pass"
    assert judge(sample("ppppp"), sample("ppppp" + "f" * 20), Rules()).verdict == "pass"


def test_tokens_are_reported_and_gated_on_request(sample):
    old = with_(sample(*["ppp"] * 10), tokens=lambda task, trial: 1000 + trial)
    new = with_(sample(*["p"] * 10), tokens=lambda *_: 1301)
    verdict = judge(old, new, Rules())
    assert verdict.verdict == "pass"
    assert verdict.changes[-1].text == "tokens 1,001 -> 1,301: +300, or +30%"
    assert judge(old, new, Rules(tokens_tolerance=40)).verdict == "pass"
    for mode in ("statistical", "strict"):
        assert judge(old, new, Rules(mode, tokens_tolerance=20)).verdict == "regression"
    assert judge(old, new, Rules(steps_tolerance=20)).verdict == "inconclusive"


def test_variants_are_not_pooled(sample):
    def both(first, second):
        tasks = {k._replace(variant="a"): v for k, v in sample(*[first] * 9).tasks.items()}
        tasks |= {k._replace(variant="b"): v for k, v in sample(*[second] * 9).tasks.items()}
        return replace(sample(), tasks=tasks)

    verdict = judge(both("pp", "ff"), both("f", "p"), Rules())
    assert {change.variant for change in verdict.changes if change.regressed} == {"a"}


@pytest.mark.parametrize(("errors", "expected"), [(1, "pass"), (2, "inconclusive")])
def test_a_tenth_may_error(sample, errors, expected):
    new = sample(*["pppe"] * errors, *["pppp"] * (3 - errors))
    assert judge(sample(*["ppppp"] * 3), new, LIVE).verdict == expected


def test_a_confirmed_regression_outranks_doubts(sample):
    assert judge(sample("ppppp", "ppppp"), sample("f|fff", "e"), LIVE).verdict == "regression"


def test_a_low_cap_or_a_spent_budget_is_inconclusive(sample):
    verdict = judge(sample("ppppf"), sample("f|ff"), Rules(max_reruns=2))
    assert verdict.reasons == [
        "The confirmation of Task0 ran out: --droid-max-reruns is 2. "
        "It would take 2 more that go badly."
    ]
    stopped = replace(sample("p"), stopped="the run has spent $2")
    assert judge(sample("ppppp"), stopped, LIVE).verdict == "inconclusive"


def test_a_p_value_of_exactly_a_quarter_is_worse_but_not_confirmed(sample):
    verdict = judge(sample("p"), sample("fff"), replace(LIVE, tasks=116))
    assert [task.task for task in verdict.unconfirmed] == ["Task0"]


def test_improvements_are_named(sample):
    verdict = judge(sample("fffff", "fffff", "fpfpf"), sample("ppppp", "p", "p"), Rules())
    assert [(t.task, t.confirmed) for t in verdict.improved] == [("Task0", True), ("Task1", False)]


def test_the_stated_blind_spots_are_true(sample):
    old, new = sample(*["ppppp"] * 20), sample(*["p"] * 20)
    assert "A complete break of any one task. It takes 7 trials on each side." in (
        judge(old, new, Rules()).undetectable
    )
    old, new = sample(*["p" * 7] * 20), sample("f" * 7, *["p" * 7] * 19)
    assert judge(old, new, Rules()).regressed


def test_the_smallest_detectable_drop_is_detected_four_times_in_five(sample):
    rng, found, claimed = random.Random(1), 0, []
    rates = [rng.betavariate(0.35, 0.25) for _ in range(60)]

    def draw(trials, scale=1):
        return sample(
            *("".join("fp"[rng.random() < p * scale] for _ in range(trials)) for p in rates)
        )

    for _ in range(6):
        pairs = Pairing.of(draw(5), draw(1)).pairs
        claimed.append(SuitePower(pairs, Rules(), 0.03).smallest_drop())
    scale = 1 - fmean(claimed) / 100 / fmean(rates)
    for _ in range(150):
        pairs = Pairing.of(draw(5), draw(1, scale)).pairs
        found += suite.compare(pairs, Rules(), 0.03)[0].regressed
    assert 0.7 < found / 150 < 0.92


@pytest.mark.parametrize(
    ("old", "new", "stale"),
    [
        (
            "Create a folder named folder_20261225_170426.",
            "Create a folder named folder_20270101_090000.",
            False,
        ),
        ("Set the brightness to 255.", "Set the brightness to 100.", True),
    ],
)
def test_a_goal_may_follow_the_clock(sample, old, new, stale):
    (before,), (now,) = (
        with_(sample("p"), goal=lambda *_, g=g: g).tasks.values() for g in (old, new)
    )
    assert Pair(None, before, now).changed == ["goal"] * stale


def test_names_stay_text_in_markdown(sample):
    name = "<img src=x>|[a](b)\n# *c*"
    text = as_markdown(judge(sample(**{name: "p"}), sample(**{name: "f"}), Rules("strict")))
    assert r"- \<img src=x\>\|\[a\](b) \# \*c\*: passed" in text


def test_rates_as_people_type_them():
    assert [parse_rate(text) for text in ("0.8", "80", "80%", "1", "1%")] == [
        0.8,
        0.8,
        0.8,
        1,
        0.01,
    ]


def test_the_benchmark_runs():
    benchmark = runpy.run_path(Path(__file__).parents[2] / "benchmarks" / "gate_error_rates.py")
    assert benchmark["measure"]("unchanged", 10)["alarm"] <= 0.2
    assert benchmark["measure"]("broken", 10)["alarm"] >= 0.7
    assert benchmark["measure"]("fall10", 3, detect=5)["alarm"] == 1
