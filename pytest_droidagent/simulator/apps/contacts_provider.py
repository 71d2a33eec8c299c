"""The address book, which is a package of its own."""

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass

from ..files import FileSystem
from ..late_writes import AppFiles
from ..state import PhoneState
from .app import App, Row

#: ``ContactsContract``'s numbers for the kinds of phone.
PHONE_TYPES = {"Mobile": 2, "Work": 3, "Home": 1, "Main": 12, "Other": 7}
_PACKAGE = "com.android.providers.contacts"
_FILE = f"/data/data/{_PACKAGE}/databases/contacts.json"
_ADDRESS = "content://com.android.contacts/"
_KIND = "vnd.android.cursor.item/"
#: The kinds of data row that hold one value, and the attribute for each.
_DETAILS = {"phone_v2": "phone", "email_v2": "email", "organization": "company"}


@dataclass
class Contact:
    id: int = 0
    first: str = ""
    last: str = ""
    company: str = ""
    phone: str = ""
    phone_label: str = "Mobile"
    email: str = ""

    @property
    def name(self) -> str:
        return f"{self.first} {self.last}".strip() or self.company or self.phone or self.email


class AddressBook:
    """The contacts, in a file of the provider's."""

    def __init__(self, phone: PhoneState) -> None:
        self._phone = phone

    def all(self) -> list[Contact]:
        """Return the contacts as the app shows them."""
        return self._read(self._phone.app_files)

    def stored(self) -> list[Contact]:
        """Return the contacts without the changes that are still on their way to storage."""
        return self._read(self._phone.files)

    def save(self, contact: Contact) -> None:
        """Replace the contact that has this id. One with no id is added, and gets the next."""
        others = [other for other in self.all() if other.id != contact.id]
        if not contact.id:
            contact.id = 1 + max((other.id for other in others), default=0)
        self.replace_all([*others, contact])

    def remove(self, contact: Contact) -> None:
        self.replace_all([other for other in self.all() if other.id != contact.id])

    def replace_all(self, contacts: list[Contact]) -> None:
        if not self._phone.files.get(_FILE):
            self._phone.files.write(_FILE, b"[]", parents=True)
        rows = [asdict(contact) for contact in sorted(contacts, key=lambda contact: contact.id)]
        self._phone.app_files.write(_FILE, json.dumps(rows).encode())

    @staticmethod
    def _read(files: FileSystem | AppFiles) -> list[Contact]:
        node = files.get(_FILE)
        if node is None or not node.data:
            return []
        return [Contact(**row) for row in json.loads(files.read(_FILE))]


class ContactsProvider(App):
    """Serves the address book to the ``content`` command, whose changes are stored at once."""

    package = _PACKAGE

    @property
    def book(self) -> AddressBook:
        return AddressBook(self.phone)

    def query(self, uri: str) -> list[Row] | None:
        contacts = self.book.stored()
        data = [row for contact in contacts for row in _data(contact)]
        match uri.removeprefix(_ADDRESS):
            case "contacts" | "raw_contacts":
                return [_summary(contact) for contact in contacts]
            case "data":
                return data
            case "data/phones":
                return [row for row in data if row["mimetype"] == f"{_KIND}phone_v2"]
            case "content://contacts/phones":
                return [_phone_row(contact) for contact in contacts if contact.phone]
        return None

    def insert(self, uri: str, values: Row) -> int | None:
        if uri == f"{_ADDRESS}raw_contacts":
            contact = Contact()
        elif uri == f"{_ADDRESS}data":
            contact = self._raw_contact(str(values.get("raw_contact_id")))
            _add_data(contact, values)
        else:
            return None
        self.book.save(contact)
        self.phone.late_writes.flush()
        return contact.id

    def delete(self, uri: str, matches: Callable[[Row], bool]) -> int | None:
        if uri != f"{_ADDRESS}raw_contacts":
            return None
        contacts = self.book.all()
        kept = [contact for contact in contacts if not matches(_summary(contact))]
        self.book.replace_all(kept)
        self.phone.late_writes.flush()
        return len(contacts) - len(kept)

    def _raw_contact(self, id: str) -> Contact:
        for contact in self.book.all():
            if str(contact.id) == id:
                return contact
        raise ValueError(f"no raw contact {id}")


def _add_data(contact: Contact, values: Row) -> None:
    """Put a row of ``ContactsContract.Data`` into the contact."""
    data1, data2, data3 = (str(values.get(f"data{n}") or "") for n in (1, 2, 3))
    kind = str(values.get("mimetype")).removeprefix(_KIND)
    if kind == "name" and (data2 or data3):
        contact.first = data2
        contact.last = data3
    elif kind == "name":
        contact.first, _, contact.last = data1.partition(" ")
    elif kind in _DETAILS:
        setattr(contact, _DETAILS[kind], data1)
    else:
        raise ValueError(f"this phone keeps no {kind}")
    if kind == "phone_v2":
        labels = {str(number): label for label, number in PHONE_TYPES.items()}
        contact.phone_label = labels.get(data2, "Other")


def _phone_row(contact: Contact) -> Row:
    return {**_summary(contact), "number": contact.phone, "type": PHONE_TYPES[contact.phone_label]}


def _summary(contact: Contact) -> Row:
    return {"_id": contact.id, "display_name": contact.name or None}


def _data(contact: Contact) -> Iterator[Row]:
    """Yield the contact as rows of ``ContactsContract.Data``."""
    name = f"{contact.first} {contact.last}".strip()
    values: dict[str, tuple[object, ...]] = {
        "name": (name, contact.first or None, contact.last or None),
        **{kind: (getattr(contact, field), None, None) for kind, field in _DETAILS.items()},
        "phone_v2": (contact.phone, PHONE_TYPES[contact.phone_label], None),
    }
    for kind, data in values.items():
        if data[0]:
            owner = {"raw_contact_id": contact.id, "display_name": contact.name}
            columns = {f"data{n}": value for n, value in enumerate(data, 1)}
            yield {**owner, "mimetype": _KIND + kind, **columns}
