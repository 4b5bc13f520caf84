"""The same keys and clicks, through the X server, to a bare game and to a hosted one."""

import contextlib
import os
import shutil
import subprocess

import pytest
from support import GAME_PYTHON, hosted, launched, wait_until, xdotool

pytestmark = pytest.mark.skipif(not shutil.which("setxkbmap"), reason="it needs X11's setxkbmap")

GAME = hosted(
    """
    for event in pygame.event.get():
        if event.type == pygame.WINDOWFOCUSGAINED: open("focused", "w").close()
        if event.type == pygame.KEYDOWN: print(event.key, event.scancode, ascii(event.unicode), event.mod)
        if event.type == pygame.MOUSEBUTTONDOWN: print("button", event.button)
        if event.type == pygame.MOUSEWHEEL: print("wheel", event.x, event.y)
        if event.type == pygame.KEYUP and event.key == pygame.K_END: print("end")
    sys.stdout.flush()
    pygame.display.flip()
    clock.tick(60)
    """,
    "import sys",
).replace("(64, 48)", "(400, 300)")
# By keycode: the number row, Shift+7, W, the keys right of 0 and of L with and without Shift, AltGr+E, the key beside
# the left Shift, Shift+Alt, the keypad's 7 and period with Num Lock off and on, and Menu.
KEYS = "10 11 19 50+16 25 50+20 50+47 20 47 108+26 94 50+64 79 91 77 79 91 77 135"
END = 115


@contextlib.contextmanager
def layout(name):
    subprocess.run(["setxkbmap", name], check=True)
    try:
        yield
    finally:
        subprocess.run(["setxkbmap", "us"], check=True)


def play(lines):
    xdotool("mousemove", 950, 590, "mousemove", 960, 600, "key", *KEYS.split())
    xdotool(*(word for button in (1, 4, 6, 7, 8, 9) for word in ("click", button)), "key", END)
    return wait_until(lambda: "end" in lines() and lines(), "the last key")


@pytest.mark.parametrize("name", ["fr", "de"])
def test_keys_buttons_and_wheels_are_the_same_hosted_as_bare(write, tmp_path, name):
    game = write(GAME)
    output = tmp_path / "bare.txt"
    bare_only = {"SDL_VIDEODRIVER": "x11", "SDL_AUDIODRIVER": "dummy", "PYGAME_HIDE_SUPPORT_PROMPT": "1"}
    with layout(name):
        xdotool("key", "shift")  # The server takes on the layout of xdotool's keyboard at its first key.
        subprocess.run(["setxkbmap", name], check=True)
        with (
            output.open("w") as file,
            subprocess.Popen([GAME_PYTHON, game], stdout=file, env=os.environ | bare_only) as bare,
        ):
            try:
                wait_until((tmp_path / "focused").exists, "the bare game's window")
                expected = play(lambda: output.read_text().splitlines())
            finally:
                bare.kill()
        with launched(tmp_path, "play", game, "+wait 30") as process:
            assert play(process.lines) == expected
    assert {"fr": "122 26 'z' 0", "de": "55 36 '/' 1"}[name] in expected
