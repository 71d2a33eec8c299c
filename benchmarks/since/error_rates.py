"""How often the gate cries wolf when ``--droid-since`` has chosen the tasks.

A harmless change alters some of the baseline's episodes, and leaves each task's pass rate as it
was. A task is touched if one of its episodes is altered. The danger is a change that passing
episodes reach more often than failing ones, since it picks the tasks whose baseline was lucky.
Only the episodes are simulated: the decisions are the gate's own code.

    python benchmarks/since/error_rates.py [--runs 1000] [--detect 5] [--uncorrected] [CASE ...]
"""

from __future__ import annotations

import argparse
import random
from typing import NamedTuple

from pytest_droidagent.core.result import TaskKey, Trial
from pytest_droidagent.gate import rounds
from pytest_droidagent.gate.judge import judge
from pytest_droidagent.gate.pairs import Pair
from pytest_droidagent.gate.reruns import reruns_of_pairs
from pytest_droidagent.gate.rules import RERUNS, Rules
from pytest_droidagent.storage.results.result_set import ResultSet, TaskResults
from pytest_droidagent.storage.since import Since, Touched, Untouched

TASKS = 116
TRIALS = 5


class Change(NamedTuple):
    title: str
    #: The chance that it alters an episode which passed, and one which failed.
    in_pass: float
    in_failure: float
    #: Every task's pass rate. By default each has its own, from Beta(0.35, 0.25).
    rate: float | None = None


CASES = {
    "any": Change("It alters 5% of all episodes", 0.05, 0.05),
    "passes": Change("It alters 20% of the passes", 0.2, 0),
    "failures": Change("It alters 20% of the failures", 0, 0.2),
    "all-passes": Change("It alters every pass", 1, 0),
    "worst": Change("It alters 20% of the passes, and every task passes 30%", 0.2, 0, 0.3),
    "coins": Change("It alters half of the passes, and every task is a coin flip", 0.5, 0, 0.5),
}


def _play(rng: random.Random, rate: float, instance: int) -> Trial:
    passed = rng.random() < rate
    return Trial(instance, passed, passed, 80 if passed else 20)


def _sift(baseline: ResultSet, change: Change, rng: random.Random, *, corrected: bool) -> Since:
    since = Since("main", baseline.digest)
    for key, task in baseline.tasks.items():
        altered = [
            trial.trial
            for trial in task.trials
            if rng.random() < (change.in_pass if trial.passed else change.in_failure)
        ]
        if altered:
            since.touched.append(Touched(*key, "", trials=tuple(altered) if corrected else ()))
        else:
            since.untouched.append(Untouched(*key, planned=1, tried=TRIALS))
    return since


def _play_reruns(pair: Pair, rate: float, rng: random.Random, rules: Rules) -> None:
    ended: dict[int, dict[TaskKey, Trial]] = {}
    while True:
        reruns = reruns_of_pairs([pair], rules, {0}, ended)
        if not reruns:
            return
        for rerun in reruns:
            pair.new.reruns.append(_play(rng, rate, rerun.trial))
            ended[rerun.number] = {pair.key: pair.new.reruns[-1]}


def simulate(
    change: Change, rng: random.Random, detect: float | None, *, corrected: bool
) -> tuple[bool, int]:
    """Play one gated run, and return whether it failed and how many episodes it played."""
    keys = [TaskKey("", "", f"Task{number}") for number in range(TASKS)]
    rates = {key: change.rate or rng.betavariate(0.35, 0.25) for key in keys}
    baseline = ResultSet("baseline", {})
    for key in keys:
        baseline.tasks[key] = TaskResults([_play(rng, rates[key], at) for at in range(TRIALS)])
    since = _sift(baseline, change, rng, corrected=corrected)
    tasks = {task.key: TaskResults([_play(rng, rates[task.key], 0)]) for task in since.touched}
    candidate = ResultSet("candidate", tasks, since=since)

    rules = Rules(max_reruns=RERUNS, tasks=TASKS, detect=detect)
    if not rounds.suite_is_worse(baseline, candidate, rules):
        for key, new in tasks.items():
            _play_reruns(Pair(key, baseline.tasks[key], new), rates[key], rng, rules)
    while detect:
        needed = rounds.next_round(baseline, candidate, rules)
        if needed is None:
            break
        for key, instance in needed.instances.items():
            tasks[key].rounds[needed.number] = _play(rng, rates[key], instance)
    verdict = judge(baseline, candidate, rules, explain=False)
    episodes = sum(len(task.played) + len(task.rounds) for task in tasks.values())
    return verdict.verdict != "pass", episodes


def measure(
    case: str, runs: int, detect: float | None = None, *, corrected: bool = True
) -> tuple[float, float]:
    """Return the share of seeded runs that failed, and their mean number of episodes."""
    outcomes = [
        simulate(CASES[case], random.Random(f"{case} {run}"), detect, corrected=corrected)
        for run in range(runs)
    ]
    alarms, episodes = zip(*outcomes, strict=True)
    return sum(alarms) / runs, sum(episodes) / runs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--detect", type=float, help="as --droid-detect")
    parser.add_argument("--uncorrected", action="store_true", help="leave the luck in")
    arguments = parser.parse_args()
    print("| The harmless change | False alarms | Episodes |\n|---|---|---|")
    for case in arguments.cases or CASES:
        alarms, episodes = measure(
            case, arguments.runs, arguments.detect, corrected=not arguments.uncorrected
        )
        print(f"| {CASES[case].title} | {alarms:.1%} | {episodes:.0f} |", flush=True)


if __name__ == "__main__":
    main()
