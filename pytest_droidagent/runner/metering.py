"""Points each test's agent at the model proxy, and writes what passed into its episodes."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..agents.blackbox.command import CommandFailed
from ..agents.blackbox.play import is_black_box
from ..agents.live import CutShort, LiveEpisode
from ..androidworld import wrappers
from ..core.episode import Episode
from ..core.errors import HarnessError, ModelAccountError, ModelError, UsageError, describe
from ..models import direct, service
from ..models.account import Account, RunLimits
from ..models.calls import Answer, Call
from ..models.cassette import CassetteMiss
from ..models.environment import ClientEnvironment, names_a_service, proxy_variables
from ..models.proxy import ModelProxy, refuse_unknown_address
from ..models.refusals import account_error_in
from ..models.replies import RecordedReplies
from . import caps, cassettes, options, replaying
from .attempt import Attempt, Case
from .cassettes import cassette_path
from .option import OptionValues


@dataclass
class _MeteredTest:
    """The model calls of the test in progress."""

    case: Case
    account: Account
    #: The proxy's address for this test alone.
    address: str
    #: Holds that address in the environment while the test's fixtures are built.
    set_up_environment: ClientEnvironment
    episodes: int = 0


class Metering:
    """Meters, caps, records and replays the model calls of one worker's tests.

    ``spend`` adds dollars to the run's cost, and gives the reason if the run has to stop.
    """

    def __init__(
        self, values: OptionValues, spend: Callable[[float], str | None] = lambda dollars: None
    ) -> None:
        self._values = values
        self._is_on = not values[options.UNMETERED]
        self._terms = RunLimits(
            max_tokens=values[options.MAX_TOKENS],
            prices=values[options.PRICE],
            keeps_calls=not values[options.NO_CALL_LOG],
            spend=spend,
        )
        self._test: _MeteredTest | None = None
        #: The lasting trouble that an exception in the test in progress told of.
        self._raised_account_error: ModelAccountError | None = None
        self._held = ExitStack()
        self._held.callback(self._terms.upstream.close)

    def close(self) -> None:
        self._held.close()

    @cached_property
    def _proxy(self) -> ModelProxy:
        return self._held.enter_context(closing(ModelProxy()))

    @cached_property
    def _standing_address(self) -> str:
        """The address for a client that outlives its test. It leads to the test in progress."""

        def serve(call: Call) -> Answer:
            test = self._test
            return test.account.serve(call) if test else refuse_unknown_address()

        return self._proxy.open(serve)

    def _real_variables(self) -> dict[str, str]:
        return service.variables(self._values.working_folder, self._values.root)

    @contextmanager
    def while_importing(self) -> Iterator[None]:
        """Set the environment for importing an agent's module, which may build its client.

        A client that finds no key is a ``UsageError`` here, since the run has not begun.
        """
        try:
            with self._environment_for_importing():
                yield
        except UsageError as error:
            account_error = account_error_in(error, self._real_variables())
            if account_error is None:
                raise
            raise UsageError(describe(account_error)) from error

    def _environment_for_importing(self) -> AbstractContextManager[object]:
        if not self._is_on:
            return nullcontext()
        real = self._real_variables()
        only_replays = self._values[options.RECORD] == "replay"
        names = cassettes.names_to_set(self._values)
        if only_replays or not names_a_service(real):
            names.update(replaying.names_in_recording(self._values))
        variables = proxy_variables(
            self._standing_address, real, replaying=only_replays, recorded_names=names
        )
        return ClientEnvironment(variables)

    def for_shared_fixture(self) -> AbstractContextManager[object]:
        """Set the environment for a fixture that outlives the test in progress."""
        if self._test is None:
            return nullcontext()
        return _pointing_at(self._standing_address, self._test.account)

    @contextmanager
    def of_test(self, case: Case | None) -> Iterator[None]:
        """Give one pass through a test its own account, its address and its cassette."""
        self._raised_account_error = None
        if case is None or not self._is_on:
            yield
            return
        account = Account(self._terms, self._real_variables())
        replaying.equip(account, self._values, case)
        address = self._proxy.open(account.serve)
        self._test = _MeteredTest(case, account, address, _pointing_at(address, account))
        try:
            with self._test.set_up_environment:
                yield
        finally:
            self._proxy.revoke(address)
            self._raised_account_error = self.account_error
            self._test = None

    @property
    def account_error(self) -> ModelAccountError | None:
        """The lack of a key or of credit that the test in progress met, even if it was swallowed.

        It can be read until the next test begins.
        """
        outage = self._test.account.outage if self._test else None
        if isinstance(outage, ModelAccountError):
            return outage
        return self._raised_account_error

    def note_exception(self, error: BaseException) -> ModelAccountError | None:
        """Return the lack of a key or of credit that an exception tells of, and remember it."""
        if isinstance(error, HarnessError) and not isinstance(error, ModelError):
            return None
        printed = error.printed if isinstance(error, CommandFailed) else ""
        found = account_error_in(error, self._real_variables(), printed)
        self._raised_account_error = self._raised_account_error or found
        return self.account_error if found else None

    @contextmanager
    def of_episode(self, live: LiveEpisode, agent: object = None) -> Iterator[None]:
        """Meter the agent's calls in the block, and end its episode if one of them was refused."""
        try:
            with self._counting_calls(live, agent):
                yield
        except (Exception, SystemExit) as error:
            account_error = self.note_exception(error)
            if account_error is None or account_error is error:
                raise
            raise account_error from error

    @contextmanager
    def _counting_calls(self, live: LiveEpisode, agent: object) -> Iterator[None]:
        test = self._test
        if test is None:
            yield
            return
        account = test.account
        # A fixture may have named another service. After the episode, the test has the real one.
        test.set_up_environment.undo()
        account.variables = self._real_variables()
        account.reopen()
        account.listener = lambda: _pass_on_trouble(account, live)
        # A black box's turn is counted when it acts, and any other agent's as it begins.
        turns_ahead = 1 if is_black_box(agent) else 0
        account.log.current_step = lambda: live.turn + turns_ahead
        if account.player:
            replaying.watch_clocks(account.player, test.case, live)
        cut_short = False
        try:
            with (
                _pointing_at(test.address, account),
                wrappers.through_proxy(lambda: self.account_error is not None),
                _barring_live_calls(account),
            ):
                yield
        except (Exception, SystemExit, CutShort) as error:
            cut_short = isinstance(error, CutShort)
            harness_broke = isinstance(error, HarnessError) and not isinstance(error, ModelError)
            was_refused = account.miss or account.out_of_tokens or account.stop
            has_no_account = isinstance(account.outage, ModelAccountError)
            if harness_broke or not (was_refused or has_no_account):
                raise
        finally:
            _write_into_episode(test, live, cut_short=cut_short)
            test.episodes += 1
        if self.cassette_miss:
            first_line = str(self.cassette_miss).partition("\n")[0]
            raise CassetteMiss(first_line)
        if account.out_of_tokens:
            raise CutShort("tokens")
        live.raise_fault()

    @property
    def cassette_miss(self) -> CassetteMiss | None:
        """The call of the test in progress that its cassette did not hold, if there was one."""
        if self._test is None or isinstance(self._test.account.player, RecordedReplies):
            return None
        return self._test.account.miss

    def note_what_was_not_seen(self, episode: Episode) -> None:
        """Add a note for each cap that was not enforced, and if there was nothing to record."""
        cause = "its calls had no usage or price" if episode.usage else "no model call was seen"
        for flag in caps.unenforced(self._values, episode):
            episode.notes.append(f"{flag} was not enforced: {cause}.")
        if caps.had_nothing_to_record(self._values, episode) and not self.cassette_miss:
            episode.notes.append(caps.NOTHING_RECORDED)

    def store_calls(self, episode: Episode, attempt: Attempt) -> None:
        """Write the log of an episode's calls into its folder, once its screens are stored."""
        if self._test is None or episode.trace is None:
            return
        stored = [screen.screenshot for screen in episode.screens]
        screenshots = [path for path in stored if isinstance(path, Path)]
        with attempt.storing():
            self._test.account.log.write(episode.trace, screenshots)

    def store_cassette(self) -> None:
        """Write what the test in progress has recorded so far."""
        test = self._test
        if test is None or not (test.account.recording and test.account.recording.calls):
            return
        player = test.account.player
        if player and not (player.unplayed or test.account.live_calls):
            return  # it is as it was
        path = cassette_path(self._values, test.case.key)
        try:
            test.account.recording.write(path, test.case.key)
        except OSError as error:
            raise HarnessError(f"cannot write the cassette {path}: {error.strerror}") from None


def _pointing_at(address: str, account: Account) -> ClientEnvironment:
    if account.player is None or (account.goes_live and names_a_service(account.variables)):
        return ClientEnvironment(proxy_variables(address, account.variables, replaying=False))
    cassette = account.player.cassette
    variables = proxy_variables(
        address,
        account.variables,
        replaying=True,
        recorded_names=cassette.names_to_set,
        api_version=cassette.api_version,
    )
    return ClientEnvironment(variables)


def _barring_live_calls(account: Account) -> AbstractContextManager[None]:
    """In a replay, make a miss of each try to reach a service without the proxy."""
    if not account.only_replays:
        return nullcontext()
    return direct.barring(direct.service_addresses(account.variables), account.note_direct_call)


def _pass_on_trouble(account: Account, live: LiveEpisode) -> None:
    """End the episode at the next turn, whether or not the agent heeds a refused call."""
    live.outage = account.outage
    live.fault = live.fault or account.stop
    if account.miss and isinstance(account.player, RecordedReplies):
        live.part(str(account.miss), account.missed_at)
    if live.ending:
        return
    if account.miss:
        live.ending = "raised"
    elif account.out_of_tokens:
        live.ending = "tokens"


def _write_into_episode(test: _MeteredTest, live: LiveEpisode, *, cut_short: bool) -> None:
    """Close the account, and give the episode its usage and, in a replay, its recorded times."""
    account = test.account
    episode = live.episode
    meter = account.close(cut_short=cut_short or live.ending in ("steps", "tokens", "time"))
    meter.write(episode)
    replaying.restore_seconds(account, episode, test.episodes)
    if account.recording:
        for step in episode.steps:  # so that a replay comes to the very same score
            step.seconds = round(step.seconds, 3)
        account.recording.step_seconds.append([step.seconds for step in episode.steps])
        account.recording.observation = live.device.info.observation
