from itertools import permutations
from pathlib import Path

import pytest

from pytest_droidagent.core import secrets
from pytest_droidagent.states.learning import learn
from pytest_droidagent.states.matching import match
from pytest_droidagent.states.reading import parse

LIST = "androidx.recyclerview.widget.RecyclerView"
SAVE, FIRST_ROW, DELETE = (50, 50), (50, 150), (50, 750)


def accepts(source, episode):
    return match(parse(source, Path("s.yaml")), episode).verdict == "match"


class Notes:
    """An app with a list, and a form of two fields of which the list shows one."""

    def __init__(self, make):
        self.make, self.node = make, make.node

    def listing(self, *titles):
        rows = (self.node(title, id="title", row=row) for row, title in enumerate(titles, 1))
        entries = self.node("", *rows, kind=LIST, id="notes", box=(0, 100, 400, 700))
        clock = self.node("Sun, Oct 15 15:34", id="clock")
        return self.make.screen(clock, entries, self.node("Delete", id="delete", row=7))

    def form(self, title="", body=""):
        fields = (
            self.node(words, id=name, kind="android.widget.EditText", row=row)
            for row, (name, words) in enumerate({"edit_title": title, "edit_body": body}.items(), 1)
        )
        stamp = self.node(f"Edited 15:{len(title + body)}", id="stamp", row=4)
        return self.make.screen(self.node("Save", id="save"), *fields, stamp)

    def adding(self, title, body, *, typed=None, save=True, then=(), **facts):
        a, b = typed or (title, body)
        screens = [self.listing("Old"), self.form(), self.form(a), self.form(a, b)]
        screens += [self.listing(*[a] * save, "Old"), *then]
        actions = [None, a, b, SAVE if save else None, DELETE]
        facts = {"params": {"title": title, "body": body, "noise": ["Old"]}} | facts
        return self.make.episode(*screens, actions=actions, goal=f"Add {title}: {body}", **facts)

    def deleting(self, wanted, deleted):
        left, screens, actions = [*deleted, "Kept"], [], []
        for _ in deleted:
            screens += [self.listing(*left), self.make.screen(self.node("Yes", id="yes"))]
            actions += [FIRST_ROW, SAVE]
            left.pop(0)
        params = {"rows": [{"title": title} for title in wanted]}
        facts = {"goal": f"Delete {', '.join(wanted)}", "params": params}
        return self.make.episode(*screens, self.listing(*left), actions=actions, **facts)


@pytest.fixture
def notes(make):
    return Notes(make)


def test_one_episode_serves_other_parameters(notes):
    source = learn([notes.adding("Milk", "Two pints")])
    assert not [word for word in ("Milk", "pints", "Old", "Oct", "15:") if word in source]
    assert accepts(source, notes.adding("Rent", "By Friday"))
    assert not accepts(source, notes.adding("Rent", "By Friday", typed=("Rent", "By Monday")))
    assert not accepts(source, notes.adding("Rent", "By Friday", save=False))
    assert not accepts(source, notes.adding("Rent", "By Friday", then=[notes.listing("Old")]))


def test_a_list_of_any_length(notes):
    source = learn([notes.deleting(["Milk", "Rent"], ["Milk", "Rent"])])
    assert "for_each: rows" in source
    assert accepts(source, notes.deleting(["Ann", "Bob", "Cy"], ["Cy", "Ann", "Bob"]))
    assert not accepts(source, notes.deleting(["Ann", "Bob", "Cy"], ["Ann", "Bob"]))
    assert not accepts(source, notes.deleting(["Ann"], ["Bob"]))


def test_trials_keep_what_they_share_in_whatever_order_they_come(make):
    def switching(*names):
        def screen(on):
            rows = enumerate(("Wi-Fi", "Data", "Sync"))
            return make.screen(*(make.switch(name, name in on, row) for row, name in rows))

        return make.episode(screen(()), screen(names))

    trials = [switching("Wi-Fi", "Data"), switching("Wi-Fi", "Sync"), switching("Wi-Fi", "Data")]
    (source,) = {learn(order) for order in permutations(trials)}
    assert "Data" in learn(trials[:1])
    assert accepts(source, switching("Wi-Fi"))
    assert not accepts(source, switching("Data", "Sync"))


def test_parameters_that_coincide_in_one_trial_are_told_apart_by_another(notes):
    source = learn([notes.adding("Echo", "Echo"), notes.adding("Milk", "Two pints")])
    assert accepts(source, notes.adding("Rent", "By Friday"))
    assert not accepts(source, notes.adding("Rent", "By Friday", typed=("By Friday", "Rent")))


def test_without_parameters_the_typed_text_is_kept_as_it_is(notes):
    source = learn([notes.adding("{Milk}", "2 pints", params={})])
    assert accepts(source, notes.adding("{Milk}", "2 pints", params={}))
    assert not accepts(source, notes.adding("{Milk}", "3 pints", params={}))


def test_a_task_that_only_goes_somewhere(make):
    source = learn([make.episode("Home", make.screen("Timers", "12:30", activity="a.b/a.b.Clock"))])
    assert "12:30" not in source
    assert accepts(source, make.episode("x", make.screen("Timers", "9:00", activity="a.b/.Clock")))
    assert not accepts(source, make.episode("Home", make.screen("Alarms", activity="a.b/.Clock")))


@pytest.mark.parametrize("facts", [{}, {"params": {}}])
def test_a_secret_is_not_written(notes, monkeypatch, facts):
    monkeypatch.setattr(secrets, "_declared", {"hunter"})
    episode = notes.adding("Login", "Use hunter here", **facts)
    source = learn([episode])
    assert "hunter" not in source
    assert accepts(source, episode)
