"""The manual as a whole. The examples of the other pages run beside their features' tests."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

from pytest_droidagent.runner import options

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
DOCS = sorted(ROOT.glob("docs/**/*.md"))
PAGES = [README, ROOT / "CONTRIBUTING.md", *DOCS, *ROOT.glob("examples/*/README.md")]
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


def test_every_page_is_listed():
    guides = [f"](docs/{page.name})" for page in ROOT.glob("docs/*.md")]
    assert [link for link in guides if link not in text(README)] == []
    index = ROOT / "docs/reference/README.md"
    reference = [f"]({page.name})" for page in index.parent.glob("*.md") if page != index]
    assert [link for link in reference if link not in text(index)] == []


def test_the_manual_names_the_options_that_there_are():
    declared = {each.flag for each in options.declared()}
    named = {flag for page in PAGES for flag in re.findall(r"--droid-[\w-]*\w", text(page))}
    assert named == declared


@pytest.mark.parametrize("name", ["options.md", "commands.md"])
def test_the_generated_reference_is_up_to_date(name):
    make_page = runpy.run_path(ROOT / "docs/generate_reference.py")["PAGES"][name]
    assert text(f"docs/reference/{name}") == make_page(), "run python docs/generate_reference.py"


def test_the_help_begins_with_the_common_options(project):
    flags = re.findall(r"(?m)^  (--droid-[\w-]+)", project.run("--help").stdout.str())
    assert flags[:5] == [option.flag for option in options.GROUPS["common options"]]
    assert len(flags) == len(options.declared())


@pytest.mark.parametrize("page", ["docs/tasks.md", "docs/reference/scoring.md"])
def test_the_commands_pass(page, project, droidagent):
    manual = text(page).partition("## Audit")[0]  # the audit's tests have that example
    for code in re.findall(r"(?s)```python\n(.*?)```", manual):
        project.write(re.match(r"# (\S+\.py)", code)[1], code)
    commands = re.findall(r"(?m)^\$ (.*)", manual)
    assert commands
    for program, *arguments in map(shlex.split, commands):
        if program == "pytest":
            project.run(*arguments).assert_outcomes(passed=1, deselected=None)
        else:
            assert droidagent(*arguments)[0] == 0


def test_the_example_prints_what_the_readme_shows(project):
    example = blocks(README, "sh")[0]
    shutil.copytree(ROOT / "examples/quickstart", "examples/quickstart")
    result = project.run(*shlex.split(example.rpartition("&&")[2])[1:])
    result.assert_outcomes(passed=6)
    result.stdout.fnmatch_lines(blocks(README, "text")[0].splitlines())
    assert blocks(README, "python")[0] == text("examples/quickstart/test_agent.py")


def test_ci_runs_the_test_command_of_the_readme():
    assert blocks(README, "sh")[1].strip() in text(".ci/run")
