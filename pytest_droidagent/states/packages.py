"""The package that an app's name stands for."""

import re

from ..core.errors import UsageError
from ..devices.apps import package_of

#: The apps that LlamaTouch's tasks install and remove, by the names in its annotations.
_PACKAGES = {
    "authenticator": "com.google.android.apps.authenticator2",
    "booking": "com.booking",
    "booking.com": "com.booking",
    "calculator": "com.google.android.calculator",
    "calendar": "com.google.android.calendar",
    "duolingo": "com.duolingo",
    "ebay": "com.ebay.mobile",
    "excel": "com.microsoft.office.excel",
    "expedia": "com.expedia.bookings",
    "facebook": "com.facebook.katana",
    "firefox": "org.mozilla.firefox",
    "google authenticator": "com.google.android.apps.authenticator2",
    "instagram": "com.instagram.android",
    "mcdonald's": "com.mcdonalds.app",
    "mcdonalds": "com.mcdonalds.app",
    "microsoft authenticator": "com.azure.authenticator",
    "microsoft excel": "com.microsoft.office.excel",
    "spotify": "com.spotify.music",
    "youtube kid": "com.google.android.apps.youtube.kids",
    "youtube kids": "com.google.android.apps.youtube.kids",
}


def package_for(name: str) -> str:
    """Return the package of an app, given by its name or its package. Raises ``UsageError``."""
    plain_name = re.sub(r"[\s_]+", " ", name.strip().lower())
    package = _PACKAGES.get(plain_name) or package_of(name)
    if not package:
        raise UsageError(f"no package is known for the app {name!r}. Give its package name.")
    return package
