"""The programs in the phone's ``/system/bin``."""

from . import activities, content, files, screen, system, text

COMMANDS = {
    name: command
    for module in (activities, content, files, screen, system, text)
    for name, command in module.COMMANDS.items()
}
