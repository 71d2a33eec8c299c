import json

import pytest

from pytest_droidagent.core.action import Action
from pytest_droidagent.core.errors import UsageError
from pytest_droidagent.storage.traces import read_trace


def dump(text):
    return f'<hierarchy><node text="{text}" bounds="[0,0][400,800]"/></hierarchy>'


def test_dumps_go_by_number_and_a_failed_one_is_a_partial_screen(tmp_path):
    for name, content in {"9": dump("a"), "10": "ERROR: no idle state.", "11": dump("c")}.items():
        (tmp_path / f"step_{name}.xml").write_text(content)
    episode = read_trace(tmp_path)
    assert [[e.text for e in screen.elements] for screen in episode.screens] == [["a"], [], ["c"]]
    assert "no idle state" in episode.screens[1].partial
    assert not episode.steps_seen


def test_no_entity_is_expanded(tmp_path):
    (secret := tmp_path / "private.txt").write_text("private")
    for definition in ('"boom"', f'SYSTEM "{secret.as_uri()}"'):
        (tmp_path / "0.xml").write_text(
            f"<!DOCTYPE hierarchy [<!ENTITY e {definition}>]>{dump('&e;')}"
        )
        with pytest.raises(UsageError, match=r"0\.xml: .*Entity 'e' not defined"):
            read_trace(tmp_path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"<hierarchy>{'<node>' * 300}{'</node>' * 300}</hierarchy>", "over 256 levels"),
        (dump("x" * 2**23), "over the limit of 8 MiB"),
    ],
    ids=["deep", "large"],
)
def test_limits(tmp_path, content, message):
    (tmp_path / "0.xml").write_text(content)
    with pytest.raises(UsageError, match=message):
        read_trace(tmp_path)


@pytest.fixture
def trajectory(tmp_path):
    entries = [
        ("", "FrameLayout", "android.widget.FrameLayout", "0,0,400,800"),
        ("app:id/form", "ScrollView", "app:id/form", "0,100,400,800"),
        ("app:id/name", "EditText", "Name", "0,100,400,200"),
    ]
    keys = ("index", "resourceId", "className", "text", "bounds")
    state = [dict(zip(keys, (n, *entry), strict=True)) for n, entry in enumerate(entries, 1)]
    (tmp_path / "ui_states").mkdir()
    for number in range(2):
        (tmp_path / "ui_states" / f"{number:04}.json").write_text(json.dumps(state))
    actions = [
        {"action_type": "tap", "x": 200, "y": 150},
        {"action_type": "input_text", "text": "Ann"},
    ]
    (tmp_path / "macro.json").write_text(json.dumps({"description": "Name it", "actions": actions}))
    return tmp_path


def test_droidrun_with_its_executors_events_or_without(trajectory):
    typing = Action("input_text", x=200, y=150, text="Ann")
    episode = read_trace(trajectory)
    assert (episode.goal, [step.action for step in episode.steps]) == ("Name it", [typing])
    assert [node.text for node in episode.screens[0].nodes] == ["", "", "Name"]
    assert episode.screens[0].find(resource_id="name").parent.resource_id == "app:id/form"
    events = [
        {"type": "ExecutorContextEvent", "subgoal": "Type the name"},
        {
            "type": "ExecutorActionResultEvent",
            "action": {"action": "type", "text": "Ann", "index": 3},
        },
        {"type": "ManagerPlanDetailsEvent", "success": True},
    ]
    (trajectory / "trajectory.json").write_text(json.dumps(events))
    episode = read_trace(trajectory)
    (step,) = episode.steps
    assert (step.action, step.subtask, step.target) == (typing, "Type the name", "Name")
    assert episode.ending == "done"


@pytest.mark.parametrize("content", ["[{", "[1]", '[{"bounds": "1,2"}]', '{"a": 1}'])
def test_a_damaged_trajectory_is_refused(trajectory, content):
    (trajectory / "ui_states" / "0001.json").write_text(content)
    with pytest.raises(UsageError, match=r"damaged|not valid JSON"):
        read_trace(trajectory)


def test_real_trajectories_agree_with_their_device_logs(captures):
    logs = list(captures.glob("droidrun*/*/macro.json"))
    assert len(logs) == 11
    for log in logs:
        taps = [(a["x"], a["y"]) for a in json.loads(log.read_bytes())["actions"] if "x" in a]
        steps = read_trace(log.parent).steps
        assert "DeleteEvents" not in log.parent.name or steps[5].target == "Delete"
        assert [s.point for s in steps if s.point and s.action.action_type != "long_press"] == taps
