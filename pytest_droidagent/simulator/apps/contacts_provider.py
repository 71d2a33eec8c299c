"""The address book, which is a package of its own."""

import json
from dataclasses import asdict, dataclass

from .app import App

#: ``ContactsContract``'s numbers for the kinds of phone.
PHONE_TYPES = {"Mobile": 2, "Work": 3, "Home": 1, "Main": 12, "Other": 7}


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

    def delete(self, contact: Contact) -> None:
        self._store([other for other in self.all() if other.id != contact.id])

    def query(self, uri: str) -> list[dict[str, object]] | None:
        if uri != "content://contacts/phones":
            return None
        return [
            {
                "_id": c.id,
                "display_name": c.name,
                "number": c.phone,
                "type": PHONE_TYPES[c.phone_label],
            }
            for c in self.all()
            if c.phone
        ]
