"""What "Change view" offers, and the app's memory of the choice."""

import re

from ...ui.page import Context

#: The numbers are the real app's.
MONTHLY = 1
YEARLY = 2
EVENT_LIST = 3
WEEKLY = 4
DAILY = 5
MONTHLY_AND_DAILY = 7

NAMES = {
    DAILY: "Daily view",
    WEEKLY: "Weekly view",
    MONTHLY: "Monthly view",
    MONTHLY_AND_DAILY: "Monthly and daily view",
    YEARLY: "Yearly view",
    EVENT_LIST: "Simple event list",
}
#: Those that are not simulated.
MISSING = (WEEKLY, MONTHLY_AND_DAILY, YEARLY)

_PREFERENCES = "shared_prefs/Prefs.xml"


def read(app: Context) -> int:
    """Return the layout that was last chosen, or else the monthly one."""
    path = f"{app.data}/{_PREFERENCES}"
    stored = app.phone.files.read(path) if app.phone.files.get(path) else b""
    found = re.search(rb'name="view" value="(\d)"', stored)
    if found and int(found[1]) in (DAILY, EVENT_LIST):
        return int(found[1])
    return MONTHLY


def write(app: Context, layout: int) -> None:
    preferences = f'<map><int name="view" value="{layout}" /></map>'
    app.phone.files.write(f"{app.data}/{_PREFERENCES}", preferences.encode(), parents=True)
