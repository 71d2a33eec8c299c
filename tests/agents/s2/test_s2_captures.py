"""The parts of s2 that need no model, on screens of real devices."""

import json
from dataclasses import replace
from itertools import pairwise

from pytest_droidagent import Action, Screen
from pytest_droidagent.agents.s2.grounding import match
from pytest_droidagent.agents.s2.verifier import TakenAction, by_code
from pytest_droidagent.agents.s2.view import View, differences
from pytest_droidagent.core.element import Bounds
from pytest_droidagent.storage.traces import read_trace

WIFI = "appagent-settings/wifi__2024-11-12_23-54-19"
DARK = "appagent-settings/darkmode-zh__2024-05-20_20-18-50"


def screen(folder, number):
    dump = Screen.from_xml((folder / f"{number}.xml").read_bytes())
    return replace(dump, screenshot=folder / f"{number}.png")


def test_every_element_of_every_dump_is_listed(captures):
    dumps = [*captures.glob("appagent-settings/*/*.xml"), *captures.glob("single-dumps/*.xml")]
    assert len(dumps) > 20
    for path in dumps:
        shown = Screen.from_xml(path.read_bytes())
        assert len(View(shown).text.split("\n")) == len(shown.elements), path


def test_a_nameless_switch_is_listed_found_and_seen_to_flip(captures):
    off, on = screen(captures / WIFI, 4), screen(captures / WIFI, 5)
    switch = match("the Wi\u2011Fi switch", off)
    assert (switch.index, switch.checked) == (12, False)
    assert 'Switch beside="Wi-Fi" id="switch_widget" unchecked' in View(off).text
    assert by_code(TakenAction(Action("click", 12), off), on) is None
    assert any(line.startswith("+ Switch") and " checked" in line for line in differences(off, on))
    assert len(View(on).images) == 1


def test_named_targets_are_grounded_where_another_agent_tapped(captures):
    found = 0
    for folder in captures.glob("appagent-settings/wifi*"):
        for step in json.loads((folder / "steps.json").read_bytes())["steps"]:
            if name := (step.get("target") or {}).get("first_text_inside"):
                shown = Screen.from_xml((folder / f"{step['step']}.xml").read_bytes())
                if element := match(name, shown):
                    assert Bounds(*step["target"]["bounds"]).contains(*element.bounds.center)
                    found += 1
                else:  # the launcher can show an app twice
                    assert sum(e.text == name for e in shown.elements) == 2
    assert found == 7


def test_taps_with_no_effect_fail_by_code(captures):
    screens = [screen(captures / DARK, number) for number in (4, 5, 6, 7, 8)]
    tap = Action("click", x=540, y=1140)
    verdicts = [by_code(TakenAction(tap, a), b) for a, b in pairwise(screens)]
    assert [verdict and verdict.passed for verdict in verdicts] == [False] * 4


def test_real_typing_is_read_back(captures):
    verdicts = []
    for folder in sorted(captures.glob("droidrun-androidworld/*__*")):
        trace = read_trace(folder)
        for step, before, after in zip(trace.steps, trace.screens, trace.screens[1:], strict=False):
            if step.action and step.action.action_type == "input_text" and not step.error:
                verdict = by_code(
                    TakenAction(replace(step.action, press_enter=False), before), after
                )
                verdicts.append(verdict and verdict.passed)
    assert verdicts == [True] * 15
