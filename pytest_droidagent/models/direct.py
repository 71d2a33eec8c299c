"""Stops this process from going round the proxy to a model service during a replay."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any
from urllib.parse import urlsplit

from .dialects import DIALECTS

#: What to tell of a connection to each host and port that is now barred.
_barred: dict[tuple[str, int], Callable[[str], object]] = {}


def service_addresses(real: Mapping[str, str]) -> set[tuple[str, int]]:
    """Return the host and port of each vendor, and of each service that the variables name."""
    urls = []
    for dialect in DIALECTS.values():
        urls.append(dialect.url)
        urls += [real[name] for name in dialect.addresses if name in real]
    addresses = set()
    for url in urls:
        with suppress(ValueError):  # nothing can be called at what is no address
            parts = urlsplit(url)
            usual_port = 443 if parts.scheme == "https" else 80
            addresses.add((parts.hostname or "", parts.port or usual_port))
    return addresses


@contextmanager
def barring(addresses: set[tuple[str, int]], tell: Callable[[str], object]) -> Iterator[None]:
    """Refuse new connections to these addresses in the block, and ``tell`` the host of each."""
    _watch_sockets()
    _barred.update(dict.fromkeys(addresses, tell))
    try:
        yield
    finally:
        _barred.clear()


@cache
def _watch_sockets() -> None:
    sys.addaudithook(_check_connection)  # a hook cannot be removed, so there is only ever one


def _check_connection(event: str, arguments: tuple[Any, ...]) -> None:
    if not _barred:
        return
    if event == "socket.getaddrinfo":
        host, port = arguments[:2]
    elif event == "socket.connect" and isinstance(arguments[1], tuple):
        host, port = arguments[1][:2]
    else:
        return
    if isinstance(host, bytes):
        host = host.decode(errors="replace")
    tell = _barred.get((host, port))
    if tell:
        tell(host)
        raise ConnectionRefusedError(f"droidagent: a replay makes no live call to {host}")
