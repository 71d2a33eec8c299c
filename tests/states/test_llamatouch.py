"""LlamaTouch's formats, and the thirteen faults of its evaluator that the manual lists."""

import json
import re
from itertools import count

import pytest
from lxml import etree
from PIL import Image, ImageDraw

from pytest_droidagent.core.hierarchy import to_xml
from pytest_droidagent.states.llamatouch.dataset import read_tasks
from pytest_droidagent.storage.traces import read_trace

MATCH, MISMATCH, BAD_INPUT, CANNOT_TELL = range(4)
ACTIVITY = "com.app/com.app.Settings"
DONE = "STATUS_TASK_COMPLETE|NULL|NULL|400|800"


def click(x, y):
    return f"CLICK|[{x / 400}, {y / 800}]|NULL|400|800"


def event(x, y):
    return f"[Click] Screen Resolution (200, 400), Click Position ({x // 2}, {y // 2})"


@pytest.fixture
def traces(make, tmp_path, droidagent):
    numbers = count()

    def write(path, content):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content, encoding="utf-8")

    def screen(dump, image, nodes):
        """An element's ``paint`` is its colour in the screenshot."""
        write(dump, xml := make.xml(*nodes.split("|") if isinstance(nodes, str) else nodes))
        picture, entries = Image.new("RGB", (400, 800), "gray"), []
        for node in list(etree.fromstring(xml).iter("node"))[1:]:
            if colour := node.get("paint"):
                box = [int(n) for n in re.findall(r"\d+", node.get("bounds"))]
                ImageDraw.Draw(picture).rectangle(box, colour)
            entries.append({k: v == "true" or v for k, v in node.items()} | {"id": 99})
        image.parent.mkdir(exist_ok=True)
        picture.save(image)
        return entries

    class Traces:
        def reference(self, screens, marks, events=(), activity=ACTIVITY, at=None):
            folder = tmp_path / (at or f"reference{next(numbers)}")
            for n, nodes in enumerate(screens):
                entries = screen(folder / f"{n}.xml", folder / f"{n}.png", nodes)
                write(folder / f"{n}.json", json.dumps(entries))
                write(folder / f"{n}.activity", activity)
            for n, line in marks.items():
                write(folder / f"{n}.ess", line)
            write(folder / "eventStructs.txt", "\n".join(events))
            write(folder / "instruction.txt", "007\nDo it.")
            return folder

        def agent(self, screens, actions=(), activity=".Settings", apps=None, at=None):
            data = tmp_path / (at or f"agent{next(numbers)}") / "captured_data"
            for n, nodes in enumerate(screens):
                screen(data / "xml" / f"{n}.xml", data / "screenshot" / f"{n}.png", nodes)
                write(data / "activity" / f"{n}.activity", activity)
            for n, line in enumerate(actions):
                write(data / "action" / f"{n}.action", line)
            if apps is not None:
                write(data / "installed_apps" / "installed_apps.txt", "\n".join(apps))
            return data.parent

        def verdict(self, reference, *run, **more):
            return droidagent("states", "check", reference, self.agent(*run, **more))[0]

    return Traces()


def test_1_exclude_is_evaluated(traces):
    reference = traces.reference(["Cart|Socks"], {0: "exact<0>|exclude<1>"})
    assert traces.verdict(reference, ["Cart|Socks"]) == MISMATCH
    assert traces.verdict(reference, ["Cart|Shoes"]) == MATCH


def test_2_screens_are_compared_without_a_json_hierarchy(traces):
    reference = traces.reference(["Alarm|Clock|Timer|Stopwatch|Bedtime"], {0: "fuzzy<-1>"})
    assert traces.verdict(reference, ["Inbox|Drafts|Sent"]) == MISMATCH
    assert traces.verdict(reference, ["Alarm|Clock|Timer|Stopwatch|9:41"]) == MATCH


def test_3_activities_are_compared_whole(traces):
    reference = traces.reference(["x"], {0: "activity<0>"}, activity=f"{ACTIVITY}$WifiActivity")
    assert traces.verdict(reference, ["x"], activity="") == CANNOT_TELL
    assert traces.verdict(reference, ["x"], activity=".Settings") == MISMATCH
    assert traces.verdict(reference, ["x"], activity=".Settings$WifiActivity") == MATCH


def test_4_a_white_patch_is_not_a_black_one(traces, make):
    reference = traces.reference([[make.node(paint="white")]], {0: "exact<0>"})
    assert traces.verdict(reference, [[make.node(paint="black")]]) == MISMATCH
    assert traces.verdict(reference, [[make.node(paint="white")]]) == MATCH


def test_5_a_state_that_is_undone_does_not_count(traces, make, droidagent, tmp_path):
    off, on = ([make.switch("Wi-Fi", state)] for state in (False, True))
    droidagent("states", "learn", traces.reference([off, on], {}), "-o", tmp_path / "s.yaml")
    assert traces.verdict(tmp_path / "s.yaml", [off, on, "Home"]) == MATCH
    assert traces.verdict(tmp_path / "s.yaml", [off, on, off, "Home"]) == MISMATCH


def test_6_fuzzy_needs_text_and_reads_all_of_it(traces, make):
    assert traces.verdict(traces.reference([[make.node()]], {0: "fuzzy<0>"}), ["x"]) == BAD_INPUT
    reference = traces.reference(["Microsoft Excel"], {0: "fuzzy<0>"})
    assert traces.verdict(reference, ["microsoft excel."]) == MATCH
    start = "the same long start " * 70
    reference = traces.reference([f"{start}|{'apples and pears ' * 90}"], {0: "fuzzy<-1>"})
    assert traces.verdict(reference, [f"{start}|{'trains or planes ' * 90}"]) == MISMATCH


@pytest.mark.parametrize(
    ("app", "right", "wrong"),
    [
        ("Booking.com", "com.booking", "com.expedia.bookings"),
        (
            "Microsoft Authenticator",
            "com.azure.authenticator",
            "com.google.android.apps.authenticator2",
        ),
    ],
)
def test_7_apps_have_their_own_packages(traces, app, right, wrong):
    reference = traces.reference(["x"], {0: f"fuzzy<-2>|check_install<{app}>"})
    assert traces.verdict(reference, ["x"], apps=[right]) == MATCH
    assert traces.verdict(reference, ["x"], apps=[wrong]) == MISMATCH
    reference = traces.reference(["x"], {0: f"check_uninstall<{app}>"})
    assert traces.verdict(reference, ["x"], apps=[right]) == MISMATCH


def test_8_typed_text_is_compared_whole(traces):
    reference = traces.reference(["x"], {0: "type<weather>"})
    assert traces.verdict(reference, ["x", "x"], ["TYPE|weather|NULL|400|800"]) == MATCH
    assert traces.verdict(reference, ["x", "x"], ["TYPE|w|NULL|400|800"]) == MISMATCH


def test_9_the_scan_goes_on_past_a_screen_without_the_target(traces):
    reference = traces.reference(["Save"], {0: 'click<//*[@text="Save"]>'})
    assert traces.verdict(reference, ["x", "Save", "y"], [click(50, 50)] * 2) == MATCH
    assert traces.verdict(reference, ["x", "Save"], [click(50, 50)]) == MISMATCH


def test_10_an_error_is_not_a_failure(traces, droidagent):
    reference, run = traces.reference(["A"], {0: "exact<0>"}), traces.agent(["A"])
    (run / "captured_data" / "xml" / "0.xml").write_text("<hierarchy><node")
    code, said = droidagent("states", "check", reference, run)
    assert code == BAD_INPUT
    assert "0.xml: the dump is cut short" in said


def test_11_focus_position_and_spelling_do_not_matter(traces, make):
    marked = [make.node("Wi-Fi", focused=True), make.node(paint="red", row=1)]
    moved = [make.node("Wi\u2011Fi", row=2), make.node(paint="red", row=5)]
    assert traces.verdict(traces.reference([marked], {0: "exact<0>|exact<1>"}), [moved]) == MATCH


def test_12_actions_are_read_in_every_spelling(traces):
    lines = ["TYPE|a|b|NULL|400|800", "CLICK|[1, 0]|NULL|400|800", "CLICK|[5e-1 2.5E-1]|NULL|1|1"]
    steps = read_trace(traces.agent(["x"] * 4, lines)).steps
    assert (steps[0].action.text, steps[1].point, steps[2].point) == ("a|b", (400, 0), (200, 200))
    reference = read_trace(traces.reference(["x"] * 3, {}, ["[Input] a[0]", event(100, 200)]))
    assert (reference.steps[0].action.text, reference.steps[1].point) == ("a[0]", (100, 200))


def test_13_typed_text_is_data(traces):
    words = "Hello, World: __import__('os') > 1 | {x}"
    reference = traces.reference(["x"], {0: f"type<{words}>|activity<0>"})
    assert traces.verdict(reference, ["x", "x"], [f"TYPE|{words}|NULL|400|800"]) == MATCH
    assert traces.verdict(reference, ["x", "x"], [f"TYPE|{words.lower()}|NULL|1|1"]) == MISMATCH


def test_the_editors_dialect(traces):
    first, second = (f"//android.widget.FrameLayout/android.widget.TextView[{n}]" for n in (1, 2))
    marks = f"Activity<-1> | exact<{first}>|fuzzy<{first}>|exclude<{second}>|click<{first}>"
    reference = traces.reference(["Cart|Socks"], {0: f"{marks}|install<a.b>|uninstall<c.d>|\r\n"})
    assert traces.verdict(reference, ["Cart", "x"], [click(9, 9)], apps=["a.b"]) == MATCH
    assert traces.verdict(reference, ["Cart|Socks", "x"], [click(9, 9)], apps=["a.b"]) == MISMATCH
    assert traces.verdict(reference, ["Cart", "x"], [click(9, 9)], apps=[]) == MISMATCH


def test_marked_screens_keep_their_order_and_share_no_step(traces):
    reference = traces.reference(["A", "B"] * 6, {2: "exact<0>", 11: "click<0>"})
    assert traces.verdict(reference, ["A", "B", "x"], [click(9, 9)] * 2) == MATCH
    assert traces.verdict(reference, ["B", "A", "x"], [click(9, 9)] * 2) == MISMATCH
    assert traces.verdict(reference, ["B|A", "x"], [click(9, 9)]) == MISMATCH


@pytest.mark.parametrize(
    ("marks", "message"),
    [
        ({}, "any run would pass"),
        ({0: "exakt<0>"}, "Did you mean exact?"),
        ({0: "exact 0"}, "expected keyword<argument>"),
        ({0: "exact<5>"}, "0.json has no component 5"),
    ],
)
def test_a_bad_annotation_is_refused(traces, droidagent, marks, message):
    code, said = droidagent("states", "check", traces.reference(["A"], marks), traces.agent(["A"]))
    assert (code, message in said) == (BAD_INPUT, True)


@pytest.fixture
def data_set(traces, tmp_path):
    """The same way, a detour, another way, a failure, a damaged trace, and no trace."""
    tap, back = click(50, 50), "PRESS_BACK|NULL|NULL|400|800"
    runs = {
        "007": ("general", ["Go", "Goal"], [click(90, 90), DONE]),
        "18446744073709551616": ("general", ["x", "Go", "Goal"], [back, tap, DONE]),
        "3": ("install", ["Go", "Goal"], [click(350, 750), DONE]),
        "4": ("install", ["Go", "x"], [tap, DONE]),
        "5": ("install", ["Go"], ["FLY|NULL|NULL|400|800"]),
        "6": ("install", None, None),
    }
    lines = ["episode\tcategory\tpath\tdescription\tnsteps\tapp"]
    for episode, (category, screens, actions) in runs.items():
        path = f"{category}/trace_{episode}"
        traces.reference(["Go", "Goal"], {1: "exact<0>"}, [event(50, 50)], at=f"set/{path}")
        lines.append(f'{episode}\t{category}\t{path}\t"Go" there\t2\tApp')
        if screens:
            traces.agent(screens, actions, at=f"runs/{category}_traces/{episode}")
    (tmp_path / "set" / "tasks.tsv").write_text("\n".join(lines))
    return tmp_path / "set" / "tasks.tsv", tmp_path / "set", tmp_path / "runs"


@pytest.mark.parametrize(
    "verdicts",
    [
        "episode,human\n007,1\n18446744073709551616,1\n3,0\n4,0\n5,1\n",
        "\ufeffOur labels\r\n\r\nHuman; Episode\r\nTRUE;7\r\n;\r\n"
        "1,0;18446744073709551616\r\nno;3\r\n0;4",
    ],
)
def test_evaluate(droidagent, data_set, tmp_path, verdicts):
    (human := tmp_path / "human.csv").write_bytes(verdicts.encode())
    code, said = droidagent("states", "evaluate", *data_set, "--human", human, "--details")
    rows = [re.split(r"  +", line) for line in said.splitlines()]
    assert code == 0
    assert ["3", "pass", "fail", "fail", "1 of 1 essential states reached"] in rows
    assert ["general", "2", "100.0% (2/2)", "50.0% (1/2)", "100.0% (2/2)"] in rows
    assert ["all", "5", "75.0% (3/4)", "50.0% (2/4)", "75.0% (3/4)"] in rows
    assert ["essential states", "50.0% (2/4)", "75.0% (3/4)", "66.7% (2/3)", "100.0% (2/2)"] in rows
    assert ["exact match", "50.0% (2/4)", "50.0% (2/4)", "50.0% (1/2)", "50.0% (1/2)"] in rows
    assert "1 of 6 tasks have no agent trace" in said
    assert re.search("Not judged, and left out: 5: .*cannot read the action 'FLY", said)


@pytest.mark.parametrize(
    ("verdicts", "message"),
    [
        ("episode,human\n1.84467E+19,1", "line 2: a spreadsheet has rounded the id"),
        ("episode,human\n3,maybe", "line 2: expected 0 or 1"),
        ("episode,human\n3,1\n3,0", "line 3: the episode 3 has two verdicts"),
        ("id,label\n3,1", "no header with the columns episode, human"),
    ],
)
def test_verdicts_that_cannot_be_trusted_are_refused(droidagent, tmp_path, verdicts, message):
    (tasks := tmp_path / "t.tsv").write_text("episode\tcategory\tpath\tdescription\n3\ta\tb\tc")
    (human := tmp_path / "human.csv").write_text(verdicts)
    code, said = droidagent("states", "evaluate", tasks, tmp_path, tmp_path, "--human", human)
    assert (code, message in said) == (BAD_INPUT, True)


def test_descriptions_are_read_as_published_and_as_a_spreadsheet_saves_them(tmp_path):
    rows = ['1\ta\tp\t"Go" there', '2\ta\tp\t"Say ""hi""\ntwice"', '3\ta\tp\tFind "tea"']
    (table := tmp_path / "t.tsv").write_text(
        "\n".join(["episode\tcategory\tpath\tdescription", *rows])
    )
    descriptions = [task.description for task in read_tasks(table, tmp_path)]
    assert descriptions == ['"Go" there', 'Say "hi"\ntwice', 'Find "tea"']


def test_a_data_set_is_a_suite(project, device, droidagent):
    folder, home = project.path / "set" / "general" / "trace_1", device.observe()
    x, y = home.find(text="Settings").bounds.center
    device.act({"action_type": "click", "x": x, "y": y})
    for number, screen in enumerate([home, device.observe()]):
        project.write(folder / f"{number}.xml", to_xml(screen.roots).decode())
        project.write(folder / f"{number}.activity", screen.activity)
    project.write(folder / "1.ess", 'activity<0>|exact<//*[@text="Search settings"]>')
    tap = f"[Click] Screen Resolution (540, 1200), Click Position ({x // 2}, {y // 2})"
    project.write(folder / "eventStructs.txt", tap)
    table = "episode\tcategory\tpath\tdescription\n01\tgeneral\tgeneral/trace_1\tOpen Settings\n"
    tasks = project.write("set/tasks.tsv", table + "02\tinstall\tnot/downloaded\tInstall it")
    project.configure(droid_suite="llamatouch:set")
    project.run("--droid-agent=idle").assert_outcomes(failed=1)
    project.run("-k", "general", "--snapshot-update").assert_outcomes(passed=1)
    (line,) = project.metrics()
    assert (line["task"], line["goal"], line["progress"]) == ("general_01", "Open Settings", [1, 1])
    said = droidagent("states", "evaluate", tasks, tasks.parent, project.last_run)[1]
    assert re.search(r"all +1" + r" +100.0% \(1/1\)" * 3, said)
    assert project.run("--droid-suite=llamatouch:nowhere").ret == pytest.ExitCode.USAGE_ERROR
