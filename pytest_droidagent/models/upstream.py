"""Sends a call on to the real service, with the real key."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import closing
from typing import Any
from urllib.parse import urlencode

from ..core.errors import ModelError, UsageError, describe
from . import service
from .calls import Answer, Call, split_events
from .environment import PLACEHOLDER_KEY
from .service import Service

#: The agent's own client decides how long it waits; this only frees the proxy's thread.
_TIMEOUT = 600
_OF_ONE_HOP = {"connection", "content-length", "keep-alive", "transfer-encoding", "upgrade"}
_NOT_SENT = _OF_ONE_HOP | {"accept-encoding", "api-key", "authorization", "expect", "host"}
_NOT_SENT |= {"proxy-authorization", "x-droid-role"}
_NOT_RETURNED = _OF_ONE_HOP | {"content-encoding", "date", "location", "server", "set-cookie"}


def service_for(call: Call, variables: Mapping[str, str]) -> Service:
    """The service that the agent would have called. Its own key serves where we have none."""
    named = dict(variables)
    own = call.headers.get("api-key") or call.headers.get("authorization", "").partition(" ")[2]
    if call.api_version and any(name in named for name in service.AZURE_ENDPOINT):
        named = {name: value for name, value in named.items() if name not in service.BASE_URL}
        named[service.AZURE_VERSION[0]] = call.api_version
        if call.deployment:
            named["AZURE_OPENAI_DEPLOYMENT_NAME"] = call.deployment
        if own and not any(name in named for name in service.AZURE_KEY):
            named[service.AZURE_KEY["api-key" in call.headers]] = own
    elif any(name in named for name in service.BASE_URL):
        named.setdefault("OPENAI_API_KEY", own or PLACEHOLDER_KEY)
    elif own not in ("", PLACEHOLDER_KEY) and not any(name in named for name in service.KEYS):
        named["OPENAI_API_KEY"] = own
    try:
        return Service.named_in(named)
    except UsageError as error:
        raise ModelError(str(error)) from None


class Upstream:
    """Threads may share it. It imports nothing and opens nothing until it is first used."""

    def __init__(self) -> None:
        self._clients: dict[bool, Any] = {}

    def close(self) -> None:
        for client in self._clients.values():
            client.close()

    def prepare(self, to: Service) -> Any:
        """An HTTP client of the kind that ``openai`` uses, with its certificates and proxies."""
        import openai

        if (local := to.is_local) not in self._clients:
            self._clients[local] = openai.DefaultHttpxClient(
                timeout=openai.Timeout(_TIMEOUT, connect=10),
                trust_env=not local,
                follow_redirects=False,  # the key goes to the service that it is for
            )
        return self._clients[local]

    def send(self, call: Call, to: Service) -> Answer:
        """Raises ``ModelError`` with no answer, as does a stream that breaks off."""
        if call.omits_usage:
            answer = self._send(call, call.asking_for_usage(), to)
            if answer.status not in (400, 422):  # not every server knows the option
                return answer
        return self._send(call, call.data, to)

    def _send(self, call: Call, data: bytes, to: Service) -> Answer:
        url = to.url(call.path, call.model)
        if call.query:
            url += ("&" if "?" in url else "?") + urlencode(call.query)
        sent = {name: value for name, value in call.headers.items() if name not in _NOT_SENT}
        client = self.prepare(to)
        try:
            request = client.build_request(
                call.method, url, content=data, headers=sent | to.headers
            )
            response = client.send(request, stream=True)
        except Exception as error:  # its classes differ between versions of openai
            raise _silence(to, error) from None
        headers = {
            name: _without_key(value, to)
            for name, value in response.headers.items()
            if name not in _NOT_RETURNED
        }
        chunks = _chunks(response, to)
        if response.status_code == 200 and "event-stream" in headers.get("content-type", ""):
            events = (_without_key(event, to) for event in split_events(chunks))
            return Answer(200, headers=headers, events=events)
        body = _without_key(b"".join(chunks).decode("latin-1"), to).encode("latin-1")
        return Answer(response.status_code, body, headers)


def _chunks(response: Any, to: Service) -> Iterator[bytes]:
    with closing(response):
        try:
            yield from response.iter_bytes()
        except Exception as error:
            raise _silence(to, error) from None


def _without_key(text: str, to: Service) -> str:
    """Services quote a key that they refuse. A short one is no secret, and may be any word."""
    return text.replace(to.key, "***") if len(to.key) >= service.SHORTEST_SECRET else text


def _silence(to: Service, error: Exception) -> ModelError:
    cause = _without_key(describe(error), to)
    return ModelError(f"the model service at {to.host} gave no whole answer: {cause}")
