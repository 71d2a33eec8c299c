"""The address book, which is a package of its own."""

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass

from .app import App, Row

#: ``ContactsContract``'s numbers for the kinds of phone.
PHONE_TYPES = {"Mobile": 2, "Work": 3, "Home": 1, "Main": 12, "Other": 7}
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


class ContactsProvider(App):
    package = "com.android.providers.contacts"

    @property
    def _path(self) -> str:
        return f"{self.data}/databases/contacts.json"

    def all(self) -> list[Contact]:
        node = self.phone.files.get(self._path)
        return [Contact(**row) for row in json.loads(node.data or "[]")] if node else []

    def _store(self, contacts: list[Contact]) -> None:
        rows = [asdict(contact) for contact in sorted(contacts, key=lambda contact: contact.id)]
        self.phone.files.write(self._path, json.dumps(rows).encode(), parents=True)

    def save(self, contact: Contact) -> None:
        others = [other for other in self.all() if other.id != contact.id]
        contact.id = contact.id or 1 + max((other.id for other in others), default=0)
        self._store([*others, contact])

    def remove(self, contact: Contact) -> None:
        self._store([other for other in self.all() if other.id != contact.id])

    def query(self, uri: str) -> list[Row] | None:
        contacts = self.all()
        match uri.removeprefix(_ADDRESS):
            case "contacts" | "raw_contacts":
                return [_summary(contact) for contact in contacts]
            case "data":
                return [row for contact in contacts for row in _data(contact)]
            case "data/phones":
                return [
                    row for c in contacts for row in _data(c) if "phone" in str(row["mimetype"])
                ]
            case "content://contacts/phones":
                return [
                    {**_summary(c), "number": c.phone, "type": PHONE_TYPES[c.phone_label]}
                    for c in contacts
                    if c.phone
                ]
        return None

    def insert(self, uri: str, values: Row) -> int | None:
        if uri == f"{_ADDRESS}raw_contacts":
            self.save(contact := Contact())
            return contact.id
        if uri != f"{_ADDRESS}data":
            return None
        owners = {str(contact.id): contact for contact in self.all()}
        data1, data2, data3 = (str(values.get(f"data{n}") or "") for n in (1, 2, 3))
        kind = str(values.get("mimetype")).removeprefix(_KIND)
        if (owner := str(values.get("raw_contact_id"))) not in owners:
            raise ValueError(f"no raw contact {owner}")
        contact = owners[owner]
        if kind == "name":
            first, _, last = data1.partition(" ")
            contact.first, contact.last = (data2, data3) if data2 or data3 else (first, last)
        elif kind in _DETAILS:
            setattr(contact, _DETAILS[kind], data1)
        else:
            raise ValueError(f"this phone keeps no {kind}")
        if kind == "phone_v2":
            labels = {str(number): label for label, number in PHONE_TYPES.items()}
            contact.phone_label = labels.get(data2, "Other")
        self.save(contact)
        return contact.id

    def delete(self, uri: str, matches: Callable[[Row], bool]) -> int | None:
        if uri != f"{_ADDRESS}raw_contacts":
            return None
        contacts = self.all()
        self._store(kept := [contact for contact in contacts if not matches(_summary(contact))])
        return len(contacts) - len(kept)


def _summary(contact: Contact) -> Row:
    return {"_id": contact.id, "display_name": contact.name or None}


def _data(contact: Contact) -> Iterator[Row]:
    """The contact as rows of ``ContactsContract.Data``."""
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
