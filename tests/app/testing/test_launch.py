"""`framescope.app.testing.launch`, as a game's own tests use it."""

import os
import shlex
import sys
from pathlib import Path

import psutil
import pytest
from other_python import with_game_python
from PIL import Image
from support import have_ended, hosted, native, results, run, wait_until

from framescope.app.testing import launch
from framescope.engine.history.recording.reader import read_recording
from framescope.engine.systems.storage.stored_files import game_folder

HEADER = """
import random, sys
SPEED = 2
print("loading")
name = sys.stdin.readline().strip()
order = list({"north", "south", "east", "west", "up", "down"})
rolls, clicks = [], []
x = 0
"""
NATIVE = native(
    """
    def frame(self, engine):
        global x
        x += SPEED * engine.input.held("right")
        rolls.append(random.random())
        if engine.input.held("mouse1"):
            clicks.append(engine.input.mouse)
        assert not engine.input.held("k"), "killed"
    def render(self, draw):
        draw.rect(x, 0, 4, 4, "white")
    """,
    HEADER,
)
HOSTED = hosted(
    """
    clicks += [event.pos for event in pygame.event.get() if event.type == pygame.MOUSEBUTTONDOWN]
    x += SPEED * pygame.key.get_pressed()[pygame.K_RIGHT]
    rolls.append(random.random())
    assert not pygame.key.get_pressed()[pygame.K_k], "killed"
    screen.fill("black")
    screen.fill("white", (x, 0, 4, 4))
    pygame.display.flip()
    clock.tick(50)
    """,
    HEADER,
)
KINDS = pytest.mark.parametrize("source", [NATIVE, HOSTED], ids=["native", "pygame"])


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def saved(name):
    (path,) = Path("framescope-failures").glob(f"*/{name}")
    return path.absolute()


@KINDS
def test_launches_repeat_exactly_apart_from_the_users_settings(source, start, write, home, capfd):
    rig = start(source.replace("sys.stdin.readline()", "''"), home=home, live=True)
    rig.ok("set SPEED 50; bind right _jump")
    start(native(), words=["--cwd", "."]).session.close()  # The first one stores its settings as it closes.
    words = with_game_python([write(source), "--seed", 7])
    stored = files_in(home)
    assert any(b"50" in contents for contents in stored.values())
    environment, folder = dict(os.environ), Path.cwd()

    def play(game):
        game.press("right", frames=3)
        game.step(2)
        game.hold("right")
        game.click(5, 6)
        game.release("right")
        game.step()
        return game.frame, game.value("x, clicks, name"), game.value("rolls, order"), game.do("hash")

    with launch(*words, stdin="Ada\n") as first, launch(*words, stdin="Ada\n") as second:
        assert (first.frame, first.state, first.output) == (0, "paused", ["loading"])
        played = play(first)
        assert played[:2] == (7, [8, [[5, 6]], "Ada"])
        first.do("set SPEED 9")
        assert play(second) == played
        second.seek(2)
        assert (second.do("eval x"), second.do("get", "SPEED")) == (4, 2)
        with pytest.raises(AssertionError, match="seek 99: there is no frame 99"):
            second.do("seek 99")
        with pytest.raises(AssertionError, match="rihgt"):
            first.hold("right", "rihgt")
        first.step()
        assert first.value("x") == 8
        ids = [game.value("__import__('os').getpid()") for game in (first, second)]
        processes = list(map(psutil.Process, ids))
    wait_until(lambda: have_ended(processes), "the games to end")
    assert files_in(home) == stored
    assert (dict(os.environ), Path.cwd()) == (environment, folder)
    assert not Path("framescope-failures").exists()
    assert capfd.readouterr() == ("", "")


@KINDS
def test_a_failure_names_the_frame_and_leaves_a_picture_and_a_recording(source, write):
    words = with_game_python([write(source), "+set SPEED 5", "+step 2"])

    def crash():
        with launch(*words) as game:
            game.press("right", frames=2)
            game.press("k")

    with pytest.raises(AssertionError, match="killed") as failure:
        crash()

    (note,) = failure.value.__notes__
    assert "game was at frame 4 (crashed)" in note
    assert "Traceback" in note
    assert "[0] loading" in note
    assert str(saved("picture.png")) in note
    assert Image.open(saved("picture.png")).getbbox() == (10, 0, 14, 4)
    command = next(line for line in note.splitlines() if "To see it" in line).partition(": framescope ")[2]
    shown = [word.strip('"') for word in shlex.split(command, posix=sys.platform != "win32")]
    assert results(*shown, "+seek 4", "+eval x")[1] == 10


def test_a_picture_is_compared_with_a_stored_one(write, monkeypatch):
    with launch(write(NATIVE)) as game:
        game.step()
        with pytest.raises(AssertionError, match="there was no stored picture"):
            game.assert_picture("pictures/start.png")
        game.assert_picture("pictures/start.png")
        game.press("right")
        game.assert_picture("pictures/start.png", pixels=16)
        assert not Path("framescope-failures").exists()
        with pytest.raises(AssertionError, match="in 16 pixels") as failure:
            game.assert_picture("pictures/start.png")
        assert str(saved("diff.png")) in str(failure.value)
        monkeypatch.setenv("FRAMESCOPE_UPDATE_PICTURES", "1")
        game.assert_picture("pictures/start.png")
    assert Image.open("pictures/start.png").getbbox() == (2, 0, 6, 4)


def test_a_game_that_cannot_start_or_dies_fails_only_its_test(write):
    for words, error in [
        (["missing.py"], "cannot find the game"),
        ([write(NATIVE), "--replay", "missing.fsrec"], "cannot read"),
        ([write(NATIVE), "+set SPEED fast"], r"\+set SPEED fast: .*'fast'"),
        ([write(native(header="1 / 0"), "broken.py")], "did not start: ZeroDivisionError"),
    ]:
        with pytest.raises(AssertionError, match=error), launch(*words):
            pytest.fail("it has started")

    def die():
        with launch(write(NATIVE, "dying.py")) as game:
            game.step(3)
            game.do("eval __import__('os')._exit(3)")

    with pytest.raises(AssertionError, match="the game is gone") as failure:
        die()
    recording = failure.value.__notes__[0].partition("Recording: ")[2].splitlines()[0]
    assert len(read_recording(Path(recording))) == 3


def test_a_command_waits_for_the_binds_that_the_one_before_set_off(write):
    with launch(*with_game_python([write(HOSTED)])) as game:
        game.do('bind g "restart; restart"')
        game.hold("g")
        game.press("right")  # The second restart would drop a key that came during the first.
        assert (game.frame, game.value("x")) == (1, 2)


def test_a_saved_test_of_a_crash_fails_until_that_is_fixed_and_brings_its_saves(start, write, home):
    source = hosted(
        """
        pygame.event.get()
        frames += 1
        if frames == 2:
            with open("save", "wb") as file:
                pickle.dump(best + 1, file)
        ratio = 1 / (5 - frames)
        screen.fill((frames, 0, 0))
        pygame.display.flip()
        clock.tick(50)
        """,
        "import pickle\nframes = 0\nwith open('save', 'rb') as file:\n    best = pickle.load(file)",
    )
    Path("save").write_bytes(b"\x80\x04K\x07.")
    rig = start(source)
    rig.fails("watch best; watch frames; step 9")
    test = Path(rig.ok("saveTest test_crash.py"))
    assert "only on the machine that made it" in " ".join(test.read_text("utf-8").replace("#", "").split())
    assert list(game_folder(home, rig.session._settings.spec).glob("recordings/files/*"))
    names = {"__file__": str(test)}
    exec(test.read_text("utf-8"), names)

    with pytest.raises(AssertionError, match=r"step: .*ZeroDivisionError"):
        names["test_crash"]()
    write(source.replace("(5 - frames)", "frames").replace("(frames, 0, 0)", "(0, frames, 0)"))
    names["test_crash"]()
    assert Path("save").read_bytes() == b"\x80\x04K\x08."


def test_pytest_reports_on_a_fixtures_game_too(write):
    write(NATIVE)
    write(
        """
        import pytest
        from framescope.app.testing import launch

        @pytest.fixture(scope="module")
        def game():
            with launch("game.py") as game:
                yield game

        def test_skipped(game):
            pytest.skip()

        def test_moves(game):
            game.press("right", frames=3)
            assert game.value("x") == 7
        """,
        "test_game.py",
    )
    plugin = ["-p", "framescope.app.pytest_plugin"]

    done = run("-P", "-m", "pytest", *plugin, program=sys.executable, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")

    assert "1 failed, 1 skipped" in done.stdout
    assert "assert 6 == 7" in done.stdout
    assert "game was at frame 3 (paused)" in done.stdout
    assert saved("recording.fsrec").parent.name.startswith("test_moves-")
