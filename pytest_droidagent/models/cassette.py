"""One item's model calls in a file, to be answered again with no service."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field

from ..core.episode import Key
from ..core.errors import DroidError, UsageError
from ..core.files import read_as, write_json
from .calls import Answer, Call, json_object
from .dialects import DIALECTS
from .matching import ComparableRequest, readable, without_images
from .service import AZURE_VERSION, OPENAI_KEY
from .times import TimeRule

VERSION = 1
_Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class CassetteMiss(DroidError):
    """The agent asked what the cassette cannot answer. That fails its item."""


def path_of(folder: Path, key: Key) -> Path:
    """Return the file of an item's cassette."""
    name = f"{_file_name(key.task)}-{key.trial}.json"
    return folder / _file_name(key.suite) / _file_name(key.variant) / name


def _file_name(text: str) -> str:
    """Return a safe name for a text. It ends with a digest if the text had to be changed."""
    safe = re.sub(r"[^\w-]+", "-", text, flags=re.ASCII).strip("-")[:80]
    if safe == text:
        return safe
    return f"{safe}-{hashlib.sha256(text.encode()).hexdigest()[:6]}"


def _stored_request(call: Call) -> dict[str, Any]:
    """Return a request as a cassette holds it. No header is kept, and so no key."""
    request: dict[str, Any] = {"to": f"{call.method} {call.path}"}
    if call.query:
        request["query"] = call.query
    if call.body:
        request["body"] = call.body
    elif call.data:
        request["body"] = f"<{len(call.data)} bytes>"
    else:
        request["body"] = None
    return {key: readable(value) for key, value in request.items()}


def _stored_response(answer: Answer) -> Any:
    """Return a response as a cassette holds it, with no image and nothing else that is binary."""
    if answer.events is not None:
        return [without_images(event) for event in answer.events]
    body = json_object(answer.data)
    if body:
        return json.loads(without_images(json.dumps(body)))
    if answer.headers.get("content-type", "text").startswith(("text", "application/json")):
        return without_images(answer.data.decode(errors="replace"))
    return f"<{len(answer.data)} bytes>"


class Exchange(BaseModel):
    """A recorded call and its answer."""

    role: str
    request: dict[str, Any]
    status: int = Field(ge=200, lt=600)
    #: A JSON object, a stream's events, or text.
    response: dict[str, Any] | list[str] | str
    seconds: _Amount
    cost: _Amount | None

    @classmethod
    def of(cls, call: Call, answer: Answer, seconds: float, cost: float | None) -> Exchange:
        return cls(
            role=call.role,
            request=_stored_request(call),
            status=answer.status,
            response=_stored_response(answer),
            seconds=seconds,
            cost=cost,
        )

    @property
    def answer(self) -> Answer:
        if isinstance(self.response, list):
            return Answer(self.status, b"", {"content-type": "text/event-stream"}, self.response)
        if isinstance(self.response, dict):
            return Answer(self.status, json.dumps(self.response).encode())
        return Answer(self.status, self.response.encode(errors="replace"))


class Cassette(BaseModel):
    """The content of a cassette's file."""

    #: Set if the agent spoke Azure's dialect.
    api_version: str | None = None
    #: The names of the keys and Azure endpoints that were set. A replay sets the same.
    variables: list[str] | None = None
    #: How the screens were seen. Prompts hold them, so a replay must see them in the same way.
    #: A cassette without the key is older than the resident server.
    observation: str = "adb"
    #: Whether a time on a screen must stay the same, unless a clock shows it. A cassette without
    #: the key was recorded when any time could differ, and may hold some that have moved on since.
    compares_screen_times: bool = False
    #: The agent's own time for each step of each of the item's episodes.
    step_seconds: list[list[_Amount]] = Field(default_factory=list)
    calls: list[Exchange]

    @property
    def names_to_set(self) -> Sequence[str]:
        """The variables that the agent must find in a replay, to make the calls that it made."""
        if self.api_version:
            return [*(self.variables or ()), *AZURE_VERSION]
        if self.variables is not None:
            return self.variables
        if not self.calls:  # whichever client the agent has, its first call is to be a miss
            return [dialect.keys[0] for dialect in DIALECTS.values()]
        return [OPENAI_KEY]  # a cassette without the names is older than the other dialects

    @classmethod
    def read(cls, path: Path) -> Cassette:
        try:
            return read_as(cls, path, "cassette", VERSION)
        except UsageError as error:
            raise UsageError(f"{error}\n--droid-record record makes the cassette anew.") from None

    def write(self, path: Path, key: Key) -> None:
        write_json(path, "cassette", VERSION, key._asdict() | self.model_dump())


class Player:
    """Gives each recorded answer once. Calls made side by side may come in another order."""

    def __init__(self, path: Path, ignored: Sequence[re.Pattern[str]] = ()) -> None:
        self.path = path
        self._load(Cassette.read(path) if path.exists() else Cassette(calls=[]), ignored)

    def _load(self, cassette: Cassette, ignored: Sequence[re.Pattern[str]]) -> None:
        self.cassette = cassette
        self._ignored = ignored
        #: Says which times of a request may change. It is set as each episode begins.
        self.is_clock: TimeRule = lambda change: True
        self.unplayed = [
            (ComparableRequest(exchange.request, ignored), exchange) for exchange in cassette.calls
        ]

    def play(self, call: Call) -> Exchange:
        """Return the first unplayed exchange that asked the same, or raise ``CassetteMiss``."""
        sent = ComparableRequest(self._request_of(call), self._ignored)
        for index, (recorded, exchange) in enumerate(self.unplayed):
            if sent.matches(recorded, self.is_clock):
                del self.unplayed[index]
                return exchange
        raise self._miss(call, sent)

    def _request_of(self, call: Call) -> dict[str, Any]:
        """Return a call's request in the form of the recorded ones."""
        return _stored_request(call)

    def _miss(self, call: Call, sent: ComparableRequest) -> CassetteMiss:
        if self.path.exists():
            cause = self._explain(call, sent, str(self.path))
        else:
            cause = f"the agent called a model, and there is no cassette {self.path}."
        return CassetteMiss(
            f"cassette miss: {cause}\n"
            "If that is as it should be, record the item with --droid-record record. "
            "--droid-record update pays only for the calls that miss."
        )

    def _explain(self, call: Call, sent: ComparableRequest, source: str) -> str:
        """Say why a call has no answer, and how it differs from its role's next recorded one."""
        total = len(self.cassette.calls)
        what = f"call {total - len(self.unplayed) + 1} ({call.role})"
        if not self.unplayed:
            return f"{what} is one more than the {total} in {source}."
        of_role = [pair for pair in self.unplayed if pair[1].role == call.role]
        expected, _ = (of_role or self.unplayed)[0]
        return f"{what} is not in {source}.\n{sent.difference(expected, self.is_clock)}"
