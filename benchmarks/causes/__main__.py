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
from functools import cache
from pathlib import Path
from random import Random
from typing import ClassVar

from flaky import BUGS, CANDIDATE_TRIALS, luck, slip_of

from pytest_droidagent.gate import causes
from pytest_droidagent.gate.routes import with_routes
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
    "twins": "If the agent's own failures include early claims",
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
    """The played episodes, by task, condition and instance.

    A slip in which the agent leaves out a step and then claims success is a *twin* of the planted
    early claim: often the two episodes are the same, step for step. Without ``twins``, a pass
    takes the place of each.
    """

    def __init__(self, folder, seed, twins):
        self.folder = folder
        self.results = {}
        self.conditions = {}
        for result in read_run(folder).results:
            condition = re.search(r"\[(.*)\]", result.variant)[1]
            self.results[result.task, condition, result.trial] = replace(result, variant="")
            self.conditions[result.trace] = condition
        self.tasks = sorted({task for task, _, _ in self.results})
        self.baseline_trials = sorted({trial for _, kind, trial in self.results if kind == "good"})
        self.saved = cache(self._saved)
        for (task, condition, trial), result in self.results.items():
            slip = slip_of(condition, luck(seed, task, trial, condition))
            if slip == "skip" and result.ending == "done" and not twins:
                self.results[task, condition, trial] = self.passing(task, trial)

    def passing(self, task, trial):
        """Return a pass of the task: on this instance, or else another's under this number."""
        numbers = [each for each in self.baseline_trials if not self.fails(task, "good", each)]
        played = self.results[task, "good", trial if trial in numbers else numbers[0]]
        return replace(played, trial=trial)

    def _saved(self, task, conditions):
        """Return a task as a baseline would hold it, if its trials had these conditions."""
        trials = zip(conditions, self.baseline_trials, strict=True)
        side = self.side([self.results[task, condition, trial] for condition, trial in trials])
        return {key: replace(with_routes(each), stored=[]) for key, each in side.tasks.items()}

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
    tasks = {}
    for task in pool.tasks:
        slips = [rng.random() < slip_rates[task] for _ in pool.baseline_trials]
        tasks |= pool.saved(task, tuple("slip before" if slip else "good" for slip in slips))
    return ResultSet("", tasks)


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
        else:
            results.append(pool.passing(task, trial))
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

    def add(self, pool, grouped, bugs):
        found = set()
        for place, cause in enumerate(grouped.new):
            conditions = Counter(pool.conditions[each.trace] for each in cause.failures)
            bug = max(sorted(bugs), key=conditions.__getitem__)
            share = conditions[bug] / cause.episodes
            if share >= 0.5:
                self.in_causes += cause.episodes
                self.with_the_bug += conditions[bug]
                self.bug_first += place == 0
            if share >= OWN:
                found.add(bug)
        for cause in grouped.new + grouped.known:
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


def measure(folder, runs, seed, case):
    """Compose runs of one case, and return the figures of their causes."""
    pool = Pool(folder, seed, twins=case == "twins")
    own, further = CANDIDATE_TRIALS
    trial = further if case == "further" else own
    rng = Random(seed)
    figures = Figures()
    while figures.runs < runs:
        slip_rates = {task: rng.betavariate(0.7, 1.3) for task in pool.tasks}
        baseline = draw_baseline(pool, slip_rates, rng)
        planted = plant(pool, baseline, trial, rng)
        if not planted:
            continue
        candidate = draw_candidate(pool, planted, slip_rates, trial, rng)
        if case == "no routes":
            baseline = without_routes(baseline)
        figures.add(pool, causes.find(baseline, candidate), set(planted.values()))
    return figures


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
        for case, title in CASES.items():
            print(f"{title}: {measure(folder, arguments.runs, arguments.seed, case)}", flush=True)


if __name__ == "__main__":
    main()
