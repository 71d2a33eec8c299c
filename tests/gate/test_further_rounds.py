"""Further rounds and stopping early, in whole runs.

The agent is deterministic. In the baseline it passes 8 of 10 instances of each of six tasks.
"""

import json
import os
import random
import re
import shlex
import shutil
from collections import Counter
from xml.etree import ElementTree

import pytest

from pytest_droidagent.gate import blind_spots
from pytest_droidagent.runner import gating
from tests.support.histories import engine, real
from tests.support.histories.script import KILLED, Command, Mishaps, Project
from tests.support.sdk import ROOT

TASKS = ("Alpha", "Beta", "Gamma", "Delta", "Upsilon", "Zeta")
GATED = {"baseline": "baseline.json", "detect": "40"}
#: Agents by the instances that they pass. Only further rounds can tell that these two differ.
SLIGHTLY_WORSE = "ppf"
HALF_AS_GOOD = "pf"


def agent(letters):
    """Make a project whose tasks each begin at another of these letters."""
    cycles = [letters[place % len(letters) :] + letters for place in range(len(TASKS))]
    return Project({task: cycle[: len(letters)] for task, cycle in zip(TASKS, cycles, strict=True)})


@pytest.fixture(scope="module")
def baseline(tmp_path_factory):
    folder = tmp_path_factory.mktemp("baseline")
    options = {"save-baseline": "baseline.json", "trials": "10"}
    engine.play(Command(agent("ppppf"), options, TASKS), folder)
    return folder / "baseline.json"


class Runs:
    """Plays commands with stand-ins for pytest, or through pytest itself."""

    def __init__(self, project):
        self.project = project

    def play(self, letters, options, selected=TASKS, rng=None, **mishaps):
        command = Command(agent(letters), GATED | options, selected, Mishaps(**mishaps))
        return engine.play(command, self.project.path, rng)

    def through_pytest(self, letters, *arguments):
        real.write(Command(agent(letters), {}, TASKS), self.project)
        return self.project.run(*arguments)

    def gate(self, letters, *arguments):
        return self.through_pytest(letters, "--droid-baseline=baseline.json", *arguments)

    def episodes(self, *folders):
        """Give each episode that did not error, as its round, rerun, task and instance."""
        lines = [line for folder in folders for line in self.project.metrics(folder)]
        sound = [line for line in lines if line["outcome"] != "error"]
        return sorted((each["round"], each["rerun"], each["task"], each["trial"]) for each in sound)

    def verdict(self, folder):
        return json.loads((self.project.path / folder / "run.json").read_bytes())["gate"]

    def junit(self):
        """Give each test case's name, with the text of its failure or else ``None``."""
        cases = ElementTree.parse(self.project.path / "junit.xml").iter("testcase")
        return [(case.get("name"), case.findtext("failure")) for case in cases]


@pytest.fixture
def real_forecast():
    return gating.forecast


@pytest.fixture
def runs(project, baseline, real_forecast, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    # These two decide nothing, and would take most of the time.
    monkeypatch.setattr(gating, "forecast", lambda *args: "")
    monkeypatch.setattr(blind_spots, "describe", lambda *args, **kwargs: [])
    shutil.copy(baseline, project.path)
    return Runs(project)


def test_rounds_on_two_workers_catch_a_fall_that_one_trial_misses(runs):
    assert runs.play(HALF_AS_GOOD, {"detect": "off", "out": "plain"}).verdict == "pass"
    assert not any(number for number, *_ in runs.episodes("plain"))

    arguments = "--droid-detect=40", "--droid-out=out", "--junitxml=junit.xml", "-n2", "-q"
    result = runs.gate(HALF_AS_GOOD, *arguments)
    assert result.ret == 1
    result.stdout.fnmatch_lines(
        [
            "droidagent: a fall of 40 points is caught in * Expect about * episodes*",
            "droidagent: the gate cannot tell yet, so round 2 plays 6 episodes",
            "  Alpha-1: the agent declared the task complete",
            "REGRESSION: the suite as a whole got worse. Suspects: Alpha*",
            "Suspects, which fail because the suite got worse:",
            "  Alpha: passed 8 of 10 in the baseline, *",
        ]
    )
    result.stdout.no_fnmatch_line("*not confirmed:")
    page = (runs.project.path / "out/report.html").read_text(encoding="utf-8")
    assert re.search(r"Over \d rounds: \d+%", page)
    assert re.search(r'class="tag suspect"', page)
    names = [name for name, _ in runs.junit()]
    assert sorted(names) == ["gate", *sorted(f"test_agent[{task}-0]" for task in TASKS)]
    failed = {name for name, failure in runs.junit() if failure} - {"gate"}
    assert failed == {
        f"test_agent[{each['task']}-0]" for each in runs.verdict("out")["unconfirmed"]
    }
    runs.play(HALF_AS_GOOD, {"out": "alone"})
    assert runs.episodes("out") == runs.episodes("alone")


def test_a_suite_that_breaks_everywhere_costs_one_trial_of_each_task(runs):
    assert runs.play("f", {"out": "detecting"}).verdict == "regression"
    assert len(runs.episodes("detecting")) == len(TASKS)
    result = runs.gate("f", "--droid-out=out", "--junitxml=junit.xml")
    result.assert_outcomes(failed=len(TASKS))
    assert len(runs.episodes("out")) == len(TASKS)
    told = "Regression: the suite as a whole got worse, and Beta passed 8 of 10 in the baseline, 0"
    assert told in dict(runs.junit())["test_agent[Beta-0]"]


def test_the_suspects_fail_even_if_none_was_worth_a_rerun(runs):
    tasks = [f"Task{number}" for number in range(10)]
    flaky = Project(dict.fromkeys(tasks, "fp"))
    saving = {"save-baseline": "flaky.json", "trials": "4"}
    engine.play(Command(flaky, saving, tasks), runs.project.path)
    broken = Project(dict.fromkeys(tasks, "f"))
    options = {"baseline": "flaky.json", "out": "out", "trials": "2"}
    ending = engine.play(Command(broken, options, tasks), runs.project.path)
    suspects = {each["task"] for each in runs.verdict("out")["unconfirmed"]}
    assert suspects
    assert set(re.findall(r"FAILED .*\[(\w+)-", ending.text)) == suspects


def test_with_x_the_first_broken_task_is_confirmed_at_once(runs):
    runs.gate("f", "-x", "--droid-out=out").assert_outcomes(failed=1)
    assert {task for _, _, task, _ in runs.episodes("out")} == {"Alpha"}


@pytest.mark.parametrize(("letters", "trials"), [(SLIGHTLY_WORSE, "1"), (HALF_AS_GOOD, "2")])
def test_workers_and_their_crashes_change_neither_verdict_nor_episodes(runs, letters, trials):
    alone = runs.play(letters, {"trials": trials, "out": "alone"})
    for seed in range(2):
        ending = runs.play(letters, {"trials": trials, "out": str(seed)}, rng=random.Random(seed))
        assert (ending, runs.episodes(str(seed))) == (alone, runs.episodes("alone"))


@pytest.mark.parametrize(
    "mishap",
    [
        {"kill_at": 11},
        {"no_key_from": 11},
        {"skipped_jobs": {11}},
        {"outage_jobs": range(8, 99)},
    ],
    ids=lambda mishap: next(iter(mishap)),
)
def test_an_unfinished_round_does_not_pass_and_is_resumed(runs, droidagent, mishap):
    assert runs.play(SLIGHTLY_WORSE, {"out": "whole"}).is_green
    ending = runs.play(SLIGHTLY_WORSE, {"out": "out"}, **mishap)
    assert ending == KILLED or (ending.verdict, ending.is_green) == ("inconclusive", False)
    assert max(line["round"] for line in runs.project.metrics("out")) == 2
    code, output = droidagent("compare", "baseline.json", "out")
    assert (code, "--droid-round" in output) == (3, False)

    assert not runs.play(SLIGHTLY_WORSE, {"resume": "out"}, selected=TASKS[:1]).is_green
    assert runs.play(SLIGHTLY_WORSE, {"resume": "out"}).is_green
    assert runs.episodes("out") == runs.episodes("whole")


def test_the_cap_on_cost_ends_the_rounds(runs):
    ending = runs.play(SLIGHTLY_WORSE, {"out": "out", "max-cost": "9.5"})
    assert (ending.verdict, len(runs.episodes("out"))) == ("inconclusive", 10)
    assert "Round 2 is needed" in ending.text


def test_ctrl_c_in_a_round_still_reports_every_item(runs):
    interrupt = """
        import itertools

        JOBS = itertools.count()

        def pytest_runtest_call():
            if next(JOBS) == 10:
                raise KeyboardInterrupt
        """
    runs.project.write("conftest.py", interrupt)
    command = Command(agent(SLIGHTLY_WORSE), GATED | {"out": "out", "progress": "0"}, TASKS)
    real.write(command, runs.project)
    result = runs.project.pytester.runpytest_inprocess(*command.arguments, no_reraise_ctrlc=True)
    assert result.ret == pytest.ExitCode.INTERRUPTED
    assert runs.verdict("out")["verdict"] == "inconclusive"
    result.assert_outcomes(passed=4, xfailed=2)
    result.stdout.fnmatch_lines(["droidagent: 6 of 6 done, *, 1 played in round 2"])


def play_shards(runs, letters, options, count=2):
    number = options.get("round", 1)
    for shard in range(1, count + 1):
        own = {"shard": f"{shard}/{count}", "out": f"shards/{number}-{shard}"}
        assert runs.play(letters, options | own).is_green


def join(droidagent, *arguments):
    code, output = droidagent("compare", "baseline.json", "shards", "--json", *arguments)
    return code, json.loads(output)


def test_the_join_asks_for_a_round_with_a_command_that_works(runs, droidagent):
    own = "--droid-shard", "1/3", "--droid-out=shards/1"
    assert runs.gate(HALF_AS_GOOD, "-k", "not Omega", "--droid-detect=40", *own).ret == 0
    for shard in "23":
        runs.play(HALF_AS_GOOD, {"shard": f"{shard}/3", "out": f"shards/{shard}"})
    code, output = droidagent("compare", "baseline.json", "shards")
    command = output.partition("Play it with: ")[2].splitlines()[0]
    assert (code, command) == (
        3,
        "pytest -k 'not Omega' --droid-detect=40 --droid-baseline=baseline.json --droid-round=2 "
        "--droid-out=shards/round-2",
    )
    result = runs.through_pytest(HALF_AS_GOOD, *shlex.split(command)[1:])
    result.assert_outcomes(passed=3, xfailed=3)
    assert result.ret == 0
    assert join(droidagent)[1]["next_round"] == 3


@pytest.mark.parametrize("options", [{}, {"rotate": "a commit", "trials": "2"}], ids=str)
def test_sharded_rounds_end_as_one_run_does(runs, droidagent, options):
    whole = runs.play(HALF_AS_GOOD, options | {"out": "whole"})
    play_shards(runs, HALF_AS_GOOD, options)
    code, verdict = join(droidagent)
    while verdict["next_round"]:
        assert code == 3
        play_shards(runs, HALF_AS_GOOD, options | {"round": verdict["next_round"]}, count=3)
        code, verdict = join(droidagent)
    assert (code, whole.verdict) == (1, "regression")
    assert verdict["changes"] == runs.verdict("whole")["changes"]

    def played(*folders):
        return Counter(each[2:] for each in runs.episodes(*folders) if not each[1])

    assert played(*runs.project.path.glob("shards/*")) == played("whole")


def test_a_shard_that_breaks_everywhere_stops_early_too(runs, droidagent):
    tasks = [f"Task{number}" for number in range(10)]
    saving = {"save-baseline": "baseline.json", "trials": "5"}
    (runs.project.path / "baseline.json").unlink()
    engine.play(Command(Project(dict.fromkeys(tasks, "p")), saving, tasks), runs.project.path)
    for shard in "12":
        options = {"baseline": "baseline.json", "shard": f"{shard}/2", "out": f"shards/{shard}"}
        broken = Command(Project(dict.fromkeys(tasks, "f")), options, tasks)
        assert engine.play(broken, runs.project.path).verdict == "regression"
    assert len(runs.episodes("shards/1", "shards/2")) == len(tasks)
    assert join(droidagent)[0] == 1


def test_a_shard_that_passes_shows_no_interval_which_could_say_otherwise(runs):
    play_shards(runs, HALF_AS_GOOD, {})
    assert {change["interval"] for change in runs.verdict("shards/1-1")["changes"]} == {None}


def test_a_round_plays_the_touched_tasks_without_trying_the_recording_again(runs, droidagent):
    first = "--droid-detect=40", "--droid-shard=1/2", "--droid-out=shards/1"
    since = "--droid-since", "nowhere", "--droid-tasks", ",".join(TASKS)
    assert runs.gate(HALF_AS_GOOD, *first, *since).ret == 0
    runs.play(HALF_AS_GOOD, {"shard": "2/2", "out": "shards/2", "since": "nowhere"})
    assert join(droidagent)[1]["round_command"] == (
        "pytest --droid-detect=40 --droid-baseline=baseline.json --droid-round=2 "
        f"--droid-tasks={','.join(sorted(TASKS))} --droid-out=shards/round-2"
    )
    runs.play(HALF_AS_GOOD, {"round": "2", "out": "shards/round-2", "since": "nowhere"})
    assert "since" not in json.loads((runs.project.path / "shards/round-2/run.json").read_bytes())
    assert join(droidagent)[1]["next_round"] == 3


def test_the_join_takes_only_whole_rounds_of_the_same_run(runs, droidagent):
    play_shards(runs, HALF_AS_GOOD, {})
    play_shards(runs, HALF_AS_GOOD, {"round": "2"})
    runs.play(HALF_AS_GOOD, {"round": "2", "out": "again"})
    runs.project.write("agent.py", "A_LATER_COMMIT = True")
    runs.play(HALF_AS_GOOD, {"round": "3", "out": "later"})
    for folders, fault in (
        (["again"], "round 2 is given without the run that it follows"),
        (["shards/1-*", "shards/2-1"], "in round 2, shard 2/2 is missing"),
        (["shards/1-*", "again", "again"], "in round 2, Alpha is doubled"),
        (["shards", "later"], "in round 3, the code is not that of the first"),
    ):
        code, output = droidagent("compare", "baseline.json", *folders)
        assert (code, fault in output) == (3, True), output


def test_compare_can_ask_for_rounds_of_a_run_that_did_not(runs, droidagent):
    play_shards(runs, HALF_AS_GOOD, {"detect": "off"})
    assert join(droidagent)[0] == 0
    code, verdict = join(droidagent, "--detect=40")
    assert (code, "--droid-round=2" in verdict["round_command"]) == (3, True)
    assert droidagent("compare", "baseline.json", "shards", "--detect=1")[0] == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"detect": "0.05"}, "--droid-detect: expected points from 1 to 100, such as 5, or off"),
        ({"detect": "2"}, "is within the tolerance"),
        ({"gate": "strict"}, "the strict gate plays no further rounds"),
        ({"round": "1"}, "--droid-round: expected a whole number from 2"),
        ({"round": "2", "save-baseline": "new.json"}, "are for different runs"),
    ],
    ids=str,
)
def test_refusals_come_before_any_episode(runs, real_forecast, monkeypatch, options, message):
    monkeypatch.setattr(gating, "forecast", real_forecast)
    assert message in runs.play("p", options | {"out": "out"}).text
    assert not (runs.project.path / "out").exists()


def test_the_options_need_a_baseline_and_no_ini_file_can_make_a_round_of_every_run(runs):
    for arguments, message in (
        (["--droid-detect=40"], "--droid-detect has no effect without --droid-baseline"),
        (["--droid-round=2"], "--droid-round has no effect without --droid-baseline"),
        (["--droid-baseline=baseline.json", "-odroid_round=2"], "droid_round would leave *"),
    ):
        result = runs.through_pytest("p", *arguments)
        assert result.ret == 4
        result.stderr.fnmatch_lines([f"ERROR: {message}"])


def test_a_replay_plays_no_round(runs):
    ending = runs.play("ppppf", {"record": "replay", "out": "out"})
    assert (ending.verdict, len(runs.episodes("out"))) == ("pass", len(TASKS))
