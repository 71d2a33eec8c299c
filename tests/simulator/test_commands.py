"""The file system, and the programs that tasks and agents call."""

import pytest

CONTACTS = "content://com.android.contacts"


@pytest.fixture
def tree(sh):
    sh("cd /sdcard/Music; mkdir -p a/b c; echo one > a/1.txt; echo two > a/b/2.md")
    return lambda command: sh(f"cd /sdcard/Music; {command}").splitlines()


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("ls", ["a", "c"]),
        ("ls -p a", ["1.txt", "b/"]),
        ("cat /storage/emulated/0/Music/a/1.txt ../Music/./a/b/2.md", ["one", "two"]),
        ("find a -type f", ["a/1.txt", "a/b/2.md"]),
        ("find . -mindepth 1 -maxdepth 1", ["./a", "./c"]),
        ("find a -name '*.md' -o -iname '1.TXT'", ["a/1.txt", "a/b/2.md"]),
        ("find . -path ./a/b -prune -o ! -type d -print", ["./a/1.txt"]),
        (r"find . \( -name b -o -name c \) -type d", ["./a/b", "./c"]),
        (r"find a -type f -exec cat {} \;", ["one", "two"]),
        ("find a -type f -delete; find a", ["a", "a/b"]),
        ("find a -delete; ls", ["c"]),
        ("cp -a a/. c/; echo new > a/1.txt; cat c/1.txt c/b/2.md", ["one", "two"]),
        ("mv a/1.txt c; mv c d; find d", ["d", "d/1.txt"]),
        ("rm -r a/*; rm -f none; rmdir c; find .", [".", "./a"]),
        ("md5sum a/1.txt", ["5bbf5a52328e7439ae6e719dfe712200  a/1.txt"]),
        ("cat a/1.txt a/b/2.md | tail -1 | grep -o 't.'", ["tw"]),
        (
            "touch -d 2020-02-03T04:05:06 a/1.txt; ls a/1.txt -ll",
            ["-rw-rw---- 1 root everybody 4 2020-02-03 04:05:06.000000000 +0000 a/1.txt"],
        ),
    ],
)
def test_files(tree, command, expected):
    assert tree(command) == expected


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("cat none", "No such file or directory"),
        ("rm a", "Is a directory"),
        ("rm -r c/*", "No such file or directory"),
        ("rmdir a", "Directory not empty"),
        ("mkdir a", "File exists"),
        ("mkdir x/y", "No such file or directory"),
        ("echo a > x/y", "No such file or directory"),
        ("mv a a/b", "Invalid argument"),
        ("cp a c", "Skipped dir"),
        ("ls --colour", "not recognized"),
        ("find . -newer a", "bad arg"),
        ("ls /data/data", "Permission denied"),
        ("touch /system/x", "Permission denied"),
        ("date 010100002020", "not permitted"),
        ("settings get nowhere x", "Invalid namespace"),
        ("input text é", "NullPointerException"),
        ("input tap 1", "incomplete command"),
        ("am start -n com.example/.Main", "does not exist"),
        ("monkey -p com.example 1", "monkey aborted"),
        ("pm clear com.example", "Failed"),
        ("sqlite3 x.db 'SELECT * FROM t'", "no such table"),
        (
            "sqlite3 x.db 'WITH t AS (SELECT 1 UNION ALL SELECT 1 FROM t) SELECT count(*) FROM t'",
            "interrupted",
        ),
    ],
)
def test_what_a_device_refuses(sh, tree, command, cause):
    status, _, errors = sh.run(f"cd /sdcard/Music; {command}")
    assert status != 0
    assert cause in errors


def test_root_reaches_the_apps_data_and_the_clock(sh):
    assert sh("whoami; id -u") == "shell\n2000\n"
    sh.phone.rooted = True
    assert "com.arduia.expense" in sh("ls /data/data")
    assert sh("date 0203040521.06 > /dev/null; date '+%F %T'") == "2021-02-03 04:05:06\n"


def test_settings_and_radios(sh):
    assert sh("settings put secure k 'a b'; settings get secure k") == "a b\n"
    assert sh("settings delete secure k; settings get secure k") == "Deleted 1 rows\nnull\n"
    radios = "; settings get global wifi_on; cmd connectivity airplane-mode"
    assert sh(f"cmd connectivity airplane-mode enable{radios}") == "3\nenabled\n"
    assert sh(f"cmd connectivity airplane-mode disable{radios}") == "1\ndisabled\n"
    assert sh(f"svc wifi disable{radios}") == "0\ndisabled\n"


def test_sqlite3_keeps_what_it_is_given(sh):
    sh("sqlite3 /sdcard/x.db \"CREATE TABLE t (a, b); INSERT INTO t VALUES ('x;y', NULL)\"")
    assert sh("echo 'SELECT * FROM t' | sqlite3 /sdcard/x.db") == "x;y|\n"


def test_the_contacts_provider(sh):
    insert = f"content insert --uri {CONTACTS}"
    for number, name in enumerate(("Ann Lee", "Bo Wu"), 1):
        sh(f"{insert}/raw_contacts --bind account_type:n:")
        row = f"{insert}/data --bind raw_contact_id:i:{number} --bind mimetype:s:vnd.android"
        sh(f"{row}.cursor.item/name --bind 'data1:s:{name}'")
        sh(f"{row}.cursor.item/phone_v2 --bind data1:s:55{number} --bind data2:i:3")
    query = "content query --uri content://contacts/phones/ --projection display_name:number:type"
    assert (
        sh(f"{query} --where \"number='552'\"") == "Row: 0 display_name=Bo Wu, number=552, type=3\n"
    )
    sh(f"content delete --uri {CONTACTS}/raw_contacts --where _id=2")
    assert sh(query) == "Row: 0 display_name=Ann Lee, number=551, type=3\n"
    assert "Invalid column" in sh.run(f"{query}:shoe")[2]
    assert sh(f"pm clear com.android.providers.contacts; {query}") == "Success\nNo result found.\n"


def test_the_docs_name_every_program(sh, fixtures):
    page = (fixtures.parent / "docs/reference/simulator.md").read_text(encoding="utf-8")
    assert {name for name in sh.phone.commands if f"`{name}`" not in page} == {"[", ":"}
