"""The copy of android_world's snapshots that outlasts a boot."""

from pytest_droidagent.androidworld import snapshots
from pytest_droidagent.androidworld.snapshots import COPY, FOLDER


def take(device, package, content):
    command = f"mkdir -p {FOLDER}/{package} && echo {content} > {FOLDER}/{package}/data"
    device.shell(command, check=True)


def test_setting_up_one_app_after_a_boot_keeps_the_others_and_the_newest(device):
    device.root()
    take(device, "org.example.one", "old")
    take(device, "org.example.two", "old")
    snapshots.keep_copy(device)
    device.shell(f"rm -rf {FOLDER}", check=True)
    take(device, "org.example.two", "new")
    snapshots.keep_copy(device)
    assert device.shell(f"cat {COPY}/org.example.one/data").strip() == "old"
    assert device.shell(f"cat {COPY}/org.example.two/data").strip() == "new"
