"""Starts games that need OpenGL's libraries, arcade, pyglet or pyxel, which `dev.py test` installs for them."""

import ast
import os
import subprocess
import textwrap

from marks import IS_WINDOWS, IS_WINE
from support import ROOT

_FOLDER = ROOT / ".venv" / ("windows-toolkits" if IS_WINE else "games/toolkits")
TOOLKITS_PYTHON = os.fspath(_FOLDER / ("Scripts/python.exe" if IS_WINDOWS else "bin/python"))
WITH_TOOLKITS = ("--python", TOOLKITS_PYTHON)  # for `start(source, WITH_TOOLKITS)`


def opengl_game(loop, header="", flags=""):
    """Return the source of a 64x48 pygame game with an OpenGL window, which runs LOOP for ever and counts in `n`."""
    return (
        "import pygame\npygame.init()\n"
        + f"screen = pygame.display.set_mode((64, 48), pygame.OPENGL | pygame.DOUBLEBUF {flags})\n"
        + "clock = pygame.time.Clock()\nn = 0\n"
        + textwrap.dedent(header)
        + "\nwhile True:\n    events = pygame.event.get()\n    n += 1\n"
        + textwrap.indent(textwrap.dedent(loop), "    ")
        + "\n    pygame.display.flip()\n    clock.tick(50)\n"
    )


def pyglet_game(body="", window="64, 48", header=""):
    """Return the source of a pyglet game that runs BODY, and then its loop. `listen` lists events in `seen`."""
    return (
        "import pyglet\n"
        + textwrap.dedent(header)
        + f"\nwindow = pyglet.window.Window({window})\nseen = []\n"
        + "def listen(*names):\n"
        + "    for name in names:\n"
        + "        window.push_handlers(**{name: lambda *given, name=name: seen.append([name[3:], *given])})\n"
        + textwrap.dedent(body)
        + "\npyglet.app.run()\n"
    )


def arcade_game(body="", window="", header=""):
    """Return the source of a 64x48 arcade game, which has BODY in the class of its window, `game`."""
    return (
        "import arcade\n"
        + textwrap.dedent(header)
        + "\nclass Game(arcade.Window):\n    def setup(self):\n        pass\n"
        + textwrap.indent(textwrap.dedent(body), "    ")
        + f"\ngame = Game(64, 48, {window})\ngame.setup()\narcade.run()\n"
    )


def pyxel_game(update="pass", draw="pyxel.cls(1)", header="", options=""):
    """Return the source of a 64x48 pyxel game whose callbacks have these bodies. It has a list named `log`."""
    bodies = (textwrap.indent(textwrap.dedent(body).strip("\n"), "    ") for body in (update, draw))
    return (
        f"import os, time, pyxel\npyxel.init(64, 48{', ' * bool(options)}{options})\nlog = []\n"
        + textwrap.dedent(header)
        + "\ndef update():\n{}\ndef draw():\n{}\npyxel.run(update, draw)\n".format(*bodies)
    )


def run_bare(file):
    """Run a game with no Framescope and no sound device, and return the Python value that it prints last."""
    environment = {**os.environ, "SDL_AUDIODRIVER": "none"}
    done = subprocess.run([TOOLKITS_PYTHON, file], capture_output=True, text=True, env=environment, check=False)
    assert done.returncode == 0, done.stderr
    return ast.literal_eval(done.stdout.splitlines()[-1])


def pictures(rig, *scripts):
    """Run each of SCRIPTS, and return the bytes of the game's picture after each."""
    return [(rig.ok(script), rig.pixels().tobytes())[1] for script in scripts]
