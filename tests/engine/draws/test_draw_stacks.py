"""Each draw call has the stack that led to it."""

import os

from support import hosted, native
from timed_games import each_kind

HUD = """
def score(paint): paint(1)
def lives(paint): paint(2)
def nested(paint, depth): nested(paint, depth - 1) if depth else paint(3)
"""
BODY = "hud.score(paint)\nhud.lives(paint)\nhud.nested(paint, 80)\n"
GAMES = {
    "native": native(
        "def render(self, draw):\n    def paint(x): draw.rect(x, 0, 1, 1, 'red')\n    " + BODY.replace("\n", "\n    "),
        "import hud",
    ),
    "pygame": hosted(
        f"pygame.event.get()\n{BODY}pygame.display.flip()", "import hud\ndef paint(x): screen.fill('red', (x, 0, 1, 1))"
    ),
}


def sites(row):
    return [(os.path.basename(entry["file"]), entry["line"]) for entry in row["stack"]]


def line_of(source, text):
    return next(number for number, line in enumerate(source.splitlines(), 1) if text in line)


@each_kind
def test_calls_from_one_helper_are_told_apart_by_their_stacks(start, write, kind):
    write(HUD, "hud.py")
    source = GAMES[kind]
    rig = start(source)
    reply = rig.do("step 2; draws")
    score, lives, nested = reply.result
    helper = "game.py", line_of(source, "def paint")
    assert sites(score) == [("game.py", line_of(source, "hud.score")), ("hud.py", 2), helper]
    assert sites(lives) == [("game.py", line_of(source, "hud.lives")), ("hud.py", 3), helper]
    assert lives["stack"][1]["function"] == "lives"
    assert score["line"] == lives["line"] == helper[1]
    assert sites(nested) == [("hud.py", 4)] * 49 + [helper]
    assert f"game.py:{helper[1]} < hud.py:3 < game.py:" in reply.text
    assert rig.ok("pixel 2 0")[-1]["stack"] == lives["stack"]


def test_a_loop_that_outlives_a_reload_has_the_lines_of_the_new_source(start, write):
    write(HUD, "hud.py")
    source = GAMES["pygame"]
    rig = start(source)
    rig.ok("step 2")
    write("# Two\n# more\n" + source)
    score = rig.ok("reload; step 2; draws")[0]
    assert sites(score)[0] == ("game.py", line_of(source, "hud.score") + 2)
    assert score["line"] == line_of(source, "def paint") + 2
