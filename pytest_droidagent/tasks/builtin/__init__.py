"""The built-in suite. It needs only adb, and suits the real apps as well as the simulated ones."""

from .contacts import (
    ContactsAddContact,
    ContactsDeleteContact,
    ContactsEditContact,
    ContactsNewContactDraft,
)
from .expense import (
    ExpenseAddMultiple,
    ExpenseAddSingle,
    ExpenseDeleteDuplicates,
    ExpenseDeleteMultiple,
    ExpenseDeleteSingle,
)
from .files import FilesCreateFolder, FilesDeleteFile, FilesMoveFile
from .markor import MarkorAddNoteHeader, MarkorChangeNoteContent, MarkorCreateFolder
from .system import (
    SystemBluetoothTurnOff,
    SystemBluetoothTurnOn,
    SystemWifiTurnOff,
    SystemWifiTurnOn,
)

__all__ = [
    "ContactsAddContact",
    "ContactsDeleteContact",
    "ContactsEditContact",
    "ContactsNewContactDraft",
    "ExpenseAddMultiple",
    "ExpenseAddSingle",
    "ExpenseDeleteDuplicates",
    "ExpenseDeleteMultiple",
    "ExpenseDeleteSingle",
    "FilesCreateFolder",
    "FilesDeleteFile",
    "FilesMoveFile",
    "MarkorAddNoteHeader",
    "MarkorChangeNoteContent",
    "MarkorCreateFolder",
    "SystemBluetoothTurnOff",
    "SystemBluetoothTurnOn",
    "SystemWifiTurnOff",
    "SystemWifiTurnOn",
]
