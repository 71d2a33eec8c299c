"""Holds a finished soak against its targets."""

import json
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from statistics import median

import workload

#: How many times its early memory a process may have late in its life.
MOST_GROWTH = 1.25


@dataclass
class Stretch:
    """One pytest process's part of the run."""

    exit_code: int
    #: For each process, pairs of the episodes played so far and its megabytes then.
    memory: dict[str, list[tuple[int, float]]]
    #: The commands of the processes that outlived it.
    left: list[str]


def show(run, planned, stretches):
    """Print the figures, and say whether all targets are met."""
    lines = [json.loads(line) for line in (run / "metrics.jsonl").read_bytes().splitlines()]
    left = [command for stretch in stretches for command in stretch.left]
    faults = _count_faults(lines, planned)
    faults["Processes left"] = len(left)
    faults["Kills that came too late"] = sum(stretch.exit_code >= 0 for stretch in stretches[:-1])
    print("\n| Measure | Result | Target |\n|---|---|---|")
    for measure, count in faults.items():
        print(f"| {measure} | {count:,} | 0 |")
    growths = [_show_memory(stretches[-1], kind) for kind in ("controller", "worker")]

    print(f"\nAttempts: {dict(Counter(line['outcome'] for line in lines))}")
    causes = Counter(_cause_of(line) for line in lines if line["outcome"] == "error")
    for cause, count in causes.most_common():
        print(f"{count:6} {cause}")
    for command in left:
        print(f"Left running: {command}")
    return not any(faults.values()) and max(growths) <= MOST_GROWTH


def _count_faults(lines, planned):
    """Count what must not happen, from the lines of ``metrics.jsonl`` alone."""
    attempts = defaultdict(list)
    for line in lines:
        attempts[line["task"], line["trial"]].append(line["outcome"])
    standing = [outcomes for outcomes in attempts.values() if outcomes[-1] != "error"]
    doubled = [outcomes for outcomes in attempts.values() if set(outcomes[:-1]) - {"error"}]
    wrong = Counter(
        line["outcome"] for line in lines if line["outcome"] != workload.right_outcome(line["task"])
    )
    return {
        f"Episodes with no result, of {planned:,}": planned - len(standing),
        "Episodes played again after a result": len(doubled),
        "Wrongly the agent's failure": wrong["failure"],
        "Wrongly its success": wrong["success"],
    }


def _show_memory(stretch, kind):
    """Print the growth of the longest-lived process of a kind, and give it as a ratio.

    The medians of its second tenth and its last tenth are compared. A killed worker's replacement
    is left out, since it spends much of its life starting and collecting.
    """
    starts = {name: samples[0][0] for name, samples in stretch.memory.items()}
    lives = []
    for name, samples in stretch.memory.items():
        if name.startswith(kind) and starts[name] == starts["controller"]:
            lives.append(samples)
    samples = max(lives, key=len, default=[])
    tenth = len(samples) // 10
    if not tenth:
        print(f"| Memory of the {kind} | The run was too short to tell | |")
        return float("inf")
    early = median(size for _, size in samples[tenth : 2 * tenth])
    late = median(size for _, size in samples[-tenth:])
    episodes = samples[-1][0] - samples[0][0]
    print(
        f"| Memory of the {kind}, over {episodes:,} episodes of the run "
        f"| {early:.0f} MB to {late:.0f} MB: {late / early:.2f} | At most {MOST_GROWTH} |"
    )
    return late / early


def _cause_of(line):
    return re.sub(r"emulator-\d+", "the emulator", line["error"].rpartition(": ")[2])
