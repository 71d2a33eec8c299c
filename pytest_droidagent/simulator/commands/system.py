"""Settings, properties, radios and the clock."""

from datetime import UTC, datetime

from .call import Call, Command, Failure, lines


def settings(call: Call) -> str | None:
    if call.args[1:2] and call.args[1] not in call.phone.settings:
        raise Failure(f"Invalid namespace '{call.args[1]}'", 255)
    match call.args:
        case ["get", table, key]:
            return call.phone.settings[table].get(key, "null") + "\n"
        case ["put", table, key, value]:
            call.phone.store_setting(table, key, value)
            return None
        case ["delete", table, key]:
            call.phone.late_writes.cancel((table, key))
            deleted = call.phone.settings[table].pop(key, None)
            return "Deleted 0 rows\n" if deleted is None else "Deleted 1 rows\n"
        case ["list", table]:
            return lines(f"{k}={v}" for k, v in sorted(call.phone.settings[table].items()))
    raise call.unsupported()


def svc(call: Call) -> None:
    match call.args:
        case ["wifi" | "bluetooth" as radio, "enable" | "disable" as wanted]:
            call.phone.switch(radio, wanted == "enable")
        case ["data", "enable" | "disable" as wanted]:
            call.phone.change_setting("global", "mobile_data", "1" if wanted == "enable" else "0")
        case _:
            raise call.unsupported()


def cmd(call: Call) -> str | None:
    match call.args:
        case ["connectivity", "airplane-mode", "enable" | "disable" as wanted]:
            call.phone.switch("airplane_mode", wanted == "enable")
        case ["connectivity", "airplane-mode"]:
            return "enabled\n" if call.phone.is_on("airplane_mode") else "disabled\n"
        case ["statusbar", "expand-notifications" | "expand-settings"]:
            with call.phone.windows.transition():
                call.phone.windows.pull_shade()
        case ["package", *args]:
            call.run(["pm", *args])
        case ["activity", *args]:
            call.run(["am", *args])
        case ["settings" | "appops", *_]:
            call.run(call.args)
        case _:
            raise Failure(f"cmd: Can't find service: {''.join(call.args[:1])}", 20)
    return None


def getprop(call: Call) -> str:
    properties = call.phone.properties
    if call.args:
        return properties.get(call.args[0], "".join(call.args[1:])) + "\n"
    return lines(f"[{key}]: [{value}]" for key, value in sorted(properties.items()))


def setprop(call: Call) -> None:
    key, value = call.args
    if key.startswith("ro."):
        raise Failure(f"Failed to set property '{key}' to '{value}'.")
    call.phone.properties[key] = value


def service(call: Call) -> str:
    match call.args:
        case ["call", "alarm", "3", "s16", zone]:
            call.phone.properties["persist.sys.timezone"] = zone
            return "Result: Parcel(00000000    '....')\n"
    raise call.unsupported()


def date(call: Call) -> str:
    """Print or set the time. The phone keeps UTC, whatever zone it is told."""
    phone = call.phone
    layout = "%a %b %e %T UTC %Y"
    for argument in call.options("u")[1]:
        if argument.startswith("+"):
            layout = argument[1:]
        elif not phone.rooted:
            raise Failure("date: cannot set date: Operation not permitted")
        elif argument.startswith("@"):
            phone.now = datetime.fromtimestamp(float(argument[1:]), UTC)
        else:
            digits, _, seconds = argument.partition(".")
            year = {8: str(phone.now.year), 10: f"20{digits[8:]}"}.get(len(digits), digits[8:])
            phone.now = datetime.strptime(f"{year}{digits[:8]}{seconds or 0}Z", "%Y%m%d%H%M%S%z")
    return phone.now.strftime(layout.replace("%s", str(int(phone.now.timestamp())))) + "\n"


def whoami(call: Call) -> str:
    return "root\n" if call.phone.rooted else "shell\n"


def id_(call: Call) -> str:
    number, name = (0, "root") if call.phone.rooted else (2000, "shell")
    return f"{number}\n" if call.args == ["-u"] else f"uid={number}({name}) gid={number}({name})\n"


def which(call: Call) -> str:
    found = [f"/system/bin/{name}" for name in call.args if name in call.commands]
    call.status = int(len(found) < len(call.args))
    return lines(found)


def logcat(call: Call) -> str:
    """Print the log so far and end, always as with ``-d``."""
    options, _ = call.options("cdb:t:T:v:")
    if "c" in options:
        call.phone.log.clear()
    return lines(list(call.phone.log)[-int(options.get("t", 0)) :])


COMMANDS: dict[str, Command] = {
    "cmd": cmd,
    "date": date,
    "getprop": getprop,
    "id": id_,
    "logcat": logcat,
    "service": service,
    "setprop": setprop,
    "settings": settings,
    "svc": svc,
    "which": which,
    "whoami": whoami,
}
