"""Opens apps and finds the home screen, by asking Android which activity to start."""

import re
import shlex
from collections.abc import Callable

from ..core.errors import InvalidAction
from . import apps
from .link import Completed, DeviceCommandError

#: Runs a shell command on the device.
Run = Callable[[str], Completed]

_MAIN = "-a android.intent.action.MAIN"
_LAUNCHER = "-c android.intent.category.LAUNCHER"
_HOME = "-c android.intent.category.HOME"
_RESOLVE = "cmd package resolve-activity --brief"
_COMPONENT = re.compile(r"^\s*([\w.]+/[\w.$]+)\s*$", re.MULTILINE)
#: ``am start`` can exit 0 after an error, so its output is read too.
_FAILURE = re.compile(r"^(Error|Exception|Security exception).*|.*monkey aborted.*", re.MULTILINE)
#: Begins the failure of a command that says nothing about the app, as when a service is down.
_COMMAND_BROKE = "exit status"
_USUAL_HOME = re.compile(r"launcher|trebuchet|\.home", re.IGNORECASE)


def launch(run: Run, app: str) -> None:
    """Open an app by its name, its package or a component.

    To ask for what the device lacks is an ``InvalidAction``. If the device has the app and does not
    start it, that is a ``DeviceCommandError``.
    """
    address = apps.address_of(app)
    target = apps.resolve(app)
    if address:
        failure = _failure(run(f"am start -W -a android.intent.action.VIEW -d {address}"))
    elif target is None:
        raise InvalidAction(f"no app is known as {app!r}; a package name also works")
    elif "/" in target:
        failure = _failure(run(f"am start -W -n {shlex.quote(target)}"))
        if failure and "/" not in app:  # another version of the app may open another activity
            failure = _open_package(run, target.partition("/")[0])
    else:
        failure = _open_package(run, target)
    if failure and failure.startswith(_COMMAND_BROKE):
        raise DeviceCommandError(f"{app!r} could not be opened: {failure}")
    if failure:
        raise InvalidAction(f"{app!r} could not be opened: {failure}")


def _open_package(run: Run, package: str) -> str | None:
    """Start a package's launcher activity. If it has none, return a sentence that says so."""
    missing = f"{package} is not installed, or has no launcher activity"
    resolved = run(f"{_RESOLVE} {_MAIN} {_LAUNCHER} {package}").text
    if "No activity found" in resolved:
        return missing
    component = _COMPONENT.search(resolved)
    if component and component[1].startswith(f"{package}/"):
        reply = run(f"am start -W {_MAIN} {_LAUNCHER} -n {shlex.quote(component[1])}")
    else:
        # It has several, or Android is too old to tell. Without the last option, monkey refuses
        # to run on a device that has no hardware keys.
        reply = run(f"monkey -p {package} {_LAUNCHER} --pct-syskeys 0 1")
    failure = _failure(reply)
    if failure and "No activities found" in failure:
        return missing
    if failure:
        raise DeviceCommandError(f"{package} is installed, but did not start: {failure}")
    return None


def _failure(reply: Completed) -> str | None:
    """Return what went wrong with ``am start`` or ``monkey``, if anything did."""
    lines = [found[0].strip() for found in _FAILURE.finditer(reply.text)]
    if lines:
        return lines[-1]
    if reply.status:
        return f"{_COMMAND_BROKE} {reply.status}: {reply.text.strip()[-200:]}"
    return None


def is_home(run: Run, package: str) -> bool:
    """Whether a package shows the home screen. Android is asked only about an unusual name."""
    if _USUAL_HOME.search(package):
        return True
    home = _COMPONENT.search(run(f"{_RESOLVE} {_MAIN} {_HOME}").text)
    # Settings stands in for the home screen until the device has finished booting.
    if home is None or home[1].endswith("FallbackHome"):
        return False
    return home[1].startswith(f"{package}/")


def is_home_window(run: Run, title: str) -> bool:
    """Whether the window with this title is the home screen."""
    package, slash, _ = title.partition("/")
    return bool(slash) and is_home(run, package)
