"""How the time to match grows with the length of an episode.

python benchmarks/states/scaling.py
"""

import time
import timeit
from pathlib import Path

from pytest_droidagent.core.action import Action
from pytest_droidagent.core.episode import Episode, Step
from pytest_droidagent.core.screen import Screen
from pytest_droidagent.states import fuzzy, text
from pytest_droidagent.states.explaining import record_of
from pytest_droidagent.states.matching import match
from pytest_droidagent.states.reading import parse

STATES = """
states:
  - never: {present: {fuzzy: Something went wrong}}
  - any_order:
      - checks: {present: {class: Switch, same_row: Row 3 of the last screen}}
      - one_of:
          - checks: {present: {xpath: '//node[@text="Row 4 of the last screen"]'}}
          - checks: {tap: Save}
  - then_never: {tap: Delete}
"""


def screen(name):
    rows = "".join(
        f'<node text="Row {n} of {name}" bounds="[0,{n * 60}][800,{n * 60 + 60}]"/>'
        f'<node class="Switch" bounds="[800,{n * 60}][1000,{n * 60 + 60}]"/>'
        for n in range(15)
    )
    return Screen.from_xml(f"<hierarchy>{rows}</hierarchy>")


def seconds(steps, last):
    """Time a search of a whole episode, whose states are on its last screen or nowhere."""
    screens = [*(screen(f"screen {n}") for n in range(steps)), screen(last)]
    taps = [Step(n + 1, Action("click", x=5, y=5), point=(5, 5)) for n in range(steps)]
    episode = Episode("Long", steps=taps, screens=screens)
    states = parse(STATES, Path("long.yaml"))

    def run():
        text.normalise.cache_clear()  # a short episode would otherwise fit in the caches whole
        fuzzy._words.cache_clear()
        record_of(match(states, episode))

    return min(timeit.repeat(run, timer=time.process_time, number=1, repeat=3))


if __name__ == "__main__":
    for case, last in (("a match", "the last screen"), ("a mismatch, explained", "another one")):
        short = seconds(50, last)
        long = seconds(500, last)
        print(f"{case}: 50 steps {short:.3f} s, 500 steps {long:.3f} s, ratio {long / short:.1f}")
