from itertools import combinations
from random import Random

import pytest

from pytest_droidagent.core.screen import Screen
from pytest_droidagent.states.checks import Probe


def state(word, more=""):
    return f"{{name: {word}, checks: {{present: {word}}}{more}}}"


A, B, C = map(state, "ABC")
AT_END = state("A", ", at_end: true")
ON_ITS_PAGE = state("A", ", at_end: true, where: {present: Page}")
NEVER, THEN_NEVER = "{never: {present: X}}", "{then_never: {present: X}}"


@pytest.mark.parametrize(
    ("entries", "good", "bad"),
    [
        ([A, B], ["A,x,B", "B,A,B,x"], ["B,A", "A B", "A"]),
        ([A, A], ["A,A"], ["A"]),
        ([f"any_order: [{A}, {B}]", C], ["B,A,C", "A B,C"], ["A,C,B", "A,C"]),
        ([f"one_of: [{A}, in_order: [{B}, {B}]]", C], ["A,C", "B,B,C", "B,B,C,A"], ["B,C", "C,A"]),
        ([A, NEVER], ["A,B"], ["X,A", "A,X"]),
        ([A, THEN_NEVER], ["X,A", "A,X,A"], ["A,X", "A,X,A,X"]),
        ([A, THEN_NEVER, B], ["A,X,A,B"], ["A,B,X,A"]),
        ([AT_END], ["A,B,A"], ["A,B"]),
        ([ON_ITS_PAGE], ["Page A,Home", "Page A,Page,Page A"], ["Page A,Page,Home", "A"]),
    ],
)
def test_order(compare, make, entries, good, bad):
    source = "\n".join(f"- {entry}" for entry in entries)
    verdicts = {
        run: compare(source, make.episode(*run.split(",")))["verdict"] for run in good + bad
    }
    assert verdicts == dict.fromkeys(good, "match") | dict.fromkeys(bad, "mismatch")


def test_the_earliest_match_never_loses_one(compare, make):
    rng = Random(0)
    for _ in range(150):
        wanted = rng.choices("ABC", k=rng.randrange(1, 4))
        shown = [" ".join(rng.sample("ABCD", 2)) for _ in range(rng.randrange(1, 6))]
        choices = combinations(shown, len(wanted))
        possible = any(all(map(str.__contains__, screens, wanted)) for screens in choices)
        record = compare("\n".join(f"- {state(word)}" for word in wanted), make.episode(*shown))
        assert (record["verdict"] == "match") == possible


def test_for_each_follows_the_length_of_a_list(compare, make):
    source = "- {for_each: rows, states: [{checks: {present: '{each.name}'}}]}"
    episode, rows = make.episode("B", "A"), [{"name": name} for name in "ABC"]
    assert compare(source, episode, rows=rows[:2])["verdict"] == "match"
    record = compare(source, episode, rows=rows)
    assert (record["verdict"], record["reached"], record["total"]) == ("mismatch", 2, 3)


def test_a_mismatch_explains_itself(compare, make):
    source = f"""
    - {A}
    - name: Wi-Fi is on
      checks:
        - present: Internet
        - present: {{class: Switch, same_row: Wi-Fi, checked: true}}
    - {B}
    """
    near = make.screen("Internet", make.switch("Wi-Fi", False, row=1))
    assert compare(source, make.episode("x", "A", "y", near, "Internet"))["explanation"] == [
        "1 of 3 essential states reached; missed: Wi-Fi is on",
        "  reached   A (after step 1)",
        "  missed    Wi-Fi is on",
        "  later     B",
        "Wi-Fi is on: no screen shows it.",
        "closest screen: after step 3, com.app/com.app.Main",
        "  expected  present: {class: Switch, same_row: {text: Wi-Fi}, checked: true}",
        "  found     {class: Switch, same_row: {text: Wi-Fi}, checked: false}",
    ]


@pytest.mark.parametrize(
    ("entries", "run", "why"),
    [
        ([A, B], "B,A,x", "it held at the start, which is too early, and not again"),
        ([A, B], "x,A", "the episode ended before it"),
        ([AT_END], "x,A,x", "it held after step 1, but no longer after step 2"),
        ([A, NEVER], "A,X", "it happened after step 1"),
    ],
)
def test_the_kind_of_miss_is_named(compare, make, entries, run, why):
    record = compare("\n".join(f"- {entry}" for entry in entries), make.episode(*run.split(",")))
    assert record["missed"]["why"] == why
    assert record["reached"] < record["total"]


def test_what_was_not_recorded_is_neither_passed_nor_failed(compare, make):
    secure = Screen(partial="the window is secure")
    for check in ("present: A", "absent: x"):
        record = compare(f"- checks: {{{check}}}", make.episode("x", secure))
        assert record["verdict"] == "unknown"
        assert "the window is secure" in record["explanation"][0]
    assert compare(f"- {A}", make.episode(secure, "A"))["verdict"] == "match"
    assert compare(f"- {AT_END}", make.episode(secure, "x"))["verdict"] == "mismatch"
    assert compare("- checks: {installed: com.app}", make.episode("x"))["verdict"] == "unknown"


def test_an_agent_out_of_sight_is_held_only_to_the_last_screen(compare, make):
    episode = make.episode("x", "B", suite="builtin", steps_seen=False)
    assert compare(f"- {A}\n- checks: {{tap: A}}\n- {B}", episode)["verdict"] == "unknown"
    assert compare(f"- {AT_END}", episode)["verdict"] == "mismatch"


def test_the_work_grows_linearly_with_the_steps(compare, make, monkeypatch):
    calls, holds = [], Probe.holds
    monkeypatch.setattr(Probe, "holds", lambda *given: calls.append(1) or holds(*given))
    source = f"- {NEVER}\n- any_order: [{A}, one_of: [{C}, {A}]]\n- {THEN_NEVER}\n- {B}"
    counts = []
    for steps in (50, 500):
        calls.clear()
        compare(source, make.episode(*["A", "X"] * (steps // 2), "A"))
        counts.append(len(calls))
    assert 500 < counts[1] <= 10 * counts[0]
