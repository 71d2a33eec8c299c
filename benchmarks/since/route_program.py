"""``route_agent`` as a program on ``adb``: ``cmd:python route_program.py {goal}``."""

import json
import subprocess
import sys
from xml.etree import ElementTree

from route_agent import ask, prompt_for


def adb(*words):
    return subprocess.run(["adb", *words], check=True, capture_output=True, text=True).stdout


def labels():
    """Return the middle of each text on the screen."""
    dump = adb("exec-out", "uiautomator", "dump", "/dev/tty")
    found = {}
    for node in ElementTree.fromstring(dump[: dump.rindex(">") + 1]).iter("node"):
        left, top, right, bottom = json.loads(node.get("bounds").replace("][", ","))
        if node.get("text") and bottom - top > 20:
            found[node.get("text")] = str((left + right) // 2), str((top + bottom) // 2)
    return found


def main(goal):
    history = []
    while "DONE" not in history:
        shown = labels()
        history.append(ask(prompt_for(goal, list(shown), history)))
        verb, _, rest = history[-1].partition(" ")
        if verb == "TAP":
            adb("shell", "input", "tap", *shown[rest])
        elif verb == "TYPE":
            adb("shell", "input", "text", rest)
        elif verb == "SCROLL":
            adb("shell", "input", "swipe", "540", "2000", "540", "900")


if __name__ == "__main__":
    main(sys.argv[1])
