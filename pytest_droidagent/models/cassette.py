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
from .calls import Answer, Call
from .likeness import Likeness, readable, without_images

VERSION = 1
_Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class CassetteMiss(DroidError):
    """The agent asked what the cassette cannot answer. That fails its item."""


def path_of(folder: Path, key: Key) -> Path:
    def name(text: str) -> str:
        safe = re.sub(r"[^\w-]+", "-", text, flags=re.ASCII).strip("-")[:80]
        return safe if safe == text else f"{safe}-{hashlib.sha256(text.encode()).hexdigest()[:6]}"

    return folder / name(key.suite) / name(key.variant) / f"{name(key.task)}-{key.trial}.json"


def _request(call: Call) -> dict[str, Any]:
    """No header is kept, and so no key."""
    body = call.body or (f"<{len(call.data)} bytes>" if call.data else None)
    query = {"query": call.query} if call.query else {}
    request: dict[str, Any] = readable({"to": f"{call.method} {call.path}", **query, "body": body})
    return request


class Exchange(BaseModel):
    role: str
    request: dict[str, Any]
    status: int = Field(ge=200, lt=600)
    #: A JSON object, a stream's events, or text.
    response: dict[str, Any] | list[str] | str
    seconds: _Amount
    cost: _Amount | None

    @classmethod
    def of(cls, call: Call, answer: Answer, seconds: float, cost: float | None) -> Exchange:
        response: Any
        if answer.events is not None:
            response = [without_images(event) for event in answer.events]
        elif answer.body:
            response = json.loads(without_images(json.dumps(answer.body)))
        elif answer.headers.get("content-type", "text").startswith(("text", "application/json")):
            response = without_images(answer.data.decode(errors="replace"))
        else:
            response = f"<{len(answer.data)} bytes>"
        facts = {"role": call.role, "request": _request(call), "status": answer.status}
        return cls.model_validate(facts | {"response": response, "seconds": seconds, "cost": cost})

    @property
    def answer(self) -> Answer:
        if isinstance(self.response, list):
            return Answer(self.status, b"", {"content-type": "text/event-stream"}, self.response)
        if isinstance(self.response, dict):
            return Answer(self.status, json.dumps(self.response).encode())
        return Answer(self.status, self.response.encode(errors="replace"))


class Cassette(BaseModel):
    #: Set if the agent spoke Azure's dialect.
    api_version: str | None = None
    #: How the screens were seen. Prompts hold them, so a replay must see them in the same way.
    #: A cassette without the key is older than the resident server.
    observation: str = "adb"
    #: The agent's own time for each step of each of the item's episodes.
    step_seconds: list[list[_Amount]] = Field(default_factory=list)
    calls: list[Exchange]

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
        self.path, self._ignored = path, ignored
        self.cassette = Cassette.read(path) if path.exists() else Cassette(calls=[])
        self.unplayed = [(Likeness(call.request, ignored), call) for call in self.cassette.calls]

    def play(self, call: Call) -> Exchange:
        sent = Likeness(_request(call), self._ignored)
        for index, (recorded, _) in enumerate(self.unplayed):
            if sent.matches(recorded):
                return self.unplayed.pop(index)[1]
        raise CassetteMiss(
            f"cassette miss: {self._explain(call, sent)}\n"
            "If that is as it should be, record the item with --droid-record record."
        )

    def _explain(self, call: Call, sent: Likeness) -> str:
        if not self.path.exists():
            return f"the agent called a model, and there is no cassette {self.path}."
        total = len(self.cassette.calls)
        what = f"call {total - len(self.unplayed) + 1} ({call.role})"
        if not self.unplayed:
            return f"{what} is one more than the {total} in {self.path}."
        expected, _ = min(self.unplayed, key=lambda pair: pair[1].role != call.role)
        return f"{what} is not in {self.path}.\n{sent.difference(expected)}"
