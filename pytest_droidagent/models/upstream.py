"""Sends a call on to the real service, with the real key."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import closing
from typing import Any
from urllib.parse import urlencode

from ..core.errors import ModelAccountError, ModelError, UsageError, describe
from . import service
from .calls import Answer, Call, split_events
from .dialects import dialect_of
from .service import PLACEHOLDER_KEY, Service

#: The agent's own client decides how long it waits; this only frees the proxy's thread.
_TIMEOUT = 600
#: Headers that are about one connection, and so are passed on in neither direction.
_OF_ONE_HOP = {"connection", "content-length", "keep-alive", "transfer-encoding", "upgrade"}
_CREDENTIALS = {"api-key", "authorization", "proxy-authorization"}
_NOT_SENT = _OF_ONE_HOP | _CREDENTIALS | {"accept-encoding", "expect", "host", "x-droid-role"}
_NOT_RETURNED = _OF_ONE_HOP | {"content-encoding", "date", "location", "server", "set-cookie"}


def service_for(call: Call, variables: Mapping[str, str]) -> Service:
    """Return the service that the agent would have called, or raise ``ModelAccountError``."""
    try:
        return dialect_of(call).service(call, variables)
    except UsageError as error:
        raise ModelAccountError(str(error)) from None


class Upstream:
    """The connections to real services. Threads may share it, and it opens them on first use."""

    def __init__(self) -> None:
        #: One for services on this machine, under ``True``, and one for all others.
        self._clients: dict[bool, Any] = {}

    def close(self) -> None:
        for client in self._clients.values():
            client.close()

    def prepare(self, to: Service) -> Any:
        """Return an HTTP client of the kind that ``openai`` uses, with its certificates."""
        import openai

        local = to.is_local
        if local not in self._clients:
            self._clients[local] = openai.DefaultHttpxClient(
                timeout=openai.Timeout(_TIMEOUT, connect=10),
                trust_env=not local,
                follow_redirects=False,  # the key goes to the service that it is for
            )
        return self._clients[local]

    def send(self, call: Call, to: Service) -> Answer:
        """Return the service's answer.

        Raises ``ModelError`` if there is none, as does a stream that breaks off.
        """
        asking_for_usage = dialect_of(call).asking_for_usage(call)
        if asking_for_usage:
            answer = self._send(call, asking_for_usage, to)
            if answer.status not in (400, 422):  # not every server knows the option
                return answer
        return self._send(call, call.data, to)

    def _send(self, call: Call, data: bytes, to: Service) -> Answer:
        url = to.url(call.path, dialect_of(call).model(call))
        if call.query:
            separator = "&" if "?" in url else "?"
            url += separator + urlencode(call.query)
        sent = {
            name: value
            for name, value in call.headers.items()
            if name not in _NOT_SENT and value != PLACEHOLDER_KEY
        }
        client = self.prepare(to)
        try:
            request = client.build_request(
                call.method, url, content=data, headers=sent | to.headers
            )
            response = client.send(request, stream=True)
        except Exception as error:  # its classes differ between versions of openai
            raise _no_answer(to, error) from None
        headers = {
            name: _without_key(value, to)
            for name, value in response.headers.items()
            if name not in _NOT_RETURNED
        }
        chunks = _chunks(response, to)
        if response.status_code == 200 and "event-stream" in headers.get("content-type", ""):
            events = (_without_key(event, to) for event in split_events(chunks))
            return Answer(200, headers=headers, events=events)
        # Latin-1 gives each byte back as it was, whatever the body's own encoding.
        body = _without_key(b"".join(chunks).decode("latin-1"), to).encode("latin-1")
        return Answer(response.status_code, body, headers)


def _chunks(response: Any, to: Service) -> Iterator[bytes]:
    with closing(response):
        try:
            yield from response.iter_bytes()
        except Exception as error:
            raise _no_answer(to, error) from None


def _without_key(text: str, to: Service) -> str:
    """Hide the key, which services quote when they refuse it. A short one is no secret."""
    return text.replace(to.key, "***") if len(to.key) >= service.SHORTEST_SECRET else text


def _no_answer(to: Service, error: Exception) -> ModelError:
    cause = _without_key(describe(error), to)
    return ModelError(f"the model service at {to.host} gave no whole answer: {cause}")
