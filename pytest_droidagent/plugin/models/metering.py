"""Points each item's agent at the model proxy, and writes what passed into its episode."""

from __future__ import annotations

from collections.abc import Generator
from contextlib import suppress
from functools import cached_property
from typing import Any

import pytest

from ...agents.live import CutShort, LiveEpisode
from ...core.environ import Override
from ...core.episode import Episode
from ...core.errors import HarnessError, ModelError, UsageError
from ...models import service
from ...models.account import Account, Terms
from ...models.calls import Answer, Call
from ...models.cassette import Cassette, Player
from ...models.environment import pointing_at
from ...models.proxy import ModelProxy, stranger
from ...report.terminal import printable
from ...runner import agents
from ..keys import ATTEMPT, CASE
from ..run import Run
from . import CASSETTES, PRICE, RECORD, REPLAY_IGNORE, cassette_path, replays
from .caps import Caps


class Metering:
    def __init__(self, run: Run, caps: Caps) -> None:
        self.run, self.mode = run, RECORD.get(run.config)
        prices = PRICE.get(run.config)
        self.terms = Terms(max_tokens=caps.max_tokens, prices=prices, spend=caps.spend)
        run.config.add_cleanup(self.terms.upstream.close)
        run.config.add_cleanup(self._end_item)
        #: Of the item in progress.
        self._account: Account | None = None
        self._address = ""
        self._setting_up = Override({})

    @cached_property
    def _proxy(self) -> ModelProxy:
        self.run.config.add_cleanup((proxy := ModelProxy()).close)
        return proxy

    @cached_property
    def _standing_address(self) -> str:
        """For a client that outlives its item. It leads to whichever item is in progress."""

        def serve(call: Call) -> Answer:
            return account.serve(call) if (account := self._account) else stranger()

        return self._proxy.open(serve)

    def _variables(self) -> dict[str, str]:
        return service.variables(self.run.config.invocation_params.dir, self.run.config.rootpath)

    def _pointing_at(self, address: str, account: Account) -> Override:
        version = account.player.cassette.api_version if account.player else None
        replaying = account.player is not None
        values = pointing_at(address, account.variables, replaying=replaying, api_version=version)
        return Override(values)

    @pytest.hookimpl(wrapper=True)
    def pytest_collection_finish(self, session: pytest.Session) -> Generator[None]:
        """Be the first to import an agent's module, which may build its client there and then."""
        names = {self.run.agent_name(item) for item in session.items}
        for name in filter(None, names):
            if ":" in name and not self.run.config.option.collectonly:
                with suppress(UsageError):  # it is reported once the run is planned
                    real, replaying = self._variables(), self.mode in ("replay", "auto")
                    with Override(pointing_at(self._standing_address, real, replaying=replaying)):
                        agents.resolve(name)
        return (yield)

    def pytest_droid_check(self) -> None:
        self._variables()
        if self.mode == "off":
            return
        if (folder := CASSETTES.get(self.run.config)) and folder.is_file():
            raise UsageError(f"{CASSETTES.flag} takes a folder, and {folder} is a file")
        for planned in self.run.plan:
            path = cassette_path(self.run, planned.key)
            if planned.task and replays(self.run, planned) and path.exists():
                Cassette.read(path)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None]:
        """An item that is repeated comes by here again, and so starts afresh."""
        if case := item.stash.get(CASE, None):
            account = Account(self.terms, self._variables())
            if replays(self.run, case):
                path = cassette_path(self.run, case.key)
                account.player = Player(path, REPLAY_IGNORE.get(item.config))
            elif self.mode != "off" and not case.rerun:
                account.recording = Cassette(calls=[])
            self._account, self._address = account, self._proxy.open(account.serve)
            self._setting_up = self._pointing_at(self._address, account).__enter__()
        return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_teardown(self) -> Generator[None]:
        try:
            return (yield)
        finally:
            self._end_item()

    def _end_item(self) -> None:
        if self._account:
            self._setting_up.undo()
            self._proxy.revoke(self._address)
            self._account = None

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: pytest.FixtureDef[Any]) -> Generator[None, Any, Any]:
        if fixturedef.scope == "function" or not self._account:
            return (yield)
        with self._pointing_at(self._standing_address, self._account):
            return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_droid_play(self, item: pytest.Item, live: LiveEpisode) -> Generator[None, Any, Any]:
        if not (account := self._account):
            return (yield)
        # A fixture may have named another service. After the play, the test has the real one.
        self._setting_up.undo()
        account.variables = self._variables()
        account.reopen()
        account.listener = lambda: _follow(account, live)
        cut_short = False
        try:
            with self._pointing_at(self._address, account):
                played = yield
        except (Exception, SystemExit, CutShort) as error:
            cut_short = isinstance(error, CutShort)
            broke = isinstance(error, HarnessError) and not isinstance(error, ModelError)
            if broke or not (account.miss or account.out_of_tokens or account.stop):
                raise
        finally:
            _close(account, live, len(item.stash[ATTEMPT].episodes) - 1, cut_short=cut_short)
        if account.miss:
            raise type(account.miss)(str(account.miss).partition("\n")[0])
        if account.out_of_tokens:
            raise CutShort("tokens")
        live.raise_fault()
        return played

    @pytest.hookimpl(wrapper=True)
    def pytest_droid_episode(
        self, item: pytest.Item, episode: Episode
    ) -> Generator[None, Any, Any]:
        __tracebackhide__ = True
        results = yield
        if not (account := self._account) or episode.outcome == "error":
            return results
        if account.miss:
            pytest.fail(printable(str(account.miss)), pytrace=False)
        if account.recording and account.recording.calls:
            key = item.stash[CASE].key
            try:
                account.recording.write(path := cassette_path(self.run, key), key)
            except OSError as error:
                raise HarnessError(f"cannot write the cassette {path}: {error.strerror}") from None
        return results


def _follow(account: Account, live: LiveEpisode) -> None:
    """End the episode at the next turn, whether or not the agent heeds a refusal."""
    live.outage = account.outage
    live.fault = live.fault or account.stop
    if account.miss or account.out_of_tokens:
        live.ending = live.ending or ("raised" if account.miss else "tokens")


def _close(account: Account, live: LiveEpisode, number: int, *, cut_short: bool) -> None:
    episode = live.episode
    meter = account.close(cut_short=cut_short or live.ending in ("steps", "tokens", "time"))
    meter.write(episode)
    if account.recording:
        account.recording.step_seconds.append([round(s.seconds, 3) for s in episode.steps])
        for step in episode.steps:  # so that a replay comes to the very same score
            step.seconds = round(step.seconds, 3)
    if not (player := account.player) or not player.cassette.calls:
        return
    played = len(player.cassette.calls) - len(player.unplayed)
    episode.notes.append(f"{played} of {len(player.cassette.calls)} recorded calls were replayed.")
    recorded = next(iter(player.cassette.step_seconds[number:]), [])
    if played and len(recorded) == len(episode.steps):
        for step, seconds in zip(episode.steps, recorded, strict=True):
            step.seconds = seconds
    elif episode.steps:
        episode.steps[-1].seconds += meter.seconds
