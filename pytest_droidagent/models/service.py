"""Where the model service is and the key to it, from the environment or ``.env``."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, urlencode, urlsplit

from ..core import secrets
from ..core.errors import UsageError
from ..core.network import is_loopback

DEFAULT_MODEL = "gpt-4o-mini"
OPENAI_URL = "https://api.openai.com/v1"
#: Each setting's spellings; the first that is set counts.
BASE_URL = ("OPENAI_BASE_URL", "OPENAI_API_BASE")
AZURE_ENDPOINT = ("AZURE_OPENAI_ENDPOINT", "AZURE_OPENAI_BASE")
AZURE_VERSION = ("OPENAI_API_VERSION", "AZURE_OPENAI_API_VERSION")
AZURE_KEY = ("AZURE_OPENAI_AD_TOKEN", "AZURE_OPENAI_API_KEY")
KEYS = ("OPENAI_API_KEY", *AZURE_KEY)
#: Local servers take any key. To mask one such as "none" or "1" would garble stored text.
SHORTEST_SECRET = 12


def variables(*folders: Path) -> dict[str, str]:
    """The environment, over the first ``.env`` in these folders or else the current one."""
    from dotenv import dotenv_values

    files = (folder / ".env" for folder in folders or (Path.cwd(),))
    path = next((file for file in files if file.is_file()), None)
    try:
        saved = dotenv_values(path, encoding="utf-8-sig") if path else {}
    except (OSError, UnicodeError) as error:
        raise UsageError(f"cannot read {path} as UTF-8 text: {error}") from None
    # CI sets a secret that it does not have to the empty string.
    pairs = (*saved.items(), *os.environ.items())
    found = {name: value.strip() for name, value in pairs if value and value.strip()}
    for name in KEYS:
        if len(found.get(name, "")) >= SHORTEST_SECRET:
            secrets.declare(found[name])
    return found


@dataclass(frozen=True)
class Service:
    """OpenAI, a compatible server, or with an ``api_version`` Azure OpenAI."""

    base_url: str
    key: str = field(repr=False)
    api_version: str | None = None
    #: On Azure, where calls go whatever model they name.
    deployment: str | None = None
    #: Whether the key travels as a bearer token, and not in Azure's ``api-key``.
    bearer: bool = True

    @classmethod
    def find(cls, *folders: Path) -> Service:
        return cls.named_in(variables(*folders))

    @classmethod
    def named_in(cls, variables: Mapping[str, str]) -> Service:
        """A base URL comes first, then an Azure endpoint, then OpenAI itself."""

        def first(*names: str) -> str | None:
            return next((name for name in names if name in variables), None)

        def needed(what: str, *names: str, advice: str = "") -> str:
            if not (name := first(*names)):
                either = " or ".join(reversed(names))
                raise UsageError(f"no {what}: set {either} in the environment or in .env.{advice}")
            if not (variables[name].isascii() and variables[name].isprintable()):
                raise UsageError(f"{name} holds a line break or a character that is not ASCII")
            return name

        source = first(*BASE_URL, *AZURE_ENDPOINT)
        url = _address(source, variables[source]) if source else OPENAI_URL
        if source in BASE_URL or not (source or (first(*AZURE_KEY) and not first(KEYS[0]))):
            advice = " A local server takes any value." if source else ""
            return cls(url, variables[needed("model key", "OPENAI_API_KEY", advice=advice)])
        needed("Azure endpoint", *AZURE_ENDPOINT)
        key = needed("Azure key", *AZURE_KEY)
        # The portal shows the address of a whole call, which gets pasted as the endpoint.
        parts = urlsplit(url)
        root = f"{parts.scheme}://{parts.netloc}{parts.path.partition('/openai')[0]}"
        return cls(
            f"{root}/openai",
            variables[key],
            variables[needed("Azure API version", *AZURE_VERSION)],
            variables.get("AZURE_OPENAI_DEPLOYMENT_NAME"),
            bearer=key == "AZURE_OPENAI_AD_TOKEN",
        )

    @property
    def host(self) -> str:
        """How messages name the service."""
        return urlsplit(self.base_url).netloc.rpartition("@")[2]

    @property
    def is_local(self) -> bool:
        """Then its calls must not go to ``HTTP_PROXY``."""
        return is_loopback(urlsplit(self.base_url).hostname or "")

    @property
    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.key}"} if self.bearer else {"api-key": self.key}

    def url(self, path: str, model: str = "") -> str:
        """The address of a call such as ``chat/completions``."""
        path = path.lstrip("/")
        if not self.api_version:
            return f"{self.base_url}/{path}"
        if (deployment := self.deployment or model) and not path.startswith("responses"):
            path = f"deployments/{quote(deployment, safe='')}/{path}"
        return f"{self.base_url}/{path}?{urlencode({'api-version': self.api_version})}"


def _address(name: str, text: str) -> str:
    try:
        parts = urlsplit(text)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:  # the text is not shown: a key may have been pasted in its place
        raise UsageError(f"{name} must be an address that starts with http:// or https://")
    return text.rstrip("/")
