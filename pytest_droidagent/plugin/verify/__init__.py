"""Names the first suspect step of an episode. It advises, and fails nothing."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import pytest

from ..option import Option, add, one_of

if TYPE_CHECKING:
    from ...core.episode import Episode
    from ...verify.verdicts import Verdicts
    from ..run import Run
    from .verifier import Verifier

VERIFY = Option(
    "verify",
    "WHICH",
    "Look for the first wrong step in failed episodes, in all, or in none. Default: none.",
    one_of("failed", "all", "none"),
    "none",
)
VERIFY_MODEL = Option[str | None](
    "verify-model",
    "MODEL",
    "The model that verifies steps, or none to look for loops only. Default: --droid-model.",
    str,
    None,
)
VERIFIER: pytest.StashKey[Verifier] = pytest.StashKey()


def pytest_addoption(parser: pytest.Parser) -> None:
    add(parser, VERIFY, VERIFY_MODEL)


def pytest_droid_activate(run: Run) -> None:
    from .verifier import Verifier

    config = run.config
    config.stash[VERIFIER] = Verifier(run, VERIFY.get(config), VERIFY_MODEL.get(config))
    config.pluginmanager.register(config.stash[VERIFIER])


@pytest.fixture
def verify_actions(_droid_run: Run) -> Callable[[Episode], Verdicts]:
    """Verifies the steps of an episode: ``assert not verify_actions(episode).loops``."""
    return _droid_run.config.stash[VERIFIER].verify
