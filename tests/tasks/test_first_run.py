"""``droidagent setup --suite builtin``, on apps that have their first run ahead of them."""

import pytest

from pytest_droidagent.simulator.ui import widgets
from pytest_droidagent.simulator.ui.page import Page

MARKOR = "net.gsantner.markor"
EXPENSE = "com.arduia.expense"


class FirstScreens(Page):
    """Shows one button at a time, and then gives way to the app's main page."""

    def __init__(self, app, buttons, main):
        super().__init__(app)
        self.buttons, self.main = buttons, main

    def go_on(self):
        self.buttons.pop(0)
        if not self.buttons:
            self.open(self.main())

    def render(self):
        label = self.buttons[0] if self.buttons else ""
        return widgets.window(widgets.button(label, (400, 2000, 300, 120), self.go_on, "button"))


def not_yet_run(app, *buttons):
    """Put these buttons before the app's main page. The list that it gives has those left."""
    left, main = list(buttons), app.main
    app.main = lambda: FirstScreens(app, left, main) if left else main()
    return left


@pytest.fixture
def set_up(droidagent, simulator, phone):
    phone.properties.update({"ro.hardware": "ranchu", "ro.kernel.qemu": "1"})
    where = "--device=sim-0", f"--adb-server=127.0.0.1:{simulator.port}", "--settle=0"
    return lambda *options: droidagent("setup", "--suite=builtin", *where, *options)


def test_each_app_is_taken_to_its_main_screen(set_up, phone):
    left = [
        not_yet_run(phone.apps[MARKOR], "NEXT", "NEXT", "NEXT", "NEXT", "DONE", "OK"),
        not_yet_run(phone.apps[EXPENSE], "Next", "Continue"),
        not_yet_run(phone.apps["com.google.android.contacts"], "Skip", "Don\u2019t allow"),
    ]
    code, said = set_up()
    assert (code, said.count(": ready")) == (0, 5)
    assert left == [[], [], []]
    assert phone.apps[MARKOR].operations == {"MANAGE_EXTERNAL_STORAGE": "allow"}


def test_a_missing_app_and_an_unknown_screen_are_named(set_up, phone):
    del phone.apps[MARKOR]
    not_yet_run(phone.apps[EXPENSE], "Sign in")
    code, said = set_up()
    assert code == 1
    assert f"markor: {MARKOR} is not installed; give its APK with --apk" in said
    assert f"pro expense: its first run stopped at <Screen {EXPENSE}/" in said
    assert "add: --app 'markor' --app 'pro expense'" in said


def test_an_unknown_app_is_refused(set_up):
    refusal = "droidagent setup: builtin has no app 'marcor'. Did you mean markor?\n"
    assert set_up("--app=Marcor") == (2, refusal)
