"""An agent on adbutils and ``openai``, which also shows its model the screenshot.

pytest --droid-agent sdk_agent:run
"""

import base64
import json
from xml.etree import ElementTree

import adbutils
import openai

RULES = "You work an Android phone. Reply with the one label to tap next, or with DONE."


def run(goal, max_steps):
    phone = adbutils.adb.device()
    messages = [{"role": "system", "content": f"{RULES}\nThe goal: {goal}"}]
    with openai.OpenAI() as client:
        for _ in range(max_steps):
            nodes = ElementTree.fromstring(phone.dump_hierarchy()).iter("node")
            boxes = {node.get("text"): node.get("bounds") for node in nodes if node.get("text")}
            png = base64.b64encode(phone.shell("screencap -p", encoding=None)).decode()
            shown = [
                {"type": "text", "text": "\n".join(boxes)},
                {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{png}"}},
            ]
            completion = client.chat.completions.create(
                model="gpt-4o-mini", messages=[*messages, {"role": "user", "content": shown}]
            )
            reply = completion.choices[0].message.content.strip()
            if reply == "DONE":
                return
            messages.append({"role": "assistant", "content": reply})
            left, top, right, bottom = json.loads(boxes[reply].replace("][", ","))
            phone.click((left + right) // 2, (top + bottom) // 2)
    raise RuntimeError("the goal was not reached")
