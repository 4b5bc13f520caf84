"""Hosted games of each kind start, their start-up is logged, and unsupported ones are refused clearly."""

import sys

import pytest
from support import GAME_PYTHON, hosted

# What the runner of Pygame Zero offers, since the tests do not depend on that package.
RUNNER = """
    import pygame
    def prepare_mod(module):
        pygame.init()
        module.screen = pygame.display.set_mode((32, 32))
    def run_mod(module):
        while True:
            pygame.event.get(); module.update(); module.draw(); pygame.display.flip()
"""
ZERO = (
    "# Run with pgzrun\nSPEED = 2\nx = 0\ndef update():\n    global x\n    x += SPEED\ndef draw(): screen.fill('red')"
)


@pytest.fixture
def library(write, tmp_path, monkeypatch):
    """Return a function that writes a module where the game will find it as an installed library."""
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site-packages"))
    return lambda name, source="": write(source, f"site-packages/{name}")


@pytest.mark.parametrize(
    "words", [["zero.py"], ["-m", "pgzero", "--python", "python", "--", "zero.py"]], ids=["script", "runner"]
)
def test_a_pygame_zero_script_opens_with_its_cvars_and_its_globals(start, write, library, tmp_path, monkeypatch, words):
    library("pgzero/__init__.py")
    library("pgzero/__main__.py")
    library("pgzero/runner.py", RUNNER)
    monkeypatch.syspath_prepend(tmp_path / "site-packages")
    write(ZERO, "zero.py")
    rig = start(words=[sys.executable if word == "python" else word for word in words], sets=["zero.SPEED 5"])
    assert rig.ok("step 3; eval x") == 15
    assert rig.pixels()[0, 0, 0] == 255


def test_a_game_with_a_draw_function_of_its_own_is_no_pygame_zero_script(start):
    assert start(hosted("draw(); clock.tick(60)", "def draw(): keys\ndef update(): pass\nkeys = 1")).do("step").ok


@pytest.mark.parametrize(("source", "missing"), [("import pygame, nosuchthing.part", "nosuchthing"), (ZERO, "pgzero")])
def test_a_missing_module_names_the_interpreter_and_the_way_to_choose_another(start, source, missing):
    error = start(source).fails("step")
    assert all(part in error for part in (f"No module named '{missing}'", GAME_PYTHON, "--python"))


@pytest.mark.parametrize(
    ("source", "advice"),
    [
        ("from ursina import *", "uses Ursina, which is not supported yet"),
        ("import turtle", "uses turtle, which is not supported yet"),
        ("import pygame\npygame.Window(vulkan=True)", "Vulkan, which is not supported yet"),
        ("import pygame\nimport direct.showbase.ShowBase", "uses Panda3D, which is not supported yet"),
        ("import pygame\n__import__('pyglet.window')", "Add --toolkit pyglet"),
    ],
)
def test_other_toolkits_are_refused_clearly(start, library, source, advice):
    for module in ("pyglet", "direct", "direct/showbase"):
        library(f"{module}/__init__.py")
    for module in ("pyglet/window", "direct/showbase/ShowBase"):
        library(f"{module}.py", "raise SystemError('it would open a window')")
    assert advice in start(source).fails("step")


def test_a_game_may_have_its_own_arcade_module_and_choose_its_own_drivers(start, write):
    write("import pygame", "arcade.py")
    assert start("import os, arcade\nos.environ['SDL_VIDEODRIVER'] = 'directx'\n" + hosted()).do("step").ok
    assert start("import arcade\nwhile True: arcade.pygame.time.wait(9)").do("step").ok


def test_the_games_own_start_up_follows_the_engines_with_its_failures(start, write):
    write("import json.tool", "helper.py")
    header = """
        import helper
        try: import nosuchthing
        except ImportError: pass
        pygame.image.save(pygame.Surface((5, 4)), "hero.png"); pygame.image.load("hero.png")
        try: pygame.mixer.Sound("art/gone.wav")
        except Exception: pass
    """
    rig = start(hosted("pygame.event.get()\nfont = pygame.font.Font(None, 9)", header))
    rows = rig.ok("step 3; subsystems")
    first_of_game = [row["name"] for row in rows].index("scene") + 1
    game_rows = {row["name"]: row for row in rows[first_of_game:]}
    assert list(game_rows) == [
        "import pygame",
        "pygame.display",
        "pygame.joystick",
        "pygame.font",
        "pygame.mixer",
        "display mode",
        "import helper",
        "import json.tool",
        "import nosuchthing",
        "image hero.png",
        "sound art/gone.wav",
        "font (the default)",
    ]
    assert [name for name, row in game_rows.items() if row["state"] == "failed"] == [
        "import nosuchthing",
        "sound art/gone.wav",
    ]
    assert game_rows["display mode"]["detail"] == "64x48"
    assert game_rows["image hero.png"]["detail"] == "5x4"
    assert game_rows["font (the default)"]["detail"] == "3 times"
    assert game_rows["import helper"]["ms"] >= game_rows["import json.tool"]["ms"] > 0
    assert rig.ok("eval isinstance(pygame.font.SysFont('none', 9), pygame.font.Font)") is True


def test_endless_loads_take_a_bounded_number_of_rows(start):
    loop = "pygame.event.get()\nfor n in range(400):\n    try: pygame.image.load(f'{n}.png')\n    except OSError: pass"
    rows = start(hosted(loop)).ok("step 2; subsystems")
    assert len(rows) < 330
    assert rows[-1]["name"] == "more loads"


def test_an_async_entry_point_runs_and_a_scripts_builtins_are_the_module(start, write):
    write("import pygame\nasync def main():\n    while True: pygame.time.wait(9)", "mine.py")
    assert start(words=["mine:main"]).do("step 3").frame == 3
    assert start(hosted(header="__builtins__.shared = 4")).ok("eval shared") == 4
