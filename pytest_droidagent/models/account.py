"""Refuses, replays or sends on each of one item's model calls, and meters them."""

from __future__ import annotations

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from ..core.errors import ModelAccountError, ModelError
from ..core.secrets import mask
from . import meter
from .call_log import CallLog, LogOutcome
from .calls import Answer, Call, error_in, payload
from .cassette import Cassette, CassetteMiss, Exchange, Player
from .dialects import dialect_of
from .environment import account_names
from .meter import Meter, Prices
from .proxy import refuse_unknown_address
from .upstream import Upstream, service_for

#: How long the end of a stream may take, once the agent has stopped.
_GRACE = 2.0


@dataclass(frozen=True)
class RunLimits:
    """The caps, the prices and the connection that all items of a run share."""

    upstream: Upstream = field(default_factory=Upstream)
    max_tokens: int | None = None
    prices: Prices = field(default_factory=dict)
    keeps_calls: bool = True
    #: Adds dollars to what the run has spent. It gives the reason if the run has to stop.
    spend: Callable[[float], str | None] = lambda dollars: None


class Account:
    """Serves the model calls of one item.

    With a ``player`` they are answered from a cassette. With a ``recording`` they are added to one.
    A call that the player cannot answer is a miss, unless the account ``goes_live``.
    """

    def __init__(
        self,
        terms: RunLimits,
        variables: Mapping[str, str],
        player: Player | None = None,
        recording: Cassette | None = None,
    ) -> None:
        self.terms = terms
        self.player = player
        self.recording = recording
        #: Whether a call that the player lacks is sent to its service, if there is a key for that.
        self.goes_live = False
        #: How many calls were sent to a service.
        self.live_calls = 0
        #: By the step of the present episode, how long its replayed calls once took.
        self.replayed_seconds: dict[int, float] = defaultdict(float)
        #: The real environment variables, which name the service and its key.
        self.variables = variables
        self.meter = Meter()
        #: The calls of the present episode, or of the last one once it is closed.
        self.log = CallLog()
        #: Set once a call is not in the cassette, with the step that the agent was working on.
        self.miss: CassetteMiss | None = None
        self.missed_at: int | None = None
        #: Set once a call is refused for the run's cost.
        self.stop: ModelError | None = None
        self.out_of_tokens = False
        #: Called when one of those three, or the outage, may have changed.
        self.listener: Callable[[], object] = lambda: None
        self._open = True
        #: An outage stands until the same role is next answered.
        self._outages: dict[str, ModelError] = {}
        #: Each role's latest call, while the service has not begun to answer it.
        self._unanswered: dict[str, Call] = {}
        self._in_flight = 0
        self._changed = threading.Condition()

    @property
    def outage(self) -> ModelError | None:
        """A failure of the service that no later answer has made good: a lasting one if any."""
        outages = list(self._outages.values())
        lasting = [error for error in outages if isinstance(error, ModelAccountError)]
        return next(iter(lasting or outages), None)

    @property
    def only_replays(self) -> bool:
        """Whether no call may reach a service."""
        return self.player is not None and not self.goes_live

    def reopen(self) -> None:
        """Start to serve an episode. The item's first also pays for building its agent."""
        with self._changed:
            if not self._open:
                self.meter = Meter()
                self.log = CallLog()
                self.replayed_seconds.clear()
                self.out_of_tokens = False
                self._open = True

    def close(self, *, cut_short: bool) -> Meter:
        """Stop serving, and return the episode's meter."""
        with self._changed:
            self._open = False
            self._changed.wait_for(lambda: self._in_flight <= len(self._unanswered), _GRACE)
            if not cut_short:  # so the agent itself gave up waiting
                for caller, call in self._unanswered.items():
                    silence = f"the model service did not answer a call to {call.path} in time"
                    self._outages.setdefault(caller, ModelError(silence))
            self.listener()
            self.listener = lambda: None
            used = self.meter
            self.meter = Meter()
            return used

    def serve(self, call: Call) -> Answer:
        """Return the answer to a call. Any thread may call this."""
        with self._changed:
            answer = self._refusal() or self._replay(call)
            self.listener()
        answer = answer or self._forward(call)
        dialect = dialect_of(call)
        if answer.events is not None and dialect.asking_for_usage(call):
            # We asked for the event that tells the usage, and the agent does not expect it.
            events = (event for event in answer.events if not dialect.is_usage_alone(event))
            return replace(answer, events=events)
        return answer

    def note_direct_call(self, host: str) -> None:
        """Fail a replay in which the agent tried to reach a service without the proxy."""
        with self._changed:
            self.miss = self.miss or CassetteMiss(
                f"cassette miss: the agent tried to call {host} itself during a replay.\n"
                "Build its client in its factory, with the address from the environment, "
                "and record the item again."
            )
            self.listener()

    def _refusal(self) -> Answer | None:
        """Return the refusal that any call now gets, if there is one."""
        if not self._open:
            return refuse_unknown_address()
        if self.miss:
            return Answer.refusal(400, "cassette_miss", "an earlier call was not in the cassette")
        cap = self.terms.max_tokens
        if cap and (self.meter.tokens or 0) >= cap:
            self.out_of_tokens = True
            return Answer.refusal(400, "token_cap", f"the episode has used its {cap} tokens")
        if self.only_replays:  # a replay costs nothing
            return None
        reason = self.terms.spend(0)
        if reason:
            self.stop = ModelError(reason)
            return Answer.refusal(400, "cost_cap", reason)
        return None

    def _replay(self, call: Call) -> Answer | None:
        """Return the recorded answer or the refusal of a miss, or ``None`` for a live call."""
        if not self.player:
            return None
        try:
            exchange = self.player.play(call)
        except CassetteMiss as miss:
            if self.goes_live and self._has_service_for(call):
                return None
            self.miss = miss
            self.missed_at = self.log.current_step()
            self._begin_logging(call)(ModelError("the call is not in the cassette"), 0, None)
            return Answer.refusal(400, "cassette_miss", "this call is not in the cassette")
        answer = exchange.answer
        self._count(call, answer, exchange.seconds, exchange.cost)
        self.replayed_seconds[self.log.current_step()] += exchange.seconds
        self._outages.pop(_caller(call), None)
        self._begin_logging(call)(answer, exchange.seconds, exchange.cost)
        if self.recording:
            self._record(self.recording, call, exchange)
        return answer

    def _has_service_for(self, call: Call) -> bool:
        try:
            service_for(call, self.variables)
        except ModelError:
            return False
        return True

    @property
    def _names_given(self) -> list[str]:
        """The names of the keys and endpoints that the agent has found in its environment."""
        names = set(self.variables)
        if self.player:
            names.update(self.player.cassette.names_to_set)
        return account_names(names)

    def _begin_logging(self, call: Call) -> LogOutcome:
        """Log a call, and return the function that logs how it went."""
        if not self.terms.keeps_calls:
            return lambda outcome, seconds, cost: None
        return self.log.begin(call, self._names_given)

    def _forward(self, call: Call) -> Answer:
        """Send a call to the real service, and book it once its answer is whole."""
        try:
            service = service_for(call, self.variables)
        except ModelError as error:
            self._note_outage(call, error)
            return Answer.refusal(401, "no_service", str(error))
        self.terms.upstream.prepare(service)
        log_outcome = self._begin_logging(call)
        caller = _caller(call)
        start = time.monotonic()
        with self._changed:
            self.live_calls += 1
            self._in_flight += 1
            self._unanswered[caller] = call

        def finish(outcome: Answer | ModelError) -> None:
            seconds = round(time.monotonic() - start, 3)
            with self._changed:
                self._in_flight -= 1
                self._changed.notify_all()
                cost = None
                if isinstance(outcome, ModelError):
                    self._note_outage(call, outcome)
                elif dialect_of(call).purpose(call) and outcome.outage:
                    kind = ModelAccountError if outcome.refuses_account else ModelError
                    message = f"the model service at {service.host} {outcome.outage}"
                    self._note_outage(call, kind(message))
                else:
                    cost = self._book(call, outcome, seconds)
                log_outcome(outcome, seconds, cost)

        try:
            answer = self.terms.upstream.send(call, service)
        except ModelError as error:
            finish(error)
            return Answer.refusal(502, "no_answer", str(error), retry=True)
        finally:
            with self._changed:
                if self._unanswered.get(caller) is call:
                    del self._unanswered[caller]
        if answer.events is not None:
            return replace(answer, events=_finishing_stream(call, answer, finish))
        finish(answer)
        return answer

    def _note_outage(self, call: Call, error: ModelError) -> None:
        with self._changed:
            if dialect_of(call).purpose(call):
                self._outages[_caller(call)] = type(error)(mask(str(error)))
                self.listener()

    def _book(self, call: Call, answer: Answer, seconds: float) -> float | None:
        """Count and record a call that the service has answered, and return its cost."""
        self._outages.pop(_caller(call), None)
        dialect = dialect_of(call)
        tokens = dialect.tokens(answer)
        cost = None
        if tokens:
            names = [dialect.answering_model(answer), dialect.model(call)]
            cost = meter.cost(tokens, names, self.terms.prices)
        if cost:
            self.terms.spend(cost)
        self._count(call, answer, seconds, cost)
        if self.recording:
            self._record(self.recording, call, Exchange.of(call, answer, seconds, cost))
        self.listener()
        return cost

    def _record(self, recording: Cassette, call: Call, exchange: Exchange) -> None:
        recording.calls.append(exchange)
        recording.api_version = recording.api_version or call.api_version
        recording.variables = self._names_given

    def _count(self, call: Call, answer: Answer, seconds: float, cost: float | None) -> None:
        """Add a call to the meter, if it was one that uses tokens."""
        if answer.status != 200 or call.method != "POST":
            return
        dialect = dialect_of(call)
        tokens = dialect.tokens(answer)
        if not tokens and dialect.purpose(call) not in ("text", "embeddings"):
            return
        self.meter.add(call.role, dialect.model(call), tokens, cost, seconds)
        cap = self.terms.max_tokens
        if cap and (self.meter.tokens or 0) > cap:
            self.out_of_tokens = True


def _caller(call: Call) -> str:
    """Return a key that a call shares with its retries, also those through another API."""
    return f"{call.role} {dialect_of(call).purpose(call) or call.path}"


def _finishing_stream(
    call: Call, answer: Answer, finish: Callable[[Answer | ModelError], None]
) -> Iterator[str]:
    """Yield a stream's events, and ``finish`` the call before the last, on which an agent acts."""
    seen: list[str] = []
    last: list[str] = []
    try:
        for event in answer.events or ():
            seen.append(event)
            if dialect_of(call).is_last(event) or error_in(payload(event)):
                last.append(event)
                break
            yield event
    except ModelError as error:
        finish(error)
        raise
    finish(replace(answer, events=seen))
    yield from last
