"""Values that must never reach stored text. They are declared once, for the whole process."""

from typing import Any

MASK = "***"
_declared: set[str] = set()


def declare(value: str) -> None:
    if value:
        _declared.add(value)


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
