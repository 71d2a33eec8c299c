"""The apps, one module each. None knows of any task."""

from .app import App
from .broccoli import Broccoli
from .calendar import SimpleCalendar
from .contacts import Contacts
from .contacts_provider import ContactsProvider
from .documents import Documents
from .expense import ProExpense
from .launcher import Launcher
from .markor import Markor
from .media import MediaProvider
from .messenger import Messenger
from .settings import Settings
from .telephony import TelephonyProvider

#: The home app comes first. A new app must start ``hidden``: users' cassettes and states hold the
#: home screen, the drawer and the list of packages as they are.
APPS: list[type[App]] = [
    Launcher,
    Broccoli,
    Contacts,
    ContactsProvider,
    Documents,
    Markor,
    MediaProvider,
    Messenger,
    ProExpense,
    Settings,
    SimpleCalendar,
    TelephonyProvider,
]
