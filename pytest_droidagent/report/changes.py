"""The former home of screen comparison, which is now in ``core``."""

from ..core.screen import encoded_screenshot as encoded

__all__ = ["encoded"]
