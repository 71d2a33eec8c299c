"""Other tools' results in tables: each is read rightly, or refused with its line or column."""

import json
import random
import shutil

import pytest

from pytest_droidagent.core.errors import UsageError
from pytest_droidagent.core.result import Result
from pytest_droidagent.gate import offline
from pytest_droidagent.report.spreadsheet import to_csv
from pytest_droidagent.storage.results.readers import read_side
from pytest_droidagent.storage.results.result_set import ResultSet, by_task

#: The passes, trials and errors of each task.
ONE_OF_TWO = {"Alarm": (1, 1, 0), "Wifi": (0, 1, 0)}
COUNTED = {"Alarm": (2, 3, 0), "Wifi": (0, 3, 0)}
SUMMARY = """\
       task_num  num_complete_trials  mean_success_rate  mean_episode_length  num_fail_trials
task
Alarm         0                 3.00               0.67                 4.00             0.00
Wifi          1                 3.00               0.00                  NaN             0.00
========= Average =========  0  3.00               0.33                 4.00             0.00
"""


@pytest.fixture
def write(tmp_path):
    def write(text, name="results"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return write


def counts(*paths):
    tasks = read_side([str(path) for path in paths]).tasks
    return {
        f"{key.variant} {key.task}".strip(): (task.passes, len(task.trials), task.errors)
        for key, task in tasks.items()
    }


def each_line(prefix, text):
    return "".join(prefix + line for line in text.splitlines(keepends=True))


@pytest.mark.parametrize(
    "text",
    [
        "task_template,is_successful\nAlarm,1.0\nWifi,0.5",
        "task,reward\nAlarm,0.67\nWifi,0.33",
        "task,success\nAlarm,1\nWifi,0.5\nExported on 3 May\n# Wifi, 1",
        "task,success\n**Alarm**,1\n<b>Wifi</b>,0\nSuccess rate,0.5",
        "task,success\nClock tasks,\nAlarm,1\nWifi,0\n,See the log",
        "task,success,success_rate\nAlarm,1,0.5\nWifi,0,0.5",
        "task,success,result\nAlarm,1,42 notes\nWifi,0,1",
        "task,success,outcome,reward\nAlarm,1,pass,1\nWifi,0,fail,1",
        "task,success,score\nAlarm,true,1.0\nWifi,false,0.0",
        "task,success,attempts\nAlarm,yes,3\nWifi,no,1",
        "task,trial,success\nAlarm,0,error\nAlarm,0,1\nWifi,0,0",
        "task,success,rerun\nAlarm,1,0\nWifi,0,0\nWifi,1,1",
        "| No. | Task | Result |\n|---|---|---|\n| 1 | Alarm | ✅ |\n| 2 | Wifi | ❌ |",
        "Task | Result\n:-- | --:\nAlarm | ✔️\n\nWifi | ✗ timed out\n**Total** | 1/2",
        "| **Task** | Status |\n|-|-|\n| [Alarm](a.md) | <b>PASS</b> |\n|`Wifi`|fail (a \\| b)|",
        "|Task|Result|\n|-|-|\n|Alarm|✅|\n\n|App|Size|\n|-|-|\n|Clock|1|\n\n"
        "|Result|Task|\n|-|-|\n|❌|Wifi|\n\nModel: ours | Tasks: 2 | Seed: 1",
        "+--+--+\n| task | success |\n+==+==+\n| Alarm | 1 |\n+--+--+\n| Wifi | 0 |\n+--+--+",
        '{"seed": 3}\n{"task": "Alarm", "success": true}\n\n{"task": "Wifi", "success": false}',
        '[{"task_template": "Alarm", "is_successful": 1},\n'
        ' {"task_template": "Wifi", "is_successful": 0.5}]',
        '{"summary": {"success_rate": 0.5}, "runs": {"all": [\n'
        '{"task_name": "Alarm", "success": true}, {"task_name": "Wifi", "success": false}]}}',
        '{"Alarm": true, "Wifi": [0]}',
        '{"model": "ours", "results": {"Alarm": {"success": 1}, "Wifi": {"success": 0}}}',
    ],
)
def test_a_row_for_each_trial(write, text):
    assert counts(write(text)) == ONE_OF_TWO


@pytest.mark.parametrize(
    "text",
    [
        SUMMARY,
        f"# Results\n\n```text\n{SUMMARY}```\n\nWe ran 3 trials of 2 tasks.",
        '{"level": "info"}\n' + SUMMARY.replace("0.67", "0.00") + SUMMARY,
        each_line("2026-01-05T10:00:00Z ", SUMMARY),
        each_line("I0105 10:00:00.1 4242 suite_utils.py:74] ", SUMMARY),
        each_line("> ", SUMMARY),
        "10:00:00 INFO " + SUMMARY,
        SUMMARY.replace("Alarm", "\x1b[32mAlarm\x1b[0m"),
        "My plan:\n| Task | Status |\n|-|-|\n| Open the app | ✅ |\n" + SUMMARY,
        SUMMARY.replace("Wifi", "Retrying the model in 5 s\nWifi"),
        "  LLM task_num mean_success_rate tokens num_complete_trials\ntask\n"
        "Alarm ours 0 0.67 NaN 3\nWifi ours 1 0.0 12.5 3",
        "| task | num_complete_trials | mean_success_rate |\n|-|-|-|\n| Alarm | 3 | 0.67 |\n"
        "| Wifi | 3 | 0 |\n| \\========= Average ========= | 3 | 0.33 |",
        "task,passed,trials\nAlarm,2,3\nWifi,0,3",
        "task,passed,failed\nAlarm,2,1\nWifi,0,3",
        "task,success\nAlarm,2/3\nWifi,0 of 3",
        "task,success,runs\nAlarm,67%,3\nWifi,0%,3",
        "Task;Episodes;Success Rate %\nAlarm;3;66,7\nWifi;3;0",
    ],
)
def test_a_row_for_each_task(write, text):
    assert counts(write(text)) == COUNTED


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("task,passed,trials\nA,1,5", {"A": (1, 5, 0)}),
        ("task,passed,failed,errors\nA,1,2,3", {"A": (1, 3, 3)}),
        ("task,success (main),success (PR)\nA,1,0", {"main A": (1, 1, 0), "PR A": (0, 1, 0)}),
        ("task,model,success\nA,x,1\nA,y,0", {"x A": (1, 1, 0), "y A": (0, 1, 0)}),
        ("task,success\nSet it,\nAdd it,1", {"Add it": (1, 1, 0), "Set it": (0, 0, 1)}),
        ('{"task_template": "A", "is_successful": NaN}', {"A": (0, 0, 1)}),
        ('{"task": "A", "is_successful": 0, "exception_info": "Traceback"}', {"A": (0, 0, 1)}),
        ('{"task": "A", "success": true}\n{"task": "A", "error": "adb"}', {"A": (1, 1, 1)}),
    ],
)  # fmt: skip
def test_counts_variants_and_errors(write, text, expected):
    assert counts(write(text)) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("task,trial,success\nA,1,1\nB; 1; 0", "line 3: 'B; 1; 0' looks like a result"),
        ("task,trial,success\nA,1,1\nB;1;0", "line 3: 'B;1;0' looks like a result"),
        ("task,success\nA,1\nB fail", "line 3: 'B fail' looks like a result"),
        ("task,trial,success\nA,1", "line 2: only 2 cells"),
        ("task,success,success\nA,1,0", "columns 2 and 3 are both headed 'success'"),
        ("task,success,passed\nA,1,1\nB,1,0", "line 3: the columns 'success' and 'passed'"),
        ("task,success,success_new\nA,1,0", "the columns 'success' and 'success_new' disagree"),
        ("task,status,reward\nA,success,0", "the columns 'reward' and 'status' disagree"),
        ("task,success\nA,1\nB,4", "line 3: success is '4'"),
        ("task,success\nA,80%", "needs a column 'trials'"),
        ("task,success rate\nA,0.8", "needs the number of 'trials'"),
        ("task,success,attempts\nA,1,3", "may be a count, a rate or one trial's outcome"),
        ("task,passes,trials\nA,4,3", "4 passes in 3 trials"),
        ("task,passes,trials,errors\nA,1,3,1", "may or may not include the errors"),
        ("task,passes,trials\nA,1,3\nA,1,3", "line 3: A is on line 2 too"),
        ("task,passes,trials\nA,1,1e12", "the limit is 1000"),
        ("task,verifier\nA,PASS", "no column is headed 'success', among task, verifier"),
        ("|task|result|\n|-|-|\n|A|✅ ❌|", "line 3: success is"),
        ("|task|result|\n|-|-|\n|A|✅✅|", "line 3: success is"),
        ("|task|result|\n|-|-|\n|A|no result|", "line 3: success is"),
        ("|task|result|\n|-|-|\n|A|✅|❌|", "line 3: more cells than headings"),
        ("|task|result|\n|-|-|\n|A|✅|\nB ❌", "line 4: 'B ❌' looks like a result"),
        ("|task|result|\n|-|-|\n|A|❌|\n\n|task|result|\n|-|-|\n|A|✅|", "A is on line 3 too"),
        (SUMMARY.replace("NaN", ""), "line 4: expected a task and then 5 values"),
        (SUMMARY.replace("NaN", "1 2"), "line 4: expected a task and then 5 values"),
        (SUMMARY.replace("0.67", "NaN"), "line 3: the success rate of Alarm is 'NaN'"),
        (SUMMARY.replace("Wifi", "... ... ...\nWifi"), "line 4: pandas left rows out"),
        (SUMMARY + SUMMARY.split("Wifi")[0], "line 6: the last table is cut short"),
        ('{"task": "A", "success": 1}\n{"task": "B", "succ', "line 2: not valid JSON"),
        ('{"task": "A", "success": 1}\n{"task": "B", "ok": 0}', "line 2: it names a task, but"),
        ('[{"task": "A", "success": 1}, {"success": 0}]', "[1]: the task is empty"),
        ('{"task": {"name": "A"}, "success": 1}', "'task' is not a task's name"),
        pytest.param('{"a": ' + "[" * 900 + "]" * 900 + "}", "line 1: ", id="deep"),
        ('{"A": true, "A": false}', "the key 'A' twice"),
        ('{"a": [{"task": "A", "success": 1}], "b": [{"task": "A", "success": 0}]}', ".a[0] too"),
    ],
)  # fmt: skip
def test_what_is_uncertain_is_refused(write, text, message):
    with pytest.raises(UsageError) as refusal:
        counts(write(text))
    assert message in str(refusal.value)


def test_a_file_for_each_episode(write, tmp_path):
    for number, task in enumerate(["Alarm", "Wifi"]):
        write(json.dumps({"task_name": task, "success": task == "Alarm"}), f"{number}.json")
    assert counts(tmp_path / "*.json", tmp_path / "0.json") == ONE_OF_TWO
    with pytest.raises(UsageError, match=r"\*\.json"):
        counts(tmp_path)


def test_our_metrics_without_their_run_folder(fixtures, tmp_path):
    copy = shutil.copy(fixtures / "formats/run-1/metrics.jsonl", tmp_path)
    assert counts(copy) == counts(fixtures / "formats/run-1")


def test_android_worlds_fields_show_a_regression(write, droidagent):
    for name, reward in (("old.jsonl", 1.0), ("new.jsonl", 0.0)):
        episode = {"task_template": "Alarm", "is_successful": reward, "exception_info": None}
        lines = [json.dumps(episode | {"instance_id": number}) for number in range(6)]
        path = write("\n".join(lines), name)
    code, output = droidagent("compare", path.with_name("old.jsonl"), path)
    assert code == 1
    assert "passed 6 of 6 in the baseline, 0 of 6 now" in output


def test_two_success_columns_are_compared_as_variants(write, droidagent):
    path = write("task,success (main),success (PR)\n" + "Wifi,1,0\n" * 6)
    assert droidagent("compare", path, "--variants", "main", "PR")[0] == 1
    code, output = droidagent("compare", path, path)
    assert code == 2
    assert "PR, main" in output


def test_a_floor_that_hangs_on_errors_is_inconclusive(write, droidagent):
    others = "".join(f"Task{number},1\n" for number in range(8)) + "Hard,0\n"
    old = write("task,success\n" + ("Wifi,1\n" + others) * 5, "old.csv")
    new = write("task,success\n" + ("Wifi,error\n" + others) * 5, "new.csv")
    code, output = droidagent("compare", old, new, "--min-success", "85%")
    assert code == 3
    assert "from 80.0% to 90.0%" in output


def test_errors_and_near_names_are_told_from_new_tasks(write, droidagent):
    old = write("task,success\nWifi,1\nBroke,error\nCreateNote,1", "old.csv")
    new = write("task,success\nWifi,1\nBroke,1\nCreateNotes,1", "new.csv")
    _, output = droidagent("compare", old, new)
    assert "Not in the baseline, and so not compared: CreateNotes." in output
    assert "CreateNotes nearly matches the baseline's CreateNote." in output


def result(task="Wifi", outcome="success", **more):
    verdict = {"success": "passed", "failure": "failed", "error": "broken"}[outcome]
    facts = {"suite": "builtin", "variant": "test_a"} | more
    return Result(task=task, outcome=outcome, verdict=verdict, **facts)


def test_any_text_in_our_own_csv_is_read_back(write):
    pieces = ["\0", "\r", "\n", '"', ",", ";", "|", "=", "\uff0c", "\uff02", "\x1a", " ", SUMMARY]
    chance = random.Random(0)
    results = [result("Long", "error", error="x" * 200_000)]
    for task in ("Total", "-minus", "Add a note"):
        for trial in range(30):
            text = "".join(chance.choices(pieces, k=6))
            outcome = chance.choice(["success", "failure", "error"])
            results.append(result(task, outcome, trial=trial, goal=text, error=text))
    expected = {
        f"test_a {key.task}": (task.passes, len(task.trials), task.errors)
        for key, task in by_task(results).items()
    }
    assert counts(write(to_csv(("run", each) for each in results))) == expected


def test_the_runs_in_our_own_csv_are_variants_unless_they_are_shards(write):
    runs = [("main", result()), ("pr", result(outcome="failure"))]
    assert counts(write(to_csv(runs))) == {
        "main test_a Wifi": (1, 1, 0),
        "pr test_a Wifi": (0, 1, 0),
    }
    shards = [("one", result()), ("two", result(trial=1))]
    assert counts(write(to_csv(shards))) == {"test_a Wifi": (2, 2, 0)}


@pytest.mark.parametrize("difference", [{"variant": "test_b"}, {"suite": "mine"}])
def test_our_own_csv_keeps_variants_and_suites_apart(write, difference):
    steady = [result(trial=trial, **difference) for trial in range(6)]
    old = [result(trial=trial) for trial in range(6)] + steady
    new = [result(trial=trial, outcome="failure") for trial in range(6)] + steady
    candidate = read_side([str(write(to_csv(("run", each) for each in new)))])
    verdict = offline.compare(ResultSet("old", by_task(old)), candidate).to_dict()
    regressed = [(task["suite"], task["variant"]) for task in verdict["regressed"]]
    assert regressed == [("builtin", "test_a")]
