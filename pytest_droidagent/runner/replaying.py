"""Decides where a test's model calls are answered from: a cassette, a stored run or the service."""

from __future__ import annotations

import json
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

from ..agents.live import LiveEpisode
from ..core.episode import Episode
from ..core.errors import DeviceError, UsageError
from ..core.result import Result
from ..core.screen import Screen
from ..models import call_log
from ..models.account import Account
from ..models.cassette import Cassette, Player
from ..models.environment import names_a_service
from ..models.replies import RecordedReplies
from ..models.times import AnyButTheTasks, ClocksAlone, Period
from ..storage.recording import Recording
from ..storage.run import folder_of
from . import options, sources
from .attempt import Case
from .cassettes import cassette_path, replays
from .option import OptionValues


def equip(account: Account, values: OptionValues, case: Case) -> None:
    """Give an account its player, its cassette to fill and its leave to call a service."""
    mode = values[options.RECORD]
    ignored = values[options.REPLAY_IGNORE]
    path = cassette_path(values, case.key)
    if case.recording and mode in ("off", "replay"):
        replies = RecordedReplies(_folders_for(case, case.recording), ignored)
        if mode == "off" or replies.cassette.calls or not path.exists():
            account.player = replies
            account.goes_live = mode == "off" and names_a_service(account.variables)
            return
    if replays(values, case.key):
        account.player = Player(path, ignored)
    elif mode != "off" and not case.is_extra:
        account.recording = Cassette(calls=[], compares_screen_times=True)
        if mode == "update" and path.exists():
            account.player = Player(path, ignored)
            account.goes_live = True


def _results_for(case: Case, recording: Recording) -> list[Result]:
    """Give the recorded results of a case's instance, those of its own trial first."""
    own = recording.result_for(case.key)
    if own is None:
        return []
    return [own, *sorted(recording.kin_of(own), key=lambda kin: not _is_same_pass(kin, own))]


def _is_same_pass(result: Result, first: Result) -> bool:
    """Say whether a result is of a further episode that the test played after its ``first``."""
    same_test = result.task_key.of_test == first.task_key
    return same_test and result.trial == first.trial and not result.is_extra


def _folders_for(case: Case, recording: Recording) -> list[Path]:
    folders = [recording.folder_of(result) for result in _results_for(case, recording)]
    return [folder for folder in folders if folder]


def names_in_recording(values: OptionValues) -> Sequence[str]:
    """Give the variables that a recording's agent had, which its module may need for an import."""
    recording = sources.recording_of(values)
    since = values[options.SINCE]
    logs: Iterable[Path]
    if recording:
        logs = (Path(str(result.trace), call_log.FILE) for result in recording.results)
    elif since:
        logs = folder_of(since).glob(f"**/{call_log.FILE}")
    else:
        return ()
    for log in filter(Path.exists, logs):
        with suppress(UsageError):  # it is named if its episode is played
            return RecordedReplies([log.parent]).cassette.names_to_set
    return Cassette(calls=[]).names_to_set


def watch_clocks(player: Player, case: Case, live: LiveEpisode) -> None:
    """Tell a player which times of this episode's requests may differ from the recorded ones."""
    start = time.monotonic()

    def periods_here() -> list[Period]:
        return Period.on_this_machine(datetime.now(UTC), time.monotonic() - start)

    if isinstance(player, RecordedReplies) and case.recording:
        player.is_clock = _clocks_of_recording(case, case.recording, periods_here)
        return

    def periods() -> list[Period]:
        found = periods_here()
        with suppress(DeviceError, ValueError):  # the device's clock is then not known
            now = datetime.fromisoformat(live.device.shell("date +%Y-%m-%dT%T").strip())
            found.append(Period(now, time.monotonic() - start))
        return found

    def screens() -> list[Screen]:
        return live.screens_so_far if player.cassette.compares_screen_times else []

    task_text = f"{live.episode.goal}\n{json.dumps(live.episode.params)}"
    player.is_clock = AnyButTheTasks(task_text, screens, periods)


def _clocks_of_recording(
    case: Case, recording: Recording, periods_now: Callable[[], list[Period]]
) -> ClocksAlone:
    results = _results_for(case, recording)
    recorded_periods = []
    for result in results:
        with suppress(ValueError):  # another tool's trace may not say when it began
            end = datetime.fromisoformat(result.started) + timedelta(seconds=result.seconds)
            recorded_periods += Period.on_this_machine(end, result.seconds)

    @cache
    def screens() -> list[Screen]:
        return recording.episode(results[0]).screens if results else []

    return ClocksAlone(screens, recorded_periods, periods_now)


def restore_seconds(account: Account, episode: Episode, number: int) -> None:
    """Give the steps of a test's episode, counted from 0, the time that its replies once took."""
    player = account.player
    if player is None or not player.cassette.calls:
        return
    recorded_calls = len(player.cassette.calls)
    replayed_calls = recorded_calls - len(player.unplayed)
    if isinstance(player, RecordedReplies):
        note = (
            f"Model calls: {replayed_calls} had a recorded reply, {account.live_calls} went live."
        )
    else:
        note = f"{replayed_calls} of {recorded_calls} recorded calls were replayed."
    episode.notes.append(note)

    times = player.cassette.step_seconds
    recorded_seconds = times[number] if number < len(times) else []
    if replayed_calls and not account.live_calls and len(recorded_seconds) == len(episode.steps):
        for step, seconds in zip(episode.steps, recorded_seconds, strict=True):
            step.seconds = seconds
    elif episode.steps:
        for turn, seconds in account.replayed_seconds.items():
            later = [step for step in episode.steps if step.turn >= turn]
            step = later[0] if later else episode.steps[-1]
            step.seconds += seconds
