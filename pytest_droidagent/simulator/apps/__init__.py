"""The apps, one module each. None knows of any task."""

from .app import App
from .contacts import Contacts
from .contacts_provider import ContactsProvider
from .launcher import Launcher
from .settings import Settings

#: The home app comes first.
APPS: list[type[App]] = [Launcher, Contacts, ContactsProvider, Settings]
