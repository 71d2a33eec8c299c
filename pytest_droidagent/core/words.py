"""Counts and names, as messages give them."""

from collections.abc import Iterable


def plural(count: int, noun: str) -> str:
    """Return a count with its noun: "1 step", "1,200 steps"."""
    if count == 1:
        return f"{count} {noun}"
    return f"{count:,} {noun}s"


def listed(names: Iterable[str], most: int = 8) -> str:
    """Join names with commas, each once. Those beyond ``most`` are only counted."""
    names = list(dict.fromkeys(names))
    text = ", ".join(names[:most])
    if len(names) > most:
        text += f" and {len(names) - most} more"
    return text
