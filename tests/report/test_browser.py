"""The pages in a real browser, from file://, in a folder that has been moved."""

import json
import re
import shutil
from dataclasses import replace
from urllib.parse import unquote

import pytest
import yaml
from playwright.sync_api import expect, sync_playwright

from pytest_droidagent.states.selecting import Finder
from pytest_droidagent.storage.episodes import read_episode
from pytest_droidagent.storage.run import RunFolder

FLAGS = "gpu quic background-networking component-update sync"
NAMES = ("chromium", "chromium-browser", "google-chrome")
PHONE = {"width": 390, "height": 740}
#: Gives the text of each line on which an element is laid out.
LINES = """(element) => {
  const lines = new Map();
  for (const node of element.childNodes) {
    for (const [index, letter] of [...node.textContent].entries()) {
      const range = new Range();
      range.setStart(node, index);
      range.setEnd(node, index + 1);
      const { bottom } = range.getBoundingClientRect();
      lines.set(bottom, (lines.get(bottom) ?? "") + letter);
    }
  }
  return [...lines.values()];
}"""


@pytest.fixture(scope="module")
def browser():
    if not (program := next(filter(None, map(shutil.which, NAMES)), None)):
        pytest.skip("Chromium is not on PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        flags = [f"--disable-{name}" for name in FLAGS.split()]
        yield playwright.chromium.launch(executable_path=program, args=flags)


@pytest.fixture
def page(browser):
    """A page that fails its test if it logs anything, or if a request fails or is no file's."""
    page = browser.new_page(viewport={"width": 1300, "height": 900})
    page.requested, complaints = [], []
    page.on("request", lambda request: page.requested.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error))
    yield page
    assert page.evaluate("window.pwned") is None
    page.close()
    assert complaints == []
    assert [url for url in page.requested if not url.startswith("file://")] == []


@pytest.fixture
def report(page, runs):
    page.goto((runs.moved / "report.html").as_uri())
    yield page
    assert [u for u in page.requested if not unquote(u).startswith(f"file://{runs.moved}/")] == []


def tasks(page):
    return page.locator(".task:visible .name")


def step(page):
    return page.locator(".step:visible")


def open_task(page, name):
    page.get_by_role("link", name=name, exact=True).and_(page.locator(".name")).click()
    page.wait_for_load_state()


def expect_loaded(images, count):
    expect(images).to_have_count(count)
    for image in images.all():
        image.scroll_into_view_if_needed()
        expect(image).not_to_have_js_property("naturalWidth", 0)


def test_the_first_page_gives_the_verdict_the_figures_and_the_cause(report):
    expect(report.locator("h1")).to_have_text("Regression")
    expect(report.locator(".figure")).to_contain_text(["33%", "33", "5k", "$0.75", " s"])
    expect(report.locator(".rate")).to_contain_text("1 of 3 · 95% interval 6% to 79% · 1 error")
    expect(report.locator(".footnote")).to_contain_text("not AndroidWorld scores")
    expect(tasks(report)).to_have_text(["Wifi", "Unplugged", "Markup", "Steady"])
    expect(report.locator(".task .tag")).to_have_text(["Regressed", "Error", "Excused", "Passed"])
    parting = report.locator(".parting")
    expect(parting).to_contain_text("at step 3: the action differed first")
    expect(parting.locator("dd")).to_contain_text(["Tap “Internet”", "Tap “Airplane mode”"])
    expect_loaded(parting.locator("img"), 4)
    expect(report.locator("#errors li")).to_contain_text(["the cable is out"])
    expect(report.locator("#errors").get_by_role("link", name="logcat.txt")).to_be_visible()
    expect(report.locator("#breakdown tr")).to_contain_text(["contacts0%0/1", "hard100%1/1"])


def test_tasks_are_filtered_and_sorted_and_the_view_can_be_linked(report):
    report.get_by_role("button", name="Error 1").click()
    expect(tasks(report)).to_have_text(["Unplugged"])
    report.get_by_role("button", name="All 4").click()
    report.get_by_role("button", name="Score").click()
    report.get_by_role("button", name="Score").click()
    expect(tasks(report)).to_have_text(["Steady", "Wifi", "Markup", "Unplugged"])
    report.get_by_label("Filter tasks").fill("SETTINGS on.")
    expect(tasks(report)).to_have_text(["Steady", "Wifi"])
    report.reload()
    expect(tasks(report)).to_have_text(["Steady", "Wifi"])
    report.get_by_label("Details of Steady").click()
    expect(report.locator(".episodes").get_by_text("Turn Bluetooth on.")).to_be_visible()
    report.get_by_label("Filter tasks").fill("no such task")
    expect(report.get_by_text("No task matches.")).to_be_visible()


def test_the_viewer_opens_where_the_episode_parts_and_steps_by_the_arrow_keys(report):
    open_task(report, "Wifi")
    expect(step(report).locator("h2")).to_have_text("Tap “Airplane mode”")
    for words in ("Subtask 3", "Thought 3", "Question 3?", "Rejected", "A row.", "Because"):
        expect(step(report)).to_contain_text(words)
    expect_loaded(step(report).locator(".lenses img"), 2)
    expect_loaded(report.locator("#stage img"), 1)
    expect(report.locator("#stage .touch")).to_be_visible()
    expect(report.locator("#states li")).to_contain_text(["Settings is open", "Wi-Fi is on"])
    expect(report.locator("#states .mark.failure")).to_have_count(1)
    expect(report.locator("#score")).to_contain_text("Validity")
    expect(report.locator("#rerun code")).to_contain_text("cases.py::test_agent[Wifi-0]")

    report.keyboard.press("ArrowRight")
    expect(step(report).locator("h2")).to_have_text("Scroll down")
    expect(report.locator("#stage .arrow")).to_be_visible()
    link = report.url
    assert link.endswith("#step-4")
    for _ in range(9):
        report.keyboard.press("ArrowLeft")
    expect(step(report).locator("h2")).to_have_text("Open Settings")
    report.go_back()
    expect(report.locator("h1")).to_have_text("Regression")
    report.goto(link)
    expect(step(report).locator("h2")).to_have_text("Scroll down")
    report.locator("#states li").get_by_role("link", name="step 2").click()
    expect(step(report)).to_contain_text("State reached. Settings is open")


def test_a_picked_element_gives_a_selector_that_finds_it(report, runs):
    open_task(report, "Steady")
    report.keyboard.press("End")
    screen = read_episode(next(runs.moved.glob("episodes/Steady*"))).screens[-1]
    switch = screen.find(checkable=True)
    expect(report.locator("#elements")).to_contain_text("Switch")
    stage = report.locator("#stage .screen")
    x, y = (side * stage.bounding_box()["width"] / 1080 for side in switch.bounds.center)
    stage.click(position={"x": x, "y": y})
    selector = yaml.safe_load(report.locator("#selector code").inner_text())
    assert Finder(selector, {}).all(screen) == [switch]
    assert selector["checked"] is True


def test_markup_in_a_goal_a_screen_and_a_reply_stays_text(report, markup):
    report.get_by_label("Details of Markup").click()
    expect(report.locator(".episodes").get_by_text(markup, exact=True)).to_be_visible()
    open_task(report, "Markup")
    expect(report.locator(".lead")).to_have_text(markup)
    report.locator('.strip a[href="#step-4"]').click()
    expect(step(report).locator(".prose")).to_contain_text([markup])
    expect(step(report)).to_contain_text("unknown action_type")
    report.locator("#elements").select_option(label=f"{markup} · EditText")
    expect(report.locator("#selector code")).to_contain_text("</script><img")
    expect(report.locator('img[src="x"]')).to_have_count(0)


def test_all_steps_are_compared_with_the_baseline(report):
    report.get_by_role("link", name="Compare all steps").click()
    expect(report.locator("h1")).to_have_text("They part at step 3: the action differed first")
    expect(report.locator(".steps .tag")).to_contain_text(["Alike", "Alike", "Action differs"])
    expect_loaded(report.locator(".steps img"), 12)


def test_the_browsers_own_keys_work_on_an_episode_and_all_is_done_by_keyboard(report):
    open_task(report, "Wifi")
    expect(report.locator("#elements")).to_be_enabled()
    report.evaluate(
        "taken = []; void (onkeydown = (e) => void (e.defaultPrevented && taken.push(e.key)))"
    )
    for key in ("Tab", "Shift+Tab", "Space", "PageDown", "Control+c", "a", "Escape", "End"):
        report.keyboard.press(key)
    assert report.evaluate("taken") == ["End"]

    report.locator(".strip a").first.focus()
    for key in ("Tab", "Enter"):
        report.keyboard.press(key)
    expect(step(report)).to_contain_text("Step 2 of")
    expect(report.locator("#elements")).to_contain_text("Search settings")
    report.get_by_label("Next step").focus()
    for key in ("Shift+Tab", "End"):  # in the list, End goes to the last element
        report.keyboard.press(key)
    expect(step(report)).to_contain_text("Step 2 of")
    expect(report.locator("#selector")).to_be_visible()
    report.keyboard.press("Escape")
    expect(report.locator("#selector")).to_be_hidden()
    for key in ("Tab", "Space"):
        report.keyboard.press(key)
    expect(step(report)).to_contain_text("Step 3 of")


@pytest.mark.parametrize("way_back", ["Back", "All tasks"])
def test_the_view_is_kept_on_the_way_back_from_an_episode(report, way_back):
    report.get_by_label("Details of Wifi").click()
    report.get_by_label("Details of Steady").click()
    report.get_by_label("Filter tasks").fill("settings on.")
    report.get_by_role("link", name="Gate", exact=True).click()
    expect(report.locator("#gate")).to_be_in_viewport()
    open_task(report, "Steady")
    if way_back == "Back":
        report.go_back()
    else:
        report.get_by_role("link", name="All tasks").click()
    expect(tasks(report)).to_have_text(["Wifi", "Steady"])
    expect(report.get_by_label("Filter tasks")).to_have_value("settings on.")
    expect(report.locator(".details:visible")).to_contain_text(["Turn Bluetooth on."])
    expect(report.locator(".details:visible")).to_have_count(1)


def test_the_filter_matches_the_words_that_are_shown(page, make_run, droidagent):
    outcomes = {"WifiTurnOff": "ff", "WifiTurnOn": "sf", "SMSSend": "ss"}
    run = make_run("run", outcomes, apps=("contacts",), goal="Do it")
    droidagent("report", run)
    page.goto((run / "report.html").as_uri())
    for words, names in {
        "turn on": ["WifiTurnOn"],
        "flaky": ["WifiTurnOn"],
        "wifiturnoff": ["WifiTurnOff"],
        "send do": ["SMSSend"],
        "trial": [],  # only the closed rows say that
    }.items():
        page.get_by_label("Filter tasks").fill(words)
        expect(tasks(page)).to_have_text(names)


def test_on_a_phone_the_trends_show_the_newest_run_and_a_cell_leads_to_its_episodes(
    page, make_run, droidagent, tmp_path
):
    name = "SimpleCalendarAddRepeatingEvent"
    for day in range(1, 9):
        run = make_run(f"runs/day{day}", {f"new/{name}": "sf", f"old/{name}": "ss"}, day)
    droidagent("report", run)
    droidagent("report", tmp_path / "runs", "-o", tmp_path / "trends.html")
    page.set_viewport_size(PHONE)
    page.goto((tmp_path / "trends.html").as_uri())
    grid = page.locator(".grid").last
    grid.locator("tbody th").scroll_into_view_if_needed()
    expect(grid.locator(".cell").last).to_be_in_viewport(ratio=0.99)
    expect(grid.get_by_text("Earlier runs")).to_be_visible()
    lines = grid.locator("tbody th span").first.evaluate(LINES)
    assert len(lines) > 1
    assert all(line[0].isupper() for line in lines)

    grid.locator(".cell").last.click()
    row = page.locator("tbody", has=page.locator(".details:visible"))
    expect(row).to_have_attribute("data-variant", "old")
    expect(row.locator(".episodes a").first).to_be_in_viewport()
    first, second = (mark.bounding_box() for mark in row.locator(".trials a").all())
    assert min(first["width"], first["height"], second["x"] - first["x"]) >= 44


def test_each_step_has_its_prompt_and_reply_and_the_parting_their_difference(report, markup):
    expect(report.locator(".parting dd")).to_contain_text(["Differs in 1 line"] * 2)
    open_task(report, "Wifi")
    expect(step(report).locator(".difference .old")).to_have_text(
        ["Rule 6.", "I take the best row."]
    )
    expect(step(report).locator(".difference .new")).to_have_text(
        [f"Prefer the last row. {markup}", f"I take the last row. {markup}"]
    )
    report.keyboard.press("Home")
    expect(step(report).locator(".reply")).to_have_text(f"I take the last row. {markup}")
    step(report).get_by_text("Asked").click()
    expect(step(report).get_by_text("Goal: Turn Wi-Fi on.")).to_be_visible()
    expect(step(report).locator(".prompt")).to_contain_text(markup)
    expect(report.locator('img[src="x"]')).to_have_count(0)


def test_a_pair_names_its_runs_and_leads_to_both_episodes(report):
    report.get_by_role("link", name="Compare all steps").click()
    expect(report.locator(".parting .changed")).to_have_count(0)
    expect(report.locator(".parting")).to_contain_text("Two different screens")
    open_task(report, "Wifi-0 in planted")
    expect(report.locator("h1")).to_have_text("Wifi trial 0 in planted")
    report.go_back()
    open_task(report, "Wifi-0 in good")
    expect(report.locator("h1")).to_have_text("Wifi trial 0 in the baseline's run good")
    expect_loaded(report.locator("#stage img"), 1)


def test_the_pages_of_a_diff(page, runs, droidagent, tmp_path):
    """In B, Wifi declares itself done at step 3; and A has four more trials of it."""
    early = shutil.copytree(runs.good, tmp_path / "early")
    file = next(early.glob("episodes/Wifi*/episode.json"))
    episode = json.loads(file.read_bytes())
    episode["steps"][2:] = [episode["steps"][-1] | {"turn": 3}]
    episode["screens"][3:] = [episode["screens"][2]]
    file.write_text(json.dumps(episode))
    longer = RunFolder(shutil.copytree(runs.good, tmp_path / "longer"))
    wifi = next(result for result in longer.results() if result.task == "Wifi")
    for trial in range(1, 5):
        longer.append(replace(wifi, trial=trial))
    droidagent("diff", longer.path, early, "-o", tmp_path / "out")

    page.goto((tmp_path / "out" / "index.html").as_uri())
    expect(page.locator("li", has_text="Only in A")).to_have_count(1)
    expect(page.get_by_role("link", name="Wifi-0")).to_have_css("color", "rgb(79, 70, 229)")
    open_task(page, "Wifi-0")
    expect(page.locator(".evidence figcaption")).to_contain_text(["A step 3", "B step 3"])
    expect(page.locator(".here figcaption")).to_have_text(["A step 3", "B step 3"])
    open_task(page, "Wifi-0 in longer")
    expect(page).to_have_url(re.compile("/longer/report/Wifi-0"))


def test_a_pass_explains_its_failures_and_its_limits(page, make_run, droidagent):
    steady = {f"Steady{number}": "sssss" for number in range(3)}
    baseline = make_run("main", steady | {"Hard": "fffff", "Shaky": "sfsfs", "Slip": "sssss"})
    run = make_run("pr", steady | {"Hard": "ff", "Shaky": "fs", "Slip": "ssssf"})
    droidagent("report", run, "--baseline", baseline)
    page.goto((run / "report.html").as_uri())
    expect(page.locator("h1")).to_have_text("Pass")
    expect(page.locator("#limits")).to_contain_text("could not have detected")
    expect(page.locator("#limits")).to_be_in_viewport(ratio=1)
    expect(page.locator(".rate")).to_contain_text("within noise")
    expect(page.locator(".task .tag")).to_have_text(["Excused"] * 3 + ["Passed"] * 3)
    expect(page.locator(".task .story")).to_contain_text(
        [
            "Failed 5 of 5 in the baseline too, 2 of 2 now",
            "Flaky: failed 2 of 5 in the baseline too, 1 of 2 now",
            "Flaky, within noise: passed 5 of 5 in the baseline, 4 of 5 now",
        ]
    )
    expect(page.locator(".parting")).to_have_count(0)
    open_task(page, "Shaky")
    expect(page.locator(".excused")).to_contain_text("failed 2 of 5 in the baseline too")


def test_a_cause_heads_the_report_and_leads_to_its_task_and_its_example(report):
    cause = report.locator(".causes li", has_text="Taps another control")
    expect(cause).to_be_in_viewport(ratio=1)
    expect(cause).to_contain_text("step 3: Tap “Airplane mode” (the baseline: Tap “Internet”)")
    report.get_by_label("Filter tasks").fill("steady")
    cause.get_by_role("link", name="Wifi", exact=True).click()
    expect(report.locator(".parting")).to_be_in_viewport()
    cause.get_by_role("link", name="Wifi-0").click()
    expect(step(report).locator("h2")).to_have_text("Tap “Airplane mode”")


def test_a_large_run_opens_with_one_request(page, make_run, droidagent):
    run = make_run("large", {f"Task{number}": "ssfse" for number in range(116)})
    droidagent("report", run)
    page.goto((run / "report.html").as_uri())
    expect(page.locator(".task .mark")).to_have_count(580)
    assert len(page.requested) == 1


def test_no_view_is_wider_than_a_phone(page, runs, droidagent, tmp_path):
    droidagent("report", runs.good, runs.planted, "-o", tmp_path / "trends.html")
    droidagent("diff", runs.good, runs.planted, "-o", tmp_path)
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    views = [*tmp_path.glob("*.html"), runs.moved / "report.html"]
    views += runs.moved.glob("report/[WU]*.html")
    assert len(views) == 6
    for view in views:
        page.goto(view.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 360, view
