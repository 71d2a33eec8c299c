"""Simple Calendar Pro. A control that is shown but not simulated is disabled."""

from ...ui.page import Page
from ..app import App
from .main import Main
from .store import EventStore


class SimpleCalendar(App):
    package = "com.simplemobiletools.calendar.pro"
    label = "Calendar"
    activity = ".activities.MainActivity"
    icon = "calendar"
    accent = "#1c8fc2"
    hidden = True

    def prepare(self) -> None:
        EventStore(self).all()

    def main(self) -> Page:
        self.prepare()
        return Main(self)
