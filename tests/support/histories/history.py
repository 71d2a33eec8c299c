"""A team's random history of saving and gating, and what must hold at each of its steps."""

import argparse
import io
import json
import random
import re
from contextlib import redirect_stdout
from dataclasses import replace
from typing import NamedTuple

from pytest_droidagent.cli import compare
from pytest_droidagent.core.errors import UsageError

from .script import KILLED, STYLES, TARGET, Command, Ending, Mishaps, Project

_OTHER_TASKS = ("Alpha", "Beta", "Gamma", "Delta", "Upsilon", "Zeta")
_PATTERNS = ("p", "p", "p", "f", "pf", "fp", "ppppf", "fpppp", "ppf", "ffffp")


class History:
    """First the agent is unchanged. Then it loses ``TARGET``, and the team goes on as before.

    ``play`` runs one command in ``folder`` and gives its ending.
    """

    def __init__(self, seed, folder, play, most_tasks=7):
        self._rng = random.Random(seed)
        #: One team in four asks for further rounds.
        self._detects = seed % 4 == 0
        self._folder = folder
        self._play = play
        self._runs = 0
        others = self._rng.sample(_OTHER_TASKS, self._rng.randrange(1, most_tasks))
        tasks = {name: self._rng.choice(_PATTERNS) for name in others} | {TARGET: "p"}
        self._project = Project(tasks, self._rng.choice(("assert", *STYLES)))
        #: The steps so far, for the message of a failure.
        self._log = [f"History {seed}: {self._project}"]
        #: The habits that it has shown, and how its gated jobs ended.
        self.seen = {self._project.style}

    def live(self, most_steps=3):
        """Go through the history. A broken promise raises ``AssertionError`` with the steps."""
        rng = self._rng
        self._save(is_careful=rng.random() < 0.7)
        for _ in range(rng.randrange(most_steps)):
            rng.choice((self._save, self._gate))()
        self._gate()
        self._project = replace(self._project, is_broken=True)
        self._log.append(f"The agent can no longer solve {TARGET}.")
        for _ in range(rng.randrange(most_steps)):
            rng.choice((self._save, self._gate))()
            if self._target_is_saved_as_failing():
                return  # the team has accepted the break, or had never seen the task pass
        self._gate(must_select_target=True)
        if rng.random() < 0.3:
            self._hold_to_floor()

    def _require(self, holds, promise):
        assert holds, "\n".join([promise, *self._log])

    def _gate(self, must_select_target=False):
        selected = self._select(must_select_target)
        options = {"baseline": "baseline.json", **self._rules()}
        if self._detects and "gate" not in options:
            options["detect"] = self._rng.choice(("30", "50"))
        jobs = self._run_shards(options, selected)
        for job in jobs:
            self._check_gated(job.ending, plays_target=job.plays_target)
        runs = [job.run for job in jobs]
        if len(runs) > 1 and self._rng.random() < 0.1:
            runs.remove(self._rng.choice(runs))
        self._join(runs, options, selected)

    def _join(self, runs, options, selected):
        """Compare the runs, and play each further round that the comparison asks for."""
        while True:
            ending, command = self._compare("baseline.json", *runs)
            self._check_gated(ending, plays_target=TARGET in selected)
            if command is None:
                return
            self.seen.add("round of shards")
            number = re.search(r"--droid-round=(\d+)", command)[1]
            jobs = self._run_shards(options | {"round": number}, selected)
            runs += [job.run for job in jobs]
            if not all(job.ending.is_green for job in jobs):
                ending, _ = self._compare("baseline.json", *runs)
                self._check_gated(ending, plays_target=TARGET in selected)
                return

    def _hold_to_floor(self):
        """Run with no baseline, and with a floor that the broken task misses."""
        floor = self._rng.choice(({"min-success": "100%"}, {"min-task-success": "1%"}))
        for job in self._run_shards(floor, self._select(must_select_target=True)):
            self._check_gated(job.ending, plays_target=job.plays_target)

    def _check_gated(self, ending, *, plays_target):
        if not self._project.is_broken:
            self._require(ending.verdict != "regression", "An unchanged agent was blamed.")
            self.seen.add(f"unchanged: {ending.verdict}")
        elif plays_target:
            self._require(not ending.is_green, "A broken task was selected, and the job is green.")
            self.seen.add(f"broken: {ending.verdict}")

    def _save(self, is_careful=False):
        """Save the baseline. A careful save is a whole one, in which nothing goes wrong."""
        options = {"save-baseline": "baseline.json"}
        if is_careful:
            self._run(Command(self._project, options | self._new_run(), tuple(self._project.tasks)))
            return
        selected = self._select()
        if len(selected) < len(self._project.tasks):
            self.seen.add("partial save")
        if self._rng.random() < 0.3:
            options["trials"] = self._rng.choice("1238")
        passed_before = any(self._saved_trials())
        jobs = self._run_shards(options, selected)
        if passed_before and self._target_is_saved_as_failing():
            lines = [line for job in jobs for line in job.ending.text.splitlines()]
            warnings = [line for line in lines if TARGET in line and "worse" in line.lower()]
            self._require(warnings, "A broken task was saved with no warning.")

    def _saved_trials(self):
        """Say for each of the target's trials in the baseline whether it passed."""
        path = self._folder / "baseline.json"
        tasks = json.loads(path.read_bytes())["tasks"] if path.exists() else []
        for task in tasks:
            if task["task"] == TARGET:
                return [trial["passed"] for trial in task["trials"]]
        return []

    def _target_is_saved_as_failing(self):
        return not all(self._saved_trials())

    def _select(self, must_select_target=False):
        tasks = list(self._project.tasks)
        if self._rng.random() < 0.6:
            return tuple(tasks)
        self.seen.add("-k")
        selected = self._some_of(tasks)
        if must_select_target and TARGET not in selected:
            return (*selected, TARGET)
        return selected

    def _some_of(self, tasks):
        return tuple(self._rng.sample(tasks, self._rng.randint(1, len(tasks))))

    def _rules(self):
        choices = [
            {"gate": "strict"},
            {"gate": "strict", "trials": "3"},
            {"trials": "2"},
            {"trials": "6"},
            {"max-reruns": "2"},
            {"max-reruns": "0", "trials": "5"},
            {"steps-tolerance": "10"},
        ]
        return self._rng.choice(choices) if self._rng.random() < 0.4 else {}

    def _run_shards(self, options, selected):
        if self._rng.random() < 0.7:
            return [self._run_job(options, selected)]
        self.seen.add("shards")
        count = self._rng.randint(2, 3)
        shards = [f"{number}/{count}" for number in range(1, count + 1)]
        return [self._run_job(options | {"shard": shard}, selected) for shard in shards]

    def _run_job(self, options, selected):
        """Run one command, and resume it for as long as the team cares to."""
        out = self._new_run()
        run = out["out"]
        ending = self._run(Command(self._project, options | out, selected, self._mishaps()))
        if not (self._folder / run).exists():  # it was refused
            return _Job(run, ending, plays_target=False)
        plays_target = self._has_selected_target(run)
        while self._rng.random() < (0.9 if ending == KILLED else 0.1):
            if "save-baseline" in options and self._target_is_saved_as_failing():
                break
            if not {"save-baseline", "round"} & set(options):  # a round is judged once it is joined
                self._check_gated(ending, plays_target=plays_target)
            self.seen.add("resume")
            again = selected if self._rng.random() < 0.6 else self._some_of(selected)
            resumed = Command(self._project, options | {"resume": run}, again, self._mishaps())
            ending = self._run(resumed)
            plays_target = plays_target or self._has_selected_target(run)
        return _Job(run, ending, plays_target)

    def _has_selected_target(self, run):
        summary = json.loads((self._folder / run / "run.json").read_bytes())
        return any(task["task"] == TARGET for task in summary["selected"])

    def _new_run(self):
        self._runs += 1
        return {"out": f"droid-runs/{self._runs}"}

    def _mishaps(self):
        rng = self._rng
        share = rng.choice((0.1, 0.3, 0.8))
        some_jobs = frozenset(job for job in range(40) if rng.random() < share)
        one_task = frozenset([rng.choice((TARGET, *self._project.tasks))])
        possible = {
            "kill_at": (0.2, rng.randrange(rng.choice((3, 12)))),
            "no_key_from": (0.05, rng.choice((0, rng.randrange(8)))),
            "outage_jobs": (0.12, some_jobs),
            "outage_tasks": (0.06, one_task),
            "dropped_jobs": (0.08, some_jobs),
            "skipped_jobs": (0.06, some_jobs),
            "skipped_tasks": (0.06, one_task),
        }
        chosen = {name: value for name, (odds, value) in possible.items() if rng.random() < odds}
        return Mishaps(**chosen)

    def _run(self, command):
        self._log.append(f"pytest {' '.join(command.arguments)}  {command.mishaps}")
        ending = self._play(command)
        self.seen |= command.fates
        if "so round 2 plays" in ending.text:
            self.seen.add("round")
        self._log.append(f"    {ending}")
        return ending

    def _compare(self, *paths):
        """Give the ending of ``droidagent compare``, and the command of any further round."""
        parser = argparse.ArgumentParser()
        compare.configure(parser)
        arguments = parser.parse_args([str(self._folder / path) for path in paths])
        printed = io.StringIO()
        try:
            with redirect_stdout(printed):
                code = compare.run(arguments)
        except UsageError:
            code = 2
        verdict = {0: "pass", 1: "regression", 3: "inconclusive"}.get(code)
        ending = Ending(code == 0, verdict)
        self._log += [f"droidagent compare {' '.join(paths)}", f"    {ending}"]
        asked = re.search(r"Play it with: (.*)", printed.getvalue())
        return ending, asked[1] if asked else None


class _Job(NamedTuple):
    """One job of CI: a command and its resumptions."""

    run: str
    ending: Ending
    plays_target: bool
