"""The ``essential_states`` fixture's value."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, cast

import pytest
from syrupy.assertion import SnapshotAssertion
from syrupy.extensions.single_file import SingleFileSnapshotExtension
from syrupy.location import PyTestLocation

from ...core.episode import Episode
from . import STATES_FIXTURE

if TYPE_CHECKING:
    from .comparing import Comparing


class EssentialStates(SnapshotAssertion):
    """A snapshot that is matched, not equalled, and that syrupy neither writes nor cleans up.

    syrupy would store a failed episode, let the last trial win, and delete the file of a test
    that fails before its comparison. So this is never registered with its session.
    """

    _item: pytest.Item
    _summary = ""

    @classmethod
    def of(cls, item: pytest.Item) -> EssentialStates:
        snapshot = cls(cast(Any, None), SingleFileSnapshotExtension, PyTestLocation(item), False)
        snapshot._item = item
        return snapshot

    def __post_init__(self) -> None:
        pass

    @property
    def name(self) -> str:
        return "essential states"

    def __eq__(self, other: object) -> bool:
        __tracebackhide__ = True
        if not isinstance(other, Episode):
            raise TypeError(f"essential_states is compared with an episode, not with {other!r}")
        comparing = cast("Comparing", self._item.config.pluginmanager.get_plugin(STATES_FIXTURE))
        passed, self._summary = comparing.compare(self._item, other)
        return passed

    def get_assert_diff(self, **options: object) -> list[str]:
        """One line. pytest would cut more short, so the whole account follows the traceback."""
        return [self._summary]

    def __repr__(self) -> str:
        return "<essential states>"
