import json
import shutil

import pytest

from pytest_droidagent.core.errors import UsageError
from pytest_droidagent.storage.episodes import read_episode
from pytest_droidagent.storage.run import RunFolder


@pytest.fixture
def run(project):
    project.run("--droid-tasks=SystemWifiTurnOn")
    return RunFolder(project.last_run)


def test_an_episode_is_read_back_whole(run):
    (result,) = run.results()
    assert (result.suite, result.seed, result.max_steps, result.tokens) == ("builtin", 30, 10, None)
    assert (result.device.kind, result.device.observation) == ("simulated", "adb")
    episode = read_episode(run.path / result.trace)
    assert (episode.score, len(episode.steps), len(episode.screens)) == (90, 5, 6)
    step, screen = episode.steps[3], episode.screens[3]
    assert step.target == step.action.element(screen).text == "Wi-Fi"
    assert screen.image.size == (1080, 2400)
    assert episode.screens[4].screenshot == episode.screens[5].screenshot  # stored once
    log = json.loads((episode.trace / "qa_log.json").read_bytes())
    assert (log["goal"], log["result"]["outcome"]) == (episode.goal, "success")


def test_a_run_of_version_1_opens_whole(fixtures, tmp_path, droidagent):
    run = RunFolder(shutil.copytree(fixtures / "formats/run-1", tmp_path / "moved"))
    assert run.summary()["gate"]["verdict"] == "regression"
    (result,) = run.results()
    line = json.loads((run.path / "metrics.jsonl").read_bytes())
    assert line.items() <= (json.loads(json.dumps(result.to_dict())) | {"version": 1}).items()

    episode = read_episode(run.path / result.trace)
    assert (episode.outcome, episode.score, episode.progress) == ("failure", 30, (1, 2))
    step, screen = episode.steps[1], episode.screens[1]
    assert step.subtask == step.action.element(screen).text == "Network & internet"
    assert (step.thought, step.verification.passed) == ("Next is Network & internet.", True)
    assert [screen.image.size for screen in episode.screens] == [(1080, 2400)] * 4

    assert droidagent("report", run.path)[0] == 0
    assert "SystemWifiTurnOn got worse" in (run.path / "report.html").read_text("utf-8")
    (page,) = (run.path / "report").rglob("SystemWifiTurnOn-0-*.html")
    assert "Wi-Fi is on" in page.read_text("utf-8")


def test_damage_is_named(run):
    metrics = run.path / "metrics.jsonl"
    line = metrics.read_bytes()
    metrics.write_bytes(line + line[:50])
    (result,) = run.results()  # a line that a kill cut short is no result
    metrics.write_bytes(line[:50] + b"\n" + line)
    with pytest.raises(UsageError, match=r"metrics\.jsonl, line 1"):
        list(run.results())

    path = run.path / result.trace / "episode.json"
    text = path.read_text()
    for old, new, message in [
        ('"version": 1', '"version": 2', "version 2.*Upgrade"),
        ('"version": 1', '"version": "1"', "a whole number from 1, not '1'"),
        ("screens/000.png", "../../../outside.png", "outside its folder"),
        ('"ending": "done"', '"ending": 7', "is damaged"),
        ("{", "", "not valid JSON"),
    ]:
        path.write_text(text.replace(old, new))
        with pytest.raises(UsageError, match=message):
            read_episode(path.parent)
