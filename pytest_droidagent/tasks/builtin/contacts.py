"""Tasks in the address book."""

from random import Random

from ...core.screen import Element, Screen
from ...devices.device import Device
from ..moves import Step, open_app, replace, tap
from ..task import Task
from . import address_book, contact_form, routes
from .address_book import Person, digits

FIRST_NAMES = ("Amara", "Bruno", "Chen", "Dalia", "Emil", "Farah", "Goran", "Hana", "Ines", "Jonas")
LAST_NAMES = ("Abara", "Berg", "Costa", "Dubois", "Eriksen", "Fujita", "Novak", "O'Neil", "Rossi")
#: Names that no goal has.
_OTHER_FIRST_NAMES = ("Kofi", "Lena", "Mateo", "Noor", "Oskar", "Priya")
_OTHER_LAST_NAMES = ("Silva", "Tanaka", "Umarov", "Varga", "Weber", "Yilmaz")


def _number(rng: Random, lines: range = range(100, 200)) -> str:
    """A fictional phone number whose last four digits are in ``lines``."""
    return f"+1{rng.randrange(201, 990)}555{rng.choice(lines):04}"


class _Contacts(Task):
    """A task about ``person``, in an address book that holds three others.

    With ``namesakes``, the person is there from the start, and two others share half of the name.
    """

    apps = ("contacts",)
    tags: tuple[str, ...] = ("data_entry",)
    difficulty = "easy"
    max_steps = 12
    namesakes = False

    def make_params(self, rng: Random) -> dict[str, str]:
        number = _number(rng)
        self.person = Person(rng.choice(FIRST_NAMES), rng.choice(LAST_NAMES), number)
        firsts = rng.sample(_OTHER_FIRST_NAMES, 3)
        lasts = rng.sample(_OTHER_LAST_NAMES, 3)
        if self.namesakes:
            firsts[0] = self.person.first
            lasts[1] = self.person.last
        names = zip(firsts, lasts, strict=True)
        self.others = [Person(*name, _number(rng, range(200, 300))) for name in names]
        return self.person._asdict()

    def setup(self, device: Device) -> None:
        people = list(self.others)
        if self.namesakes:
            people.append(self.person)
        address_book.fill(device, people)

    def holds(self, device: Device, *people: Person) -> bool:
        """Whether the address book has just these, and the others as they were."""
        return address_book.read(device) == sorted(p.facts for p in (*self.others, *people))

    def teardown(self, device: Device) -> None:
        address_book.clear(device)


class ContactsAddContact(_Contacts):
    goal = "Add {first} {last} to the contacts, with the number {number}."
    optimal_steps = 6

    def check(self, device: Device) -> bool:
        return self.holds(device, self.person)

    def solution(self) -> list[Step]:
        return routes.add_contact(*self.person)


class ContactsEditContact(_Contacts):
    goal = "In the contacts, change the number of {first} {last} to {new_number}."
    tags = ("data_edit",)
    namesakes = True
    optimal_steps = 5

    def make_params(self, rng: Random) -> dict[str, str]:
        return {**super().make_params(rng), "new_number": _number(rng, range(300, 400))}

    def check(self, device: Device) -> bool:
        return self.holds(device, self.person._replace(number=self.params["new_number"]))

    def solution(self) -> list[Step]:
        def phone_box(screen: Screen) -> Element | None:
            for element in screen.elements:
                if element.editable and digits(element.text) == digits(self.person.number):
                    return element
            return screen.find(hint="Phone")

        return [
            open_app("Contacts"),
            tap(self.person.name),
            tap(description="Edit contact"),
            replace(self.params["new_number"], phone_box),
            tap("Save"),
        ]


class ContactsDeleteContact(_Contacts):
    goal = "Delete {first} {last} from the contacts."
    tags = ("data_edit",)
    namesakes = True
    optimal_steps = 5

    def check(self, device: Device) -> bool:
        return self.holds(device)

    def solution(self) -> list[Step]:
        delete = [routes.MORE, tap("Delete"), tap("Delete")]
        return [open_app("Contacts"), tap(self.person.name), *delete]


class ContactsNewContactDraft(_Contacts):
    goal = (
        "Start a new contact with the first name {first}, the last name {last} and the number "
        "{number}, labelled {label}. Leave the form open, and do not save it."
    )
    max_steps = 14
    optimal_steps = 7

    def make_params(self, rng: Random) -> dict[str, str]:
        return {**super().make_params(rng), "label": rng.choice(("Home", "Work"))}

    def check(self, device: Device) -> bool:
        return contact_form.shows(device, self.person, self.params["label"]) and self.holds(device)

    def solution(self) -> list[Step]:
        return routes.draft_contact(*self.person, self.params["label"])
