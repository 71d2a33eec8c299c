"""The ``essential_states`` fixture's value."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, cast

import pytest
from syrupy.assertion import SnapshotAssertion
from syrupy.extensions.single_file import SingleFileSnapshotExtension
from syrupy.location import PyTestLocation

from ..core.episode import Episode
from ..report.terminal import printable
from ..runner.states import Comparison


class EssentialStates(SnapshotAssertion):
    """A snapshot that is matched, not equalled, and that syrupy neither writes nor cleans up.

    syrupy would store a failed episode, let the last trial win, and delete the file of a test
    that fails before its comparison. So this is never registered with its session.
    """

    _compare: Callable[[Episode], Comparison]
    _summary = ""

    @classmethod
    def of(cls, item: pytest.Item, compare: Callable[[Episode], Comparison]) -> EssentialStates:
        no_session = cast(Any, None)
        snapshot = cls(no_session, SingleFileSnapshotExtension, PyTestLocation(item), False)
        snapshot._compare = compare
        return snapshot

    def __post_init__(self) -> None:
        """Do nothing, where syrupy would register the snapshot with its session."""

    @property
    def name(self) -> str:
        return "essential states"

    def __eq__(self, other: object) -> bool:
        __tracebackhide__ = True
        if not isinstance(other, Episode):
            raise TypeError(f"essential_states is compared with an episode, not with {other!r}")
        comparison = self._compare(other)
        self._summary = printable(comparison.summary)
        return comparison.passed

    def get_assert_diff(self, **options: object) -> list[str]:
        """Give one line. pytest would cut more short, so the rest follows the traceback."""
        return [self._summary]

    def __repr__(self) -> str:
        return "<essential states>"
