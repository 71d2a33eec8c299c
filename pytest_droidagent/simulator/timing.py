"""How long a phone takes over things: no time at all, or what real emulators are said to take."""

import math
import os
from dataclasses import astuple, dataclass

#: Lets tests scale a realistic phone that the plugin or another process starts.
_SCALE_VARIABLE = "_DROIDAGENT_SIM_TIME_SCALE"


@dataclass(frozen=True)
class Timing:
    """A phone's times, in seconds. The defaults are the plain phone's."""

    #: The length of a second, for gestures, ticking clocks and limits that a client sets.
    second: float = 1
    command: float = 0
    screencap: float = 0
    #: ``uiautomator dump`` starts up, waits until the screen has been quiet, and may give up.
    dump_start: float = 0
    dump_quiet: float = 0
    dump_limit: float = 0
    resident_start: float = 0
    resident_tree: float = 0
    #: From the end of a UiAutomation client until accessibility services work again.
    service_return: float = 0
    splash: float = 0
    transition: float = 0
    #: How long a text box loses keys after it gains the focus.
    lost_keys: float = 0
    #: The longest that a setting or a database waits to be stored.
    storage: float = 0


_PUBLISHED = Timing(
    command=0.04,
    screencap=0.5,
    dump_start=1,
    dump_quiet=1,
    dump_limit=10,
    resident_start=1.7,
    resident_tree=0.25,
    service_return=2.5,
    splash=1,
    transition=0.4,
    lost_keys=0.3,
    storage=2,
)


def realistic_timing(scale: float | None = None) -> Timing:
    """Return the realistic phone's times, each multiplied by ``scale``."""
    if scale is None:
        scale = float(os.environ.get(_SCALE_VARIABLE) or 1)
    if not 0 < scale < math.inf:
        raise ValueError(f"the time scale must be above 0, not {scale}")
    return Timing(*(seconds * scale for seconds in astuple(_PUBLISHED)))
