"""The solutions to the calendar's tasks and questions."""

from datetime import UTC, date, datetime, time

import pytest

from pytest_droidagent.agents.scripted import DONE, Scripted
from pytest_droidagent.androidworld.solutions import SOLUTIONS, calendar_questions
from pytest_droidagent.androidworld.solutions.calendar_reading import day_meant, time_meant
from pytest_droidagent.runner import suites
from pytest_droidagent.simulator.apps.calendar import SimpleCalendar
from pytest_droidagent.simulator.apps.calendar.event import Event
from pytest_droidagent.simulator.apps.calendar.store import EventStore


def play(moves, device):
    """Play a solution, and return its answer."""
    agent = Scripted(moves)
    while True:
        action = agent.step("", device.observe())
        if action is DONE:
            return None
        if action["action_type"] == "answer":
            return action["text"]
        device.act(action)


@pytest.mark.parametrize(
    ("words", "day"),
    [
        ("today", 15),
        ("tomorrow", 16),
        ("Sunday", 22),
        ("this Tuesday", 17),
        ("the Monday after next", 23),
        ("the Sunday after next", 29),
        ("October 19", 19),
        ("October 19 2023", 19),
    ],
)
def test_the_days_of_goals(words, day):
    assert day_meant(words) == date(2023, 10, day)


def test_the_times_of_goals():
    meant = [time_meant(words) for words in ("21:45", "1:30pm", "12am", "12pm")]
    assert meant == [time(21, 45), time(13, 30), time(0), time(12)]


@pytest.mark.parametrize(
    ("question", "params", "answer"),
    [
        ("EventOnDateAtTime", {"date": "tomorrow", "time": "12am"}, "Night shift"),
        ("FirstEventAfterStartTime", {"date": "tomorrow", "time": "9:15pm"}, "Drinks with Ava"),
        ("NextEvent", {}, "Night shift"),
        ("NextMeetingWithPerson", {"person": "Ava"}, "October 16 2023 23:59"),
    ],
)
def test_answers_follow_the_screen_around_midnight(phone, device, question, params, answer):
    store = EventStore(phone.apps[SimpleCalendar.package])
    for title, start in [
        ("Lunch with Ava", (14, 19, 0)),
        ("Night shift", (15, 23, 30)),
        ("Drinks with Ava", (16, 23, 59)),
    ]:
        seconds = int(datetime(2023, 10, *start, tzinfo=UTC).timestamp())
        store.save(Event(None, seconds, seconds + 3600, title))
    assert play(SOLUTIONS[f"SimpleCalendar{question}"](params), device) == answer


@pytest.fixture(scope="module")
def specs(_imported):
    return {spec.name: spec for spec in suites.load(["android_world"])}


@pytest.mark.android_world
@pytest.mark.parametrize("name", calendar_questions.SOLUTIONS)
def test_a_question_is_answered_from_its_goal_and_the_screen(specs, device, name):
    task = specs[name].instance(device, 30, 0)
    with task.active():
        template = task.task.template
        stated = {key: value for key, value in task.params.items() if f"{{{key}}}" in template}
        answer = play(SOLUTIONS[name](stated), device)
        assert task.check(None) == 0
        assert task.check(answer) == 1
        assert task.notes(answer) == []
        for wrong in ("Meeting with Bob", f"{answer}, Meeting with Bob", "October 01 2023 09:00"):
            assert task.check(wrong) == 0


@pytest.mark.android_world
def test_an_instance_that_expects_a_past_event_says_so(specs, device):
    task = specs["SimpleCalendarNextEvent"].instance(device, 30, 16)
    with task.active():
        answer = play(task.solution(), device)
        assert task.params["time"] == "12:00am"
        assert task.check(answer) == 0
        (note,) = task.notes(answer)
    assert "already over" in note


@pytest.mark.android_world
def test_the_editor_and_the_search_work_under_a_keyboard(project, monkeypatch):
    monkeypatch.setenv("_DROIDAGENT_SIM_TIME_SCALE", "0.05")
    project.configure(droid_suite="android_world", droid_settle=0.05)
    tasks = "--droid-tasks=SimpleCalendarAddRepeatingEvent,SimpleCalendarLocationOfEvent"
    project.run(tasks, "--droid-device=sim:realistic").assert_outcomes(passed=2)
