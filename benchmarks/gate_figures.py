"""Whether the figures that a verdict states are true: its power, and its interval.

Each run draws a suite and a baseline, asks the gate what it would catch, and then plays that fall.

    python benchmarks/gate_figures.py [--runs 600] [SETTING ...]
"""

from __future__ import annotations

import argparse
import random
from statistics import fmean

from gate_error_rates import Run, draw_rates, same, scaled

from pytest_droidagent.gate import whole_suite
from pytest_droidagent.gate.pairs import Pairing
from pytest_droidagent.gate.round_power import RoundPower
from pytest_droidagent.gate.suite_power import SuitePower

#: The tasks, the baseline's trials, and ``--droid-detect``.
SETTINGS = {
    "plain116": (116, 5, None),
    "plain19": (19, 5, None),
    "plain8": (8, 5, None),
    "rounds116": (116, 5, 5),
    "rounds19": (19, 5, 15),
    "rounds8": (8, 10, 20),
}
#: The power of rounds is slow to find, so it is asked for in one run of so many.
ASKED_EVERY = 10


def measure(tasks: int, trials: int, detect: float | None, runs: int) -> tuple[float, ...]:
    """Return the mean power that is stated, the share caught, and the intervals that are right."""
    stated, caught, covered = [], [], []
    for seed in range(runs):
        rates = draw_rates(random.Random(f"rates {seed}"), trials, tasks)
        fall = detect
        if fall is None:
            # One seed gives one baseline, so this is what a pass against it would have said.
            unchanged = Run(same(rates), random.Random(seed), None)
            pairs = Pairing.of(unchanged.baseline, unchanged.candidate).pairs
            rules = unchanged.rules
            power = SuitePower(pairs, rules, rules.suite_level(1))
            fall = power.smallest_drop()
            if fall is None:
                continue
            stated.append(power.caught(fall))

        world = scaled(rates, fall)
        run = Run(world, random.Random(seed), detect)
        caught.append(run.failed)
        if detect and seed % ASKED_EVERY == 0:
            old = list(run.baseline.tasks.values())
            power = RoundPower(old, 1, run.rules.tolerance, run.rules.suite_level(1))
            stated.append(power.outlook(detect, fall=detect).caught)

        pairs = Pairing.of(run.baseline, run.candidate).pairs
        (test,) = whole_suite.tests_of(pairs, run.candidate, run.rules).values()
        low, high = test.changes(explain=True)[0].interval
        truth = 100 * fmean(new[0] - old[0] for old, new in zip(rates, world.after, strict=True))
        covered.append(low <= truth <= high)
    return fmean(stated), fmean(caught), fmean(covered)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("settings", nargs="*", metavar="SETTING", help=", ".join(SETTINGS))
    parser.add_argument("--runs", type=int, default=600)
    arguments = parser.parse_args()
    unknown = set(arguments.settings) - set(SETTINGS)
    if unknown:
        parser.error(f"no such setting: {', '.join(sorted(unknown))}")
    print("| Tasks | Baseline trials | `--droid-detect` | Stated | Caught | Interval is right |")
    print("|---|---|---|---|---|---|")
    for setting in arguments.settings or SETTINGS:
        tasks, trials, detect = SETTINGS[setting]
        shares = " | ".join(
            f"{each:.0%}" for each in measure(tasks, trials, detect, arguments.runs)
        )
        print(f"| {tasks} | {trials} | {detect or 'none'} | {shares} |", flush=True)


if __name__ == "__main__":
    main()
