"""Google Contacts: the list, a contact's card and the editor."""

from dataclasses import replace
from functools import partial

from ..ui import widgets as kit
from ..ui.dialogs import Alert, Menu
from ..ui.page import Context, Page
from ..ui.text import Field
from ..ui.view import FAINT, MUTED, OUTLINE, TINT, WIDTH, Style, View
from .app import App, Intent
from .contacts_provider import PHONE_TYPES, AddressBook, Contact


class Contacts(App):
    package = "com.google.android.contacts"
    label = "Contacts"
    activity = "com.android.contacts.activities.PeopleActivity"
    icon = "person"

    def main(self) -> Page:
        return People(self)

    def open(self, intent: Intent) -> Page | None:
        if intent.action == "android.intent.action.INSERT" and intent.type.endswith("/contact"):
            first, _, last = intent.extras.get("name", "").partition(" ")
            return Editor(
                self, Contact(first=first, last=last, phone=intent.extras.get("phone", ""))
            )
        if intent.data.startswith("content://contacts/people"):
            return self.main()
        return super().open(intent)


class People(Page):
    """The list of contacts, below a search box."""

    def __init__(self, app: Context) -> None:
        super().__init__(app)
        self.search = Field()

    def row(self, contact: Contact) -> View:
        show = partial(self.open, Card(self.app, contact))
        return kit.row(contact.name, show, icon="person", ids=("cliv_name_textview", ""))

    def render(self) -> View:
        search = kit.text_box(
            self.search, "Search contacts", (42, 149, 996, 126), "open_search_bar"
        )
        search.style = Style(fill=FAINT, radius=63, padding=60)
        contacts = sorted(AddressBook(self.phone).all(), key=lambda contact: contact.name.lower())
        wanted = self.search.text.lower()
        rows = [self.row(contact) for contact in contacts if wanted in contact.name.lower()]
        empty = kit.label("No contacts yet", (0, 1100, WIDTH, 80), "text1", size=56, align="center")
        create = partial(self.open, Editor(self.app, Contact()))
        return kit.window(
            search,
            kit.scroller(rows, "android:id/list") if rows else empty,
            kit.action_button("Create contact", create, "floating_action_button"),
        )


class Card(Page):
    """One contact's details."""

    activity = "com.google.android.apps.contacts.quickcontact.QuickContactActivity"

    def __init__(self, app: Context, contact: Contact) -> None:
        super().__init__(app)
        self.contact = contact

    def ask_to_delete(self) -> None:
        Alert(self, "Delete contact?", {"Cancel": None, "Delete": self.delete})

    def delete(self) -> None:
        AddressBook(self.phone).remove(self.contact)
        self.close()

    def render(self) -> View:
        contact = self.contact
        edit = partial(self.open, Editor(self.app, contact))
        bar = kit.toolbar(
            "",
            kit.icon_button("back", "Navigate up", self.close),
            kit.icon_button("edit", "Edit contact", edit, "menu_insert_or_edit"),
            kit.icon_button(
                "more", "More options", partial(Menu, self, {"Delete": self.ask_to_delete})
            ),
        )
        photo = View(
            "ImageView", (409, 335, 261, 261), id="monogram_photo", description="Contact photo"
        )
        photo.style = Style(fill=TINT, radius=130, icon="person")
        name = kit.label(contact.name, (53, 741, 974, 94), "large_title", size=72, align="center")
        details = {
            contact.phone_label: contact.phone,
            "Email": contact.email,
            "Company": contact.company,
        }
        rows = [kit.label("Contact info", (42, 42, 600, 60), "title")]
        for kind, text in details.items():
            if text:
                rows.append(kit.row(text, None, kind, ids=("header", "sub_header")))
        card = View(
            "CardView", (42, 950, 996, 215 * len(rows) - 80), kit.stack(rows), id="contact_card"
        )
        card.style = Style(fill=FAINT, radius=42)
        return kit.window(bar, photo, name, card)


class Editor(Page):
    """The form for a new contact, or for changing one."""

    activity = "com.google.android.apps.contacts.editor.ContactEditorActivity"
    HINTS = (
        ("first", "First name"),
        ("last", "Last name"),
        ("company", "Company"),
        ("phone", "Phone"),
        ("email", "Email"),
    )

    def __init__(self, app: Context, contact: Contact) -> None:
        super().__init__(app)
        self.contact = contact
        self.phone_label = contact.phone_label
        self.fields = {name: Field(getattr(contact, name)) for name, _ in self.HINTS}

    @property
    def entered(self) -> Contact:
        texts = {name: field.text.strip() for name, field in self.fields.items()}
        return replace(self.contact, phone_label=self.phone_label, **texts)  # type: ignore[arg-type]

    def save(self) -> None:
        contact = self.entered
        if contact.name:
            AddressBook(self.phone).save(contact)
            vars(self.contact).update(vars(contact))  # the card behind shows this object
            if not any(isinstance(page, Card) for page in self.app.windows.pages):
                self.open(Card(self.app, self.contact))
        self.close()

    def back(self) -> None:
        if self.entered == self.contact:
            self.close()
        else:
            Alert(
                self, "Your changes have not been saved", {"Discard": self.close, "Save": self.save}
            )

    def pick_label(self) -> None:
        choices = {name: partial(setattr, self, "phone_label", name) for name in PHONE_TYPES}
        Menu(self, choices, (137, 1500))

    def render(self) -> View:
        bar = kit.toolbar(
            "Edit contact" if self.contact.id else "Create contact",
            kit.icon_button("close", "Cancel", self.back),
            kit.button("Save", (0, 20, 231, 126), self.save, "toolbar_button", filled=True),
            kit.icon_button("more", "More options", partial(Menu, self, {"Discard": self.close})),
        )
        photo = View(
            "ImageView", (397, 68, 285, 285), id="photo_icon", description="Add contact photo"
        )
        photo.style = Style(fill=TINT, radius=142, icon="person")
        caption = kit.label(
            "Add photo", (390, 15, 300, 71), "text_label_photo_icon", color=MUTED, align="center"
        )
        form = [
            kit.text_box(self.fields[name], hint, (137, 45, 796, 149)) for name, hint in self.HINTS
        ]
        arrow = View("ImageButton", (323, 11, 126, 126), id="text_input_end_icon")
        arrow.description = "Show dropdown menu"
        arrow.style = Style(icon="dropdown")
        kind = View("Spinner", (137, 36, 449, 149), [arrow], text=self.phone_label)
        kind.description = f"{self.phone_label} Phone"
        kind.on_click = self.pick_label
        kind.style = Style(outline=OUTLINE, radius=12, padding=40)
        form.insert(4, kind)
        scroller = kit.scroller(
            [photo, caption, *form], "contact_editor_scroller", kind="ScrollView"
        )
        return kit.window(bar, scroller)
