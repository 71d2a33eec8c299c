"""Tells whether the code under test is still that with which a run began."""

from __future__ import annotations

import hashlib
import os
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.util import find_spec
from itertools import islice
from pathlib import Path

from ..agents.blackbox.command import PREFIX
from . import agents, options
from .option import OptionValues

#: No more folders than this are searched, in case pytest's rootdir is a home folder.
MAX_FOLDERS = 2000
_SCRIPTS = (".py", ".sh", ".js", ".mjs", ".ts")
_NOT_THE_PROJECTS = ("droid-runs", "node_modules", "site-packages", "__pycache__")


def fingerprint(values: OptionValues, agent_names: Iterable[str | None]) -> dict[str, str]:
    """Give the project's ``commit``, if it has one, and a digest of the ``source``."""
    files = list(python_files(values.root))
    for name in sorted(filter(None, agent_names)):
        files += _files_of_agent(name, values.base_of(options.AGENT))
    files += filter(None, (values[options.S2_ADVICE], values[options.S2_MEMORY]))
    contents = set()
    for path in files:
        with suppress(OSError):
            contents.add(hashlib.sha256(path.read_bytes()).digest())
    found = {"source": hashlib.sha256(b"".join(sorted(contents))).hexdigest()[:16]}
    commit = commit_of(values.root)
    if commit:
        found["commit"] = commit
    return found


def python_files(root: Path) -> Iterator[Path]:
    """Yield a project's own Python files: not those of an environment, or of a hidden folder."""
    for folder, subfolders, names in islice(os.walk(root), MAX_FOLDERS):
        is_environment = "pyvenv.cfg" in names or "conda-meta" in subfolders
        if is_environment or "metrics.jsonl" in names:  # the latter is a run folder
            subfolders.clear()
            continue
        subfolders[:] = sorted(
            name for name in subfolders if name not in _NOT_THE_PROJECTS and name[0] != "."
        )
        yield from (Path(folder, name) for name in names if name.endswith(".py"))


def _files_of_agent(name: str, folder: Path) -> list[Path]:
    """Give the scripts that a command names, or the files of a factory's package."""
    if agents.is_command(name):
        words = name.removeprefix(PREFIX).split()
        paths = [folder / word.strip("'\"") for word in words]
        return [path for path in paths if path.suffix in _SCRIPTS]
    if ":" not in name:
        return []
    package = name.partition(":")[0].removesuffix(".py").replace("/", ".").partition(".")[0]
    try:
        spec = find_spec(package)
    except (ImportError, ValueError):
        return []
    if spec is None:
        return []
    files = [Path(spec.origin)] if spec.origin else []
    for location in spec.submodule_search_locations or ():
        files += python_files(Path(location))
    return files


def commit_of(root: Path) -> str | None:
    """Give the commit that is checked out in this folder, if it is in a git repository."""
    try:
        git = subprocess.run(
            ["git", "rev-parse", "--short=12", "HEAD"], cwd=root, capture_output=True, text=True
        )
    except OSError:
        return None
    return git.stdout.strip() if git.returncode == 0 else None


def changes(before: dict[str, str], now: dict[str, str]) -> list[str]:
    """Say what differs between two fingerprints. What either does not know is left out."""
    found = []
    if before.get("source", now["source"]) != now["source"]:
        found.append("the source of the project or its agent has changed")
    if "commit" in before and "commit" in now and before["commit"] != now["commit"]:
        found.append(f"the commit was {before['commit']} and is now {now['commit']}")
    return found
