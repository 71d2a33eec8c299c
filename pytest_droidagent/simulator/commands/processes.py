"""The commands that run other commands."""

from ..state import TimedOut, time_limit
from .call import Call, Command, Failure


def timeout(call: Call) -> None:
    """Run a command, and end it if it is still waiting after so many real seconds."""
    seconds, *arguments = call.args
    try:
        with time_limit(float(seconds.removesuffix("s"))):
            call.run(arguments)
    except TimedOut:
        raise Failure(status=124) from None


def toybox(call: Call) -> None:
    call.run(call.args)


COMMANDS: dict[str, Command] = {"timeout": timeout, "toybox": toybox}
