"""Notes on an episode that its task passes with no action."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from ..androidworld import known
from ..core.episode import Episode
from ..core.result import Result
from ..storage.audits import SavedAudit

NOTE = "This task passes with no action, so a success says nothing about the agent."


class IdlePasses:
    """Knows the tasks that pass with no action: android_world's, and those of a saved audit."""

    def __init__(self, audit: Path | None = None) -> None:
        self._audit = SavedAudit.read(audit) if audit else None

    def note(self, episode: Episode) -> None:
        if self._passes_idle(episode):
            episode.notes.append(NOTE)

    def _passes_idle(self, episode: Episode) -> bool:
        if episode.success and _did_nothing(episode):
            return True
        if known.passes_idle(episode):
            return True
        if self._audit is None:
            return False
        return self._audit.passes_idle(episode.suite, episode.task, episode.seed, episode.trial)


def _did_nothing(episode: Episode) -> bool:
    """Say whether the agent was seen to do nothing but wait and end the episode."""
    if not (episode.steps_seen and episode.steps) or episode.answer is not None:
        return False
    return all(
        step.action is not None and step.action.action_type in ("status", "wait")
        for step in episode.steps
    )


def warnings(results: Iterable[Result]) -> list[str]:
    """Give a line that names the tasks of a run that pass with no action, if there are any."""
    tasks = sorted({result.task for result in results if NOTE in result.notes})
    if not tasks:
        return []
    return [f"Known to pass with no action (--droid-exclude leaves them out): {', '.join(tasks)}"]
