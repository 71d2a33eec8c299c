"""A call to a model service and its answer, as they pass through the proxy, in any dialect."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from .refusals import refuses_account

#: Any other refusal, such as of a prompt that is too long, is the agent's own doing.
_OUTAGES = (401, 402, 403, 404, 407, 408, 409, 429)


def _parsed(text: bytes | str) -> Any:
    """Return the data in a text, or ``None`` if it is not JSON."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def json_object(text: bytes | str) -> dict[str, Any]:
    """Return the JSON object in a text, or an empty one if it holds anything else."""
    return object_at(_parsed(text))


def object_at(data: Any, *keys: str) -> dict[str, Any]:
    """Return the object that these keys lead to in JSON data, or else an empty one."""
    for key in keys:
        data = object_at(data).get(key)
    return data if isinstance(data, dict) else {}


def objects_in(data: Any) -> list[dict[str, Any]]:
    """Return the objects in a JSON list. Anything but a list has none."""
    if not isinstance(data, list):
        return []
    return [item for item in data if isinstance(item, dict)]


def count_in(usage: dict[str, Any], *names: str) -> int | None:
    """Return the first of these counts that a service gave, and that can be a count."""
    for name in names:
        value = usage.get(name)
        if isinstance(value, int) and value >= 0:
            return value
    return None


def text_of(parts: Iterable[dict[str, Any]], key: str = "text") -> str:
    """Return the texts that these objects hold under a key, joined."""
    return "".join(part[key] for part in parts if isinstance(part.get(key), str))


@dataclass
class Call:
    """An agent's request."""

    method: str
    #: Such as ``chat/completions`` or ``v1/messages``.
    path: str
    data: bytes = b""
    role: str = "agent"
    query: dict[str, str] = field(default_factory=dict)
    #: With names in lower case.
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    #: The name of the API that it is in.
    dialect: str = "openai"
    #: Whether it was addressed to Azure, and with which version and deployment, if any.
    is_for_azure: bool = False
    api_version: str | None = None
    deployment: str | None = None

    @cached_property
    def body(self) -> dict[str, Any]:
        return json_object(self.data)

    @property
    def bearer_token(self) -> str:
        return self.headers.get("authorization", "").partition(" ")[2]


@dataclass
class Answer:
    """A response to an agent: the service's, a cassette's or our own refusal."""

    status: int
    data: bytes = b""
    headers: dict[str, str] = field(default_factory=lambda: {"content-type": "application/json"})
    #: A stream's server-sent events, in place of ``data``. They can be read as they arrive.
    events: Iterable[str] | None = None

    @classmethod
    def refusal(cls, status: int, code: str, message: str, *, retry: bool = False) -> Answer:
        """Return an error of our own, in a form that each vendor's clients read."""
        error = {"message": f"droidagent: {message}", "type": "droidagent", "code": code}
        answer = cls(status, json.dumps({"error": error}).encode())
        answer.headers["x-should-retry"] = str(retry).lower()
        return answer

    @cached_property
    def objects(self) -> list[dict[str, Any]]:
        """The JSON objects of a whole answer: its body, those in its list, or one for an event."""
        if self.events is not None:
            return [payload(event) for event in self.events]
        data = _parsed(self.data)
        return objects_in(data if isinstance(data, list) else [data])

    @property
    def _error(self) -> Any:
        errors = filter(None, map(error_in, self.objects))
        return next(errors, None)

    @property
    def refuses_account(self) -> bool:
        """Whether the service refuses the key or has no credit for it."""
        if self.status == 200:
            return refuses_account(self.status, str(self._error))
        return refuses_account(self.status, self.data.decode(errors="replace"))

    @property
    def outage(self) -> str | None:
        """What is wrong with the service, if this answer to an inference shows anything."""
        error = self._error
        if self.status == 200:
            broken = error or (self.events is None and not any(self.objects))
        else:
            is_about_the_call = 400 <= self.status < 500 and self.status not in _OUTAGES
            broken = self.refuses_account or not is_about_the_call
        if not broken:
            return None
        said = object_at(error).get("message") or error or self.data.decode(errors="replace")
        return f"answered {self.status}: {str(said)[:500]}"


@dataclass(frozen=True)
class Tokens:
    """What one call used. Thinking is a part of ``output``."""

    input: int
    output: int
    #: The parts of ``input`` that were read from the service's cache, and written to it.
    cached: int = 0
    cache_written: int = 0


def error_in(data: dict[str, Any]) -> Any:
    """Return the error that a body or an event reports, if any."""
    nested = data.get("error") or object_at(data, "response").get("error")
    if not nested and data.get("type") == "error":
        return data
    return nested


def split_events(chunks: Iterable[bytes]) -> Iterator[str]:
    """Yield the events of a stream, each as soon as it is whole."""
    rest = b""
    for chunk in chunks:
        *whole, rest = re.split(rb"\r?\n\r?\n", rest + chunk)
        yield from (event.decode(errors="replace") for event in whole if event)
    if rest.strip():
        yield rest.decode(errors="replace").rstrip("\r\n")


def payload(event: str) -> dict[str, Any]:
    """Return the JSON object in an event's ``data`` lines. Gemini sends an error without any."""
    lines = re.findall(r"^data:(.*)", event, re.MULTILINE)
    return json_object("\n".join(lines) or event)
