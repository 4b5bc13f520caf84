"""Output, messages and pictures pass between the processes whole, and without waiting for an idle tick."""

import math
import os
import select
import socket
import sys

from marks import needs_posix
from support import hosted

from framescope.engine.hosted.process import system
from framescope.engine.hosted.process.base import POLL_MS

if sys.platform == "win32":
    from framescope.engine.hosted.process.windows.pipes import WindowsPipe as Pipe
else:
    from framescope.engine.hosted.process.posix.pipes import PosixPipe as Pipe

RESIZES = """
pygame.event.get()
n += 1
screen = pygame.display.set_mode(sizes[n % len(sizes)])
screen.fill((n, 0, 200))
pygame.display.flip()
clock.tick(50)
"""
SIZES = [(64, 48), (900, 700), (8, 8), (1300, 900)]


def test_text_is_whole_wherever_a_write_ends():
    pipe = Pipe()
    assert pipe.read() == ""
    text = ""
    for byte in "é\r\n日本\r50%\n\r".encode():
        os.write(pipe.write_end, bytes([byte]))
        text += pipe.read()
    assert not pipe.has_ended
    pipe.close_write_end()
    assert text + pipe.read() == "é\n日本\r50%\n\r"
    assert pipe.has_ended
    pipe.close()


def test_the_shared_picture_follows_the_game_as_it_grows_and_shrinks(start):
    rig = start(hosted(RESIZES, f"n = 0\nsizes = {SIZES}"))
    for n in range(1, 7):
        rig.ok("step")
        pixels = rig.pixels()
        assert pixels.shape[1::-1] == SIZES[n % len(SIZES)]
        assert (pixels == (n, 0, 200)).all()


def test_the_engine_asks_for_another_tick_while_its_socket_is_full(start):
    rig = start(hosted())
    wire = rig.engine.game._process.wire
    rig.ok("step")
    rig.until(lambda: rig.engine.game.poll_ms() == math.inf)  # A snapshot may still be being taken.
    wire.connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 8192)  # as on macOS
    replies = rig.submit(f"eval len('{'x' * 10**6}')")
    while not replies:
        tick = rig.engine.tick()
        assert tick.wait_ms <= POLL_MS or not wire.has_unsent
    assert replies[0].result == 10**6


def test_a_game_that_fills_a_pipe_never_waits_for_an_idle_tick(start):
    rig = start(hosted("pygame.event.get()\nprint('x' * 10**6)\npygame.display.flip()\nclock.tick(50)"))
    replies = rig.submit("step")
    while not replies:
        tick = rig.engine.tick()
        if not replies and tick.wait_ms > POLL_MS:
            assert select.select(tick.wake_on, (), (), 60)[0], "nothing would wake the event loop"
    assert "".join(rig.logged("stdout")) == "x" * 10**6


def test_the_game_cannot_find_its_channels_in_its_environment_or_its_input(start):
    rig = start(hosted(header="import os, sys"))
    added = set(rig.ok("eval sorted(os.environ)")) - set(os.environ)
    assert [name for name in added if not name.startswith(("SDL_", "PYGAME_", "PYTHON", "LC_"))] == []
    assert rig.ok("eval len(os.read(0, 100))") == 0


@needs_posix("POSIX layer, which is what macOS runs")
def test_a_game_runs_with_only_what_macos_has(start, write, monkeypatch, tmp_path):
    monkeypatch.setattr(system, "WHY_NO_FORKS", "as on macOS")
    monkeypatch.delattr(os, "memfd_create", raising=False)
    write("import select\ndel select.poll", "site/sitecustomize.py")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    rig = start(hosted(RESIZES, f"import select\nn = 0\nsizes = {SIZES}"))
    assert rig.ok("eval hasattr(select, 'poll')") is False
    assert rig.ok("step 9; back 2; eval n") == 7
    assert (rig.pixels() == (7, 0, 200)).all()
    assert not rig.engine.game._process._has_forked
