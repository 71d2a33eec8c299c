"""Trajectories of DroidRun and mobilerun, in each of their modes."""

import json
import random
from pathlib import Path

import pytest

from pytest_droidagent.storage.traces import read_trace

TRACES = Path(__file__).parents[2] / "fixtures" / "traces"
FAST = {"type": "FastAgentInputEvent"}
MANAGER = {"type": "ManagerContextEvent"}


def tool(name, success=True, **arguments):
    event = {"type": "ToolExecutionEvent", "tool_name": name, "tool_args": arguments}
    return event | {"success": success, "summary": "" if success else "Failed"}


def code(source, output=""):
    return [
        {"type": "CodeActInputEvent"},
        {"type": "CodeActResponseEvent", "thought": "", "code": source},
        {"type": "CodeActOutputEvent", "output": output},
    ]


def tap(x, y, **more):
    return {"action_type": "tap", "x": x, "y": y, **more}


@pytest.fixture
def read(tmp_path):
    """Reads a trajectory whose screens each have one label, which is the element 2."""

    def read(labels, events, macro=(), **more):
        (tmp_path / "ui_states").mkdir()
        for number, label in enumerate(labels):
            state = [
                {"index": 1, "className": "View", "bounds": "0,0,400,800"},
                {"index": 2, "className": "Button", "text": label, "bounds": "0,100,400,200"}
                | more,
            ]
            if label != "?":
                (tmp_path / "ui_states" / f"{number:04}.json").write_text(json.dumps(state))
        (tmp_path / "trajectory.json").write_text(json.dumps(events))
        (tmp_path / "macro.json").write_text(json.dumps({"actions": list(macro)}))
        return read_trace(tmp_path)

    return read


def shown(episode):
    return "".join(screen.nodes[-1].text if screen.roots else "?" for screen in episode.screens)


def steps(episode):
    return [str(step) for step in episode.steps]


def test_the_second_action_of_a_turn_has_no_screen():
    episode = read_trace(TRACES / "two-taps-in-a-turn")
    assert [(step.turn, step.target) for step in episode.steps] == [
        (1, "Rooms"),
        (1, ""),
        (2, "Keep lamp"),
    ]
    assert [bool(screen.roots) for screen in episode.screens] == [True, False, True, True]


def test_the_back_key_and_the_claim():
    episode = read_trace(TRACES / "back-key")
    assert [step.action.action_type for step in episode.steps] == ["click", "navigate_back"]
    assert episode.ending == "done"


def test_the_macro_has_the_pixels_and_the_screens_within_a_turn(read):
    bounds = {"left": 0, "top": 100, "right": 400, "bottom": 200}
    between = {"nodes": [{"class": "Button", "text": "B", "bounds": bounds}]}
    events = [FAST, tool("click_at", x=500, y=187), tool("click", index=2), FAST]
    episode = read("AC", events, [tap(200, 149), tap(200, 150, pre_state=between)])
    assert steps(episode) == ["1. click(x=200, y=149) on 'A'", "1. click(x=200, y=150) on 'B'"]
    assert shown(episode) == "ABC"


def test_scaled_coordinates_are_not_taken_for_pixels(read):
    episode = read("AB", [FAST, tool("click_at", x=500, y=187), FAST], displayBounds="0,1,2,3")
    assert steps(episode) == ["1. no action"]


def test_each_tool(read):
    calls = [
        tool("click_area", x1=0, y1=0, x2=20, y2=40),
        tool("long_press_at", x=1, y=2),
        tool("type_text", text="hi"),
        tool("type_secret", secret_id="PIN", index=-1),
        tool("remember", information="all"),
        tool("swipe", coordinate=[200, 700], coordinate2=[200, 100]),
        tool("swipe", coordinate=[5, 5], coordinate2=[5, 5], duration=0.1),
        tool("drag", coordinate=[5, 5], coordinate2=[9, 90]),
        tool("system_button", button="Del"),
        tool("open_app", bundle_id="demo.lamp"),
        tool("a_tool_of_their_own"),
        tool("swipe", success=False, coordinate="up"),
    ]
    assert [line.removeprefix("1. ") for line in steps(read("A", [FAST, *calls]))] == [
        "click(x=10, y=20)",
        "long_press(x=1, y=2)",
        "input_text(text='hi')",
        "input_text(text='<secret PIN>')",
        "scroll(direction='down')",
        "click(x=5, y=5)",
        "drag(x=5, y=5, to_x=9, to_y=90)",
        "key(keycode='KEYCODE_DEL')",
        "open_app(app_name='demo.lamp')",
        "no action",
        "no action  [invalid: Failed]",
    ]


def test_a_turn_without_an_action_shifts_nothing(read):
    result = {"type": "ExecutorActionResultEvent", "action": {"action": "click", "index": 2}}
    scripted = {"type": "ScripterEndEvent", "success": True}
    answer = {"type": "ManagerPlanDetailsEvent", "answer": "Done.", "success": None}
    events = [MANAGER, scripted, MANAGER, tool("click", index=2), result, MANAGER, answer]
    episode = read("ABC", events, [tap(200, 150)])
    assert steps(episode) == [
        "1. no action  [invalid: no action was taken]",
        "2. click(x=200, y=150) on 'B'",
    ]
    assert episode.ending == "done"


def test_code_is_read_and_checked_against_the_macro(read):
    events = [
        *code("click(9)", "No element found"),
        *code("# Search\ntype('tea', index=2)\nsystem_button('Enter')"),
        *code("complete(success=False, reason='No tea.')"),
        {"type": "CodeActEndEvent", "success": False},
    ]
    typed = {"action_type": "input_text", "text": "tea"}
    enter = {"action_type": "key_press", "keycode": 66}
    episode = read("ABC", events, [tap(200, 150, element_index=2), typed, enter])
    assert steps(episode) == [
        "1. no action  [invalid: the device's log does not have it]",
        "2. input_text(x=200, y=150, text='tea') on 'B'",
        "2. keyboard_enter()",
    ]
    assert (shown(episode), episode.ending) == ("AB?C", "infeasible")


def test_a_loop_in_code_is_unknown_and_takes_no_other_turns_taps(read):
    events = [*code("for n in (3, 4): click(n)"), *code("click(2)")]
    episode = read("AB", events, [tap(1, 1), tap(2, 2), tap(200, 150)])
    assert steps(episode) == ["1. no action", "2. click(x=200, y=150) on 'B'"]


def test_the_limit_of_steps_is_no_claim(read):
    end = {"type": "FastAgentEndEvent", "success": False, "reason": "Reached max step count"}
    episode = read("A", [FAST, tool("click", index=2), FAST, end])
    assert (steps(episode), episode.ending) == (["1. click(x=200, y=150) on 'A'"], "steps")


def test_a_missing_file_is_an_unrecorded_screen(read):
    episode = read("A?C", [FAST, tool("click_at", x=1, y=150)] * 3)
    assert [step.target for step in episode.steps] == ["A", "", "C"]


def test_actions_are_not_paired_where_a_look_failed_at_an_unknown_turn(read):
    episode = read("AC", [FAST, tool("click_at", x=1, y=150)] * 3)
    assert not episode.steps_seen
    assert "2 screens for 3 turns" in episode.notes[0]


@pytest.mark.parametrize("seed", range(20))
def test_each_turn_starts_on_its_own_screen_however_many_actions_it_has(read, seed):
    counts = random.Random(seed).choices(range(4), k=5)
    events = []
    for turn, count in enumerate(counts, 1):
        events += [FAST, *[tool("click_at", x=turn, y=150)] * count]
    episode = read("ABCDEF", [*events, FAST, tool("complete")])
    expected = [label + "?" * (count - 1) for label, count in zip("ABCDE", counts, strict=True)]
    assert shown(episode) == "".join(expected) + "F"
    taps = [step for step in episode.steps if step.action]
    assert len(taps) == sum(counts)
    assert all(step.point == (step.turn, 150) for step in taps)


def test_real_trajectories_have_the_actions_and_claims_of_their_events(captures):
    names = {"type": "input_text", "swipe": "long_press"}
    claims = 0
    for path in captures.glob("droidrun*/*/trajectory.json"):
        events = json.loads(path.read_bytes())
        logged = [event["action"]["action"] for event in events if "action" in event]
        episode = read_trace(path.parent)
        assert [step.action.action_type for step in episode.steps] == [
            names.get(name, name) for name in logged
        ]
        claims += episode.ending == "done"
    assert claims == 9
