"""What `droidagent states` makes of traces that do not record everything."""

import shutil
from pathlib import Path

import pytest

from pytest_droidagent.core.errors import UsageError
from pytest_droidagent.states.learning import learn
from pytest_droidagent.states.matching import match
from pytest_droidagent.states.reading import parse
from pytest_droidagent.storage.traces import read_trace

TRACES = Path(__file__).parents[2] / "fixtures" / "traces"


def verdict(check, trace):
    return match(parse(f"states: [checks: [{check}]]", Path("s.yaml")), read_trace(trace)).verdict


@pytest.mark.parametrize(
    ("states", "trace", "code", "said"),
    [
        ("keep.yaml", "two-taps-in-a-turn", 0, "Keep is tapped (at step 2)"),
        # The only tap that could be on Remove was made on a screen that is not in the trace.
        ("remove.yaml", "two-taps-in-a-turn", 3, "the trace does not record it"),
        ("remove.yaml", "back-key", 1, "missed: Remove is tapped"),
        ("on.yaml", "switch-unrecorded", 3, "does not record whether an element is checked"),
    ],
)
def test_check(droidagent, states, trace, code, said):
    found, output = droidagent("states", "check", TRACES / states, TRACES / trace)
    assert found == code
    assert said in output
    assert "checked: false" not in output


@pytest.mark.parametrize(
    ("check", "expected"),
    [
        ("present: {id: toggle, checked: false}", "unknown"),
        ("absent: {id: toggle, checked: true}", "unknown"),
        ("present: {id: toggle, enabled: true}", "unknown"),
        ("present: {text: Night mode, same_row: {checked: true}}", "unknown"),
        ("present: {text: Night mode, inside: {scrollable: false}}", "unknown"),
        ("""present: {xpath: '//Switch[@checked="false"]'}""", "unknown"),
        ("tap: {text: Night mode, selected: false}", "unknown"),
        ("tap: {id: toggle, checked: false}", "mismatch"),
        ("present: {id: dimmer, checked: true}", "mismatch"),
        ("present: {text: Day mode, same_row: {checked: true}}", "mismatch"),
        ("present: {id: toggle}", "match"),
    ],
)
def test_an_unrecorded_flag_is_unknown_only_where_it_decides(check, expected):
    assert verdict(check, TRACES / "switch-unrecorded") == expected


def test_a_recorded_flag_is_used(tmp_path):
    trace = shutil.copytree(TRACES / "switch-unrecorded", tmp_path / "trace")
    switch = '"Switch",\n  "checkedState": "'
    for number, checked in enumerate((False, True)):
        path = trace / "ui_states" / f"{number:04}.json"
        path.write_text(path.read_text().replace(switch, f"{switch}isChecked={checked}"))
    assert verdict("present: {id: toggle, checked: true}", trace) == "match"
    assert "Night mode is on" in learn([read_trace(trace)])


def test_a_flag_that_no_dump_has_is_unknown():
    assert verdict("present: {text: Lamp, selected: false}", TRACES / "idle") == "unknown"
    assert verdict("present: {text: Lamp, clickable: false}", TRACES / "idle") == "mismatch"


def test_states_that_an_idle_agent_passes_are_not_learned(droidagent, tmp_path):
    states = tmp_path / "s.yaml"
    code, said = droidagent("states", "learn", TRACES / "never-leaves-home", "-o", states)
    assert code == 2
    assert "an agent that does nothing would pass" in said
    assert not states.exists()


def test_nor_are_they_learned_from_an_episode_that_comes_back_to_its_start(make):
    with pytest.raises(UsageError, match="an agent that does nothing"):
        learn([make.episode("Home", "Rooms", "Home", suite="demo")])


def test_a_switch_without_a_flag_is_learned_by_its_words(make):
    def page(words):
        toggle = make.node(words, id="toggle", box=(300, 200, 400, 300))
        return make.screen("Lights", "Kitchen", "Lamp", toggle)

    source = learn([make.episode(page("Off"), page("On"), actions=[(350, 250)])])
    assert "Lamp says On" in source


def test_learning_copes_with_a_flag_that_only_some_screens_record(make):
    def page(words, **flags):
        toggle = make.node(words, id="toggle", box=(300, 200, 400, 300), **flags)
        return make.screen("Lights", "Kitchen", "Lamp", toggle)

    first = page("Dim")
    first.nodes[-1].unrecorded = frozenset({"checkable", "checked"})
    episode = make.episode(first, page("Dim", checkable=True, checked=True), actions=[(350, 250)])
    assert "checked: true" in learn([episode])
