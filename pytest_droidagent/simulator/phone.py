"""One simulated phone, put together from its system, its apps and its programs."""

from .apps import APPS
from .apps.app import System
from .commands import COMMANDS
from .ui import draw, dump


class Phone(System):
    """A phone with all its apps. ``transition`` is how long its display lags behind an input."""

    def __init__(
        self, transition: float = 0, *, realistic: bool = False, time_scale: float | None = None
    ) -> None:
        super().__init__(APPS, realistic=realistic, time_scale=time_scale)
        self.windows.delay = transition
        #: This phone's own table, so that a test can make one command misbehave.
        self.commands = dict(COMMANDS)

    def settled_xml(self) -> bytes:
        """Return the dump of the screen as it will be at rest. It takes no time."""
        with self.lock:
            return dump.hierarchy(self.windows.settled_frame(), hints=not self.realistic)

    def settled_png(self) -> bytes:
        """Return the screenshot of the screen as it will be at rest. It takes no time."""
        with self.lock:
            return draw.screenshot(self.windows.settled_frame())
