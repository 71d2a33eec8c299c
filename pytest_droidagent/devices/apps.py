"""The names by which android_world's agents open apps."""

import re
import shlex

from .dumpsys import full_component

#: The apps of the AndroidWorld AVD: their names, and the activity that opens them.
_ACTIVITIES = {
    "android world": "com.example.androidworld/.MainActivity",
    "audio recorder": "com.dimowner.audiorecorder/.app.welcome.WelcomeActivity",
    "broccoli, recipe app": "com.flauschcode.broccoli/.MainActivity",
    "camera": "com.android.camera2/com.android.camera.CameraLauncher",
    "chrome, google chrome": "com.android.chrome/com.google.android.apps.chrome.Main",
    "clipper": "ca.zgrs.clipper/.Main",
    "clock": "com.google.android.deskclock/com.android.deskclock.DeskClock",
    "contacts": "com.google.android.contacts/com.android.contacts.activities.PeopleActivity",
    "dialer, phone": "com.google.android.dialer/.extensions.GoogleDialtactsActivity",
    "files": "com.google.android.documentsui/com.android.documentsui.files.FilesActivity",
    "joplin": "net.cozic.joplin/.MainActivity",
    "markor": "net.gsantner.markor/.activity.MainActivity",
    "miniwob": "com.google.androidenv.miniwob/.app.MainActivity",
    "open tracks, opentracks, activity tracker": "de.dennisguse.opentracks/.TrackListActivity",
    "osmand": "net.osmand/.plus.activities.MapActivity",
    "pro expense": "com.arduia.expense/.ui.MainActivity",
    "retro": "code.name.monkey.retromusic/.activities.MainActivity",
    "settings, system settings": "com.android.settings/.Settings",
    "simple calendar": "com.simplemobiletools.calendar.pro/.activities.MainActivity",
    "simple draw pro": "com.simplemobiletools.draw.pro/.activities.MainActivity",
    "simple gallery": "com.simplemobiletools.gallery.pro/.activities.MainActivity",
    "simple sms": "com.simplemobiletools.smsmessenger/.activities.MainActivity",
    "tasks": "org.tasks/com.todoroo.astrid.activity.MainActivity",
    "vlc": "org.videolan.vlc/.gui.MainActivity",
    # Google's own, which the system image brings. Their launcher activity opens them.
    "gmail, google mail": "com.google.android.gm",
    "google calendar, gcal": "com.google.android.calendar",
    "google drive, gdrive, drive": "com.google.android.apps.docs",
    "google maps, gmaps, maps": "com.google.android.apps.maps",
    "google photos, gphotos, photos": "com.google.android.apps.photos",
    "google play, play store": "com.android.vending",
    "messages": "com.google.android.apps.messaging",
    "youtube, yt": "com.google.android.youtube",
    "google search, google": "com.google.android.googlequicksearchbox",
}
#: Kinds of app, opened by whichever app handles the address.
_ADDRESSES = {
    "browser": "http://",
    "calendar": "content://com.android.calendar",
    "email": "mailto:",
    "gallery": "content://media/external/images/media/",
}
_PACKAGE = re.compile(r"[A-Za-z]\w*(\.\w+)+(/[\w.$]+)?", re.ASCII)


def resolve(name: str) -> str | None:
    """The package or component for a name. As in android_world, "Settings app" is Settings."""
    name = name.strip()
    if _PACKAGE.fullmatch(name) and name.lower() != "tasks.org":
        return full_component(name)
    for names, target in _ACTIVITIES.items():
        if name.lower().startswith(tuple(names.split(", "))):
            return full_component(target)
    return None


def package_of(name: str) -> str | None:
    return target.partition("/")[0] if (target := resolve(name)) else None


def launch_command(name: str) -> str | None:
    if address := _ADDRESSES.get(name.strip().lower()):
        return f"am start -W -a android.intent.action.VIEW -d {address}"
    if (target := resolve(name)) is None:
        return None
    if "/" in target:
        return f"am start -W -n {shlex.quote(target)}"
    return f"monkey -p {target} -c android.intent.category.LAUNCHER 1"
