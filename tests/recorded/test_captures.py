"""Real Android screens: every step of each DroidRun and AppAgent run."""

import math
import random
from dataclasses import replace
from functools import cache

import pytest

from pytest_droidagent.core.touch import aimed_control, same_control
from pytest_droidagent.devices.apps import package_of
from pytest_droidagent.devices.gestures import typing
from pytest_droidagent.storage.traces import read_trace


@pytest.fixture(scope="module")
def runs(captures):
    """Each run's episode, by its folder. It is read once, however often it is played."""
    folders = [*captures.glob("droidrun-androidworld/*/"), *captures.glob("appagent-settings/*/")]
    assert len(folders) == 16
    read = cache(read_trace)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("pytest_droidagent.storage.recording.read_trace", read)
        yield {folder: read(folder) for folder in sorted(folders)}


def actions_of(recorded):
    return [step.action for step in recorded.steps]


def own_points(screen, point):
    """Points all over the tapped control, but for those that a view over or inside it holds."""
    control = aimed_control(screen, point)
    left, top, right, bottom = control.bounds
    others = [
        node
        for node in screen.nodes[screen.nodes.index(control) + 1 :]
        if not node.bounds.contains(*point) and (node.clickable or node.unrecorded)
    ]
    others += [node for node in screen.nodes if is_peer(node, control)]
    grid = [(x, y) for x in range(left, right, 13) for y in range(top, bottom, 13)]
    return [at for at in grid if not any(node.bounds.contains(*at) for node in others)]


def is_peer(node, control):
    return node is not control and node.bounds.area == control.bounds.area and not node.children


def other_controls(screen, point):
    """The middles of the views that an agent is offered, but for those of the tapped control."""
    control = aimed_control(screen, point)
    offered = [element for element in screen.elements if not element.bounds.contains(*point)]
    return [
        element.bounds.center
        for element in offered
        if element.clickable or not control.bounds.contains(*element.bounds.center)
    ]


def moved(action, point):
    return replace(action, x=point[0], y=point[1])


def test_an_agent_that_repeats_a_run_follows_it_to_its_end_and_gets_no_reward(runs, play):
    for folder, recorded in runs.items():
        episode = play(folder, actions_of(recorded))
        assert (episode.parted_at, episode.reward, episode.outcome) == (None, None, "unknown")
        assert episode.followed[0] == episode.followed[1] >= len(recorded.steps)
        assert episode.goal == recorded.goal
        for seen, shown in zip(episode.screens, recorded.screens, strict=False):
            assert seen.fingerprint == shown.fingerprint


def test_it_does_so_with_every_tap_moved_within_its_control(runs, play):
    rng = random.Random(0)
    for folder, recorded in runs.items():
        actions = actions_of(recorded)
        for index, step in enumerate(recorded.steps):
            points = own_points(recorded.screens[index], step.point) if step.point else []
            if points:
                actions[index] = moved(step.action, rng.choice(points))
        assert actions != actions_of(recorded)
        episode = play(folder, actions)
        assert episode.parting is None
        assert not episode.same


def test_a_tap_on_another_control_parts_at_that_step(runs, play):
    tried = 0
    for folder, recorded in runs.items():
        for index, step in enumerate(recorded.steps):
            if step.point:
                others = other_controls(recorded.screens[index], step.point)
                nearest = min(others, key=lambda other: math.dist(other, step.point))
                actions = actions_of(recorded)
                actions[index] = moved(step.action, nearest)
                episode = play(folder, actions)
                assert (episode.parted_at, episode.outcome) == (index + 1, "unknown"), folder
                tried += 1
    assert tried == 122


def test_no_other_control_passes_for_the_tapped_one(runs):
    for recorded in runs.values():
        for step, screen in zip(recorded.steps, recorded.screens, strict=False):
            if step.point:
                others = other_controls(screen, step.point)
                assert [at for at in others if same_control(screen, step.point, at)] == []


@pytest.mark.parametrize(
    "change", [lambda text: text[:-1], lambda text: text + ".", lambda text: "_" + text[1:]]
)
def test_one_changed_character_parts_at_that_step(runs, play, change):
    tried = 0
    for folder, recorded in runs.items():
        for index, step in enumerate(recorded.steps):
            if step.action.text:
                actions = actions_of(recorded)
                actions[index] = replace(step.action, text=change(step.action.text))
                assert play(folder, actions).parted_at == index + 1
                tried += 1
    assert tried == 16


def test_a_black_box_repeats_each_run_over_adb(runs, play, adb_agent):
    for folder, recorded in runs.items():
        commands = []
        for action in actions_of(recorded):
            commands += commands_for(action)
        episode = play(folder, adb_agent(*commands))
        assert episode.parting is None
        assert episode.followed[0] == episode.followed[1]


def test_droidbots_run_begins_after_its_set_up(captures, play):
    folder = captures / "droidbot-notes"
    stop, *actions = actions_of(read_trace(folder))
    assert stop.action_type == "kill_app"
    assert play(folder, actions).followed == (len(actions), len(actions))


def commands_for(action):
    if action.action_type == "open_app":
        return [f"monkey -p {package_of(action.app_name)} 1"]
    if action.action_type == "long_press":
        return [f"input swipe {action.x} {action.y} {action.x} {action.y} 1000"]
    return [f"input tap {action.x} {action.y}", *typing(action.text or "")]
