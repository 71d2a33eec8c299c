import importlib.util
import sys

import pytest

from pytest_droidagent.gate import digests

SOURCE = """
from pytest_droidagent import Task
LIMIT, UNUSED = 3, 4
OTHER = 5
def read(device):
    return device.shell("get")
class Base(Task):
    def check(self, device):
        return self.matches(read(device))
    def matches(self, text):
        return text == self.wanted and len(text) < LIMIT
class Mine(Base):
    goal = "Do it."
    wanted = "1"
    def solution(self):
        return [OTHER]
"""


@pytest.mark.parametrize(
    ("old", "new", "changes"),
    [
        ('"get"', '"got"', True),
        ("= 3,", "= 2,", True),
        ('wanted = "1"', 'wanted = "0"', True),
        ("text == self", "text != self", True),
        ("OTHER = 5", "OTHER = 6", False),
        ("return [OTHER]", "return []", False),
        ("def read(device):", 'def read(device: object) -> str:\n    """Prose."""  # too\n', False),
        ('"get"', "\n  'get',\n", False),
    ],
)
def test_only_what_the_check_uses_counts(tmp_path, monkeypatch, old, new, changes):
    found = []
    for number, source in enumerate((SOURCE, SOURCE.replace(old, new))):
        (path := tmp_path / f"{tmp_path.name}_{number}.py").write_text(source)
        module = importlib.util.module_from_spec(
            importlib.util.spec_from_file_location(path.stem, path)
        )
        monkeypatch.setitem(sys.modules, path.stem, module)
        module.__spec__.loader.exec_module(module)
        found.append(digests.of_checker(module.Mine))
    assert (found[0] != found[1]) is changes


def test_a_state_files_comments_and_line_ends_do_not_count(tmp_path):
    found = []
    for data in (b"a: [1]\nb: 2\n", b"# Note\r\nb: 2\r\na:\r\n- 1\r\n", b"a: [2]\nb: 2\n"):
        (tmp_path / "states.yaml").write_bytes(data)
        found.append(digests.of_states(tmp_path / "states.yaml"))
    assert found[0] == found[1] != found[2]


@pytest.mark.android_world
def test_android_worlds_checkers_are_read():
    from pytest_droidagent.runner import suites

    found = {spec.name: digests.of_checker(spec.source) for spec in suites.load(["android_world"])}
    assert digests.of_checker(object) not in found.values()
    assert found["MarkorCreateFolder"] != found["SystemWifiTurnOn"]
