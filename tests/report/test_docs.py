import re
import shlex
import shutil


def test_the_commands_in_the_manual_run_and_print_what_it_shows(
    runs, droidagent, fixtures, tmp_path, monkeypatch
):
    shutil.copytree(runs.good, tmp_path / "runs" / "main")
    shutil.copytree(runs.planted, tmp_path / "runs" / "pr")
    monkeypatch.chdir(tmp_path)
    manual = (fixtures.parent / "docs" / "reports.md").read_text("utf-8")
    examples = re.findall(r"^\$ droidagent (.*)\n([^$`]*)", manual, re.MULTILINE)
    assert len(examples) == 5
    for command, shown in examples:
        code, output = droidagent(*shlex.split(command))
        assert (code, output[: len(shown)]) == (command.startswith("diff"), shown)
    assert droidagent("compare", "results.csv", "results.csv")[0] in (0, 3)
