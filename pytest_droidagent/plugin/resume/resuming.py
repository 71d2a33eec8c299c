"""A finished item is reported from its record, so that JUnit and the exit code cover it too."""

from __future__ import annotations

import json
import re
from contextlib import ExitStack
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest
from _pytest.skipping import evaluate_xfail_marks, xfailed_key

from ...core.episode import ENDINGS, Key
from ...core.errors import UsageError
from ...core.files import to_json
from ...core.result import Result, final
from ...devices import leases
from ...storage.episodes import plain
from ...storage.run import RunFolder
from .. import option, options
from ..attempts import Attempt
from ..keys import CASE
from ..run import Run, now

#: Options that say where things are, which may change; and those that ``settings`` has.
_FREE = re.compile(
    r"device|adb-.*|allow-physical|secret|.*-url|suite|agent|model|seed|max-steps|score"
)


def _by_item(results: list[Result]) -> dict[tuple[Key, int], list[Result]]:
    """The results that stand, of the items that have no error among them."""
    groups: dict[tuple[Key, int], list[Result]] = {}
    for result in final(results, reruns=True):
        key = result.key._replace(variant=re.sub(r" #\d+$", "", result.variant))
        groups.setdefault((key, result.rerun), []).append(result)
    return {key: group for key, group in groups.items() if all(r.outcome != "error" for r in group)}


def _settings(summary: dict[str, Any]) -> dict[str, Any]:
    """What must not change, by name. One emulator may stand in for another."""
    settings: dict[str, Any] = summary.get("settings", {}) | summary.get("options", {})
    settings |= {"shard": summary.get("shard"), **settings.pop("scoring", {})}
    return settings | {"device": "sim" if settings.get("device") == "sim" else "not sim"}


class Resuming:
    def __init__(self, run: Run, path: Path | None) -> None:
        self.run, self.path = run, path
        self._held = ExitStack()
        run.config.add_cleanup(self._held.close)

    @pytest.hookimpl(tryfirst=True)
    def pytest_droid_check(self) -> None:
        run = self.run
        if not run.is_controller:
            return
        shaping = (o for o in option.declared() if o.shapes_episode and not _FREE.fullmatch(o.name))
        run.summary["options"] = {o.name: plain(o.get(run.config)) for o in shaping}
        if not self.path:
            return
        if options.OUT.typed(run.config) and options.OUT.get(run.config) != self.path:
            raise UsageError("--droid-resume writes to the run's own folder; leave out --droid-out")
        summary = (folder := RunFolder(self.path)).summary()
        self._refuse_changes(summary)
        self._lease(self.path)
        run.results[:] = folder.results()
        run.finished = {key for key, rerun in _by_item(run.results) if not rerun}
        run.summary |= {
            "started": summary.get("started"),
            "planned_before": summary.get("planned", 0),
        }
        run.summary["resumed"] = [*summary.get("resumed", []), now()]

    def _refuse_changes(self, summary: dict[str, Any]) -> None:
        asked = json.loads(to_json(self.run.summary | {"settings": asdict(self.run.settings)}))
        before, after = _settings(summary), _settings(asked)
        changes = [
            f"{name} was {json.dumps(before[name])} and is now {json.dumps(after[name])}"
            for name in after
            if before.get(name, after[name]) != after[name]
        ]
        if changes:
            raise UsageError(f"cannot resume {self.path}: {'; '.join(changes)}")

    def _lease(self, path: Path) -> None:
        if not leases.take(str(path.resolve()), self._held):
            raise UsageError(f"another run is still writing to {path}")

    def pytest_droid_folder(self) -> RunFolder | None:
        if not self.path:
            return None
        (folder := RunFolder(self.path)).mend()
        return folder

    @pytest.hookimpl(tryfirst=True)
    def pytest_droid_start(self) -> None:
        if self.run.has_episodes and not self.path:
            self._lease(self.run.folder.path)

    def pytest_droid_brief(self, brief: dict[str, Any]) -> None:
        if self.path:
            brief["earlier"] = self._earlier

    @cached_property
    def _earlier(self) -> list[dict[str, Any]]:
        return [
            result.to_dict() for group in _by_item(self.run.results).values() for result in group
        ]

    @cached_property
    def _records(self) -> dict[tuple[Key, int], list[Result]]:
        results = [Result.from_dict(data) for data in self.run.brief["earlier"]]
        self.run.on_record.update(map(id, results))
        return _by_item(results)

    @pytest.hookimpl(tryfirst=True)
    def pytest_droid_attempt(
        self, item: pytest.Item, nextitem: pytest.Item | None
    ) -> Attempt | None:
        case = item.stash.get(CASE, None)
        if not (self.path and case and (results := self._records.get((case.key, case.rerun)))):
            return None
        attempt, last = Attempt(item, results=list(results)), results[-1]
        message = (
            f"This failed before the run was resumed: {last.outcome}, as {ENDINGS[last.ending]}.\n"
            f"trace: {self.run.brief['folder']}/{last.trace}\nrerun: {last.command}"
        )

        def call() -> None:
            if last.verdict != "passed":
                attempt.raised["call"] = (
                    AssertionError() if last.verdict == "failed" else Exception()
                )
                pytest.fail(message, pytrace=False)

        item.stash[xfailed_key] = evaluate_xfail_marks(item)
        calls = [
            pytest.CallInfo.from_call(lambda: None, "setup"),
            pytest.CallInfo.from_call(call, "call"),
            # The item before kept the fixtures that this one would have shared.
            pytest.CallInfo.from_call(
                lambda: item.session._setupstate.teardown_exact(nextitem), "teardown"
            ),
        ]
        attempt.reports = [item.ihook.pytest_runtest_makereport(item=item, call=c) for c in calls]
        attempt.reports[1].duration = sum(result.seconds for result in results)
        return attempt
