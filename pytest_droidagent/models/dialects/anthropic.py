"""Anthropic's Messages API."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..calls import Answer, Call, Tokens, count_in, object_at, objects_in, payload, text_of
from ..service import PLACEHOLDER_KEY, Service, base_url_in
from .base import Dialect, Purpose

_API_KEY = "ANTHROPIC_API_KEY"
_TOKEN = "ANTHROPIC_AUTH_TOKEN"
_PURPOSES: dict[str, Purpose] = {"v1/messages": "text", "v1/messages/count_tokens": "counting"}


class Anthropic(Dialect):
    name = "anthropic"
    url = "https://api.anthropic.com"
    #: The second is LiteLLM's.
    addresses = ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_BASE")
    keys = (_API_KEY, _TOKEN)

    def variables(self, address: str, real: Mapping[str, str]) -> dict[str, str]:
        return dict.fromkeys(self.addresses, f"{address}/{self.name}")

    def service(self, call: Call, real: Mapping[str, str]) -> Service:
        url = base_url_in(real, self.addresses) or self.url
        url = url.removesuffix("/v1/messages")  # LiteLLM takes the address of the whole call too
        own_key = call.headers.get("x-api-key", "")
        has_token = call.bearer_token not in ("", PLACEHOLDER_KEY)
        has_key = own_key not in ("", PLACEHOLDER_KEY) or _API_KEY in real
        if has_token or not has_key:
            return Service(url, self._key(call.bearer_token, [_TOKEN], real))
        key = self._key(own_key, [_API_KEY], real)
        return Service(url, key, bearer=False, key_header="x-api-key")

    def purpose(self, call: Call) -> Purpose | None:
        return _PURPOSES.get(call.path) if call.method == "POST" else None

    def is_last(self, event: str) -> bool:
        return payload(event).get("type") == "message_stop"

    def tokens(self, answer: Answer) -> Tokens | None:
        usage: dict[str, Any] = {}
        for message in _messages(answer):  # a stream's later counts replace its earlier ones
            for name, count in object_at(message, "usage").items():
                if count is not None:
                    usage[name] = count
        uncached = count_in(usage, "input_tokens")
        output = count_in(usage, "output_tokens")
        if uncached is None or output is None:
            return None
        cached = count_in(usage, "cache_read_input_tokens") or 0
        cache_written = count_in(usage, "cache_creation_input_tokens") or 0
        return Tokens(uncached + cached + cache_written, output, cached, cache_written)

    def reply(self, answer: Answer) -> str:
        parts = []
        for message in _messages(answer):
            parts += objects_in(message.get("content"))
            parts.append(object_at(message, "delta"))
        return text_of(parts)

    def answering_model(self, answer: Answer) -> str:
        return text_of(_messages(answer)[:1], "model")


def _messages(answer: Answer) -> list[dict[str, Any]]:
    """Return an answer's objects, with the message in place of the event that starts a stream."""
    return [object_at(data, "message") or data for data in answer.objects]
