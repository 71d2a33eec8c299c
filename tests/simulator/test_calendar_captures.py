"""Repeats an agent's runs on the real Simple Calendar Pro, by the control that each step tapped."""

import json
import re
import shlex
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

import pytest

from pytest_droidagent.simulator.apps.calendar import SimpleCalendar
from pytest_droidagent.simulator.apps.calendar.event import DAY, WEEK, Event
from pytest_droidagent.simulator.apps.calendar.store import EventStore


def october(day, hour, minutes, title, description, **repetition):
    start = datetime(2023, 10, day, hour, tzinfo=UTC)
    end = start + timedelta(minutes=minutes)
    times = int(start.timestamp()), int(end.timestamp())
    return Event(None, *times, title, "", description, **repetition)


#: By the end of a run's name: the day that it opens, and the hour, length and repetition of the
#: event that its goal asks for.
ADDED = {
    "41649c92": (19, 3, 45, {}),
    "0c81e20f": (29, 21, 60, {}),
    "0248f583": (16, 8, 60, {}),
    "0704f99c": (24, 3, 60, {"repeat_interval": WEEK, "repeat_rule": 0b10}),
    "03c47982": (22, 20, 60, {"repeat_interval": WEEK, "repeat_rule": 0b1000000}),
    "7ca56359": (23, 15, 15, {"repeat_interval": DAY}),
}
#: The day that each of the other runs opens, and the hours of the events that its goal deletes.
DELETED = {"f9e9cbb9": (24, range(24)), "ff0aa20c": (19, range(24)), "0b936c58": (18, [13])}
#: The real agent ran out of steps before it saved.
NEVER_SAVED = "7ca56359"


def real_name(element):
    """Return a captured element's class, id and label. For no label, DroidRun repeats either."""
    label = element["text"]
    if label == element["resourceId"] or label.endswith("." + element["className"]):
        label = ""
    return element["className"], element["resourceId"], label


def simulated_name(node):
    return node.class_name.rpartition(".")[2], node.resource_id, node.text or node.description


def essence(event):
    texts = event.title, event.location, event.description
    return event.start_ts, event.end_ts, *texts, event.repeat_interval, event.repeat_rule


@dataclass
class Replay:
    goal: str
    before: list
    after: list = field(default_factory=list)
    #: For each tap, long press and tap before typing: its control, and whether that was found.
    taps: list = field(default_factory=list)
    #: The same for each labelled element of the real screens.
    labels: list = field(default_factory=list)


def events_in_sight(elements, day):
    """Return the events of a real day's page, from the title, times and description of each."""
    texts = [e["text"] for e in elements if re.search(r"event_item_(?!holder)", e["resourceId"])]
    events = []
    for title, times, description in zip(texts[::3], texts[1::3], texts[2::3], strict=True):
        start, end = (datetime.strptime(clock, "%H:%M") for clock in times.split(" - "))
        events.append(october(day, start.hour, (end - start).seconds // 60, title, description))
    return events


def counterpart(screen, elements, index):
    """Return the node with a real element's class, id and label; of several, by its rank."""
    (target,) = [element for element in elements if element["index"] == index]
    rank = [e for e in elements if real_name(e) == real_name(target)].index(target)
    alike = [node for node in screen.nodes if simulated_name(node) == real_name(target)]
    return real_name(target), alike[rank] if rank < len(alike) else None


def repeat(folder, day, sh):
    run = json.loads((folder / "steps.json").read_bytes())
    states = [json.loads(path.read_bytes()) for path in sorted(folder.glob("ui_states/*.json"))]
    store = EventStore(sh.phone.apps[SimpleCalendar.package])
    for event in [*events_in_sight(states[2], day), october(2, 9, 30, "Bystander", "")]:
        store.save(event)
    replay = Replay(run["goal"], store.all())
    sh(f"monkey -p {SimpleCalendar.package} 1")
    for step in run["steps"][1:]:
        elements = states[step["state"]]
        screen = sh.screen
        shown = {simulated_name(node) for node in screen.nodes}
        labelled = [real_name(element) for element in elements if real_name(element)[2]]
        replay.labels += [(name, name in shown) for name in labelled]
        action = step["action"]
        if action is None:
            continue
        name, node = counterpart(screen, elements, action["index"])
        replay.taps.append((name, node is not None))
        if node is None:
            continue
        milliseconds = 1000 if action["action"] == "long_press" else 50
        sh("input swipe {0} {1} {0} {1} {2}".format(*node.bounds.center, milliseconds))
        if action["action"] == "type":
            sh(f"input text {shlex.quote(action['text'].replace(' ', '%s'))}")
    replay.after = store.all()
    return replay


@pytest.fixture(scope="module")
def replays(captures, make_hands):
    days = {run: facts[0] for run, facts in (ADDED | DELETED).items()}
    folders = {path.name[-8:]: path for path in captures.glob("droidrun-*/SimpleCalendar*")}
    assert folders.keys() == days.keys()
    return {run: repeat(folders[run], day, make_hands()) for run, day in days.items()}


def test_every_tap_finds_its_control(replays):
    taps = [tap for replay in replays.values() for tap in replay.taps]
    assert [name for name, found in taps if not found] == []
    assert len(taps) == 98


def test_the_labelled_elements_of_the_real_screens_are_there(replays):
    labels = [label for replay in replays.values() for label in replay.labels]
    assert [name for name, found in labels if not found] == []
    assert len(labels) == 1652


@pytest.mark.parametrize("run", sorted(ADDED.keys() - {NEVER_SAVED}))
def test_a_run_adds_the_event_of_its_goal(replays, run):
    replay = replays[run]
    day, hour, minutes, repetition = ADDED[run]
    title, description = re.findall(r"'(.+?)'", replay.goal)
    *kept, added = replay.after
    assert kept == replay.before
    assert essence(added) == essence(october(day, hour, minutes, title, description, **repetition))


def test_the_run_that_never_saved_adds_nothing(replays):
    assert replays[NEVER_SAVED].after == replays[NEVER_SAVED].before


@pytest.mark.parametrize("run", DELETED)
def test_a_run_deletes_the_events_of_its_goal(replays, run):
    replay = replays[run]
    day, hours = DELETED[run]
    kept = [e for e in replay.before if e.start.day != day or e.start.hour not in hours]
    assert replay.after == kept != replay.before
