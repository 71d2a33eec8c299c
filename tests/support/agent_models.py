"""Scripted models for other people's agents. Each makes a folder in Markor, in its agent's words.

They look at the simulated phone itself to learn where to tap.
"""

import json
import re

from pytest_droidagent.core import hierarchy
from pytest_droidagent.core.screen import Screen
from tests.support.model_server import Raw

USAGE = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
TYPE = "type"
ROUTE = [
    {"text": "Markor"},
    {"resource_id": "fab_add_new_item"},
    {"resource_id": "new_file_dialog__name"},
    TYPE,
    {"text": "FOLDER"},
]


class FolderModel:
    """Gives the route's moves, one a call. A subclass words them."""

    def __init__(self, phone):
        self.phone = phone
        self.moves = list(ROUTE)

    def __call__(self, call):
        return as_completion(call, self.next_move(call))

    def next_move(self, call):
        if not self.moves:
            return self.finish()
        move = self.moves.pop(0)
        if move == TYPE:
            return self.type(re.search(r"folder named (\w+)", json.dumps(call.body))[1])
        screen = Screen(hierarchy.parse(self.phone.settled_xml()))
        return self.tap(*screen.find(**move).bounds.center)


class AutoGlmModel(FolderModel):
    def next_move(self, call):
        if call.text == "Hi":  # it checks the service as it starts
            return "Hello"
        return super().next_move(call)

    def tap(self, x, y):
        return f'do(action="Tap", element=[{x * 1000 // 1080}, {y * 1000 // 2400}])'

    def type(self, text):
        return f'do(action="Type", text="{text}")'

    def finish(self):
        return 'finish(message="Done")'


class MobileUseModel(FolderModel):
    def tap(self, x, y):
        return self.tool_call(action="click", coordinate=[x, y])

    def type(self, text):
        return self.tool_call(action="type", text=text)

    def finish(self):
        return self.tool_call(action="terminate", status="success")

    def tool_call(self, **arguments):
        return f"<tool_call>{json.dumps({'arguments': arguments})}</tool_call>"


class MobilerunModel(FolderModel):
    def next_move(self, call):
        self.screen_text = json.dumps(call.body["messages"][-1])
        self.has_tools = "tools" in call.body
        return super().next_move(call)

    def tap(self, x, y):
        listed = re.findall(r"\\n\s*(\d+)\. .*?\((\d+),(\d+),(\d+),(\d+)\)", self.screen_text)
        for index, left, top, right, bottom in reversed([map(int, row) for row in listed]):
            if ((left + right) // 2, (top + bottom) // 2) == (x, y):
                return self.invoke("click", index=index)
        raise LookupError(f"nothing at {x}, {y} in {self.screen_text}")

    def type(self, text):
        return self.invoke("type", text=text)

    def finish(self):
        return self.invoke("complete", success=True, message="Done")

    def invoke(self, name, **arguments):
        if self.has_tools:
            return tool_call(name, arguments)
        given = "".join(f'<parameter name="{k}">{v}</parameter>' for k, v in arguments.items())
        return f'<function_calls><invoke name="{name}">{given}</invoke></function_calls>'


class MinitapModel(FolderModel):
    """Answers each of its roles. The executor's tool calls are the moves."""

    def next_move(self, call):
        subgoals = re.findall(r"\[ID:([^\]]+)\]", call.text)
        completed = [] if self.moves else subgoals[:1]
        if call.role == "PlannerOutput":
            return json.dumps({"subgoals": [{"description": "Make the folder"}]})
        if call.role == "OrchestratorOutput":
            review = {"completed_subgoal_ids": completed, "needs_replaning": False, "reason": "."}
            return json.dumps(review)
        if call.role == "CortexOutput":
            self.goal_call = call
            decisions = "Take the next step" if self.moves else None
            return json.dumps({"decisions": decisions, "complete_subgoals_by_ids": completed})
        return super().next_move(self.goal_call)

    def tap(self, x, y):
        target = {"bounds": {"x": x, "y": y, "width": 1, "height": 1}}
        return tool_call("tap", {"agent_thought": "Tap", "target": target})

    def type(self, text):
        arguments = {"agent_thought": "Type", "text": text, "target": {}}
        return tool_call("focus_and_input_text", arguments)


def tool_call(name, arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"index": 0, "id": f"call_{name}", "type": "function", "function": function}


def as_completion(call, reply):
    """Return a text or a tool call as a chat completion, streamed if that was asked for."""
    message = {"role": "assistant", "content": reply}
    reason = "stop"
    if isinstance(reply, dict):
        message = {"role": "assistant", "content": None, "tool_calls": [reply]}
        reason = "tool_calls"
    head = {"id": "chatcmpl-1", "created": 0, "model": call.body["model"]}
    if not call.body.get("stream"):
        choice = {"index": 0, "message": message, "finish_reason": reason}
        return Raw({**head, "object": "chat.completion", "choices": [choice], "usage": USAGE})
    head["object"] = "chat.completion.chunk"
    chunks = [{**head, "choices": [{"index": 0, "delta": message, "finish_reason": reason}]}]
    if call.body.get("stream_options", {}).get("include_usage"):
        chunks.append({**head, "choices": [], "usage": USAGE})
    events = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n\n"
    return Raw(events.encode(), headers={"Content-Type": "text/event-stream"})
