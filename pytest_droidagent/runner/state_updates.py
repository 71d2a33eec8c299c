"""Writes each task's state file once, at the end of a run, from all its good episodes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..core.errors import UsageError
from ..core.files import write_bytes
from ..core.result import Result, final
from ..core.words import plural
from ..states.explaining import read_record
from ..states.learning import learn
from ..states.reading import read_states
from ..storage.episodes import read_episode
from ..storage.run import RunFolder
from . import suites
from .option import OptionValues
from .options import STATES_OVERWRITE
from .states import state_path


@dataclass
class StateUpdate:
    """What was done, in lines for the terminal, and whether a file could not be written."""

    lines: list[str] = field(default_factory=list)
    failed: bool = False


def write_learned(
    values: OptionValues, folder: RunFolder, results: Sequence[Result]
) -> StateUpdate:
    """Learn the state files that the run's episodes were marked for, where they no longer match."""
    episodes: dict[Path, list[Path]] = defaultdict(list)
    outdated = set()
    unobserved = 0
    for result in final(results):
        if result.outcome != "success" or not result.trace:
            continue
        record = read_record(folder.path / result.trace)
        if record and record.get("learn"):
            path = state_path(values, result.suite, result.task)
            episodes[path].append(folder.path / result.trace)
            if record["verdict"] != "match":
                outdated.add(path)
        elif record and record["verdict"] == "unknown":
            unobserved += 1

    update = StateUpdate()
    for path in sorted(outdated):
        try:
            update.lines.append(_write(values, path, episodes[path]))
        except (UsageError, OSError) as error:
            update.lines.append(f"Could not write {path}: {error}")
            update.failed = True
    untouched = len(episodes) - len(outdated)
    if untouched:
        update.lines.append(f"State files that still match, and are untouched: {untouched}.")
    if unobserved:
        update.lines.append(f"Episodes with states that could not be observed: {unobserved}.")
    return update


def _write(values: OptionValues, path: Path, folders: list[Path]) -> str:
    existed = path.exists()
    if existed and not _may_drop(values, path):  # it may have been edited while the tests ran
        raise UsageError(f"it was edited by hand, so only {STATES_OVERWRITE.flag} replaces it")
    episodes = [read_episode(folder) for folder in folders]
    write_bytes(path, learn(episodes).encode())
    verb = "Rewrote" if existed else "Wrote"
    return f"{verb} {path}, from {plural(len(folders), 'episode')}."


def _may_drop(values: OptionValues, path: Path) -> bool:
    try:
        return values[STATES_OVERWRITE] or read_states(path).pristine
    except UsageError:
        return False


def prune(values: OptionValues, suite_names: Iterable[str]) -> list[str]:
    """Remove the state files whose tasks are gone, and give a line for each.

    That is judged by the whole suite, never by what this run selected or reached.
    """
    wanted = {state_path(values, task.suite, task.name) for task in suites.load(suite_names)}
    present: set[Path] = set()
    for folder in {path.parent for path in wanted}:
        present.update(folder.glob("*.yaml"))
    lines = []
    for path in sorted(present - wanted):
        if _may_drop(values, path):
            path.unlink()
            lines.append(f"Removed {path}: its task is gone.")
        else:
            lines.append(f"Kept {path}: edited by hand, so it needs {STATES_OVERWRITE.flag}.")
    return lines
