"""Solutions to the tasks of Simple SMS Messenger."""

from ...tasks.builtin import routes
from ...tasks.moves import Step, long_press, open_app, replace, tap
from .solver import Params, Solver

_MESSENGER = open_app("Simple SMS Messenger")
_SEND = tap(resource_id="thread_send_message")


def _write(text: str) -> list[Step]:
    """In a thread: type a message, and send it."""
    return [replace(text, resource_id="thread_type_message"), _SEND]


def _send_to(number: str, text: str) -> list[Step]:
    return [
        _MESSENGER,
        tap(resource_id="conversations_fab"),
        replace(number, resource_id="new_conversation_address"),
        tap(resource_id="new_conversation_confirm"),
        *_write(text),
    ]


def _reply_to_newest(params: Params) -> list[Step]:
    return [_MESSENGER, tap(resource_id="conversation_address"), *_write(params["message"])]


def _forward_address(params: Params) -> list[Step]:
    select = [tap(params["name2"]), long_press(resource_id="thread_message_body")]
    return [_MESSENGER, *select, routes.MORE, tap("Forward"), tap(params["name1"]), _SEND]


def _note_and_send(params: Params) -> list[Step]:
    note = [open_app("Markor"), *routes.make_note(params["file_name"], params["text"])]
    return [*note, *_send_to(params["number"], params["text"])]


SOLUTIONS: dict[str, Solver] = {
    "MarkorCreateNoteAndSms": _note_and_send,
    "SimpleSmsReply": lambda p: [_MESSENGER, tap(p["number"]), *_write(p["message"])],
    "SimpleSmsReplyMostRecent": _reply_to_newest,
    "SimpleSmsResend": lambda p: [_MESSENGER, tap(p["name"]), *_write(p["message"])],
    "SimpleSmsSend": lambda p: _send_to(p["number"], p["message"]),
    "SimpleSmsSendReceivedAddress": _forward_address,
}
