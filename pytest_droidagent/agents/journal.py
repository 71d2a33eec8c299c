"""How a step agent gives its own account of an episode."""

from __future__ import annotations

from collections.abc import Iterable

from ..core.episode import Episode, Step, Verification


class Journal:
    """Takes a step agent's plans, thoughts and checks of its own actions.

    An agent gets one by naming it: ``step(self, goal, screen, journal)``.
    ``Journal()`` is a blank one, with which to call an agent outside an episode.
    """

    def __init__(self, episode: Episode | None = None) -> None:
        self._episode = episode or Episode(task="")
        self._unfinished: list[str] = []
        self._thoughts: list[str] = []

    @property
    def subtask(self) -> str | None:
        """The first unfinished subtask of the latest plan. Actions are filed under it."""
        return self._unfinished[0] if self._unfinished else None

    @property
    def error(self) -> str | None:
        """Why the previous action was invalid or could not be done."""
        return self._episode.steps[-1].error if self._episode.steps else None

    def plan(self, subtasks: Iterable[str], *, after_failure: bool = False) -> None:
        """Report what is left to do, in order. It replaces the earlier plan's unfinished part."""
        if isinstance(subtasks, str):
            raise TypeError("journal.plan takes a list of subtasks, not one text")
        self._unfinished = [str(subtask) for subtask in subtasks]
        episode = self._episode
        episode.plans = (episode.plans or 0) + 1
        episode.replans = episode.replans or 0
        if after_failure:
            episode.replans += 1
        episode.subtasks_finished = episode.subtasks_finished or 0
        episode.subtasks_planned = episode.subtasks_finished + len(self._unfinished)

    def finish_subtask(self) -> None:
        """Report the current subtask as finished. The next becomes current."""
        if not self._unfinished:
            raise ValueError("no subtask is open; report them first with journal.plan")
        del self._unfinished[0]
        self._episode.subtasks_finished = (self._episode.subtasks_finished or 0) + 1

    def think(self, thought: str) -> None:
        """Add to the reasoning behind the action that is about to be returned."""
        self._thoughts.append(str(thought))

    def verify(self, question: str, answer: str, passed: bool | None, reason: str = "") -> None:
        """Judge the previous action, if there is one. ``None`` is "cannot tell", and no pass."""
        if passed not in (True, False, None):
            raise TypeError(f"passed must be True, False or None, not {passed!r}")
        if not self._episode.steps:
            return
        if passed is not None:
            passed = bool(passed)
        verification = Verification(str(question), str(answer), passed, str(reason))
        self._episode.steps[-1].verification = verification

    def _annotate(self, step: Step) -> None:
        """File a step under the current subtask, with the thoughts that led to it."""
        step.subtask = self.subtask or ""
        step.thought = "\n".join(thought for thought in self._thoughts if thought)
        self._thoughts.clear()
