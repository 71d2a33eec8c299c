import json
import re

import pytest

from pytest_droidagent.agents.s2.memory import Lesson, Lessons, Memory, recall
from pytest_droidagent.core.errors import UsageError
from tests.support.model_server import failure
from tests.support.s2_model import S2Model, sections

WIFI = ("--droid-tasks=SystemWifiTurnOn", "--droid-s2-text-only")


def test_lessons_are_learned_by_a_command_and_only_read_by_tests(project, model, droidagent):
    path, learn = project.path / "memory.json", ("--memory", "memory.json")
    project.run(*WIFI, "--droid-max-steps=1", "--droid-out=bad").assert_outcomes(failed=1)
    project.run(*WIFI, "--droid-out=good").assert_outcomes(passed=1)

    assert droidagent("learn", "bad", *learn)[0] == 0
    lessons = Lessons.read(path)
    assert ([one.success for one in lessons.narrative], lessons.episodic) == ([False], [])

    after_failure = path.read_bytes()
    model.answer = lambda call: failure(503)
    assert droidagent("learn", "good", *learn)[0] == 3
    model.answer = lambda call: "No."
    code, said = droidagent("learn", "good", *learn)
    assert (code, "summary was unusable" in said, path.read_bytes()) == (3, True, after_failure)

    model.answer = S2Model()
    code, said = droidagent("learn", "bad", "good", *learn)
    assert (code, "1 of 2 episodes" in said) == (0, True)
    lessons, learned = Lessons.read(path), path.read_bytes()
    assert [one.success for one in lessons.narrative] == [True]
    assert [one.about for one in lessons.episodic] == ["Flip the switch", "Open the Internet page"]
    assert "0 of 1 episodes" in droidagent("learn", "good", *learn)[1]

    project.write("advice.txt", "\ufeffWi-Fi is under Internet.\r\n\r\n")
    model.calls.clear()
    files = ("--droid-s2-memory=memory.json", "--droid-s2-advice=advice.txt")
    project.run(*WIFI, *files).assert_outcomes(passed=1)
    manager, worker = map(sections, model.calls[:2])
    assert "(succeeded): Lesson of a success" in manager["From similar goals"]
    assert worker["From similar subtasks"].endswith("How to Open the Internet page")
    for prompt in (manager, worker):
        assert prompt["Advice"].endswith("another way.\nWi-Fi is under Internet.")
    assert path.read_bytes() == learned


def test_learn_refuses_bad_input_and_keeps_the_file(project, model, droidagent):
    path = project.write("memory.json", "my notes")
    code, said = droidagent("learn", ".", "--memory", path)
    assert (code, "not valid JSON" in said, path.read_text()) == (2, True, "my notes")
    code, said = droidagent("learn", ".", "--memory", "new.json")
    assert (code, "not a run folder" in said, model.calls) == (2, True, [])


def test_a_missing_file_is_a_usage_error(project, model):
    result = project.run(*WIFI, "--droid-s2-memory=absent.json")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines(["*cannot read*absent.json*"])
    assert not (project.path / "droid-runs").exists()


@pytest.mark.parametrize(
    ("data", "message"), [(b"x" * 20_001, "the limit is 20000"), ("é".encode("utf-16"), "UTF-8")]
)
def test_unusable_advice_is_refused(tmp_path, data, message):
    (tmp_path / "advice").write_bytes(data)
    with pytest.raises(UsageError, match=message):
        Memory.load(tmp_path / "advice", None)


def test_the_stored_sample_opens_and_is_recalled(fixtures):
    memory = Memory.load(None, fixtures / "formats/memory-1.json")
    (narrative,) = memory.narratives("Add Emil Berg to the contacts, with the number +12015550100.")
    assert narrative.endswith("and save.")
    assert memory.narratives("Record an audio clip.") == []
    assert len(memory.episodes("fill in the contact form")) == 1


def test_a_mistyped_key_is_named(tmp_path):
    data = {"format": "droidagent-memory", "version": 1, "episodic": [{"about": "a", "leson": ""}]}
    (tmp_path / "memory.json").write_text(json.dumps(data))
    with pytest.raises(UsageError, match=r"episodic\.0\.leson"):
        Lessons.read(tmp_path / "memory.json")


def test_recall_ranks_by_shared_words():
    subjects = ("Turn Bluetooth on", "Turn Wi-Fi off", "Turn Wi-Fi on", "打开深色模式", "42")
    lessons = [Lesson(about=subject, lesson="") for subject in subjects]
    assert [one.about for one in recall("turn wi-fi ON", lessons)] == list(subjects[2:0:-1])
    assert [one.about for one in recall("关闭深色模式", lessons)] == ["打开深色模式"]
    assert recall("", lessons) == []


def test_the_documented_file_opens(fixtures, tmp_path):
    page = (fixtures.parent / "docs/reference/s2.md").read_text(encoding="utf-8")
    (tmp_path / "memory.json").write_text(re.findall(r"(?s)```json\n(.*?)```", page)[-1])
    memory = Memory.load(None, tmp_path / "memory.json")
    assert memory.episodes("Flip the switch") == ["Flip the switch: Tap the Wi-Fi row."]
