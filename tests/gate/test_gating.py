import json
import shlex
import time
from xml.etree import ElementTree

import pytest


def junit_failures(team):
    cases = ElementTree.parse(team.project.path / "junit.xml").iter("testcase")
    return {c.get("name"): c.findtext("failure") for c in cases if c.find("failure") is not None}


def reruns(team):
    return [(line["task"], line["trial"]) for line in team.project.metrics() if line["rerun"]]


def test_an_expected_failure_is_xfail_and_is_not_rerun(team):
    result = team.gate(Beta="f")
    result.assert_outcomes(passed=1, xfailed=1)
    assert result.ret == 0
    result.stdout.fnmatch_lines(
        [
            "PASS: *",
            "This run could not have detected:",
            "XFAIL*Beta-0* - passed 2 of 5 in the baseline",
        ]
    )
    assert reruns(team) == []


def test_bad_luck_is_cleared(team):
    result = team.gate(Alpha="fp")
    result.assert_outcomes(passed=1, xfailed=1)
    result.stdout.fnmatch_lines(["XFAIL*Alpha-0* - not confirmed: *"])
    assert (result.ret, reruns(team)) == (0, [("Alpha", 1)])


def test_a_broken_task_is_confirmed_and_named(team, monkeypatch, droidagent):
    summary = team.project.write("summary.md", "An earlier step.\n")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))
    result = team.gate("--junitxml=junit.xml", Alpha="f")
    result.assert_outcomes(passed=1, failed=1)
    assert reruns(team) == [("Alpha", 1), ("Alpha", 2), ("Alpha", 3)]
    told = "passed 5 of 5 in the baseline, 0 of 4 now (with 3 reruns)"
    result.stdout.fnmatch_lines(["REGRESSION: Alpha got worse.", f"  Alpha: {told}"])
    result.stdout.fnmatch_lines(["Means over 2 tasks, without the reruns:"])
    assert list(junit_failures(team)) == ["test_agent[Alpha-0]"]
    assert summary.read_text().startswith("An earlier step.\n## droidagent gate: regression")
    assert f"- Alpha: {told}" in summary.read_text()
    code, output = droidagent("compare", "baseline.json", team.project.last_run, "--json")
    assert (code, json.loads(output)["regressed"]) == (1, team.verdict["regressed"])


def test_trials_on_several_workers_are_judged_together(team):
    seen = []
    for workers in (["-n2"], []):
        team.gate("--droid-trials=3", *workers, Alpha="f").assert_outcomes(3, failed=1, xfailed=2)
        seen.append((reruns(team), team.verdict["regressed"], team.verdict["changes"]))
    assert seen[0] == seen[1]
    assert seen[0][0] == [("Alpha", 3)]


def test_a_lower_score_is_confirmed_though_the_test_passes(team):
    result = team.gate("-k", "Alpha", Alpha="s")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(
        ["  Alpha: scored 90.0 in the baseline, * now, as * fell from *; passed 5 of 5*"]
    )
    assert team.gate("-k", "Alpha", "--droid-tolerance=20", Alpha="s").ret == 0


def test_only_an_assertion_after_an_episode_is_excused(team):
    team.usual_baseline()
    team.project.write("test_plain.py", "def test_plain():\n    assert False")
    team.gate(Beta="k").assert_outcomes(passed=1, failed=2)
    result = team.gate("-k", "Alpha", Alpha="fk")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*KeyError: 'a slip in the test'"])
    team.edit("test_agent.py", "    episode =", "    assert False\n    episode =")
    team.gate("-k", "Beta").assert_outcomes(failed=1)


def test_a_new_task_is_judged_by_its_assertions(team):
    team.usual_baseline()
    team.edit("my_tasks.py", "class Beta", "class Gamma")
    result = team.gate(Gamma="f")
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["*Not in the baseline, and so not compared: Gamma."])


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ({"Alpha": "e", "Beta": "e"}, "2 of 2 episodes errored"),
        ({"Beta": "-"}, "selected, but skipped: Beta"),
        ({"Alpha": "fe"}, "The confirmation of Alpha ran out: 3 of its reruns errored"),
    ],
)
def test_inconclusive_runs_fail(team, droidagent, script, reason):
    result = team.gate("--junitxml=junit.xml", **script)
    assert (result.ret, team.verdict["verdict"]) == (1, "inconclusive")
    assert reason in junit_failures(team)["gate"]
    assert result.parseoutcomes()["inconclusive"] == 1
    code, output = droidagent("compare", "baseline.json", team.project.last_run)
    assert (code, reason in output) == (3, True)


def test_a_renamed_test_has_nothing_in_common(team):
    team.usual_baseline()
    team.edit("test_agent.py", "def test_agent", "def test_other")
    result = team.gate()
    assert result.ret == 1
    result.stdout.fnmatch_lines(["*in common with the baseline. It holds *::test_agent, not *"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--droid-seed=7"], "made with seed 30, not 7"),
        (["--droid-suite=builtin"], "suite my_tasks, not builtin"),
        (["--droid-max-steps=3"], "step budget (--droid-max-steps) each task's own, not 3"),
        (["--droid-score=goal=60"], "score setting goal=50, not 60"),
        (["--droid-max-reruns=1"], "needs a baseline of 1? trials*--droid-max-reruns 3"),
        (["--droid-alpha=2"], "--droid-alpha: expected a number from 0.001 to 0.5"),
        (["--droid-baseline=nope.json"], "there is no baseline *nope.json"),
    ],
)
def test_refusals_come_before_any_episode(team, arguments, message):
    result = team.gate(*arguments, "--droid-out=out")
    assert result.ret == 4
    result.stderr.fnmatch_lines([f"*{message}*"])
    assert not (team.project.path / "out").exists()


def test_another_kind_of_device_is_refused(team, simulator):
    team.usual_baseline()
    team.edit("baseline.json", '"simulated"', '"emulator"')
    elsewhere = "--droid-device=sim-0", f"--droid-adb-server=127.0.0.1:{simulator.port}"
    for arguments in ((), elsewhere):
        result = team.gate(*arguments)
        assert result.ret == 4
        result.stderr.fnmatch_lines(["*kind of device emulator, not simulated*"])
        result.stdout.no_fnmatch_line("*INCONCLUSIVE*")


def test_the_gates_options_need_a_baseline(team):
    team.run("--droid-gate=strict").stderr.fnmatch_lines(["*no effect without --droid-baseline"])


def test_the_strict_gate_needs_one_trial_and_no_reruns(team):
    team.save("--droid-trials=1", Beta="f")
    team.gate().stderr.fnmatch_lines(["*has 1 trial a task*could not confirm*--droid-trials 2 *"])
    team.gate("--droid-gate=strict", Beta="f").assert_outcomes(passed=1, xfailed=1)
    for letter in "fs":
        team.gate("--droid-gate=strict", Alpha=letter).assert_outcomes(passed=1, failed=1)
        assert [task["task"] for task in team.verdict["regressed"]] == ["Alpha"]
        assert [task["task"] for task in team.verdict["improved"]] == ["Beta"]
        assert reruns(team) == []


def test_floors_hold_with_and_without_a_baseline(team):
    assert team.run("--droid-min-score=90", "--droid-min-success=100%").ret == 0
    result = team.run("--droid-min-score=91", "--junitxml=junit.xml")
    assert result.ret == 1
    assert "The mean score, 90, is under the floor of 91." in junit_failures(team)["gate"]
    result = team.gate("--droid-min-success=0.6", Beta="f")
    assert result.ret == 1
    result.stdout.fnmatch_lines(["*success rate, 50.0%, is under the floor of 60.0%."])


@pytest.mark.parametrize(
    ("name", "old", "new", "changed"),
    [
        ("my_tasks.py", '"Beta {n}"', '"Beta, please {n}"', "goal"),
        (
            "my_tasks.py",
            '"Beta {n}"',
            '"Beta {n}"\n    def check(self, d): return False',
            "checker",
        ),
        ("states/my_tasks/Beta.yaml", "", "states: []", "state file"),
    ],
)
def test_a_changed_task_is_stale(team, name, old, new, changed):
    team.usual_baseline()
    team.edit(name, old, new) if old else team.project.write(name, new)
    result = team.gate(Beta="f")
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines([f"  Beta: its {changed} changed", "  Refresh with: pytest *"])
    if changed == "goal":
        assert team.run(*shlex.split(team.verdict["refresh"])[1:], Beta="f").ret == 0
        assert team.stored == {"Alpha": "ppppp", "Beta": "fffff"}
        assert (team.gate(Beta="f").ret, team.verdict["stale"]) == (0, [])
        assert len(team.verdict["baseline"]["runs"]) >= 1


def test_shards_share_the_budget_and_are_joined(team, droidagent):
    codes = [team.gate(f"--droid-shard={k}/2", f"--droid-out=out/{k}", Alpha="f").ret for k in "12"]
    assert codes == [1, 0]
    assert team.verdict["rules"]["tasks"] == 2
    assert "shard 2 of 2" in team.verdict["undetectable"][0]
    for shards in (["out"], ["out/1", "out/2"], ["out/1,out/2"], ["out/*"]):
        code, output = droidagent("compare", "baseline.json", *shards)
        assert (code, "0 of 4 now (with 3 reruns)" in output) == (1, True)
    for shards, fault in (
        (["out/1"], "2/2 is missing"),
        (["out", "out/2"], "2/2 is given 2 times"),
    ):
        for command in (["baseline.json"], ["--save-baseline", "joined.json"]):
            code, output = droidagent("compare", *command, *shards)
            assert (code, fault in output) == (3, True)
    assert not (team.project.path / "joined.json").exists()
    team.baseline.unlink()
    assert droidagent("compare", "--save-baseline", "baseline.json", "out")[0] == 0
    assert team.stored == {"Alpha": "f", "Beta": "p"}


def test_a_resumed_run_keeps_its_confirmation(team):
    team.gate("--droid-out=out", Alpha="f", Beta="e")
    team.gate("--droid-resume=out").assert_outcomes(passed=1, failed=1)
    assert (team.verdict["verdict"], len(reruns(team))) == ("regression", 3)


def test_two_variants_of_one_run_are_paired(project, droidagent):
    project.write(
        "test_agent.py",
        """
        import pytest

        @pytest.mark.parametrize("agent", ["scripted", "idle"], indirect=True)
        def test_agent(android_task, emulator, agent):
            assert emulator.run(agent, android_task).success
        """,
    )
    project.run("--droid-tasks=SystemWifiTurnOn", "--droid-out=out")
    compare = "compare", "out", "--gate=strict", "--variants"
    assert droidagent(*compare, "scripted", "idle")[0] == 1
    assert droidagent(*compare, "idle", "scripted")[0] == 0
    code, output = droidagent(*compare, "idle", "s2")
    assert (code, "no variants that match 's2'" in output) == (2, True)


def test_a_test_may_play_two_episodes(team):
    team.edit(
        "test_agent.py",
        "    episode =",
        "    emulator.run(Agent('f'), android_task)\n    episode =",
    )
    team.save("-k", "Alpha", "--droid-trials=3")
    team.gate("-k", "Alpha", Alpha="f").assert_outcomes(failed=1)
    assert [task["variant"][-2:] for task in team.verdict["regressed"]] == ["nt", "#2"]


@pytest.mark.android_world
def test_android_worlds_clock_bound_goal_is_not_stale(project):
    project.configure(
        droid_suite="android_world", droid_tasks="MarkorCreateFolder", droid_agent="idle"
    )
    project.run("--droid-save-baseline=baseline.json", "--droid-trials=1")
    saved = project.metrics()[0]["goal"]
    time.sleep(1)
    assert project.run("--droid-baseline=baseline.json", "--droid-gate=strict").ret == 0
    assert project.metrics()[0]["goal"] != saved


def test_a_missing_state_file_is_not_excused(team):
    team.usual_baseline()
    team.edit("test_agent.py", "emulator, agent):", "emulator, agent, essential_states):")
    team.edit("test_agent.py", "episode.success", "episode == essential_states")
    result = team.gate("-k", "Beta", Beta="f")
    assert result.ret != 0
    result.stdout.no_fnmatch_line("*xfailed*")
