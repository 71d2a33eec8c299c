"""UiAutomation: Android's one connection for reading the screen from the shell."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

ALREADY_REGISTERED = (
    "java.lang.IllegalStateException: UiAutomationService android.accessibilityservice"
    ".IAccessibilityServiceClient$Stub$Proxy@5deffd5already registered!"
)


class AlreadyRegistered(Exception):
    """Another client holds UiAutomation."""


class UiAutomation:
    """Admits one client at a time, and suppresses accessibility services meanwhile."""

    def __init__(self, service_return: float) -> None:
        #: The name of the program that holds it; empty if none does.
        self.client = ""
        self._service_return = service_return
        self._suppressing = False
        self._services_back_at = 0.0

    @property
    def services_suppressed(self) -> bool:
        return self._suppressing or time.monotonic() < self._services_back_at

    @contextmanager
    def held_by(self, client: str) -> Iterator[None]:
        """Hold the connection, or raise :class:`AlreadyRegistered`."""
        if self.client:
            raise AlreadyRegistered
        self.client = client
        self.suppress_services(True)
        try:
            yield
        finally:
            self.client = ""
            self.suppress_services(False)

    def suppress_services(self, suppress: bool) -> None:
        """Unbind the accessibility services, or let them come back, which takes a while."""
        if self._suppressing and not suppress:
            self._services_back_at = time.monotonic() + self._service_return
        self._suppressing = suppress
