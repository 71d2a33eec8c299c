"""What a run shows of itself while it goes, and in JUnit XML."""

from lxml import etree, html

from pytest_droidagent.core.result import Result
from pytest_droidagent.report.progress import Progress
from tests.support.model_server import ModelServer
from tests.support.s2_model import S2Model

ONE = "--droid-tasks=SystemWifiTurnOn"


def properties(path):
    return [
        {entry.get("name"): entry.get("value") for entry in case.iter("property")}
        for case in etree.parse(path).iter("testcase")
    ]


def test_progress_live_steps_and_properties_under_xdist(project):
    result = project.run(
        "-n2", "-sv", ONE, "--droid-trials=2", "--droid-progress=0", "--junitxml=junit.xml"
    )
    result.stdout.fnmatch_lines(
        [
            "droidagent: 1 of 2 done, 1 succeeded, about * left",
            "droidagent: 2 of 2 done, 2 succeeded",
            "Report: file://*/report.html",
        ]
    )
    assert "[SystemWifiTurnOn-1]  1. open_app(app_name='Settings')" in result.errlines
    for case in (cases := properties(project.path / "junit.xml")):
        assert (project.path / case.pop("trace") / "episode.json").exists()
    assert cases == [{"score": "90.0", "steps": "5", "tokens": "null"}] * 2


def test_steps_are_shown_live_only_with_s_and_v(project):
    steps = ["  goal: Turn Wi-Fi on.", "  1. status(goal_status='complete')"]
    project.write(
        "test_agent.py",
        "def test(android_task, emulator, agent):\n emulator.run(agent, android_task)",
    )
    project.run("-sv", ONE, "--droid-agent=idle").stdout.fnmatch_lines(steps, consecutive=True)
    quiet = project.run("-s", ONE, "--droid-agent=idle", "--droid-progress=OFF").stdout
    quiet.no_fnmatch_line(steps[1])
    quiet.no_fnmatch_line("* done, *")


def test_a_model_driven_agent_shows_its_reasoning_and_tokens(project, monkeypatch):
    with ModelServer(S2Model()) as server:
        server.use(monkeypatch)
        result = project.run("-sv", ONE, "--droid-agent=s2", "--junitxml=junit.xml")
    notes = ["     subtask: Open the Internet page", "     thought: *It is next."]
    result.stdout.fnmatch_lines(["  2. click*", *notes], consecutive=True)
    assert properties(project.path / "junit.xml")[0]["tokens"] == str(110 * len(server.calls))
    page = html.parse(str(next(project.last_run.glob("report/*.html"))))
    (step,) = page.xpath("//*[@data-anchor='step-2']")
    for words in ("Open the Internet page", "It is next.", "The agent's own check Passed"):
        assert words in step.text_content()


def test_a_resumed_run_keeps_the_properties_of_what_it_does_not_play_again(project):
    project.run(ONE, "--droid-agent=idle", "--droid-out=run")
    project.run(ONE, "--droid-agent=idle", "--droid-resume=run", "--junitxml=junit.xml")
    assert [case["steps"] for case in properties(project.path / "junit.xml")] == ["1"]


def test_an_interrupted_run_writes_its_report(project):
    project.write(
        "test_agent.py",
        """
        import pytest

        def test_agent(android_task, emulator, agent):
            if android_task.trial:
                pytest.exit("enough")
            emulator.run(agent, android_task)
        """,
    )
    project.run(ONE, "--droid-trials=3", "--droid-agent=idle")
    page = (project.last_run / "report.html").read_text("utf-8")
    assert "it was interrupted. It has 1 of 3 planned episodes" in page


def test_a_report_that_cannot_be_built_does_not_lose_the_run(project):
    project.write("run/report", "a file where the pages belong")
    result = project.run(ONE, "--droid-out=run")
    assert result.ret == 0
    result.stdout.fnmatch_lines(["No report was built (*). The results are saved; try: droid*"])
    assert [line["outcome"] for line in project.metrics()] == ["success"]


def test_a_bad_interval_is_a_usage_error(project):
    result = project.run("--droid-progress=often")
    assert result.ret == 4
    result.stderr.fnmatch_lines(["*--droid-progress: expected a number of seconds or off*"])


def test_the_time_left_goes_by_step_budgets_and_not_by_skipped_or_resumed_items():
    budgets = {"resumed": 50, "skipped": 50, "broken": 10, "long": 60}
    progress = Progress(budgets, [Result("A", nodeid="resumed", outcome="success")], start=100)
    progress.finish("skipped")
    assert progress.line(101) == "droidagent: 2 of 4 done, 1 succeeded"
    progress.add(Result("B", nodeid="broken", outcome="error"))
    progress.finish("broken")
    assert progress.line(130) == "droidagent: 3 of 4 done, 1 succeeded, 1 errored, about 3 min left"
