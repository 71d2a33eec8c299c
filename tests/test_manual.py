"""The manual as a whole. The examples of the other pages run beside their features' tests."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from pytest_droidagent.runner import options

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
DOCS = sorted(ROOT.glob("docs/*.md"))
PAGES = [README, *DOCS, *ROOT.glob("examples/*/README.md")]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def text(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", text(page))


def prose(page):
    return re.sub(r"(?s)```.*?```", "", text(page))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    broken = []
    for link in re.findall(r"\]\((?!https:)([^)]+)\)", prose(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_readme_lists_every_page():
    assert [page.name for page in DOCS if f"](docs/{page.name})" not in text(README)] == []


def test_the_manual_names_the_options_that_there_are():
    declared = {each.flag for each in options.declared()}
    named = {flag for page in PAGES for flag in re.findall(r"--droid-[\w-]*\w", text(page))}
    assert named == declared
    index = text("docs/options.md")
    assert [
        each.name for each in options.declared() if not re.search(rf"[-`]{each.name}[ `]", index)
    ] == []


@pytest.mark.parametrize("page", ["docs/tasks.md", "docs/scoring.md"])
def test_the_commands_pass(page, project, droidagent):
    for code in blocks(page, "python"):
        project.write(re.match(r"# (\S+\.py)", code)[1], code)
    commands = re.findall(r"(?m)^\$ (.*)", text(page))
    assert commands
    for program, *arguments in map(shlex.split, commands):
        if program == "pytest":
            project.run(*arguments).assert_outcomes(passed=1, deselected=None)
        else:
            assert droidagent(*arguments)[0] == 0


def test_the_example_prints_what_the_readme_shows(project):
    example, _ = blocks(README, "sh")
    shutil.copytree(ROOT / "examples/quickstart", "examples/quickstart")
    result = project.run(*shlex.split(example.rpartition("&&")[2])[1:])
    result.assert_outcomes(passed=6)
    shown = re.sub(r" +[\d.]+s\n", " *s\n", blocks(README, "text")[0])
    result.stdout.fnmatch_lines(shown.splitlines())
    assert blocks(README, "python")[0] == text("examples/quickstart/test_agent.py")


def test_ci_runs_the_test_command_of_the_readme():
    assert blocks(README, "sh")[1].strip() in text(".ci/run")


def test_a_new_user_finds_the_step_that_broke(project, droidagent):
    for name in ("pytest.ini", "test_agent.py"):
        Path(name).unlink()
    agent = blocks(README, "python")[1]
    project.write("my_agent.py", agent)
    for command, shown in re.findall(r"(?m)^\$ (.*)\n([^$`]*)", text(README)):
        program, *arguments = shlex.split(command)
        if program == "droidagent":
            assert droidagent(*arguments)[0] == 0
        else:
            result = project.run(*arguments)
            assert result.ret == 0
            result.stdout.fnmatch_lines(shown.splitlines())

    old, new = re.search(r"Change `(.*?)` to `(.*?)`", text(README)).groups()
    project.write("my_agent.py", agent.replace(old, new))
    result = project.run(*arguments)
    assert result.ret == 1
    result.stdout.fnmatch_lines(blocks(README, "text")[1].splitlines())
    assert "step 3: the action differed first" in text(project.last_run / "report.html")
