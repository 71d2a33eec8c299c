"""The pages in a real browser, from file://, in a folder that has been moved."""

import shutil
from urllib.parse import unquote

import pytest
import yaml
from playwright.sync_api import expect, sync_playwright

from pytest_droidagent.states.selecting import Finder
from pytest_droidagent.storage.episodes import read_episode

FLAGS = "gpu quic background-networking component-update sync"
NAMES = ("chromium", "chromium-browser", "google-chrome")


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
    page.get_by_role("link", name=name, exact=True).click()
    page.wait_for_load_state()


def expect_loaded(images, count):
    expect(images).to_have_count(count)
    for image in images.all():
        image.scroll_into_view_if_needed()
        expect(image).not_to_have_js_property("naturalWidth", 0)


def test_the_first_page_gives_the_verdict_the_figures_and_the_cause(report):
    expect(report.locator("h1")).to_have_text("Regression")
    expect(report.locator(".figure")).to_contain_text(["33%", "33", "4.5k", "$0.75", " s"])
    expect(report.locator(".rate")).to_contain_text("1 of 3 · 95% interval 6% to 79% · 1 error")
    expect(report.locator(".footnote")).to_contain_text("not AndroidWorld scores")
    expect(tasks(report)).to_have_text(["Wifi", "Markup", "Unplugged", "Steady"])
    expect(report.locator(".task .tag")).to_have_text(["Regressed", "Failed", "Error", "Passed"])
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
    expect(report.get_by_text("Turn Bluetooth on.")).to_be_visible()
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
    expect(report.get_by_text(markup, exact=True)).to_be_visible()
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
