"""Plays the recorded trials for ``--droid-since``, in a pytest run of its own.

That run has the user's command line, and this module as one more plugin. It is another process
so that nothing which the agent keeps from a recorded episode can reach a live one.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import pytest

from ..core.episode import Key
from ..core.errors import UsageError
from ..core.files import inside
from ..core.result import Result, final
from ..core.secrets import mask_data
from ..core.words import plural
from ..runner import options
from ..runner.attempt import Case
from ..runner.since import Replay
from ..storage.episodes import plain, read_episode
from ..storage.recording import Recording
from ..storage.run import RunFolder
from ..tasks.instance import instance_seed
from ..tasks.task import Task
from . import terminal
from .collection import CASE
from .options import values_of

#: Names the folder in which the inner run finds its trials, and stores its results.
_FOLDER = "DROIDAGENT_SINCE_FOLDER"
_TRIALS = "trials.json"
#: Options of pytest and of common plugins that would select tests, stop early or write a file.
_SWITCHED_OFF = {
    "keyword": "",
    "markexpr": "",
    "deselect": None,
    "maxfail": 0,
    "usepdb": False,
    "lf": False,
    "stepwise": False,
    "trace": False,
    "basetemp": None,
    "log_file": os.devnull,
    "xmlpath": None,
    "htmlpath": None,
    "report_log": None,
}
#: Those of our options that shape an episode, and are of no use on a recording.
_DROPPED = (options.DEVICE, options.ADB_SERVER, options.OBSERVE, options.RECORD)
_LINES_SHOWN = 8

# In the user's run


@contextmanager
def replaying(config: pytest.Config) -> Iterator[Replay]:
    """Give a function that plays recorded trials. Their episodes are removed after the block."""
    with ExitStack() as stack:

        def replay(trials: Sequence[Result]) -> list[Result]:
            folder = stack.enter_context(TemporaryDirectory(prefix="droidagent-since-"))
            return _replay(config, Path(folder), trials)

        yield replay


def _replay(config: pytest.Config, folder: Path, trials: Sequence[Result]) -> list[Result]:
    """Play recorded trials again with ``folder`` to work in, and give their results."""
    if config.getoption("update_snapshots", False):
        raise UsageError("--snapshot-update needs live episodes")
    command = [sys.executable, "-m", "pytest", *_arguments_of(config)]
    command += ["-p", __name__, "-o", f"cache_dir={folder / 'cache'}"]
    (folder / _TRIALS).write_text(json.dumps([trial.to_dict() for trial in trials]))
    terminal.add_to_header(config, f"trying {plural(len(trials), 'episode')} on the recording")
    ended = subprocess.run(
        command,
        cwd=config.invocation_params.dir,
        env=os.environ | {_FOLDER: str(folder)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    run = folder / "run"
    if ended.returncode not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
        said = (ended.stderr.strip() or ended.stdout.strip()).splitlines()[-_LINES_SHOWN:]
        raise UsageError("\n".join([f"pytest exited with {ended.returncode} on it:", *said]))
    results = final(RunFolder(run).results())
    return [replace(each, trace=str(inside(run, each.trace or ""))) for each in results]


def _arguments_of(config: pytest.Config) -> list[str]:
    """Give the command line, with the plugins that were passed to ``pytest.main``."""
    arguments = [str(argument) for argument in config.invocation_params.args]
    for plugin in config.invocation_params.plugins or ():
        if isinstance(plugin, str):
            arguments += ["-p", plugin]
        elif not type(plugin).__module__.startswith("_pytest."):
            raise UsageError("pytest.main was given a plugin that another process cannot load")
    return arguments


# In the inner run


def _recorded_trials() -> dict[tuple[str, str, str], list[list[Result]]]:
    """Give each task's trials in order. A trial has a result for each episode of its test."""
    by_trial: dict[Key, list[Result]] = {}
    for data in json.loads(Path(os.environ[_FOLDER], _TRIALS).read_text()):
        result = Result.from_dict(data)
        by_trial.setdefault(Key(*result.task_key.of_test, result.trial), []).append(result)
    by_task: dict[tuple[str, str, str], list[list[Result]]] = {}
    for key, results in by_trial.items():
        by_task.setdefault(key[:3], []).append(results)
    return by_task


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    """Make this a plain run of all the tests' items, with recorded replies and no gate."""
    for name, value in _SWITCHED_OFF.items():
        if hasattr(config.option, name):
            setattr(config.option, name, value)
    config.args[:] = dict.fromkeys(_without_parameters(argument) for argument in config.args)

    values = values_of(config)
    kept = [each for each in options.declared() if each.shapes_episode and each not in _DROPPED]
    kept.append(options.PRICE)
    recording = values[options.SINCE]
    stored = {option: values.ini[option] for option in kept if option in values.ini}
    # With no baseline, this only tells which keys the agent's module expects.
    values.ini = stored | {options.SINCE: recording}
    typed = {option: values.command_line[option] for option in kept if values.is_typed(option)}
    trials = _recorded_trials().values()
    values.command_line = typed | {
        options.OUT: Path(os.environ[_FOLDER], "run"),
        options.TRIALS: max(len(of_task) for of_task in trials),
        options.RECORD: "replay",
    }


def _without_parameters(argument: str) -> str:
    path, separator, test = argument.partition("::")
    return path + separator + test.partition("[")[0]


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """Give a task's Nth item its Nth recorded trial, and drop the items that get none."""
    recorded = _recorded_trials()
    kept = []
    for item in items:
        case = item.stash.get(CASE, None)
        trials = recorded.get(case.key[:3], []) if case else []
        if case and case.trial < len(trials):
            results = trials[case.trial]
            item.stash[CASE] = replace(case, trial=results[0].trial, recording=Recording(results))
            kept.append(item)
    items[:] = kept


@pytest.hookimpl(trylast=True)  # once the items have their digests
def pytest_collection_finish(session: pytest.Session) -> None:
    """Mark a task as changed if it now draws other parameters, as it may from a file."""
    for item in session.items:
        case = item.stash[CASE]
        if not _draws_the_recorded_parameters(case):
            item.stash[CASE] = replace(case, definitions=case.definitions | {"task": "redrawn"})


def _draws_the_recorded_parameters(case: Case) -> bool:
    if not (case.recording and issubclass(case.spec.source, Task)):
        return True
    with suppress(Exception):  # the live run will tell what the task raised
        episode = read_episode(Path(str(case.recording.results[0].trace)), trees=False)
        rng = Random(instance_seed(episode.seed or 0, case.spec.name, case.trial))
        drawn = dict(case.spec.source().make_params(rng))
        return bool(mask_data(plain(drawn)) == episode.params)
    return False
