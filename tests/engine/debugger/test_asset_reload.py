"""Saving an image or a sound: what the game then shows, what the user is told, and what the history does."""

import os
import textwrap
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import heard, hosted, native, results, write_wave

from framescope.engine.remote.pictures import PictureSender
from framescope.engine.render.draw import Draw
from framescope.engine.render.image import Image as NativeImage
from framescope.engine.render.image import refill

RED, GREEN, BLUE, BLACK = (200, 0, 0), (0, 200, 0), (0, 0, 200), (0, 0, 0)
OFFER = "Restart and Replay"


def paint(color, name="hero.png", size=(8, 8), mode="RGB"):
    """Save a picture in COLOR, with a black corner at the top left."""
    picture = Image.new("RGB", size, color)
    picture.putpixel((0, 0), BLACK)
    Path(name).parent.mkdir(exist_ok=True)
    (picture.quantize() if mode == "P" else picture.convert(mode)).save(name)


def showing(header, each_frame=""):
    """Return a pygame game that draws `hero` at the top left, on grey."""
    loop = f"pygame.event.get()\nn += 1\n{each_frame}\nscreen.fill((9, 9, 9))\nscreen.blit(hero, (0, 0))\n"
    return hosted(loop + "pygame.display.flip()\nclock.tick(50)", "n = 0\n" + textwrap.dedent(header))


def showing_native(load="engine.image('hero.png')", at_frame=0):
    return native(
        f"""
        hero = None
        def start(self, engine): self.frame(engine)
        def frame(self, engine):
            if engine.frame == {at_frame}: self.hero = {load}
        def render(self, draw):
            if self.hero: draw.sprite(self.hero, 0, 0)
        """
    )


GAMES = {"hosted": showing("hero = pygame.image.load('hero.png').convert_alpha()"), "native": showing_native()}
LATE_LOADERS = {
    "hosted": showing("hero = pygame.Surface((1, 1))", "if n == 6: hero = pygame.image.load('hero.png').convert()"),
    "native": showing_native(at_frame=6),
}
each_kind = pytest.mark.parametrize("kind", GAMES)


def seen(rig, script="step"):
    rig.ok(script)
    return tuple(rig.pixels()[3, 3])


def notice(rig):
    return rig.target.status().notice


def pass_time_until(rig, condition):
    def advance():
        rig.now += 100
        return condition()

    rig.until(advance)


def test_the_usual_ways_to_load_an_image_show_the_new_file_with_nothing_left_to_restart(start):
    ways = {
        "plain.png": "load('plain.png')",
        "converted.bmp": "load(Path('converted.bmp').absolute()).convert()",
        "art/alpha.png": "load('./art/../art/alpha.png').convert_alpha()",
        "twice.png": "load(open('twice.png', 'rb')).convert(screen).convert_alpha()",
        "sheet.png": "load('sheet.png').convert().subsurface((1, 1, 6, 6))",
        "keyed.png": "keyed(load('keyed.png').convert(), 0)",
        "encoded.png": "keyed(load('encoded.png').convert(), pygame.RLEACCEL)",
        "palette.png": "load('palette.png')",
    }
    for name in ways:
        paint(RED, name, mode="P" if name == "palette.png" else "RGB")
    header = f"""
        from pathlib import Path
        from pygame.image import load
        def keyed(image, flags):
            image.set_colorkey("black", flags)
            return image
        images = [{", ".join(ways.values())}]
        hero = images[0]
        """
    loop = "pygame.event.get()\nscreen.fill((9, 9, 9))\n"
    loop += "screen.blits((image, (8 * index, 0)) for index, image in enumerate(images))\n"
    rig = start(hosted(loop + "pygame.display.flip()\nclock.tick(50)", header))
    rig.ok("step 2")
    for index, name in enumerate(ways):  # All the files began alike, so each must be told by where it came from.
        paint(BLUE, name, mode={"palette.png": "P", "plain.png": "RGBA"}.get(name, "RGB"))
        done = rig.ok("reload")
        assert (done["files"], done["needs_restart"]) == ([os.path.abspath(name)], [])
        assert (notice(rig).tone, notice(rig).offer) == ("good", "")
        assert "from the next frame" in notice(rig).text
        rig.ok("step")
        assert list(map(tuple, rig.pixels()[3, 3::8])) == [BLUE] * (index + 1) + [RED] * (len(ways) - index - 1)
    assert tuple(rig.pixels()[0, 40]) == tuple(rig.pixels()[0, 48]) == (9, 9, 9)
    assert rig.ok("reload")["files"] == []
    rig.ok("verify")
    assert rig.logged("warning") == []


@pytest.mark.parametrize(
    ("header", "reason"),
    [
        ("hero = pygame.transform.scale(load(), (16, 16))", "has not kept the surface"),
        ("image = load(); hero = pygame.transform.flip(image, True, False)", "has made copies"),
        ("image = load(); hero = pygame.Surface((30, 30)); hero.blit(image, (0, 0))", "has made copies"),
        ("hero = load(); hero.fill('white', (6, 6, 2, 2))", "has changed its pixels"),
        ("image = load(); hero = pygame.Surface((30, 30)); hero.fill('white'); hero.blit(image, (0, 0))", ""),
        ("image = load(); hero = pygame.image.load('sky.png'); hero.blit(image, (0, 0))", ""),
    ],
)
def test_a_copy_gets_an_offer_to_restart_which_shows_the_new_file(start, header, reason):
    paint(RED)
    paint(GREEN, "sky.png", (30, 30))
    rig = start(showing(f"def load(): return pygame.image.load('hero.png').convert()\n{header}"))
    rig.ok("step 4")
    paint(BLUE)
    assert reason in " ".join(rig.ok("reload")["needs_restart"])
    assert (notice(rig).offer, notice(rig).tone) == (OFFER, "warning" if reason else "good")
    assert seen(rig) == RED
    assert seen(rig, " ".join(notice(rig).command)) == BLUE
    assert (rig.engine.frame, rig.engine.journal.edits) == (5, {})
    assert seen(rig, "verify; seek 1") == BLUE
    assert rig.ok("reload")["files"] == []
    assert rig.logged("warning") == []


def test_what_an_unconverted_surface_or_a_mask_cannot_take_needs_a_restart(start):
    paint(RED)
    paint(RED, "shape.png", mode="RGBA")
    header = "hero = pygame.image.load('hero.png'); shape = pygame.image.load('shape.png')\n"
    rig = start(showing(header + "mask = pygame.mask.from_surface(shape)"))
    Image.new("RGBA", (8, 8), (*BLUE, 100)).save("hero.png")
    Image.new("RGBA", (8, 8), (*BLUE, 100)).save("shape.png")
    assert rig.ok("reload")["needs_restart"] == [
        "hero.png: its colour format has changed",
        "shape.png: the game has made copies of it",
    ]
    assert seen(rig) == RED


@each_kind
def test_a_new_size_needs_a_restart_and_a_half_written_file_changes_nothing(start, kind):
    paint(RED)
    rig = start(GAMES[kind])
    rig.ok("step 3")
    paint(GREEN)
    Path("hero.png").write_bytes(Path("hero.png").read_bytes()[:45])
    assert "The old version stays. hero.png:" in rig.fails("reload")
    assert seen(rig, "seek 0; seek 3") == RED
    assert rig.engine.journal.edits == {}
    Path("hero.png").unlink()
    assert rig.ok("reload")["files"] == []
    paint(BLUE, size=(9, 12))
    assert rig.ok("reload")["needs_restart"] == ["hero.png: its size has changed from 8x8 to 9x12"]
    assert seen(rig) == RED
    assert seen(rig, "reload restart") == BLUE


@each_kind
@pytest.mark.parametrize("method", ["checkpoints", "restart"])
def test_going_back_shows_each_frame_with_the_file_of_its_time(start, kind, method):
    paint(RED)
    rig = start(LATE_LOADERS[kind], sets=[f"com_rewind {method}"])
    rig.ok("step 10")
    paint(GREEN)
    assert seen(rig, "seek 2; seek 8") == RED  # It has not been reloaded yet.
    rig.ok("seek 10; reload; step 5")
    paint(BLUE)
    rig.ok("reload; step 5")
    for frame, color in [(8, RED), (18, BLUE), (13, GREEN), (2, None), (7, RED), (20, BLUE)]:
        assert seen(rig, f"seek {frame}") == color or color is None
    assert seen(rig, "verify") == BLUE
    assert rig.logged("warning") == rig.logged("error") == []
    # A save in the past reaches the load that comes later, and replaces the later reloads.
    paint((7, 7, 7))
    assert seen(rig, "seek 3; reload; seek 8") == seen(rig, "seek 20") == seen(rig, "verify") == (7, 7, 7)
    assert rig.logged("warning") == rig.logged("error") == []


def test_a_game_that_loads_a_file_again_gets_the_disks_version_and_its_replay_gets_the_same(start):
    paint(RED)
    rig = start(showing("", "hero = pygame.image.load('hero.png')"))
    rig.ok("step 3")
    paint(GREEN)
    assert seen(rig, "step 3") == GREEN
    paint(BLUE)
    assert [seen(rig, f"seek {frame}") for frame in (2, 5, 3, 4, 6)] == [RED, GREEN, RED, GREEN, GREEN]
    assert seen(rig) == BLUE
    rig.ok("verify")
    assert rig.logged("warning") == []


@each_kind
def test_verify_and_a_recording_take_a_changed_file_for_no_divergence(start, kind):
    paint(RED)
    rig = start(GAMES[kind])
    rig.ok("step 3")
    paint(GREEN)
    rig.ok("reload; step 3; saveRecording run.fsrec")
    paint(BLUE)
    assert seen(rig, "verify; seek 1") == BLUE
    assert "hero.png" in rig.logged("warning")[0]
    for color in (BLUE, RED):
        paint(color)
        results("game.py", "--replay", "run.fsrec", "+verify")


@each_kind
def test_saving_by_rename_reloads_by_itself_and_in_a_loop_from_its_start(start, kind):
    paint(RED)
    rig = start(GAMES[kind], live=True, sets=["com_hangSeconds 3600"])
    rig.ok("step 10; loop 4 10; pause; seek 7")
    paint(BLUE, "new.png")
    os.replace("new.png", "hero.png")
    pass_time_until(rig, lambda: notice(rig))
    assert notice(rig).text == "Reloaded hero.png."
    assert [seen(rig, script) for script in ("status", "seek 5", "seek 3")] == [BLUE, BLUE, RED]


def test_a_file_that_the_game_writes_is_never_reloaded(start):
    paint(RED)
    each_frame = "if n == 3: screen.fill('blue'); pygame.image.save(screen, 'hero.png')"
    rig = start(showing("hero = pygame.image.load('hero.png')", each_frame))
    assert rig.ok("step 5; reload")["files"] == []
    assert seen(rig, "verify") == RED
    assert rig.logged("warning") == []


def test_a_native_games_regions_and_search_path_images_follow_the_file(start):
    paint(RED, "base/hero.png")
    rig = start(showing_native("engine.image('hero.png').region(1, 1, 6, 6)"))
    assert seen(rig, "step 2") == RED
    paint(BLUE, "base/hero.png")
    assert seen(rig, "reload") == BLUE
    assert seen(rig, "step; seek 1") == RED


@pytest.mark.parametrize("cut", ["", ".region(1, 1, 6, 6)"])
def test_a_region_of_a_material_gets_an_offer_to_restart(start, write, cut):
    paint(RED, "base/hero.png")
    write("hero { map hero.png }", "base/materials/hero.mtr")
    rig = start(showing_native(f"engine.material('hero'){cut}"))
    assert seen(rig, "step 2") == RED
    paint(BLUE, "base/hero.png")
    assert seen(rig, "reloadDecls; step") == (RED if cut else BLUE)
    assert (notice(rig) and notice(rig).offer) == (OFFER if cut else None)
    assert seen(rig, "reload restart") == BLUE


@pytest.mark.parametrize(
    ("header", "each_frame"),
    [
        ("beep = pygame.mixer.Sound('tone.wav'); beep.set_volume(0.5)", "if n % 5 == 1: beep.play()"),
        ("beep = pygame.mixer.Sound(file='tone.wav'); beep.set_volume(0.5); beep.play(-1)", ""),
        ("music.load('tone.wav'); music.set_volume(0.5); music.play(-1)", ""),
    ],
)
def test_a_saved_sound_is_heard_at_the_volume_that_the_game_set(start, header, each_frame):
    write_wave(Path("tone.wav"), [4000] * 2000)
    setup = "hero = pygame.Surface((1, 1)); music = pygame.mixer.music\n"
    shows_busy = "; hero.fill((pygame.mixer.get_busy() * 99, 0, 0))"
    rig = start(showing(setup + header, "pass" + shows_busy + "\n" + each_frame))
    assert heard(rig, "step 10").max() == pytest.approx(2000, rel=0.2)
    write_wave(Path("tone.wav"), [-8000] * 3500)
    assert rig.ok("reload")["needs_restart"] == []
    assert notice(rig).offer == ""
    assert heard(rig, "step 15").min() == pytest.approx(-4000, rel=0.2)
    rig.ok("verify")
    assert rig.logged("warning") == []
    Path("tone.wav").write_bytes(b"RIFF")
    assert "The old version stays" in rig.fails("reload")


def test_a_sound_whose_samples_the_game_has_changed_needs_a_restart(start):
    write_wave(Path("tone.wav"), [4000] * 2000)
    rig = start(hosted(header="beep = pygame.mixer.Sound('tone.wav'); pygame.sndarray.samples(beep)[:9] = 0"))
    write_wave(Path("tone.wav"), [8000] * 2000)
    assert rig.ok("reload")["needs_restart"] == ["tone.wav: the game has changed its samples since loading it"]


@each_kind
@pytest.mark.parametrize("file", ["game.py", "helper.py"])
def test_saving_the_fix_for_an_error_at_import_starts_the_game_again(start, write, kind, file):
    paint(RED)
    sources = {"game.py": "import helper\n" + GAMES[kind], "helper.py": "SPEED = 1\n"}
    write(sources["helper.py"], "helper.py")
    write(sources["game.py"])
    write(sources[file] + "\ndef (:", file)
    rig = start(words=["game.py"], live=True, sets=["com_hangSeconds 3600"])
    assert "SyntaxError" in rig.engine.boot.failure
    write("1 / 0\n" + sources[file], file)
    pass_time_until(rig, lambda: "ZeroDivisionError" in rig.engine.boot.failure)
    run = rig.engine.run
    for _ in range(10):  # It waits for another save.
        rig.tick_at(rig.now + 500)
    assert rig.engine.run == run
    write(sources[file], file)
    pass_time_until(rig, lambda: not (rig.engine.boot.failure or rig.engine.boot.busy))
    assert seen(rig) == RED


@each_kind
def test_saving_a_module_or_an_image_that_the_start_lacked_starts_the_game_again(start, write, kind):
    rig = start("import helper\n" + GAMES[kind], live=True, sets=["com_hangSeconds 3600"])
    rig.tick_at(1e6)
    write("", "helper.py")
    pass_time_until(rig, lambda: "hero.png" in rig.engine.boot.failure)
    paint(RED)
    pass_time_until(rig, lambda: not (rig.engine.boot.failure or rig.engine.boot.busy))
    assert seen(rig) == RED


def test_an_attached_inspector_is_sent_a_refilled_image_again():
    image = NativeImage(np.full((2, 2, 3), 10))
    sender = PictureSender()

    def textures_sent():
        draw = Draw()
        draw.sprite(image, 0, 0)
        return [texture.rgba[0] for texture in sender._drawing(draw._list, (4, 4)).new_textures]

    assert (textures_sent(), textures_sent()) == ([10], [])
    refill(image, NativeImage(np.full((2, 2, 3), 20)))
    assert textures_sent() == [20]
