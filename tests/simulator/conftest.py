import pytest

from pytest_droidagent.core.screen import Screen
from pytest_droidagent.simulator.phone import Phone
from pytest_droidagent.simulator.shell import Shell, Streams


class Hands:
    """Uses a phone through its shell alone, with no socket in between."""

    def __init__(self):
        self.phone = Phone()

    def run(self, command):
        status = Shell(self.phone).run(command, streams := Streams())
        return status, streams.stdout.decode(errors="replace"), streams.stderr.decode()

    def __call__(self, command):
        status, output, errors = self.run(command)
        assert (status, errors) == (0, "")
        return output

    @property
    def screen(self):
        return Screen.from_xml(self("uiautomator dump /dev/tty"))

    @property
    def labels(self):
        return [element.label for element in self.screen.elements if element.label]

    def find(self, label):
        found = [e for e in self.screen.elements if label in (e.text, e.description, e.hint)]
        assert found, f"{label!r} is not among {self.labels}"
        return found[0]

    def tap(self, *labels):
        for label in labels:
            self("input tap {} {}".format(*self.find(label).bounds.center))

    def hold(self, label):
        self("input swipe {0} {1} {0} {1} 1000".format(*self.find(label).bounds.center))

    def open(self, app):
        self("input keyevent HOME")
        self.tap(app)


@pytest.fixture
def sh():
    return Hands()


@pytest.fixture(scope="session")
def make_hands():
    return Hands
