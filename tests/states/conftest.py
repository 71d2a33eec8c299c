"""Small screens and episodes, written out by the tests."""

from pathlib import Path
from textwrap import dedent
from xml.sax.saxutils import quoteattr

import pytest

from pytest_droidagent.core.action import Action
from pytest_droidagent.core.episode import Episode, Step
from pytest_droidagent.core.screen import Screen
from pytest_droidagent.states.explaining import record_of
from pytest_droidagent.states.matching import match
from pytest_droidagent.states.reading import parse

NAMES = {"id": "resource-id", "kind": "class", "description": "content-desc"}


class Make:
    @staticmethod
    def node(text="", *children, row=0, box=None, **attributes):
        """Rows are 100 pixels high, on a screen of 400 by 800."""
        bounds = "[{},{}][{},{}]".format(*box or (0, row * 100, 300, row * 100 + 100))
        attributes = {
            "text": text,
            "bounds": bounds,
            "kind": "android.widget.TextView",
        } | attributes
        attributes["package"] = "com.app"
        if "id" in attributes:
            attributes["id"] = f"app:id/{attributes['id']}"
        pairs = (
            f"{NAMES.get(key, key)}={quoteattr(str(value).lower() if value is True else value)}"
            for key, value in attributes.items()
        )
        return f"<node {' '.join(pairs)}>{''.join(children)}</node>"

    def xml(self, *nodes):
        """A plain word is a label, in the row of its position."""
        nodes = [n if n.startswith("<") else self.node(n, row=row) for row, n in enumerate(nodes)]
        root = self.node("", *nodes, box=(0, 0, 400, 800), kind="android.widget.FrameLayout")
        return f"<hierarchy>{root}</hierarchy>"

    def screen(self, *nodes, activity="com.app/com.app.Main"):
        return Screen.from_xml(self.xml(*nodes), activity)

    def switch(self, label, on, row=0):
        box, state = (300, row * 100 + 20, 400, row * 100 + 80), {"checked": True} if on else {}
        toggle = self.node(box=box, kind="android.widget.Switch", checkable=True, **state)
        whole = (0, row * 100, 400, row * 100 + 100)
        return self.node("", self.node(label, row=row), toggle, box=whole, clickable=True)

    def episode(self, *screens, actions=(), **facts):
        """A screen may be a line of labels; an action is a point to tap, or text to type."""
        screens = [self.screen(*s.split()) if isinstance(s, str) else s for s in screens]
        steps = [Step(turn, Action("wait")) for turn in range(1, len(screens))]
        for step, action in zip(steps, actions, strict=False):
            if isinstance(action, str):
                step.action = Action("input_text", text=action)
            elif action:
                step.action, step.point = Action("click", x=action[0], y=action[1]), action
        return Episode("Task", screens=screens, steps=steps, **facts)


@pytest.fixture
def make():
    return Make()


@pytest.fixture
def compare(tmp_path):
    """Gives the record of an episode against the entries under ``states:``."""

    def compare(entries, episode, **params):
        states = parse(f"states:\n{dedent(entries)}", Path(tmp_path, "states.yaml"))
        return record_of(match(states, episode, params))

    return compare


@pytest.fixture
def holds(compare, make):
    """Whether one check holds on one screen."""

    def holds(check, screen, **params):
        screen = make.screen(screen) if isinstance(screen, str) else screen
        record = compare(f"- checks:\n  - {check}", make.episode(screen), **params)
        return {"match": True, "mismatch": False, "unknown": None}[record["verdict"]]

    return holds
