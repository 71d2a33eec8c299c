import re
import shlex
import shutil
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_planted_bug_is_caught_as_its_readme_says(project):
    shutil.copytree(ROOT / "examples/planted_bug", project.path, dirs_exist_ok=True)
    codes = []
    readme = (project.path / "README.md").read_text()
    for command, shown in re.findall(r"(?m)^\$ pytest (.*)\n([^$`]*)", readme):
        result = project.run(*shlex.split(command))
        result.stdout.fnmatch_lines(shown.splitlines())
        codes.append(result.ret)
    assert codes == [0, 0, 1]


def test_the_commands_of_the_manual_work(project, droidagent, fixtures):
    manual = (ROOT / "docs/gate.md").read_text()
    shutil.copy(fixtures / "formats/baseline-1.json", "baseline.json")
    project.write("results.csv", re.search(r"(?s)```csv\n(.*?)```", manual)[1])
    command, shown = re.search(r"(?m)^\$ droidagent (.*)\n([^$`]*)", manual).groups()
    assert droidagent(*shlex.split(command)) == (1, shown)
