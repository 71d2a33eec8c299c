"""Looks for the first wrong step in a run's episodes. It advises, and fails nothing."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.episode import Episode
from ..core.errors import UsageError, describe
from ..core.result import Result, final
from ..models.service import DEFAULT_MODEL, Service
from .option import OptionValues
from .options import VERIFY, VERIFY_MODEL

if TYPE_CHECKING:  # the verifier is imported only by a run that uses it
    from ..models.client import Client
    from ..verify.verdicts import Verdicts

#: After this many episodes in a row, a service that is down is no longer waited for.
MAX_OUTAGES = 3


class Verifier:
    """Verifies episodes with a model, or looks for loops only if there is none.

    Make it before any test runs: during one, the environment names the agent's proxy.
    """

    def __init__(self, values: OptionValues, agents_model: str | None) -> None:
        self._which = values[VERIFY]
        named_model = values[VERIFY_MODEL]
        self._model = named_model or agents_model or DEFAULT_MODEL
        self._service: Service | None = None
        self._client: Client | None = None
        #: Why there is no service, though the user did not turn it down.
        self._why_no_service: str | None = None
        self._outages: list[str] = []
        if self._model.lower() == "none":
            return
        try:
            self._service = Service.find(values.working_folder, values.root)
        except UsageError as error:
            if named_model and self._which != "none":
                raise
            self._why_no_service = str(error)

    def close(self) -> None:
        if self._client:
            self._client.close()

    def verify(self, episode: Episode) -> Verdicts:
        """Verify an episode's steps. A second use on the same episode asks nothing again."""
        from ..models.client import Client
        from ..verify.asking import ask
        from ..verify.review import Review
        from ..verify.trace import Trace

        if not isinstance(episode, Episode) or episode.trace is None:
            raise TypeError(f"expected the episode that emulator.run gave, got {episode!r}")
        if self._service and self._client is None:
            self._client = Client(self._model, self._service)
        client = self._client
        review = Review(Trace(episode, episode.trace), client.model if client else None)
        review.resume()
        if not review.has_actions:
            review.verdicts.error = "the episode records no actions"
        elif self._why_no_service:
            review.verdicts.error = f"only loops were looked for: {self._why_no_service}"
        review.begin()
        if client is None or not review.pending():
            return review.verdicts
        if len(self._outages) >= MAX_OUTAGES:
            review.give_up(f"given up after {MAX_OUTAGES} outages: {self._outages[-1]}")
            return review.verdicts
        outage = ask(client, [review])
        if outage:
            self._outages.append(outage)
        else:
            self._outages.clear()
        return review.verdicts

    def advise(self, episode: Episode, *, test_passed: bool) -> str | None:
        """Verify an episode if ``--droid-verify`` asks for it, and give what was found."""
        went_well = test_passed and episode.success
        is_wanted = self._which == "all" or (self._which == "failed" and not went_well)
        if not is_wanted or episode.outcome == "error" or episode.trace is None:
            return None
        from ..verify.text import explain

        try:
            verdicts = self.verify(episode)
        except Exception as error:  # advice must not end the run
            return f"not verified:  {describe(error)}"
        lines = list(explain(verdicts, episode.trace))
        if verdicts.error:
            lines.append(f"incomplete:    {verdicts.error}")
        return "\n".join(lines)


def summary_lines(folder: Path, results: Sequence[Result]) -> list[str]:
    """Give what verifying found in a whole run. A test that passed has no message to hold it."""
    from ..verify.text import headline
    from ..verify.verdicts import read_verdicts

    lines = []
    errors = []
    verified = 0
    tokens = 0
    for result in final(results):
        verdicts = read_verdicts(folder / result.trace) if result.trace else None
        if verdicts is None:
            continue
        verified += 1
        tokens += verdicts.tokens or 0
        if verdicts.first_suspect:
            lines.append(f"{result.nodeid}: {headline(verdicts.first_suspect)}")
        if verdicts.error:
            errors.append(verdicts.error)
    if not verified:
        return []
    total = (
        f"Verified episodes with a suspect step: {len(lines)} of {verified}. "
        "This is advice, and fails no test."
    )
    if tokens:
        total += f" It took {tokens:,} tokens."
    lines.append(total)
    if errors:
        lines.append(f"Incomplete for {len(errors)}: {errors[0]}")
    return lines
