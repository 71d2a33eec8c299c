"""An agent in the style of UI-TARS or Qwen: it sees only screenshots, and answers in 0 to 1000."""

import ast
import base64
import io
import os

from openai import OpenAI

from pytest_droidagent import InvalidAction

PROMPT = """\
You operate an Android phone to reach a goal. You see its screen, on which x and y run from
0 to 1000. Reply with a line "Thought: ..." and a line "Action: ...", which is one of these calls:

click(x, y)
long_press(x, y, seconds)
drag(x, y, to_x, to_y)
write("text")  # into the field that has the focus
press("BACK")  # or any other Android key, such as HOME, ENTER, TAB or DEL
open_app("name")
wait(seconds)
finished("what to tell the user")
"""
#: For each call: the action's type, and the fields that the call's arguments fill.
CALLS = {
    "click": ("click", "x", "y"),
    "long_press": ("long_press", "x", "y", "seconds"),
    "drag": ("drag", "x", "y", "to_x", "to_y"),
    "write": ("input_text", "text"),
    "press": ("key", "keycode"),
    "open_app": ("open_app", "app_name"),
    "wait": ("wait", "seconds"),
    "finished": ("status", "text"),
}


class Agent:
    coordinates = 1000

    def __init__(self):
        self.client = OpenAI()
        self.history = []

    def step(self, goal, screen, journal):
        if journal.error:
            self.history.append({"role": "user", "content": f"That failed: {journal.error}"})
        messages = [
            {"role": "system", "content": PROMPT},
            {"role": "user", "content": goal},
            *self.history,
            {"role": "user", "content": [as_image(screen)]},
        ]
        model = os.environ.get("AGENT_MODEL", "qwen3-vl")
        completion = self.client.chat.completions.create(model=model, messages=messages)
        reply = completion.choices[0].message.content or ""
        self.history.append({"role": "assistant", "content": reply})
        thought, _, call = reply.rpartition("Action:")
        journal.think(thought.removeprefix("Thought:").strip())
        return to_action(call.strip())


def as_image(screen):
    """Return the screenshot, at half its size, as a part of a message."""
    jpeg = io.BytesIO()
    screen.image.convert("RGB").reduce(2).save(jpeg, "JPEG")
    data = base64.b64encode(jpeg.getvalue()).decode()
    return {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{data}"}}


def to_action(call):
    """Return the action for a call such as ``click(500, 310)``."""
    name, _, arguments = call.removesuffix(")").partition("(")
    try:
        action_type, *fields = CALLS[name]
        action = dict(zip(fields, ast.literal_eval(f"[{arguments}]"), strict=True))
    except (KeyError, SyntaxError, ValueError):
        raise InvalidAction(f"{call!r} is none of the calls") from None
    if action_type == "input_text":
        action["press_enter"] = False
    return {"action_type": action_type, **action}
