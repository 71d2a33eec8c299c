"""The media store, which indexes nothing here: tasks only ever empty it."""

from collections.abc import Callable

from .app import App, Row

_ADDRESS = "content://media/"


class MediaProvider(App):
    package = "com.google.android.providers.media.module"

    def query(self, uri: str) -> list[Row] | None:
        return [] if uri.startswith(_ADDRESS) else None

    def delete(self, uri: str, matches: Callable[[Row], bool]) -> int | None:
        return 0 if uri.startswith(_ADDRESS) else None
