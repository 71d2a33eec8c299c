"""Writes the reference of options and commands from their declarations.

Run ``python docs/generate_reference.py`` after changing one. A test fails until you have.
"""

import argparse
import re
from pathlib import Path

from pytest_droidagent import cli
from pytest_droidagent.runner import options

FOLDER = Path(__file__).parent / "reference"
NOTICE = "<!-- Written by docs/generate_reference.py. Edit the declarations, and run it again. -->"

OPTIONS_INTRODUCTION = """\
# Options

Each option has an ini key of the same name with underscores, and the command line wins. So
`pytest --droid-agent my_agent:Agent` and this `pytest.ini` do the same:

```ini
[pytest]
droid_agent = my_agent:Agent
```

Most projects need only the options of the first table. A bad value is a usage error, which exits
with 4 before any device starts. A path in the ini file is relative to pytest's rootdir. Before
pytest 9.2, a number in a TOML file has to be written in quotes.

Write a path outside the project with `=`, as in `--droid-baseline=/path/baseline.json`. pytest
reads a separate argument that exists on disk before it knows our options, and may then look for its
ini file there. A run that loses our options in this way says so, and is refused if they
include the baseline or a floor."""

COMMANDS_INTRODUCTION = """\
# The droidagent command

`droidagent` works on files and devices outside a test run, as in
`droidagent compare baseline.json my-run`. It exits with 0 for yes, 1 for a negative verdict, 2 for
bad input and 3 for "cannot tell"."""


def as_markdown(text):
    """Put flags in backticks, so that a help text reads well in a table's cell."""
    text = text.replace("%%", "%").replace("``", "`").replace("|", r"\|")
    return re.sub(r"(?<![`\w-])--[a-z][\w-]*(?![\w`-])", r"`\g<0>`", text)


def as_sentence(text):
    """Give a help text the capital and the full stop that argparse's style leaves out."""
    return text[0].upper() + text[1:].removesuffix(".") + "."


def table(heading, rows):
    """Give a table of names and their help texts."""
    lines = [f"| {heading} | Meaning |", "|---|---|"]
    lines += [f"| `{name}` | {as_markdown(as_sentence(text))} |" for name, text in rows]
    return "\n".join(lines)


def options_page():
    parts = [NOTICE, OPTIONS_INTRODUCTION]
    for purpose, group in options.GROUPS.items():
        rows = [(f"{option.flag} {option.metavar}".strip(), option.help) for option in group]
        parts += [f"## {purpose.capitalize()}", table("Option", rows)]
    return "\n\n".join(parts) + "\n"


def subcommands_of(parser):
    """Yield the parser of each command that does something, at any depth."""
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                yield command
                yield from subcommands_of(command)


def spelling_of(action):
    """Give an argument as it is typed, such as ``--out FILE``."""
    value = action.metavar or action.dest.upper()
    if isinstance(value, tuple):
        value = " ".join(value)
    if action.nargs in ("+", "*"):
        value += "..."
    if action.nargs in ("?", "*"):
        value = f"[{value}]"
    if action.nargs == 0:
        value = ""
    return f"{', '.join(action.option_strings)} {value}".strip()


def section_of(command):
    unlisted = (argparse._HelpAction, argparse._SubParsersAction)
    actions = [action for action in command._actions if not isinstance(action, unlisted)]
    parts = [f"## {command.prog}", as_markdown(command.description.strip())]
    if actions:
        rows = [(spelling_of(action), action.help % vars(action)) for action in actions]
        parts.append(table("Argument", rows))
    return "\n\n".join(parts)


def commands_page():
    sections = [section_of(command) for command in subcommands_of(cli.make_parser())]
    return "\n\n".join([NOTICE, COMMANDS_INTRODUCTION, *sections]) + "\n"


PAGES = {"options.md": options_page, "commands.md": commands_page}

if __name__ == "__main__":
    for name, make_page in PAGES.items():
        (FOLDER / name).write_text(make_page(), encoding="utf-8")
