"""The variables that hold keys, and those that send an agent's model calls to the proxy."""

from __future__ import annotations

import os
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Self

from ..core.environ import Override
from . import service
from .dialects import DIALECTS
from .dialects.openai import AZURE_ENDPOINTS
from .service import PLACEHOLDER_KEY

#: Every variable that holds a key to a service that the proxy understands.
KEYS = tuple(name for dialect in DIALECTS.values() for name in dialect.keys)
#: The settings that the ``openai`` module takes from the environment only once.
_MODULE_SETTINGS = {
    "azure_endpoint": service.AZURE_ENDPOINT[0],
    "api_version": service.AZURE_VERSION[0],
    "api_type": service.API_TYPE,
}


def account_names(real: Collection[str]) -> list[str]:
    """Return the names of the variables by which an agent can tell which services it may use."""
    return [name for name in (*KEYS, *AZURE_ENDPOINTS) if name in real]


def names_a_service(real: Collection[str]) -> bool:
    """Say whether these variables hold a key, or the address of a server that may need none."""
    addresses = [name for dialect in DIALECTS.values() for name in dialect.addresses]
    return any(name in real for name in (*KEYS, *addresses))


def proxy_variables(
    address: str,
    real: Mapping[str, str],
    *,
    replaying: bool,
    recorded_names: Collection[str] = (),
    api_version: str | None = None,
) -> dict[str, str]:
    """Return the variables that lead an agent's clients to ``address``, given the ``real`` ones.

    A replay leaves the agent no real key, and needs none: it sets the ``recorded_names`` as if
    they were there. ``api_version`` says that it was recorded in Azure's dialect.
    """
    known = dict(real)
    if replaying:
        known |= dict.fromkeys(account_names(real), PLACEHOLDER_KEY)
    for name in recorded_names:
        known.setdefault(name, PLACEHOLDER_KEY)
    if api_version:
        known |= dict.fromkeys((*service.AZURE_ENDPOINT, service.AZURE_API_KEY), PLACEHOLDER_KEY)
        known |= dict.fromkeys(service.AZURE_VERSION, api_version)
    # A key that its dialect does not replace stays, so that a fixed address keeps working.
    values = {name: known[name] for name in KEYS if name in known}
    for dialect in DIALECTS.values():
        values |= dialect.variables(address, known)
    return values | _no_proxy_for_loopback(real)


def _no_proxy_for_loopback(real: Mapping[str, str]) -> dict[str, str]:
    """Return the variables that keep ``HTTP_PROXY`` from taking calls to the loopback address."""
    direct = real.get("no_proxy") or real.get("NO_PROXY")
    if direct == "*":
        return {}
    hosts = f"{direct},127.0.0.1" if direct else "127.0.0.1"
    return {"NO_PROXY": hosts, "no_proxy": hosts}


class ClientEnvironment(Override):
    """Sets variables for a while, and makes ``openai``'s module-level client follow them."""

    def __enter__(self) -> Self:
        with _updating_module_client():
            return super().__enter__()

    def undo(self) -> None:
        with _updating_module_client():
            super().undo()


@contextmanager
def _updating_module_client() -> Iterator[None]:
    """Pass the block's changes to the environment on to the ``openai`` module.

    Its client, behind calls such as ``openai.chat.completions.create``, would otherwise keep the
    address of the first episode. A setting that the agent's code has made stays.
    """
    before = dict(os.environ)
    yield
    openai = sys.modules.get("openai")
    if openai is None:
        return
    settings = vars(openai)
    for setting, name in _MODULE_SETTINGS.items():
        if settings.get(setting) in (None, before.get(name)):
            settings[setting] = os.environ.get(name)
    settings["_client"] = None
