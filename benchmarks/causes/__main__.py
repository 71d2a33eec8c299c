"""How well the verdict's causes find bugs that are planted among a flaky agent's own failures.

    python benchmarks/causes [--runs 200] [--seed 1] [--keep FOLDER]

Each bug, and each kind of good or failed episode, is played once on the simulated phone for each
task and instance. The baselines and the candidates of all runs are then drawn from those episodes.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from random import Random
from typing import ClassVar

from flaky import BASELINE_TRIALS, BUGS, CANDIDATE_TRIALS

from pytest_droidagent.gate.judge import judge
from pytest_droidagent.gate.routes import with_routes
from pytest_droidagent.gate.rules import Rules
from pytest_droidagent.storage.results.result_set import ResultSet, by_task
from pytest_droidagent.storage.results.stored import StoredTrial
from pytest_droidagent.storage.run import read_run

HERE = Path(__file__).parent
#: The share of a cause's episodes that must have a bug, for the cause to be the bug's own.
OWN = 0.9
MOST_TASKS_OF_A_BUG = 5
CASES = {
    "own": "On an instance of the baseline",
    "further": "On an instance that the baseline did not play",
    "no routes": "Against a baseline with no routes",
}


def play(folder, seed, *options):
    """Play the episodes into a run folder."""
    command = [sys.executable, "-m", "pytest", HERE / "flaky.py", "-p", "choosing", "-q", "--tb=no"]
    command += ["-c", os.devnull, "--rootdir", HERE, "--noconftest", "-p", "no:cacheprovider"]
    command += ["--droid-suite=builtin,far_rows", "--droid-settle=0", "--droid-trials=4"]
    environment = os.environ | {"PYTHONPATH": str(HERE), "CAUSES_SEED": str(seed)}
    played = subprocess.run(
        [*command, f"--droid-out={folder}", *options],
        env=environment,
        capture_output=True,
        text=True,
    )
    assert played.returncode == 1, played.stdout + played.stderr


class ReadOnce(StoredTrial):
    """An episode that is read only once, however many runs draw it."""

    episodes: ClassVar = {}

    def read(self):
        path = self.run / self.result.trace
        if path not in self.episodes:
            self.episodes[path] = super().read()
        return self.episodes[path]


class Pool:
    """The played episodes, by task, condition and instance."""

    def __init__(self, folder):
        self.folder = folder
        self.results = {}
        self.conditions = {}
        for result in read_run(folder).results:
            condition = re.search(r"\[(.*)\]", result.variant)[1]
            self.results[result.task, condition, result.trial] = replace(result, variant="")
            self.conditions[result.trace] = condition
        self.tasks = sorted({task for task, _, _ in self.results})

    def fails(self, task, condition, trial):
        result = self.results.get((task, condition, trial))
        return result is not None and result.outcome == "failure"

    def side(self, results):
        tasks = by_task(results)
        for result in results:
            tasks[result.task_key].stored.append(ReadOnce(self.folder, result))
        return ResultSet("", tasks)


def draw_baseline(pool, slip_rates, rng):
    """Return a baseline as its file would hold it."""
    results = []
    for task in pool.tasks:
        for trial in BASELINE_TRIALS:
            condition = "slip before" if rng.random() < slip_rates[task] else "good"
            results.append(pool.results[task, condition, trial])
    side = pool.side(results)
    tasks = {key: replace(with_routes(task), stored=[]) for key, task in side.tasks.items()}
    return replace(side, tasks=tasks)


def without_routes(baseline):
    """Return the baseline as release 18fdb08 would have saved it."""
    tasks = {}
    for key, task in baseline.tasks.items():
        trials = [replace(trial, cause="") for trial in task.trials]
        tasks[key] = replace(task, trials=trials, routes=[])
    return replace(baseline, tasks=tasks)


def plant(pool, baseline, trial, rng):
    """Choose one to three bugs, and return the bug of each task that one of them fails."""
    passing = [key.task for key, task in baseline.tasks.items() if task.passes]
    planted = {}
    for bug in rng.sample(BUGS, rng.randint(1, 3)):
        free = [task for task in passing if task not in planted and pool.fails(task, bug, trial)]
        count = min(len(free), rng.randint(1, MOST_TASKS_OF_A_BUG))
        planted |= dict.fromkeys(rng.sample(free, count), bug)
    return planted


def draw_candidate(pool, planted, slip_rates, trial, rng):
    results = []
    for task in pool.tasks:
        if task in planted:
            results.append(pool.results[task, planted[task], trial])
        elif rng.random() < slip_rates[task]:
            results.append(pool.results[task, rng.choice(["slip", "slip again"]), trial])
        else:  # a pass is never read, so any of them will do
            number = next(each for each in BASELINE_TRIALS if not pool.fails(task, "good", each))
            passed = pool.results[task, "good", number]
            results.append(replace(passed, trial=trial))
    return pool.side(results)


@dataclass
class Figures:
    runs: int = 0
    #: The runs in which every bug had a cause of its own, and those whose first cause was a bug's.
    all_found: int = 0
    bug_first: int = 0
    planted: Counter = field(default_factory=Counter)
    found: Counter = field(default_factory=Counter)
    #: The episodes in the causes that are mostly of one bug, and how many of them have it.
    in_causes: int = 0
    with_the_bug: int = 0
    #: The failed episodes that have a bug, and those that are ordinary.
    of_bugs: int = 0
    ordinary: int = 0

    def add(self, pool, verdict, bugs):
        found = set()
        for place, cause in enumerate(verdict.causes):
            conditions = Counter(pool.conditions[each.trace] for each in cause.failures)
            bug = max(sorted(bugs), key=conditions.__getitem__)
            share = conditions[bug] / cause.episodes
            if share >= 0.5:
                self.in_causes += cause.episodes
                self.with_the_bug += conditions[bug]
                self.bug_first += place == 0
            if share >= OWN:
                found.add(bug)
        for cause in verdict.causes + verdict.known_causes:
            of_bugs = sum(pool.conditions[each.trace] in BUGS for each in cause.failures)
            self.of_bugs += of_bugs
            self.ordinary += cause.episodes - of_bugs
        self.runs += 1
        self.all_found += found == bugs
        self.planted.update(bugs)
        self.found.update(found)

    def __str__(self):
        bugs = [f"{bug} {self.found[bug]}/{self.planted[bug]}" for bug in sorted(self.planted)]
        return (
            f"every bug is a cause of its own in {self.all_found / self.runs:.1%} of runs "
            f"({', '.join(bugs)}); {self.with_the_bug / self.in_causes:.1%} of a cause's episodes "
            f"have its bug, and they are {self.with_the_bug / self.of_bugs:.1%} of the bugs'; "
            f"a bug heads the list in {self.bug_first / self.runs:.1%}; a run has "
            f"{self.of_bugs / self.runs:.1f} failures of bugs "
            f"and {self.ordinary / self.runs:.1f} others"
        )


def measure(folder, runs, seed, names=CASES):
    """Compose and judge the runs, and return the figures of each case."""
    pool = Pool(folder)
    rng = Random(seed)
    own, further = CANDIDATE_TRIALS
    cases = {}
    for _ in range(runs):
        slip_rates = {task: rng.betavariate(0.7, 1.3) for task in pool.tasks}
        baseline = draw_baseline(pool, slip_rates, rng)
        for name in names:
            old = without_routes(baseline) if name == "no routes" else baseline
            trial = further if name == "further" else own
            planted = plant(pool, baseline, trial, rng)
            if planted:
                candidate = draw_candidate(pool, planted, slip_rates, trial, rng)
                verdict = judge(old, candidate, Rules(max_reruns=0))
                cases.setdefault(name, Figures()).add(pool, verdict, set(planted.values()))
    return cases


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a folder for the episodes, to use them again")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = (arguments.keep or Path(temporary, "played")).resolve()
        if not folder.exists():
            play(folder, arguments.seed)
        for name, figures in measure(folder, arguments.runs, arguments.seed).items():
            print(f"{CASES[name]}: {figures}")


if __name__ == "__main__":
    main()
