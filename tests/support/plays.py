"""Episodes that are written out step by step, on screens made of rows."""

from xml.sax.saxutils import quoteattr

from pytest_droidagent.core.action import Action
from pytest_droidagent.core.episode import Episode, Step
from pytest_droidagent.core.screen import Screen
from pytest_droidagent.core.settings import Settings
from pytest_droidagent.storage.episodes import EpisodeWriter
from pytest_droidagent.storage.run import RunFolder
from pytest_droidagent.storage.summary import RunSummary

DONE = Action("status", goal_status="complete")
GIVE_UP = Action("status", goal_status="infeasible")
BACK = Action("navigate_back")
WAIT = Action("wait")
DOWN = Action("scroll", direction="down")
UP = Action("scroll", direction="up")


def page(activity, *rows):
    """Rows are 200 pixels high, from 400. One that ends in ":" is a text field."""
    nodes = []
    for number, text in enumerate(rows, 2):
        kind = "EditText" if text.endswith(":") else "TextView"
        nodes.append(
            f'<node class="android.widget.{kind}" text={quoteattr(text.rstrip(":"))} '
            f'clickable="true" password="{str(text == "PIN:").lower()}" '
            f'bounds="[100,{number * 200}][1000,{number * 200 + 200}]"/>'
        )
    root = f'<node class="android.widget.FrameLayout" bounds="[0,0][1080,2400]">{"".join(nodes)}'
    return Screen.from_xml(f"<hierarchy>{root}</node></hierarchy>", f"com.app/.{activity}")


def tap(screen, text):
    return screen, Action("click", screen.find(text=text).index)


def fill(screen, field, text):
    return screen, Action("input_text", screen.find(text=field).index, text=text)


def play(*steps, task="Task", passed=False, **facts):
    """Each step is a screen with the action that was taken on it, or with an error's text."""
    episode = Episode(task, **({"max_steps": 20, "suite": "own", "goal": "Do it."} | facts))
    for turn, (screen, action) in enumerate(steps, 1):
        episode.screens.append(screen)
        if isinstance(action, str):
            episode.steps.append(Step(turn, None, error=action))
        else:
            episode.steps.append(Step(turn, action, point=action.point(screen)))
    episode.screens.append(steps[-1][0])
    endings = {DONE: "done", GIVE_UP: "infeasible"}
    episode.ending = facts.get("ending") or endings.get(steps[-1][1], "steps")
    episode.reward = float(passed)
    return episode


def store(path, episodes):
    """Write a finished run of these episodes, whose tests asserted success."""
    run = RunFolder.create(path, path)
    settings = Settings(suites=("own",), agent="agent", seed=1)
    run.write_summary(RunSummary(settings, started="then", finished="now", planned=len(episodes)))
    for episode in episodes:
        EpisodeWriter(run.new_episode(episode.key)).write(episode)
        run.append(run.result_of(episode, verdict="passed" if episode.success else "failed"))
    return path
