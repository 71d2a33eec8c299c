"""Values that must never reach stored text. They are declared once, for the whole process."""

import json
import shlex
from typing import Any
from urllib.parse import quote

MASK = "***"
_declared: set[str] = set()


def declare(value: str) -> None:
    """Also as it is spelled in a traceback, JSON, an address and ``input text``."""
    if value := value.strip():
        typed = [shlex.quote(f" {text}")[2:-1] for text in (value, value.replace(" ", "%s"))]
        _declared.update([value, repr(value)[1:-1], json.dumps(value)[1:-1], *typed])
        _declared.add(quote(value, safe="", errors="replace"))


def any_declared() -> bool:
    return bool(_declared)


def mask(text: str) -> str:
    for secret in sorted(_declared, key=len, reverse=True):
        text = text.replace(secret, MASK)
    return text


def mask_data(data: Any) -> Any:
    """Mask the strings in JSON-like data, before quoting could change their spelling."""
    if isinstance(data, str):
        return mask(data)
    if isinstance(data, dict):
        return {key: mask_data(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [mask_data(value) for value in data]
    return data
