"""Simple SMS Messenger: the conversations with their search, a new conversation and a thread."""

import re
import sys
from datetime import UTC, datetime
from functools import partial
from urllib.parse import unquote

from ..ui import keyboard
from ..ui import widgets as kit
from ..ui.dialogs import Alert, Menu
from ..ui.page import Context, Page
from ..ui.text import Field
from ..ui.view import ACCENT, BOTTOM, FAINT, MUTED, TINT, WIDTH, Handler, Style, View
from .app import App, Intent
from .contacts_provider import AddressBook
from .telephony import FAILED, INBOX, Message, Messages, number_key

_CONVERSATION_IDS = ("conversation_address", "conversation_body_short", "conversation_date")
_RESULT_IDS = ("search_result_title", "search_result_snippet", "search_result_date")
_CONTACT_IDS = ("item_contact_name", "item_contact_number", "")
_MESSAGE_LIST = "thread_messages_list"
#: A thread shows the time above a message that follows a pause of this many milliseconds.
_PAUSE = 300_000


class Messenger(App):
    package = "com.simplemobiletools.smsmessenger"
    label = "SMS Messenger"
    activity = ".activities.MainActivity"
    icon = "message"
    accent = "#e65100"
    hidden = True

    def main(self) -> Page:
        return Conversations(self)

    def open(self, intent: Intent) -> Page | None:
        scheme, _, number = intent.data.partition(":")
        if scheme not in ("sms", "smsto"):
            return super().open(intent)
        text = intent.extras.get("sms_body", "")
        if not number:
            return NewConversation(self, text)
        return Thread(self, unquote(number), text)


def _name(page: Page, address: str) -> str:
    """Return the name of the contact with this number, or else the number."""
    for contact in AddressBook(page.phone).all():
        if contact.phone and number_key(contact.phone) == number_key(address):
            return contact.name
    return address


def _time(page: Page, message: Message) -> str:
    """Return the time of a message from today, or the day of an older one."""
    moment = datetime.fromtimestamp(message.date / 1000, UTC)
    return f"{moment:%H:%M}" if moment.date() == page.phone.now.date() else f"{moment:%d.%m}"


class Conversations(Page):
    """Each number's last message, with the newest first; or the messages that a search finds."""

    def __init__(self, app: Context) -> None:
        super().__init__(app)
        self.search = Field()

    def show(self, address: str) -> None:
        self.open(Thread(self.app, address))

    def row(self, message: Message, ids: tuple[str, str, str]) -> View:
        name = _name(self, message.address)
        show = partial(self.show, message.address)
        return kit.entry(name, show, message.body, _time(self, message), icon="person", ids=ids)

    def conversations(self) -> View:
        latest: dict[str, Message] = {}
        for message in Messages(self.phone).all():
            latest.setdefault(number_key(message.address), message)
        if not latest:
            text = "No stored conversations have been found"
            return _placeholder(text, "no_conversations_placeholder")
        rows = [self.row(message, _CONVERSATION_IDS) for message in latest.values()]
        return kit.scroller(rows, "conversations_list")

    def results(self) -> View:
        wanted = self.search.text.casefold()
        rows = [
            self.row(message, _RESULT_IDS)
            for message in Messages(self.phone).all()
            if wanted in f"{_name(self, message.address)}\n{message.body}".casefold()
        ]
        if not rows:
            return _placeholder("No items found", "search_placeholder")
        return kit.scroller(rows, "search_results_list")

    def render(self) -> View:
        search = kit.text_box(self.search, "Search", (42, 149, 996, 126), "top_toolbar_search")
        search.style = Style(fill=FAINT, radius=63, padding=60)
        new = partial(self.open, NewConversation(self.app))
        return kit.window(
            search,
            self.results() if self.search.text else self.conversations(),
            kit.action_button("", new, "conversations_fab"),  # the real one has no label either
        )


def _placeholder(text: str, id: str) -> View:
    return kit.label(text, (42, 400, 996, 80), id, color=MUTED, align="center")


class NewConversation(Page):
    """Asks for a contact or a number, and opens its thread with ``text`` ready to send."""

    activity = ".activities.NewConversationActivity"

    def __init__(self, app: Context, text: str = "") -> None:
        super().__init__(app)
        self.text = text
        self.address = Field()
        self.give_focus(self.address)

    def show(self, number: str) -> None:
        self.wants_keyboard = False
        self.open(Thread(self.app, re.sub(r"[^\d+]", "", number), self.text))

    def confirm(self) -> None:
        """Take what was typed as a number. As in the real app, a name is rubbed out."""
        if any(character.isalpha() for character in self.address.text):
            self.address.text = ""
            self.address.selection = None
        else:
            self.show(self.address.text)

    def contacts(self) -> list[View]:
        wanted = self.address.text.strip().casefold()
        rows = []
        for contact in sorted(AddressBook(self.phone).all(), key=lambda contact: contact.name):
            name, number = contact.name, contact.phone
            if number and wanted in f"{name}\n{number}".casefold():
                show = partial(self.show, number)
                rows.append(kit.entry(name, show, number, icon="person", ids=_CONTACT_IDS))
        return rows

    def render(self) -> View:
        up = kit.icon_button("back", "Navigate up", self.close)
        hint = "Add Contact or Number…"
        views = [
            kit.toolbar("New conversation", up, id="new_conversation_toolbar"),
            kit.text_box(self.address, hint, (42, 310, 860, 149), "new_conversation_address"),
        ]
        if len(self.address.text) > 2:
            confirm = View("ImageView", (920, 320, 127, 127), id="new_conversation_confirm")
            confirm.on_click = self.confirm
            confirm.style = Style(icon="check")
            views.append(confirm)
        return kit.window(*views, kit.scroller(self.contacts(), "contacts_list", top=480))


class Thread(Page):
    """The messages to and from one number, above the box for a new one."""

    activity = ".activities.ThreadActivity"

    def __init__(self, app: Context, address: str, text: str = "") -> None:
        super().__init__(app)
        self.address = address
        self.messages = Messages(self.phone)
        self.draft = Field(text, multiline=True)
        #: The message that a long press has chosen.
        self.selected: Message | None = None
        self.messages.mark_read(address)
        self.scroll_to_end()

    def scroll_to_end(self) -> None:
        self.offsets[_MESSAGE_LIST] = sys.maxsize

    def back(self) -> None:
        if self.selected:
            self.selected = None
        else:
            self.close()

    def send(self) -> None:
        self.messages.send(self.address, self.draft.text.strip())
        self.draft.text = ""
        self.draft.selection = None
        self.scroll_to_end()

    def retry(self, message: Message) -> None:
        self.messages.delete([message])
        self.messages.send(message.address, message.body)

    def copy(self, message: Message) -> None:
        self.selected = None
        self.phone.clipboard = message.body

    def forward(self, message: Message) -> None:
        self.selected = None
        self.open(NewConversation(self.app, message.body))

    def delete(self, message: Message) -> None:
        self.selected = None
        self.messages.delete([message])

    def delete_all(self) -> None:
        self.messages.delete(self.messages.thread(self.address))
        self.close()

    def ask_to_delete(self, what: str, on_yes: Handler) -> None:
        Alert(self, "", {"No": None, "Yes": on_yes}, f"Are you sure you want to delete {what}?")

    def bar(self) -> View:
        ask = partial(self.ask_to_delete, "all messages of this conversation", self.delete_all)
        return kit.toolbar(
            _name(self, self.address),
            kit.icon_button("back", "Back", self.close),
            kit.icon_button("delete", "Delete", ask, "delete"),
            id="thread_toolbar",
        )

    def selection_bar(self, message: Message) -> View:
        copy = partial(self.copy, message)
        ask = partial(self.ask_to_delete, "1 message", partial(self.delete, message))
        menu = partial(Menu, self, {"Forward": partial(self.forward, message)})
        return kit.toolbar(
            "1 selected",
            kit.icon_button("back", "Done", self.back, "action_mode_close_button"),
            kit.icon_button("file", "Copy to clipboard", copy, "cab_copy_to_clipboard"),
            kit.icon_button("delete", "Delete", ask, "cab_delete"),
            kit.icon_button("more", "More options", menu),
            id="action_mode_bar",
        )

    def bubble(self, message: Message) -> View:
        received = message.box == INBOX
        left = 42 if received else 238
        bubble = kit.paragraph(
            message.body, "thread_message_body", left=left, width=800, padding=30
        )
        bubble.selected = self.selected is not None and self.selected.id == message.id
        outline = ACCENT if bubble.selected else None
        fill = FAINT if received else TINT
        bubble.style = bubble.style._replace(fill=fill, outline=outline, radius=40)
        bubble.on_long_click = partial(setattr, self, "selected", message)
        return bubble

    def history(self) -> list[View]:
        views: list[View] = []
        last_date = 0
        for message in self.messages.thread(self.address):
            if message.date - last_date > _PAUSE:
                time = _time(self, message)
                box = (0, 20, WIDTH, 60)
                views.append(kit.label(time, box, "thread_date_time", size=34, align="center"))
                last_date = message.date
            views.append(self.bubble(message))
            if message.box == FAILED:
                text = "Not sent. Touch to retry."
                error = kit.label(text, (238, 0, 800, 70), "thread_error", size=34, align="right")
                error.on_click = partial(self.retry, message)
                views.append(error)
        return views

    def render(self) -> View:
        box = kit.text_area(self.draft, "Type a message…", (42, 0, 820), "thread_type_message")
        height = min(box.height, 600)
        send = kit.button("SMS", (880, height - 142, 180, 142), self.send, "thread_send_message")
        send.description = "OK"
        send.enabled = bool(self.draft.text.strip())
        bottom = keyboard.TOP if self.keyboard_shown else BOTTOM
        top = bottom - height - 20
        return kit.window(
            self.selection_bar(self.selected) if self.selected else self.bar(),
            kit.scroller(self.history(), _MESSAGE_LIST, bottom=top - 20),
            View("ViewGroup", (0, top, WIDTH, height), [box, send], id="message_holder"),
        )
