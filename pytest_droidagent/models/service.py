"""Where the model service is and the key to it, from the environment or ``.env``."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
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
AZURE_DEPLOYMENT = "AZURE_OPENAI_DEPLOYMENT_NAME"
OPENAI_KEY = "OPENAI_API_KEY"
AZURE_TOKEN = "AZURE_OPENAI_AD_TOKEN"
AZURE_API_KEY = "AZURE_OPENAI_API_KEY"
AZURE_KEY = (AZURE_TOKEN, AZURE_API_KEY)
KEYS = (OPENAI_KEY, *AZURE_KEY)
API_TYPE = "OPENAI_API_TYPE"
#: What an agent holds in place of a key. The proxy knows its agent by the address.
PLACEHOLDER_KEY = "droidagent-placeholder"
#: The variables whose values are masked: the keys of every vendor, and of any other service.
_KEY_NAME = re.compile(r"\w+_(?:API_KEY|AUTH_TOKEN|AD_TOKEN)")
#: Local servers take any key. To mask one such as "none" or "1" would garble stored text.
SHORTEST_SECRET = 12


def variables(*folders: Path) -> dict[str, str]:
    """Return the environment, over the first ``.env`` in these folders or else the current one.

    The keys among them are declared as secrets.
    """
    found = {}
    for source in (_read_dotenv(folders or [Path.cwd()]), os.environ):
        for name, value in source.items():
            if value and value.strip():  # CI sets a secret that it does not have to no text
                found[name] = value.strip()
    for name, value in found.items():
        if _KEY_NAME.fullmatch(name) and len(value) >= SHORTEST_SECRET:
            secrets.declare(value)
    return found


def _read_dotenv(folders: Sequence[Path]) -> Mapping[str, str | None]:
    from dotenv import dotenv_values

    for folder in folders:
        path = folder / ".env"
        if path.is_file():
            try:
                return dotenv_values(path, encoding="utf-8-sig")
            except (OSError, UnicodeError) as error:
                raise UsageError(f"cannot read {path} as UTF-8 text: {error}") from None
    return {}


@dataclass(frozen=True)
class Service:
    """Where a model service is, and its key. Only Azure OpenAI has an ``api_version``."""

    base_url: str
    key: str = field(repr=False)
    api_version: str | None = None
    #: On Azure, where calls go whatever model they name.
    deployment: str | None = None
    #: Whether the key travels as a bearer token, and not in the ``key_header``.
    bearer: bool = True
    key_header: str = "api-key"
    #: The start of a call's path that ``base_url`` stands for already.
    implied_prefix: str = ""

    @classmethod
    def find(cls, *folders: Path) -> Service:
        """Return the service that the environment, or a ``.env`` in these folders, names."""
        return cls.named_in(variables(*folders))

    @classmethod
    def named_in(cls, variables: Mapping[str, str]) -> Service:
        """Return the service that these variables name, or raise ``UsageError``.

        A base URL comes first, then an Azure endpoint, then OpenAI itself.
        """
        url = base_url_in(variables, BASE_URL)
        if url:
            advice = " A local server takes any value."
            return cls(url, require(variables, "model key", [OPENAI_KEY], advice))
        only_azure_key = first_set(variables, KEYS) in AZURE_KEY
        if only_azure_key or first_set(variables, AZURE_ENDPOINT):
            require(variables, "Azure endpoint", AZURE_ENDPOINT)
            require(variables, "Azure key", AZURE_KEY)
            advice = " For the v1 API, set OPENAI_BASE_URL to ENDPOINT/openai/v1."
            version = require(variables, "Azure API version", AZURE_VERSION, advice)
            return cls.on_azure(variables, version)
        return cls(OPENAI_URL, require(variables, "model key", [OPENAI_KEY]))

    @classmethod
    def on_azure(cls, variables: Mapping[str, str], api_version: str | None) -> Service:
        """Return Azure OpenAI at this version of its API. With none, that is the v1 API."""
        endpoint = require(variables, "Azure endpoint", AZURE_ENDPOINT)
        parts = urlsplit(_address(str(first_set(variables, AZURE_ENDPOINT)), endpoint))
        # The portal shows the address of a whole call, which gets pasted as the endpoint.
        root, _, _ = parts.path.partition("/openai")
        url = f"{parts.scheme}://{parts.netloc}{root}/openai"
        return cls(
            base_url=url if api_version else f"{url}/v1",
            key=require(variables, "Azure key", AZURE_KEY),
            api_version=api_version,
            deployment=variables.get(AZURE_DEPLOYMENT),
            bearer=AZURE_TOKEN in variables,
        )

    @property
    def host(self) -> str:
        """How messages name the service."""
        return urlsplit(self.base_url).netloc.rpartition("@")[2]

    @property
    def is_local(self) -> bool:
        """Whether it is on this machine, so that its calls must not go to ``HTTP_PROXY``."""
        return is_loopback(urlsplit(self.base_url).hostname or "")

    @property
    def headers(self) -> dict[str, str]:
        """The header that carries the key, if there is a key."""
        if not self.key:
            return {}
        if self.bearer:
            return {"Authorization": f"Bearer {self.key}"}
        return {self.key_header: self.key}

    def url(self, path: str, model: str = "") -> str:
        """Return the address of a call such as ``chat/completions``."""
        path = path.lstrip("/").removeprefix(self.implied_prefix)
        if not self.api_version:
            return f"{self.base_url}/{path}"
        deployment = self.deployment or model
        if deployment and not path.startswith("responses"):
            path = f"deployments/{quote(deployment, safe='')}/{path}"
        return f"{self.base_url}/{path}?{urlencode({'api-version': self.api_version})}"


def first_set(variables: Mapping[str, str], names: Sequence[str]) -> str | None:
    """Return the first of these names that is set."""
    return next((name for name in names if name in variables), None)


def base_url_in(variables: Mapping[str, str], names: Sequence[str]) -> str | None:
    """Return the address in the first of these names that is set, or raise ``UsageError``."""
    name = first_set(variables, names)
    return _address(name, variables[name]) if name else None


def require(variables: Mapping[str, str], what: str, names: Sequence[str], advice: str = "") -> str:
    """Return the value of the first of these names that is set, or raise ``UsageError``."""
    name = first_set(variables, names)
    if not name:
        either = " or ".join(reversed(names))
        raise UsageError(f"no {what}: set {either} in the environment or in .env.{advice}")
    value = variables[name]
    if not (value.isascii() and value.isprintable()):
        raise UsageError(f"{name} holds a line break or a character that is not ASCII")
    return value


def _address(name: str, text: str) -> str:
    """Return a variable's text as a base URL, or raise ``UsageError``."""
    try:
        parts = urlsplit(text)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:  # the text is not shown: a key may have been pasted in its place
        raise UsageError(f"{name} must be an address that starts with http:// or https://")
    return text.rstrip("/")
