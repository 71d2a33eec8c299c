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
    """A model's text and its usage. The response is not kept, as its request holds the key."""

    text: str
    input_tokens: int | None = None
    output_tokens: int | None = None


class Client:
    """Asks one model questions. Threads may share it.

    With no ``service``, its first call reads the environment.
    """

    def __init__(self, model: str, service: Service | None = None) -> None:
        self.model = model
        self._given_service = service
        #: The parameters that the service has refused, and so are not sent again.
        self._rejected: set[str] = set()

    @cached_property
    def service(self) -> Service:
        return self._given_service or Service.find()

    @cached_property
    def _sdk(self) -> openai.OpenAI:
        sdk = self._connect()
        weakref.finalize(self, sdk.close)  # nothing tells an agent that its episode is over
        return sdk

    def _connect(self) -> openai.OpenAI:
        service = self.service
        options: dict[str, Any] = {
            "max_retries": RETRIES,
            "timeout": openai.Timeout(TIMEOUT, connect=10),
        }
        if service.is_local:
            options["http_client"] = openai.DefaultHttpxClient(trust_env=False)
        if not service.api_version:
            return openai.OpenAI(base_url=service.base_url, api_key=service.key, **options)
        options["azure_ad_token" if service.bearer else "api_key"] = service.key
        return openai.AzureOpenAI(
            azure_endpoint=service.base_url.removesuffix("/openai"),
            azure_deployment=service.deployment,
            api_version=service.api_version,
            **options,
        )

    def close(self) -> None:
        """Close the connection, if one was made."""
        sdk = vars(self).pop("_sdk", None)
        if sdk:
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
        """Ask one question, with PNG or JPEG images.

        A server may ignore ``schema``, so check the text of the reply.
        """
        parameters: dict[str, Any] = {
            "temperature": temperature,
            "seed": seed,
            "max_completion_tokens": max_tokens,
        }
        if schema:
            named_schema = {"name": role, "schema": schema}
            parameters["response_format"] = {"type": "json_schema", "json_schema": named_schema}
        return self._read(self._call(role, _messages(system, prompt, images), parameters))

    def _accepted(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """Return the parameters that are set, with those that were refused renamed or left out."""
        accepted = {}
        for name, value in parameters.items():
            accepted_name = _DISPENSABLE[name] if name in self._rejected else name
            if accepted_name and value is not None:
                accepted[accepted_name] = value
        return accepted

    def _call(self, role: str, messages: list[Any], parameters: dict[str, Any]) -> Any:
        """Return the service's response, asking again without each parameter that it refuses."""
        while True:
            sent = self._accepted(parameters)
            try:
                return self._sdk.chat.completions.create(
                    model=self.model, messages=messages, extra_headers={ROLE_HEADER: role}, **sent
                )
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                blamed = {name for name in _DISPENSABLE if name in sent and name in error.message}
                if not blamed:
                    raise self._model_error(error) from error
                self._rejected |= blamed
            except (openai.OpenAIError, ValueError) as error:  # the latter: JSON that was cut off
                raise self._model_error(error) from error

    def _model_error(self, error: Exception) -> ModelError:
        """Return our error for one of the SDK's."""
        if not isinstance(error, openai.APIStatusError):
            return ModelError(self._message(f"gave no answer: {error.__cause__ or error}"))
        said = error.body.get("message") if isinstance(error.body, dict) else None
        message = self._message(f"answered {error.status_code}: {said or error.message}")
        if error.code in ("content_filter", "content_policy_violation", "invalid_prompt"):
            return Refused(message, filtered=True)
        if error.code == "context_length_exceeded" or error.type == "exceed_context_size_error":
            return Refused(message)
        return ModelError(message)

    def _message(self, what: str) -> str:
        return mask(f"the service for {self.model} at {self.service.host} {what}")[:1000]

    def _read(self, response: Any) -> Reply:
        """Return the reply in a response.

        The SDK checks nothing, and a gateway's page or an error can come with status 200.
        """
        try:
            message = response.choices[0].message
            text = message.content or message.refusal or ""
        except (AttributeError, IndexError, KeyError, TypeError):
            shown = reprlib.repr(mask(str(getattr(response, "error", response))))
            raise ModelError(self._message(f"sent no chat completion, but {shown}")) from None
        if isinstance(text, list):  # some compatible servers reply in parts
            text = "".join(part.get("text", "") for part in text if isinstance(part, dict))
        return Reply(
            str(text),
            input_tokens=getattr(response.usage, "prompt_tokens", None),
            output_tokens=getattr(response.usage, "completion_tokens", None),
        )


def _messages(system: str, prompt: str, images: Sequence[bytes]) -> list[Any]:
    content: Any = _sendable(prompt)
    if images:
        content = [{"type": "text", "text": content}, *map(_image_part, images)]
    question = {"role": "user", "content": content}
    if system:
        return [{"role": "system", "content": _sendable(system)}, question]
    return [question]


def _sendable(text: str) -> str:
    """Escape any half of a surrogate pair, which a model's own JSON can bring into a prompt."""
    return text.encode(errors="backslashreplace").decode()


def _image_part(data: bytes) -> dict[str, Any]:
    kind = "jpeg" if data.startswith(b"\xff\xd8") else "png"
    url = f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
    return {"type": "image_url", "image_url": {"url": url}}
