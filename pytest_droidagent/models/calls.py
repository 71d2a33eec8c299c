"""A call to a model service and its answer, as they pass through the proxy."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from .refusals import refuses_account

_GENERATION = ("chat/completions", "responses", "completions")
#: The calls that an agent cannot do without. To ask for anything else in vain is no outage.
_INFERENCE = (*_GENERATION, "embeddings")
#: Any other refusal, such as of a prompt that is too long, is the agent's own doing.
_OUTAGES = (401, 402, 403, 404, 407, 408, 409, 429)
_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")


def json_object(text: bytes | str) -> dict[str, Any]:
    """Return the JSON object in a text, or an empty one if it holds anything else."""
    try:
        return _as_dict(json.loads(text))
    except (ValueError, RecursionError):
        return {}


def _as_dict(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


@dataclass
class Call:
    """An agent's request."""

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
        """Whether it asks a model for text or embeddings."""
        return self.method == "POST" and self.path in _INFERENCE

    @property
    def caller(self) -> str:
        """A key that a call shares with its retries, also those through another API."""
        wanted = "text" if self.path in _GENERATION else self.path
        return f"{self.role} {wanted}"

    @property
    def omits_usage(self) -> bool:
        """Whether it asks for a stream that would not say what it used."""
        streamed = self.path.endswith("completions") and bool(self.body.get("stream"))
        return streamed and not _as_dict(self.body.get("stream_options")).get("include_usage")

    def asking_for_usage(self) -> bytes:
        """Return the body, changed so that its stream ends by saying what it used."""
        options = _as_dict(self.body.get("stream_options")) | {"include_usage": True}
        return json.dumps(self.body | {"stream_options": options}).encode()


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
        """Return an error of our own, in the form that OpenAI's clients read."""
        error = {"message": f"droidagent: {message}", "type": "droidagent", "code": code}
        answer = cls(status, json.dumps({"error": error}).encode())
        answer.headers["x-should-retry"] = str(retry).lower()
        return answer

    @cached_property
    def body(self) -> dict[str, Any]:
        """The JSON object; for a whole stream, its last event that tells of usage or an error."""
        if self.events is None:
            return json_object(self.data)
        body: dict[str, Any] = {}
        for event in self.events:
            data = payload(event)
            data = _as_dict(data.get("response")) or data  # the Responses API nests it
            if data.get("usage") or _error(data):
                body = data
        return body

    @property
    def refuses_account(self) -> bool:
        """Whether the service refuses the key or has no credit for it."""
        if self.status == 200:
            return refuses_account(self.status, str(_error(self.body)))
        return refuses_account(self.status, self.data.decode(errors="replace"))

    @property
    def outage(self) -> str | None:
        """What is wrong with the service, if this answer to an inference shows anything."""
        error = _error(self.body)
        if self.status == 200:
            broken = error or (self.events is None and not self.body)
        else:
            is_about_the_call = 400 <= self.status < 500 and self.status not in _OUTAGES
            broken = self.refuses_account or not is_about_the_call
        if not broken:
            return None
        said = _as_dict(error).get("message") or error or self.data.decode(errors="replace")
        return f"answered {self.status}: {str(said)[:500]}"

    @property
    def tokens(self) -> Tokens | None:
        """The usage, as Chat Completions or Responses tells it; ``None`` if it is not told."""
        usage = _as_dict(self.body.get("usage"))
        read = usage.get("prompt_tokens", usage.get("input_tokens"))
        written = usage.get("completion_tokens", usage.get("output_tokens"))
        if written is None and usage.get("total_tokens") == read:  # as for embeddings
            written = 0
        if not (isinstance(read, int) and isinstance(written, int) and min(read, written) >= 0):
            return None
        details = usage.get("prompt_tokens_details") or usage.get("input_tokens_details")
        cached = _as_dict(details).get("cached_tokens")
        if not isinstance(cached, int) or cached < 0:
            cached = 0
        return Tokens(read, written, min(cached, read))


@dataclass(frozen=True)
class Tokens:
    """What one call used."""

    input: int
    output: int
    #: A part of ``input``.
    cached: int = 0


def _error(body: dict[str, Any]) -> Any:
    """Return the error that a body or an event reports, if any."""
    return body if body.get("type") == "error" else body.get("error")


def split_events(chunks: Iterable[bytes]) -> Iterator[str]:
    """Yield the events of a stream, each as soon as it is whole."""
    rest = b""
    for chunk in chunks:
        *whole, rest = re.split(rb"\r?\n\r?\n", rest + chunk)
        yield from (event.decode(errors="replace") for event in whole if event)
    if rest.strip():
        yield rest.decode(errors="replace").rstrip("\r\n")


def payload(event: str) -> dict[str, Any]:
    """Return the JSON object in an event's ``data`` lines."""
    return json_object("\n".join(re.findall(r"^data:(.*)", event, re.MULTILINE)))


def is_last(event: str) -> bool:
    """Whether a client reads no further: the stream is done, or has failed."""
    if re.search(r"^data: ?\[DONE\]", event, re.MULTILINE):
        return True
    data = payload(event)
    return bool(_error(data)) or data.get("type") in _LAST_EVENTS


def is_usage_alone(event: str) -> bool:
    """Whether an event tells the usage and nothing else."""
    data = payload(event)
    return bool(data.get("usage")) and not data.get("choices")
