"""Tasks in the address book."""

import re
from random import Random
from typing import Any

from ...devices.device import Device
from ..moves import fill, open_app, tap
from ..task import Task

FIRST_NAMES = ("Amara", "Bruno", "Chen", "Dalia", "Emil", "Farah", "Goran", "Hana", "Ines", "Jonas")
LAST_NAMES = ("Abara", "Berg", "Costa", "Dubois", "Eriksen", "Fujita", "Novak", "O'Neil", "Rossi")


def add_contact(first: str, last: str, number: str) -> list[dict[str, Any]]:
    return [
        open_app("Contacts"),
        tap(description="Create contact"),
        fill(first, hint="First name"),
        fill(last, hint="Last name"),
        fill(number, hint="Phone"),
        tap("Save"),
    ]


class ContactsAddContact(Task):
    goal = "Add {first} {last} to the contacts, with the number {number}."
    apps = ("contacts",)
    tags = ("data_entry",)
    difficulty = "easy"
    max_steps = 12
    optimal_steps = 6

    def make_params(self, rng: Random) -> dict[str, str]:
        number = f"+1{rng.randrange(201, 990)}555{rng.randrange(100, 200):04}"
        return {"first": rng.choice(FIRST_NAMES), "last": rng.choice(LAST_NAMES), "number": number}

    def setup(self, device: Device) -> None:
        device.shell("am force-stop com.google.android.contacts", check=True)
        device.clear_app("com.android.providers.contacts")

    def check(self, device: Device) -> bool:
        query = "content query --uri content://contacts/phones/ --projection display_name:number"
        rows = re.findall(r"display_name=(.*), number=(.*)", device.shell(query, check=True))
        wanted = ("{first} {last}".format(**self.params), self.params["number"].lstrip("+"))
        return [(name, re.sub(r"\D", "", number)) for name, number in rows] == [wanted]

    def solution(self) -> list[dict[str, Any]]:
        return add_contact(**self.params)
