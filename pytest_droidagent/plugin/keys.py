"""Where the plugin keeps its state."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from .attempts import Attempt
    from .collection import Case
    from .run import Run

# The public fixtures ask for these, which tells ours from a project's own of the same name.
RUN_FIXTURE, CASE_FIXTURE, AGENT_FIXTURE = "_droid_run", "_droid_case", "_droid_agent"

#: On the config: the run once a test needs it, and why it cannot start.
RUN: pytest.StashKey[Run] = pytest.StashKey()
REFUSAL = pytest.StashKey[str]()
#: On an item: its task and trial, and the attempt in progress.
CASE: pytest.StashKey[Case] = pytest.StashKey()
ATTEMPT: pytest.StashKey[Attempt] = pytest.StashKey()
