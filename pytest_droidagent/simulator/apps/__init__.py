"""The apps, one module each. None knows of any task."""

from .app import App
from .contacts import Contacts
from .contacts_provider import ContactsProvider
from .documents import Documents
from .expense import ProExpense
from .launcher import Launcher
from .markor import Markor
from .media import MediaProvider
from .settings import Settings

#: The home app comes first. A new app must start ``hidden``: users' cassettes and states hold the
#: home screen, the drawer and the list of packages as they are.
APPS: list[type[App]] = [
    Launcher,
    Contacts,
    ContactsProvider,
    Documents,
    Markor,
    MediaProvider,
    ProExpense,
    Settings,
]
