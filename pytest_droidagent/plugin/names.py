"""The private fixtures by which the plugin recognises its own items.

The public fixtures ask for these. That tells ours from a project's own of the same name.
"""

import pytest

RUN_FIXTURE = "_droid_run"
CASE_FIXTURE = "_droid_case"
AGENT_FIXTURE = "_droid_agent"
STATES_FIXTURE = "_droid_states"


def asks_for(item: pytest.Item, fixture: str) -> bool:
    return fixture in getattr(item, "fixturenames", ())


def is_ours(item: pytest.Item) -> bool:
    """Say whether an item uses any of our fixtures."""
    return asks_for(item, RUN_FIXTURE)
