"""The engine: sets a task up on a device, and plays one episode by the rules."""

from __future__ import annotations

import reprlib
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial

from ..agents import stepping
from ..agents.blackbox import play as black_box
from ..agents.blackbox.command import CommandFailed
from ..agents.live import CutShort, LiveEpisode
from ..agents.scaling import scale_of
from ..androidworld import loading, snapshots
from ..core.episode import Episode
from ..core.errors import DeviceError, HarnessError, TaskError, describe
from ..core.score import Scoring
from ..core.screen import Screen
from ..core.settings import Settings
from ..devices import ordinary, sdk
from ..devices.device import Device
from ..models.cassette import CassetteMiss
from ..storage.episodes import plain
from ..tasks.instance import TaskInstance, TaskSpec
from . import options
from .attempt import Attempt, Case, now
from .devices import DeviceManager
from .idle_passes import IdlePasses
from .metering import Metering
from .option import OptionValues
from .recorded.device import RecordedDevice, RecordedPhoneServer
from .recorded.tasks import RecordedInstance
from .states import StateJudge, has_no_check
from .watchdog import Watchdog

UNJUDGED = "has neither a check nor a state file to judge it by"


@dataclass
class Engine:
    """Plays episodes on one device. A worker has one, and so has ``droidagent audit``."""

    values: OptionValues
    settings: Settings
    #: Gives the manager of the device. A worker gets its device only when a test needs it.
    device_manager: Callable[[], DeviceManager]
    metering: Metering
    states: StateJudge
    idle_passes: IdlePasses
    #: Is shown each episode as it begins.
    on_start: Callable[[LiveEpisode], object] = lambda live: None
    #: Ends the process, for an agent that is out of time and cannot be interrupted.
    last_resort: Callable[[Attempt, Episode], None] | None = None
    recorded_phone: RecordedPhoneServer = field(default_factory=RecordedPhoneServer)

    def device_for(self, case: Case | None) -> Device:
        """Give the device for a test: the ready one, or a phone made of the case's recording."""
        if case and case.recording:
            timeout = self.values[options.DEVICE_TIMEOUT]
            return self.recorded_phone.device_for(case, case.recording, timeout)
        return self.ready_device(case.spec if case else None)

    def ready_device(self, spec: TaskSpec | None = None) -> Device:
        """Give the device, checked and if need be revived, and fit for this task."""
        device = self.device_manager().ready()
        if spec and spec.suite in loading.FAMILIES:
            snapshots.require(device, spec.apps)
            if device.info.observation == "forwarder":
                ordinary.restore(device, clock=False)  # the other methods do this as they observe
        return device

    @contextmanager
    def set_up(self, case: Case, device: Device) -> Iterator[TaskInstance]:
        """Set a task up on the device, and tear it down when the block ends."""
        spec = replace(case.spec, runner=RecordedInstance) if case.recording else case.spec
        task = spec.instance(device, self.settings.seed, case.trial)
        with task.active():
            task.max_steps = case.max_steps or task.max_steps
            yield task

    def play(self, agent: object, task: TaskInstance, attempt: Attempt) -> Episode:
        """Let the agent play a task that is set up, and give the scored and stored episode.

        If anything but the agent breaks, the episode is stored as an error, and that is raised.
        """
        __tracebackhide__ = True
        episode = new_episode(task)
        episode.model = self.settings.model
        attempt.add(episode, agent)
        live = LiveEpisode(episode, task, lambda screen: _keep(screen, live, attempt))
        self.on_start(live)
        try:
            with voiding_on_error(episode):
                with (
                    blaming_the_agent(live),
                    self.metering.of_episode(live, agent),
                    self._watching_device(live, agent),
                    self._time_limit(live, attempt),
                ):
                    self._let_agent_act(agent, live, attempt)
                live.finish()
                self._judge(episode, task, attempt)
                live.note_unscaled_taps()
        except DeviceError as error:
            attempt.device_error = error
            raise
        finally:
            self.metering.note_what_was_not_seen(episode)
            self.idle_passes.note(episode)
            attempt.store_episode(episode)
            self.metering.store_calls(episode, attempt)
        if attempt.compares_states and not episode.parting:
            self.states.note_progress(episode, task, attempt)
        self.metering.store_cassette()
        return episode

    def _judge(self, episode: Episode, task: TaskInstance, attempt: Attempt) -> None:
        """Score an episode by the task's check, by its essential states or by its recording."""
        if isinstance(task.device, RecordedDevice):
            task.device.follower.conclude(episode, self.settings.scoring)
            return
        reward = task.check(episode.answer)
        episode.notes += task.notes(episode.answer)
        if reward is None:
            reward = self.states.reward(episode, task, attempt)
        score(episode, reward, self.settings.scoring)

    def _watching_device(self, live: LiveEpisode, agent: object) -> AbstractContextManager[None]:
        if isinstance(live.device, RecordedDevice):
            return live.device.follower.following(live, black_box=black_box.is_black_box(agent))
        return self._confirming_device(live.device)

    @contextmanager
    def _confirming_device(self, device: Device) -> Iterator[None]:
        """Raise ``DeviceError`` after the block if the device may have decided how it ended."""
        try:
            yield
        except HarnessError:
            raise
        except (Exception, SystemExit, CutShort):
            self.device_manager().confirm(device)
            raise
        self.device_manager().confirm(device)

    def _time_limit(self, live: LiveEpisode, attempt: Attempt) -> AbstractContextManager[None]:
        seconds = self.values[options.TIMEOUT]
        if seconds is None:
            return nullcontext()
        if self.last_resort is None:
            return Watchdog(live, seconds)
        return Watchdog(live, seconds, partial(self.last_resort, attempt, live.episode))

    def _let_agent_act(self, agent: object, live: LiveEpisode, attempt: Attempt) -> None:
        """Play each kind of agent in its own way, until it ends the episode or runs out."""
        scale = self.values[options.COORDINATES]
        live.scale = partial(scale_of, agent, scale, live.episode)
        if black_box.is_black_box(agent):
            if scale and scale.size:
                live.episode.add_note("--droid-coordinates is unused: a black box sends pixels.")
            with live.on_device():
                adb = sdk.adb(self.values[options.ADB_PATH])
            black_box.play(
                agent,
                live,
                adb=adb,
                watch=self.values[options.WATCH],
                folder=self.values.base_of(options.AGENT),
                log=partial(attempt.store_log, live.episode, "agent.log"),
                every_screen=attempt.compares_states or has_no_check(live.task.spec),
            )
        elif loading.is_agent(agent):
            from ..androidworld.agent import play

            play(agent, live)
        else:
            stepping.play(_step_method_of(agent), live)


def _step_method_of(agent: object) -> Callable[..., object]:
    step: Callable[..., object] | None = getattr(agent, "step", None)
    if not callable(step):
        raise TypeError(
            f"{reprlib.repr(agent)} is no agent. A factory or an agent fixture must return an "
            "object with step(goal, screen), an android_world agent, or a function of the goal."
        )
    return step


def _keep(screen: Screen, live: LiveEpisode, attempt: Attempt) -> Screen:
    """Store a screen. A failure to do so voids the episode, even if the agent swallows it."""
    try:
        return attempt.store_screen(live.episode, screen)
    except HarnessError as error:
        live.fault = live.fault or error
        raise


def blank_episode(spec: TaskSpec, seed: int, trial: int) -> Episode:
    """Give what is known of an episode before its task is set up."""
    return Episode(
        task=spec.name,
        suite=spec.suite,
        trial=trial,
        seed=seed,
        max_steps=spec.max_steps,
        apps=spec.apps,
        difficulty=spec.difficulty,
        optimal_steps=spec.optimal_steps,
        started=now(),
    )


def new_episode(task: TaskInstance) -> Episode:
    """Give the episode of a task that is set up, before its first step."""
    episode = blank_episode(task.spec, task.seed, task.trial)
    episode.goal = task.goal
    episode.params = plain(task.params)
    episode.max_steps = task.max_steps
    episode.device = task.device.info
    return episode


@contextmanager
def blaming_the_agent(live: LiveEpisode) -> Iterator[None]:
    """End the episode as the agent's failure if the block raises, unless the harness broke.

    Once an episode has left its recording, nothing that is raised says anything of the agent.
    """
    try:
        yield
    except HarnessError:
        raise
    except CutShort as cut:
        live.ending = cut.ending
    except (Exception, SystemExit) as error:
        if live.episode.parting:
            return
        live.ending = "raised"
        live.episode.error = describe(error)
        if not isinstance(error, CommandFailed | CassetteMiss):  # these have only our own frames
            live.episode.traceback = traceback.format_exc()


@contextmanager
def voiding_on_error(episode: Episode) -> Iterator[None]:
    """Time the episode, and make it an error, which no score counts, if the block raises."""
    start = time.monotonic()
    try:
        yield
    except BaseException as error:
        episode.void(describe(error))
        episode.traceback = traceback.format_exc()
        raise
    finally:
        episode.seconds = round(time.monotonic() - start, 3)


def score(episode: Episode, reward: float | None, scoring: Scoring) -> None:
    """Score an episode. As in android_world, the reward counts only if it was declared over."""
    if reward is None:
        raise TaskError(f"{episode.task} {UNJUDGED}")
    episode.checked = reward
    episode.reward = reward if episode.declared_over else 0.0
    scoring.apply(episode)


def run_episode(live: LiveEpisode, play: Callable[[], object], scoring: Scoring) -> None:
    """Apply the rules of an episode to ``play``, with no run around it."""
    with voiding_on_error(live.episode):
        with blaming_the_agent(live):
            play()
        live.finish()
        score(live.episode, live.task.check(live.episode.answer), scoring)
