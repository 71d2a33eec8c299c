"""The activity and package managers."""

from ..apk import package_name
from ..apps.app import App, Intent
from .call import Call, Command, Failure, lines

_EXTRAS = ("-e", "--es", "--ez", "--ei", "--el", "--ef", "--esa", "--eu")


def _intent(args: list[str]) -> Intent:
    intent, words = Intent(), iter(args)
    fields = {"-a": "action", "-d": "data", "-t": "type", "-n": "component", "-p": "package"}
    for word in words:
        if word in fields:
            setattr(intent, fields[word], next(words, ""))
        elif word in _EXTRAS:
            key = next(words, "")
            intent.extras[key] = next(words, "")
        elif word in ("-c", "-f", "--user"):
            next(words, "")
        elif not word.startswith("-"):
            setattr(
                intent, "data" if ":" in word else "component" if "/" in word else "package", word
            )
    intent.package = intent.component.partition("/")[0] or intent.package
    return intent


def _start(call: Call, args: list[str]) -> None:
    phone, intent = call.phone, _intent(args)
    if "-S" in args:
        phone.windows.stop(intent.package)
    call.print(f"Starting: {intent}\n")
    if not phone.start(intent):
        if intent.component:
            raise Failure(
                f"Error type 3\nError: Activity class {{{intent.component}}} does not exist."
            )
        raise Failure(f"Error: Activity not started, unable to resolve {intent}")
    call.print(f"Status: ok\nActivity: {phone.windows.top.component}\nComplete\n" * ("-W" in args))


def am(call: Call) -> str | None:
    windows = call.phone.windows
    match call.args:
        case ["start" | "start-activity", *args]:
            _start(call, args)
        case ["force-stop" | "kill", package]:
            windows.stop(package)
        case ["broadcast", *args]:
            intent = _intent(args)
            replies = (app.receive(intent) for app in call.phone.apps.values())
            result = next(filter(None, replies), "result=0")
            return f"Broadcasting: {intent}\nBroadcast completed: {result}\n"
        case ["stack", "list"]:
            return lines(
                f"RootTask id={task.id} bounds=[0,0][1080,2400] displayId=0 userId=0\n"
                f"  taskId={task.id}: {task.pages[0].component} bounds=[0,0][1080,2400] userId=0"
                f" visible={str(task is windows.tasks[-1]).lower()}"
                f" topActivity=ComponentInfo{{{task.pages[-1].component}}}\n"
                for task in reversed(windows.tasks)
            )
        case ["stack", "remove", number]:
            for task in [task for task in windows.tasks if task.id == int(number)]:
                windows.stop(task.package)
        case _:
            raise call.unsupported()
    return None


def monkey(call: Call) -> str:
    options, _ = call.options("p:c:v")
    if not call.phone.start(Intent(package=options.get("p", "?"))):
        raise Failure("** No activities found to run, monkey aborted.", 252)
    return "Events injected: 1\n"


def _install(call: Call, path: str) -> None:
    """An APK's code cannot run here: it becomes a package with no screens."""
    if (package := package_name(call.phone.files.read(call.path(path)))) is None:
        raise Failure(f"Failure [INSTALL_PARSE_FAILED_NOT_APK: Failed to parse {path}]")
    if package not in call.phone.apps:
        call.phone.install(App(call.phone, package))


def pm(call: Call) -> str | None:
    apps = call.phone.apps
    match [arg for arg in call.args if not arg.startswith("-")]:
        case ["list", "packages", *wanted]:
            return lines(f"package:{name}" for name in sorted(apps) if "".join(wanted) in name)
        case ["path", package] if package in apps:
            return f"package:/data/app/{package}/base.apk\n"
        case ["grant" | "revoke", package, _] if package in apps:
            return None
        case ["clear", package] if package in apps:
            apps[package].clear()
        case ["uninstall", package] if package in apps and package != call.phone.windows.home:
            apps.pop(package).clear()
        case ["install", path]:
            _install(call, path)
        case ["path" | "grant" | "revoke" | "clear" | "uninstall", *_]:
            raise Failure("Failed")
        case _:
            raise call.unsupported()
    return "Success\n"


COMMANDS: dict[str, Command] = {"am": am, "monkey": monkey, "pm": pm}
