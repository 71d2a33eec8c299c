"""Which actions follow a recording, and what an episode on one is worth."""

import io
from dataclasses import replace

import pytest
from PIL import Image

from pytest_droidagent import Action, Episode, Screen, Step
from pytest_droidagent.core.settings import Settings
from pytest_droidagent.storage.episodes import EpisodeWriter
from pytest_droidagent.storage.run import RunFolder
from pytest_droidagent.storage.summary import RunSummary

PAGE = """<hierarchy><node class="Frame" package="my.app" bounds="[0,0][1000,2000]">
<node class="TextView" text="{title}" bounds="[0,120][1000,200]"/>
<node class="Row" clickable="true" bounds="[0,200][1000,400]">
  <node class="TextView" text="Wi-Fi" bounds="[0,200][400,400]"/>
  <node class="Switch" clickable="true" checked="{on}" bounds="[800,200][1000,400]"/>
</node>
<node class="EditText" text="Name" clickable="true" bounds="[0,400][1000,500]"/>
<node class="android.widget.SeekBar" bounds="[0,500][1000,600]"/>
<node class="android.view.View" clickable="true" bounds="[0,600][1000,900]"/>
<node class="List" scrollable="true" bounds="[0,900][1000,1500]"/>
<node class="List" scrollable="true" bounds="[0,1500][1000,1800]"/>
</node></hierarchy>"""
DONE = Action("status", goal_status="complete")
BACK = Action("navigate_back")
HOME = Action("navigate_home")
WAIT = Action("wait")
ROW = Action("click", x=500, y=300)
NAME = Action("input_text", x=500, y=450, text="Ann Lee")


def page(title, on="false"):
    return Screen.from_xml(PAGE.format(title=title, on=on), "my.app/my.app.Main")


def episode_of(*actions, screens=None, reward=1.0, **more):
    """An episode whose screens all differ, unless they are given as titles or screens."""
    screens = screens or [f"page {number}" for number in range(len(actions) + 1)]
    steps = [
        replace(action, turn=turn) if isinstance(action, Step) else Step(turn, action)
        for turn, action in enumerate(actions, 1)
    ]
    facts = {"goal": "Do it.", "suite": "mine", "max_steps": 10, "ending": "done", "reward": reward}
    screens = [page(screen) if isinstance(screen, str) else screen for screen in screens]
    return Episode(task="Task", steps=steps, screens=screens, **facts | more)


@pytest.fixture
def record(tmp_path):
    """Stores episodes as the trials of a run, and gives its folder."""

    def store(*episodes):
        folder = RunFolder.create(tmp_path / "run", tmp_path)
        folder.write_summary(RunSummary(Settings(suites=("mine",)), started="", planned=1))
        for trial, episode in enumerate(episodes):
            episode.trial = trial
            EpisodeWriter(folder.new_episode(episode.key)).write(episode)
            folder.append(folder.result_of(episode))
        return folder.path

    return store


def tap(x, y):
    return Action("click", x=x, y=y)


def scroll(direction, y):
    return Action("scroll", x=500, y=y, direction=direction)


def drag(to_x):
    return Action("drag", x=100, y=550, to_x=to_x, to_y=550)


@pytest.mark.parametrize(
    ("recorded", "taken"),
    [
        (ROW, tap(10, 390)),
        (ROW, Action("click", index=1)),
        (tap(900, 550), tap(901, 551)),
        (NAME, replace(NAME, x=20)),
        (scroll("down", 1000), scroll("down", 1400)),
        (BACK, Action("key", keycode="KEYCODE_BACK")),
        (Action("open_app", app_name="Settings"), Action("open_app", app_name="settings app")),
    ],
    ids=str,
)
def test_the_same_action_in_another_form_is_followed(record, play, recorded, taken):
    episode = play(record(episode_of(recorded, DONE)), [taken])
    assert (episode.outcome, episode.reward, episode.followed) == ("success", 1, (2, 2))
    assert episode.screens[1].find(text="page 1")


@pytest.mark.parametrize(
    ("recorded", "taken"),
    [
        (ROW, tap(900, 300)),
        (tap(900, 300), ROW),
        (ROW, replace(ROW, action_type="long_press")),
        (tap(900, 550), tap(890, 550)),
        (tap(500, 700), tap(520, 700)),
        (tap(500, 1900), tap(600, 1900)),
        (drag(900), drag(800)),
        (NAME, replace(NAME, text="Ann Le")),
        (NAME, replace(NAME, text="ann lee")),
        (NAME, replace(NAME, press_enter=False)),
        (NAME, replace(NAME, clear_text=True)),
        (NAME, tap(500, 450)),
        (scroll("down", 1000), scroll("up", 1000)),
        (scroll("down", 1000), scroll("down", 1600)),
        (scroll("up", 300), scroll("up", 5)),
        (BACK, HOME),
        (BACK, WAIT),
        (WAIT, DONE),
        (Step(1, None), BACK),
    ],
    ids=str,
)
def test_another_action_parts(record, play, recorded, taken):
    episode = play(record(episode_of(HOME, recorded, DONE)), [HOME, taken, DONE])
    assert (episode.outcome, episode.parted_at, episode.followed) == ("unknown", 2, (1, 3))
    assert (episode.reward, episode.score, episode.same) == (None, None, False)
    assert len(episode.steps) == 2


def test_only_the_very_same_pixels_are_the_same(record, play):
    run = record(episode_of(ROW, DONE))
    assert play(run, [ROW]).same
    assert not play(run, [tap(501, 300)]).same


@pytest.mark.parametrize(
    ("ending", "parted_at"),
    [
        ([Action("answer", text="42"), DONE], None),
        ([Action("status", goal_status="complete", text="42")], None),
        ([Action("answer", text="43"), DONE], 2),
        ([DONE], 2),
        ([Action("answer", text="42"), Action("status", goal_status="infeasible")], 3),
    ],
)
def test_the_reward_needs_the_same_claim_and_answer(record, play, ending, parted_at):
    steps = ROW, Action("answer", text="42"), DONE
    run = record(episode_of(*steps, screens="abbb", reward=0.75, answer="42"))
    episode = play(run, [ROW, *ending])
    assert episode.parted_at == parted_at
    assert episode.reward == (None if parted_at else 0.75)


def test_an_agent_that_raises_has_failed(record, play):
    episode = play(record(episode_of(ROW, DONE)), [ROW, lambda screen: 1 / 0])
    assert (episode.outcome, episode.ending, episode.parted_at) == ("failure", "raised", None)


def test_recorded_failures_end_as_they_did(record, play):
    refused = Step(1, Action("open_app", app_name="Nope"), error="no app is known as 'Nope'")
    invalid = Step(1, None, error="the action has no action_type")
    failure = {"ending": "steps", "max_steps": 3, "reward": 0.0, "checked": 1.0}
    run = record(episode_of(refused, invalid, ROW, screens="aaab", **failure))
    episode = play(run, [refused.action, {}, ROW])
    assert (episode.outcome, episode.ending, episode.checked) == ("failure", "steps", 1)
    assert episode.steps[0].error == refused.error
    assert episode.same


def test_an_invalid_action_leaves_the_screen_as_it_is(record, play):
    episode = play(record(episode_of(ROW, DONE)), [{"action_type": "fly"}, ROW])
    assert (episode.outcome, episode.same) == ("success", False)


def test_a_task_that_ended_its_episode_does_so_again(record, play):
    episode = play(record(episode_of(ROW, ending="ended")), [ROW, BACK])
    assert (episode.outcome, episode.ending, episode.same) == ("success", "ended", True)


class TestOtherEpisodes:
    def test_one_of_the_instance_is_followed_and_gives_its_own_reward(self, record, play):
        run = record(
            episode_of(ROW, DONE, screens="abb"), episode_of(BACK, DONE, screens="acc", reward=0)
        )
        episode = play(run, [BACK])
        assert (episode.outcome, episode.parted_at, episode.same) == ("failure", None, False)
        assert episode.screens[1].find(text="c")
        assert "recording:  click" in play(run, [HOME]).parting
        assert "recording:  navigate_back" in play(run, [HOME]).parting

    @pytest.mark.parametrize(
        "other",
        [
            {"goal": "Do something else."},
            {"params": {"name": "Bo"}},
            {"screens": ["a", page("b", on="true"), "c", "c"]},
        ],
    )
    def test_another_instance_or_flag_does_not_count(self, record, play, other):
        own = episode_of(ROW, HOME, DONE, screens="abcc")
        run = record(own, episode_of(ROW, BACK, DONE, **{"screens": "abcc"} | other))
        assert play(run, [ROW, BACK]).parted_at == 2

    def test_two_ways_through_the_same_screens_may_be_mixed(self, record, play):
        run = record(
            episode_of(ROW, HOME, DONE, screens="abcc"),
            episode_of(NAME, BACK, DONE, screens="abdd"),
        )
        assert play(run, [ROW, BACK]).success

    def test_a_screen_that_comes_again_is_no_short_cut(self, record, play):
        run = record(
            episode_of(ROW, HOME, DONE, screens="abaa"),
            episode_of(NAME, HOME, DONE, screens="acaa"),
        )
        assert play(run, [DONE]).parted_at == 1

    def test_a_failure_does_not_turn_into_a_success_on_a_like_screen(self, record, play):
        cancelled = episode_of(BACK, HOME, DONE, screens="abcc", reward=0)
        saved = episode_of(ROW, NAME, DONE, screens="abdd")
        assert play(record(cancelled, saved), [BACK, NAME]).parted_at == 2

    def test_nor_does_a_slip_that_was_mended_later(self, record, play):
        mended = episode_of(BACK, HOME, ROW, NAME, DONE, screens="ababdd")
        saved = episode_of(ROW, NAME, DONE, screens="abdd")
        assert play(record(mended, saved), [BACK, NAME]).parted_at == 2


class TestMissingScreens:
    def test_a_tap_on_an_unrecorded_screen_must_be_at_the_same_place(self, record, play, adb_agent):
        run = record(
            episode_of(HOME, ROW, DONE, screens=["a", Screen(partial="not seen"), "b", "b"])
        )
        assert play(run, adb_agent("input keyevent 3; input tap 500 300")).success
        assert play(run, adb_agent("input keyevent 3; input tap 400 300")).parted_at == 2

    def test_raising_on_one_is_not_held_against_the_agent(self, record, play):
        run = record(
            episode_of(HOME, ROW, DONE, screens=["a", Screen(partial="not seen"), "b", "b"])
        )
        episode = play(run, [HOME, lambda screen: screen.elements[0]])
        assert (episode.outcome, episode.parted_at, episode.error) == ("unknown", 2, None)

    def test_steps_that_were_not_seen_cannot_be_followed(self, record, play):
        episode = play(record(episode_of(DONE, steps_seen=False)), [DONE])
        assert episode.parted_at == 1
        assert "steps could not be seen" in episode.parting


class TestBlackBoxes:
    TYPING = ("input tap 20 450", "input text Ann%s", "input text Lee", "input keyevent 66")

    def test_its_commands_add_up_to_a_step_agents_step(self, record, play, adb_agent):
        run = record(episode_of(NAME, WAIT, scroll("down", 1000), DONE))
        dump = "uiautomator dump /dev/tty"
        agent = adb_agent(*self.TYPING, dump, "input swipe 300 1400 300 1000")
        assert play(run, agent).success
        assert b'text="page 2"' in agent.printed[4]

    def test_a_text_that_stops_short_parts_at_its_own_step(self, record, play, adb_agent):
        agent = adb_agent(*self.TYPING[:2], *self.TYPING[3:], "input tap 1 1")
        episode = play(record(episode_of(NAME, DONE)), agent)
        assert (episode.outcome, episode.parted_at) == ("unknown", 2)

    def test_one_that_never_comes_is_unknown_unless_it_raised(self, record, play):
        run = record(episode_of(DONE))
        assert play(run, lambda goal: None).outcome == "unknown"
        assert play(run, lambda goal: 1 / 0).outcome == "failure"

    def test_it_is_shown_the_recorded_phone(self, record, play, adb_agent):
        jpeg = io.BytesIO()
        Image.new("RGB", (1000, 2000), "blue").save(jpeg, "JPEG")
        first = replace(page("a"), screenshot=jpeg.getvalue())
        looks = "screencap -p", "wm size", "dumpsys window | grep mCurrentFocus", "pm path my.app"
        agent = adb_agent(*looks)
        assert play(record(episode_of(DONE, screens=[first, first])), agent).success
        png, size, focus, path = agent.printed
        assert Image.open(io.BytesIO(png), formats=["PNG"]).getpixel((5, 5))[2] > 250
        assert size == b"Physical size: 1000x2000\n"
        assert b"my.app/my.app.Main" in focus
        assert path.startswith(b"package:")

    @pytest.mark.parametrize(
        ("command", "parts"),
        [
            ("svc wifi disable", True),
            ("rm -f /sdcard/Documents/a.md", True),
            ("echo hi > /sdcard/Documents/a.md", True),
            ("settings put global wifi_on 0", True),
            ("settings get global wifi_on 2>&1", False),
            ("screencap /sdcard/s.png; cat /sdcard/s.png; rm -f /sdcard/s.png 2>/dev/null", False),
        ],
    )
    def test_a_command_that_may_change_the_phone_parts(
        self, record, play, adb_agent, command, parts
    ):
        episode = play(record(episode_of(ROW, DONE)), adb_agent("input tap 500 300", command))
        assert episode.parted_at == (1 if parts else None)

    def test_unless_it_was_recorded_too(self, record, play, adb_agent):
        stopped = Step(1, ROW, other_commands=("am force-stop my.app",))
        run = record(episode_of(stopped, DONE))
        assert play(run, adb_agent("am force-stop my.app", "input tap 500 300")).success
        assert play(run, adb_agent("input tap 500 300")).parted_at == 1
