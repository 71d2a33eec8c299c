"""Stand-ins for the apps of android_world that the simulated phone lacks: storage, and no more."""

from dataclasses import fields
from pathlib import PurePosixPath

from pytest_droidagent.androidworld.loading import load
from pytest_droidagent.devices import apps
from pytest_droidagent.simulator.apps.app import App
from pytest_droidagent.simulator.database import database
from pytest_droidagent.simulator.files import SHARED
from pytest_droidagent.simulator.ui import widgets as kit
from pytest_droidagent.simulator.ui.page import Page

#: By app and file. A table has the columns of one of android_world's row classes, or those given.
DATABASES = {
    "tasks": {"databases/database": {"tasks": ("Task", "_id")}},
    "open tracks": {"databases/database.db": {"tracks": ("SportsActivity", "_id")}},
    "osmand": {"databases/map_markers_db": {"map_markers": ("OsmAndMapMarker", None)}},
    "joplin": {
        "databases/joplin.sqlite": {
            "folders": ("JoplinFolder", None),
            "notes": ("JoplinNote", None),
            "notes_normalized": ("JoplinNormalizedNote", None),
        }
    },
    "retro": {
        "databases/playlist.db": {
            "PlaylistEntity": "playlist_id, playlist_name",
            "SongEntity": "song_key, playlist_creator_id, title, duration",
        },
        "databases/music_playback_state.db": {"playing_queue": "title"},
    },
    "vlc": {
        "app_db/vlc_media.db": {
            "Playlist": "id_playlist, name",
            "Media": "id_media, filename",
            "PlaylistMediaRelation": "playlist_id, media_id, position",
        }
    },
}
FOLDERS = {
    "audio recorder": [f"{SHARED}/Android/data/com.dimowner.audiorecorder/files/Music/records"],
    "osmand": [f"{SHARED}/Android/data/net.osmand/files/tracks"],
    "vlc": [f"{SHARED}/VLCVideos"],
}
OTHERS = ("camera", "chrome", "clock", "dialer", "simple draw pro", "simple gallery")


def columns(table):
    if isinstance(table, str):
        return table
    row_class, key = table
    row = getattr(load("task_evals.utils.sqlite_schema_utils"), row_class)
    definitions = {field.name: f'"{field.name}"' for field in fields(row)}
    if key in definitions:
        definitions[key] += " INTEGER PRIMARY KEY"
    return ", ".join(definitions.values())


class Blank(Page):
    def render(self):
        return kit.window(kit.toolbar(self.app.name, None))


class StandIn(App):
    activity = ".Main"

    def __init__(self, phone, name):
        super().__init__(phone, apps.package_of(name))
        self.name = name
        self.databases = DATABASES.get(name, {})

    def prepare(self):
        files = self.phone.files
        for folder in FOLDERS.get(self.name, ()):
            files.mkdir(folder, parents=True)
        for file, tables in self.databases.items():
            files.mkdir(str(PurePosixPath(self.data, file).parent), parents=True)
            with database(files, f"{self.data}/{file}") as connection:
                for name, table in tables.items():
                    connection.execute(f"CREATE TABLE IF NOT EXISTS {name} ({columns(table)})")

    def open(self, intent):
        if intent.package != self.package:
            return None
        self.prepare()
        return Blank(self)


class Clipper(StandIn):
    def receive(self, intent):
        if intent.action == "clipper.set":
            self.phone.clipboard = intent.extras["text"].replace("%s", " ")
        if intent.action.startswith("clipper."):
            return f'result=-1, data="{self.phone.clipboard}"'
        return None


def install(phone):
    for name in {*DATABASES, *FOLDERS, *OTHERS}:
        phone.install(StandIn(phone, name))
    phone.install(Clipper(phone, "clipper"))
