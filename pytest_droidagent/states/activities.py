"""Compares an activity's name with the one in front, in any of the ways to write them."""

from ..core.screen import Screen
from .selecting import Unseen


def same_activity(wanted: str, screen: Screen) -> bool:
    """Whether the wanted activity is in front. Raises ``Unseen`` if the trace cannot tell.

    Whole names are compared, and either side may lack its package. A package alone stands for
    any of its activities.
    """
    wanted_package, _, wanted_name = wanted.rpartition("/")
    found_package, _, found_name = screen.activity.rpartition("/")

    packages = {found_package} if found_package else {node.package for node in screen.nodes}
    if wanted.removesuffix("/") in packages:
        return True
    if not found_name:
        raise Unseen("the trace does not record the activity")
    if wanted_package and found_package and wanted_package != found_package:
        return False

    package = wanted_package or found_package
    return _same_class(_in_full(wanted_name, package), _in_full(found_name, package))


def _in_full(name: str, package: str) -> str:
    """Expand ``.Main`` to ``com.app.Main``. With no package, it stays as it is."""
    return package + name if name.startswith(".") else name


def _same_class(wanted: str, found: str) -> bool:
    if found.startswith("."):
        return wanted.endswith(found)
    if wanted.startswith("."):
        return found.endswith(wanted)
    if "." not in wanted and found.endswith(f".{wanted}"):
        return True
    return wanted == found
