"""Simple Calendar Pro as an agent meets it, off the paths that the solutions take."""

import random
from datetime import UTC, date, datetime, timedelta

import pytest

from pytest_droidagent.simulator.apps.calendar import SimpleCalendar
from pytest_droidagent.simulator.apps.calendar.event import DAY, MONTH, WEEK, YEAR, Event
from pytest_droidagent.simulator.apps.calendar.store import EventStore

DATABASE = f"/data/data/{SimpleCalendar.package}/databases/events.db"
TEXT_MODE = "Switch to text input mode for the time input."


def at(text):
    return int(datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp())


def event(title, start, minutes=30, **fields):
    return Event(None, at(start), at(start) + 60 * minutes, title, **fields)


@pytest.fixture
def store(sh):
    sh(f"monkey -p {SimpleCalendar.package} 1")
    return EventStore(sh.phone.apps[SimpleCalendar.package])


def texts(sh, id):
    return [node.text for node in sh.screen.nodes if node.resource_id.endswith(f"/{id}")]


def tap_id(sh, id, rank=0):
    node = [node for node in sh.screen.nodes if node.resource_id.endswith(f"/{id}")][rank]
    sh("input tap {} {}".format(*node.bounds.center))


def open_day(sh, day):
    tap_id(sh, "month_view_background", day - 1)


def start_event(sh, title="Swim"):
    sh.tap("New Event", "Event")
    sh(f"input text {title}")


def october(store):
    found = store.between(at("2023-10-01"), at("2023-11-01") - 1)
    return [(each.start.day, each.title) for each in found]


def test_a_new_event_is_a_whole_row_of_the_real_table(sh, store):
    start_event(sh)
    sh("input keyevent ENTER; input text Pool")
    sh.tap("Save")
    sh.phone.rooted = True
    columns = "start_ts, end_ts, title, location, reminder_1_minutes, source, time_zone"
    row = sh(f"sqlite3 {DATABASE} 'SELECT {columns} FROM events'")
    assert row == "1697385600|1697385600|Swim|Pool|10|simple-calendar|UTC\n"


def test_an_event_with_no_title_or_a_negative_length_is_not_saved(sh, store):
    sh.tap("New Event", "Event", "Save")
    sh("input text Swim")
    tap_id(sh, "event_end_time")
    sh.tap("9", "OK", "Save")
    assert texts(sh, "event_title") == ["Swim"]
    assert store.all() == []


def test_back_asks_about_unsaved_changes(sh, store):
    for title, choice in (("Lost", "Discard"), ("Kept", "Save")):
        start_event(sh, title)
        sh("input keyevent BACK")
        sh.tap(choice)
    assert october(store) == [(15, "Kept")]


def test_the_end_moves_with_the_start(sh, store):
    start_event(sh)
    tap_id(sh, "event_end_time")
    sh.tap("17", "30", "OK")
    tap_id(sh, "event_start_date")
    sh.tap("Next month", "Next month", "31 December 2023", "OK")
    tap_id(sh, "event_start_time")
    sh.tap("23", "OK")
    assert texts(sh, "event_end_date") + texts(sh, "event_end_time") == [
        "January 1 2024 (Mon)",
        "00:30",
    ]


def test_each_number_on_the_clock_takes_its_own_tap(sh, store):
    start_event(sh)
    tap_id(sh, "event_start_time")
    picker = sh.phone.windows.top.front
    numbers = [node for node in sh.screen.nodes if node.class_name.endswith("TextView")]
    hours = [node for node in numbers if node.description.endswith("hours")]
    assert len(hours) == 24
    for hour in hours:
        picker.on_face = picker.hour
        sh("input tap {} {}".format(*hour.bounds.center))
        assert picker.chosen.hour == int(hour.text)


@pytest.mark.parametrize(
    ("hour", "minute", "shown"), [("7", "08", "07:08"), ("23", "7x1", "23:07"), ("25", "", "02:00")]
)
def test_a_time_can_be_typed(sh, store, hour, minute, shown):
    start_event(sh)
    tap_id(sh, "event_start_time")
    sh.tap(TEXT_MODE)
    sh.phone.windows.type(hour)
    tap_id(sh, "material_minute_text_input")
    sh.phone.windows.type(minute)
    sh.tap("OK")
    assert texts(sh, "event_start_time") == [shown]


def test_an_all_day_event_has_no_times(sh, store):
    open_day(sh, 19)
    start_event(sh)
    sh.tap("All-day")
    assert texts(sh, "event_start_time") == []
    sh.tap("Save")
    assert texts(sh, "event_item_time") == ["All-day"]


def test_an_event_past_midnight_is_on_both_days(sh, store):
    store.save(event("Party", "2023-10-19 23:30", 60))
    open_day(sh, 19)
    for title in ("October 19 (Thu)", "October 20 (Fri)"):
        assert texts(sh, "top_value") == ["October", title]
        assert texts(sh, "event_item_time") == ["23:30 - 00:30 (20 Friday)"]
        sh("input swipe 900 1500 100 1500")
    assert texts(sh, "event_item_time") == []


def test_a_tap_on_an_empty_day_does_not_reach_the_month_under_it(sh, store):
    open_day(sh, 19)
    open_day(sh, 25)
    assert texts(sh, "top_value")[-1] == "October 19 (Thu)"
    sh.tap("Go to today")
    assert texts(sh, "top_value")[-1] == "October 15 (Sun)"
    sh("input keyevent BACK")
    sh.tap("More options", "Go to date", "Previous month", "01 September 2023", "OK")
    assert texts(sh, "top_value") == ["September"]


def test_search_looks_in_titles_locations_and_descriptions(sh, store):
    store.save(event("Lunch", "2022-03-01 12:00", location="The park"))
    store.save(event("Run", "2023-10-20 07:00", description="Round the PARK"))
    store.save(event("Dentist", "2023-10-20 09:00"))
    sh.tap("Search")
    sh("input text p")
    assert texts(sh, "event_item_title") == []
    sh("input text ark")
    assert texts(sh, "event_item_title") == ["Lunch", "Run"]
    assert texts(sh, "event_section_title") == ["March 2022", "1 Tuesday", "October", "20 Friday"]
    sh("input keyevent BACK")
    assert texts(sh, "top_value") == ["October"]


def test_the_list_starts_a_day_ago_and_the_choice_of_it_is_remembered(sh, store):
    store.save(event("Too old", "2023-10-14 09:00"))
    store.save(event("Last night", "2023-10-14 20:00"))
    sh.tap("Change view", "Simple event list")
    sh(f"am force-stop {SimpleCalendar.package}; monkey -p {SimpleCalendar.package} 1")
    assert texts(sh, "event_item_title") == ["Last night"]


@pytest.mark.parametrize(
    ("taps", "days"),
    [
        (["Weekly", "Repeat on", "Friday", "OK"], [17, 20, 24, 27, 31]),
        (["Weekly", "Repeat on", "Tuesday", "OK"], [17]),
        (["Daily", "Forever", "October 17 2023", "19 October 2023", "OK", "OK"], [17, 18, 19]),
        (["Daily", "Forever", "times", 2, "OK"], [17, 18]),
        (["Custom", 5, "OK"], [17, 22, 27]),
        (["Custom", 2, "weeks", "OK"], [17, 31]),
    ],
)
def test_the_dialogs_set_how_an_event_repeats(sh, store, taps, days):
    open_day(sh, 17)
    start_event(sh)
    for tap in ["No repetition", *taps, "Save"]:
        if isinstance(tap, int):
            sh(f"input text {tap}")
        else:
            sh.tap(tap)
    assert [day for day, _ in october(store)] == days


@pytest.mark.parametrize(
    ("scope", "days"),
    [
        ("the selected occurrence only", [16, 17, 19]),
        ("this and all future occurrences", [16, 17]),
        ("all occurrences", []),
    ],
)
@pytest.mark.parametrize("verb", ["Delete", "Update"])
def test_a_change_to_a_repeating_event_has_a_scope(sh, store, verb, scope, days):
    store.save(event("Run", "2023-10-16 07:00", repeat_interval=DAY, repeat_limit=-4))
    open_day(sh, 18)
    sh.tap("Run")
    if verb == "Delete":
        sh.tap("Delete", f"Delete {scope}", "Yes")
        assert october(store) == [(day, "Run") for day in days]
    else:
        sh.tap("Title")
        sh("input text way")
        sh.tap("Save", f"Update {scope}", "OK")
        assert october(store) == [
            (day, "Run" if day in days else "Runway") for day in range(16, 20)
        ]


def test_future_occurrences_are_deleted_from_the_earliest_that_is_selected(sh, store):
    store.save(event("Run", "2023-10-16 07:00", repeat_interval=DAY))
    sh.tap("Change view", "Simple event list")
    rows = [node for node in sh.screen.nodes if node.text == "Run"]
    sh("input swipe {0} {1} {0} {1} 1000".format(*rows[3].bounds.center))
    sh("input tap {} {}".format(*rows[1].bounds.center))
    sh.tap("Delete", "Delete this and all future occurrences", "Yes")
    assert october(store) == [(16, "Run")]


def test_a_duplicate_leaves_the_original(sh, store):
    store.save(event("Run", "2023-10-16 07:00"))
    open_day(sh, 16)
    sh.tap("Run", "Duplicate event", "Save")
    assert texts(sh, "event_item_title") == ["Run", "Run"]


def test_a_later_reminder_stays_in_sight_when_the_first_is_removed(sh, store):
    start_event(sh)
    sh.tap("Add another reminder", "1 hour before", "10 minutes before", "No reminder")
    assert texts(sh, "event_reminder_2") == ["1 hour before"]


@pytest.mark.parametrize(
    ("interval", "start", "days"),
    [
        (MONTH, "2023-12-31", ["2023-12-31", "2024-01-31", "2024-03-31"]),
        (3 * MONTH, "2023-11-05", ["2023-11-05", "2024-02-05", "2024-05-05"]),
        (YEAR, "2020-02-29", ["2020-02-29", "2024-02-29", "2028-02-29"]),
    ],
)
def test_a_month_that_lacks_the_day_is_passed_over(interval, start, days):
    series = event("Rent", start, repeat_interval=interval, repeat_limit=-3)
    found = series.occurrences(0, at("2030-01-01"))
    assert [each.start.date() for each in found] == [*map(date.fromisoformat, days)]


def test_a_span_has_the_occurrences_of_its_days():
    rng = random.Random(0)
    for _ in range(40):
        start = datetime(2023, 10, 1) + timedelta(hours=rng.randrange(500))
        series = event(
            "Any",
            start.isoformat(),
            minutes=rng.choice([0, 60, 3000]),
            repeat_interval=rng.choice([0, DAY, 3 * DAY, WEEK, 2 * WEEK]),
            repeat_rule=rng.randrange(1, 128),
            repeat_limit=rng.choice([0, -3, at("2023-10-25")]),
        )
        days = range(at("2023-10-10"), at("2023-11-01"), DAY)
        by_day = {each for day in days for each in series.occurrences(day, day + DAY - 1)}
        assert by_day == set(series.occurrences(days.start, days.stop - 1))


def test_rows_that_make_no_sense_do_not_break_the_app(sh, store):
    sh.phone.rooted = True
    rows = "('soon', 1, 'Text', 0), (1697385600000, 1697385600000, 'Ms', 0), "
    rows += "(1697385600, 1697385600, 7, -5)"
    insert = f"INSERT INTO events (start_ts, end_ts, title, repeat_interval) VALUES {rows}"
    sh(f'sqlite3 {DATABASE} "{insert}"')
    open_day(sh, 15)
    assert texts(sh, "event_item_title") == ["7"]
    sh.tap("7")
    assert texts(sh, "event_title") == ["7"]


def test_random_use_breaks_nothing(sh, store):
    rng = random.Random(1)
    store.save(event("Run", "2023-10-15 07:00", repeat_interval=WEEK, repeat_rule=65))
    windows = sh.phone.windows
    pages = set()
    for _ in range(600):
        if windows.top.app.package != SimpleCalendar.package:
            sh(f"monkey -p {SimpleCalendar.package} 1")
        front = windows.top.front
        pages.add(type(front).__name__)
        controls = [each for each in front.layout().walk() if each.view.on_click or each.view.field]
        x, y = rng.choice(controls).visible.center
        windows.swipe(x, y, x, y, rng.choice([50, 50, 50, 1000]))
        if rng.random() < 0.2:
            windows.type(rng.choice(["un", "2", "99"]))
        if rng.random() < 0.15:
            windows.press(rng.choice(["BACK", "BACK", "DEL", "ENTER"]))
    assert {"Main", "Editor", "DatePicker", "TimePicker", "Choice"} <= pages
