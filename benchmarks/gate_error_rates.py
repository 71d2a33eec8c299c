"""How often the gate cries wolf, how often it catches a regression, and what that costs.

Each run draws a suite, a baseline and a 1-trial candidate, and plays the reruns and the further
rounds that the gate asks for. Only the episodes are simulated: the decisions are the gate's own
code. An inconclusive verdict fails a CI job, so it counts as an alarm. Without ``--detect``, two
naive gates are shown beside it.

    python benchmarks/gate_error_rates.py [--runs 2000] [--trials 10 5] [--detect 5] [CASE ...]
"""

from __future__ import annotations

import argparse
import random
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from statistics import fmean
from typing import ClassVar

from pytest_droidagent.core.result import TaskKey, Trial
from pytest_droidagent.gate import instances, rounds, tasks, whole_suite
from pytest_droidagent.gate.confirmation import State
from pytest_droidagent.gate.judge import judge
from pytest_droidagent.gate.pairs import Pair
from pytest_droidagent.gate.reruns import Rerun, reruns_of_pairs
from pytest_droidagent.gate.rules import RERUNS, Rules
from pytest_droidagent.storage.results.result_set import ResultSet, TaskResults

TASKS = 116
TRIALS = 5
#: One run in so many is also given the whole verdict, which must agree.
CHECKED_EVERY = 50

#: The pass rate of each instance of each task.
Rates = list[list[float]]


@dataclass
class World:
    """The true pass rates, before the change and after it."""

    before: Rates
    after: Rates
    #: The task that the gate should name.
    culprit: int | None = None
    #: The scores' standard deviation, and what the culprit's lose.
    noise: float = 0
    loss: float = 0
    #: Whether the first trials are spread over the instances, as by ``--droid-rotate``.
    rotates: bool = False


def draw_rates(rng: random.Random, trials: int, count: int = TASKS) -> Rates:
    """Draw a pass rate for each task, which all its instances share."""
    return [[rng.betavariate(0.35, 0.25)] * trials for _ in range(count)]


def same(rates: Rates, noise: float = 0) -> World:
    return World(rates, rates, noise=noise)


def scaled(before: Rates, points: float) -> World:
    """Return a world in which each task loses the same share of its passes."""
    scale = max(0, 1 - points / 100 / fmean(rates[0] for rates in before))
    return World(before, [[rates[0] * scale] * len(rates) for rates in before])


def shifted(before: Rates, points: float) -> World:
    """Return a world in which each task's odds fall by the same factor."""
    old = [rates[0] for rates in before]
    low, high = 0.0, 1.0
    for _ in range(14):
        factor = (low + high) / 2
        new = [rate * factor / (rate * factor + 1 - rate) for rate in old]
        if fmean(old) - fmean(new) > points / 100:
            low = factor
        else:
            high = factor
    return World(before, [[rate] * len(before[0]) for rate in new])


def _one_falls(rng: random.Random, trials: int, to: float | None, loss: float = 0) -> World:
    before = draw_rates(rng, trials)
    culprit = rng.choice([task for task, rates in enumerate(before) if rates[0] > 0.95])
    after = list(before)
    if to is not None:
        after[culprit] = [to] * trials
    return World(before, after, culprit, noise=3 if loss else 0, loss=loss)


def _instance_luck(rng: random.Random, trials: int, rate: Callable[[float], float]) -> World:
    """Return an unchanged world in which ``rate`` draws each instance's rate from its task's."""
    return same([[rate(mean) for mean in rates] for rates in draw_rates(rng, trials)])


def _rate_around(rng: random.Random, mean: float) -> float:
    return rng.betavariate(mean + 1e-3, 1 - mean + 1e-3)


def _bug_on_instances(rng: random.Random, trials: int, *, rotates: bool) -> World:
    """Return a world in which a quarter of the tasks fail on instances 1 and 2 of each five."""
    before = draw_rates(rng, trials)
    after = list(before)
    for task in rng.sample(range(TASKS), TASKS // 4):
        after[task] = [0 if at % 5 in (1, 2) else rate for at, rate in enumerate(before[task])]
    return World(before, after, rotates=rotates)


#: Each case's title, and what draws its world, given the baseline's trials.
CASES: dict[str, tuple[str, Callable[[random.Random, int], World]]] = {
    "unchanged": ("Unchanged agent", lambda rng, trials: same(draw_rates(rng, trials))),
    "tasks8": ("Unchanged, 8 tasks", lambda rng, trials: same(draw_rates(rng, trials, 8))),
    "tasks19": ("Unchanged, 19 tasks", lambda rng, trials: same(draw_rates(rng, trials, 19))),
    "coins": (
        "Unchanged, every task a coin flip",
        lambda rng, trials: same([[0.5] * trials] * TASKS),
    ),
    "weak": (
        "Unchanged, every task passes 30%",
        lambda rng, trials: same([[0.3] * trials] * TASKS),
    ),
    "instances": (
        "Unchanged, each instance always passes or always fails",
        lambda rng, trials: _instance_luck(rng, trials, lambda mean: rng.random() < mean),
    ),
    "mixed": (
        "Unchanged, half of the luck is the instance's",
        lambda rng, trials: _instance_luck(rng, trials, lambda mean: _rate_around(rng, mean)),
    ),
    "noisy": (
        "Unchanged, scores vary by 10 points",
        lambda rng, trials: same(draw_rates(rng, trials), noise=10),
    ),
    "fall5": (
        "All rates scaled: the mean falls 5 points",
        lambda rng, trials: scaled(draw_rates(rng, trials), 5),
    ),
    "odds5": (
        "All odds shifted: the mean falls 5 points",
        lambda rng, trials: shifted(draw_rates(rng, trials), 5),
    ),
    "fall10": (
        "All rates scaled: the mean falls 10 points",
        lambda rng, trials: scaled(draw_rates(rng, trials), 10),
    ),
    "all": ("Every task breaks", lambda rng, trials: scaled(draw_rates(rng, trials), 100)),
    "broken": (
        "One task over 95% breaks completely",
        lambda rng, trials: _one_falls(rng, trials, to=0),
    ),
    "score": (
        "One task over 95% loses 20 points of score, with noise of 3",
        lambda rng, trials: _one_falls(rng, trials, to=None, loss=20),
    ),
    "halved": (
        "One task over 95% falls to 50%",
        lambda rng, trials: _one_falls(rng, trials, to=0.5),
    ),
    "bug": (
        "A quarter of the tasks break on two of five instances",
        lambda rng, trials: _bug_on_instances(rng, trials, rotates=False),
    ),
    "rotated": (
        "The same, with `--droid-rotate`",
        lambda rng, trials: _bug_on_instances(rng, trials, rotates=True),
    ),
}


@cache
def _plain_trial(instance: int, passed: bool) -> Trial:
    return Trial(instance, passed, passed, 80 if passed else 20)


def _play(world: World, rng: random.Random, task: int, instance: int, *, changed: bool) -> Trial:
    """Simulate one episode, before the change or after it."""
    rates = world.after if changed else world.before
    passed = rng.random() < rates[task][instance]
    if not world.noise:
        return _plain_trial(instance, passed)
    score = rng.gauss(80 if passed else 20, world.noise)
    if changed and task == world.culprit:
        score -= world.loss
    return Trial(instance, passed, passed, min(100, max(0, score)))


class Run:
    """A baseline, and a gated run that is played in the runner's order.

    For speed it asks the gate's tests directly, and remembers what they said of a task with the
    same results. ``check`` holds that to the functions which the runner calls.
    """

    _answers: ClassVar[dict[object, tuple[list[Rerun], State]]] = {}

    def __init__(self, world: World, rng: random.Random, detect: float | None) -> None:
        self._world = world
        self._rng = rng
        self.rules = Rules(max_reruns=RERUNS, tasks=len(world.before), detect=detect)
        self._places = {TaskKey("", "", f"Task{task}"): task for task in range(len(world.before))}
        self.baseline = ResultSet("baseline", {})
        for key, task in self._places.items():
            held = range(len(world.before[task]))
            trials = [_play(world, rng, task, instance, changed=False) for instance in held]
            self.baseline.tasks[key] = TaskResults(trials)

        self.candidate = ResultSet("candidate", {})
        rotation = str(rng.random()) if world.rotates else None
        for key, (instance,) in instances.to_compare(self.baseline, 1, rotation).items():
            self.candidate.tasks[key] = TaskResults([self._play(key, instance)])
        self._pairs = [
            Pair(key, self.baseline.tasks[key], new) for key, new in self.candidate.tasks.items()
        ]
        self.failed = self._play_to_the_end()

    def _play(self, key: TaskKey, instance: int) -> Trial:
        return _play(self._world, self._rng, self._places[key], instance, changed=True)

    def _suite_test(self) -> whole_suite.SuiteTest:
        (test,) = whole_suite.tests_of(self._pairs, self.candidate, self.rules).values()
        return test

    def _play_to_the_end(self) -> bool:
        """Play the reruns and then the rounds, and tell whether the run fails."""
        test = self._suite_test()
        if test.is_worse():
            return True
        states = {self._play_reruns(pair) for pair in self._pairs}
        if "regressed" in states:
            return True
        while test.is_open:
            needed = rounds.round_needed_by([test])
            for key, instance in needed.instances.items():
                self.candidate.tasks[key].rounds[needed.number] = self._play(key, instance)
            test = self._suite_test()
        fell = test.sequential is not None and test.sequential.standing.state == "regressed"
        return fell or "open" in states

    def _play_reruns(self, pair: Pair) -> State:
        while True:
            reruns, state = self._ask_about(pair)
            if not reruns:
                return state
            pair.new.reruns += [self._play(pair.key, rerun.trial) for rerun in reruns]

    def _ask_about(self, pair: Pair) -> tuple[list[Rerun], State]:
        """Return the reruns that a task needs next, and its state."""
        question = (self.rules, len(pair.old.trials), pair.old.passes, *pair.new.played)
        answer = None if self._world.noise else self._answers.get(question)
        if answer is None:
            state = tasks.by_reruns(pair, self.rules).state
            reruns = []
            if state == "open":
                ended = {at: {pair.key: trial} for at, trial in enumerate(pair.new.reruns, 1)}
                reruns = reruns_of_pairs([pair], self.rules, {pair.new.trials[0].trial}, ended)
            answer = (reruns, state)
        if not self._world.noise:
            self._answers[question] = answer
        return answer

    @property
    def episodes(self) -> int:
        return sum(len(task.played) + len(task.rounds) for task in self.candidate.tasks.values())

    def names(self, task: int) -> bool:
        """Tell whether the run fails and names the task: as regressed, or among three suspects."""
        if not self.failed:
            return False
        if tasks.by_reruns(self._pairs[task], self.rules).state == "regressed":
            return True
        headline = judge(self.baseline, self.candidate, self.rules, explain=False).headline
        return f"Task{task}" in re.findall(r"Task\d+", headline)

    def naive_alarms(self) -> dict[str, bool]:
        """Tell whether a task went from pass to fail, and whether the mean fell 3 points."""
        first = [(pair.old.trials, pair.new.trials[0]) for pair in self._pairs]
        flips = any(old[new.trial].passed and not new.passed for old, new in first)
        fall = fmean(
            pair.old.passes / len(pair.old.trials) - pair.new.passes for pair in self._pairs
        )
        return {"flip": flips, "mean": fall >= 0.03}

    def check(self) -> None:
        """See that the runner would have ended here too, with this verdict."""
        verdict = judge(self.baseline, self.candidate, self.rules, explain=False)
        assert self.failed == (verdict.verdict != "pass")
        assert rounds.next_round(self.baseline, self.candidate, self.rules) is None


def measure(
    case: str, runs: int, trials: int = TRIALS, detect: float | None = None
) -> dict[str, float]:
    """Return each gate's share of alarms over seeded runs, and the episodes for each task."""
    total: Counter[str] = Counter()
    for seed in range(runs):
        rng = random.Random(f"{case} {seed}")
        world = CASES[case][1](rng, trials)
        run = Run(world, rng, detect)
        if seed % CHECKED_EVERY == 0:
            run.check()
        alarm = run.failed if world.culprit is None else run.names(world.culprit)
        total.update(run.naive_alarms())
        total.update(alarm=alarm, episodes=run.episodes / len(world.before))
    return {name: value / runs for name, value in total.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--trials", type=int, nargs="+", default=[TRIALS], help="of the baseline")
    parser.add_argument("--detect", type=float, help="as --droid-detect")
    arguments = parser.parse_args()
    unknown = set(arguments.cases) - set(CASES)
    if unknown:
        parser.error(f"no such case: {', '.join(sorted(unknown))}")
    columns = {"Baseline of {trials} trials": "{alarm:.1%}", "Episodes": "{episodes:.2f}x"}
    if not arguments.detect:
        columns |= {"A task flips": "{flip:.1%}", "The mean drops 3 points": "{mean:.1%}"}
    headings = [title.format(trials=trials) for trials in arguments.trials for title in columns]
    print(f"| Case | {' | '.join(headings)} |")
    print("|---" * (1 + len(headings)) + "|")
    for case in arguments.cases or CASES:
        cells = []
        for trials in arguments.trials:
            figures = measure(case, arguments.runs, trials, arguments.detect)
            cells += [cell.format(**figures) for cell in columns.values()]
        print(f"| {CASES[case][0]} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
