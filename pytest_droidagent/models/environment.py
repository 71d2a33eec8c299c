"""The variables that send an agent's model calls to the proxy."""

from collections.abc import Mapping

from . import service

#: What an agent holds in place of the key. The proxy knows its agent by the address.
PLACEHOLDER_KEY = "droidagent-placeholder"


def proxy_variables(
    address: str, real: Mapping[str, str], *, replaying: bool, api_version: str | None = None
) -> dict[str, str]:
    """Return the variables that lead an agent's client to ``address``, given the ``real`` ones.

    Keys and Azure's variables are set only in place of real ones, as agents choose by them.
    A replay needs no real ones; ``api_version`` says that it was recorded in Azure's dialect.
    """
    values = dict.fromkeys(service.BASE_URL, f"{address}/v1")
    values |= {name: address for name in service.AZURE_ENDPOINT if name in real}
    values |= {name: PLACEHOLDER_KEY for name in service.KEYS if name in real}
    settings = (*service.AZURE_VERSION, service.AZURE_DEPLOYMENT)  # these may be from .env
    values |= {name: real[name] for name in settings if name in real}
    if replaying or service.first_set(real, service.AZURE_KEY):
        values[service.OPENAI_KEY] = PLACEHOLDER_KEY
    if api_version:
        values |= dict.fromkeys(service.AZURE_ENDPOINT, address)
        values |= dict.fromkeys(service.AZURE_VERSION, api_version)
        values[service.AZURE_API_KEY] = PLACEHOLDER_KEY
    return values | _no_proxy_for_loopback(real)


def _no_proxy_for_loopback(real: Mapping[str, str]) -> dict[str, str]:
    """Return the variables that keep ``HTTP_PROXY`` from taking calls to the loopback address."""
    direct = real.get("no_proxy") or real.get("NO_PROXY")
    if direct == "*":
        return {}
    hosts = f"{direct},127.0.0.1" if direct else "127.0.0.1"
    return {"NO_PROXY": hosts, "no_proxy": hosts}
