"""Runs one episode by the rules: who is to blame for what, and what counts."""

import time
import traceback
from collections.abc import Callable
from datetime import UTC, datetime

from ..agents.blackbox.command import CommandFailed
from ..agents.live import CutShort, LiveEpisode
from ..core.episode import Episode
from ..core.errors import HarnessError, TaskError, describe
from ..core.score import Scoring
from ..models.cassette import CassetteMiss
from ..storage.episodes import plain
from ..tasks.instance import TaskInstance, TaskSpec

UNJUDGED = "has neither a check nor a state file to judge it by"


def blank_episode(spec: TaskSpec, seed: int, trial: int) -> Episode:
    """What is known of an episode before its task is set up."""
    return Episode(
        task=spec.name,
        suite=spec.suite,
        trial=trial,
        seed=seed,
        max_steps=spec.max_steps,
        apps=spec.apps,
        difficulty=spec.difficulty,
        optimal_steps=spec.optimal_steps,
        started=datetime.now(UTC).isoformat(timespec="seconds"),
    )


def new_episode(task: TaskInstance) -> Episode:
    episode = blank_episode(task.spec, task.seed, task.trial)
    episode.goal, episode.params, episode.max_steps = task.goal, plain(task.params), task.max_steps
    episode.device = task.device.info
    return episode


def run_episode(
    live: LiveEpisode,
    play: Callable[[], object],
    scoring: Scoring,
    judge: Callable[[Episode], float | None] = lambda episode: None,
) -> None:
    """Fill in ``live.episode``. What broke voids it, and is raised.

    ``judge`` gives the reward of a task that has no check.
    """
    episode, start = live.episode, time.monotonic()
    try:
        _play(live, play)
        live.finish()
        checked = live.task.check(episode.answer)
        if checked is None and (checked := judge(episode)) is None:
            raise TaskError(f"{episode.task} {UNJUDGED}")
        episode.checked, episode.reward = checked, checked * episode.declared_over
        scoring.apply(episode)
    except BaseException as error:
        episode.void(describe(error))
        episode.traceback = traceback.format_exc()
        raise
    finally:
        episode.seconds = round(time.monotonic() - start, 3)


def _play(live: LiveEpisode, play: Callable[[], object]) -> None:
    try:
        play()
    except HarnessError:
        raise
    except CutShort as cut:
        live.ending = cut.ending
    except (Exception, SystemExit) as error:
        live.ending, live.episode.error = "raised", describe(error)
        if not isinstance(error, CommandFailed | CassetteMiss):  # these have only our own frames
            live.episode.traceback = traceback.format_exc()
