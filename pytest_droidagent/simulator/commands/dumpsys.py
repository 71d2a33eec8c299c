"""``dumpsys``: of each service, the lines that adb's clients read."""

import json

from ..apps.app import System
from ..input_methods import InputMethods
from ..ui.view import HEIGHT, WIDTH
from .call import Call, Command, Failure, lines

_DISPLAY_ID = 4619827259835644672
_BATTERY = {
    "AC powered": "true",
    "USB powered": "false",
    "Wireless powered": "false",
    "status": 5,
    "health": 2,
    "present": "true",
    "level": 100,
    "scale": 100,
    "voltage": 5000,
    "temperature": 250,
    "technology": "Li-ion",
}


def dumpsys(call: Call) -> str:
    windows = call.phone.windows
    front = windows.frame().component
    window = f"Window{{1 u0 {front}}}"
    listing = f"  Window #0 {window}:\n      Surface: shown=true layer=0\n    isVisible=true\n"
    displays = f"  mCurrentFocus={window}\n    mCurrentRotation=ROTATION_0\n"
    frame = f"[0, 0, {WIDTH}, {HEIGHT}]"
    match call.args:
        case ["window", "windows"]:
            return f"WINDOW MANAGER WINDOWS (dumpsys window windows)\n{listing}"
        case ["window", *_]:
            return f"WINDOW MANAGER DISPLAY CONTENTS (dumpsys window displays)\n{displays}{listing}"
        case ["activity", "recents"]:
            return "ACTIVITY MANAGER RECENT TASKS (dumpsys activity recents)\n" + lines(
                f"  * Recent #{rank}: Task{{#{task.id} A={task.package}}}\n    id={task.id}"
                for rank, task in enumerate(reversed(windows.tasks))
            )
        case ["activity", "top"]:
            return lines(
                f"  ACTIVITY {task.pages[-1].component} {task.id:x} pid={2000 + task.id}"
                for task in windows.tasks
            )
        case ["activity", *_]:
            return (
                f"  topResumedActivity=ActivityRecord{{1 u0 {front}}} t{windows.tasks[-1].id}}}\n"
            )
        case ["input"]:
            return (
                "      SurfaceOrientation: 0\n  Viewport INTERNAL: displayId=0, orientation=0,"
                f" logicalFrame={frame}, physicalFrame={frame}, isActive=[1]\n"
            )
        case ["accessibility"]:
            return f"     Bound services:{{{_bound_services(call.phone)}}}\n"
        case ["input_method"]:
            selected = InputMethods(call.phone).selected
            shown = str(windows.keyboard_shown).lower()
            return f"  mCurMethodId={selected}\n  mInputShown={shown}\n"
        case ["SurfaceFlinger", "--display-id"]:
            return f'Display {_DISPLAY_ID} (HWC display 0): port=0 pnpId=GGL displayName="sim"\n'
        case ["simulator"]:
            return json.dumps(_ground_truth(call.phone)) + "\n"
        case ["power"]:
            return "  mWakefulness=Awake\n  mHoldingDisplaySuspendBlocker=true\n"
        case ["battery"]:
            state = (f"  {name}: {value}" for name, value in _BATTERY.items())
            return lines(["Current Battery Service state:", *state])
        case ["display"]:
            size = f"deviceWidth={WIDTH}, deviceHeight={HEIGHT}"
            return f"  DisplayViewport{{type=INTERNAL, valid=true, orientation=0, {size}}}\n"
    raise Failure(f"Can't find service: {''.join(call.args[:1])}", 0)


def _bound_services(phone: System) -> str:
    """List the enabled accessibility services, unless UiAutomation suppresses them."""
    if phone.automation.services_suppressed:
        return ""
    enabled = phone.setting("secure", "enabled_accessibility_services").split(":")
    packages = [service.partition("/")[0] for service in enabled if "/" in service]
    return ", ".join(f"Service[label={package}]" for package in packages)


def _ground_truth(phone: System) -> dict[str, object]:
    """Return what no real phone tells, for measurements from another process."""
    return {
        "counts": phone.counts,
        "phase": phone.windows.phase,
        "settles_at": phone.windows.settles_at,
        "transition_seconds": phone.windows.transition_seconds,
        "gesture_seconds": phone.windows.gesture_seconds,
        "late_writes": len(phone.late_writes),
        "automation_client": phone.automation.client,
    }


COMMANDS: dict[str, Command] = {"dumpsys": dumpsys}
