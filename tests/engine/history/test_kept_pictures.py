"""While a seek is under way, the viewport has a kept picture of its destination, marked as such."""

import numpy as np
import pytest
from support import hosted, native
from timed_games import each_kind, walker

from framescope.engine.core.kept_picture import KeptPixels, Pixels
from framescope.engine.history import previews
from framescope.engine.remote.pictures import PictureSender

RESTART = ["com_rewind restart"]
NOISE = hosted(
    "screen.get_buffer().write(random.randbytes(64 * 48 * 4))\npygame.display.flip()\nclock.tick(50)",
    "import random",
)
WITH_GL = native(
    """
    uses_gl = True
    def render(self, draw):
        GL.glClearColor(self.count / 255, 0, 0, 1)
        GL.glClear(GL.GL_COLOR_BUFFER_BIT)
    """,
    "from OpenGL import GL",
)


def play(rig, frames):
    """Step FRAMES frames, with time for each picture to be kept. Return their first pixels, by frame."""
    kept = rig.session.parts.history.previews.kept
    colors = {}
    for _ in range(frames):
        rig.now += 1000
        rig.ok("step")
        rig.until(lambda: rig.engine.frame in kept.frames)
        colors[rig.engine.frame] = tuple(rig.pixels()[0, 0])
    return colors


def shown_on_the_way(rig, frame):
    """Begin a seek, and return the first pixel and the caption that a viewport gets before any frame is replayed."""
    rig.engine.halt("seek")
    rig.session.parts.history.seeker.go(frame)
    return tuple(rig.target.picture().pixels[2::-1]), rig.target.display().corner_text


@pytest.mark.parametrize("source", [walker("native"), walker("pygame"), WITH_GL], ids=["native", "pygame", "gl"])
def test_a_seek_shows_the_kept_picture_until_the_game_has_caught_up(start, source):
    rig = start(source, live=True, sets=RESTART)
    colors = play(rig, 12)
    assert len(set(colors.values())) == 12
    assert shown_on_the_way(rig, 5) == (colors[5], "Kept picture of frame 5, catching up")
    assert tuple(rig.pixels()[0, 0]) == colors[12]  # `screenshot` and `hash` read this.
    screen = rig.target.screen
    sent = PictureSender().next(rig.engine.game, screen.stand_in(), screen.draw_list())
    assert tuple(sent.data[2::-1]) == colors[5]
    assert shown_on_the_way(rig, 0) == (colors[1], "Kept picture of frame 1, going to 0")
    rig.ok("seek 7")
    assert screen.stand_in() is None
    assert rig.target.display().corner_text == ""
    assert tuple(rig.pixels()[0, 0]) == colors[7]
    assert shown_on_the_way(rig, 11)[0] == colors[11]


def test_a_native_game_is_loaded_again_only_once_the_cursor_rests(start, monkeypatch):
    rig = start(walker("native"), live=True, sets=RESTART)
    colors = play(rig, 6)
    monkeypatch.setattr(previews, "_REST_SECONDS", 1e9)
    replies = rig.submit("seek 3")
    rig.engine.tick()
    assert rig.engine.frame == 6
    assert tuple(rig.target.picture().pixels[2::-1]) == colors[3]
    monkeypatch.setattr(previews, "_REST_SECONDS", 0)
    rig.until(lambda: replies)
    assert rig.engine.frame == 3


@each_kind
def test_pictures_that_an_edit_or_a_new_future_has_outdated_are_not_shown(start, kind):
    rig = start(walker(kind), live=True, sets=RESTART)
    first = play(rig, 20)
    rig.ok("seek 10; set pace 500")
    assert shown_on_the_way(rig, 17) == (first[10], "Kept picture of frame 10, going to 17")
    rig.ok("seek 12")
    rig.ok("key right down")
    second = play(rig, 6)
    rig.ok("seek 3")
    assert shown_on_the_way(rig, 17) == (second[17], "Kept picture of frame 17, catching up")
    rig.ok("seek 3; future; seek 3")
    color, caption = shown_on_the_way(rig, 17)
    assert color not in (first[17], *second.values())
    assert caption.endswith("going to 17")


def test_a_picture_that_was_overwritten_before_it_was_packed_is_not_shown(start):
    rig = start(walker("pygame"), live=True, sets=RESTART)
    play(rig, 3)
    with pytest.MonkeyPatch.context() as patch:
        torn = Pixels((64, 48), "BGRX", bytes(64 * 48 * 4))
        patch.setattr(rig.engine.game, "keep_picture", lambda: KeptPixels(torn))
        play(rig, 1)
    rig.ok("step")
    play(rig, 3)
    assert shown_on_the_way(rig, 4)[1] == "Kept picture of frame 3, going to 4"


def test_pictures_stay_within_their_share_and_are_densest_at_the_cursor(start):
    rig = start(NOISE, live=True, sets=[*RESTART, "com_historyMB 3"])
    kept = rig.session.parts.history.previews.kept
    play(rig, 300)
    assert 400_000 < kept.weight <= 600_000
    gaps = np.diff(kept.frames)
    assert kept.frames[0] == 1
    assert gaps[-4:].max() <= 2
    assert 4 <= gaps[:4].min() <= gaps.max() <= 32
    rig.ok("set com_historyMB 0; step")
    assert (kept.frames, kept.weight) == ([], 0)


def test_nothing_is_kept_when_nobody_is_watching(start):
    rig = start(walker("native"))
    rig.ok("step 5")
    assert rig.session.parts.history.previews.kept.frames == []
