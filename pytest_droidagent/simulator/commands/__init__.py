"""The programs in the phone's ``/system/bin``."""

from . import activities, content, dumpsys, files, find, screen, system, text

COMMANDS = {
    name: command
    for module in (activities, content, dumpsys, files, find, screen, system, text)
    for name, command in module.COMMANDS.items()
}
