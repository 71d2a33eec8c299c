"""The programs in the phone's ``/system/bin``."""

from . import activities, content, dumpsys, files, find, ime, processes, screen, system, text

COMMANDS = {
    **activities.COMMANDS,
    **content.COMMANDS,
    **dumpsys.COMMANDS,
    **files.COMMANDS,
    **find.COMMANDS,
    **ime.COMMANDS,
    **processes.COMMANDS,
    **screen.COMMANDS,
    **system.COMMANDS,
    **text.COMMANDS,
}
