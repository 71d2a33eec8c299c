"""How often learned states agree with the task's own check, on the built-in tasks.

States are learned from three trials of the known solution. They are then checked on other seeds,
against runs that take other ways, right and wrong.

    python benchmarks/states/accuracy.py [--first-seed N] [--seeds N] [--keep DIR] [TASK...]
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

from variations import variations

from pytest_droidagent.agents import stepping
from pytest_droidagent.agents.live import LiveEpisode
from pytest_droidagent.agents.scripted import Scripted
from pytest_droidagent.core.score import Scoring
from pytest_droidagent.devices.device import Device
from pytest_droidagent.devices.link import Link, Server
from pytest_droidagent.devices.settle import Settling
from pytest_droidagent.runner import suites
from pytest_droidagent.runner.episode import new_episode, run_episode
from pytest_droidagent.simulator.server import Simulator
from pytest_droidagent.states.explaining import headline
from pytest_droidagent.states.learning import learn
from pytest_droidagent.states.matching import match
from pytest_droidagent.states.reading import parse
from pytest_droidagent.storage.episodes import EpisodeWriter, read_episode


class OneLook(Settling):
    """Takes one look and no screenshot: the plain phone never moves, and states need no pixels."""

    def settled(self, observer, last, *, expect_change):
        return observer.look(screenshot=False)


def play(spec, device, seed, trial, variation, folder):
    """Return the episode, or ``None`` if the task has no such variation."""
    if (folder / "episode.json").exists():
        return read_episode(folder)
    task = spec.instance(device, seed, trial)
    with task.active():
        rng = Random(f"{spec.name} {seed}")
        moves = variations(task.task, rng).get(variation) if variation else task.solution()
        if moves is None:
            return None
        task.max_steps = 200
        writer = EpisodeWriter(folder)
        live = LiveEpisode(new_episode(task), task, writer.keep)
        run_episode(live, lambda: stepping.play(Scripted(moves).step, live), Scoring())
        writer.write(live.episode)
    return live.episode


VARIATIONS = (
    "detour",
    "field order",
    "other way in",
    "other route",
    "stopped early",
    "not saved",
    "wrong value",
    "wrong item",
    "undone",
)


def measure(spec, device, arguments, folder):
    """Yield, for each run, its variation, whether it was correct, and whether it matched."""
    known = arguments.first_seed - 1
    trials = [play(spec, device, known, n, None, folder / f"{known}-{n}") for n in range(3)]
    source = learn(trials)
    (folder / "states.yaml").write_text(source, encoding="utf-8")
    states = parse(source, folder / "states.yaml")
    for seed in range(arguments.first_seed, arguments.first_seed + arguments.seeds):
        for name in VARIATIONS:
            episode = play(spec, device, seed, 0, name, folder / f"{seed}-{name}")
            if episode is None:
                continue
            result = match(states, episode)
            correct = episode.checked > 0.5
            matched = result.verdict == "match"
            if episode.error:
                print(f"cut short: {spec.name} {seed} {name}: {episode.error[:90]}")
            if correct != matched:
                kind = "rejected" if correct else "accepted"
                print(f"wrongly {kind}: {spec.name} {seed} {name}: {headline(result)}")
            yield name, correct, matched


def print_table(counts):
    print(f"\n{'':15}{'correct runs that match':>26}{'wrong runs that do not':>26}")
    for name in (*VARIATIONS, "all"):
        cells = []
        for correct in (True, False):
            agreed = counts[name, correct, correct]
            total = agreed + counts[name, correct, not correct]
            cells.append(f"{agreed}/{total} {agreed / total:6.1%}" if total else "-")
        print(f"{name:15}{cells[0]:>26}{cells[1]:>26}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*")
    parser.add_argument("--first-seed", type=int, default=1001)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--keep", type=Path, help="keep the episodes here, and use them again")
    arguments = parser.parse_args()
    counts = Counter()
    with Simulator() as simulator, tempfile.TemporaryDirectory() as scratch:
        device = Device(Link(Server("127.0.0.1", simulator.port), "sim-0"), OneLook())
        for spec in suites.load(["builtin"]):
            if arguments.tasks and spec.name not in arguments.tasks:
                continue
            folder = Path(arguments.keep or scratch, spec.name)
            for name, correct, matched in measure(spec, device, arguments, folder):
                counts[name, correct, matched] += 1
                counts["all", correct, matched] += 1
    print_table(counts)


if __name__ == "__main__":
    main()
