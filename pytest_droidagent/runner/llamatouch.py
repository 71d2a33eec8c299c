"""A LlamaTouch data set as a suite. Its tasks have no check: their annotations judge them."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from ..core.action import Action
from ..core.errors import UsageError
from ..core.screen import Screen
from ..states.llamatouch.dataset import Entry, read_tasks
from ..states.text import escape
from ..storage.traces import read_trace
from ..storage.traces.parts import numbered
from ..tasks.instance import TaskSpec
from ..tasks.own import OwnInstance
from ..tasks.task import Task

if TYPE_CHECKING:
    from ..tasks.task import Move

SUITE = "llamatouch"
#: AgentEnv's budget. The few longer references get twice their length.
MAX_STEPS = 30


def specs(name: str) -> list[TaskSpec]:
    """Give the tasks of the data set in the named folder."""
    folder = _find_folder(name)
    tables = sorted(path for path in folder.iterdir() if path.suffix.lower() == ".tsv")
    if len(tables) != 1:
        raise UsageError(f"{folder} must hold one .tsv file of tasks, but has {len(tables)}")
    found = []
    for task in read_tasks(tables[0], folder):
        # The published table lists all categories, which are downloaded one by one.
        screens = len(numbered(task.reference, ".xml"))
        if screens:
            budget = MAX_STEPS if screens <= MAX_STEPS else 2 * screens
            tags = tuple(filter(None, (task.category, task.app)))
            source = type(
                task.name, (Reference,), {"entry": task, "goal": escape(task.description)}
            )
            spec = TaskSpec(task.name, SUITE, source, OwnInstance, budget, tags=tags)
            found.append(replace(spec, optimal_steps=max(1, screens - 1)))
    if not found:
        raise UsageError(f"none of the reference traces that {tables[0]} lists is in {folder}")
    return found


def _find_folder(name: str) -> Path:
    """Look for a folder from here and from pytest's rootdir, as for a module of tasks."""
    for base in ("", *sys.path[:2]):
        folder = Path(base, Path(name).expanduser()).absolute()
        if name and folder.is_dir():
            return folder
    raise UsageError(f"expected llamatouch:DIR, the folder of a data set; {name!r} is none")


def _scaled(action: Action, recorded: tuple[int, int], screen: Screen) -> Action:
    """Fit a recorded action to the size of this screen."""
    if action.action_type == "input_text":
        return replace(action, press_enter=False)
    if action.x is None or action.y is None:
        return action
    x = action.x * screen.size[0] // recorded[0]
    y = action.y * screen.size[1] // recorded[1]
    return replace(action, x=x, y=y)


class Reference(Task):
    """A task of the data set, which says nothing of how to set it up or undo it."""

    entry: ClassVar[Entry]

    def solution(self) -> Iterable[Move] | None:
        """The reference's own actions."""
        reference = read_trace(self.entry.reference)
        pairs = zip(reference.steps, reference.screens, strict=False)
        moves = [
            partial(_scaled, step.action, screen.size) for step, screen in pairs if step.action
        ]
        return moves or None
