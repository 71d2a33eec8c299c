"""The one client through which this package calls models."""

from __future__ import annotations

import base64
import reprlib
import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import openai

from ..core.errors import ModelError
from ..core.secrets import mask
from .service import Service

#: Tells the metering proxy which part of an agent is calling.
ROLE_HEADER = "X-Droid-Role"
#: The SDK's own limit lets a silent server hold one call for half an hour.
TIMEOUT = 180.0
RETRIES = 3
#: The parameters that some models or servers reject, with the one to try instead.
_DISPENSABLE = {
    "temperature": None,
    "seed": None,
    "response_format": None,
    "max_completion_tokens": "max_tokens",
}


class Refused(ModelError):
    """The service works, but will not take this prompt: it is too long, or was ``filtered``."""

    def __init__(self, message: str, filtered: bool = False) -> None:
        super().__init__(message)
        self.filtered = filtered


@dataclass(frozen=True)
class Reply:
    """All that is kept of a response, whose request holds the key."""

    text: str
    input_tokens: int | None = None
    output_tokens: int | None = None


class Client:
    """Threads may share it. With no ``service``, its first call reads the environment."""

    def __init__(self, model: str, service: Service | None = None) -> None:
        self.model, self._given = model, service
        self._rejected: set[str] = set()

    @cached_property
    def service(self) -> Service:
        return self._given or Service.find()

    @cached_property
    def _sdk(self) -> openai.OpenAI:
        sdk = self._connect()
        weakref.finalize(self, sdk.close)  # nothing tells an agent that its episode is over
        return sdk

    def _connect(self) -> openai.OpenAI:
        service = self.service
        limits: dict[str, Any] = {"max_retries": RETRIES}
        limits["timeout"] = openai.Timeout(TIMEOUT, connect=10)
        if service.is_local:
            limits["http_client"] = openai.DefaultHttpxClient(trust_env=False)
        if not service.api_version:
            return openai.OpenAI(base_url=service.base_url, api_key=service.key, **limits)
        limits["azure_ad_token" if service.bearer else "api_key"] = service.key
        return openai.AzureOpenAI(
            azure_endpoint=service.base_url.removesuffix("/openai"),
            azure_deployment=service.deployment,
            api_version=service.api_version,
            **limits,
        )

    def close(self) -> None:
        if sdk := vars(self).pop("_sdk", None):
            sdk.close()

    def ask(
        self,
        role: str,
        prompt: str,
        images: Sequence[bytes] = (),
        *,
        system: str = "",
        schema: dict[str, Any] | None = None,
        temperature: float | None = None,
        seed: int | None = None,
        max_tokens: int | None = None,
    ) -> Reply:
        """One question, with PNG or JPEG images. A server may ignore ``schema``: check the text."""
        parts = [{"type": "text", "text": _sendable(prompt)}, *map(_image_part, images)]
        messages: list[Any] = [{"role": "system", "content": _sendable(system)}] if system else []
        messages.append({"role": "user", "content": parts if images else _sendable(prompt)})
        shape = schema and {"type": "json_schema", "json_schema": {"name": role, "schema": schema}}
        wishes = {"temperature": temperature, "seed": seed, "response_format": shape}
        wishes["max_completion_tokens"] = max_tokens
        return self._read(self._call(role, messages, wishes))

    def _call(self, role: str, messages: list[Any], wishes: dict[str, Any]) -> Any:
        while True:
            named = {_DISPENSABLE[n] if n in self._rejected else n: v for n, v in wishes.items()}
            sent: dict[str, Any] = {n: v for n, v in named.items() if n and v is not None}
            try:
                return self._sdk.chat.completions.create(
                    model=self.model, messages=messages, extra_headers={ROLE_HEADER: role}, **sent
                )
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                blamed = {name for name in _DISPENSABLE if name in sent and name in error.message}
                if not blamed:
                    raise self._trouble(error) from error
                self._rejected |= blamed
            except (openai.OpenAIError, ValueError) as error:  # the latter: JSON that was cut off
                raise self._trouble(error) from error

    def _trouble(self, error: Exception) -> ModelError:
        if not isinstance(error, openai.APIStatusError):
            return ModelError(self._about(f"gave no answer: {error.__cause__ or error}"))
        said = error.body.get("message") if isinstance(error.body, dict) else None
        message = self._about(f"answered {error.status_code}: {said or error.message}")
        if error.code in ("content_filter", "content_policy_violation", "invalid_prompt"):
            return Refused(message, filtered=True)
        if error.code == "context_length_exceeded" or error.type == "exceed_context_size_error":
            return Refused(message)
        return ModelError(message)

    def _about(self, what: str) -> str:
        return mask(f"the service for {self.model} at {self.service.host} {what}")[:1000]

    def _read(self, response: Any) -> Reply:
        """The SDK checks nothing: a gateway's page or an error can come with status 200."""
        try:
            message = response.choices[0].message
            text = message.content or message.refusal or ""
        except (AttributeError, IndexError, KeyError, TypeError):
            shown = reprlib.repr(mask(str(getattr(response, "error", response))))
            raise ModelError(self._about(f"sent no chat completion, but {shown}")) from None
        if isinstance(text, list):  # some compatible servers reply in parts
            text = "".join(part.get("text", "") for part in text if isinstance(part, dict))
        counts = (getattr(response.usage, f"{n}_tokens", None) for n in ("prompt", "completion"))
        return Reply(str(text), *counts)


def _sendable(text: str) -> str:
    """A model's own JSON can hold half a surrogate pair, which comes back in the next prompt."""
    return text.encode(errors="backslashreplace").decode()


def _image_part(data: bytes) -> dict[str, Any]:
    kind = "jpeg" if data.startswith(b"\xff\xd8") else "png"
    url = f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
    return {"type": "image_url", "image_url": {"url": url}}
