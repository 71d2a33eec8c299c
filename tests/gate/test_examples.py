import re
import shlex
import shutil
from pathlib import Path

ROOT = Path(__file__).parents[2]
COMMAND = r"(?m)^\$ pytest (.*)\n([^$`]*)"


def test_the_planted_bug_is_caught_as_the_readmes_say(project):
    shutil.copytree(ROOT / "examples/planted_bug", project.path, dirs_exist_ok=True)
    codes = []
    printed = {}
    readme = (project.path / "README.md").read_text()
    for command, shown in re.findall(COMMAND, readme):
        result = project.run(*shlex.split(command))
        result.stdout.fnmatch_lines(shown.splitlines())
        codes.append(result.ret)
        printed[command] = result.stdout
    assert codes == [0, 0, 1]
    for command, shown in re.findall(COMMAND, (ROOT / "README.md").read_text("utf-8")):
        printed[command].fnmatch_lines(shown.splitlines())


def test_the_commands_of_the_manual_work(project, droidagent, fixtures):
    manual = (ROOT / "docs/gate.md").read_text()
    shutil.copy(fixtures / "formats/baseline-1.json", "baseline.json")
    project.write("results.csv", re.search(r"(?s)```csv\n(.*?)```", manual)[1])
    command, shown = re.search(r"(?m)^\$ droidagent (.*)\n([^$`]*)", manual).groups()
    assert droidagent(*shlex.split(command)) == (1, shown)
