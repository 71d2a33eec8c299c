"""Failed episodes by their cause, in the verdict."""

import json
import runpy
import shutil
from pathlib import Path

import pytest

from pytest_droidagent.core.action import Action
from pytest_droidagent.states.explaining import write_record
from tests.support.plays import DONE, DOWN, GIVE_UP, UP, WAIT, fill, page, play, store, tap

TOP = page("List", "Ann", "Bo")
LOWER = page("List", "Cy", "New")
FORM = page("Form", "Name:", "Save", "Cancel")
GOOD = [(TOP, DOWN), tap(LOWER, "New"), fill(FORM, "Name", "Dee Fox"), tap(FORM, "Save")]
GOOD += [(TOP, DONE)]
GIVES_UP = [(TOP, GIVE_UP)]
EARLY = [*GOOD[:3], (FORM, DONE)]
WRONG_TAP = [*GOOD[:3], tap(FORM, "Cancel"), (TOP, DONE)]


def episodes(trials=1, **tasks):
    """Each task's steps for every trial, or a tuple with those of each."""
    made = []
    for task, steps in tasks.items():
        for trial, own in enumerate(steps if isinstance(steps, tuple) else [steps] * trials):
            made.append(play(*own, task=task, trial=trial, goal="Add Dee Fox.", passed=own is GOOD))
    return made


def raising(task, error, line, code):
    traceback = (
        f'Traceback (most recent call last):\n  File "/home/me/agent.py", line {line}, in step\n'
        f'    {code}\n  File "/usr/lib/python3.11/json/decoder.py", line 3, in decode\n    raise\n'
    )
    facts = {"ending": "raised", "error": error, "traceback": traceback}
    return play(*GOOD[:2], task=task, goal="Add Dee Fox.", **facts)


@pytest.fixture
def compare(tmp_path, droidagent):
    """Saves a baseline, deletes its run, and gives the verdict as JSON and as text."""

    def compare(old, new, edit=lambda: None):
        baseline = tmp_path / "baseline.json"
        droidagent("compare", store(tmp_path / "old", old), "--save-baseline", baseline)
        shutil.rmtree(tmp_path / "old")
        arguments = "compare", baseline, store(tmp_path / "new", new)
        edit()
        return json.loads(droidagent(*arguments, "--json")[1]), droidagent(*arguments)[1]

    return compare


def brief(causes):
    return [(cause["summary"], cause["tasks"]) for cause in causes]


@pytest.mark.parametrize(
    ("steps", "summary"),
    [
        (EARLY, "Declares the task complete too early"),
        (GIVES_UP, "Declares the task infeasible"),
        (WRONG_TAP, "Taps another control than the baseline"),
        ([(TOP, UP)] * 4, "Scrolls the opposite way to the baseline"),
        ([*GOOD[:3], *[(FORM, DOWN)] * 4], "Scrolls where the baseline tapped"),
        ([*GOOD[:2], fill(FORM, "Name", "Dee"), *GOOD[3:]], "Types only part of the text"),
        ([*GOOD[:2], fill(FORM, "Name", "Eve Fox"), *GOOD[3:]], "Types other text"),
        ([GOOD[0], (LOWER, Action("click", x=509, y=291))], "Taps miss their control"),
        ([GOOD[0], (LOWER, Action("click", x=275, y=350))], "Taps miss their control"),
        ([GOOD[0], (LOWER, Action("click", x=900, y=2000))], "Taps where there is no control"),
        ([GOOD[0], (LOWER, "no element 31: the screen has 2")], "Gives an invalid action: no el"),
        ([*GOOD[:2], tap(page("Ad", "Buy"), "Buy")], "Is on the screen Ad where"),
        ([*GOOD[:4], tap(TOP, "Bo")], "Goes on where the baseline ended"),
    ],
)
def test_each_kind_of_failure_is_named(compare, steps, summary):
    verdict, _ = compare(episodes(2, A=GOOD, B=GOOD, C=GOOD), episodes(A=steps, B=GOOD, C=steps))
    (cause,) = verdict["causes"]
    assert cause["summary"].startswith(summary)
    assert (cause["tasks"], cause["episodes"]) == (["A", "C"], 2)


def test_the_largest_causes_head_the_verdict_and_the_job_summary(compare, tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary.md"))
    old = episodes(5, **dict.fromkeys("ABC", GOOD))
    _, text = compare(old, episodes(3, A=WRONG_TAP, B=EARLY, C=EARLY))
    assert text.startswith("REGRESSION: ")
    assert text.splitlines()[1:8] == [
        "Causes:",
        "  Declares the task complete too early (6 episodes of 2 tasks)",
        "    Tasks: B, C",
        "    Example: B-0, step 4: Declare the task complete (the baseline: Tap “Save”)",
        "  Taps another control than the baseline (3 episodes of 1 task)",
        "    Tasks: A",
        "    Example: A-0, step 4: Tap “Cancel” (the baseline: Tap “Save”)",
    ]
    blocks = (tmp_path / "summary.md").read_text().split("\n\n")
    assert blocks[2] == "**Causes**"
    assert blocks[3].splitlines()[1] == "  - Tasks: B, C"


def test_exceptions_are_alike_by_type_and_place_and_not_by_message(compare):
    new = [
        raising("A", "KeyError: 'x'", 7, "parse(reply)"),
        raising("B", "KeyError: 'y'", 7, "parse(reply)"),
        raising("C", "KeyError: 'x'", 9, "parse(plan)"),
    ]
    verdict, _ = compare(episodes(2, **dict.fromkeys("ABC", GOOD)), new)
    assert brief(verdict["causes"]) == [
        ("Raises KeyError: 'x', in step at agent.py:7", ["A", "B"]),
        ("Raises KeyError: 'x', in step at agent.py:9", ["C"]),
    ]


def test_the_baselines_own_failures_do_not_bury_a_new_cause(compare):
    hopeless = dict.fromkeys("ABC", GIVES_UP)
    flaky = (GOOD, WRONG_TAP, GOOD, WRONG_TAP, GOOD)
    old = episodes(5, **hopeless, D=flaky, E=flaky, F=GOOD, G=GOOD)
    new = episodes(**hopeless, D=WRONG_TAP, E=EARLY, F=WRONG_TAP, G=(GIVES_UP,) * 5)
    verdict, _ = compare(old, new)
    assert brief(verdict["causes"]) == [
        ("Declares the task infeasible", ["G"]),
        ("Declares the task complete too early", ["E"]),
    ]
    assert brief(verdict["known_causes"]) == [
        ("Declares the task infeasible", ["A", "B", "C"]),
        ("Taps another control than the baseline", ["D", "F"]),
    ]


def test_a_baseline_without_routes_still_gives_causes(compare, tmp_path):
    def as_released():
        stored = json.loads((tmp_path / "baseline.json").read_text())
        for task in stored["tasks"]:
            task.pop("routes", None)
            task["trials"] = [trial | {"cause": ""} for trial in task["trials"]]
        (tmp_path / "baseline.json").write_text(json.dumps(stored).replace(', "cause": ""', ""))

    stuck = [*GOOD[:2], *[(FORM, DOWN)] * 4]
    old = episodes(2, **dict.fromkeys("ABCDE", GOOD), F=GIVES_UP)
    new = episodes(A=stuck, B=stuck, C=EARLY, D=WRONG_TAP, E=WRONG_TAP, F=GIVES_UP)
    verdict, _ = compare(old, new, as_released)
    assert brief(verdict["causes"])[:2] == [
        ("Gets stuck on the screen Form of com.app", ["A", "B"]),
        ("Declares the task complete too early", ["C"]),
    ]
    assert [cause["tasks"] for cause in verdict["causes"][2:]] == [["D"], ["E"]]
    assert brief(verdict["known_causes"]) == [("Declares the task infeasible", ["F"])]


def test_a_missed_state_is_a_cause(compare, tmp_path):
    def miss():
        for folder in (tmp_path / "new" / "episodes").iterdir():
            write_record(folder, {"missed": {"name": "saved"}})

    unseen_fault = [(TOP, WAIT), *GOOD]
    verdict, _ = compare(
        episodes(2, A=GOOD, B=GOOD), episodes(A=unseen_fault, B=unseen_fault), miss
    )
    assert brief(verdict["causes"]) == [("Does not meet the essential state “saved”", ["A", "B"])]


def test_a_run_without_its_episodes_is_still_judged(compare, tmp_path):
    def prune():
        shutil.rmtree(tmp_path / "new" / "episodes")

    verdict, _ = compare(episodes(2, A=GOOD, B=GOOD), episodes(A=GIVES_UP, B=GIVES_UP), prune)
    assert brief(verdict["causes"]) == [("Declares the task infeasible", ["A", "B"])]


def test_a_run_folder_serves_as_its_baseline_does(tmp_path, droidagent):
    old = episodes(A=(GOOD, GOOD, EARLY), B=(GOOD,) * 3)
    new = store(tmp_path / "new", episodes(A=EARLY, B=WRONG_TAP))
    saved = []
    for name, order in (("one", old), ("two", old[::-1])):
        file = tmp_path / f"{name}.json"
        droidagent("compare", store(tmp_path / name, order), "--save-baseline", file)
        saved.append(file.read_text())
    assert saved[0] == saved[1]
    assert [line.count('"moves"') for line in saved[0].splitlines() if "routes" in line] == [1, 1]
    by_file, by_folder = (
        json.loads(droidagent("compare", tmp_path / name, new, "--json")[1])
        for name in ("one.json", "one")
    )
    assert by_file["causes"] == by_folder["causes"]
    assert by_file["known_causes"] == by_folder["known_causes"]
    assert by_file["causes"][0]["example"]["parting"]["baseline_did"] == "Tap “Save”"


def test_a_pass_begins_with_its_limits(compare):
    flaky = (GOOD, EARLY, GOOD, EARLY, GOOD)
    old = episodes(5, A=flaky, B=flaky, C=flaky, D=GOOD)
    _, text = compare(old, episodes(A=EARLY, B=EARLY, C=GOOD, D=GOOD))
    assert text.startswith("PASS: ")
    assert text.splitlines()[1] == "This run could not have detected:"
    assert ", within noise\n" in text
    assert "Excused:\n  A: failed 1 of 1, and 2 of 5 in the baseline too\n" in text


def test_a_gated_run_names_the_parting_of_its_trial_and_of_its_reruns(team):
    result = team.gate("-k", "Alpha", Alpha="f")
    parting = "Declare the task complete (the baseline*: Answer <3 characters>)"
    result.stdout.fnmatch_lines(
        [
            "parts: *from the baseline at step 1",
            "this run: *Declare the task complete",
            "baseline: *Answer <3 characters>",
            f"  Alpha-1 (rerun 1), step 1: {parting}",
            "REGRESSION: *",
            "Causes:",
        ]
    )
    (cause,) = team.verdict["causes"]
    assert [failure["parting"]["step"] for failure in cause["failures"]] == [1] * len(
        team.project.metrics()
    )


def test_a_sample_of_the_benchmark(tmp_path, monkeypatch):
    folder = Path(__file__).parents[2] / "benchmarks" / "causes"
    monkeypatch.syspath_prepend(folder)
    benchmark = runpy.run_path(str(folder / "__main__.py"))
    tasks = "--droid-tasks=SettingsOpenSystem,MarkorCreateFolder"
    benchmark["play"](tmp_path / "run", 1, tasks, "--droid-trials=1")
    figures = benchmark["measure"](tmp_path / "run", 30, 1, "own")
    assert set(figures.found) == set(benchmark["BUGS"])
    assert figures.all_found >= 0.9 * figures.runs
    assert figures.with_the_bug >= 0.9 * figures.in_causes
