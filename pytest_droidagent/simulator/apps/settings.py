"""Android 13's Settings, as far as the radios and the brightness."""

from collections.abc import Callable
from functools import partial

from ..ui.dialogs import Popup
from ..ui.page import Page
from ..ui.view import BOTTOM, FAINT, HEIGHT, MUTED, WIDTH, Style, View
from ..ui.widgets import icon_button, label, row, scroller, toolbar, window
from .app import App, Intent

_HOME = {
    "Network & internet": "Mobile, Wi\N{NON-BREAKING HYPHEN}Fi, hotspot",
    "Connected devices": "Bluetooth, pairing",
    "Apps": "Assistant, recent apps, default apps",
    "Notifications": "Notification history, conversations",
    "Battery": "100%",
    "Storage": "43% used - 4.58 GB free",
    "Sound & vibration": "Volume, haptics, Do Not Disturb",
    "Display": "Dark theme, font size, brightness",
    "Wallpaper & style": "Colors, themed icons, app grid",
    "Accessibility": "Display, interaction, audio",
    "Security": "Screen lock, Find My Device, app security",
    "System": "Languages, gestures, time, backup",
    "About emulated device": "Simulated phone",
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
    def link(self, title: str, summary: str = "", icon: str = "") -> View:
        return row(title, partial(self.open, Section(self.app, title)), summary, icon=icon)


class Home(_Preferences):
    def render(self) -> View:
        hint = label(
            "Search settings", (165, 34, 600, 74), "search_action_bar_title", size=52, color=MUTED
        )
        glass = View("ImageButton", (11, 0, 154, 143), style=Style(icon="search", color=MUTED))
        search = View("CardView", (44, 550, 992, 143), [glass, hint], id="search_bar")
        search.style = Style(fill=FAINT, radius=71)
        title = label("Settings", (66, 352, 600, 132), "homepage_title", size=96)
        bar = View("LinearLayout", (0, 0, WIDTH, 737), [title, search], id="app_bar")
        rows = scroller(
            (self.link(*entry, "item") for entry in _HOME.items()), "recycler_view", 737
        )
        full = (0, 0, WIDTH, BOTTOM)
        return window(View("ScrollView", full, [bar, rows], id="settings_homepage_container"))


class Section(_Preferences):
    activity = ".SubSettings"

    def __init__(self, app: App, title: str) -> None:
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

    def is_on(self, key: str) -> bool:
        return self.phone.settings["global"].get(key, "0") != "0"

    def switch(self, title: str, key: str, icon: str = "") -> View:
        return row(title, partial(self.toggle, key), icon=icon, checked=self.is_on(key))

    def toggle(self, key: str) -> None:
        if key == "airplane_mode_on":
            self.phone.set_airplane_mode(not self.is_on(key))
        else:
            self.phone.settings["global"][key] = str(int(not self.is_on(key)))

    @property
    def wifi(self) -> bool:
        return self.phone.settings["global"].get("wifi_on") in ("1", "2")

    def network(self) -> list[View]:
        return [
            self.link("Internet", "AndroidWifi" if self.wifi else "T-Mobile", "wifi"),
            self.link("Calls & SMS", "T-Mobile", "item"),
            self.link("SIMs", "T-Mobile", "item"),
            self.switch("Airplane mode", "airplane_mode_on", "airplane_mode"),
            self.link("Hotspot & tethering", "Off", "item"),
            self.link("Data Saver", "Off", "item"),
            self.link("VPN", "None", "item"),
            self.link("Mobile plan"),
            self.link("Private DNS", "Automatic"),
        ]

    def internet(self) -> list[View]:
        flip = partial(self.phone.settings["global"].update, wifi_on=str(int(not self.wifi)))
        networks = [
            self.link("AndroidWifi", "Connected", "wifi"),
            self.link("Add network", "", "plus"),
        ]
        return [
            self.link("T-Mobile", "Connected / 3G", "item"),
            row("Wi-Fi", flip, checked=self.wifi),
            *(networks if self.wifi else []),
            self.link(
                "Network preferences", "Wi\N{NON-BREAKING HYPHEN}Fi turns back on automatically"
            ),
            self.link("Saved networks", "1 network"),
        ]

    def devices(self) -> list[View]:
        warning = "" if self.is_on("bluetooth_on") else "Bluetooth will turn on to pair"
        return [
            self.link("Pair new device", warning, "plus"),
            self.link("See all", icon="item"),
            self.link("Connection preferences", "Bluetooth, Android Auto"),
        ]

    def connections(self) -> list[View]:
        return [self.link(name, icon="item") for name in ("Bluetooth", "Cast", "Printing")]

    def bluetooth(self) -> list[View]:
        more = [
            self.link("Device name", "Simulated phone"),
            self.link("Pair new device", "", "plus"),
        ]
        return [self.switch("Use Bluetooth", "bluetooth_on"), *more * self.is_on("bluetooth_on")]

    def display(self) -> list[View]:
        return [
            row("Brightness level", partial(Brightness, self), f"{_brightness(self):.0%}"),
            self.link("Lock screen", "Show all notification content"),
            self.link("Screen timeout", "After 30 minutes of inactivity"),
        ]


def _brightness(page: Page) -> float:
    level = page.phone.settings["system"].get("screen_brightness", "")
    return min(1, max(0, (int(level) - 1) / 254)) if level.isdecimal() else 0


class Brightness(Popup):
    def slide(self, share: float) -> None:
        self.phone.settings["system"]["screen_brightness"] = str(1 + round(254 * share))

    def render(self) -> View:
        slider = View("SeekBar", (0, 0, 996, 126), id="com.android.systemui:id/slider")
        slider.description, slider.progress = "Display brightness", _brightness(self)
        slider.on_slide = self.slide
        return self.panel(42, 170, 996, [slider])
