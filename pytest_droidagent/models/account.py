"""Refuses, replays or sends on each of one item's model calls, and meters them."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from ..core.errors import ModelAccountError, ModelError
from ..core.secrets import mask
from . import meter
from .calls import Answer, Call, is_last, is_usage_alone
from .cassette import Cassette, CassetteMiss, Exchange, Player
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
    #: Adds dollars to what the run has spent. It gives the reason if the run has to stop.
    spend: Callable[[float], str | None] = lambda dollars: None


class Account:
    """Serves the model calls of one item.

    With a ``player`` they are answered from a cassette. With a ``recording`` they are added to one.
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
        #: The real environment variables, which name the service and its key.
        self.variables = variables
        self.meter = Meter()
        #: Set once a call is not in the cassette.
        self.miss: CassetteMiss | None = None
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

    def reopen(self) -> None:
        """Start to serve an episode. The item's first also pays for building its agent."""
        with self._changed:
            if not self._open:
                self.meter = Meter()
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
        if answer.events is not None and call.omits_usage:
            # We asked for the event that tells the usage, and the agent does not expect it.
            events = (event for event in answer.events if not is_usage_alone(event))
            return replace(answer, events=events)
        return answer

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
        if self.player:  # a replay costs nothing
            return None
        reason = self.terms.spend(0)
        if reason:
            self.stop = ModelError(reason)
            return Answer.refusal(400, "cost_cap", reason)
        return None

    def _replay(self, call: Call) -> Answer | None:
        if not self.player:
            return None
        try:
            exchange = self.player.play(call)
        except CassetteMiss as miss:
            self.miss = miss
            return Answer.refusal(400, "cassette_miss", "this call is not in the cassette")
        answer = exchange.answer
        self._count(call, answer, exchange.seconds, exchange.cost)
        return answer

    def _forward(self, call: Call) -> Answer:
        """Send a call to the real service, and book it once its answer is whole."""
        try:
            service = service_for(call, self.variables)
        except ModelError as error:
            self._note_outage(call, error)
            return Answer.refusal(401, "no_service", str(error))
        self.terms.upstream.prepare(service)
        start = time.monotonic()
        with self._changed:
            self._in_flight += 1
            self._unanswered[call.caller] = call

        def finish(outcome: Answer | ModelError) -> None:
            with self._changed:
                self._in_flight -= 1
                self._changed.notify_all()
                if isinstance(outcome, ModelError):
                    self._note_outage(call, outcome)
                elif call.is_inference and outcome.outage:
                    message = f"the model service at {service.host} {outcome.outage}"
                    kind = ModelAccountError if outcome.refuses_account else ModelError
                    self._note_outage(call, kind(message))
                else:
                    self._book(call, outcome, round(time.monotonic() - start, 3))

        try:
            answer = self.terms.upstream.send(call, service)
        except ModelError as error:
            finish(error)
            return Answer.refusal(502, "no_answer", str(error), retry=True)
        finally:
            with self._changed:
                if self._unanswered.get(call.caller) is call:
                    del self._unanswered[call.caller]
        if answer.events is not None:
            return replace(answer, events=_finishing_stream(answer, answer.events, finish))
        finish(answer)
        return answer

    def _note_outage(self, call: Call, error: ModelError) -> None:
        with self._changed:
            if call.is_inference:
                self._outages[call.caller] = type(error)(mask(str(error)))
                self.listener()

    def _book(self, call: Call, answer: Answer, seconds: float) -> None:
        """Price, count and record a call that the service has answered."""
        self._outages.pop(call.caller, None)
        cost = None
        if answer.tokens:
            answering_model = str(answer.body.get("model") or "")
            cost = meter.cost(answer.tokens, [answering_model, call.model], self.terms.prices)
        if cost:
            self.terms.spend(cost)
        self._count(call, answer, seconds, cost)
        if self.recording:
            self.recording.calls.append(Exchange.of(call, answer, seconds, cost))
            self.recording.api_version = self.recording.api_version or call.api_version
        self.listener()

    def _count(self, call: Call, answer: Answer, seconds: float, cost: float | None) -> None:
        """Add a call to the meter, if it was one that uses tokens."""
        if answer.status != 200 or call.method != "POST":
            return
        if not (call.is_inference or answer.tokens):
            return
        self.meter.add(call.role, call.model, answer.tokens, cost, seconds)
        cap = self.terms.max_tokens
        if cap and (self.meter.tokens or 0) > cap:
            self.out_of_tokens = True


def _finishing_stream(
    answer: Answer, events: Iterable[str], finish: Callable[[Answer | ModelError], None]
) -> Iterator[str]:
    """Yield a stream's events, and ``finish`` the call before the last, on which an agent acts."""
    seen: list[str] = []
    last: list[str] = []
    try:
        for event in events:
            seen.append(event)
            if is_last(event):
                last.append(event)
                break
            yield event
    except ModelError as error:
        finish(error)
        raise
    finish(replace(answer, events=seen))
    yield from last
