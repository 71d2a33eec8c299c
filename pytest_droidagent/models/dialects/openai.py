"""OpenAI's Chat Completions, Responses and embeddings, also on Azure and on compatible servers."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from .. import service
from ..calls import Answer, Call, Tokens, count_in, object_at, objects_in, payload, text_of
from ..service import PLACEHOLDER_KEY, Service, first_set
from .base import Dialect, Purpose

#: LiteLLM's names for Azure's settings, and those of OpenAI's client.
_LITELLM_ENDPOINT = "AZURE_API_BASE"
_LITELLM_NAMES = {
    _LITELLM_ENDPOINT: service.AZURE_ENDPOINT[0],
    "AZURE_API_KEY": service.AZURE_API_KEY,
    "AZURE_AD_TOKEN": service.AZURE_TOKEN,
}
AZURE_ENDPOINTS = (*service.AZURE_ENDPOINT, _LITELLM_ENDPOINT)
#: What the plain client and the Azure clients put before a call's own path.
_PREFIX = re.compile(r"(?:v1/+)?(?P<azure>openai/+(?:v1/+|deployments/(?P<deployment>[^/]+)/+)?)?")
_PURPOSES: dict[str, Purpose] = {
    "chat/completions": "text",
    "responses": "text",
    "completions": "text",
    "embeddings": "embeddings",
}
_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")


class OpenAI(Dialect):
    name = "openai"
    url = service.OPENAI_URL
    addresses = (*service.BASE_URL, *AZURE_ENDPOINTS)
    keys = (*service.KEYS, "AZURE_API_KEY", "AZURE_AD_TOKEN")

    def variables(self, address: str, real: Mapping[str, str]) -> dict[str, str]:
        """Keys and Azure's variables are set only in place of real ones: agents choose by them."""
        values = dict.fromkeys(service.BASE_URL, f"{address}/v1")
        values |= {name: address for name in AZURE_ENDPOINTS if name in real}
        values |= {name: PLACEHOLDER_KEY for name in service.KEYS if name in real}
        settings = (*service.AZURE_VERSION, service.AZURE_DEPLOYMENT, "AZURE_API_VERSION")
        values |= {name: real[name] for name in settings if name in real}  # they may be from .env
        if first_set(real, service.AZURE_KEY) and service.OPENAI_KEY not in real:
            # The plain client reaches Azure too. The module-level one must be told which to be.
            values[service.OPENAI_KEY] = PLACEHOLDER_KEY
            values[service.API_TYPE] = real.get(service.API_TYPE, "azure")
        return values

    def normalised(self, call: Call) -> Call:
        prefix = _PREFIX.match(call.path)
        assert prefix  # each of its parts may be absent
        query = dict(call.query)
        api_version = query.pop("api-version", None)
        return replace(
            call,
            path=call.path[prefix.end() :],
            query=query,
            is_for_azure=bool(prefix["azure"] or api_version),
            api_version=api_version,
            deployment=unquote(prefix["deployment"] or "") or None,
        )

    def service(self, call: Call, real: Mapping[str, str]) -> Service:
        """The agent's own key serves only where none is set."""
        named = dict(real)
        own_key = call.headers.get("api-key") or call.bearer_token
        if call.is_for_azure and first_set(named, AZURE_ENDPOINTS):
            return _azure_service(call, own_key, named)
        if first_set(named, service.BASE_URL):
            named.setdefault(service.OPENAI_KEY, own_key or PLACEHOLDER_KEY)
        elif first_set(named, service.AZURE_ENDPOINT):
            if not first_set(named, service.AZURE_VERSION):
                return Service.on_azure(named, api_version=None)
        elif own_key not in ("", PLACEHOLDER_KEY) and not first_set(named, service.KEYS):
            named[service.OPENAI_KEY] = own_key
        return Service.named_in(named)

    def model(self, call: Call) -> str:
        return super().model(call) or call.deployment or ""

    def purpose(self, call: Call) -> Purpose | None:
        return _PURPOSES.get(call.path) if call.method == "POST" else None

    def is_last(self, event: str) -> bool:
        if re.search(r"^data: ?\[DONE\]", event, re.MULTILINE):
            return True
        return payload(event).get("type") in _LAST_EVENTS

    def asking_for_usage(self, call: Call) -> bytes | None:
        is_streamed = call.path.endswith("completions") and call.body.get("stream")
        options = object_at(call.body, "stream_options")
        if not is_streamed or options.get("include_usage"):
            return None
        body = call.body | {"stream_options": options | {"include_usage": True}}
        return json.dumps(body).encode()

    def is_usage_alone(self, event: str) -> bool:
        data = payload(event)
        return bool(data.get("usage")) and not data.get("choices")

    def tokens(self, answer: Answer) -> Tokens | None:
        usage = object_at(_with_usage(answer), "usage")
        read = count_in(usage, "prompt_tokens", "input_tokens")
        written = count_in(usage, "completion_tokens", "output_tokens")
        total = count_in(usage, "total_tokens")
        if read is None:
            return None
        if total is not None and total >= read:
            # Embeddings tell no output, and Gemini counts its thinking in the total alone.
            written = max(written or 0, total - read)
        if written is None:
            return None
        details = object_at(usage, "prompt_tokens_details")
        details = details or object_at(usage, "input_tokens_details")
        cached = min(count_in(details, "cached_tokens") or 0, read)
        cache_written = min(count_in(details, "cache_write_tokens") or 0, read - cached)
        return Tokens(read, written, cached, cache_written)

    def reply(self, answer: Answer) -> str:
        text = ""
        for data in _responses(answer):
            for choice in objects_in(data.get("choices"))[:1]:
                message = object_at(choice, "message") or object_at(choice, "delta")
                text += text_of([message], "content") or text_of([choice])
            for item in objects_in(data.get("output")):
                if item.get("type") == "message":
                    text += text_of(objects_in(item.get("content")))
        return text

    def answering_model(self, answer: Answer) -> str:
        return text_of([_with_usage(answer)], "model")


def _azure_service(call: Call, own_key: str, named: dict[str, str]) -> Service:
    """Return Azure, with the version and the deployment of the agent's own client."""
    for litellm_name, name in _LITELLM_NAMES.items():
        if litellm_name in named:
            named.setdefault(name, named[litellm_name])
    if call.deployment:
        named[service.AZURE_DEPLOYMENT] = call.deployment
    if own_key not in ("", PLACEHOLDER_KEY) and not first_set(named, service.AZURE_KEY):
        name = service.AZURE_API_KEY if "api-key" in call.headers else service.AZURE_TOKEN
        named[name] = own_key
    if call.api_version in ("v1", "preview") and not call.deployment:  # the v1 API's own versions
        return Service.on_azure(named, api_version=None)
    return Service.on_azure(named, call.api_version)


def _responses(answer: Answer) -> list[dict[str, Any]]:
    """Return an answer's objects, with the response in place of an event that holds one."""
    return [object_at(data, "response") or data for data in answer.objects]


def _with_usage(answer: Answer) -> dict[str, Any]:
    """Return the last of an answer's objects that tells the usage."""
    return next((data for data in reversed(_responses(answer)) if data.get("usage")), {})
