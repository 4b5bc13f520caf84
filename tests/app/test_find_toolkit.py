import pytest
from toolkit_games import WITH_TOOLKITS

from framescope.app.arguments import parse_arguments
from framescope.app.locate import locate


def kind_of(*words):
    return locate(parse_arguments([str(word) for word in words])).kind


@pytest.mark.parametrize(
    ("files", "kind"),
    [
        ({"game.py": "import arcade"}, "arcade"),
        ({"game.py": "import pyglet, arcade.gui\nclass Game(arcade.Window): pass"}, "arcade"),
        ({"game.py": "from pyglet import app"}, "pyglet"),
        ({"game.py": "import moderngl_window"}, "pyglet"),
        ({"game.py": "import pyxel\nnot yet valid in our Python"}, "pyxel"),
        ({"game.py": "from src.main import go", "src/main.py": "from . import b", "src/b.py": "import pyxel"}, "pyxel"),
        ({"game.py": "import pygame, view", "view.py": "import pyglet.window"}, "pyglet"),
        ({"game.py": "import pyglet, view", "view.py": "import pygame\npygame.display.set_mode()"}, "pygame"),
        ({"game.py": "import arcade", "arcade.py": "import pygame"}, "pygame"),
        ({"game.py": "'''\nimport arcade\n'''\nimport pygame"}, "pygame"),
        ({"game.py": "from turtle import speed\nimport pygame"}, "pygame"),
        ({"game.py": "from turtle import speed\nfrom found_by_sys_path import App"}, "pygame"),
        ({"game.py": "import pygame\nfrom pyglet.math import Vec2\napp = window = 0"}, "pygame"),
        ({"game.py": "import a", "a.py": "import game\nfrom ............. import b"}, "pygame"),
    ],
)
def test_the_toolkit_is_found_by_following_imports(write, files, kind):
    for name, source in files.items():
        write(source, name)
    assert kind_of("game.py") == kind_of("-m", "game") == kind
    assert not locate(parse_arguments(["game.py"])).unsupported_toolkit


def test_a_module_that_only_the_games_interpreter_has_is_read_there():
    assert kind_of("-m", "arcade.examples.sprite_collect_coins", *WITH_TOOLKITS) == "arcade"
    assert kind_of("-m", "pymunk.examples.box2d_vertical_stack", *WITH_TOOLKITS) == "pyglet"
    assert kind_of("-m", "pymunk.examples.bouncing_balls", *WITH_TOOLKITS) == "pygame"
    assert kind_of("-m", "no_such_module", *WITH_TOOLKITS) == "pygame"


def test_the_option_overrules_the_imports(write):
    spec = locate(parse_arguments([str(write("import pygame")), "--toolkit", "pyxel"]))
    assert spec.kind == kind_of(*spec.command_line()) == "pyxel"
