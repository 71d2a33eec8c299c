"""The Gemini API's ``generateContent``, and the calls beside it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace

from ..calls import Answer, Call, Tokens, count_in, object_at, objects_in, text_of
from ..service import Service, base_url_in
from .base import Dialect, Purpose

_BASE_URL = "GOOGLE_GEMINI_BASE_URL"
#: LiteLLM's address, unlike the SDK's, includes the version of the API.
_VERSIONED_URL = "GEMINI_API_BASE"
_VERSION = "v1beta"
_KEY_HEADER = "x-goog-api-key"
_MODEL_CALL = re.compile(r"\w+/(?:models|tunedModels)/(?P<model>[^:]+):(?P<method>\w+)")
_PURPOSES: dict[str, Purpose] = {
    "generateContent": "text",
    "streamGenerateContent": "text",
    "embedContent": "embeddings",
    "batchEmbedContents": "embeddings",
    "countTokens": "counting",
}


class Gemini(Dialect):
    name = "gemini"
    url = "https://generativelanguage.googleapis.com"
    addresses = (_BASE_URL, _VERSIONED_URL)
    #: The last is android_world's.
    keys = ("GEMINI_API_KEY", "GOOGLE_API_KEY", "GCP_API_KEY")

    def variables(self, address: str, real: Mapping[str, str]) -> dict[str, str]:
        url = f"{address}/{self.name}"
        return {_BASE_URL: url, _VERSIONED_URL: f"{url}/{_VERSION}"}

    def normalised(self, call: Call) -> Call:
        """Move a key from the query, which is stored, to the headers, which are not."""
        if "key" not in call.query:
            return call
        query = dict(call.query)
        headers = {**call.headers, _KEY_HEADER: query.pop("key")}
        return replace(call, query=query, headers=headers)

    def service(self, call: Call, real: Mapping[str, str]) -> Service:
        url = base_url_in(real, self.addresses) or self.url
        own_key = call.headers.get(_KEY_HEADER, "")
        if call.bearer_token and not own_key:
            service = Service(url, self._key(call.bearer_token, self.keys, real))
        else:
            key = self._key(own_key, self.keys, real)
            service = Service(url, key, bearer=False, key_header=_KEY_HEADER)
        if _VERSIONED_URL in real and _BASE_URL not in real:
            return replace(service, implied_prefix=f"{_VERSION}/")
        return service

    def model(self, call: Call) -> str:
        found = _MODEL_CALL.fullmatch(call.path)
        return found["model"] if found else super().model(call)

    def purpose(self, call: Call) -> Purpose | None:
        if call.method != "POST":
            return None
        if call.path.partition("/")[2] == "interactions":
            return "text"
        found = _MODEL_CALL.fullmatch(call.path)
        return _PURPOSES.get(found["method"]) if found else None

    def tokens(self, answer: Answer) -> Tokens | None:
        for data in reversed(answer.objects):  # each chunk of a stream has the sum so far
            usage = object_at(data, "usageMetadata")
            usage = usage or object_at(data, "usage") or object_at(data, "interaction", "usage")
            # Each count has one name in generateContent, and another in the Interactions API.
            prompt = count_in(usage, "promptTokenCount", "total_input_tokens")
            if prompt is None:
                continue
            tools = count_in(usage, "toolUsePromptTokenCount", "total_tool_use_tokens") or 0
            written = count_in(usage, "candidatesTokenCount", "total_output_tokens") or 0
            thinking = count_in(usage, "thoughtsTokenCount", "total_thought_tokens") or 0
            cached = count_in(usage, "cachedContentTokenCount", "total_cached_tokens") or 0
            return Tokens(prompt + tools, written + thinking, min(cached, prompt))
        return None

    def reply(self, answer: Answer) -> str:
        parts = []
        for data in answer.objects:
            for candidate in objects_in(data.get("candidates"))[:1]:
                parts += objects_in(object_at(candidate, "content").get("parts"))
        return text_of(part for part in parts if not part.get("thought"))

    def answering_model(self, answer: Answer) -> str:
        return text_of(answer.objects[:1], "modelVersion")
