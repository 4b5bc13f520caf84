"""The draw calls, picking, views, reloading and the other tools, on a pyxel game."""

import ast
import zipfile

import numpy as np
import pytest
from PIL import Image
from toolkit_games import WITH_TOOLKITS, pyxel_game, run_bare

from framescope.engine.core.service import Service
from framescope.engine.debugger.queries import DescribeQuery
from framescope.engine.draws.capture import Captures

RED, WHITE = (0xD4, 0x18, 0x6C), (0xEE, 0xEE, 0xEE)

DRAWS = [
    ("pyxel.cls(1)", [0, 0, 64, 48]),
    ("rect(2, 3, 10, 5, 1)", [2, 3, 10, 5]),
    ("pyxel.camera(-10, 0); pyxel.circ(20, 10, 3, 8)", [27, 7, 7, 7]),
    ("pyxel.camera(); pyxel.tri(1, 20, 9, 22, 4, 30, 9)", [1, 20, 9, 11]),
    ("pyxel.text(12, 20, 'hi\\nyou', 7)", [12, 20, 12, 12]),
    ("pyxel.pal(7, 10); pyxel.blt(40, 2, 0, 0, 0, -8, 8, 0); pyxel.pal()", [40, 2, 8, 8]),
    ("pyxel.blt(44, 20, 0, 0, 0, 8, 4, 0, rotate=90, scale=2)", [44, 14, 8, 16]),
    ("pyxel.dither(0.5); pyxel.bltm(0, 36, 0, 0, 0, 16, 8, 0); pyxel.dither(1)", [0, 36, 16, 8]),
    ("sheet.rectb(0, 0, 6, 6, 11)", [0, 0, 6, 6]),
    ("pyxel.blt(30, 36, sheet, 0, 0, 6, 6, 0)", [30, 36, 6, 6]),
    ("pyxel.fill(32, 38, 12)", [31, 37, 4, 4]),
    ("pyxel.clip(0, 0, 60, 48); pyxel.screen.line(56, 40, 70, 44, 14); pyxel.clip()", [56, 40, 15, 5]),
]


@pytest.mark.parametrize("method", ["checkpoints", "snapshot"])
def test_draws_has_each_calls_line_and_pixels(start, method):
    header = "from pyxel import rect\nsheet = pyxel.Image(8, 8)\npyxel.images[0].rect(0, 0, 5, 3, 7)"
    source = pyxel_game(draw="\n".join(line for line, _ in DRAWS), header=header)
    rig = start(source, WITH_TOOLKITS, sets=[f"com_rewind {method}"])
    rows = rig.ok("step 2; draws")
    lines = source.splitlines()
    assert [(lines[row["line"] - 1].strip(), row["rect"]) for row in rows] == DRAWS
    assert rows[8]["screen_rect"] == [30, 36, 6, 6]
    assert [row["number"] for row in rig.ok("pixel 2 3")] == [1, 2]  # It counts though it changed nothing.
    assert [row["number"] for row in rig.ok("pixel 30 36")] == [1, 9, 10]
    assert [row["number"] for row in rig.ok("pixel 40 2")] == [1]  # its colour key
    (captures,) = (each for each in rig.engine.features.services[Service.tick_ended] if isinstance(each, Captures))
    painter = captures.current.painter
    assert (np.asarray(painter.surface_after(0, len(rows)))[..., :3] == rig.pixels()).all()
    rig.ok("step 2; verify")


WORLD = """import pyxel
SPEED = 2

class Thing:
    def __init__(self, x, y, u):
        self.x, self.y, self.u = x, y, u
        self.jump = 5

    def draw(self):
        pyxel.blt(self.x, self.y, 0, self.u, 0, 4, 6, 0)

class App:
    def __init__(self):
        pyxel.init(64, 48)
        pyxel.images[0].rect(0, 0, 4, 6, 8); pyxel.images[0].rect(8, 0, 4, 6, 7)
        self.hero, self.rock = Thing(500, 30, 0), Thing(520, 10, 8)
        self.ghost, self.far = Thing(505, 5, 99), Thing(0, 0, 8)
        pyxel.run(self.update, self.draw)

    def update(self):
        self.hero.x += SPEED
        if pyxel.btnp(pyxel.KEY_SPACE) or pyxel.btnp(pyxel.GAMEPAD1_BUTTON_A):
            self.hero.y -= self.hero.jump

    def draw(self):
        pyxel.cls(1)
        pyxel.camera(self.hero.x * 0.75 + 105, 3)
        for thing in (self.hero, self.rock, self.ghost, self.far):
            thing.draw()
        pyxel.camera()
        pyxel.text(0, 0, "score", 9)

App()
"""


def red_rect(rig):
    rows, columns = np.nonzero((rig.pixels() == RED).all(axis=2))
    return columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1


def test_picking_follows_pyxels_camera(start):
    rig = start(WORLD, WITH_TOOLKITS)
    rig.ok("step 4")
    x, y, *_ = red_rect(rig)
    path = rig.ok(f"pick {x + 1} {y + 1}")
    assert rig.ok(f"eval {path} is self.hero") is True
    for command in ("step 6", "key space down; step 10", "seek 2"):
        rig.ok(f"{command}; eval 0")
        assert rig.target.display().outlines.selected == pytest.approx(red_rect(rig), abs=0.01), command
    verdicts = [rig.ok(f"whyHidden self.{name}")["verdict"] for name in ("hero", "ghost", "far")]
    assert verdicts == ["visible", "colour-keyed away", "off screen"]


def test_tuning_asking_why_debugging_and_reloading(start, write):
    rig = start(WORLD, WITH_TOOLKITS)
    rig.ok("step 3; set Thing.jump 7; key space down; step 3")
    assert {"game.SPEED", "game.Thing.jump"} <= {row["name"] for row in rig.ok("tunables self.hero")}
    change = rig.ok("whoChanged self.hero.y")
    assert (change["frame"], change["line"], change["old"], change["new"]) == (4, 23, 30, 23)
    assert "space pressed" in str(change)
    rig.ok("breakAt game.py:10")
    rig.ok("step")
    assert rig.ok("eval self.u") == 0
    rig.ok("unbreak; step")
    assert "Thing.draw" in str(rig.ok("profile"))
    write(WORLD.replace("self.hero.x += SPEED", "self.hero.x = 480"))
    assert rig.ok("reload; step; eval self.hero.x") == 480
    rig.ok("verify")


def test_images_and_tilemaps_have_pictures(start):
    header = "pyxel.images[1].rect(8, 0, 8, 8, 8)\nlevel = pyxel.Tilemap(9, 9, 1); level.pset(2, 1, (1, 0))"
    rig = start(pyxel_game(header=header), WITH_TOOLKITS)

    def picture(path):
        bitmap = rig.query(DescribeQuery(path, 256)).picture
        return np.frombuffer(bitmap.rgba, np.uint8).reshape(bitmap.height, bitmap.width, 4)[..., :3]

    assert tuple(picture("pyxel.images[1]")[0, 8]) == RED
    assert picture("level").shape == (16, 24, 3)
    assert (picture("level")[8:, 16:] == RED).all()
    assert [row["path"] for row in rig.ok("objects")][-1] == "_pyxel"
    assert len(rig.ok("objects _pyxel.tilemaps")) == 8


def save_resources(write, changes):
    run_bare(
        write(f"import pyxel\npyxel.init(8, 8, headless=True)\n{changes}\npyxel.save('a.pyxres')\nprint(0)", "art.py")
    )


@pytest.mark.parametrize("method", ["checkpoints", "snapshot"])
def test_a_saved_resource_file_or_image_is_swapped_in_and_the_games_changes_stay(start, write, tmp_path, method):
    first = "pyxel.tilemaps[0].pset(0, 0, (1, 1)); pyxel.images[0].pset(0, 0, 3)"
    save_resources(write, first)
    Image.new("RGB", (2, 2), RED).save(tmp_path / "b.png")
    header = """
        pyxel.load("a.pyxres"); held = pyxel.images[0]; pyxel.tilemaps[0].pset(0, 0, (0, 0))
        pyxel.images[1].load(4, 4, "b.png"); loose = pyxel.Image.from_image("b.png")
    """
    update = """
        log[:] = [held.pget(0, 0), pyxel.images[1].pget(5, 5), loose.pget(0, 0), len(pyxel.sounds[0].notes)]
        log.extend([pyxel.tilemaps[0].pget(0, 0), pyxel.tilemaps[0].pget(1, 0), pyxel.colors[0]])
    """
    rig = start(pyxel_game(update, header=header), WITH_TOOLKITS, sets=[f"com_rewind {method}"])
    seen = lambda script: ast.literal_eval(rig.ok(f"{script}; eval repr(log)"))  # noqa: E731
    old, new = [3, 8, 8, 0, (0, 0), (0, 0), 0], [5, 7, 7, 1, (0, 0), (2, 2), 0]
    assert seen("step 3") == old
    assert "resources a.pyxres" in [row["name"] for row in rig.ok("subsystems")]
    edits = "pyxel.images[0].pset(0, 0, 5); pyxel.tilemaps[0].pset(1, 0, (2, 2)); pyxel.sounds[0].set_notes('c2')"
    save_resources(write, f"{first}; {edits}")
    Image.new("RGB", (2, 2), WHITE).save(tmp_path / "b.png")
    assert rig.ok("reload")["needs_restart"] == []
    assert seen("step 2") == new
    assert seen("seek 2") == old
    assert seen("verify; seek 5") == new
    (tmp_path / "a.pyxres").write_text("half saved")
    assert "The old version stays. a.pyxres: Failed to parse" in rig.fails("reload")
    assert seen("step") == new


def test_a_resource_file_in_the_old_format_is_swapped_in_too(start, write, tmp_path):
    def save_old(pixels):
        with zipfile.ZipFile(tmp_path / "a.pyxres", "w") as archive:
            archive.writestr("pyxel_resource/version", "1.9.0")
            archive.writestr("pyxel_resource/image0", pixels)

    save_old("34")
    header = "pyxel.load('a.pyxres', exclude_tilemaps=True); pyxel.images[0].pset(2, 0, 9)"
    update = "log[:] = [*(pyxel.images[0].pget(x, 0) for x in range(3)), pyxel.tilemaps[0].pget(0, 0)[0]]"
    rig = start(pyxel_game(update, header=header), WITH_TOOLKITS)
    assert rig.ok("step; eval log") == [3, 4, 9, 0]
    save_old("54")
    assert rig.ok("reload; step; eval log") == [5, 4, 9, 0]
    save_resources(write, "pyxel.images[0].set(0, 0, ['56']); pyxel.tilemaps[0].pset(0, 0, (1, 1))")  # as the editor
    assert rig.ok("reload")["needs_restart"] == []
    assert rig.ok("step; verify; eval log") == [5, 6, 9, 0]


def test_diagnose_finds_loads_and_sounds_in_every_frame(start, tmp_path):
    Image.new("RGB", (2, 2), RED).save(tmp_path / "b.png")
    update = """
        pyxel.Image.from_image('b.png')
        pyxel.play(0, 0)
        if pyxel.play_pos(1) is None: pyxel.play(1, 0)
        if pyxel.frame_count < 12: pyxel.play(2, 1)  # a jet
    """
    header = "for snd, tone in enumerate('sn'): pyxel.sounds[snd].set('c2c2', tone, '7', 'n', 30)"
    rig = start(pyxel_game(update, header=header), WITH_TOOLKITS)
    found = {(row["kind"], row["line"]) for row in rig.ok("step 20; diagnose")}
    assert found == {("loaded every frame", 6), ("sound started every frame", 7)}
