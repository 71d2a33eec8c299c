"""Fills and reads the address book through its content provider."""

import re
import shlex
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ...devices.device import Device
from ..waiting import wait_until

_ADDRESS = "content://com.android.contacts"
_KIND = "vnd.android.cursor.item/"
_MOBILE = 2


class Person(NamedTuple):
    """A contact with one phone number."""

    first: str
    last: str
    number: str

    @property
    def name(self) -> str:
        return f"{self.first} {self.last}"

    @property
    def facts(self) -> list[tuple[str, str]]:
        """The contact in the form in which :func:`read` gives it."""
        return [("name", self.name), ("phone_v2", digits(self.number))]


def digits(number: str) -> str:
    """A number without the spaces and dashes that the app adds as one types."""
    return re.sub(r"\D", "", number)


def _insert(table: str, *bindings: str) -> str:
    """The command that adds a row to a table."""
    words = ["content", "insert", "--uri", f"{_ADDRESS}/{table}"]
    for binding in bindings:
        words += ["--bind", binding]
    return shlex.join(words)


def _query(table: str, *columns: str) -> str:
    """The command that lists a table."""
    return f"content query --uri {_ADDRESS}/{table} --projection {':'.join(columns)}"


def _run(device: Device, commands: Sequence[str]) -> str:
    """Run ``content`` commands, and give what they printed.

    Each starts a Java process, and exits 0 even when the provider throws.
    """
    said = device.shell(" && ".join(commands), check=True, timeout=30 + 5 * len(commands))
    if re.search(r"^(Error while|java\.|\[ERROR\])", said, re.MULTILINE):
        raise RuntimeError(f"the contacts provider refused: {said.strip()[:300]}")
    return said


def clear(device: Device) -> None:
    """Delete all contacts."""
    stop = "am force-stop com.google.android.contacts"
    device.shell(f"{stop} && pm clear com.android.providers.contacts", check=True)


def fill(device: Device, people: Sequence[Person]) -> None:
    """Make these the only contacts."""
    clear(device)
    blank = _insert("raw_contacts", "account_type:n:", "account_name:n:")
    listing = _run(device, [*[blank] * len(people), _query("raw_contacts", "_id")])
    commands = []
    for number, person in zip(re.findall(r"_id=(\d+)", listing), people, strict=True):
        owner = f"raw_contact_id:i:{number}"
        name = f"data1:s:{person.name}", f"data2:s:{person.first}", f"data3:s:{person.last}"
        phone = f"data1:s:{person.number}", f"data2:i:{_MOBILE}"
        commands.append(_insert("data", owner, f"mimetype:s:{_KIND}name", *name))
        commands.append(_insert("data", owner, f"mimetype:s:{_KIND}phone_v2", *phone))
    _run(device, commands)
    if not wait_until(lambda: len(read(device)) == len(people)):
        raise TimeoutError(f"the address book has {len(read(device))} contacts, not {len(people)}")


def read(device: Device) -> list[list[tuple[str, str]]]:
    """Each contact's names, numbers, addresses and companies, sorted."""
    listing = _run(device, [_query("data", "raw_contact_id", "mimetype", "data1")])
    kinds = "name|phone_v2|email_v2|organization"
    row = rf"raw_contact_id=(\d+), mimetype={_KIND}({kinds}), data1=(?!NULL\b)([^\r\n]+)"
    contacts = defaultdict(list)
    for owner, kind, value in re.findall(row, listing):
        contacts[owner].append((kind, digits(value) if kind == "phone_v2" else value))
    return sorted(map(sorted, contacts.values()))
