"""Values that must never reach stored text. They are declared once, for the whole process."""

import json
import shlex
from typing import Any
from urllib.parse import quote

MASK = "***"
_declared: set[str] = set()


def declare(value: str) -> None:
    """Have a value masked from now on, in each of the ways that it can come to be spelt."""
    value = value.strip()
    if not value:
        return
    in_traceback = repr(value)[1:-1]
    in_json = json.dumps(value)[1:-1]
    in_address = quote(value, safe="", errors="replace")
    in_command = _inside_shell_quotes(value)
    in_input_text = _inside_shell_quotes(value.replace(" ", "%s"))
    _declared.update([value, in_traceback, in_json, in_address, in_command, in_input_text])


def _inside_shell_quotes(text: str) -> str:
    # The leading space makes sure that there are quotes to take off.
    return shlex.quote(f" {text}").removeprefix("' ").removesuffix("'")


def mask(text: str) -> str:
    """Replace each declared value. The longest go first, since one may hold another."""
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
