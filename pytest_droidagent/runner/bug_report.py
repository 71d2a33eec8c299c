"""The one file that ``droidagent doctor`` writes for a bug report, with private text taken out."""

import os
import platform
import re
import textwrap
from collections.abc import Iterable
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from ..core import secrets
from ..core.errors import UsageError
from ..core.files import write_bytes
from ..models import service
from .findings import Finding

_PACKAGES = (
    "pytest-droidagent",
    "pytest",
    "pytest-xdist",
    "adbutils",
    "uiautomator2",
    "grpcio",
    "android-env",
    "android-world",
    "openai",
)
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL", re.IGNORECASE)
#: A model service's address can name a company, or hold a password. Links to GitHub stay.
_URL = re.compile(r"https?://(?!github\.com/)\S+")


def declare_secrets() -> None:
    """Have every variable that is named like a secret masked, also those of ``.env``."""
    variables = dict(os.environ)
    with suppress(UsageError):  # what cannot be read cannot leak either
        variables = service.variables()
    for name, value in variables.items():
        if _SECRET_NAME.search(name) and len(value) >= service.SHORTEST_SECRET:
            secrets.declare(value)


def write(path: Path, findings: Iterable[Finding], private_names: Iterable[str]) -> None:
    """Write the versions and the findings. ``private_names`` are serials and hosts to hide."""
    lines = ["droidagent doctor", "", *_versions(), ""]
    for finding in findings:
        lines.append(str(finding))
        if finding.detail:
            lines.append(textwrap.indent(finding.detail.rstrip(), "        | "))
    text = _without_private_text("\n".join(lines), private_names)
    write_bytes(path, f"{text}\n".encode(errors="backslashreplace"))


def _versions() -> Iterable[str]:
    yield f"Python {platform.python_version()}, {platform.platform()}, {os.cpu_count()} cores"
    for package in _PACKAGES:
        try:
            yield f"{package} {version(package)}"
        except PackageNotFoundError:
            yield f"{package} is not installed"


def _without_private_text(text: str, private_names: Iterable[str]) -> str:
    text = _URL.sub("<address>", secrets.mask(text))
    for name in sorted(private_names, key=len, reverse=True):
        text = re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", "<private>", text)
    home = Path.home()
    if home.name:  # the root folder names nobody
        text = text.replace(str(home), "~")
    return text
