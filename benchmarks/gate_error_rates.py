"""How often the gate cries wolf and how often it catches a regression, beside two naive gates.

Each run draws a suite of 116 tasks, a 5-trial baseline and a 1-trial candidate, and plays the
reruns that the gate asks for. Only the episodes are simulated: the decisions are the gate's own
code. An inconclusive verdict fails a CI job, so it counts as an alarm.

    python benchmarks/gate_error_rates.py [--runs 2000] [CASE ...]
"""

from __future__ import annotations

import argparse
import random
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from statistics import fmean

from pytest_droidagent.core.result import TaskKey, Trial
from pytest_droidagent.gate.judge import judge
from pytest_droidagent.gate.pairs import Pair
from pytest_droidagent.gate.reruns import reruns_of_pairs
from pytest_droidagent.gate.rules import RERUNS, Rules
from pytest_droidagent.storage.results.result_set import ResultSet, TaskResults

TASKS = 116
TRIALS = 5
RULES = Rules(max_reruns=RERUNS, tasks=TASKS)


@dataclass
class World:
    """The pass rate of each task's instances, before the change and after it."""

    before: list[list[float]]
    after: list[list[float]]
    #: The task that the gate should name.
    culprit: int | None = None
    #: The scores' standard deviation, and what the culprit's lose.
    noise: float = 0
    loss: float = 0


def _rates(rng: random.Random) -> list[list[float]]:
    """Draw a pass rate for each task, which all its instances share."""
    return [[rng.betavariate(0.35, 0.25)] * TRIALS for _ in range(TASKS)]


def _same(rates: list[list[float]], noise: float = 0) -> World:
    return World(rates, rates, noise=noise)


def _one_falls(rng: random.Random, to: float | None, noise: float = 0, loss: float = 0) -> World:
    before = _rates(rng)
    culprit = rng.choice([task for task, rates in enumerate(before) if rates[0] > 0.95])
    after = list(before)
    if to is not None:
        after[culprit] = [to] * TRIALS
    return World(before, after, culprit, noise, loss)


def _all_fall(rng: random.Random, points: float) -> World:
    before = _rates(rng)
    scale = 1 - points / 100 / fmean(rates[0] for rates in before)
    return World(before, [[rate * scale for rate in rates] for rates in before])


def _instance_luck(rng: random.Random, rate: Callable[[float], float]) -> World:
    """Return an unchanged world in which ``rate`` draws each instance's rate from its task's."""
    return _same([[rate(mean) for mean in rates] for rates in _rates(rng)])


def _rate_around(rng: random.Random, mean: float) -> float:
    return rng.betavariate(mean + 1e-3, 1 - mean + 1e-3)


CASES: dict[str, tuple[str, Callable[[random.Random], World]]] = {
    "unchanged": ("Unchanged agent", lambda rng: _same(_rates(rng))),
    "coins": ("Unchanged, every task a coin flip", lambda rng: _same([[0.5] * TRIALS] * TASKS)),
    "worst": ("Unchanged, every task passes 30%", lambda rng: _same([[0.3] * TRIALS] * TASKS)),
    "instances": (
        "Unchanged, each instance always passes or always fails",
        lambda rng: _instance_luck(rng, lambda mean: rng.random() < mean),
    ),
    "mixed": (
        "Unchanged, half of the luck is the instance's",
        lambda rng: _instance_luck(rng, lambda mean: _rate_around(rng, mean)),
    ),
    "noisy": ("Unchanged, scores vary by 10 points", lambda rng: _same(_rates(rng), noise=10)),
    "broken": ("One task over 95% breaks completely", lambda rng: _one_falls(rng, 0)),
    "score": (
        "One task over 95% loses 20 points of score, with noise of 3",
        lambda rng: _one_falls(rng, None, noise=3, loss=20),
    ),
    "halved": ("One task over 95% falls to 50%", lambda rng: _one_falls(rng, 0.5)),
    "fall10": ("All rates scaled: the mean falls 10 points", lambda rng: _all_fall(rng, 10)),
    "fall5": ("All rates scaled: the mean falls 5 points", lambda rng: _all_fall(rng, 5)),
}


def _play(world: World, rng: random.Random, task: int, trial: int, *, changed: bool) -> Trial:
    """Simulate one episode, before the change or after it."""
    rates = world.after if changed else world.before
    passed = rng.random() < rates[task][trial]
    score: float = 80 if passed else 20
    if changed and task == world.culprit:
        score -= world.loss
    if world.noise:
        score += rng.gauss(0, world.noise)
    return Trial(trial, passed, passed, min(100, max(0, score)))


def _play_task(world: World, rng: random.Random, task: int) -> Pair:
    """Play a task's baseline, its one new trial, and the reruns that the gate asks for."""
    old = TaskResults([_play(world, rng, task, trial, changed=False) for trial in range(TRIALS)])
    new = TaskResults([_play(world, rng, task, 0, changed=True)])
    pair = Pair(TaskKey("", "", f"Task{task}"), old, new)
    ended: dict[int, dict[TaskKey, Trial]] = {}
    while reruns := reruns_of_pairs([pair], RULES, {0}, ended):
        for rerun in reruns:
            trial = _play(world, rng, task, rerun.trial, changed=True)
            ended[rerun.number] = {pair.key: trial}
            new.reruns.append(trial)
    return pair


def simulate(world: World, rng: random.Random) -> Counter[str]:
    """Play one gated run, and count its episodes and which of the three gates raise an alarm."""
    pairs = [_play_task(world, rng, task) for task in range(TASKS)]
    baseline = ResultSet("baseline", {pair.key: pair.old for pair in pairs})
    candidate = ResultSet("candidate", {pair.key: pair.new for pair in pairs})
    verdict = judge(baseline, candidate, RULES, explain=False)
    if world.culprit is None:
        alarm = verdict.verdict != "pass"
    else:
        alarm = any(task.task == f"Task{world.culprit}" for task in verdict.regressed)
    return Counter(
        alarm=alarm,
        episodes=sum(len(pair.new.played) for pair in pairs),
        flip=any(pair.old.trials[0].passed and not pair.new.passes for pair in pairs),
        mean=fmean(pair.old.passes / TRIALS - pair.new.passes for pair in pairs) >= 0.03,
    )


def measure(case: str, runs: int) -> dict[str, float]:
    """Return each gate's share of alarms over seeded runs, and the episodes for each task."""
    total: Counter[str] = Counter()
    for run in range(runs):
        rng = random.Random(f"{case} {run}")
        total.update(simulate(CASES[case][1](rng), rng))
    rates = {name: total[name] / runs for name in ("alarm", "flip", "mean")}
    return rates | {"episodes": total["episodes"] / runs / TASKS}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--runs", type=int, default=2000)
    arguments = parser.parse_args()
    unknown = set(arguments.cases) - set(CASES)
    if unknown:
        parser.error(f"no such case: {', '.join(sorted(unknown))}")
    print("| Case | This gate | Episodes | A task flips | The mean drops 3 points |")
    print("|---|---|---|---|---|")
    for case in arguments.cases or CASES:
        row = "{alarm:.1%} | {episodes:.2f}x | {flip:.1%} | {mean:.1%}"
        print(f"| {CASES[case][0]} | {row.format(**measure(case, arguments.runs))} |", flush=True)


if __name__ == "__main__":
    main()
