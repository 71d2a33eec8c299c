"""An agent on the ``adb`` program and plain HTTP. It needs nothing but Python.

pytest --droid-agent "cmd:python adb_agent.py {goal}"
"""

import json
import os
import subprocess
import sys
import urllib.request
from xml.etree import ElementTree

RULES = "You work an Android phone. Reply with the one label to tap next, or with DONE."


def adb(*words):
    return subprocess.run(["adb", *words], check=True, capture_output=True, text=True).stdout


def labels():
    """The middle of each text on the screen."""
    dump = adb("exec-out", "uiautomator", "dump", "/dev/tty")
    found = {}
    for node in ElementTree.fromstring(dump[: dump.rindex(">") + 1]).iter("node"):
        left, top, right, bottom = json.loads(node.get("bounds").replace("][", ","))
        text = node.get("text")
        if text:
            found[text] = (left + right) // 2, (top + bottom) // 2
    return found


def ask(messages):
    request = urllib.request.Request(
        os.environ["OPENAI_BASE_URL"] + "/chat/completions",
        json.dumps({"model": "gpt-4o-mini", "messages": messages}).encode(),
        {
            "Authorization": "Bearer " + os.environ["OPENAI_API_KEY"],
            "Content-Type": "application/json",
        },
    )
    with urllib.request.urlopen(request) as response:
        return json.load(response)["choices"][0]["message"]["content"].strip()


def main(goal):
    messages = [{"role": "system", "content": f"{RULES}\nThe goal: {goal}"}]
    while True:
        screen = labels()
        messages.append({"role": "user", "content": "\n".join(screen)})
        reply = ask(messages)
        if reply == "DONE":
            return
        messages.append({"role": "assistant", "content": reply})
        adb("shell", "input", "tap", *map(str, screen[reply]))


if __name__ == "__main__":
    main(sys.argv[1])
