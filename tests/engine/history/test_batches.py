"""The long stretches of a hosted game's seek run in batches, and end exactly as a replay frame by frame does."""

import pygame
import pytest
from support import hosted
from timed_games import look, walker

from framescope.engine.history import batch_planner

RESTART = ["com_rewind restart", "com_checkState 0"]  # Some of these games tell a replay from a live run.
BALL = "box = pygame.Rect(n % 60, n % 44, 4, 4)"


@pytest.fixture(autouse=True)
def batches_of_40(monkeypatch):
    """End a batch at every 40th frame, however fast this machine is."""
    plan = batch_planner.BatchPlanner.plan_batch

    def plan_batch(planner, batch):
        plan(planner, batch)
        batch.end_at(lambda frame: frame % 40 == 0)

    monkeypatch.setattr(batch_planner.BatchPlanner, "plan_batch", plan_batch)
    for name in ("_MAX_MS", "_MAX_MS_WITHOUT_DRAWING", "_SOURCE_BYTES_PER_MS", "_LAST_SINGLE_MS"):
        monkeypatch.setattr(batch_planner, name, 1e9)


def game(drawing, header="", present="pygame.display.flip()"):
    return hosted(f"pygame.event.get()\nn += 1\n{BALL}\n{drawing}\n{present}\nclock.tick(50)", f"n = 0\n{header}")


def spy(rig):
    """Return a list that gets the last frame of each batch, and whether it skips drawing."""
    seen = []
    begin = rig.engine.game.begin_batch

    def begin_batch(inputs, skips_drawing, request):
        seen.append((inputs[-1].number, skips_drawing))
        begin(inputs, skips_drawing, request)

    rig.engine.game.begin_batch = begin_batch
    return seen


def there_and_back(rig, reading="n", frames=150):
    """Check that going back to a frame gives its picture and READING again. Return the batches that ran."""
    first = rig.ok(f"step {frames}; hash"), rig.ok(f"eval {reading}")
    seen = spy(rig)
    assert (rig.ok("step; back; hash"), rig.ok(f"eval {reading}")) == first
    return seen


def test_batches_take_input_and_edits_and_log_nothing_twice(start):
    rig = start(walker("pygame", "print(n)"), sets=RESTART)
    rig.ok("step 20; key right down; step 30; set pace 3; step 25; key right up; step 20; key left down; step 55")
    newest = look(rig)
    seen = spy(rig)
    rig.ok("step; back")
    assert seen == [(40, True), (50, True), (80, True), (120, True)]
    assert look(rig) == newest
    assert rig.target.status().held_keys == ("left",)
    assert rig.logged("stdout") == [str(n) for n in range(1, 152)]
    assert rig.ok("history")["replays"] == "in batches, without drawing"
    seen.clear()
    rig.ok("seek 30; verify")
    assert seen == []
    rig.ok("seek 60; set pace 5; seek 0; seek 151")  # The later frames have no hashes.
    assert max(last for last, _ in seen) == 60


def test_trails_are_noticed_once_and_then_always_drawn(start):
    rig = start(game("screen.fill((n, 0, 255), box)"), sets=RESTART)
    seen = there_and_back(rig)
    assert seen == [(40, True), (40, False), (80, False), (120, False)]
    assert "with drawing, because frame 40 came out differently" in rig.ok("history")["replays"]
    seen.clear()
    rig.ok("back")
    assert [skips for *_, skips in seen] == [False] * 3


@pytest.mark.parametrize(
    ("drawing", "present"),
    [
        ("screen.fill((n, 0, 0)); hidden += screen.get_at((1, 1))[0]", "pygame.display.flip()"),
        ("screen.fill((n, 0, 0)); hidden += screen.fill('white', box).width", "pygame.display.flip()"),
        ("screen.fill((n, 0, 0))", "pygame.display.update(box)"),
        ("screen.fill((n, 0, 0))", "pygame.display.update(box) if n % 25 > 3 else pygame.display.flip()"),
    ],
    ids=["a pixel", "a result", "dirty rectangles", "both presents"],
)
def test_a_game_that_depends_on_its_drawing_keeps_it(start, drawing, present):
    rig = start(game(drawing, "hidden = 0", present), sets=RESTART)
    assert there_and_back(rig, "hidden") == [(40, False), (80, False), (120, False)]
    assert "because game.py:" in rig.ok("history")["replays"]


def test_a_group_has_its_true_rectangles_after_drawing_was_skipped(start):
    header = """
        groups = pygame.sprite.Group(), pygame.sprite.LayeredUpdates()
        for place in (5, 5), (-3.5, 44.7), (62, -2), (200, 9), (-50, -50):
            sprite = pygame.sprite.Sprite(*groups)
            sprite.image = pygame.Surface((8, 8))
            sprite.rect = (pygame.FRect if hasattr(pygame, "FRect") else pygame.Rect)(*place, 3, 3)
        """.replace("\n        ", "\n")
    rig = start(
        game("screen.fill((n, 0, 0))\nfor group in groups[:2 * (n < 20)]: group.draw(screen)", header), sets=RESTART
    )
    seen = there_and_back(rig, "repr([list(group.spritedict.values()) for group in groups])")
    assert [skips for *_, skips in seen] == [True] * 3
    assert rig.ok("eval pygame.sprite.Group.draw.__module__") == "pygame.sprite"


@pytest.mark.parametrize(
    ("drawing", "present"),
    [
        ("screen.fill((n, 0, 0))", "if n % 7 == 0: pygame.display.flip()"),
        ("screen.fill((n, 0, 0))", "if n == 5: pygame.display.flip()"),
        ("pygame.display.flip()", "screen.fill((n, 0, 0))"),
        ("if n == 9: pygame.display.set_mode((80, 60))\nscreen.fill((n, 0, 0))", "pygame.display.flip()"),
    ],
    ids=["now and then", "once", "before drawing", "a new size"],
)
def test_presents_that_are_not_copied_leave_the_right_picture(start, drawing, present):
    rig = start(game(drawing, present=present), sets=RESTART)
    seen = there_and_back(rig, "repr((screen.get_at((0, 0)), screen.get_clip()))")
    assert seen
    assert seen == sorted(set(seen))  # None was run again.


def test_a_divergence_is_reported_at_its_first_frame(start, tmp_path):
    # The first batch ends with the right picture, and the second does not.
    header = "import os\nluck = int.from_bytes(os.getpid().to_bytes(4, 'little')[:3], 'big')"
    rig = start(game("screen.fill(luck if n == 33 or n > 60 else n)", header), sets=RESTART)
    rig.ok("step 150")
    assert "from frame 33 on" in rig.fails("back")
    assert rig.engine.frame == 149
    assert rig.ok("history")["replays"] == "in batches, without drawing"
    assert "from frame 33 on" in rig.fails("back")
    rig.ok("seek 32")


@pytest.mark.parametrize("ending", ["raise ValueError('lost')", "os._exit(3)", "break"])
def test_a_game_that_stops_in_a_batch_is_reported_in_that_frame(start, ending):
    header = "import os\nis_replay = os.environ.get('SECOND')"
    rig = start(game(f"screen.fill(n)\nif n == 55 and is_replay: {ending}", header), sets=RESTART)
    rig.ok("step 150")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SECOND", "1")
        assert "from frame 55 on" in rig.fails("back")


def test_a_replay_that_is_blocked_in_a_batch_rests_just_before_that_frame(start):
    rig = start(game("screen.fill(n)\nif n == 55: io.FileIO('save.txt', 'w').close()", "import io"), sets=RESTART)
    rig.ok("step 150")
    assert "cannot go through frame 55: game.py:" in rig.fails("back")
    assert rig.engine.frame == rig.ok("eval n") == 54


def test_what_the_game_asks_for_in_a_batch_belongs_to_its_frame(start, tmp_path):
    def paint(color):
        image = pygame.Surface((64, 48))
        image.fill(color)
        pygame.image.save(image, tmp_path / "tile.png")

    paint("red")
    header = (
        "tiles = []; pygame.time.set_timer(pygame.USEREVENT, 500); beep = pygame.mixer.Sound(buffer=bytes(900_000))"
    )
    drawing = (
        "if n in (10, 30): tiles.append(pygame.image.load(__file__.replace('game.py', 'tile.png')))\n"
        "if n == 15: beep.play(-1); pygame.mouse.set_visible(False)\n"
        "screen.fill(n)"
    )
    rig = start(game(drawing, header), sets=RESTART)
    rig.ok("step 20")
    paint("blue")
    rig.ok("step 130")

    def known():
        game = rig.engine.game
        return rig.ok("events"), game.window_requests, game._sounds.save().playing

    before = known()
    assert there_and_back(rig, "repr([tile.get_at((0, 0)) for tile in tiles])", frames=0)[0] == (40, True)
    assert known() == before
    assert before[2]


def test_a_typed_line_is_given_in_a_frame_of_its_own(start):
    rig = start(game("if n == 25: name = input()\nscreen.fill(n)"), sets=RESTART)
    rig.submit("step 150")
    rig.until(lambda: rig.engine.game.is_waiting_for_line)
    rig.target.enter("Ada")
    rig.until(lambda: rig.engine.frame == 150)
    assert [last for last, _ in there_and_back(rig, "name", frames=0)] == [24, 40, 80, 120]


def test_a_watch_gets_the_frames_that_it_lacks_and_then_needs_no_more(start):
    rig = start(game("screen.fill(n)"), sets=RESTART)
    rig.ok("step 150; watch n; break n == 20")
    (watch,) = rig.session.parts.debugger.watches
    watch.forget(60)
    seen = spy(rig)
    rig.ok("back")
    assert [last for last, _ in seen] == [40, 60]
    assert [watch.at(frame) for frame in range(1, 150)] == list(range(1, 150))
    seen.clear()
    rig.ok("back")
    assert len(seen) == 3
    assert rig.engine.frame == 148


def test_checkpoints_are_taken_on_the_way(start):
    rig = start(walker("pygame"), sets=["com_historyMB 0"])
    rig.ok("step 400")
    newest = look(rig)
    seen = spy(rig)
    rig.ok("set com_historyMB 512; step; back")
    between = [frame for frame in rig.ok("history")["checkpoints"] if 0 < frame < 370]
    assert between
    assert set(between) & {last for last, _ in seen}
    assert look(rig) == newest
    rig.ok(f"seek {between[0] + 1}; seek 400")
    assert look(rig) == newest


def test_cancel_stops_at_the_end_of_a_batch_with_its_true_picture(start):
    rig = start(walker("pygame"), sets=RESTART)
    rig.ok("step 80")
    at_80 = look(rig)
    rig.ok("step 70")
    seen = spy(rig)
    rig.submit("back")
    rig.until(lambda: len(seen) == 2)
    assert rig.target.status().seeking == (0, 149)
    assert rig.target.status().frame == 40
    rig.engine.control.end_seek()  # as `cancel` does, but before this batch can end
    rig.ok("pause")
    assert look(rig) == at_80
