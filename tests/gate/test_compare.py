import csv
import gzip
import json
import os
import pickle
from collections import OrderedDict
from datetime import datetime

import numpy as np
import pytest

from pytest_droidagent.androidworld import loading
from pytest_droidagent.gate import offline
from pytest_droidagent.storage.results.readers import read_side

CLEAN = {"AddContact": ([(True, 88.5), (False, 5)], 0), "WifiOn": ([(True, 90)], 1)}
TABLE = """
                           task_num  num_complete_trials  mean_success_rate  mean_episode_length  total_runtime_s  num_fail_trials
task
{}
========= Average =========       0                 2.00               0.50                 6.00             10.0              0.0

                mean_success_rate
difficulty                   easy
data_entry                   0.50
"""  # noqa: E501


def read(path):
    return {
        key.task: ([(trial.passed, trial.score) for trial in record.trials], record.errors)
        for key, record in read_side([str(path)]).tasks.items()
    }


def passes(path):
    return {
        name: (sum(p for p, _ in t), len(t), errors) for name, (t, errors) in read(path).items()
    }


def test_a_clean_csv(fixtures):
    assert read(fixtures / "results" / "trials.csv") == CLEAN


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffTask;Success;Score\r\nAddContact;TRUE;88,5\r\nAddContact;FALSE;5\r\n;;\r\nWifiOn;true;90\r\nWifiOn;;",
        'sep=,\nNightly task success, May\n\n'
        ',"Score (0-100)", Task , Success ,Notes\n,88.5,AddContact, Pass,"a,\nb"\n'
        ",5,addcontact,FAIL\n,90, WifiOn ,pass\n,n/a,WifiOn,Error\n,61,Total,2\nExported by hand\n",
        "success\ttask\tscore\r1.0\tAddContact\t88.5\r0.0\tAddContact\t5\rsuccess\ttask\tscore\r1\tWifiOn\t90\r\tWifiOn\r",
        "```\ntask,success,score\nAddContact.,1,88.5\n\uff21ddContact,0,5\nWifiOn,1,90\nWifiOn\n```",
    ],
)  # fmt: skip
def test_a_csv_as_spreadsheets_save_it(tmp_path, text):
    (tmp_path / "results.csv").write_bytes(text.encode())
    assert read(tmp_path / "results.csv") == CLEAN


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "no heading with the columns task and success"),
        ("task,success\nA,1".encode("utf-16"), "CSV in UTF-8"),
        (b"task,success\n", "no results under its heading"),
        (b"title\ntask,success\nA,1\nB,0.8", "line 4: success is '0.8'"),
        (b"task,success\n,1", "line 2: the task is empty"),
        (b"task,success\nCaf\xe9,1", "not in UTF-8"),
        (b"task,trial,success\nA,1,1\nA,1,0", "trial 1 of A is on line 2 too"),
        (b"task,success,score\nA,1,88,5", "line 2: more cells than headings"),
        (b"task,success,score\nA,1,inf", "score is 'inf'"),
        (b"task,success,score\nA,1,0.9", "scores run from 0 to 100"),
        (b'task,success\n"A,1\nB,1', "unexpected end of data"),
        (b"task,success\n" + b"A,1\n" * 1001, "the limit is 1000"),
        (b"agent,task,success\nx,A,1\ny,A,1", "several variants, which are never pooled: x, y"),
        (b'{"format": "droidagent-baseline", "version": 9}', "Upgrade"),
        (
            b'{"format": "droidagent-baseline", "version": 1, "tasks": []}',
            "settings: Field required",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_its_cause(tmp_path, droidagent, data, message):
    (path := tmp_path / "results").write_bytes(data)
    code, output = droidagent("compare", path, path)
    assert code == 2
    assert message in output


def test_exit_codes_and_json(tmp_path, droidagent, fixtures):
    baseline = fixtures / "formats" / "baseline-1.json"
    for cell, code, verdict in (("1", 0, "pass"), ("0", 1, "regression"), ("", 3, "inconclusive")):
        (path := tmp_path / "new.csv").write_text(
            "task,success\n" + f"systemwifiturnon,{cell}\n" * 5
        )
        found, output = droidagent("compare", baseline, path, "--json")
        assert (found, json.loads(output)["verdict"]) == (code, verdict)
    assert droidagent("compare", baseline, tmp_path / "nothing")[0] == 2
    assert droidagent("compare", baseline)[0] == 2


def test_the_last_summary_table_of_a_log_counts(tmp_path):
    early = TABLE.format("WifiOn   0   1.0   1.000000   4.0   9.1   0.0")
    rows = [
        "AddContact 0 3.0 0.67 8.0 30.0 0.0",
        "Broke 1 0.0 NaN NaN 1.0 3.0",
        "Half 2 1.0 0.50 2 2 0",
    ]
    (tmp_path / "log.txt").write_text(
        f"Running task\n{early}\nTask Failed\n" + TABLE.format("\n".join(rows))
    )
    assert passes(tmp_path / "log.txt") == {
        "AddContact": (2, 3, 0),
        "Broke": (0, 0, 3),
        "Half": (0, 1, 0),
    }


def episode(task, reward, number=0, **more):
    facts = {"task_template": task, "is_successful": reward, "instance_id": number}
    return facts | {"episode_length": 3, "run_time": 1.0, "exception_info": None} | more


def test_checkpoints_are_read_and_run_no_code(tmp_path, droidagent):
    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    data = {"pixels": np.zeros((2, 2)), "when": datetime.now(), "x": OrderedDict(a=Payload())}
    episodes = [
        episode("A", np.float64(1), episode_data=data),
        episode("A", 0.5, 1),
        episode("B", np.nan, exception_info="Traceback"),
    ]
    for number, content in enumerate(episodes):
        (tmp_path / f"{number}.pkl.gz").write_bytes(
            gzip.compress(pickle.dumps([content], 4 + number % 2))
        )
    assert passes(tmp_path) == {"A": (1, 2, 0), "B": (0, 0, 1)}
    for content in (gzip.compress(pickle.dumps(Payload())), b"not gzip"):
        (tmp_path / "bad.pkl.gz").write_bytes(content)
        code, output = droidagent("compare", tmp_path, tmp_path)
        assert (code, "bad.pkl.gz is not an android_world checkpoint" in output) == (2, True)
    assert not (tmp_path / "ran").exists()


@pytest.mark.android_world
def test_android_worlds_own_table_and_checkpoints(tmp_path, capsys):
    rewards = {"ContactsAddContact": [1.0, 0.0, 1.0], "SystemWifiTurnOn": [0.0, np.nan]}
    element = loading.load("env.representation_utils").UIElement(text="Save")
    episodes = [
        episode(
            task,
            reward,
            n,
            exception_info="x" if reward != reward else None,
            episode_data=[element],
        )
        for task in rewards
        for n, reward in enumerate(rewards[task])
    ]
    loading.load("checkpointer").IncrementalCheckpointer(str(tmp_path)).save_episodes(
        episodes, "all"
    )
    loading.load("suite_utils").process_episodes(episodes, print_summary=True)
    (tmp_path / "log.txt").write_text(capsys.readouterr().out)
    expected = {"ContactsAddContact": (2, 3, 0), "SystemWifiTurnOn": (0, 1, 1)}
    assert passes(tmp_path) == passes(tmp_path / "log.txt") == expected


def test_a_run_is_judged_against_any_baseline_for_its_report(team):
    team.save("-k", "Alpha", "--droid-trials=1", "--droid-out=runs/old")
    team.run("--droid-out=runs/new", Alpha="f")
    verdict = offline.judge_run(team.project.path / "runs/new", team.baseline)
    assert verdict["baseline"]["runs"] == [str(team.project.path / "runs/old")]
    assert [task["task"] for task in verdict["unconfirmed"]] == ["Alpha"]


def test_real_checkpoints(captures):
    found = passes(captures / "androidworld-checkpoints")
    assert (len(found), found["SystemWifiTurnOn"]) == (6, (1, 1, 0))


@pytest.mark.parametrize("trial", "12345")
def test_no_real_trial_regresses_against_its_siblings(captures, tmp_path, droidagent, trial):
    heading, *rows = csv.reader((captures / "results-116x5/episodes.csv").read_text().splitlines())
    for name, wanted in (("old.csv", False), ("new.csv", True)):
        own = [row for row in rows if (row[1] == trial) is wanted]
        (tmp_path / name).write_text("\n".join(map(",".join, [heading, *own])))
    code, output = droidagent("compare", tmp_path / "old.csv", tmp_path / "new.csv")
    assert (code, output.splitlines()[0]) == (0, "PASS: no regression was found in 116 tasks.")


def test_a_real_regression_that_the_total_hides(captures, droidagent):
    results = captures / "results-13x10-two-agents/episodes.csv"
    code, output = droidagent("compare", results, "--variants", "baseline", "modified", "--json")
    verdict = json.loads(output)
    named = [
        task["task"] for kind in ("regressed", "improved", "unconfirmed") for task in verdict[kind]
    ]
    assert (code, named) == (1, ["CameraTakePhoto"])
