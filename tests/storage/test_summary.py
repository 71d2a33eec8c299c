"""``run.json`` as a ``RunSummary``."""

import json

from pytest_droidagent.core.episode import DeviceInfo
from pytest_droidagent.core.result import Result
from pytest_droidagent.core.settings import Settings
from pytest_droidagent.storage.run import RunFolder
from pytest_droidagent.storage.summary import Gating, RunSummary, Saved, SelectedTask


def test_a_summary_reads_back_as_it_was_written(tmp_path):
    summary = RunSummary(
        Settings(("builtin",), agent="oracle"),
        started="2026-01-01T00:00:00+00:00",
        resumed=["2026-01-02T00:00:00+00:00"],
        stopped="it was interrupted",
        shard=(1, 2),
        options={"observe": "adb"},
        selected=[SelectedTask("builtin", "test", "WifiOn", 10)],
        gating=Gating("abc", {"alpha": 0.05}),
        gate={"verdict": "pass"},
        saved=Saved("def", None),
    )
    summary.count([Result("WifiOn", outcome="success", device=DeviceInfo("simulated"))])
    folder = RunFolder(tmp_path)
    folder.write_summary(summary)
    assert folder.read_summary() == summary
    assert summary.devices == ["simulated"]


def test_what_did_not_happen_has_no_key(tmp_path):
    RunFolder(tmp_path).write_summary(RunSummary(Settings(("builtin",))))
    stored = json.loads((tmp_path / "run.json").read_text())
    assert not {"resumed", "stopped", "shard", "gating", "gate", "saved"} & set(stored)
    assert stored["finished"] is None


def test_variants_are_not_pooled():
    summary = RunSummary(Settings(("builtin",)))
    summary.count([Result("WifiOn", variant=name, outcome="success", score=90) for name in "ab"])
    assert (summary.totals.successes, summary.totals.success_rate) == (2, None)
    assert summary.variants["a"].mean_score == 90
