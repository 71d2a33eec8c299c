"""Android 13's Settings, as far as the radios and the brightness."""

from collections.abc import Callable
from functools import partial

from ..ui.page import Context, Page
from ..ui.shade import Brightness
from ..ui.text import Field
from ..ui.view import BOTTOM, FAINT, HEIGHT, MUTED, WIDTH, Style, View
from ..ui.widgets import icon_button, label, row, scroller, text_box, toolbar, window
from .app import App, Intent

_HOME = (
    ("Network & internet", "Mobile, Wi\N{NON-BREAKING HYPHEN}Fi, hotspot", "wifi"),
    ("Connected devices", "Bluetooth, pairing", "devices"),
    ("Apps", "Assistant, recent apps, default apps", "apps"),
    ("Notifications", "Notification history, conversations", "bell"),
    ("Battery", "100%", "battery"),
    ("Storage", "43% used - 4.58 GB free", "menu"),
    ("Sound & vibration", "Volume, haptics, Do Not Disturb", "sound"),
    ("Display", "Dark theme, font size, brightness", "gear"),
    ("Wallpaper & style", "Colors, themed icons, app grid", "edit"),
    ("Accessibility", "Display, interaction, audio", "person"),
    ("Security", "Screen lock, Find My Device, app security", "lock"),
    ("System", "Languages, gestures, time, backup", "info"),
    ("About emulated device", "Simulated phone", "phone"),
)
#: What a search finds, and the section that has it.
_INDEX = {
    **{title: title for title, _, _ in _HOME},
    "Wi-Fi": "Internet",
    "Bluetooth": "Bluetooth",
    "Airplane mode": "Network & internet",
    "Brightness level": "Display",
}
_SHORTCUTS = {
    "android.settings.AIRPLANE_MODE_SETTINGS": "Network & internet",
    "android.settings.BLUETOOTH_SETTINGS": "Connected devices",
    "android.settings.DISPLAY_SETTINGS": "Display",
    "android.settings.WIFI_SETTINGS": "Internet",
}


class Settings(App):
    package = "com.android.settings"
    label = "Settings"
    activity = ".Settings"
    icon = "gear"

    def main(self) -> Page:
        return Home(self)

    def open(self, intent: Intent) -> Page | None:
        if intent.action in _SHORTCUTS:
            return Section(self, _SHORTCUTS[intent.action])
        return self.main() if intent.action == "android.settings.SETTINGS" else super().open(intent)


class _Preferences(Page):
    """A page whose rows lead to sections."""

    def link(self, title: str, summary: str = "", icon: str = "") -> View:
        return row(title, partial(self.open, Section(self.app, title)), summary, icon=icon)


class Home(_Preferences):
    """The search bar, and the list of sections."""

    def render(self) -> View:
        hint = label(
            "Search settings", (165, 34, 600, 74), "search_action_bar_title", size=52, color=MUTED
        )
        glass = View("ImageButton", (11, 0, 154, 143), style=Style(icon="search", color=MUTED))
        search = View("CardView", (44, 550, 992, 143), [glass, hint], id="search_bar")
        search.style = Style(fill=FAINT, radius=71)
        search.on_click = partial(self.open, Search(self.app))
        title = label("Settings", (66, 352, 600, 132), "homepage_title", size=96)
        bar = View("LinearLayout", (0, 0, WIDTH, 737), [title, search], id="app_bar")
        rows = scroller((self.link(*entry) for entry in _HOME), "recycler_view", 737)
        full = (0, 0, WIDTH, BOTTOM)
        return window(View("ScrollView", full, [bar, rows], id="settings_homepage_container"))


class Search(Page):
    """Lists the settings whose names hold what is typed."""

    def __init__(self, app: Context) -> None:
        super().__init__(app)
        self.query = Field()
        self.give_focus(self.query)

    def render(self) -> View:
        def letters(text: str) -> str:
            return "".join(filter(str.isalnum, text.lower()))

        wanted = letters(self.query.text)
        found = (
            row(title, partial(self.open, Section(self.app, section)), section)
            for title, section in _INDEX.items()
            if wanted and wanted in letters(title)
        )
        box = text_box(self.query, "Search settings", (140, 138, 900, 147), "search_src_text")
        up = toolbar("", icon_button("back", "Navigate up", self.close))
        return window(up, box, scroller(found, "list_results"))


class Section(_Preferences):
    """Any page below the first. Its title decides its rows."""

    activity = ".SubSettings"

    def __init__(self, app: Context, title: str) -> None:
        super().__init__(app)
        self.title = title

    def render(self) -> View:
        up = toolbar("", icon_button("back", "Navigate up", self.close), id="action_bar")
        # The real title is no view of its own: it shows only as the bar's description.
        title = View("View", (66, 400, 960, 130), style=Style(88), caption=self.title)
        bar = View("FrameLayout", (0, 0, WIDTH, 598), [up, title], id="collapsing_toolbar")
        bar.description = self.title
        sections: dict[str, Callable[[], list[View]]] = {
            "Network & internet": self.network,
            "Internet": self.internet,
            "Connected devices": self.devices,
            "Connection preferences": self.connections,
            "Bluetooth": self.bluetooth,
            "Display": self.display,
        }
        rows = sections.get(self.title, lambda: [row("Nothing to set on this phone", None)])()
        content = [bar, scroller(rows, "recycler_view", 598)]
        return window(View("ScrollView", (0, 0, WIDTH, HEIGHT), content, id="content_parent"))

    def switch(self, title: str, radio: str, icon: str = "") -> View:
        flip = partial(self.phone.flip, radio)
        return row(title, flip, icon=icon, checked=self.phone.is_on(radio))

    def network(self) -> list[View]:
        link = ("AndroidWifi", "wifi") if self.phone.is_on("wifi") else ("T-Mobile", "signal")
        return [
            self.link("Internet", *link),
            self.link("Calls & SMS", "T-Mobile", "phone"),
            self.link("SIMs", "T-Mobile", "file"),
            self.switch("Airplane mode", "airplane_mode", "airplane_mode"),
            self.link("Hotspot & tethering", "Off", "devices"),
            self.link("Data Saver", "Off", "download"),
            self.link("VPN", "None", "lock"),
            self.link("Mobile plan"),
            self.link("Private DNS", "Automatic"),
        ]

    def internet(self) -> list[View]:
        networks = [
            self.link("AndroidWifi", "Connected", "wifi"),
            self.link("Add network", "", "plus"),
        ]
        if not self.phone.is_on("wifi"):
            networks = []
        return [
            self.link("T-Mobile", "Connected / 3G", "signal"),
            self.switch("Wi-Fi", "wifi"),
            *networks,
            self.link(
                "Network preferences", "Wi\N{NON-BREAKING HYPHEN}Fi turns back on automatically"
            ),
            self.link("Saved networks", "1 network"),
        ]

    def pair(self) -> None:
        self.phone.switch("bluetooth", True)
        self.open(Section(self.app, "Pair new device"))

    def devices(self) -> list[View]:
        warning = "" if self.phone.is_on("bluetooth") else "Bluetooth will turn on to pair"
        return [
            row("Pair new device", self.pair, warning, icon="plus"),
            self.link("See all", icon="forward"),
            self.link("Connection preferences", "Bluetooth, Android Auto"),
        ]

    def connections(self) -> list[View]:
        icons = {"Bluetooth": "bluetooth", "Cast": "devices", "Printing": "file"}
        return [self.link(name, icon=icon) for name, icon in icons.items()]

    def bluetooth(self) -> list[View]:
        rows = [self.switch("Use Bluetooth", "bluetooth")]
        if self.phone.is_on("bluetooth"):
            rows.append(self.link("Device name", "Simulated phone"))
            rows.append(self.link("Pair new device", "", "plus"))
        return rows

    def display(self) -> list[View]:
        return [
            row("Brightness level", partial(Brightness, self), f"{self.phone.brightness:.0%}"),
            self.link("Lock screen", "Show all notification content"),
            self.link("Screen timeout", "After 30 minutes of inactivity"),
        ]
