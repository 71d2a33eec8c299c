"""The store of text messages, which is a package of its own."""

import re
from collections.abc import Callable
from typing import NamedTuple

from ..database import AppDatabase
from ..state import PhoneState
from .app import App, Intent, Row

#: Android's numbers for the boxes that a message can be in.
INBOX, SENT, FAILED = 1, 2, 5
_PACKAGE = "com.android.providers.telephony"
_BOXES = {"content://sms": None, "content://sms/inbox": INBOX, "content://sms/sent": SENT}
_COLUMNS = ("_id", "thread_id", "address", "date", "read", "type", "body", "seen")
_TABLES = (
    """CREATE TABLE IF NOT EXISTS sms (
        _id INTEGER PRIMARY KEY, thread_id INTEGER, address TEXT, date INTEGER,
        read INTEGER DEFAULT 0, type INTEGER, body TEXT, seen INTEGER DEFAULT 0
    )""",
    "CREATE TABLE IF NOT EXISTS threads (_id INTEGER PRIMARY KEY AUTOINCREMENT, date INTEGER)",
)
_NEWEST_FIRST = """SELECT _id, thread_id, ifnull(address, ''), CAST(ifnull(date, 0) AS INTEGER),
    read, type, ifnull(body, ''), seen FROM sms ORDER BY date DESC, _id DESC"""


class Message(NamedTuple):
    """A row of the table ``sms``."""

    id: int
    thread_id: int
    address: str
    #: In milliseconds since 1970.
    date: int
    read: int
    box: int
    body: str
    seen: int


def number_key(address: str) -> str:
    """Return what all spellings of a phone number have in common: its last nine digits."""
    return re.sub(r"\D", "", address)[-9:] or address


class Messages:
    """The messages, in the provider's database. Changes are stored at once."""

    def __init__(self, phone: PhoneState) -> None:
        self._phone = phone
        path = f"/data/data/{_PACKAGE}/databases/mmssms.db"
        self._database = AppDatabase(phone, path, *_TABLES, late=False)

    def all(self) -> list[Message]:
        """Return every message, with the newest first."""
        return [Message(*row) for row in self._database.run(_NEWEST_FIRST)]

    def thread(self, address: str) -> list[Message]:
        """Return the messages to and from a number, with the oldest first."""
        key = number_key(address)
        return [message for message in reversed(self.all()) if number_key(message.address) == key]

    def add(self, box: int, address: str, body: str, date: int | None = None) -> int:
        """Store a message in its number's thread, and return its id. The default date is now."""
        if date is None:
            date = int(self._phone.now.timestamp() * 1000)
        earlier = self.thread(address)
        if earlier:
            thread_id = earlier[0].thread_id
        else:
            thread_id = self._database.insert("INSERT INTO threads VALUES (NULL, ?)", [date])
        is_own = box != INBOX
        values = [thread_id, address, date, is_own, box, body, is_own]
        return self._database.insert("INSERT INTO sms VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", values)

    def send(self, address: str, body: str) -> None:
        """Send a message. In airplane mode that fails."""
        self.add(FAILED if self._phone.is_on("airplane_mode") else SENT, address, body)

    def mark_read(self, address: str) -> None:
        for message in self.thread(address):
            self._database.run("UPDATE sms SET read = 1, seen = 1 WHERE _id = ?", [message.id])

    def delete(self, messages: list[Message]) -> None:
        for message in messages:
            self._database.run("DELETE FROM sms WHERE _id = ?", [message.id])


class TelephonyProvider(App):
    """Files the messages that arrive, and serves them to the ``content`` command."""

    package = _PACKAGE
    hidden = True

    @property
    def messages(self) -> Messages:
        return Messages(self.phone)

    def prepare(self) -> None:
        self.messages.all()

    def receive(self, intent: Intent) -> None:
        extras = intent.extras
        if intent.action == "android.provider.Telephony.SMS_RECEIVED" and "address" in extras:
            self.messages.add(INBOX, extras["address"], extras.get("body", ""))

    def query(self, uri: str) -> list[Row] | None:
        if uri not in _BOXES:
            return None
        return [_row(message) for message in self._in_box(uri)]

    def insert(self, uri: str, values: Row) -> int | None:
        if uri not in _BOXES:
            return None
        box = _BOXES[uri] or int(str(values.get("type", INBOX)))
        date = int(str(values["date"])) if "date" in values else None
        address = str(values.get("address", ""))
        return self.messages.add(box, address, str(values.get("body", "")), date)

    def delete(self, uri: str, matches: Callable[[Row], bool]) -> int | None:
        if uri not in _BOXES:
            return None
        chosen = [message for message in self._in_box(uri) if matches(_row(message))]
        self.messages.delete(chosen)
        return len(chosen)

    def _in_box(self, uri: str) -> list[Message]:
        return [message for message in self.messages.all() if _BOXES[uri] in (None, message.box)]


def _row(message: Message) -> Row:
    return dict(zip(_COLUMNS, message, strict=True))
