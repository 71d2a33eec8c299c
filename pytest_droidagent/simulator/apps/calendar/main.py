"""The calendar's first page: a month, a day or the list of events, under the search box."""

from dataclasses import replace
from datetime import date, timedelta
from functools import partial

from ...ui import widgets as kit
from ...ui.dialogs import Menu
from ...ui.page import TOUCH_SLOP, Context, Page
from ...ui.pickers import DatePicker, add_months
from ...ui.text import Field
from ...ui.view import ACCENT, BOTTOM, FAINT, PAPER, TINT, WIDTH, Style, View
from . import dialogs, layouts, widgets, wording
from .editor import Editor
from .event import DAY, YEAR, Event, midnight
from .layouts import DAILY, EVENT_LIST, MONTHLY
from .store import EventStore, Scope
from .widgets import symbol

#: The room below the search box.
_CONTENT = (0, kit.BELOW_TOOLBAR, WIDTH, BOTTOM - kit.BELOW_TOOLBAR)
_ROW_GAP = 21


class Main(Page):
    """Shows the events in the chosen layout, or those that a search finds."""

    def __init__(self, app: Context) -> None:
        super().__init__(app)
        self.store = EventStore(app)
        self.chosen_layout = layouts.read(app)
        self.month = self.today
        #: The day in sight: in the daily layout, or after a tap in the month's grid.
        self.day = self.today if self.chosen_layout == DAILY else None
        self.query = Field()
        self.selected: set[Event] = set()
        #: Whether the "plus" has been tapped, and now offers an event or a task.
        self.is_offering = False

    @property
    def today(self) -> date:
        return self.phone.now.date()

    @property
    def is_searching(self) -> bool:
        return self.focus is self.query

    @property
    def has_day_over_month(self) -> bool:
        return self.chosen_layout == MONTHLY and self.day is not None

    def listed(self) -> list[Event]:
        """Return the events of the list in sight."""
        now = int(self.phone.now.timestamp())
        if self.query.text:
            events = self.store.between(0, now + 2 * YEAR)
            return [event for event in events if _matches(event, self.query.text)]
        if self.day:
            return self.store.between(midnight(self.day), midnight(self.day) + DAY - 1)
        return self.store.between(now - DAY, now + YEAR // 2)

    def back(self) -> None:
        if self.selected:
            self.selected.clear()
        elif self.is_searching:
            self.close_search()
        elif self.is_offering:
            self.is_offering = False
        elif self.has_day_over_month:
            self.day = None
        else:
            self.close()

    def swipe(self, x: int, y: int, to_x: int, to_y: int, milliseconds: int) -> None:
        """Turn the page on a swipe to the side, and take other gestures as any page does."""
        if abs(to_x - x) > max(TOUCH_SLOP, abs(to_y - y)) and not self.query.text:
            self.turn(1 if to_x < x else -1)
        else:
            super().swipe(x, y, to_x, to_y, milliseconds)

    def type(self, text: str) -> None:
        super().type(text)
        self.offsets.pop("search_results_list", None)

    def close_search(self) -> None:
        self.query = Field()
        self.focus = None
        self.wants_keyboard = False

    def turn(self, pages: int) -> None:
        if self.day:
            self.show_day(self.day + timedelta(days=pages))
        else:
            self.month = add_months(self.month, pages)

    def show_day(self, day: date) -> None:
        self.day = day
        self.selected.clear()
        self.offsets.clear()

    def go_to(self, day: date) -> None:
        if self.day:
            self.show_day(day)
        else:
            self.month = day

    def ask_for_date(self) -> None:
        DatePicker(self, self.day or self.month, self.go_to)

    def ask_for_layout(self) -> None:
        dialogs.Choice(self, layouts.NAMES, self.chosen_layout, self.set_layout, layouts.MISSING)

    def set_layout(self, layout: int) -> None:
        layouts.write(self.app, layout)
        self.close_search()
        self.chosen_layout = layout
        self.month = self.today
        self.day = self.today if layout == DAILY else None

    def add_event(self) -> None:
        """Open the editor on the day in sight, at the next full hour and with no length."""
        day = self.day or self.today
        if not self.day and not _same_month(self.month, self.today):
            day = self.month.replace(day=1)
        start = midnight(day) + (self.phone.now.hour + 1) % 24 * 3600
        self.is_offering = False
        self.open(Editor(self.app, Event(start_ts=start, end_ts=start, reminder_1_minutes=10)))

    def tap_event(self, event: Event) -> None:
        if self.selected:
            self.selected ^= {event}
        else:
            self.wants_keyboard = False
            self.open(Editor(self.app, event))

    def delete_selected(self, scope: Scope) -> None:
        for event in sorted(self.selected, key=lambda event: event.start_ts):
            self.store.delete(event, scope)
        self.selected.clear()

    def render(self) -> View:
        views = [self._search_bar()]
        if self.query.text:
            views.append(self._search_results())
        else:
            views += [*self._pages(), *self._new_event_buttons()]
        if self.selected:
            delete = partial(dialogs.ConfirmDeletion, self, self.selected, self.delete_selected)
            total = len(self.listed())
            views.append(widgets.selection_bar(self.selected, total, self.selected.clear, delete))
        return kit.window(*views)

    def _search_bar(self) -> View:
        box = (0, 0, 105, 126)
        if self.is_searching or self.has_day_over_month:
            icon = symbol("ImageView", box, "back", "Back", self.back)
        else:
            icon = symbol(
                "ImageView", box, "search", "Search", partial(self.give_focus, self.query)
            )
        icon.id = "top_toolbar_search_icon"
        search = kit.text_box(self.query, "Search", (105, 0, 479, 126), "top_toolbar_search")
        search.style = Style()
        actions = [("apps", "Change view", self.ask_for_layout, "change_view")]
        if self._is_away_from_today() and not self.is_searching:
            go_to_today = partial(self.go_to, self.today)
            actions.insert(0, ("calendar", "Go to today", go_to_today, "go_to_today"))
        buttons = [
            symbol("Button", (626 + 127 * position, 0, 127, 126), *action)
            for position, action in enumerate(actions)
        ]
        if len(buttons) == 1:
            buttons.append(
                symbol("Button", (753, 0, 127, 126), "gear", "Settings", None, "settings")
            )
        menu = partial(Menu, self, {"Go to date": self.ask_for_date})
        has_dates = self.chosen_layout != EVENT_LIST
        box = (880, 0, 105, 126)
        more = symbol("ImageView", box, "more", "More options", menu if has_dates else None)
        bar = View("RelativeLayout", (42, 149, 996, 126), [icon, search, *buttons, more])
        return replace(bar, id="top_toolbar_holder", style=Style(fill=TINT, radius=63))

    def _is_away_from_today(self) -> bool:
        if self.day:
            return self.day != self.today
        return self.chosen_layout == MONTHLY and not _same_month(self.month, self.today)

    def _pages(self) -> list[View]:
        """Return the layout's views. As in the real app, a month stays in the tree under a day."""
        if self.chosen_layout == EVENT_LIST:
            return [self._list("calendar_events_list", "No upcoming events.")]
        pages = [self._month_page()] if self.chosen_layout == MONTHLY else []
        if self.day:
            pages.append(self._day_page(self.day))
        return pages

    def _month_page(self) -> View:
        since = midnight(widgets.grid_start(self.month))
        events = self.store.between(since, since + widgets.GRID_DAYS * DAY - 1)
        title = wording.month_title(self.month, self.today)
        views = [
            *widgets.heading(title, 0, self.turn, self.ask_for_date),
            *widgets.month_grid(self.month, self.today, events, self.show_day),
        ]
        return View("RelativeLayout", _CONTENT, views, id="month_calendar_holder")

    def _day_page(self, day: date) -> View:
        title = wording.day_title(day, self.today)
        rows = kit.stack(map(self._row, self.listed()), _ROW_GAP)
        box = (0, 163, WIDTH, BOTTOM - kit.BELOW_TOOLBAR - 163)
        views = [
            *widgets.heading(title, 21, self.turn, self.ask_for_date),
            View("RecyclerView", box, rows, id="day_events", scrolls=True),
        ]
        page = View("RelativeLayout", _CONTENT, views, id="day_holder", style=Style(fill=PAPER))
        return replace(page, on_click=lambda: None)  # the month under it gets no taps

    def _search_results(self) -> View:
        if len(self.query.text) < 2:
            return _notice("Type in at least 2 characters to start the search.")
        return self._list("search_results_list", "No items found.")

    def _list(self, id: str, if_empty: str) -> View:
        rows = widgets.under_headings(self.listed(), self.today, self._row)
        if not rows:
            return _notice(if_empty)
        return View("RecyclerView", _CONTENT, kit.stack(rows, _ROW_GAP), id=id, scrolls=True)

    def _row(self, event: Event) -> View:
        tap = partial(self.tap_event, event)
        hold = partial(self.selected.add, event)
        return widgets.event_row(event, tap, hold, selected=event in self.selected)

    def _new_event_buttons(self) -> list[View]:
        """Return the "plus". Its first tap offers an event or a task, and its second is "Event"."""
        offer = partial(setattr, self, "is_offering", True)
        plus = symbol("ImageButton", (891, 2148, 147, 147), "", "New Event", offer, "calendar_fab")
        plus.style = Style(color=PAPER, fill=ACCENT, radius=42, icon="plus")
        if not self.is_offering:
            return [plus]
        overlay = View("RelativeLayout", _CONTENT, id="fab_extended_overlay", on_click=self.back)
        task = symbol("ImageView", (912, 2001, 105, 105), "check", "", None, "fab_task_icon")
        task.style = task.style._replace(fill=FAINT, radius=32)
        return [
            overlay,
            widgets.link("Task", (749, 2011, 142, 85), None, "fab_task_label"),
            task,
            widgets.link("Event", (733, 2179, 158, 85), self.add_event, "fab_event_label"),
            replace(plus, on_click=self.add_event, style=plus.style._replace(icon="calendar")),
        ]


def _same_month(one: date, other: date) -> bool:
    return (one.year, one.month) == (other.year, other.month)


def _matches(event: Event, query: str) -> bool:
    texts = (event.title, event.location, event.description)
    return any(query.lower() in text.lower() for text in texts)


def _notice(text: str) -> View:
    return kit.label(text, (42, 340, 996, 120), size=40, align="center")
