"""Measures the harness, each row as a ratio within this one run. Needs android_world.

python benchmarks/speed [steps] [memory] [scheduling] [startup] [scale]
"""

import argparse
import os
import platform
import sys
import tempfile
from pathlib import Path

import at_scale
import beside_upstream

GROUPS = {
    "steps": beside_upstream.steps,
    "memory": beside_upstream.memory,
    "scheduling": at_scale.scheduling,
    "startup": at_scale.startup,
    "scale": at_scale.scale,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("groups", nargs="*", help=f"any of {', '.join(GROUPS)}; default: all")
chosen = parser.parse_args().groups or list(GROUPS)
if unknown := set(chosen) - set(GROUPS):
    parser.error(f"unknown: {', '.join(unknown)}")

print(f"{os.cpu_count()} cores, {platform.system()}, Python {platform.python_version()}\n")
print("| Measure | Ours | Against | Ratio | Target | Met |\n|---|---|---|---|---|---|")
missed = 0
for name in chosen:
    with tempfile.TemporaryDirectory() as folder:
        for *cells, met in GROUPS[name](Path(folder)):
            print(f"| {' | '.join(cells)} | {'yes' if met else 'NO'} |", flush=True)
            missed += not met
sys.exit(bool(missed))
