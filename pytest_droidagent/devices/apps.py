"""The names by which android_world's agents open apps."""

import re

from .dumpsys import full_component

#: The apps of the AndroidWorld AVD: their names, and the activity that opens them.
_ACTIVITIES = {
    "android world": "com.example.androidworld/.MainActivity",
    "audio recorder": "com.dimowner.audiorecorder/.app.welcome.WelcomeActivity",
    "broccoli, broccoli recipe, recipe": "com.flauschcode.broccoli/.MainActivity",
    "camera": "com.android.camera2/com.android.camera.CameraLauncher",
    "chrome, google chrome, chrome browser": (
        "com.android.chrome/com.google.android.apps.chrome.Main"
    ),
    "clipper": "ca.zgrs.clipper/.Main",
    "clock": "com.google.android.deskclock/com.android.deskclock.DeskClock",
    "contacts, google contacts": (
        "com.google.android.contacts/com.android.contacts.activities.PeopleActivity"
    ),
    "dialer, phone": "com.google.android.dialer/.extensions.GoogleDialtactsActivity",
    "files": "com.google.android.documentsui/com.android.documentsui.files.FilesActivity",
    "joplin": "net.cozic.joplin/.MainActivity",
    "markor": "net.gsantner.markor/.activity.MainActivity",
    "miniwob, miniwob++": "com.google.androidenv.miniwob/.app.MainActivity",
    "open tracks, opentracks, activity tracker": "de.dennisguse.opentracks/.TrackListActivity",
    "open tracks sports tracker": "de.dennisguse.opentracks/.TrackListActivity",
    "osmand, osmand maps": "net.osmand/.plus.activities.MapActivity",
    "pro expense": "com.arduia.expense/.ui.MainActivity",
    "retro, retro music, retro player, retro music player": (
        "code.name.monkey.retromusic/.activities.MainActivity"
    ),
    "settings, system settings": "com.android.settings/.Settings",
    "simple calendar, simple calendar pro": (
        "com.simplemobiletools.calendar.pro/.activities.MainActivity"
    ),
    "simple draw pro": "com.simplemobiletools.draw.pro/.activities.MainActivity",
    "simple gallery, simple gallery pro": (
        "com.simplemobiletools.gallery.pro/.activities.MainActivity"
    ),
    "simple sms, simple sms messenger, sms messenger": (
        "com.simplemobiletools.smsmessenger/.activities.MainActivity"
    ),
    "tasks, tasks.org": "org.tasks/com.todoroo.astrid.activity.MainActivity",
    "vlc, vlc player, vlc media player": "org.videolan.vlc/.gui.MainActivity",
    # Google's own, which the system image brings. Their launcher activity opens them.
    "gmail, gemail, google mail, google email, google mail client": "com.google.android.gm",
    "google calendar, gcal": "com.google.android.calendar",
    "google drive, gdrive, drive": "com.google.android.apps.docs",
    "google maps, google map, gmaps, maps": "com.google.android.apps.maps",
    "google photos, google photo, gphotos, photos": "com.google.android.apps.photos",
    "google play, play store, google play store": "com.android.vending",
    "messages, google messages": "com.google.android.apps.messaging",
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
    """Return the package or component for an app's whole name, or ``None`` if it is unknown.

    Case and spacing do not matter, and "Settings app" is Settings.
    """
    spelling = " ".join(name.lower().replace("_", " ").split())
    spelling = re.sub(r" app(lication)?$", "", spelling)
    for names, target in _ACTIVITIES.items():
        if spelling in names.split(", "):
            return full_component(target)
    if _PACKAGE.fullmatch(name.strip()):
        return full_component(name.strip())
    return None


def package_of(name: str) -> str | None:
    """Return the package for an app's whole name, or ``None`` if it is unknown."""
    target = resolve(name)
    return target.partition("/")[0] if target else None


def address_of(name: str) -> str | None:
    """Return the address that opens a kind of app, such as "browser"."""
    return _ADDRESSES.get(name.strip().lower())
