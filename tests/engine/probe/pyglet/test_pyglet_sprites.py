"""arcade's and pyglet's sprites: their draws, their verdicts, their views, and picking them with y pointing up."""

import numpy as np
import pytest
from drawn_games import rebuilt_picture
from marks import needs_linux
from toolkit_games import WITH_TOOLKITS, arcade_game, pyglet_game

from framescope.engine.debugger.queries import DescribeQuery

RED = [255, 0, 0]
ARCADE_HEADER = """
from PIL import Image
def block(x, y, color=(0, 255, 0), side=6): return arcade.SpriteSolidColor(side, side, x, y, color)
def picture(*pixels): return arcade.Texture(Image.frombytes("RGBA", (2, 1), bytes(pixels)))
def listed(*sprites, **options):
    made = arcade.SpriteList(**options); made.extend(sprites); return made
SPEED = 2
"""
ARCADE_VERDICTS = """
    def setup(self):
        self.seen, self.under, self.beneath, self.veiled = block(8, 8), block(20, 8), block(32, 8), block(44, 8)
        self.far, self.hidden, self.clear, self.tiny = block(500, 8), block(8, 20), block(20, 20), block(32, 20)
        self.hidden.visible, self.clear.alpha, self.tiny.scale = False, 0, 0
        self.blank = arcade.Sprite(picture(*[0] * 8), 4, 44, 20)
        self.loose, self.unlisted, self.shelved, self.alone = block(8, 32), block(8, 32), block(8, 32), block(20, 32)
        self.spare, self.shelf = listed(self.unlisted), listed(self.shelved, visible=False)
        self.inserted = block(32, 32)
        self.sprites = listed(self.seen, self.under, self.beneath, self.veiled, block(20, 8), self.far, self.hidden)
        self.sprites.extend([self.clear, self.tiny, self.blank])
        self.lids = listed(block(32, 8, (9, 9, 9), 10), block(44, 8, (255, 255, 255, 200), 10))
        self.text = arcade.Text("Hi", 44, 30)
        self.count = 0
    def on_update(self, dt):
        self.count += 1
        if self.count == 3: self.sprites.insert(0, self.inserted)
    def on_draw(self):
        arcade.Window.clear(self); self.shelf.draw()
        self.sprites.draw()
        self.lids.draw(); arcade.draw_sprite(self.alone); self.text.draw()
"""
PLATFORMER = """
    def setup(self):
        self.gui_camera, self.camera = arcade.Camera2D(), arcade.Camera2D()
        self.player, self.badge = block(20, 10, (255, 0, 0)), block(58, 42, (0, 0, 255))
        self.scene = arcade.Scene()
        self.scene.add_sprite_list("Walls", sprite_list=listed(*(block(x, 4) for x in range(3, 300, 6))))
        self.scene.add_sprite("Player", self.player)
        self.hud = listed(self.badge)
        self.zone, self.tint = arcade.LBWH(1, 2, 3, 4), arcade.color.RED
        self.text = arcade.Text("Hi", 0, 40, font_size=4)
        self.flag = picture(255, 0, 0, 255, 0, 0, 255, 255).flip_left_right()
        self.count = 0
    def on_update(self, dt):
        self.count += 1
        self.player.center_x += SPEED
        if self.count > 4: self.camera.position = self.player.center_x + 4, 14
        if self.count == 12: self.camera.zoom = 2
    def on_draw(self):
        self.clear(); self.camera.use(); self.scene.draw()
        self.gui_camera.use(); self.hud.draw(); self.text.draw()
"""
PYGLET = """
    from pyglet import shapes
    from pyglet.math import Mat4, Vec2, Vec3
    image = pyglet.image.ImageData(1, 2, "RGBA", bytes([255, 0, 0, 255, 0, 0, 255, 255]))
    atlas = pyglet.image.atlas.TextureAtlas(16, 16)
    atlas.add(pyglet.image.ImageData(3, 3, "RGB", bytes(27)))
    region = atlas.add(image)
    red = pyglet.image.SolidColorImagePattern((255, 0, 0, 255)).create_image(6, 6)
    batch, spare = pyglet.graphics.Batch(), pyglet.graphics.Batch()
    top, shut = pyglet.graphics.Group(1), pyglet.graphics.Group(2); shut.visible = False
    def block(x, y, **more): return shapes.Rectangle(x, y, 6, 6, (0, 255, 0), **{"batch": batch, **more})
    player = pyglet.sprite.Sprite(red, 10, 10, batch=batch)
    under, dropped, beneath, lid = block(30, 2), block(0, 0), block(40, 2), block(30, 2)
    cover = block(40, 2, group=top)
    dropped.delete()
    far, hidden, clear, tiny = block(0, 900), block(2, 30), block(10, 30), block(20, 30)
    hidden.visible, clear.opacity, tiny.width = False, 0, 0
    loose, shelved, grouped = block(0, 0, batch=None), block(0, 0, batch=spare), block(0, 0, group=shut)
    alone = shapes.Circle(56, 20, 3)
    label = pyglet.text.Label("Hi", x=40, y=30, batch=batch)
    heading = Vec2(1, 0)
    class Camera: x, y = 0, 0
    camera = Camera(); camera.x = camera.y = 0
    def update(dt):
        player.x += 1
        camera.x = camera.y = max(0, player.x - 15)
    pyglet.clock.schedule_interval(update, 1 / 60)
    @window.event
    def on_draw():
        window.clear()
        window.view = Mat4.from_translation(Vec3(-camera.x, -camera.y // 4, 0))
        batch.draw()
        alone.draw()
"""


def verdicts(rig, prefix, names):
    return {name: rig.ok(f"whyHidden {prefix}{name}")["verdict"] for name in names}


def red_rect(rig):
    rows, columns = np.nonzero((rig.pixels() == RED).all(axis=2))
    return columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1


def outlines(rig):
    rig.ok("eval 0")  # The game sends the outline before it answers this.
    return rig.target.display().outlines


def texts(rig, path):
    return {row["name"]: row["text"] for row in rig.ok(f"objects {path}")}


def thumbnail(rig, path):
    picture = rig.query(DescribeQuery(path, 2)).picture
    return np.frombuffer(picture.rgba, np.uint8).reshape(picture.height, picture.width, 4)[..., :3].tolist()


def test_arcades_sprites_are_judged_by_what_reached_opengl(start):
    rig = start(arcade_game(ARCADE_VERDICTS, header=ARCADE_HEADER), WITH_TOOLKITS)
    rig.ok("step 6")
    picture = rig.pixels().copy()
    rows = rig.ok("draws")
    assert [(row["via"].rpartition(".")[2], row.get("count")) for row in rows] == [
        ("clear", None),
        ("draw", 11),
        ("draw", 2),
        ("draw_sprite", 1),
        ("draw", 1),
    ]
    assert {row["file"].rpartition("game")[2] for row in rows} == {".py"}
    assert (rows[3]["rect"], rows[3]["pixels"]) == ([17, 13, 6, 6], 36)
    assert (rebuilt_picture(rig, None)[24:] == picture[24:]).all()  # The text is outlined.
    expected = {
        **dict.fromkeys(("seen", "veiled", "alone", "text", "sprites"), "visible"),
        **dict.fromkeys(("under", "beneath"), "covered"),
        **dict.fromkeys(("loose", "unlisted", "inserted"), "never drawn"),
        **dict.fromkeys(("hidden", "shelved"), "hidden"),
        "far": "off screen",
        "clear": "transparent",
        "tiny": "zero size",
        "blank": "blank image",
    }
    assert verdicts(rig, "game.", expected) == expected
    assert rig.ok("whyHidden game.beneath")["call"] == 3
    assert "(500, 8), outside the camera's view of (0, 0) to (64, 48)" in rig.ok("whyHidden game.far")["detail"]
    assert rig.ok("eval game.inserted in game.sprites") is True
    assert not picture[16, 32].any()
    assert "`SpriteList.insert`" in rig.ok("whyHidden game.inserted")["detail"]
    assert rig.logged("warning") == rig.logged("error") == []


@pytest.mark.parametrize("mode", [pytest.param("software", marks=needs_linux("EGL")), "window"])
def test_an_arcade_sprite_is_picked_and_followed_under_a_camera_that_scrolls_and_zooms(start, mode):
    rig = start(arcade_game(PLATFORMER, header=ARCADE_HEADER), WITH_TOOLKITS, sets=[f"r_gameGL {mode}"])
    rig.ok("step 3")  # The camera has not moved yet.
    x, y, _, _ = red_rect(rig)
    assert rig.ok(f"pick {x + 2} {y + 2}") == "window.player"
    assert rig.ok("tunables game.player")[0]["name"].endswith("SPEED")
    rig.ok("trail window.player")
    for _ in range(2):
        rig.ok("step 6")
        assert outlines(rig).selected == pytest.approx(red_rect(rig), abs=0.01)
    assert red_rect(rig) == (18, 26, 12, 12)
    assert np.allclose(outlines(rig).trails[0][-3:], [(16, 32), (20, 32), (24, 32)])
    if mode == "software":
        wall = rig.ok("pick 30 44")
        assert rig.ok(f"eval {wall} in game.scene['Walls']") is True
        assert abs(rig.ok(f"eval {wall}.center_x - game.camera.position.x")) < 5
        assert rig.ok("pick 58 6; step 3; eval 0") == 0
        assert outlines(rig).selected == pytest.approx((55, 3, 6, 6), abs=0.01)


def test_a_pair_of_variables_is_picked_with_y_pointing_up(start):
    body = """
        def setup(self): self.ball_x, self.ball_y = 20, 180
        def on_update(self, dt): self.ball_y -= 2
        def on_draw(self): self.clear(); arcade.draw_lbwh_rectangle_filled(self.ball_x, self.ball_y, 4, 4, (255, 0, 0))
    """
    rig = start(arcade_game(body).replace("(64, 48", "(64, 200"), WITH_TOOLKITS)
    rig.ok("step 3")
    x, y, _, _ = red_rect(rig)
    assert rig.ok(f"pick {x + 2} {y + 2}").endswith(".ball_x")
    rig.ok("step 3")
    assert outlines(rig).selected == pytest.approx(red_rect(rig), abs=0.01)


def test_arcades_objects_have_views_and_their_fields_can_be_poked(start):
    rig = start(arcade_game(PLATFORMER, header=ARCADE_HEADER), WITH_TOOLKITS, sets=["com_rewind restart"])
    rig.ok("step 14; set com_showRects 1")
    assert any(rect == pytest.approx(red_rect(rig)) for rect in outlines(rig).rects)  # with no capture
    x = rig.ok("eval game.player.center_x")
    rig.ok(f'set com_camera "{x - 10}, 20, 2"')
    assert (14, 14, 12, 12) in outlines(rig).rects
    shown = texts(rig, "game")
    assert {name: shown[name] for name in ("player", "scene", "hud", "camera", "text", "flag", "zone", "tint")} == {
        "player": f"<SpriteSolidColor at {x}, 10>",
        "scene": "<Scene of 2>",
        "hud": "<SpriteList of 1>",
        "camera": f"<Camera2D at {x + 4}, 14, zoom 2>",
        "text": "<Text 'Hi'>",
        "flag": "<Texture 2x1>",
        "zone": "<Rect left=1 bottom=2 3x4>",
        "tint": "Color(255, 0, 0, 255)",
    }
    player = texts(rig, "game.player")
    assert [player[name] for name in ("center_y", "change_x", "alpha", "visible")] == ["10", "0.0", "255", "True"]
    assert not any(name.startswith("_") for name in (*player, *texts(rig, "game.camera"), *texts(rig, "game.hud")))
    assert texts(rig, "game.scene['Player']")["[0]"] == shown["player"]
    assert (thumbnail(rig, "game.flag"), thumbnail(rig, "game.badge")[0][0]) == ([[[0, 0, 255], RED]], [0, 0, 255])
    assert rig.ok("whoChanged game.player.center_x")["function"].endswith("on_update")

    pokes = "player.center_y 12", "badge.color.r 9", "tint (1, 2, 3)", "zone.right 9", "text.text Yo", "camera.zoom 1"
    rig.ok("; ".join(f"poke game.{poke}" for poke in pokes) + "; step")
    assert red_rect(rig) == (25, 23, 6, 6)
    assert rig.pixels()[6, 58].tolist() == [9, 0, 255]
    assert rig.ok("eval [game.tint.b, game.zone == arcade.LBWH(6, 2, 3, 4), game.text.label.text]") == [3, True, "Yo"]


def test_pyglets_sprites_and_shapes_are_judged_picked_and_shown(start):
    rig = start(pyglet_game(PYGLET), WITH_TOOLKITS)
    rig.ok("step 3")
    expected = {
        **dict.fromkeys(("player", "lid", "alone", "label", "batch"), "visible"),
        **dict.fromkeys(("under", "beneath"), "covered"),
        **dict.fromkeys(("loose", "shelved", "dropped"), "never drawn"),
        **dict.fromkeys(("hidden", "grouped"), "hidden"),
        "far": "off screen",
        "clear": "transparent",
        "tiny": "zero size",
    }
    assert verdicts(rig, "", expected) == expected
    assert [rig.ok("pick 32 43") for _ in range(2)] == ["lid", "under"]
    assert rig.ok("pick 56 28") == "alone"
    x, y, _, _ = red_rect(rig)
    assert rig.ok(f"pick {x} {y}") == "player"
    rig.ok("step 12")
    assert outlines(rig).selected == pytest.approx(red_rect(rig), abs=0.01)

    shown = texts(rig, "_modules['game']")
    assert [shown[name] for name in ("hidden", "label", "region", "heading")] == [
        "<Rectangle at 2, 30, hidden>",
        "<Label 'Hi'>",
        "<TextureRegion 1x2>",
        "Vec2(1, 0)",
    ]
    assert shown["spare"] == "<Batch of 6 vertices in 1 draw>"
    assert texts(rig, "window")["view"].startswith("Mat4(1, 0, 0, 0 | ")
    assert thumbnail(rig, "region") == thumbnail(rig, "image") == [[[0, 0, 255]], [RED]]
    assert thumbnail(rig, "player")[0][0] == RED
    rig.ok("poke player.scale 2; poke heading.y 4; poke label.text Yo; poke alone.radius 5; step")
    assert red_rect(rig)[2:] == (12, 12)
    assert rig.ok("eval [heading == Vec2(1, 4), label.document.text, alone._radius]") == [True, "Yo", 5]
    assert rig.logged("warning") == rig.logged("error") == []


def test_a_pyglet_camera_that_sets_the_view_only_while_it_draws_is_found_by_its_variables(start):
    rig = start(pyglet_game(PYGLET.replace("-camera.y // 4", "0") + "        window.view = Mat4()"), WITH_TOOLKITS)
    rig.ok("step 20")
    x, y, _, _ = red_rect(rig)
    assert rig.ok(f"pick {x} {y}") == "player"
    rig.ok("step 9")
    assert outlines(rig).selected == pytest.approx(red_rect(rig), abs=0.01)


def test_a_turned_camera_a_scissor_box_the_depth_test_and_a_late_sprite(start):
    body = """
    def setup(self):
        self.camera = arcade.Camera2D(); self.camera.angle = 90
        self.player, self.front, self.behind = block(42, 24, (255, 0, 0)), block(8, 8), block(8, 8, (0, 0, 255))
        self.front.depth, self.cut, self.late = 1, block(56, 8), block(8, 40)
        self.world, self.layered, self.cropped = listed(self.player), listed(self.front, self.behind), listed(self.cut)
    def on_draw(self):
        self.clear(); self.late.kill()
        with self.camera.activate(): self.world.draw()
        with self.ctx.enabled(self.ctx.DEPTH_TEST): self.layered.draw()
        self.ctx.scissor = 0, 0, 40, 48; self.cropped.draw(); self.ctx.scissor = None
        self.world.append(self.late)
    """
    rig = start(arcade_game(body, header=ARCADE_HEADER), WITH_TOOLKITS)
    rig.ok("step 3")
    assert verdicts(rig, "game.", ("behind", "cut")) == {"behind": "covered", "cut": "clipped"}
    assert "after that was drawn" in rig.ok("whyHidden game.late")["detail"]
    (y,) = [y for y in (14, 34) if rig.pixels()[y, 32].tolist() == RED]
    assert rig.ok(f"pick 32 {y}") == "window.player"


def test_the_numbers_of_an_arcade_view_are_not_taken_for_a_cameras(start):
    header = """
        class Level(arcade.View):
            def on_draw(self):
                self.clear()
                arcade.draw_lbwh_rectangle_filled(self.ball_x, self.ball_y, 4, 4, (255, 0, 0))
    """
    body = "def setup(self): level = Level(); level.ball_x, level.ball_y = 20, 22; self.show_view(level)"
    rig = start(arcade_game(body, header=header), WITH_TOOLKITS)
    rig.ok("step 2")
    assert {rig.ok("pick 22 24") for _ in range(2)} == {"window.current_view", "window.current_view.ball_x"}
