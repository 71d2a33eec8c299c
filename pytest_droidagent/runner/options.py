"""Every option, declared once. A new one is a declaration and an entry in ``GROUPS``."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..gate import rules
from ..gate.rules import MODES, RERUNS, Rules, parse_rate
from . import option_parsers as parsers
from .option import Option, OptionValues, flag, names, number, one_of, whole

if TYPE_CHECKING:
    from ..core.coordinates import Scale
    from ..core.score import Scoring
    from ..models.meter import Prices

#: The trials of each task in a run that saves a baseline.
BASELINE_TRIALS = 5
_SECONDS = number(0.001, 10**6)

# What to run

SUITE = Option[tuple[str, ...]](
    "suite",
    "SUITE",
    "The tasks: builtin, one of android_world's families, or a module of your own; may be "
    "repeated. "
    "Default: android_world if it is installed, else builtin.",
    tuple,
    (),
    "repeated",
    shapes_episode=True,
)
AGENT = Option[str | None](
    "agent",
    "AGENT",
    "The agent to test: module:factory, cmd:COMMAND, or one of scripted, idle, s2, t3a and m3a.",
    str,
    None,
    shapes_episode=True,
)
TASKS = Option[tuple[str, ...]](
    "tasks",
    "NAMES",
    "Run only the tasks of these exact names, separated by commas.",
    names,
    (),
    "repeated",
)
EXCLUDE = Option[tuple[str, ...]](
    "exclude", "NAMES", "Leave out these tasks.", names, (), "repeated"
)
START_FROM = Option[str | None](
    "start-from", "NAME", "Leave out the tasks whose names sort before this one.", str, None
)
SEED = Option(
    "seed",
    "N",
    "The seed from which the instances of the tasks are drawn. Default: 30.",
    whole(),
    30,
    shapes_episode=True,
)
TRIALS = Option(
    "trials",
    "N",
    f"How many instances of each task to play, up to {parsers.MAX_TRIALS:,}. Default: 1.",
    parsers.trials,
    1,
)
INSTANCE = Option[int | None](
    "instance",
    "N",
    "Play only this instance of each task, and only once. The first is 0.",
    whole(0),
    None,
)
SHARD = Option[tuple[int, int] | None](
    "shard", "K/N", "Run the Kth of N parts of the selected tasks, from 1.", parsers.shard, None
)
OUT = Option[Path | None](
    "out",
    "DIR",
    "The run folder, which must not hold a run yet. Default: a new one under droid-runs/.",
    Path,
    None,
)
RESUME = Option[Path | None](
    "resume", "RUN", "Play only what is missing or errored in this run folder.", Path, None
)

# The rules of an episode

MAX_STEPS = Option[int | None](
    "max-steps",
    "N",
    "The step budget. Default: each task's own.",
    whole(1),
    None,
    shapes_episode=True,
)
TIMEOUT = Option[float | None](
    "timeout",
    "SECONDS",
    "End an episode after this long, as the agent's failure. Default: never.",
    _SECONDS,
    None,
    shapes_episode=True,
)
SCORE: Option[Scoring | None] = Option(
    "score",
    "NAME=NUMBER",
    "Change a weight or budget of the score, such as efficiency=20; may be repeated.",
    parsers.scoring,
    None,
    "repeated",
    shapes_episode=True,
)

# The gate

SAVE_BASELINE = Option[Path | None](
    "save-baseline",
    "FILE",
    f"Save the results as a baseline. Runs {BASELINE_TRIALS} trials unless told otherwise.",
    Path,
    None,
)
BASELINE = Option[Path | None](
    "baseline", "FILE", "Fail only if the agent is worse than this baseline.", Path, None
)
EXTEND_BASELINE = Option[Path | None](
    "extend-baseline",
    "FILE",
    "Gate the run on this baseline, and if it passes add its trials, which are of further "
    f"instances. Runs {BASELINE_TRIALS} trials unless told otherwise.",
    Path,
    None,
)
ROTATE = Option[str | None](
    "rotate",
    "KEY",
    "Spread the first trials over the baseline's instances, in a way that this text decides. "
    "HEAD stands for the git commit. Default: off.",
    parsers.rotation_key,
    None,
)
SINCE = Option[Path | None](
    "since",
    "RUN",
    "Try each task on the recording of the baseline's run first, and play on a device only those "
    "that the change touches.",
    Path,
    None,
)
GATE = Option(
    "gate",
    "MODE",
    "How to compare: statistical, or strict for deterministic runs. Default: statistical.",
    one_of(*MODES),
    Rules.mode,
)
ALPHA = Option(
    "alpha",
    "RATE",
    "The share of an unchanged agent's runs that may fail, from 0.001 to 0.5. "
    f"Default: {Rules.alpha}.",
    number(0.001, 0.5),
    Rules.alpha,
)
TOLERANCE = Option(
    "tolerance",
    "POINTS",
    "The drop in score or success rate that is not worth failing for. "
    f"Default: {Rules.tolerance:g}.",
    number(0, 100),
    Rules.tolerance,
)
DETECT = Option[float | None](
    "detect",
    "POINTS",
    "Play further rounds of the tasks, as needed, to catch a fall of this size in their success. "
    "Default: off.",
    parsers.points_or_off,
    None,
)
ROUND = Option[int | None](
    "round",
    "N",
    "Play only this further round of a sharded run, as `droidagent compare` asks for it.",
    parsers.round_number,
    None,
)
MAX_RERUNS = Option(
    "max-reruns",
    "N",
    f"The most reruns of one task, up to {rules.MAX_RERUNS}. With 0, the trials are judged as "
    f"they are. Default: {RERUNS}.",
    parsers.reruns,
    RERUNS,
)
STEPS_TOLERANCE = Option[float | None](
    "steps-tolerance", "PERCENT", "Fail if steps rise by more than this.", parsers.percent, None
)
TOKENS_TOLERANCE = Option[float | None](
    "tokens-tolerance", "PERCENT", "Fail if tokens rise by more than this.", parsers.percent, None
)
MIN_SCORE = Option[float | None](
    "min-score", "SCORE", "Fail if the mean score is under this.", number(0, 100), None
)
MIN_SUCCESS = Option[float | None](
    "min-success", "RATE", "Fail if the success rate is under this: 0.8 or 80%%.", parse_rate, None
)
MIN_TASK_SUCCESS = Option[float | None](
    "min-task-success",
    "RATE",
    "Fail if any one task's success rate is under this: 0.8 or 80%%.",
    parse_rate,
    None,
)

#: The options that set the gate's ``Rules`` in a run and in ``droidagent compare``, by field.
RULE_OPTIONS: dict[str, Option[Any]] = {
    "mode": GATE,
    "alpha": ALPHA,
    "tolerance": TOLERANCE,
    "detect": DETECT,
    "steps_tolerance": STEPS_TOLERANCE,
    "tokens_tolerance": TOKENS_TOLERANCE,
    "min_score": MIN_SCORE,
    "min_success": MIN_SUCCESS,
    "min_task_success": MIN_TASK_SUCCESS,
}
FLOORS = (MIN_SCORE, MIN_SUCCESS, MIN_TASK_SUCCESS)

# Devices

DEVICE = Option(
    "device",
    "DEVICE",
    "Where to play: sim (the simulated phone), sim:realistic (the same with a real emulator's "
    "costs and habits), "
    "auto (every running emulator), serials separated by commas, avd:NAME to launch one "
    "emulator a worker, or recorded:PATH for the screens of a stored run or trace. Default: sim.",
    str,
    "sim",
    shapes_episode=True,
)
ADB_SERVER = Option[str | None](
    "adb-server", "HOST:PORT", "The adb server. Default: adb's own.", str, None, shapes_episode=True
)
ADB_PATH = Option[Path | None](
    "adb-path", "FILE", "The adb program. Default: the SDK's.", Path, None, shapes_episode=True
)
EMULATOR_ARG = Option[tuple[str, ...]](
    "emulator-arg",
    "ARG",
    "More arguments for the emulator, written with = and quotes: ='-gpu host'; may be repeated.",
    parsers.shell_words,
    (),
    "repeated",
    shapes_episode=True,
)
ALLOW_PHYSICAL = flag(
    "allow-physical", "Run on a physical phone, although tasks wipe its data.", shapes_episode=True
)
OBSERVE = Option(
    "observe",
    "METHOD",
    "How screens are read: adb, resident (uiautomator2's server) or forwarder (android_world's "
    "stock environment). Default: auto, the quickest that the device and the run allow.",
    parsers.observation_method,
    "auto",
    shapes_episode=True,
)
APK = Option[tuple[str, ...]](
    "apk",
    "FILE",
    "An app to install on each device, and again after a restart; may be repeated.",
    tuple,
    (),
    "repeated",
    shapes_episode=True,
)
SETTLE = Option(
    "settle",
    "SECONDS",
    "How long an action may take to show before it is held to have changed nothing. Default: 1.",
    number(0),
    1.0,
    shapes_episode=True,
)
DEVICE_TIMEOUT = Option(
    "device-timeout",
    "SECONDS",
    "How long a device may take to answer; a boot may take five times that. Default: 60.",
    _SECONDS,
    60.0,
)
RETRIES = Option(
    "retries",
    "N",
    "How often to repeat an item whose device or worker failed. Default: 2.",
    whole(0),
    2,
)

# Models

MODEL = Option[str | None](
    "model",
    "MODEL",
    "The model that s2, t3a and m3a call, and that results are labelled with. "
    "Default for those agents: gpt-4o-mini.",
    str,
    None,
    shapes_episode=True,
)
MAX_TOKENS = Option[int | None](
    "max-tokens",
    "N",
    "End an episode, as a failure, once it needs more tokens than this.",
    whole(1),
    None,
    shapes_episode=True,
)
MAX_COST = Option[float | None](
    "max-cost",
    "DOLLARS",
    "Stop the run once its agents have spent this much.",
    parsers.dollars,
    None,
)
PRICE: Option[Prices] = Option(
    "price",
    "MODEL=IN/OUT",
    "A model's price, in dollars for a million tokens in and out; may be repeated.",
    parsers.prices,
    {},
    "repeated",
)
RECORD = Option(
    "record",
    "MODE",
    "What to do with model calls: record them, replay them, auto (replay the items that have a "
    "cassette and record the others) or update (record again only the calls that miss). "
    "Default: off.",
    one_of("record", "replay", "auto", "off", "update"),
    "off",
    shapes_episode=True,
)
CASSETTES = Option[Path | None](
    "cassettes",
    "DIR",
    "Where cassettes are. Default: cassettes/ in the rootdir.",
    Path,
    None,
    shapes_episode=True,
)
REPLAY_IGNORE = Option[tuple[re.Pattern[str], ...]](
    "replay-ignore",
    "REGEX",
    "Text of a request that may differ from the recording; may be repeated. Quote it in the ini "
    "file.",
    parsers.patterns,
    (),
    "repeated",
    shapes_episode=True,
)
UNMETERED = flag(
    "unmetered", "Leave the agent its real key and address, with no proxy.", shapes_episode=True
)
NO_CALL_LOG = flag("no-call-log", "Do not store each episode's prompts and replies in calls.jsonl.")
SECRET = Option[tuple[str, ...]](
    "secret",
    "VARIABLE",
    "An environment variable whose value is masked in all stored text; may be repeated.",
    names,
    (),
    "repeated",
    shapes_episode=True,
)

# Particular agents

WATCH = Option(
    "watch",
    "MODE",
    "What is recorded of a black-box agent's screens: trees as well, only screenshots, or auto: "
    "trees unless that could break the agent. Default: auto.",
    one_of("auto", "trees", "screenshots"),
    "auto",
    shapes_episode=True,
)
COORDINATES: Option[Scale | None] = Option(
    "coordinates",
    "SCALE",
    "What the agent's x and y run to: 1, 1000 or WIDTHxHEIGHT. Default: the device's pixels.",
    parsers.coordinates,
    None,
    shapes_episode=True,
)
S2_TEXT_ONLY = flag("s2-text-only", "Send s2's model no screenshots.", shapes_episode=True)
S2_ADVICE = Option[Path | None](
    "s2-advice", "FILE", "Text to add to s2's standing advice.", Path, None, shapes_episode=True
)
S2_MEMORY = Option[Path | None](
    "s2-memory",
    "FILE",
    "Lessons for s2 to recall, from `droidagent learn`. Tests never write to it.",
    Path,
    None,
    shapes_episode=True,
)

# Essential states

STATES_DIR = Option[Path | None](
    "states-dir",
    "DIR",
    "The folder of the state files. Default: states/ in the rootdir.",
    Path,
    None,
    shapes_episode=True,
)
STATES_OVERWRITE = flag(
    "states-overwrite",
    "Let --snapshot-update replace, and --droid-states-prune remove, files edited by hand.",
)
STATES_PRUNE = flag("states-prune", "Remove the state files of tasks that the suite no longer has.")

# Advice and output

VERIFY = Option(
    "verify",
    "WHICH",
    "Look for the first wrong step in failed episodes, in all, or in none. Default: none.",
    one_of("failed", "all", "none"),
    "none",
)
VERIFY_MODEL = Option[str | None](
    "verify-model",
    "MODEL",
    "The model that verifies steps, or none to look for loops only. Default: --droid-model.",
    str,
    None,
)
AUDIT = Option[Path | None](
    "audit",
    "FILE",
    "A file from `droidagent audit --save`. Episodes of the tasks that it found to pass with no "
    "action are flagged.",
    Path,
    None,
)
PROGRESS = Option[float](
    "progress",
    "SECONDS",
    "The least time between two lines of progress, or off. Default: 15.",
    parsers.seconds_or_off,
    15,
)

#: The options by purpose, in the order of ``pytest --help``.
GROUPS: dict[str, tuple[Option[Any], ...]] = {
    "common options": (AGENT, SUITE, DEVICE, SAVE_BASELINE, BASELINE),
    "what to run": (
        TASKS,
        EXCLUDE,
        START_FROM,
        SEED,
        TRIALS,
        INSTANCE,
        SHARD,
        OUT,
        RESUME,
    ),
    "the gate": (
        SINCE,
        ROTATE,
        EXTEND_BASELINE,
        GATE,
        ALPHA,
        TOLERANCE,
        DETECT,
        ROUND,
        MAX_RERUNS,
        STEPS_TOLERANCE,
        TOKENS_TOLERANCE,
        MIN_SCORE,
        MIN_SUCCESS,
        MIN_TASK_SUCCESS,
    ),
    "devices": (
        ADB_SERVER,
        ADB_PATH,
        EMULATOR_ARG,
        ALLOW_PHYSICAL,
        OBSERVE,
        APK,
        SETTLE,
        DEVICE_TIMEOUT,
        RETRIES,
    ),
    "the rules of an episode": (MAX_STEPS, TIMEOUT, SCORE),
    "models": (
        MODEL,
        MAX_TOKENS,
        MAX_COST,
        PRICE,
        RECORD,
        CASSETTES,
        REPLAY_IGNORE,
        UNMETERED,
        NO_CALL_LOG,
        SECRET,
    ),
    "particular agents": (COORDINATES, WATCH, S2_TEXT_ONLY, S2_ADVICE, S2_MEMORY),
    "essential states": (STATES_DIR, STATES_OVERWRITE, STATES_PRUNE),
    "advice and output": (VERIFY, VERIFY_MODEL, AUDIT, PROGRESS),
}


def declared() -> list[Option[Any]]:
    """Give every option."""
    every: list[Option[Any]] = []
    for group in GROUPS.values():
        every += group
    return every


def judging_options(values: OptionValues) -> list[Option[Any]]:
    """Give the options that are set, among those which ask for a verdict or a baseline."""
    asking = (BASELINE, SAVE_BASELINE, EXTEND_BASELINE, *FLOORS)
    return [option for option in asking if values.is_given(option)]


def baseline_path(values: OptionValues) -> Path | None:
    """Give the baseline that a run is gated on. A run that saves one is gated on none."""
    if values[SAVE_BASELINE]:
        return None
    return values[EXTEND_BASELINE] or values[BASELINE]
