"""Rotating over a baseline's instances, and extending it with further ones."""

import json
import shlex
import subprocess
from collections import Counter
from dataclasses import replace
from random import Random

from pytest_droidagent.core.episode import Key
from pytest_droidagent.core.errors import UsageError
from pytest_droidagent.gate import instances
from pytest_droidagent.models.cassette import Cassette, path_of
from pytest_droidagent.storage.results.baseline import read_baseline, write_baseline

EXTEND = "--droid-extend-baseline=baseline.json"


def played(team):
    return {(row["task"], row["trial"]) for row in team.project.metrics() if not row["rerun"]}


def held(team, task):
    (stored,) = [t for t in json.loads(team.baseline.read_text())["tasks"] if t["task"] == task]
    return [trial["trial"] for trial in stored["trials"]]


def test_each_run_has_an_even_share_of_the_instances_and_commits_reach_them_all(sample):
    baseline = sample(*["ppppp"] * 20)
    reached = set()
    for commit in range(40):
        chosen = instances.to_compare(baseline, 1, f"commit {commit}")
        assert Counter(first for (first,) in chosen.values()) == dict.fromkeys(range(5), 4)
        reached.update((key, first) for key, (first,) in chosen.items())
    assert len(reached) == 20 * 5


def test_trials_play_different_instances_and_the_baselines_own_first(sample):
    rng = Random(0)
    for _ in range(300):
        letters = "".join(rng.choices("pe", k=rng.randrange(12))) + "p"
        trials = rng.randrange(1, 15)
        own = {number for number, letter in enumerate(letters) if letter == "p"}
        (chosen,) = instances.to_compare(sample(letters), trials, rng.choice([None, "a"])).values()
        assert len(set(chosen)) == trials
        assert len(own.intersection(chosen)) == min(trials, len(own))
        assert all(chosen[number] == number for number in chosen if number < trials)


def test_rotation_keeps_the_ids_and_the_shown_command_plays_the_same_instance(team):
    team.usual_baseline()
    team.project.configure(
        droid_suite="my_tasks", droid_agent=None, droid_baseline="baseline.json", droid_rotate="a"
    )
    result = team.run("-v")
    result.stdout.fnmatch_lines(["*rotated by a*", "*test_agent[[]Alpha-0[]] PASSED*"])
    assert played(team) == {("Alpha", 4), ("Beta", 0)}
    first_run = team.project.last_run

    team.run("--droid-rotate=c", "-k", "Beta")
    (row,) = team.project.metrics()
    assert row["trial"] > 0
    team.run(*shlex.split(row["command"])[1:])
    assert [again["goal"] for again in team.project.metrics()] == [row["goal"]]

    result = team.run("--droid-rotate=c", f"--droid-resume={first_run}")
    result.stderr.fnmatch_lines(['*cannot resume*rotate was "a" and is now "c"'])


def test_head_is_the_commit(team):
    result = team.gate("--droid-rotate=HEAD", "-k", "Alpha")
    result.stdout.fnmatch_lines(["*not rotated, as the project has no git commit"])
    git = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com"]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "first"], check=True)
    commit = subprocess.check_output([*git, "rev-parse", "--short=12", "HEAD"], text=True).strip()
    team.gate("--droid-rotate=HEAD", "-k", "Alpha").stdout.fnmatch_lines([f"*rotated by {commit}"])


def test_options_that_cannot_work_are_refused(team):
    team.run("--droid-rotate=a").stderr.fnmatch_lines(["*no effect without --droid-baseline"])
    team.gate("--droid-rotate=").stderr.fnmatch_lines(["*--droid-rotate: expected some text*"])
    team.run("--droid-instance=1", "--droid-trials=2").stderr.fnmatch_lines(["*plays one trial*"])
    team.save(EXTEND).stderr.fnmatch_lines(["*are for different runs*"])
    team.run("--droid-extend-baseline=x.json").stderr.fnmatch_lines(["*there is no baseline*"])
    result = team.run(EXTEND, "--droid-model=other")
    result.stderr.fnmatch_lines(["*made with model none, not other. Only the same agent*"])


def test_extending_adds_further_instances_and_keeps_the_newest_twenty(team):
    team.usual_baseline()
    baseline = read_baseline(team.baseline)
    alpha = next(iter(baseline.tasks.values()))
    alpha.trials += [replace(alpha.trials[0], trial=number, goal="") for number in range(5, 19)]
    write_baseline(team.baseline, baseline)

    result = team.run(EXTEND, "--droid-trials=2", Beta="fpffp")
    assert result.ret == 0
    result.stdout.fnmatch_lines(["Extended 2 tasks * by 4 trials, of which 3 *", "Dropped * 1 *"])
    assert held(team, "Alpha") == list(range(1, 21))
    assert team.stored["Beta"] == "fpffpfp"
    assert team.gate("-k", "Alpha").ret == 0
    assert played(team) == {("Alpha", 1)}


def test_a_run_that_does_not_pass_leaves_the_baseline_alone(team):
    team.usual_baseline()
    before = team.baseline.read_bytes()
    for letter, cause in {"f": "a regression", "e": "inconclusive"}.items():
        result = team.run(EXTEND, "--droid-trials=1", Alpha=letter)
        assert result.ret == 1
        result.stdout.fnmatch_lines([f"baseline.json was not extended: this run is {cause}*"])
    assert team.baseline.read_bytes() == before


def test_extending_by_an_instance_that_is_held_is_refused_before_it_is_played(team):
    team.usual_baseline()
    result = team.run(EXTEND, "--droid-instance=4", "--droid-out=out")
    assert (result.ret, (team.project.path / "out").exists()) == (4, False)
    result.stderr.fnmatch_lines(["*already has these instances, or newer ones, of Alpha, Beta*"])


def test_a_failed_extension_gives_the_job_one_verdict(team, monkeypatch):
    team.usual_baseline()
    summary = team.project.path / "summary.md"
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))
    monkeypatch.setattr("pytest_droidagent.gate.extending.write_baseline", refuse_to_write)
    assert team.run(EXTEND, "--droid-trials=1", "-k", "Alpha").ret == 1
    headings = [line for line in summary.read_text().splitlines() if line.startswith("##")]
    assert headings == ["## droidagent gate: inconclusive"]


def refuse_to_write(path, baseline):
    raise UsageError(f"cannot write {path}")


def test_a_replay_rotates_among_the_instances_that_have_a_cassette(team):
    team.usual_baseline()
    for task in read_baseline(team.baseline).tasks:
        key = Key(*task, trial=2)
        Cassette(calls=[]).write(path_of(team.project.path / "cassettes", key), key)
    assert team.gate("--droid-record=replay", "--droid-rotate=a").ret == 0
    assert played(team) == {("Alpha", 2), ("Beta", 2)}


def test_shards_extend_the_baseline_once_they_are_joined(team, droidagent):
    team.usual_baseline()
    for shard in "12":
        options = [f"--droid-shard={shard}/2", f"--droid-out=shards/{shard}", "--droid-trials=1"]
        assert team.run(EXTEND, *options).ret == 0
    assert held(team, "Alpha") == list(range(5))
    join = ["compare", "--extend-baseline", "baseline.json", "shards"]
    assert droidagent(*join)[0] == 0
    assert held(team, "Alpha") == held(team, "Beta") == list(range(6))
    code, output = droidagent(*join)
    assert (code, "already has these instances" in output) == (2, True)


def test_a_baseline_has_one_line_a_trial_and_the_content_that_it_had(fixtures, tmp_path):
    released = fixtures / "formats/baseline-1.json"
    baseline = read_baseline(released)
    write_baseline(tmp_path / "again.json", baseline)
    text = (tmp_path / "again.json").read_text()
    assert json.loads(text)["tasks"] == json.loads(released.read_text())["tasks"]
    assert read_baseline(tmp_path / "again.json").conditions == baseline.conditions
    assert len(text.splitlines()) == 7 + len(baseline.tasks) * (4 + 5)
