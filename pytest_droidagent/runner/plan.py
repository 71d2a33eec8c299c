"""What a run is to play: its items, and the settings that they share."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace

from ..core.episode import Key
from ..core.score import Scoring
from ..core.settings import Settings
from ..models.service import DEFAULT_MODEL
from ..storage.recording import Recording
from . import agents, options, sources, suites
from .option import OptionValues


@dataclass(frozen=True)
class PlannedItem:
    """A selected pytest item, as plain data, since xdist's controller collects nothing itself."""

    nodeid: str
    #: Empty for a test that asks for the device alone.
    task: str = ""
    suite: str = ""
    variant: str = ""
    trial: int = 0
    max_steps: int = 0
    optimal_steps: int | None = None
    #: The name of its agent; empty if it needs none from us, ``None`` if none was given.
    agent: str | None = ""

    @property
    def key(self) -> Key:
        return Key(self.suite, self.variant, self.task, self.trial)


def settings_of(values: OptionValues, agent_names: Collection[str | None]) -> Settings:
    """Give a run's settings. They hold only the model and the options that these agents use."""
    model = values[options.MODEL]
    if not model and any(agents.calls_model(name) for name in agent_names):
        model = DEFAULT_MODEL
    device = values[options.DEVICE]
    recording = sources.recording_of(values)
    if sources.is_simulated(device) and not recording:
        device = device.strip().lower()
    settings = Settings(
        suites=suites.selected(values),
        agent=values[options.AGENT],
        model=model,
        agent_options=_s2_options(values) if "s2" in agent_names else {},
        device=device,
        seed=values[options.SEED],
        trials=trials_of(values),
        max_steps=values[options.MAX_STEPS],
        scoring=values[options.SCORE] or Scoring(),
    )
    return _as_recorded(settings, values, recording) if recording else settings


def _as_recorded(settings: Settings, values: OptionValues, recording: Recording) -> Settings:
    """Give the settings with the suites, the seed and the trials of a recording."""
    results = recording.results
    trials = recorded_trials(values, recording)
    return replace(
        settings,
        suites=tuple(dict.fromkeys(result.suite for result in results)),
        seed=settings.seed if results[0].seed is None else results[0].seed,
        trials=max(len(numbers) for numbers in trials.values()),
    )


def recorded_trials(values: OptionValues, recording: Recording) -> dict[str, list[int]]:
    """Give the trials to play of each recorded task: all, unless the options ask for fewer."""
    recorded: dict[str, set[int]] = {}
    for result in recording.results:
        trials = recorded.setdefault(result.task, set())
        if values[options.INSTANCE] in (None, result.trial):
            trials.add(result.trial)
    most = values[options.TRIALS] if values.is_typed(options.TRIALS) else None
    return {task: sorted(trials)[:most] for task, trials in recorded.items()}


def trials_of(values: OptionValues) -> int:
    """Give the number of trials that the run plays of each task."""
    if values[options.INSTANCE] is not None:
        return 1
    writes_baseline = values[options.SAVE_BASELINE] or values[options.EXTEND_BASELINE]
    if writes_baseline and not values.is_given(options.TRIALS):
        return options.BASELINE_TRIALS
    return values[options.TRIALS]


def trial_numbers(values: OptionValues) -> range:
    """Give the numbers with which the ids of a task's items end."""
    first = values[options.INSTANCE] or 0
    return range(first, first + trials_of(values))


def _s2_options(values: OptionValues) -> dict[str, object]:
    chosen: dict[str, object] = {}
    if values[options.S2_ADVICE]:
        chosen["advice"] = str(values[options.S2_ADVICE])
    if values[options.S2_MEMORY]:
        chosen["memory"] = str(values[options.S2_MEMORY])
    chosen["text_only"] = values[options.S2_TEXT_ONLY]
    return chosen
