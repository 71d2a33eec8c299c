"""Routes, and where an episode leaves one."""

from random import Random

import pytest

from pytest_droidagent.core import secrets
from pytest_droidagent.core.action import Action
from pytest_droidagent.core.goals import carry_over
from pytest_droidagent.core.route import Route
from pytest_droidagent.core.route_parting import part
from pytest_droidagent.report.terminal import explain
from tests.support.plays import BACK, DONE, DOWN, UP, WAIT, fill, page, play, tap

LIST = page("List", "Ann Lee", "Bo", "New")
LOWER = page("List", "Cy", "New")
FORM = page("Form", "Name:", "PIN:", "Save", "Cancel")
CARD = page("Card", "Edit")


def renaming(old="Ann Lee", new="Ann Fox", typed=None):
    return [tap(LIST, old), fill(FORM, "Name", typed or new), tap(FORM, "Save"), (CARD, DONE)]


GOAL = "Rename Ann Lee to Ann Fox."
ROUTE = Route.of(play(*renaming(), goal=GOAL))


def parting_of(*steps, routes=(ROUTE,), **facts):
    parting = part(routes, play(*steps, **({"goal": GOAL} | facts)))
    return parting and (parting.turn, parting.did, parting.baseline_did)


def test_a_parting_names_the_step_and_both_actions():
    steps = [*renaming()[:2], tap(FORM, "Cancel"), (LIST, DONE)]
    assert parting_of(*steps) == (3, "Tap “Cancel”", "Tap “Save”")


def test_a_tap_by_coordinates_is_the_same_as_one_by_index():
    assert parting_of((LIST, Action("click", x=130, y=420)), *renaming()[1:]) is None


def test_an_episode_that_just_ends_parts_after_its_last_step():
    found = parting_of(*renaming()[:2], ending="raised")
    assert found == (3, "Nothing: the agent raised", "Tap “Save”")


@pytest.mark.parametrize("seed", range(30))
def test_waits_searches_and_detours_do_not_hide_the_mistake(seed):
    rng = Random(seed)
    steps = []
    for screen, action in renaming()[:2]:
        detours = [
            [(screen, WAIT)],
            [(screen, DOWN), (LOWER, UP)],
            [(screen, "no action")],
            [(screen, Action("click", x=5, y=2300)), (page("Elsewhere", "Other"), BACK)],
        ]
        for detour in rng.choices(detours, k=rng.randrange(3)):
            steps += detour
        steps.append((screen, action))
    assert parting_of(*steps, tap(FORM, "Cancel")) == (len(steps) + 1, "Tap “Cancel”", "Tap “Save”")


def test_the_detour_is_the_parting_if_it_used_up_the_steps():
    steps = [tap(LIST, "Bo"), (FORM, BACK), *renaming()[:2]]
    assert parting_of(*steps) == (1, "Tap “Bo”", "Tap “Ann Lee”")


def test_another_instance_is_held_to_its_own_goal():
    other = {"goal": "Rename Bo to Bo van Dam.", "trial": 3}
    assert parting_of(*renaming("Bo", "Bo van Dam"), **other) is None
    found = parting_of(*renaming("Bo", typed="Bo van"), **other)
    assert found == (2, "Type “Bo van” in “Name”", "Type “Bo van Dam” in “Name”")
    assert parting_of(*renaming("Ann Lee", "Bo van Dam"), **other) == (
        1,
        "Tap “Ann Lee”",
        "Tap “Bo”",
    )


def test_the_route_that_is_followed_furthest_counts():
    other_way = [tap(LIST, "New"), tap(CARD, "Edit"), *renaming()[1:]]
    routes = [ROUTE, Route.of(play(*other_way, goal=GOAL))]
    found = parting_of(*other_way[:2], (FORM, DONE), routes=routes)
    assert found == (3, "Declare the task complete", "Type “Ann Fox” in “Name”")


def test_steps_that_were_not_seen_part_nowhere():
    assert parting_of((LIST, DONE), steps_seen=False) is None


@pytest.mark.parametrize(
    ("text", "carried"),
    [("Ann Lee", "Bo"), ("12.50", "7.25"), ("Pay", "Pay"), ("Ann", None), ("Le", None), ("", None)],
)
def test_a_parameter_is_carried_over_only_where_that_is_clear(text, carried):
    assert carry_over(text, "Pay Ann Lee, in cash, $12.50.", "Pay Bo, in cash, $7.25.") == carried


def test_a_number_is_carried_over_without_its_unit():
    assert carry_over("3", "Meet at 3h for 60 mins.", "Meet at 15h for 45 mins.") == "15"


def test_a_route_holds_no_text_that_the_goal_lacks(monkeypatch):
    monkeypatch.setattr(secrets, "_declared", set())
    secrets.declare("sk-declared")
    shown = page("Form", "hunter2:", "Signed in as hunter2", "x" * 55 + "sk-declared")
    episode = play(
        fill(FORM, "Name", "hunter2"),
        fill(FORM, "PIN", "4711"),
        tap(shown, "hunter2"),
        tap(shown, "Signed in as hunter2"),
        tap(shown, "x" * 55 + "sk-declared"),
        (CARD, Action("answer", text="a private answer")),
        (CARD, Action("status", goal_status="complete", text="a private answer")),
        goal="Sign in with sk-declared.",
    )
    route = Route.of(episode)
    for secret in ("hunter2", "4711", "sk-", "private"):
        assert secret not in repr(route)
    assert str(route.moves[0]) == "Type <7 characters> in “Name”"
    assert part([route], episode) is None


def test_a_parting_does_not_show_a_password():
    assert "4711" not in parting_of(tap(LIST, "Ann Lee"), fill(FORM, "PIN", "4711"))[1]


def test_the_terminal_shows_the_steps_around_the_parting():
    episode = play(*[(LIST, WAIT)] * 3, *renaming()[:1], *[(FORM, DOWN)] * 9, goal=GOAL)
    assert explain(episode, [ROUTE]).splitlines()[2:] == [
        "parts:      from the baseline at step 5",
        "this run:   Scroll down",
        "baseline:   Type “Ann Fox” in “Name”",
        "steps:        3. wait()",
        "              4. click(index=0)",
        "            > 5. scroll(direction='down')",
        "              6. scroll(direction='down')",
        "              7. scroll(direction='down')",
        "              and 6 more steps",
    ]
    assert "last steps: 9. scroll" in explain(episode)


def test_a_route_leaves_out_what_its_episode_did_in_vain():
    in_vain = [(LIST, Action("click", x=5, y=2300)), tap(LIST, "Bo"), (FORM, BACK), (LIST, "bad")]
    assert Route.of(play(*in_vain, *renaming(), goal=GOAL)) == ROUTE
