"""A call to a model service and its answer, as they pass through the proxy."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

_GENERATION = ("chat/completions", "responses", "completions")
#: The calls that an agent cannot do without. To ask for anything else in vain is no outage.
_INFERENCE = (*_GENERATION, "embeddings")
#: Any other refusal, such as of a prompt that is too long, is the agent's own doing.
_OUTAGES = (401, 402, 403, 404, 407, 408, 409, 429)
_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")


def json_object(text: bytes | str) -> dict[str, Any]:
    """Empty if the text holds anything else."""
    try:
        return _object(json.loads(text))
    except (ValueError, RecursionError):
        return {}


def _object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


@dataclass
class Call:
    method: str
    #: Such as ``chat/completions``, whichever service's dialect it came in.
    path: str
    data: bytes = b""
    role: str = "agent"
    query: dict[str, str] = field(default_factory=dict)
    #: With names in lower case.
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    #: Only in Azure's dialect.
    api_version: str | None = None
    deployment: str | None = None

    @cached_property
    def body(self) -> dict[str, Any]:
        return json_object(self.data)

    @property
    def model(self) -> str:
        return str(self.body.get("model") or self.deployment or "")

    @property
    def is_inference(self) -> bool:
        return self.method == "POST" and self.path in _INFERENCE

    @property
    def caller(self) -> str:
        """What a call shares with its retries, also those through another API."""
        return f"{self.role} {'text' if self.path in _GENERATION else self.path}"

    @property
    def omits_usage(self) -> bool:
        """Whether it asks for a stream that would not say what it used."""
        streamed = self.path.endswith("completions") and bool(self.body.get("stream"))
        return streamed and not _object(self.body.get("stream_options")).get("include_usage")

    def asking_for_usage(self) -> bytes:
        options = _object(self.body.get("stream_options")) | {"include_usage": True}
        return json.dumps(self.body | {"stream_options": options}).encode()


@dataclass
class Answer:
    status: int
    data: bytes = b""
    headers: dict[str, str] = field(default_factory=lambda: {"content-type": "application/json"})
    #: A stream's server-sent events, in place of ``data``. They can be read as they arrive.
    events: Iterable[str] | None = None

    @classmethod
    def refusal(cls, status: int, code: str, message: str, *, retry: bool = False) -> Answer:
        error = {"message": f"droidagent: {message}", "type": "droidagent", "code": code}
        answer = cls(status, json.dumps({"error": error}).encode())
        answer.headers["x-should-retry"] = str(retry).lower()
        return answer

    @cached_property
    def body(self) -> dict[str, Any]:
        """Of a whole stream: the last event that tells of usage or of an error."""
        if self.events is None:
            return json_object(self.data)
        told = (_object(data.get("response")) or data for data in map(payload, self.events))
        return [{}, *(d for d in told if d.get("usage") or _error(d))][-1]

    @property
    def outage(self) -> str | None:
        """What is wrong with the service, if this answer to an inference shows anything."""
        error = _error(self.body)
        said = _object(error).get("message") or error or self.data.decode(errors="replace")
        if self.status == 200:
            broken = error or (self.events is None and not self.body)
        else:
            broken = self.status in _OUTAGES or not 400 <= self.status < 500
        return f"answered {self.status}: {str(said)[:500]}" if broken else None

    @property
    def tokens(self) -> Tokens | None:
        """In the words of Chat Completions or of Responses; ``None`` if the service gave none."""
        usage = _object(self.body.get("usage"))
        read = usage.get("prompt_tokens", usage.get("input_tokens"))
        written = usage.get("completion_tokens", usage.get("output_tokens"))
        if written is None and usage.get("total_tokens") == read:  # as for embeddings
            written = 0
        if not (isinstance(read, int) and isinstance(written, int) and min(read, written) >= 0):
            return None
        details = usage.get("prompt_tokens_details") or usage.get("input_tokens_details")
        cached = _object(details).get("cached_tokens")
        return Tokens(read, written, max(0, min(cached, read)) if isinstance(cached, int) else 0)


@dataclass(frozen=True)
class Tokens:
    input: int
    output: int
    #: A part of ``input``.
    cached: int = 0


def _error(body: dict[str, Any]) -> Any:
    return body if body.get("type") == "error" else body.get("error")


def split_events(chunks: Iterable[bytes]) -> Iterator[str]:
    """The events of a stream, each as soon as it is whole."""
    rest = b""
    for chunk in chunks:
        *whole, rest = re.split(rb"\r?\n\r?\n", rest + chunk)
        yield from (event.decode(errors="replace") for event in whole if event)
    if rest.strip():
        yield rest.decode(errors="replace").rstrip("\r\n")


def payload(event: str) -> dict[str, Any]:
    return json_object("\n".join(re.findall(r"^data:(.*)", event, re.MULTILINE)))


def is_last(event: str) -> bool:
    """Whether a client reads no further: the stream is done, or has failed."""
    data, done = payload(event), re.search(r"^data: ?\[DONE\]", event, re.MULTILINE)
    return bool(done or _error(data)) or data.get("type") in _LAST_EVENTS


def is_usage_alone(event: str) -> bool:
    data = payload(event)
    return bool(data.get("usage")) and not data.get("choices")
