"""The commands that run other programs."""

from ..automation import ALREADY_REGISTERED, AlreadyRegistered
from ..resident.methods import Methods
from ..resident.server import ResidentServer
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


def app_process(call: Call, methods: Methods | None = None) -> None:
    """Run uiautomator2's server, the one Java program that the phone has a copy of."""
    options, arguments = call.options("p:")
    jar = call.phone.files.get(call.variables.get("CLASSPATH", ""))
    is_jar = jar is not None and (jar.data or b"").startswith(b"PK")
    if not is_jar or arguments[1:] != ["com.wetest.uia2.Main"] or call.terminal is None:
        raise Failure("Aborted", 134)  # as Android ends a runtime that cannot find its class
    try:
        ResidentServer(call.phone, int(options.get("p", 9008)), methods).run(call.terminal)
    except AlreadyRegistered:
        raise Failure(ALREADY_REGISTERED) from None


COMMANDS: dict[str, Command] = {"app_process": app_process, "timeout": timeout, "toybox": toybox}
