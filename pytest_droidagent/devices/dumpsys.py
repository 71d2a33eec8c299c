"""Reads what ``dumpsys`` says about the window and the activity in front."""

import re

WINDOWS = "dumpsys window windows"
#: Prints the line that names the window which takes input.
FOCUS = "dumpsys window | grep mCurrentFocus"

_COMPONENT = r"([\w.]+/[\w.$]+)"
_RESUMED = re.compile(rf"(?:topResumedActivity=|ResumedActivity: )\S+ u\d+ {_COMPONENT}")
_FOCUS = re.compile(rf"mCurrentFocus=Window\{{\w+ u\d+ {_COMPONENT}\}}")
_WINDOW = re.compile(r"^ *Window #\d+ Window\{\w+ u\d+ (.*)\}:\s*$", re.MULTILINE)


def shown_windows(dump: str) -> list[tuple[str, str]]:
    """Return the title and details of each window on screen, from the top down."""
    parts = _WINDOW.split(dump)
    windows = zip(parts[1::2], parts[2::2], strict=True)
    return [(title, details) for title, details in windows if "Surface: shown=true" in details]


def foreground_activity(dump: str) -> str:
    """Return ``package/full.ClassName`` from ``dumpsys window`` or ``activity``, or else "".

    ``dumpsys window windows`` names the focus only up to API 28. After that, the activity in
    front owns the topmost window on screen that is titled with a component.
    """
    named = _RESUMED.search(dump) or _FOCUS.search(dump)
    if named:
        return full_component(named[1])
    titles = (title for title, _ in shown_windows(dump) if re.fullmatch(_COMPONENT, title))
    return full_component(next(titles, ""))


def is_secure(dump: str) -> bool:
    """Whether a window on screen has ``FLAG_SECURE``."""
    return any(re.search(r"\bfl=.*\bSECURE\b", details) for _, details in shown_windows(dump))


def shows_splash(dump: str) -> bool:
    """Whether the window that Android shows while an app starts is on screen."""
    return any(title.startswith("Splash Screen ") for title, _ in shown_windows(dump))


def focused_window(dump: str) -> str:
    """Return the title of the window that takes input, or "" if none does."""
    found = re.search(r"mCurrentFocus=Window\{\w+ u\d+ (.*)\}", dump)
    return found[1] if found else ""


def full_component(component: str) -> str:
    """Write ``package/.Name`` as ``package/package.Name``."""
    return component.replace("/.", f"/{component.partition('/')[0]}.")
