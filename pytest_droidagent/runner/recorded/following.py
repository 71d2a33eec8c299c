"""Follows an episode through a recording: shows its screens, and ends it where it parts."""

from __future__ import annotations

import shlex
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

from ...agents.blackbox import inputs
from ...agents.blackbox.moves import edits_text
from ...agents.live import CutShort, LiveEpisode
from ...core.episode import Episode, Step
from ...core.score import Scoring
from ...core.screen import Screen
from ...core.secrets import mask
from ...simulator.ui.view import HEIGHT, WIDTH
from ...storage.recording import NOT_KEPT
from . import partings
from .moves import as_invalid, is_very_same, moves_of
from .walk import Place, Track, agreeing, places_after, screens_agree

NO_VERDICT = "The recording has no verdict for these steps, so the episode has no reward."
_AFTER_PARTING = "the recording does not have the screen that followed"
_WITHIN_STEP = "the recording has no screen from the middle of this step"


class Follower:
    """Knows where in the recording one episode is. Any thread may call it.

    ``read_kin`` gives the other recorded episodes of the instance. It is called only once the
    agent leaves ``own``, which most never do.
    """

    def __init__(self, own: Episode, read_kin: Callable[[], Sequence[Episode]]) -> None:
        self._own = own
        self._read_kin: Callable[[], Sequence[Episode]] | None = read_kin
        self._lock = threading.RLock()
        self._live: LiveEpisode | None = None
        self._is_playing = False
        self.is_black_box = False
        self._tracks = [Track(own)]
        #: Where the agent is, after the steps that have been ``_taken``. The first place is shown.
        self._places = [Place(self._tracks[0])]
        self._taken = 0
        #: Whether the recording lacked what the agent looked for: at its latest look, and at any.
        self._is_lacking = False
        self._was_ever_lacking = False

    @cached_property
    def has_hints(self) -> bool:
        """Whether the recorded device's dumps had hints."""
        if self._own.dumps_have_hints is not None:
            return self._own.dumps_have_hints
        return any(node.hint for screen in self._own.screens for node in screen.nodes)

    @cached_property
    def packages(self) -> set[str]:
        """The packages that the recorded device is known to have had."""
        shown = {node.package for screen in self._own.screens for node in screen.nodes}
        return shown.union(self._own.packages or ()) - {""}

    @property
    def has_begun(self) -> bool:
        return self._is_playing and self._taken > 0

    @contextmanager
    def following(self, live: LiveEpisode, *, black_box: bool) -> Iterator[None]:
        """Follow the steps that the agent takes in the block, from the recording's start."""
        if self._live:
            live.part("Only a test's first episode is followed: the next starts where that ended.")
        self._live = live
        self.is_black_box = black_box
        self._tracks = [Track(track.episode, waits=not black_box) for track in self._tracks]
        self._restart()
        live.perform = lambda action: None
        live.listeners.append(self._on_step)
        self._is_playing = True
        try:
            yield
        except (Exception, SystemExit):
            self._catch_up(to_the_end=True)
            if self._is_lacking:  # then the fault may be the recording's
                live.part("The agent raised on a screen that the recording does not have in full.")
            raise
        else:
            if not live.episode.steps_seen:
                live.part("The agent's steps could not be seen, so they cannot be compared.", 1)
        finally:
            self._is_playing = False
            self._catch_up(to_the_end=True)

    def _restart(self) -> None:
        self._places = [Place(track) for track in self._tracks]
        self._taken = 0

    def _on_step(self, step: Step) -> None:
        self._catch_up(to_the_end=False)
        if not self.is_black_box:  # whose requests are refused from now on
            self.stop_if_parted()

    def stop_if_parted(self) -> None:
        if self._live and self._live.episode.parting:
            raise CutShort("parted")

    def part(self, how: str) -> None:
        """End the episode that is being played, if one is."""
        if self._live and self._is_playing:
            self._live.part(how)

    def note_command(self, words: list[str]) -> None:
        """Part if an agent that has steps acts beside them. No recording holds such commands."""
        command = shlex.join(words)
        reading = inputs.read(command)
        if not self.is_black_box and (reading.inputs or reading.other_commands):
            self.part(
                f"The agent ran `{command[:200]}` by itself, which a recording cannot follow."
            )

    def _catch_up(self, *, to_the_end: bool) -> None:
        """Take the agent's new steps. Until the end, the last is left if it may yet change.

        A black box may go on typing, and an android_world agent's answer comes after its claim.
        """
        live = self._live
        if live is None:
            return
        with self._lock:
            steps = live.episode.steps
            count = len(steps)
            if not to_the_end and (self._is_typing(steps) or _is_claim(steps[-1])):
                count -= 1
            while self._taken < count and not live.episode.parting:
                if not self._take(live.episode) and not self._start_again_with_kin():
                    step = steps[self._taken]
                    how = partings.describe(step, live.episode, self._places)
                    live.part(how, step.turn)

    def _is_typing(self, steps: Sequence[Step]) -> bool:
        action = steps[-1].action if steps else None
        return self.is_black_box and action is not None and edits_text(action)

    def _start_again_with_kin(self) -> bool:
        """Add the instance's other episodes and go back to the start, unless that has been done."""
        if self._read_kin is None:
            return False
        first_screen = self._tracks[0].screen(0)
        for episode in self._read_kin():
            track = Track(episode, waits=not self.is_black_box)
            if screens_agree(first_screen, track.screen(0)):
                self._tracks.append(track)
        self._read_kin = None
        self._restart()
        return True

    def _take(self, episode: Episode) -> bool:
        """Move on by the agent's next step, and tell whether the recording has it."""
        reached = self._places_after_next_step(episode)
        if not reached:
            return False
        self._places = agreeing(reached, self._tracks)
        self._taken += 1
        return True

    def _places_after_next_step(self, episode: Episode) -> list[Place]:
        step = episode.steps[self._taken]
        refused = [] if step.other_commands else places_after(self._places, [as_invalid(step)])
        if refused and step.action and not step.error:  # so the device would refuse it again
            place = refused[0]
            step.error = place.track.stages[place.index - 1].step.error
        if step.error and not step.other_commands:
            return refused or self._places  # it sent nothing, so the screen stays
        reached = places_after(self._places, moves_of(step, episode.screens[self._taken]))
        if _is_claim(step):
            return self._places_at_claim(reached, episode)
        if self.is_black_box:
            return [place for place in reached if not place.is_inside_text]
        return [place for place in reached if place.past_optional_moves().has_screen]

    def _places_at_claim(self, reached: list[Place], episode: Episode) -> list[Place]:
        """Return the ends of the tracks that the agent has ended as they did, with their answer."""
        answer = episode.answer and mask(episode.answer)
        return [place for place in reached if place.track.episode.answer == answer] or self._ends()

    def _ends(self) -> list[Place]:
        """Return the places at which a track that needs no claim is over."""
        ahead = [each for place in self._places for each in place.ahead()]
        return [place for place in ahead if place.stage is None and place.track.ends_by_itself]

    def is_at_the_end(self) -> bool:
        """Whether the agent has done all of a recorded episode that ended with no claim."""
        place = self._places[0].past_optional_moves()
        return place.stage is None and place.track.ends_by_itself

    def screen(self, *, needs: str = "") -> Screen:
        """Return the screen that the phone shows now.

        ``needs`` is what the agent looks at: the ``tree``, the ``screenshot`` or the ``screen``.
        """
        with self._lock:
            shown = self._shown()
            screen = Screen(shown.roots, shown.activity, shown.screenshot, shown.partial)
            if screen.screenshot is None:
                screen.size = self._size
            if needs:
                self._is_lacking = _lacks(screen, needs)
                self._was_ever_lacking = self._was_ever_lacking or self._is_lacking
            return screen

    def _shown(self) -> Screen:
        places = self._places
        episode = self._live.episode if self._live else None
        if episode and self._taken < len(episode.steps):
            if episode.parting:
                return Screen(partial=_AFTER_PARTING)
            if self._is_typing(episode.steps):
                typing = moves_of(episode.steps[self._taken], episode.screens[self._taken])
                places = places_after(places, typing)
        for place in places:
            ended = place.past_optional_moves()
            if ended.has_screen:
                return ended.screen
        return Screen(partial=_WITHIN_STEP)

    @cached_property
    def _size(self) -> tuple[int, int]:
        """The display's size. A tree alone does not give it, since a dialog's is smaller."""
        sizes = [screen.size for screen in self._own.screens if any(screen.size)]
        return max(sizes, key=lambda size: size[0] * size[1], default=(WIDTH, HEIGHT))

    def conclude(self, episode: Episode, scoring: Scoring) -> None:
        """Note how far a finished episode followed, and give it its reward if that is known."""
        place = self._places[0].past_optional_moves()
        episode.followed = place.index, len(place.track.stages)
        episode.same = not self._was_ever_lacking and self._is_same(episode)
        if episode.parting:
            return
        episode.checked = self._verdict_at(place)
        episode.reward = episode.checked if episode.declared_over else 0.0
        if episode.reward is None:
            episode.add_note(NO_VERDICT)
        else:
            scoring.apply(episode)

    def _verdict_at(self, place: Place) -> float | None:
        """Return what the task's check gave at the end of the followed track, if that is known."""
        if place.stage is not None:
            return None
        ends = [each.past_optional_moves() for each in self._places]
        verdicts = {_checked(end.track.episode) for end in ends if end.stage is None}
        if place.track.episode is self._own or len(verdicts) == 1:
            return _checked(place.track.episode)
        return None

    def _is_same(self, episode: Episode) -> bool:
        own = self._own
        ending = episode.ending, episode.answer and mask(episode.answer), len(episode.steps)
        if ending != (own.ending, own.answer, len(own.steps)):
            return False
        taken = zip(episode.steps, episode.screens, own.steps, own.screens, strict=False)
        return all(is_very_same(*each) for each in taken)


def _is_claim(step: Step) -> bool:
    return step.action is not None and step.action.action_type == "status"


def _lacks(screen: Screen, needs: str) -> bool:
    """Whether the recording lacks what a look at the screen needs."""
    if needs == "tree":
        return not screen.roots
    if needs == "screenshot":
        return screen.screenshot is None
    return screen.partial == NOT_KEPT or (screen.screenshot is None and not screen.roots)


def _checked(episode: Episode) -> float | None:
    return episode.reward if episode.checked is None else episode.checked
