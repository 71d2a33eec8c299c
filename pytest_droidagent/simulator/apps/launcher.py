"""The Pixel launcher: the date, and an icon for each app."""

from functools import partial

from ..ui.page import TOUCH_SLOP, Page
from ..ui.view import FAINT, HEIGHT, WIDTH, Style, View
from ..ui.widgets import label, window
from .app import App, Intent


class Launcher(App):
    package = "com.google.android.apps.nexuslauncher"
    activity = ".NexusLauncherActivity"

    def main(self) -> Page:
        return Home(self)


class Home(Page):
    """The home screen, or the drawer of all apps over it."""

    drawer_open = False

    def __init__(self, app: App) -> None:
        super().__init__(app)
        self.system = app.phone

    def swipe(self, x: int, y: int, to_x: int, to_y: int, milliseconds: int) -> None:
        if abs(to_y - y) > TOUCH_SLOP:
            self.drawer_open = to_y < y
        else:
            super().swipe(x, y, to_x, to_y, milliseconds)

    def back(self) -> None:
        self.drawer_open = False

    def _icons(self, top: int) -> list[View]:
        apps = [app for app in self.system.apps.values() if app.label and not app.hidden]
        apps.sort(key=lambda app: app.label)
        icons = []
        for position, app in enumerate(apps):
            row, column = divmod(position, 4)
            icon = View(
                "TextView",
                (48 + 246 * column, top + 300 * row, 246, 282),
                id="icon" if self.drawer_open else "",
                text=app.label,
                description=app.label,
                on_click=partial(self.system.start, Intent(package=app.package)),
                style=Style(36, align="below", icon=app.icon),
            )
            icons.append(icon)
        return icons

    def render(self) -> View:
        full = (0, 0, WIDTH, HEIGHT)
        if self.drawer_open:
            heading = label("All apps", (0, 190, WIDTH, 100), "all_apps_header", align="center")
            apps = View("RecyclerView", full, self._icons(360), id="apps_list_view")
            content = View("RelativeLayout", full, [heading, apps], id="apps_view")
            content.style = Style(fill=FAINT)
        else:
            now = self.phone.now
            date = label(f"{now:%a, %b} {now.day}", (103, 200, 918, 80), "date", size=60)
            date.description = date.text
            content = View("ScrollView", full, [date, *self._icons(1360)], id="workspace")
        return window(View("FrameLayout", full, [content], id="launcher"))
