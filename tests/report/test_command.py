"""``droidagent report``: one run, trends and CSV."""

import csv
import io
import itertools
import json
import re
import shutil
from dataclasses import replace

import pytest
from lxml import html
from scipy.stats import binomtest

from pytest_droidagent.core import secrets
from pytest_droidagent.core.episode import DeviceInfo
from pytest_droidagent.report import figures, trends
from pytest_droidagent.report.kept import KeptEpisodes
from pytest_droidagent.storage.run import RunFolder
from pytest_droidagent.storage.since import Since, Touched, Untouched


def texts(page, path):
    return [" ".join(node.text_content().split()) for node in html.parse(str(page)).xpath(path)]


@pytest.fixture
def built(droidagent):
    def build(run, *args):
        code, output = droidagent("report", run, *args)
        assert (code, output) == (0, f"Report: {(run / 'report.html').as_uri()}\n")
        return run / "report.html"

    return build


def test_a_baseline_run_shows_where_a_task_parts(runs, built, tmp_path):
    run = shutil.copytree(runs.planted, tmp_path / "run", ignore=shutil.ignore_patterns("report*"))
    summary = (run / "run.json").read_bytes()
    page = built(run, "--baseline", runs.good)
    assert texts(page, "//*[@class='parting']//h3") == [
        "Parts from the baseline at step 3: the action differed first"
    ]
    assert (run / "run.json").read_bytes() == summary


def test_a_baseline_file_alone_names_the_parting_and_asks_for_the_run(runs, built, tmp_path):
    run = shutil.copytree(runs.planted, tmp_path / "run", ignore=shutil.ignore_patterns("report*"))
    page = built(run, "--baseline", runs.project / "baseline.json")
    assert texts(page, "//h1") == ["Regression"]
    parting = "Parts from the baseline at step 3"
    assert texts(page, "//*[@class='parting']//*[self::h3 or self::dd]")[:3] == [
        parting,
        "Tap “Internet”",
        "Tap “Airplane mode”",
    ]
    assert texts(next(run.glob("report/Wifi*")), "//*[@class='callout failure']/b") == [parting]
    assert "give the baseline's run folder" in page.read_text("utf-8")


def test_reruns_and_further_rounds_are_listed_and_compared_but_enter_no_figure(
    runs, built, tmp_path
):
    run = RunFolder(shutil.copytree(runs.planted, tmp_path / "run"))
    wifi = next(result for result in run.results() if result.task == "Wifi")
    for name, number in (("rerun", 1), ("round", 2)):
        shutil.copytree(run.path / wifi.trace, run.path / "episodes" / name)
        run.append(replace(wifi, trace=f"episodes/{name}", **{name: number}))
    page = built(run.path)
    assert texts(page, "//*[@data-task='Wifi']//*[@class='episodes']//a") == [
        "Trial 0",
        "Trial 0, rerun 1",
        "Trial 0, round 2",
    ]
    assert texts(page, "//*[@class='rate']/dd")[-1].startswith("1 of 3")
    for name in ("rerun", "round"):
        assert "Parts from the baseline at step 3" in (run.path / f"report/{name}.html").read_text(
            "utf-8"
        )


def test_a_run_on_a_recording_has_no_success_rate(runs, built, droidagent, tmp_path, markup):
    run = RunFolder(shutil.copytree(runs.good, tmp_path / "run"))
    results = list(run.results())
    (run.path / "metrics.jsonl").unlink()
    for result in results:
        result.device = DeviceInfo("recorded")
        if result.task == "Wifi":
            result.outcome, result.ending, result.score = "unknown", "parted", None
            result.parted_at, result.parting = 3, f"it tapped elsewhere\n{markup}"
        run.append(result)
    page = built(run.path)
    assert texts(page, "//h1") == ["3 of 4 episodes the same as the recording, 1 parted from it"]
    assert texts(page, "//*[@class='rate']") == []
    row = "//*[@data-task='Wifi']//*[@class='tag unknown' or @class='story']"
    assert texts(page, row) == ["Unknown", "It tapped elsewhere"]
    episode = next(run.path.glob("report/Wifi*"))
    assert markup in texts(episode, "//*[@data-anchor='step-3']/*[@class='callout unknown']")[0]
    assert ",unknown," in droidagent("report", run.path, "--csv")[1]
    droidagent("report", run.path, runs.good, "-o", tmp_path / "trends.html")
    assert texts(tmp_path / "trends.html", "//h1") == ["Trends over 1 run"]


def rewrite_summary(run, change):
    summary = json.loads((run / "run.json").read_bytes())
    change(summary)
    (run / "run.json").write_text(json.dumps(summary))


def test_a_report_that_is_rebuilt_without_the_baselines_run_keeps_its_comparisons(
    runs, built, droidagent, tmp_path
):
    run = shutil.copytree(runs.planted, tmp_path / "run")
    pictures = "//*[@class='evidence']//img"
    rewrite_summary(run, lambda summary: summary["gate"]["baseline"].update(runs=["gone"]))
    assert len(texts(built(run), pictures)) == 4
    assert len(texts(built(run, "--baseline", runs.project / "baseline.json"), pictures)) == 4

    other = tmp_path / "other.json"
    other.write_text((runs.project / "baseline.json").read_text().replace("90.0", "89.0"))
    code, output = droidagent("report", run, "--baseline", other)
    assert (code, texts(run / "report.html", pictures)) == (0, [])
    assert output.startswith("The comparisons with the run good are left out")

    rewrite_summary(run, lambda summary: summary.update(gate=None, gating=None))
    assert len(texts(built(run), pictures)) == 4
    assert "An earlier report compared this run with good" in (run / "report.html").read_text(
        "utf-8"
    )


def test_the_sample_of_a_kept_episode_is_read_and_a_damaged_one_is_named(fixtures, tmp_path):
    for name in ("sound", "damaged"):
        (tmp_path / "report" / "baseline" / name).mkdir(parents=True)
    shutil.copy(fixtures / "formats" / "kept-1.json", tmp_path / "report/baseline/sound/kept.json")
    (tmp_path / "report/baseline/damaged/kept.json").write_text("{")
    kept = KeptEpisodes(tmp_path)
    assert [(each.run_name, each.result.task) for each in kept.episodes] == [("good", "Wifi")]
    assert "kept.json is not valid JSON" in kept.troubles[0]


def test_failures_are_not_called_excused_if_the_whole_suite_got_worse(make_run, built):
    tasks = [f"Task{number}" for number in range(20)]
    baseline = make_run("old", dict.fromkeys(tasks, "ssssf"))
    page = built(make_run("new", dict.fromkeys(tasks, "sffff")), "--baseline", baseline)
    assert texts(page, "//h1") == ["Regression"]
    assert "Excused" not in texts(page, "//tr[@class='task']//*[contains(@class, 'tag')]")


def test_a_run_with_no_gate_has_causes_too(make_run, built):
    page = built(make_run("run", {"A": "ff", "B": "f"}, ending="raised", error="KeyError: 'x'"))
    assert texts(page, "//*[@class='size']") == ["2 tasks 3 episodes"]


@pytest.mark.parametrize("played", [{}, {"Edited": "s"}])
def test_untouched_tasks_are_named_and_so_is_why_the_others_were_played(make_run, built, played):
    touched = [Touched("", "", task, "its prompt changed") for task in played]
    since = Since("runs/main", "digest", [Untouched("", "", "Calm", 5, 5)], touched)
    page = built(make_run("run", played, summary={"since": since}))
    assert texts(page, "//*[@id='since']//*[self::li or @class='names']") == [
        *(f"{task}: its prompt changed" for task in played),
        "Calm",
    ]


def test_a_killed_run_has_a_report(make_run, built):
    run = make_run("run", {"A": "ss"}, summary={"finished": None, "planned": 116})
    with (run / "metrics.jsonl").open("a") as metrics:
        metrics.write('{"version": 1, "task": "cut sh')
    assert texts(built(run), "//h1 | //*[@class='notice']") == [
        "Stopped early: 2 episodes succeeded",
        "This run stopped early: it was interrupted. It has 2 of 116 planned episodes.",
    ]


@pytest.mark.parametrize(
    ("tasks", "title"),
    [
        ({}, "No episode finished"),
        ({"A": "ee"}, "Every episode errored"),
        ({"A": "se"}, "1 episode succeeded, 1 errored"),
        ({"A": "sfe"}, "1 of 2 episodes failed"),
        ({"A": "ss"}, "2 episodes succeeded, none failed"),
    ],
)
def test_the_verdict_of_a_run_with_no_gate(make_run, built, tasks, title):
    assert texts(built(make_run("run", tasks)), "//h1") == [title]


def test_a_success_whose_test_failed_is_no_pass(make_run, built):
    page = built(make_run("run", {"A": "s"}, verdict="failed"))
    assert texts(page, "//h1 | //td[@class='story']") == [
        "1 of 1 episode failed",
        "Succeeded, but its test failed",
    ]


def test_variants_are_not_pooled_and_the_unmeasured_is_not_zero(make_run, built):
    page = built(make_run("run", {"new/A": "ssse", "old/A": "sfff"}))
    assert texts(page, "//*[@class='rate']/*[@class='figure']") == ["100%", "25%"]
    assert texts(page, "//dt[.='Tokens']/../dd")[:2] == [figures.NONE, "Not measured"]
    assert "simulated" not in page.read_text("utf-8")


def test_a_pruned_or_damaged_episode_does_not_stop_the_report(runs, built, tmp_path):
    run = shutil.copytree(runs.good, tmp_path / "run", ignore=shutil.ignore_patterns("*.png"))
    next(run.glob("episodes/Wifi*/episode.json")).write_text("{")
    next(run.glob("episodes/Markup*/screens")).joinpath("000.png").write_text("no picture")
    next(run.glob("episodes/Steady*/calls.jsonl")).write_text('{"version": 1, "step": "x"}')
    built(run)
    wifi, markup, steady = (next(run.glob(f"report/{name}*.html")) for name in ("Wi", "Ma", "St"))
    assert "is not valid JSON" in texts(wifi, "//*[@class='notice']")[0]
    assert "cannot identify image" in texts(markup, "//*[@class='notice']")[0]
    assert "calls.jsonl, line 1, is damaged at step" in texts(steady, "//*[@class='notice']")[0]
    assert "Use Bluetooth" in texts(steady, "//*[@class='wire']//text")


def test_a_trace_outside_the_run_is_not_read(runs, make_run, built):
    run = make_run("run", {"A": "s"}, trace=str(next(runs.good.glob("episodes/Wifi*"))))
    built(run)
    assert "is missing" in texts(next(run.glob("report/*.html")), "//*[@class='notice']")[0]


def test_no_secret_reaches_a_page(make_run, built, monkeypatch):
    run = make_run("run", {"A": "s"}, goal="Sign in with a&b<c")
    monkeypatch.setattr(secrets, "_declared", {"a&b<c"})
    assert "Sign in with ***" in built(run).read_text("utf-8")


def test_trends_follow_time_and_tell_flaky_tasks_from_broken_ones(make_run, droidagent, tmp_path):
    days = {"Broke": "ssff", "Fixed": "fsss", "Flaky": "sfsf", "Good": "sess", "Never": "ffff"}
    for day, name in enumerate("dcba"):
        tasks = {task: outcomes[day] for task, outcomes in days.items()}
        make_run(f"runs/{name}", tasks, day + 1, tokens=1000 * (day + 1))
    page = tmp_path / "trends.html"
    assert droidagent("report", tmp_path / "runs", "-o", page)[0] == 0
    assert texts(page, "//tbody/tr[@data-habit]") == [
        "BrokeBroke 1/1 1/1 0/1 0/1",
        "FlakyFlaky 1/1 0/1 1/1 0/1",
        "FixedFixed 0/1 1/1 1/1 1/1",
        "NeverFailing 0/1 0/1 0/1 0/1",
        "GoodPassing 1/1 ! 1/1 1/1",
    ]
    assert texts(page, "//circle") == [
        *("d: 60%", "c: 50%", "b: 60%", "a: 40%"),
        *("d: 56", "c: 47.5", "b: 56", "a: 39"),
        *("d: 1k", "c: 2k", "b: 3k", "a: 4k"),
    ]
    assert texts(page, "//*[@class='bars']//tr")[:2] == [
        "Declared complete, rightly10",
        "Ran out of steps9",
    ]


def test_every_short_history_gets_the_trend_that_the_manual_defines():
    """A letter is a run in which all trials passed, all failed, or they were mixed."""
    rates = {"P": 1.0, "F": 0.0, "m": 0.5}
    definitions = {"error": "", "passing": "P+", "failing": "F+"}
    definitions |= {"broke": "P[Pm]*F+", "fixed": "F+P+", "flaky": ".*"}
    for length in range(6):
        for letters in map("".join, itertools.product(rates, repeat=length)):
            fitting = [name for name, form in definitions.items() if re.fullmatch(form, letters)]
            assert trends.trend_of([rates[letter] for letter in letters]) == fitting[0], letters


def test_simulated_runs_share_no_chart_with_real_ones(make_run, droidagent, tmp_path):
    real, simulated = make_run("a", {"A": "f"}), make_run("b", {"A": "s"}, kind="simulated")
    droidagent("report", real, simulated, "-o", tmp_path / "trends.html")
    assert len(texts(tmp_path / "trends.html", "//*[@class='series']")) == 2


def test_csv_holds_the_results(runs, droidagent, tmp_path, markup):
    assert droidagent("report", runs.planted, "--csv", tmp_path / "a.csv")[0] == 0
    text = (tmp_path / "a.csv").read_bytes().decode("utf-8-sig")
    assert droidagent("report", "--csv", runs.planted) == (0, text)
    rows = {row["task"]: row for row in csv.DictReader(io.StringIO(text))}
    assert [rows[task]["success"] for task in ("Steady", "Wifi", "Unplugged")] == ["1", "0", ""]
    assert (rows["Steady"]["score"], rows["Steady"]["device"]) == ("90.0", "simulated")
    assert rows["Markup"]["goal"] == f"'{markup}"


@pytest.mark.parametrize(
    ("goal", "cell"),
    [
        *((text, f"'{text}") for text in ("=A1", "+1", "-1", "@SUM(A1)", "\tx", "  =A1")),
        ("a;=A1", "a;'=A1"),
        ("a\n=A1", "a\n'=A1"),
        ('Add 1+1, "now"', 'Add 1+1, "now"'),
    ],
)
def test_no_cell_is_a_formula(make_run, droidagent, goal, cell):
    run = make_run("run", {"A": "s"}, goal=goal, components={"stalls": -2.0})
    (row,) = csv.DictReader(io.StringIO(droidagent("report", run, "--csv")[1]))
    assert (row["goal"], row["score_stalls"], row["tokens"]) == (cell, "-2.0", "")


def test_bad_input_is_refused(droidagent, make_run, tmp_path):
    a, b = make_run("a", {"A": "s"}), make_run("b", {"A": "s"})
    for arguments, message in {
        (): "name a run folder",
        (tmp_path / "gone",): "is not a run folder",
        (a, b, "--baseline", a): "goes with the report of one run",
        (a, "--baseline", tmp_path / "gone.json"): "gone.json",
        (a, "-o", "page.html"): "stays in its folder",
    }.items():
        code, output = droidagent("report", *arguments)
        assert (code, message in output) == (2, True), output


def test_a_damaged_verdict_is_refused_with_its_place(droidagent, make_run):
    run = make_run("run", {"A": "s"}, summary={"gate": {"rules": {}, "verdict": "fine"}})
    code, output = droidagent("report", run)
    assert (code, "run.json is damaged at verdict" in output) == (2, True), output


@pytest.mark.parametrize(("successes", "trials"), [(0, 1), (1, 1), (1, 3), (67, 116), (0, 580)])
def test_the_interval_is_wilsons(successes, trials):
    expected = binomtest(successes, trials).proportion_ci(method="wilson")
    assert figures.interval(successes, trials) == pytest.approx(tuple(expected))


def test_figures_round_without_misleading():
    assert [figures.percent(share) for share in (0, 0.001, 0.999, 1)] == ["0%", "1%", "99%", "100%"]
    assert [figures.compact(count) for count in (999, 1500, 999_990)] == ["999", "1.5k", "1M"]
    durations = [figures.duration(seconds) for seconds in (0.54, 59.7, 601, 3600, 7260)]
    assert durations == ["0.5 s", "1 min", "10 min 1 s", "1 h", "2 h 1 min"]
