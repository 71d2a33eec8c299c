"""Imports android_world, or says what to do about it."""

import atexit
import shutil
import sys
import tempfile
import warnings
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from ..core.errors import UsageError, describe

FAMILIES = ("android_world", "android", "information_retrieval", "miniwob", "miniwob_subset")
REMEDY = (
    "It is not on PyPI: install it into this environment as "
    "https://github.com/google-research/android_world describes, or use --droid-suite builtin."
)


def installed() -> bool:
    """Whether android_world can be imported. A mere checkout of that name has no origin."""
    spec = find_spec("android_world")
    return bool(spec and spec.origin)


def load(module: str) -> ModuleType:
    """One of android_world's modules, such as ``registry``."""
    if not installed():
        raise UsageError(f"android_world is not installed. {REMEDY}")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # its dependencies warn as they are imported
            _use_private_temp_folder()
            return import_module(f"android_world.{module}")
    except Exception as error:
        raise UsageError(
            f"android_world is installed, but cannot be imported ({describe(error)}). {REMEDY}"
        ) from error


@cache
def _use_private_temp_folder() -> None:
    """Give this process a temp folder of its own, as tasks write fixed names into it."""
    file_utils = import_module("android_world.utils.file_utils")
    folder = tempfile.mkdtemp(prefix="droidagent-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    vars(file_utils)["get_local_tmp_directory"] = lambda: folder
    # These two read the folder as they are imported, which the user's code may have done.
    generation = sys.modules.get("android_world.task_evals.utils.user_data_generation")
    if generation:
        vars(generation)["_TMP"] = folder
    controller = sys.modules.get("android_world.env.android_world_controller")
    if controller:
        vars(controller)["_TASK_PATH"] = f"{folder}/default.textproto"


def is_agent(agent: object) -> bool:
    """Whether this is an ``EnvironmentInteractingAgent``; without importing anything."""
    base = sys.modules.get("android_world.agents.base_agent")
    return base is not None and isinstance(agent, base.EnvironmentInteractingAgent)
