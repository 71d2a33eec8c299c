"""``read_run``, by which users analyse a run."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from pytest_droidagent.core.errors import UsageError
from pytest_droidagent.storage.run import RunFolder, read_run


@pytest.fixture
def stored(fixtures, tmp_path, monkeypatch):
    """A released run with one failed episode, in the working directory."""
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(fixtures / "formats/run-1", Path("my-run"))


def test_the_example_prints_what_the_manual_shows(stored, capsys):
    manual = (Path(__file__).parents[2] / "docs/reference/python.md").read_text("utf-8")
    code, shown = re.search(r"(?s)```python\n([^`]*)```\s*```text\n(.*?)```", manual).groups()
    exec(code, {})
    assert capsys.readouterr().out == shown


@pytest.mark.parametrize("name", ["my-run", "my-run/", "my-run/run.json", "my-run/metrics.jsonl"])
def test_a_result_has_every_key_of_its_line(stored, name):
    run = read_run(name)
    assert run == read_run(stored)
    (result,) = run.results
    line = json.loads((stored / "metrics.jsonl").read_bytes())
    assert [key for key in line if not hasattr(result, key)] == []
    assert (result.score, result.device.kind) == (line["score"], line["device"]["kind"])


def test_only_the_results_that_stand_are_listed(stored):
    (first,) = read_run(stored).results
    repeat = replace(first, score=50)
    for result in (repeat, replace(first, trial=1, rerun=1), replace(first, task="Another")):
        RunFolder(stored).append(result)
    assert read_run(stored).results == [replace(first, task="Another"), repeat]


def test_what_is_no_run_is_named(stored):
    with pytest.raises(UsageError, match=r"my-rnu is not a run folder.*does not exist"):
        read_run("my-rnu")
    with pytest.raises(UsageError, match="Name one of the runs in it: my-run"):
        read_run(".")
    (stored / "metrics.jsonl").write_text('{"version": 1, "task": "A", "score": "high"}\n')
    with pytest.raises(UsageError, match=r"metrics\.jsonl, line 1: score: Input should be"):
        read_run(stored)


def test_an_episode_that_cannot_be_had_is_named(stored):
    run = read_run(stored)
    (result,) = run.results
    with pytest.raises(UsageError, match="is from another run than my-run"):
        run.episode(replace(result, started="2030-01-01T00:00:00+00:00"))
    with pytest.raises(UsageError, match="has no stored episode: the device was lost"):
        run.episode(replace(result, trace=None, error="the device was lost"))
    with pytest.raises(UsageError, match="outside its folder"):
        run.episode(replace(result, trace=".."))
    shutil.rmtree(stored / "episodes")
    with pytest.raises(UsageError, match="SystemWifiTurnOn-0 is missing: there is no folder"):
        read_run(stored).episode(result)
