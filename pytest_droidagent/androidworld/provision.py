"""android_world's one-time set-up of its apps."""

import logging
from collections.abc import Iterable
from typing import Any

from ..core.errors import HarnessError, UsageError, describe, did_you_mean
from ..devices.device import Device
from .loading import load
from .suite import environment


def apps(names: Iterable[str] = ()) -> dict[str, Any]:
    """The set-up of each of these apps; by default, of all."""
    known = {app.app_name: app for app in load("env.setup_device.setup")._APPS}
    wanted = [name.strip().lower() for name in names]
    for name in wanted:
        if name not in known:
            raise UsageError(f"android_world has no app {name!r}.{did_you_mean(name, known)}")
    return {name: known[name] for name in wanted or known}


class _Complaints(logging.Handler):
    """android_world only logs that it could not click through an app's first screens."""

    trouble: str | None = None

    def emit(self, record: logging.LogRecord) -> None:
        if (said := record.getMessage()).startswith("Failed to automatically setup"):
            self.trouble = said.partition("\n")[0]


def set_up(device: Device, app: Any) -> str | None:
    """Install an app, open it once and store its snapshot. Gives what went wrong, if anything."""
    env, logger = environment(device), logging.getLogger("absl")
    logger.addHandler(complaints := _Complaints())
    try:
        with env.watched():
            load("env.setup_device.setup").setup_apps(env, (app,))
    except HarnessError:
        raise
    except Exception as error:
        return describe(error)
    finally:
        logger.removeHandler(complaints)
    return complaints.trouble
