"""How the calendar writes dates, repetitions and reminders."""

from datetime import date

from .event import DAY, MONTH, NO_REMINDER, WEEK, YEAR, Event

#: From Monday on, as are the bits of a weekly event's rule.
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
REPETITIONS = {0: "No repetition", DAY: "Daily", WEEK: "Weekly", MONTH: "Monthly", YEAR: "Yearly"}
UNITS = {DAY: "days", WEEK: "weeks", MONTH: "months", YEAR: "years"}


def month_title(day: date, today: date) -> str:
    """Return "October", with the year if it is not this one."""
    return f"{day:%B}{_other_year(day, today)}"


def day_title(day: date, today: date) -> str:
    """Return "October 19 (Thu)", with the year if it is not this one."""
    return f"{day:%B} {day.day}{_other_year(day, today)} ({day:%a})"


def _other_year(day: date, today: date) -> str:
    return "" if day.year == today.year else f" {day.year}"


def full_date(day: date) -> str:
    return f"{day:%B} {day.day} {day.year}"


def section_title(day: date) -> str:
    """Return "19 Thursday"."""
    return f"{day.day} {day:%A}"


def times(event: Event) -> str:
    """Return "23:30 - 00:15 (20 Friday)". The day is that of the end, if it is another."""
    text = f"{event.start:%H:%M}"
    if event.is_all_day:
        text = "All-day"
    elif event.end_ts != event.start_ts:
        text += f" - {event.end:%H:%M}"
    if event.end.date() != event.start.date():
        text += f" ({section_title(event.end)})"
    return text


def repetition(event: Event) -> str:
    if event.repeat_interval in REPETITIONS:
        return REPETITIONS[event.repeat_interval]
    return f"{event.repeat_interval // event.repeat_unit} {UNITS[event.repeat_unit]}"


def weekdays(rule: int) -> str:
    """Return the days of a weekly event, such as "Tue, Fri"."""
    names = [name[:3] for bit, name in enumerate(WEEKDAYS) if rule & (1 << bit)]
    return "Every day" if len(names) == len(WEEKDAYS) else ", ".join(names)


def reminder(minutes: int) -> str:
    if minutes == NO_REMINDER:
        return "No reminder"
    if minutes == 0:
        return "At start"
    if minutes == 60:
        return "1 hour before"
    return f"{minutes} minutes before"
