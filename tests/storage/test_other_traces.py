"""Traces of AppAgent, DroidBot and android_world, and dumps that lie in folders of their own."""

import gzip
import json
import os
import pickle
import re
from types import SimpleNamespace

import numpy as np
import pytest

from pytest_droidagent.core.errors import UsageError
from pytest_droidagent.storage.traces import read_trace

DUMP = """<hierarchy><node bounds="[0,0][400,800]">
<node text="Search" focusable="true" bounds="[0,0][400,100]"/>
<node clickable="true" focusable="true" bounds="[0,100][400,200]">
  <node text="Lamp" clickable="true" bounds="[10,110][400,200]"/></node>
<node text="Fan" clickable="true" bounds="[0,200][400,300]"/>
</node></hierarchy>"""


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def steps(episode):
    return [str(step) for step in episode.steps]


@pytest.mark.parametrize(
    ("dump", "image"),
    [
        ("xmls/step_{}.xml", "screenshots/step_{}.png"),
        ("xml/dump_{}.xml", "raw_screenshots/shot_{}.png"),
        ("states/xmls/{}.xml", "states/images/{}.jpg"),
    ],
)
def test_dumps_and_screenshots_in_sibling_folders(tmp_path, dump, image):
    for number in (2, 10):
        write(tmp_path / dump.format(number), DUMP)
        write(tmp_path / image.format(number), "")
        write(tmp_path / "labeled_screenshots" / f"{number}.png", "")
    for named in (tmp_path, (tmp_path / dump).parent):
        found = [screen.screenshot for screen in read_trace(named).screens]
        assert found == [tmp_path / image.format(number) for number in (2, 10)]


def test_no_screenshot_is_taken_from_what_may_be_another_run(tmp_path):
    for run in ("first", "second"):
        write(tmp_path / f"{run}_xml" / "1.xml", DUMP)
        write(tmp_path / f"{run}_screens" / "1.png", "")
    assert read_trace(tmp_path / "second_xml").screens[0].screenshot is None


def test_two_folders_of_dumps_are_refused(tmp_path):
    write(tmp_path / "xml_before" / "1.xml", DUMP)
    write(tmp_path / "xml_after" / "1.xml", DUMP)
    with pytest.raises(UsageError, match="hold dumps"):
        read_trace(tmp_path)


def test_appagent_numbers_what_is_clickable_and_then_what_is_focusable(tmp_path):
    calls = ["tap(2)", "long_press(3)", 'text("tea")', 'swipe(1, "up", "long")', "tap(4)", "FINISH"]
    prompt = "The task you need to complete is to make tea. Your past actions are none."
    lines = []
    for number, call in enumerate(calls, 1):
        write(tmp_path / f"task_lamp_2024-05-14_22-02-59_{number}.xml", DUMP)
        response = f"Observation: A list.\nAction: {call}\nSummary: Did it."
        lines.append(json.dumps({"step": number, "prompt": prompt, "response": response}))
    write(tmp_path / "log_lamp_task_lamp_2024-05-14_22-02-59.txt", "\n".join(lines))
    episode = read_trace(tmp_path)
    assert (episode.goal, episode.ending) == ("make tea", "done")
    assert steps(episode) == [
        "1. click(x=200, y=250) on 'Fan'",
        "2. long_press(x=200, y=50) on 'Search'",
        "3. input_text(text='tea')",
        "4. scroll(direction='down')",
        "5. no action  [invalid: tap(4): the screen has 3 numbered elements]",
        "6. status(goal_status='complete')",
    ]


def test_droidbot_events_lead_through_states_that_are_saved_once(tmp_path):
    for name in "AB":
        root = {"parent": -1, "bounds": [[0, 0], [400, 800]]}
        view = {"parent": 0, "bounds": [[0, 100], [400, 200]], "text": name, "checked": name == "B"}
        state = {"state_str": name, "foreground_activity": f"demo/.{name}", "views": [root, view]}
        write(tmp_path / "states" / f"state_{name}.json", state)
    events = [
        ("A", "B", {"event_type": "touch", "x": None, "y": None, "view": view}),
        ("B", "A", {"event_type": "key", "name": "BACK"}),
        ("B", "lost", {"event_type": "scroll", "direction": "DOWN"}),
    ]
    for number, (start, stop, event) in enumerate(events):
        record = {"start_state": start, "stop_state": stop, "event": event}
        write(tmp_path / "events" / f"event_{number}.json", record)
    write(tmp_path / "events" / "event_9.json", "")
    episode = read_trace(tmp_path)
    assert [screen.activity[-1:] for screen in episode.screens] == ["A", "B", "A", "B", "", ""]
    assert steps(episode) == [
        "1. click(x=200, y=150) on 'A'",
        "2. navigate_back()",
        "3. no action  [invalid: no action was taken]",
        "3. scroll(direction='down')",
        "4. no action",
    ]
    switch = episode.screens[1].find(text="B")
    assert switch.checked
    assert "selected" in switch.unrecorded


def checkpoint(path, protocol=4, **fields):
    def element(left, **fields):
        box = SimpleNamespace(x_min=left, x_max=left + 20, y_min=10, y_max=30)
        return SimpleNamespace(bbox_pixels=box, **fields)

    def row(on):
        switch = element(20, resource_name="demo:id/switch", is_checked=on, is_checkable=True)
        return [element(0, text="Lamp"), switch]

    data = {
        "before_element_list": [row(False), row(False), row(True)],
        "before_screenshot": [np.full((80, 40, 3), 7, np.uint8)] * 3,
        "action_output": [
            'Reason: Try.\nAction: {"action_type": "click", "index": 5}',
            "Reason: It is off.\nAction: {'action_type': 'click', 'index': 1}",
            'Reason: It is on.\nAction: {"action_type": "status", "goal_status": "complete"}',
        ],
        "summary": ["The parameter index is out of range.", "Tapped.", "Done."],
    }
    record = {"goal": "Light it", "task_template": "Lamp", "is_successful": np.float64(1)}
    episodes = [record | {"episode_data": data} | fields]
    path.write_bytes(gzip.compress(pickle.dumps(episodes, protocol)))
    return path


@pytest.mark.parametrize("protocol", [4, 5])
def test_a_checkpoint_has_screens_actions_and_a_reward(tmp_path, protocol):
    episode = read_trace(checkpoint(tmp_path / "Lamp_0.pkl.gz", protocol))
    assert (episode.task, episode.goal, episode.reward) == ("Lamp", "Light it", 1)
    assert steps(episode) == [
        "1. no action  [invalid: The parameter index is out of range.]",
        "2. click(x=30, y=20)",
        "3. status(goal_status='complete')",
    ]
    assert [screen.nodes[-1].checked for screen in episode.screens] == [False, False, True]
    assert episode.screens[0].image.getpixel((39, 79)) == (7, 7, 7)


def test_no_code_in_a_checkpoint_is_run(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    assert read_trace(checkpoint(tmp_path / "Lamp_0.pkl.gz", aux_data=MakesFolder())).success
    assert not (tmp_path / "made").exists()


def test_the_commands_take_a_folder_of_checkpoints(droidagent, tmp_path):
    checkpoint(tmp_path / "Lamp_0.pkl.gz")
    checkpoint(tmp_path / "Lamp_1.pkl.gz", is_successful=0.0)
    checkpoint(tmp_path / "Lamp_2.pkl.gz", is_successful=np.nan, episode_data=np.nan)
    code, said = droidagent("states", "learn", tmp_path, "-o", tmp_path / "s.yaml")
    assert (code, "from 1 of 3 traces" in said) == (0, True)
    assert "Lamp is on" in (tmp_path / "s.yaml").read_text()
    assert droidagent("states", "check", tmp_path / "s.yaml", tmp_path)[0] == 3
    assert droidagent("verify", "--no-model", tmp_path)[0] == 3
    assert (tmp_path / "Lamp_0.pkl.gz.verdicts" / "verdicts.json").exists()


def test_real_appagent_runs_tap_where_their_logs_say(captures):
    logs = list(captures.glob("appagent-settings/*/steps.json"))
    assert len(logs) == 5
    for log in logs:
        logged = json.loads(log.read_bytes())["steps"]
        taps = [(step["step"], tuple(step["point"])) for step in logged if step["action"]]
        assert [(step.turn, step.point) for step in read_trace(log.parent).steps] == taps


def test_a_real_droidbot_run(captures):
    episode = read_trace(captures / "droidbot-notes")
    kinds = [step.action.action_type for step in episode.steps]
    assert kinds == ["kill_app", "open_app", *["click"] * 4, *["input_text"] * 2]
    assert [step.target for step in episode.steps[3:6]] == ["Checklist", "OK", "OK"]
    assert all(screen.screenshot and screen.activity for screen in episode.screens)
    assert episode.screens[-1].find(text="NewCheckList, Label")


def test_real_m3a_histories(captures):
    paths = list(captures.glob("m3a-failed-runs/*.json"))
    assert len(paths) == 2
    for path in paths:
        episode = read_trace(path)
        assert episode.reward == 0
        logged = json.loads(path.read_bytes())["steps"]
        for step, screen, entry in zip(episode.steps, episode.screens, logged, strict=True):
            kind = re.search(r'"action_type": "(\w+)"', entry["action_output"] + entry["summary"])
            assert step.error or step.action.action_type == kind[1]
            assert len(screen.nodes[1:]) == len(entry["ui_description"])


def test_real_checkpoints_without_screens_cannot_be_judged(captures, droidagent, tmp_path):
    write(tmp_path / "s.yaml", "states: [checks: [present: Wi-Fi]]")
    folder = captures / "androidworld-checkpoints"
    code, said = droidagent("states", "check", tmp_path / "s.yaml", folder)
    assert (code, said.count(".pkl.gz: unknown")) == (3, 6)
