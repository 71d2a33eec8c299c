"""Random histories: a broken task is never green, and an unchanged agent is never blamed.

``DROIDAGENT_HISTORIES=3000`` runs that many against the gate's own code.
"""

import os
import random
import shutil
from functools import partial

import pytest

from pytest_droidagent.gate import blind_spots
from pytest_droidagent.runner import gating
from tests.support.histories import engine, real
from tests.support.histories.history import History
from tests.support.histories.script import STYLES
from tests.support.sdk import ROOT

HISTORIES = int(os.environ.get("DROIDAGENT_HISTORIES", 120))
HABITS = {"partial save", "-k", "shards", "resume", "round", "round of shards", *STYLES}
MISHAPS = {"killed", "no key", "outage", "dropped", "skipped"}
#: The seeds of short histories, each with what it is here for.
THROUGH_PYTEST = {
    9: {"-k", "shards", "xfail", "no key", "skipped", "broken: regression"},
    31: {"killed", "resume", "skip", "outage", "unchanged: pass", "broken: regression"},
    38: {"assert", "no key", "resume", "broken: inconclusive"},
    134: {"partial save", "marked xfail", "broken: inconclusive"},
}


def test_histories_against_the_gate(tmp_path, monkeypatch):
    # What a run could not have detected decides nothing, and would take most of the time.
    monkeypatch.setattr(blind_spots, "describe", lambda *args, **kwargs: [])
    # So would the forecast of further rounds, which also refuses them to most suites this small.
    monkeypatch.setattr(gating, "forecast", lambda *args: "")
    seen = set()
    for seed in range(HISTORIES):
        folder = tmp_path / str(seed)
        folder.mkdir()
        play = partial(engine.play, folder=folder, rng=random.Random(seed))
        history = History(seed, folder, play)
        history.live()
        seen |= history.seen
        shutil.rmtree(folder)
    assert seen >= HABITS | MISHAPS
    assert seen >= {"unchanged: pass", "broken: regression", "broken: inconclusive"}


@pytest.mark.parametrize("seed", THROUGH_PYTEST)
def test_histories_through_pytest(seed, project, tmp_path, monkeypatch):
    """Each command must also end as it does with the stand-ins of the test above."""
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)

    def play_both_ways(command):
        ending = real.play(command, project)
        assert ending == engine.play(command, tmp_path), f"{command}\n{ending.text}"
        return ending

    history = History(seed, project.path, play_both_ways, most_tasks=2)
    history.live(most_steps=1)
    assert history.seen >= THROUGH_PYTEST[seed]
