"""What becomes of one item's model calls: each is refused, replayed or sent on, and metered."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from ..core.errors import ModelError
from ..core.secrets import mask
from . import meter
from .calls import Answer, Call, is_last, is_usage_alone
from .cassette import Cassette, CassetteMiss, Exchange, Player
from .meter import Meter, Prices
from .proxy import stranger
from .upstream import Upstream, service_for

#: How long the end of a stream may take, once the agent has stopped.
_GRACE = 2.0


@dataclass(frozen=True)
class Terms:
    """What holds for every item of a run."""

    upstream: Upstream = field(default_factory=Upstream)
    max_tokens: int | None = None
    prices: Prices = field(default_factory=dict)
    #: Adds dollars to what the run has spent. It gives the reason if the run has to stop.
    spend: Callable[[float], str | None] = lambda dollars: None


class Account:
    def __init__(
        self,
        terms: Terms,
        variables: Mapping[str, str],
        player: Player | None = None,
        recording: Cassette | None = None,
    ) -> None:
        self.terms, self.player, self.recording = terms, player, recording
        #: The real ones, which name the service and its key.
        self.variables = variables
        self.meter = Meter()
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
        return next(iter(self._outages.values()), None)

    def reopen(self) -> None:
        """For an episode. The item's first also pays for what building its agent took."""
        with self._changed:
            if not self._open:
                self.meter, self.out_of_tokens, self._open = Meter(), False, True

    def close(self, *, cut_short: bool) -> Meter:
        """Serve no more, and give the episode's meter."""
        with self._changed:
            self._open = False
            self._changed.wait_for(lambda: self._in_flight <= len(self._unanswered), _GRACE)
            if not cut_short:  # so the agent itself gave up waiting
                for caller, call in self._unanswered.items():
                    silence = f"the model service did not answer a call to {call.path} in time"
                    self._outages.setdefault(caller, ModelError(silence))
            self.listener()
            self.listener = lambda: None
            used, self.meter = self.meter, Meter()
            return used

    def serve(self, call: Call) -> Answer:
        """Any thread may call this."""
        with self._changed:
            answer = self._refusal() or self._replay(call)
            self.listener()
        answer = answer or self._forward(call)
        if answer.events is not None and call.omits_usage:
            return replace(answer, events=(e for e in answer.events if not is_usage_alone(e)))
        return answer

    def _refusal(self) -> Answer | None:
        if not self._open:
            return stranger()
        if self.miss:
            return Answer.refusal(400, "cassette_miss", "an earlier call was not in the cassette")
        if (self.meter.tokens or 0) >= (cap := self.terms.max_tokens or float("inf")):
            self.out_of_tokens = True
            return Answer.refusal(400, "token_cap", f"the episode has used its {cap} tokens")
        if not self.player and (reason := self.terms.spend(0)):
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
        self._count(call, answer := exchange.answer, exchange.seconds, exchange.cost)
        return answer

    def _forward(self, call: Call) -> Answer:
        try:
            service = service_for(call, self.variables)
        except ModelError as error:
            self._fail(call, error)
            return Answer.refusal(401, "no_service", str(error))
        self.terms.upstream.prepare(service)
        caller, start = call.caller, time.monotonic()
        with self._changed:
            self._in_flight += 1
            self._unanswered[caller] = call

        def settle(outcome: Answer | ModelError) -> None:
            with self._changed:
                self._in_flight -= 1
                self._changed.notify_all()
                if isinstance(outcome, ModelError):
                    self._fail(call, outcome)
                elif call.is_inference and (outage := outcome.outage):
                    self._fail(call, ModelError(f"the model service at {service.host} {outage}"))
                else:
                    self._book(call, outcome, round(time.monotonic() - start, 3))

        try:
            answer = self.terms.upstream.send(call, service)
        except ModelError as error:
            settle(error)
            return Answer.refusal(502, "no_answer", str(error), retry=True)
        finally:
            with self._changed:
                if self._unanswered.get(caller) is call:
                    del self._unanswered[caller]
        if answer.events is not None:
            return replace(answer, events=_watched(answer, answer.events, settle))
        settle(answer)
        return answer

    def _fail(self, call: Call, error: ModelError) -> None:
        with self._changed:
            if call.is_inference:
                self._outages[call.caller] = ModelError(mask(str(error)))
                self.listener()

    def _book(self, call: Call, answer: Answer, seconds: float) -> None:
        self._outages.pop(call.caller, None)
        names = str(answer.body.get("model") or ""), call.model
        cost = meter.cost(tokens, names, self.terms.prices) if (tokens := answer.tokens) else None
        if cost:
            self.terms.spend(cost)
        self._count(call, answer, seconds, cost)
        if self.recording:
            self.recording.calls.append(Exchange.of(call, answer, seconds, cost))
            self.recording.api_version = self.recording.api_version or call.api_version
        self.listener()

    def _count(self, call: Call, answer: Answer, seconds: float, cost: float | None) -> None:
        if answer.status == 200 and call.method == "POST" and (call.is_inference or answer.tokens):
            self.meter.add(call.role, call.model, answer.tokens, cost, seconds)
            if (self.meter.tokens or 0) > (self.terms.max_tokens or float("inf")):
                self.out_of_tokens = True


def _watched(
    answer: Answer, events: Iterable[str], settle: Callable[[Answer | ModelError], None]
) -> Iterator[str]:
    """Pass a stream on. Its last event waits until the call is booked, as the agent acts on it."""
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
        settle(error)
        raise
    settle(replace(answer, events=seen))
    yield from last
