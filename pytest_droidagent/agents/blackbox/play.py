"""Plays a black box, behind an adb proxy of its own."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ...core.environ import Override
from ...devices.gestures import MAX_TEXT
from ..live import LiveEpisode
from . import function
from .adb_proxy import AdbProxy
from .briefing import Briefing
from .command import Command
from .recorder import Recorder
from .watcher import Watcher


def is_black_box(agent: object) -> bool:
    """Whether this agent drives the device itself: it is a command, or a plain callable."""
    return isinstance(agent, Command) or (callable(agent) and not hasattr(agent, "step"))


def play(
    agent: Any,
    live: LiveEpisode,
    *,
    adb: str,
    watch: str,
    folder: Path,
    log: Callable[[str], None],
    every_screen: bool = True,
) -> None:
    """Let a command or a callable play the episode, and record its steps.

    A command starts in ``folder``, and ``log`` is given what it printed. ``every_screen`` says
    that the episode is judged by its screens, so that none may be skipped to save time.
    """
    watcher = Watcher(live, watch, every_screen=every_screen)
    recorder = Recorder(live, watcher)
    done = False
    try:
        with (
            AdbProxy(live.device.link, recorder) as proxy,
            TemporaryDirectory(prefix="droidagent-", ignore_cleanup_errors=True) as workdir,
        ):
            briefing = _briefing(live, adb, proxy.port, Path(workdir))
            with Override(briefing.environment):
                if isinstance(agent, Command):
                    agent.run(briefing, folder, lambda: recorder.over, log)
                    returned = None
                else:
                    returned = function.run(agent, briefing, lambda: recorder.over)
            live.episode.answer = _answer(returned, Path(briefing.answer_file))
            done = not recorder.over
    except (Exception, SystemExit):
        if not (live.ending or live.fault):  # otherwise it only tripped over our refusal
            raise
    finally:
        recorder.close()
        watcher.stop()
        if not live.fault:
            recorder.remove_scratch_files()
            recorder.conclude(done=done)
            live.episode.dumps_have_hints = live.device.dumps_have_hints


def _briefing(live: LiveEpisode, adb: str, port: int, workdir: Path) -> Briefing:
    return Briefing(
        goal=live.episode.goal,
        serial=live.device.serial,
        max_steps=live.task.max_steps,
        model=live.episode.model or "",
        model_url=os.environ.get("OPENAI_BASE_URL", ""),
        adb=adb,
        adb_port=port,
        workdir=str(workdir),
        answer_file=str(workdir / "answer.txt"),
    )


def _answer(returned: object, file: Path) -> str | None:
    """Return the agent's answer: the text or number that it returned, or else what it wrote."""
    if isinstance(returned, str | int | float) and not isinstance(returned, bool):
        return str(returned)
    if not file.is_file():
        return None
    if file.stat().st_size > MAX_TEXT:
        raise ValueError(f"the limit for an answer is {MAX_TEXT} bytes")
    return file.read_text("utf-8-sig", "replace").strip() or None
