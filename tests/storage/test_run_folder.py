import json
import shutil
from contextlib import contextmanager
from dataclasses import replace

import pytest

from pytest_droidagent.core.episode import Episode
from pytest_droidagent.core.errors import UsageError
from pytest_droidagent.core.result import Result
from pytest_droidagent.core.screen import Screen
from pytest_droidagent.core.settings import Settings
from pytest_droidagent.storage.episodes import EpisodeWriter, read_episode
from pytest_droidagent.storage.run import RunFolder
from pytest_droidagent.storage.summary import RunSummary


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
    assert run.read_summary().gate["verdict"] == "regression"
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


@contextmanager
def room_for(size):
    """Make each file full at this size, as the system would on a full disk: in mid-write."""
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.fixture
def folder(tmp_path):
    folder = RunFolder.create(tmp_path / "run", tmp_path)
    folder.write_summary(RunSummary(Settings(("builtin",))))
    folder.append(Result("First"))
    return folder


@pytest.mark.parametrize("room", [0, 1, 100])
def test_a_line_that_does_not_fit_leaves_no_trace(folder, room):
    metrics = folder.path / "metrics.jsonl"
    before = metrics.read_bytes()
    with pytest.raises(OSError, match="too large"), room_for(len(before) + room):
        folder.append(Result("Second"))
    assert metrics.read_bytes() == before
    folder.append(Result("Third"))
    assert [result.task for result in folder.results()] == ["First", "Third"]


def test_a_line_cut_anywhere_does_not_spoil_the_next(folder):
    metrics = folder.path / "metrics.jsonl"
    folder.append(Result("Zwölf"))
    first, second = metrics.read_bytes().splitlines(keepends=True)
    for length in range(len(second)):
        metrics.unlink()  # some file systems flush whenever a file is overwritten
        metrics.write_bytes(first + second[:length])
        readable = [result.task for result in folder.results()]
        folder.append(Result("Third"))
        assert [result.task for result in folder.results()] == [*readable, "Third"]
    assert readable == ["First", "Zwölf"]  # it lacked only its line break


def test_a_summary_that_does_not_fit_leaves_the_one_before(folder):
    before = folder.read_summary()
    with pytest.raises(OSError, match="too large"), room_for(50):
        folder.write_summary(replace(before, stopped="the disk is full"))
    assert folder.read_summary() == before
    assert {path.name for path in folder.path.iterdir()} == {"metrics.jsonl", "run.json"}


def test_a_screen_that_did_not_fit_is_written_when_there_is_room(tmp_path):
    writer = EpisodeWriter(tmp_path)
    screen = Screen((), screenshot=b"x" * 100)
    with pytest.raises(OSError, match="too large"), room_for(50):
        writer.keep(screen)
    writer.write(Episode("Task", screens=[screen]))
    (stored,) = read_episode(tmp_path).screens
    assert stored.screenshot.read_bytes() == screen.screenshot
