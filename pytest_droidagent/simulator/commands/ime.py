"""``ime``, which lists and switches input methods."""

from ..input_methods import InputMethods
from ..state import GBOARD
from .call import Call, Command, Failure, lines


def ime(call: Call) -> str:
    methods = InputMethods(call.phone)
    match call.args:
        case ["list", *flags]:
            listed = methods.installed if "-a" in flags else methods.enabled
            if "-s" in flags:
                return lines(listed)
            return lines(f"{method}:\n  mId={method}" for method in listed)
        case ["enable", method] if method in methods.installed:
            state = "already enabled" if method in methods.enabled else "now enabled"
            methods.enable(method)
            return f"Input method {method}: {state} for user #0\n"
        case ["disable", method] if method in methods.installed:
            state = "now disabled" if method in methods.enabled else "already disabled"
            methods.disable(method)
            return f"Input method {method}: {state} for user #0\n"
        case ["set", method] if method in methods.enabled:
            methods.select(method)
            return f"Input method {method} selected for user #0\n"
        case ["enable" | "disable" | "set" as verb, method]:
            done = "selected" if verb == "set" else f"{verb}d"
            raise Failure(f"Unknown input method {method} cannot be {done} for user #0", 255)
        case ["reset"]:
            methods.enable(GBOARD)
            methods.select(GBOARD)
            return "Reset current and enabled IMEs for user #0\n"
    raise call.unsupported()


COMMANDS: dict[str, Command] = {"ime": ime}
