"""A program that was written against the release finds every name that it could use."""

import json
import shutil

import pytest

POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")


def accepts_the_same_calls(old, new):
    """Whether every call that fits the parameters ``old`` means the same under ``new``."""
    if old is None:
        return True
    if new is None:
        return False
    old_order = [each["name"] for each in old if each["kind"] in POSITIONAL]
    new_order = [each["name"] for each in new if each["kind"] in POSITIONAL]
    if new_order[: len(old_order)] != old_order:
        return False
    added = {each["name"]: each for each in new}
    for before in old:
        now = added.pop(before["name"], None)
        if now is None or now["kind"] not in (before["kind"], "POSITIONAL_OR_KEYWORD"):
            return False
        if "default" in before and now.get("default") != before["default"]:
            return False
    return all("default" in each or each["kind"].startswith("VAR_") for each in added.values())


def test_every_public_name_stays_and_takes_the_same_arguments(released, fixtures):
    listing = released.path / "public-names.json"
    before = json.loads(listing.read_bytes())
    listing.unlink()
    shutil.copy(fixtures / "release" / "list_public_names.py", released.path)

    released.run("list_public_names.py").assert_outcomes(passed=1)

    now = json.loads(listing.read_bytes())
    assert [name for name in before if name not in now] == []
    assert [name for name in before if not accepts_the_same_calls(before[name], now[name])] == []


def parameter(name, kind="POSITIONAL_OR_KEYWORD", **default):
    return {"name": name, "kind": kind, **default}


@pytest.mark.parametrize(
    ("new", "is_compatible"),
    [
        ([parameter("a"), parameter("b", default="1")], True),
        ([parameter("a"), parameter("b", default="1"), parameter("c", default="2")], True),
        ([parameter("a"), parameter("c", default="2"), parameter("b", default="1")], False),
        ([parameter("a"), parameter("b", default="1"), parameter("c", "KEYWORD_ONLY")], False),
        ([parameter("a"), parameter("b", default="2")], False),
        ([parameter("a"), parameter("b", "KEYWORD_ONLY", default="1")], False),
        ([parameter("a")], False),
        (None, False),
    ],
)
def test_a_changed_signature_is_noticed(new, is_compatible):
    old = [parameter("a"), parameter("b", default="1")]
    assert accepts_the_same_calls(old, new) is is_compatible


def test_the_marker_takes_the_same_arguments_and_items_keep_their_ids(released):
    released.write(
        "test_marked.py",
        """
        import pytest

        @pytest.mark.droid("OpenApp", tasks=["FilesMoveFile", "FilesDeleteFile"],
                           exclude=["FilesDeleteFile"], max_steps=3)
        @pytest.mark.parametrize("agent", ["idle"], indirect=True)
        def test_marked(android_task, agent):
            pass
        """,
    )
    result = released.run("test_marked.py", "--collect-only", "-q", "--droid-trials=2")
    assert sorted(line for line in result.outlines if "::" in line) == [
        "test_marked.py::test_marked[FilesMoveFile-0-idle]",
        "test_marked.py::test_marked[FilesMoveFile-1-idle]",
        "test_marked.py::test_marked[OpenApp-0-idle]",
        "test_marked.py::test_marked[OpenApp-1-idle]",
    ]
