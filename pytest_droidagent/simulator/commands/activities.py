"""The activity and package managers."""

from ..apk import package_name
from ..apps.app import App, Intent
from ..input_methods import InputMethods
from .call import Call, Command, Failure, lines

_EXTRAS = ("-e", "--es", "--ez", "--ei", "--el", "--ef", "--esa", "--eia", "--eu")
_INTENT_OPTIONS = {
    "-a": "action",
    "-c": "category",
    "-d": "data",
    "-n": "component",
    "-p": "package",
    "-t": "type",
}
_HOME = "android.intent.category.HOME"
_NO_SYSTEM_KEYS = "** SYS_KEYS has no physical keys but with factor 2.0%."


def _intent(args: list[str]) -> Intent:
    """Return the intent that the arguments of ``am`` or ``pm`` describe."""
    intent = Intent()
    words = iter(args)
    for word in words:
        if word in _INTENT_OPTIONS:
            setattr(intent, _INTENT_OPTIONS[word], next(words, ""))
        elif word in _EXTRAS:
            key = next(words, "")
            intent.extras[key] = next(words, "")
        elif word in ("-f", "--user"):
            next(words, "")
        elif word.startswith("-"):
            continue
        elif ":" in word:
            intent.data = word
        elif "/" in word:
            intent.component = word
        else:
            intent.package = word
    intent.package = intent.component.partition("/")[0] or intent.package
    return intent


def _start(call: Call, args: list[str]) -> None:
    phone = call.phone
    intent = _intent(args)
    if intent.category == _HOME and not intent.package:
        intent.package = phone.windows.home
    if "-S" in args:
        phone.force_stop(intent.package)
    call.print(f"Starting: {intent}\n")
    if not phone.start(intent):
        if intent.component:
            raise Failure(
                f"Error type 3\nError: Activity class {{{intent.component}}} does not exist."
            )
        raise Failure(f"Error: Activity not started, unable to resolve {intent}")
    if "-W" in args:
        activity = phone.windows.top.component
        while phone.windows.phase == "splash":  # it waits for the app's first frame
            phone.wait(phone.timing.splash / 50)
        call.print(f"Status: ok\nActivity: {activity}\nComplete\n")


def _broadcast(call: Call, intent: Intent) -> str:
    replies = [InputMethods(call.phone).receive(intent)]
    replies += [app.receive(intent) for app in call.phone.apps.values()]
    result = next(filter(None, replies), "result=0")
    return f"Broadcasting: {intent}\nBroadcast completed: {result}\n"


def _resolve_activity(call: Call, args: list[str]) -> str:
    """Name the activity that opens an app, or the home screen. Like Android, it always exits 0."""
    intent = _intent(args)
    package = call.phone.windows.home if intent.category == _HOME else intent.package
    app = call.phone.apps.get(package)
    if app is None or not app.activity or intent.package not in ("", package):
        return "No activity found\n"
    component = f"{package}/{app.activity}\n"
    if "--components" in args:
        return component
    match = "priority=0 preferredOrder=0 match=0x108000 specificIndex=-1 isDefault=true\n"
    if "--brief" in args:
        return match + component
    name = package + app.activity if app.activity.startswith(".") else app.activity
    return f"{match}ActivityInfo:\n  name={name}\n  packageName={package}\n"


def am(call: Call) -> str | None:
    windows = call.phone.windows
    match call.args:
        case ["start" | "start-activity", *args]:
            _start(call, args)
        case ["force-stop" | "kill", package]:
            call.phone.force_stop(package)
        case ["broadcast", *args]:
            return _broadcast(call, _intent(args))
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
                call.phone.force_stop(task.package)
        case _:
            raise call.unsupported()
    return None


def monkey(call: Call) -> str:
    """Open an app, which is all that adb's clients use it for."""
    options, _ = call.options("p:c:v", "pct-syskeys=")
    app = call.phone.apps.get(options.get("p", ""))
    if app is None or not app.activity:
        raise Failure("** No activities found to run, monkey aborted.", 252)
    if call.phone.realistic and float(options.get("pct-syskeys", 2)) > 0:
        raise Failure(_NO_SYSTEM_KEYS, 251)
    call.phone.start(Intent(package=app.package))
    return "Events injected: 1\n"


def _install(call: Call, path: str) -> None:
    """Install an APK as a package with no screens, since its code cannot run here."""
    package = package_name(call.phone.files.read(call.path(path)))
    if package is None:
        raise Failure(f"Failure [INSTALL_PARSE_FAILED_NOT_APK: Failed to parse {path}]")
    if package not in call.phone.apps:
        call.phone.install(App(call.phone, package))
    call.phone.apps[package].hidden = False


def pm(call: Call) -> str | None:
    apps = call.phone.apps
    match [arg for arg in call.args if not arg.startswith("-")]:
        case ["list", "packages", *wanted]:
            listed = sorted(name for name, app in apps.items() if not app.hidden)
            return lines(f"package:{name}" for name in listed if "".join(wanted) in name)
        case ["resolve-activity", *_]:
            return _resolve_activity(call, call.args[1:])
        case ["path", package] if package in apps:
            return f"package:/data/app/{package}/base.apk\n"
        case ["grant" | "revoke", package, _] if package in apps:
            return None
        case ["hide" | "unhide" as verb, package] if package in apps:
            apps[package].hidden = verb == "hide"
            return f"Package {package} new hidden state: {str(verb == 'hide').lower()}\n"
        case ["clear", package] if package in apps:
            apps[package].clear()
        case ["uninstall", package] if package in apps and package != call.phone.windows.home:
            apps.pop(package).clear()
        case ["install", path]:
            _install(call, path)
        case ["path" | "grant" | "revoke" | "hide" | "unhide" | "clear" | "uninstall", *_]:
            raise Failure("Failed")
        case _:
            raise call.unsupported()
    return "Success\n"


def appops(call: Call) -> str | None:
    """Set or get an app's special permissions. The apps here work without them."""
    match [arg for arg in call.args if arg != "--uid"]:
        case ["set" | "get", package, *_] if package not in call.phone.apps:
            raise Failure(f"Error: No UID for {package} in user 0", 255)
        case ["set", package, operation, "allow" | "deny" | "ignore" | "default" as mode]:
            call.phone.apps[package].operations[operation] = mode
            return None
        case ["write-settings"]:
            return "Current settings written.\n"
        case ["get", package, operation]:
            current = call.phone.apps[package].operations.get(operation)
            return f"{operation}: {current}\n" if current else "No operations.\n"
    raise call.unsupported()


COMMANDS: dict[str, Command] = {"am": am, "appops": appops, "monkey": monkey, "pm": pm}
