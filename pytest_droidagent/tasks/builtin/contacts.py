"""Tasks in the address book."""

from random import Random

from ...devices.device import Device
from ..moves import Step, open_app, replace, tap
from ..task import Task
from . import address_book, routes
from .address_book import Person, digits

FIRST_NAMES = ("Amara", "Bruno", "Chen", "Dalia", "Emil", "Farah", "Goran", "Hana", "Ines", "Jonas")
LAST_NAMES = ("Abara", "Berg", "Costa", "Dubois", "Eriksen", "Fujita", "Novak", "O'Neil", "Rossi")
#: Names that no goal has.
_OTHER_FIRST_NAMES = ("Kofi", "Lena", "Mateo", "Noor", "Oskar", "Priya")
_OTHER_LAST_NAMES = ("Silva", "Tanaka", "Umarov", "Varga", "Weber", "Yilmaz")


def _number(rng: Random, lines: range = range(100, 200)) -> str:
    return f"+1{rng.randrange(201, 990)}555{rng.choice(lines):04}"


class _Contacts(Task):
    """The address book holds three others; ``namesakes`` gives two of them half of the name."""

    apps = ("contacts",)
    tags: tuple[str, ...] = ("data_entry",)
    difficulty = "easy"
    max_steps = 12
    namesakes = False

    def make_params(self, rng: Random) -> dict[str, str]:
        number = _number(rng)
        self.person = Person(rng.choice(FIRST_NAMES), rng.choice(LAST_NAMES), number)
        firsts, lasts = rng.sample(_OTHER_FIRST_NAMES, 3), rng.sample(_OTHER_LAST_NAMES, 3)
        if self.namesakes:
            firsts[0], lasts[1] = self.person.first, self.person.last
        names = zip(firsts, lasts, strict=True)
        self.others = [Person(*name, _number(rng, range(200, 300))) for name in names]
        return self.person._asdict()

    def setup(self, device: Device) -> None:
        address_book.fill(device, [*self.others, *[self.person] * self.namesakes])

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
    namesakes, optimal_steps = True, 5

    def make_params(self, rng: Random) -> dict[str, str]:
        return {**super().make_params(rng), "new_number": _number(rng, range(300, 400))}

    def check(self, device: Device) -> bool:
        return self.holds(device, self.person._replace(number=self.params["new_number"]))

    def solution(self) -> list[Step]:
        edit = [tap(description="Edit contact"), replace(self.params["new_number"], hint="Phone")]
        return [open_app("Contacts"), tap(self.person.name), *edit, tap("Save")]


class ContactsDeleteContact(_Contacts):
    goal = "Delete {first} {last} from the contacts."
    tags = ("data_edit",)
    namesakes, optimal_steps = True, 5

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
    max_steps, optimal_steps = 14, 7

    def make_params(self, rng: Random) -> dict[str, str]:
        return {**super().make_params(rng), "label": rng.choice(("Home", "Work"))}

    def check(self, device: Device) -> bool:
        screen, (first, last, number) = device.observe(), self.person
        boxes = [node for node in screen.nodes if node.class_name.endswith("EditText")]

        def entered(hint: str) -> list[str]:
            """Not every Android version's dump has hints; without them, any box counts."""
            return [box.text.strip() for box in boxes if box.hint in (hint, "")]

        return (
            first in entered("First name")
            and last in entered("Last name")
            and digits(number) in map(digits, entered("Phone"))
            and screen.find(description=f"{self.params['label']} Phone") is not None
            and self.holds(device)
        )

    def solution(self) -> list[Step]:
        return routes.draft_contact(*self.person, self.params["label"])
