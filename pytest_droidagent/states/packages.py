"""The package that an app's name stands for."""

import re

from ..core.errors import UsageError
from ..devices.apps import package_of

#: The apps that LlamaTouch's tasks install and remove, by the names in its annotations.
_PACKAGES = {
    "authenticator, google authenticator": "com.google.android.apps.authenticator2",
    "booking, booking.com": "com.booking",
    "calculator": "com.google.android.calculator",
    "calendar": "com.google.android.calendar",
    "duolingo": "com.duolingo",
    "ebay": "com.ebay.mobile",
    "excel, microsoft excel": "com.microsoft.office.excel",
    "expedia": "com.expedia.bookings",
    "facebook": "com.facebook.katana",
    "firefox": "org.mozilla.firefox",
    "instagram": "com.instagram.android",
    "mcdonalds, mcdonald's": "com.mcdonalds.app",
    "microsoft authenticator": "com.azure.authenticator",
    "spotify": "com.spotify.music",
    "youtube kid, youtube kids": "com.google.android.apps.youtube.kids",
}
_BY_NAME = {name: package for names, package in _PACKAGES.items() for name in names.split(", ")}


def package_for(name: str) -> str:
    if package := _BY_NAME.get(re.sub(r"[\s_]+", " ", name.strip().lower())) or package_of(name):
        return package
    raise UsageError(f"no package is known for the app {name!r}. Give its package name.")
