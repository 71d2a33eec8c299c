"""android_world's one-time set-up of its apps."""

import logging
from typing import Any

from ..core.errors import HarnessError, describe
from ..devices.device import Device
from .loading import load
from .suite import environment


def apps() -> dict[str, Any]:
    """android_world's set-up of each app, by the app's name."""
    return {app.app_name: app for app in load("env.setup_device.setup")._APPS}


class _FailureLog(logging.Handler):
    """Notes that android_world could not click through an app's screens, which it only logs."""

    trouble: str | None = None

    def emit(self, record: logging.LogRecord) -> None:
        said = record.getMessage()
        if said.startswith("Failed to automatically setup"):
            self.trouble = said.partition("\n")[0]


def set_up(device: Device, name: str) -> str | None:
    """Install an app, open it once and store its snapshot. Gives what went wrong, if anything."""
    env = environment(device)
    logger = logging.getLogger("absl")
    failures = _FailureLog()
    logger.addHandler(failures)
    try:
        with env.watched():
            load("env.setup_device.setup").setup_apps(env, (apps()[name],))
    except HarnessError:
        raise
    except Exception as error:
        return describe(error)
    finally:
        logger.removeHandler(failures)
    return failures.trouble
