"""A result together with the way to its episode."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from ...core.episode import Episode
from ...core.errors import UsageError
from ...core.files import inside
from ...core.result import Result
from ...core.screen import Screen
from ..episodes import read_episode


@dataclass(frozen=True)
class StoredTrial:
    """A result that counts for or against the agent, and the run folder that holds its episode."""

    run: Path
    result: Result

    @property
    def passed(self) -> bool:
        return self.result.verdict == "passed"

    @property
    def failed(self) -> bool:
        """Whether the test failed, or the task's check did in a test that does not assert it."""
        return not self.passed or self.result.outcome != "success"

    def read(self) -> Episode | None:
        """Read the episode, or return ``None`` if it was not kept whole."""
        if self.result.trace is None:
            return None
        try:
            episode = read_episode(inside(self.run, self.result.trace))
        except UsageError:
            return None
        for screen in episode.screens:
            _forget_needless_screenshot(screen)
        return episode


def _forget_needless_screenshot(screen: Screen) -> None:
    """Keep only the size of a screenshot if there is a tree, and nothing of one that is lost."""
    try:
        _ = screen.size  # which is cached
    except OSError:  # screenshots are large, so they may have been deleted
        screen.screenshot = None
    if screen.roots:
        screen.screenshot = None
