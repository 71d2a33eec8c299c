"""The views that the calendar's pages share. Ids and sizes are those of the real app."""

from collections.abc import Callable, Collection, Iterable
from datetime import date, timedelta
from functools import partial

from ...ui.pickers import days_since_sunday
from ...ui.view import ACCENT, FAINT, INK, MUTED, OUTLINE, TINT, WIDTH, Handler, Style, View
from ...ui.widgets import Box, label
from . import wording
from .event import DAY, Event, midnight

#: The month's grid always has six weeks.
GRID_DAYS = 42
_CELL_WIDTH = WIDTH / 7
_CELL_HEIGHT = 304
#: How many titles a day of the grid shows, and how many letters of each.
_CELL_TITLES = 6
_CELL_LETTERS = 9


def symbol(
    kind: str, box: Box, icon: str, description: str, on_click: Handler | None, id: str = ""
) -> View:
    """Return a control that is drawn as an icon. With no handler, it is disabled."""
    view = View(kind, box, id=id, description=description, style=Style(icon=icon))
    view.on_click = on_click
    view.enabled = on_click is not None
    return view


def link(text: str, box: Box, on_click: Handler | None, id: str, *, color: int = INK) -> View:
    """Return a text that takes taps. With no handler, it is disabled."""
    view = label(text, box, id, size=42, color=color)
    view.on_click = on_click
    view.enabled = on_click is not None
    return view


def heading(title: str, top: int, turn: Callable[[int], object], pick: Handler) -> list[View]:
    """Return the name of the month or day in sight, between the arrows that lead to the next."""
    name = label(title, (147, top, 786, 142), "top_value", size=58, align="center")
    name.on_click = pick
    return [
        symbol("ImageView", (0, top, 147, 142), "back", "", partial(turn, -1), "top_left_arrow"),
        name,
        symbol(
            "ImageView", (933, top, 147, 142), "forward", "", partial(turn, 1), "top_right_arrow"
        ),
    ]


def grid_start(month: date) -> date:
    """Return the Sunday with which the grid of this day's month begins."""
    first = month.replace(day=1)
    return first - timedelta(days=days_since_sunday(first))


def month_grid(
    month: date, today: date, events: list[Event], open_day: Callable[[date], object]
) -> list[View]:
    """Return a cell for each day. As in the real app, its text is drawn but is not in the tree."""
    cells = []
    for position in range(GRID_DAYS):
        day = grid_start(month) + timedelta(days=position)
        row, column = divmod(position, 7)
        number = f"{day:%a} {day.day}" if row == 0 else str(day.day)
        titles = [event.title[:_CELL_LETTERS] for event in events if _touches(event, day)]
        color = INK if day.month == month.month else OUTLINE
        fill = TINT if day == today else None
        cell = View(
            "View",
            (round(column * _CELL_WIDTH), 216 + row * _CELL_HEIGHT, 154, _CELL_HEIGHT),
            id="month_view_background",
            caption="\n".join([number, *titles[:_CELL_TITLES]]),
            on_click=partial(open_day, day),
            style=Style(28, color, "top", fill, FAINT, padding=10),
        )
        cells.append(cell)
    return cells


def _touches(event: Event, day: date) -> bool:
    return event.start_ts < midnight(day) + DAY and event.end_ts >= midnight(day)


def event_row(event: Event, on_click: Handler, on_long_click: Handler, *, selected: bool) -> View:
    """Return an event's row in a list: its title, its times and its description, if it has one."""
    texts = [
        label(event.title, (63, 0, 933, 69), "event_item_title", size=42),
        label(wording.times(event), (63, 69, 933, 54), "event_item_time", size=36, color=MUTED),
    ]
    if event.description:
        line = event.description.replace("\n", " ")
        texts.append(label(line, (63, 123, 933, 54), "event_item_description", size=36))
    height = sum(text.height for text in texts)
    row = View("ViewGroup", (42, 0, 996, height), texts, id="event_item_holder", selected=selected)
    row.on_click = on_click
    row.on_long_click = on_long_click
    row.style = Style(fill=TINT if selected else None, outline=OUTLINE, radius=32)
    return row


def under_headings(
    events: Iterable[Event], today: date, row: Callable[[Event], View]
) -> list[View]:
    """Return the events' rows, with a heading wherever a new month or day begins."""
    views = []
    last_day = date.min
    for event in events:
        day = event.start.date()
        if (day.year, day.month) != (last_day.year, last_day.month):
            views.append(_section(wording.month_title(day, today), 52, ACCENT))
        if day != last_day:
            views.append(_section(wording.section_title(day), 40, ACCENT if day == today else INK))
        views.append(row(event))
        last_day = day
    return views


def _section(title: str, size: int, color: int) -> View:
    return label(title, (42, 0, 996, 2 * size), "event_section_title", size=size, color=color)


def selection_bar(selected: Collection[Event], total: int, done: Handler, delete: Handler) -> View:
    """Return the bar that covers the search box while events are selected."""
    children = [
        symbol("ImageView", (0, 21, 147, 126), "back", "Done", done, "action_mode_close_button"),
        label(f"{len(selected)} / {total}", (189, 0, 400, 168), "actionbar_title", size=52),
        symbol("Button", (826, 21, 127, 126), "share", "Share", None, "cab_share"),
        symbol("Button", (953, 21, 127, 126), "delete", "Delete", delete, "cab_delete"),
    ]
    bar = View("ViewGroup", (0, 128, WIDTH, 168), children, id="action_mode_bar")
    bar.on_click = lambda: None  # what it covers gets no taps
    bar.style = Style(fill=TINT)
    return bar
