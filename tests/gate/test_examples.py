import re
import shlex
import shutil
from pathlib import Path

import yaml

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


def test_the_commands_of_the_workflows_work(team, droidagent):
    """In the order of their steps, with two shards."""
    team.usual_baseline()
    team.project.write("script.json", "{}")
    commands = [
        step["run"]
        for text in re.findall(r"(?s)```yaml\n(.*?)```", (ROOT / "docs/ci.md").read_text())
        for job in yaml.safe_load(text)["jobs"].values()
        for step in job["steps"]
        if step.get("run", "").startswith(("pytest", "droidagent"))
    ]
    assert len(commands) == 4
    for command in commands:
        for shard in "12" if "matrix.shard" in command else "1":
            program, *arguments = shlex.split(command.replace("${{ matrix.shard }}", shard))
            if program == "pytest":
                assert team.project.run(*arguments).ret == 0, command
            else:
                assert droidagent(*arguments)[0] == 0, command
    assert team.stored == {"Alpha": "ppppp", "Beta": "ppppp"}


def test_the_commands_of_the_manual_work(project, droidagent, fixtures):
    manual = (ROOT / "docs/gate.md").read_text()
    shutil.copy(fixtures / "formats/baseline-1.json", "baseline.json")
    project.write("results.csv", re.search(r"(?s)```csv\n(.*?)```", manual)[1])
    command, shown = re.search(r"(?m)^\$ droidagent (.*)\n([^$`]*)", manual).groups()
    assert droidagent(*shlex.split(command)) == (1, shown)
