"""Divides DroidRun's events into turns, each with the tools that the agent called in it.

The agent looks at the screen once in a turn. Each mode reports its calls in its own way: the
executor as one action, the fast agent as any number of tool events, and CodeAct as Python code.
"""

import ast
from dataclasses import dataclass, field

from ....core.episode import Ending
from ..parts import Json

#: The events that start a turn. A trajectory is divided at the first row of which it has any.
_TURN_STARTS = (
    ("FastAgentInputEvent", "CodeActInputEvent", "TaskInputEvent", "ManagerContextEvent"),
    ("TaskThinkingEvent",),
    ("ExecutorContextEvent",),
    ("ExecutorActionResultEvent",),
)
_CODE = ("CodeActResponseEvent", "CodeActCodeEvent", "TaskThinkingEvent", "TaskExecutionEvent")
_CODE_OUTPUTS = ("CodeActOutputEvent", "TaskExecutionResultEvent")
_ENDS = ("FastAgentEndEvent", "CodeActEndEvent", "TaskEndEvent")

#: The tools that act on the device, with their parameters in the order in which code passes them.
_PARAMETERS = {
    "click": ("index",),
    "long_press": ("index",),
    "click_at": ("x", "y"),
    "long_press_at": ("x", "y"),
    "click_area": ("x1", "y1", "x2", "y2"),
    "type": ("text", "index", "clear"),
    "type_text": ("text", "clear"),
    "type_secret": ("secret_id", "index"),
    "system_button": ("button",),
    "swipe": ("coordinate", "coordinate2", "duration"),
    "open_app": ("text",),
    "wait": ("duration",),
}
#: The tools that leave the device alone.
_BOOKKEEPING = ("complete", "remember")
#: What code calls that may act on the device: today's tools, and those of the first releases.
_DEVICE_TOOLS = (*_PARAMETERS, "tap_by_index", "input_text", "press_key", "start_app", "back")


@dataclass
class Call:
    """One call of a tool. With no ``tool``, it stands for calls that could not be made out."""

    tool: str = ""
    arguments: Json = field(default_factory=dict)
    error: str | None = None
    #: Whether it was read from code, so that no event says whether it was carried out.
    is_from_code: bool = False
    #: What the device did for it, as entries of the macro.
    logged: list[Json] = field(default_factory=list)


@dataclass
class Turn:
    """What the agent did between two looks at the screen."""

    calls: list[Call] = field(default_factory=list)
    subgoal: str = ""
    thought: str = ""
    #: The agent's claim, if it ended the run with one.
    claim: Ending | None = None


def turns_of(events: list[Json]) -> list[Turn]:
    """Return the turns in which the agent looked at the screen."""
    types = {event.get("type") for event in events}
    starts = next((row for row in _TURN_STARTS if types.intersection(row)), ())
    groups: list[list[Json]] = []
    for event in events:
        if event.get("type") in starts:
            groups.append([])
        if groups:
            groups[-1].append(event)
    return [_turn(group) for group in groups]


def _of_type(events: list[Json], *types: str) -> list[Json]:
    return [event for event in events if event.get("type") in types]


def _turn(events: list[Json]) -> Turn:
    calls = [call for call in _calls(events) if call.tool not in _BOOKKEEPING]
    turn = Turn(calls, claim=_claim(events))
    for event in events:
        turn.subgoal = str(event.get("subgoal") or turn.subgoal)
        turn.thought = str(event.get("thought") or event.get("thoughts") or turn.thought)
    return turn


def _claim(events: list[Json]) -> Ending | None:
    """Return what the agent claimed. The end of a run at a limit or an error is no claim."""
    for plan in _of_type(events, "ManagerPlanDetailsEvent"):
        if plan.get("success") is False:
            return "infeasible"
        if plan.get("success") or str(plan.get("answer") or "").strip():
            return "done"
    for event in _of_type(events, "ToolExecutionEvent"):
        if event["tool_name"] == "complete" and event.get("success", True):
            return "done" if event["tool_args"].get("success") else "infeasible"
    for end in _of_type(events, *_ENDS):
        if end.get("success"):
            return "done"
        if "complete(" in _code(events):
            return "infeasible"
    return None


def _code(events: list[Json]) -> str:
    with_code = _of_type(events, *_CODE)
    return str(with_code[-1].get("code") or "") if with_code else ""


def _calls(events: list[Json]) -> list[Call]:
    """Return a turn's calls. The executor's action is also a tool event, and counts once."""
    calls = []
    for event in _of_type(events, "ExecutorActionResultEvent"):
        action = event.get("action") or {}
        calls.append(Call(str(action.get("action", "")), action, _error(event)))
    if calls:
        return calls
    for event in _of_type(events, "ToolExecutionEvent"):
        calls.append(Call(event["tool_name"], event["tool_args"], _error(event)))
    if calls:
        return calls

    calls = _calls_in_code(_code(events))
    outputs = [str(event.get("output")) for event in _of_type(events, *_CODE_OUTPUTS)]
    if len(calls) == 1 and calls[0].tool and outputs and outputs[0].startswith("Error:"):
        calls[0].error = outputs[0].partition("\n")[0]
    return calls


def _error(event: Json) -> str | None:
    if event.get("success", True):
        return None
    return str(event.get("error") or event.get("summary") or "the action failed")


def _calls_in_code(code: str) -> list[Call]:
    """Return the calls of tools in an agent's code, which is parsed and never run."""
    try:
        statements = ast.parse(code).body
    except (SyntaxError, ValueError, RecursionError):
        return []
    calls = []
    for statement in statements:
        nodes = [node for node in ast.walk(statement) if isinstance(node, ast.Call)]
        tools = [node for node in nodes if getattr(node.func, "id", None) in _DEVICE_TOOLS]
        if len(tools) == 1 and isinstance(statement, ast.Expr | ast.Assign):
            is_plain = statement.value is tools[0]
            calls.append(_literal_call(tools[0]) if is_plain else Call())
        elif tools:  # They are in a loop or a branch.
            calls.append(Call())
    return calls


def _literal_call(node: ast.Call) -> Call:
    """Return a call whose arguments are written out, or else an unknown one."""
    tool = ast.unparse(node.func)
    try:
        given = dict(zip(_PARAMETERS[tool], node.args, strict=False))
        given.update({str(keyword.arg): keyword.value for keyword in node.keywords})
        arguments = {name: ast.literal_eval(value) for name, value in given.items()}
    except (KeyError, ValueError, TypeError):
        return Call()
    return Call(tool, arguments, is_from_code=True)
