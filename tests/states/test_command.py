import pytest


@pytest.fixture
def dumps(make, tmp_path):
    def dumps(name, *switches):
        (folder := tmp_path / name).mkdir()
        for number, on in zip((1, 2, 10), switches, strict=False):
            (folder / f"dump_{number}.xml").write_text(make.xml(make.switch("Wi-Fi", on)))
        return folder

    return dumps


def test_learn_then_check(droidagent, dumps, tmp_path):
    states, good, bad = tmp_path / "new" / "s.yaml", dumps("a", 0, 0, 1), dumps("b", 0, 1, 0)
    code, said = droidagent("states", "learn", good, "-o", states, "--param", "colour=red")
    assert (code, "No state depends on colour" in said) == (0, True)
    assert droidagent("states", "check", states, good)[0] == 0
    code, said = droidagent("states", "check", states, good, bad)
    assert code == 1
    assert f"{good}: match" in said
    assert f"{bad}: mismatch: 0 of 1 essential states reached; undone: Wi-Fi is on" in said


@pytest.mark.parametrize("option", ["--out", "--output"])
def test_both_long_names_of_the_file_to_write(droidagent, dumps, tmp_path, option):
    assert droidagent("states", "learn", dumps("a", 0, 1), option, tmp_path / "s.yaml")[0] == 0
    assert "Wi-Fi is on" in (tmp_path / "s.yaml").read_text()


def test_a_file_written_by_hand_is_replaced_only_with_consent(droidagent, dumps, tmp_path):
    states, trace = tmp_path / "s.yaml", dumps("a", 0, 1)
    for label, code in (("Wi-Fi", 0), ("Bluetooth", 2)):
        states.write_text(mine := f"states: [checks: {{present: {label}}}]")
        assert droidagent("states", "learn", trace, "-o", states)[0] == code
        assert states.read_text() == mine
    assert droidagent("states", "learn", trace, "-o", states, "--overwrite")[0] == 0
    assert "Wi-Fi is on" in states.read_text()


def test_a_check_on_actions_cannot_be_told_from_dumps(droidagent, dumps, tmp_path):
    (states := tmp_path / "s.yaml").write_text("states: [checks: {tap: Wi-Fi}]")
    code, said = droidagent("states", "check", states, dumps("a", 0, 1))
    assert (code, "does not record the actions" in said) == (3, True)


def test_bad_input(droidagent, dumps, tmp_path):
    (states := tmp_path / "s.yaml").write_text("states: [checks: {present: '{name}'}]")
    trace = dumps("a", 0)
    for arguments, message in (
        ((tmp_path / "none.yaml", trace), "No such file"),
        ((states, tmp_path), "is no trace"),
        ((states, trace), "line 1: no parameter 'name'"),
        ((states, trace, "--param", "name"), "expected NAME=VALUE"),
    ):
        code, said = droidagent("states", "check", *arguments)
        assert (code, message in said) == (2, True), said
