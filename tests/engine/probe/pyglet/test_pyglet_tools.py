"""Framescope's tools on pyglet and arcade games: tuning, asking why, stopping at a line, reloading and recordings."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import ROOT, heard, write_wave
from toolkit_games import TOOLKITS_PYTHON, WITH_TOOLKITS, arcade_game, pyglet_game

from framescope.engine.history.recording.reader import read_recording
from framescope.engine.systems.sound.mixer import RATE

RED, GREEN, BLUE = [200, 0, 0], [0, 200, 0], [0, 0, 200]

# Only arcade holds its window and its view.
WALKER = """\
import arcade
from pyglet.math import Vec2

SKY = arcade.types.Color(0, 0, 200)
WIND = Vec2(0, 0)

class Play(arcade.View):
    def __init__(self):
        super().__init__()
        self.jump = 3
        self.push = 0
        self.hero = arcade.SpriteSolidColor(4, 4, 10, 10)

    def on_key_press(self, key, modifiers):
        if key == arcade.key.RIGHT:
            self.push = 2  # pushed
        if key == arcade.key.X:
            raise ValueError("no such move")

    def on_update(self, dt):
        self.hero.center_x += self.push + WIND.x  # walked
        if self.window.keyboard[arcade.key.UP]:
            self.hero.center_y += self.jump  # jumped

    def on_draw(self):
        self.clear(SKY)
        arcade.draw_sprite(self.hero)

arcade.Window(64, 48).run(Play())
"""
VIEW = "window._current_view"


def line_of(mark):
    return next(number for number, line in enumerate(WALKER.splitlines(), 1) if line.endswith(f"# {mark}"))


def test_an_arcade_game_is_tuned_asked_why_and_stopped_at_a_line(start):
    rig = start(WALKER, WITH_TOOLKITS)
    rig.ok("step 2; key right down; step 2; key up down; step 2")

    def input_behind(path):
        change = rig.ok(f"whoChanged {VIEW}.{path}")
        found = [(clue["value"], clue["frame"]) for clue in change["clues"] if clue["role"] == "input"]
        return change["line"], change["new"], found

    assert input_behind("push") == (line_of("pushed"), 2, [("right pressed", 3)])
    assert input_behind("hero.center_y") == (line_of("jumped"), 16, [("up pressed", 5)])
    rig.ok("set jump 5; set WIND 1 0; set SKY 200 0 0 255; step")
    assert rig.ok(f"eval list({VIEW}.hero.position)") == [21, 21]
    assert rig.pixels()[0, 0].tolist() == RED
    assert rig.ok("eval [type(WIND).__name__, SKY.r]") == ["Vec2", 200]
    rig.ok(f"breakAt game.py:{line_of('pushed') - 1}; key x down; step")
    assert rig.ok("eval [key, self.jump]") == [120, 5]
    assert [row["function"] for row in rig.ok("where")] == ["<module>", "on_key_press"]
    assert "ValueError: no such move" in rig.fails("unbreak; step")
    assert rig.ok("seek 4; eval window.current_view.hero.center_x") == 14


def test_the_digest_has_the_sprites_and_is_the_same_wherever_the_game_draws(start):
    def digest(mode, source=WALKER):
        rig = start(source, WITH_TOOLKITS, sets=[f"r_gameGL {mode}"])
        rig.ok("step 2")
        answers = []
        rig.engine.game.ask({"kind": "digest"}, answers.append)
        rig.until(lambda: answers)
        return answers[0]["value"]["value"]

    assert digest("auto") == digest("window") != digest("window", WALKER.replace("10, 10", "10, 11"))


def test_a_set_of_sprites_texts_or_bodies_has_the_same_order_in_each_run(start):
    header = """
        import os, pyglet, pymunk
        padding = [bytes(size) for size in os.times()[4].hex().encode() * (os.getpid() % 50)]
        sprites = {arcade.Sprite(center_x=x) for x in range(40)}
    """
    body = """
        def setup(self):
            self.sets = []
            for make in (lambda: arcade.Text("", 0, 0), pyglet.text.Label, pyglet.media.Player, pymunk.Body):
                made = [make() for _ in range(8)]
                self.sets.append([made.index(each) for each in set(made)])
    """
    rig = start(arcade_game(body, header=header), WITH_TOOLKITS)
    assert rig.ok("eval [sprite.center_x for sprite in sprites]") == list(range(40))
    orders = rig.ok("eval game.sets")
    assert start(arcade_game(body, header=header), WITH_TOOLKITS).ok("eval game.sets") == orders


def test_a_reload_reaches_the_handlers_and_the_scheduled_functions_that_pyglet_holds(start, write):
    body = """
        def update(dt): seen.append("old update")
        pyglet.clock.schedule_interval(update, 1 / 60)
        @window.event
        def on_key_press(symbol, modifiers): seen.append("old key")
    """
    rig = start(pyglet_game(body), WITH_TOOLKITS)
    rig.ok("step 2")
    write(pyglet_game(body.replace("old", "new")))
    assert rig.ok("reload; key a down; step; eval seen") == ["old update", "old update", "new key", "new update"]


def test_a_handler_that_is_added_to_a_view_by_a_reload_is_called(start, write):
    rig = start(WALKER, WITH_TOOLKITS)
    rig.ok("step 2")
    handler = "    def on_key_release(self, key, modifiers):\n        self.push = 7\n\n"
    write(WALKER.replace("    def on_update", handler + "    def on_update"))
    assert rig.ok(f"reload; key a down; key a up; step; eval {VIEW}.push") == 7


def paint(name, color, size=(8, 8)):
    picture = Image.new("RGB", size, tuple(color))
    picture.putpixel((0, 0), (9, 9, 9))
    picture.save(name)


PYGLET_PICTURES = pyglet_game("""
    sheet = pyglet.image.load("hero.png")
    images = sheet, sheet.get_region(0, 0, 4, 4), pyglet.resource.image("hero.png")
    sprites = [pyglet.sprite.Sprite(image, 10 * index, 0) for index, image in enumerate(images)]
    tone = pyglet.media.load("tone.wav", streaming=False)
    @window.event
    def on_draw():
        window.clear()
        for sprite in sprites: sprite.draw()
""")
ARCADE_PICTURES = arcade_game("""
    def setup(self):
        global tone
        tone = arcade.load_sound("tone.wav")
        self.sprites = arcade.SpriteList()
        cell = arcade.load_spritesheet("hero.png").get_texture(arcade.LBWH(0, 4, 4, 4))
        for index, image in enumerate(("hero.png", cell, arcade.load_texture("hero.png").flip_left_right())):
            self.sprites.append(arcade.Sprite(image, 1, 10 * index + 2, 2))
    def on_draw(self):
        self.clear()
        self.sprites.draw()
""")


@pytest.mark.parametrize("source", [PYGLET_PICTURES, ARCADE_PICTURES], ids=["pyglet", "arcade"])
def test_a_saved_image_or_sound_is_swapped_in_and_earlier_frames_keep_the_old_one(start, source):
    paint("hero.png", RED)
    write_wave("tone.wav", np.full(RATE // 10, 8000))
    rig = start(source, WITH_TOOLKITS)

    def colors(script):
        rig.ok(script)
        return [rig.pixels()[46, x].tolist() for x in (2, 12, 22)]

    assert colors("step 2") == [RED] * 3
    paint("hero.png", GREEN)
    write_wave("tone.wav", np.full(RATE // 10, 4000))
    assert colors("reload; step") == [GREEN] * 3
    assert "Restart" not in " ".join(line.text for line in rig.lines)
    assert colors("verify; seek 1") == [RED] * 3
    assert colors("seek 3") == [GREEN] * 3
    assert heard(rig, "eval tone.play() and None; step 10").max() == 4000
    paint("hero.png", BLUE, (9, 9))
    assert colors("reload; step") == [GREEN] * 3
    assert "its size has changed from 8x8 to 9x9" in " ".join(line.text for line in rig.lines)


def test_diagnose_sees_arcades_loads_sounds_and_lists(start):
    paint("hero.png", RED)
    write_wave("tone.wav", np.full(RATE // 2, 8000))
    body = """
        def setup(self):
            self.tone, self.shots = arcade.load_sound("tone.wav"), arcade.SpriteList()
        def on_update(self, dt):
            texture = arcade.load_texture("hero.png")
            arcade.play_sound(self.tone)
            self.shots.append(arcade.Sprite(texture))
    """
    source = arcade_game(body)
    found = start(source, WITH_TOOLKITS).ok("step 130; diagnose")
    lines = {problem["kind"]: source.splitlines()[problem["line"] - 1].strip()[:18] for problem in found}
    assert lines == {
        "loaded every frame": "texture = arcade.l",
        "sound started every frame": "arcade.play_sound(",
        "endless growth": "self.shots.append(",
    }


def test_one_of_arcades_own_examples_is_the_game_and_arcade_is_not(start):
    rig = start(words=[*WITH_TOOLKITS, "-m", "arcade.examples.bouncing_rectangle"])
    rig.ok("step")
    files = {Path(row["file"]).name for row in rig.ok("listCvars") if row.get("file")}
    assert files == {"bouncing_rectangle.py"}


def test_a_copy_of_pyglet_beside_the_game_is_hosted_and_is_none_of_the_games_code(start, tmp_path):
    shutil.copytree(next(Path(TOOLKITS_PYTHON).parents[1].glob("**/site-packages/pyglet")), "pyglet")
    rig = start(pyglet_game("SPEED = 3"), WITH_TOOLKITS)
    assert Path(rig.ok("step; eval pyglet.__file__")).parents[1] == tmp_path
    assert {Path(row["file"]).name for row in rig.ok("listCvars") if row.get("file")} == {"game.py"}


@pytest.mark.parametrize(("name", "version"), [("pyglet", "1.5.27"), ("pyglet", "3.0.dev1"), ("arcade", "2.6.17")])
def test_an_unsupported_version_is_named(start, write, monkeypatch, tmp_path, name, version):
    write(f"version = {version!r}" if name == "pyglet" else "import pyglet", f"old/{name}/__init__.py")
    write(f"Name: {name}\nVersion: {version}\n", f"old/{name}-{version}.dist-info/METADATA")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "old"))
    rig = start(f"import {name}\nwindow = {name}.window.Window()", WITH_TOOLKITS)
    error = rig.fails("step")
    assert f"uses {name} {version}, and Framescope hosts only {name}" in error + " ".join(rig.logged("error"))


def test_the_games_interpreter_needs_no_pygame(start):
    rig = start(pyglet_game(header="import sys"), WITH_TOOLKITS)
    assert rig.ok("step 2; eval 'pygame' in sys.modules") is False


def test_the_stored_recording_of_a_pyglet_game_opens(start):
    folder = ROOT / "tests" / "stored" / "v4" / "recordings"
    recording = read_recording(folder / "pyglet.fsrec")
    rig = start((folder / "walker_pyglet.py").read_text(), WITH_TOOLKITS, recording=recording)
    # Under the driver that it names, the seek checks its pictures too.
    assert rig.ok(f"seek {recording.newest}; eval x") == pytest.approx(3 * 16.667)
