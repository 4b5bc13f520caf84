"""The objects tree, `pick` and `poke`, none of which may run the game's code or disturb it."""

import pytest
from support import hosted, native
from timed_games import each_kind, each_path, look, results_after, walk, walker

from framescope.engine.debugger.queries import RowsQuery, SearchQuery, SearchResult, TreeNode

# Objects whose special methods record in `touched` that they were called.
TRAPS = """
    import collections, itertools, numpy
    touched = []
    def trap(name):
        return lambda *arguments: touched.append(name) or 1 / 0
    class Meta(type):
        __repr__ = trap("meta repr")
    class Touchy(metaclass=Meta):
        def __init__(self): self.x, self.y = 5, 5
        __repr__, __str__, __len__, __iter__, __bool__ = map(trap, "repr str len iter bool".split())
        __getattr__, __eq__ = trap("getattr"), trap("eq")
        __class__, lazy = property(trap("class")), property(lambda self: touched.append("lazy") or 7)
    class Sly(list):
        __len__, __iter__, __getitem__, __repr__ = map(trap, "len iter getitem repr".split())
    class Plain: pass
    class Slotted: __slots__ = ("one", "unset")
    slotted = Slotted(); slotted.one = 1
    cycle = []; cycle.append(cycle)
    things = {
        "touchy": Touchy(), "sly": Sly([1, 2]), "generator": (each for each in range(9)), "counter": itertools.count(),
        "lazy": collections.defaultdict(list, a=[]), "plain": [Plain()], "slotted": slotted, "cycle": cycle,
        "array": numpy.arange(6).reshape(3, 2), (1, 2): {Plain(): {3}},
        "point": collections.namedtuple("P", "x y")(1, 2),
    }
    """


def rows_by_name(rig, path=""):
    """Return the rows of the object at PATH, by name."""
    return {row["name"]: row for row in rig.ok(f"objects {path}")}


@each_kind
def test_opening_everything_runs_none_of_the_game_and_leaves_later_frames_alone(start, kind):
    source = walker(kind, "x += next(things['generator'], 0) + next(things['counter']) + hash(Plain())", TRAPS)
    untouched = walk(start(source), 6)
    # A native game's checkpoint is a pickle, which would ask for `__class__`.
    rig = start(source, sets=["com_rewind restart"])
    rig.ok("step 3")
    pending = ["things"]
    visited = []
    while pending and len(visited) < 80:
        rows = rig.ok(f"objects {pending.pop(0)}")
        visited += [row["path"] for row in rows]
        pending += [row["path"] for row in rows if row["type"] != "property"]
    rig.ok("find x; pick 5 5; set com_showRects 1; set com_showVelocities 1; lastChange things")
    assert {"things['touchy'].lazy", "things['sly'][1]", "things['array'][2][1]", "things['point'].y"} <= {*visited}
    assert {"things['slotted'].one", "[*[*things[(1, 2)].values()][0]][0]", "things['cycle'][0][0]"} <= {*visited}
    assert "no item 'b'" in rig.fails("objects things['lazy']['b']")
    assert walk(rig, 3) == {frame: untouched[frame] for frame in (4, 5, 6)}
    assert rig.ok("eval touched, list(things['lazy'])") == [[], ["a"]]
    assert rig.ok("eval things['touchy'].lazy, touched") == [7, ["lazy"]]


@each_kind
def test_dates_decimals_and_paths_show_their_values_and_their_changes(start, kind):
    header = """
        import datetime, decimal, fractions, pathlib
        class Zone(datetime.tzinfo):
            def utcoffset(self, when): raise SystemExit
        def values(n):
            return {
                "day": datetime.date(2000, 1, n), "moment": datetime.datetime(2000, 1, 2, n, tzinfo=Zone()),
                "hour": datetime.time(n, 30, tzinfo=Zone()), "wait": datetime.timedelta(seconds=n),
                "gold": decimal.Decimal(n) / 4, "share": fractions.Fraction(n, 7),
                "save": pathlib.PurePosixPath(f"a/{n}"),
            }
        stock = values(1)
        """
    rig = start(walker(kind, "if n == 4: stock.update(values(2))", header))
    rig.ok("step 8")
    rows = rig.ok("objects stock")
    assert [row["text"] for row in rows] == [
        "date(2000-01-02)",
        "datetime(2000-01-02 02:00:00)",
        "time(02:30:00)",
        "timedelta(0:00:02)",
        "Decimal(0.5)",
        "Fraction(2/7)",
        "PurePosixPath('a/2')",
    ]
    assert {rig.ok(f"lastChange {row['path']}") for row in rows} == {rig.ok("when n == 4")}


@each_kind
def test_searches_see_the_fields_of_a_subclass_of_date(start, kind):
    header = "import datetime\nclass Deadline(datetime.date): pass\ndue = Deadline(2000, 1, 1)\ndue.misses = 0"
    rig = start(walker(kind, "due.misses += n == 4", header))
    assert rig.ok("step 8; lastChange due") == rig.ok("when n == 4")
    assert [row["path"] for row in rig.ok("find misses")] == ["due.misses"]


def test_inspecting_does_not_keep_a_local_alive(start):
    header = """
        gone = []
        class Thing:
            def __del__(self): gone.append(1)
        def main():
            while True:
                thing = Thing()
                pygame.event.get(); pygame.display.flip(); clock.tick(50)
                del thing
                assert gone.pop()
        """
    rig = start(hosted("main()", header))
    rig.ok("step; objects _stack[0]; step; watch thing; step 2")
    assert rig.engine.frame == 4


@each_kind
def test_a_million_items_come_in_ranges(start, kind):
    rig = start(walker(kind, header="many = list(range(10**6)); table = dict.fromkeys(range(250), 'a')"))
    assert list(rows_by_name(rig, "many"))[::99] == ["[0:10000]", "[990000:1000000]"]
    assert list(rows_by_name(rig, "many[990000:1000000]"))[-1] == "[999900:1000000]"
    last_row = rig.ok("objects many[999900:1000000]")[-1]
    assert last_row == {"name": "[999999]", "path": "many[999999]", "type": "int", "text": "999999"}
    assert list(rows_by_name(rig, "table")) == ["[0:100]", "[100:200]", "[200:250]"]
    assert len(rows_by_name(rig, "table[200:250]")) == 50


SPRITES = """
    from pygame.locals import *
    class Foe(pygame.sprite.Sprite):
        def __init__(self, x, color):
            super().__init__(foes)
            self.image, self.rect = pygame.Surface((8, 8)), pygame.Rect(x, 20, 8, 8)
            self.image.fill(color)
    foes, camera, frames = pygame.sprite.Group(), pygame.Vector2(), 0
    for number in range(3):
        Foe(20 + 15 * number, ("red", "green", "blue")[number])
    tint, size = pygame.Color("gold"), (3, 4)
    """
SCROLLING = """
    pygame.event.get()
    frames += 1
    camera.x += 1
    if frames == 25:
        foes.sprites()[0].kill()
    screen.fill("black")
    for foe in foes:
        screen.blit(foe.image, foe.rect.move(-camera))
    del foe
    pygame.display.flip()
    clock.tick(50)
    """


def test_pygames_types_have_views_and_its_constants_are_left_out(start):
    rig = start(hosted(SCROLLING, SPRITES))
    shown = {name: row["text"] for name, row in rows_by_name(rig, "game").items()}
    assert shown["foes"] == "<Group of 3>"
    assert shown["camera"] == "Vector2(0, 0)"
    assert shown["tint"] == "Color(255, 215, 0, 255)"
    assert "K_SPACE" not in shown
    sprite = rows_by_name(rig, rig.ok("objects foes")[1]["path"])
    assert sprite["rect"]["text"] == "Rect(35, 20, 8, 8)"
    assert sprite["image"]["text"] == "<Surface 8x8, 32 bits>"
    assert [row["type"] for row in rig.ok("find FOE")] == ["Group", *["Foe"] * 3]


@each_path
def test_a_pick_allows_for_the_camera_and_follows_the_object_through_seeks(start, path):
    rig = start(hosted(SCROLLING, SPRITES), sets=[f"com_rewind {path}"])
    picked = rig.ok("step 20; pick 33 23")
    assert rig.ok(f"eval {picked}.rect.x") == 50
    for frame, command in ((30, "step 10"), (5, "seek 5"), (28, "seek 28")):
        rig.ok(command)
        assert rig.target.display().outlines.selected == (50 - frame, 20, 8, 8)
    assert rig.ok("pick 60 2") is None
    assert rig.target.display().outlines is None


def test_a_native_pick_takes_its_size_from_what_was_drawn_and_goes_deeper_each_time(start):
    body = """
        def start(self, engine): self.dots, self.scroll = [Dot(130, 10), Dot(132, 12)], 100
        def frame(self, engine): self.dots[0].x += 2
        def render(self, draw):
            for dot, side in zip(self.dots, (20, 10)):
                draw.rect(dot.x - self.scroll, dot.y, side, side)
        """
    rig = start(native(body, "class Dot:\n    def __init__(self, x, y): self.x, self.y = x, y"))
    rig.ok("poke game.dots[1].y 30; set com_showVelocities 1; step")
    assert rig.ok("pick 35 15") == "game.dots[0]"
    rig.ok("step")
    outlines = rig.target.display().outlines
    assert outlines.selected == (34, 10, 20, 20)
    assert outlines.velocities == ((44, 20, 2, 0),)
    rig.ok("poke game.dots[1].y 12; step")
    first_pick = rig.ok("pick 38 15")
    second_pick = rig.ok("pick 38 15")
    assert {first_pick, second_pick} == {"game.dots[0]", "game.dots[1]"}


def test_a_pair_of_variables_is_picked_and_the_camera_can_be_given(start):
    rig = start(hosted(header="ball_x, ball_y = 110, 210"))
    assert rig.ok("set com_camera 100, 200, 2; pick 21 22") == "ball_x"


@each_kind
@each_path
def test_a_poke_is_an_edit_in_the_history(start, kind, path):
    rig = start(walker(kind), sets=[f"com_rewind {path}"])
    unpoked = walk(rig, 12)
    rig.ok("seek 8; poke x 5000; seek 4; poke n 77; seek 12")
    poked = look(rig)
    assert poked[1] == unpoked[12][1] - unpoked[8][1] + 5000
    assert results_after(rig, ["seek 7", "seek 8"], "eval x") == [unpoked[7][1], 5000]
    rig.ok("verify; saveRecording run.fsrec")
    assert look(rig) == poked
    rig.ok("seek 6; poke x 0; seek 12")  # It takes the place of the later one.
    assert rig.ok("eval x") == unpoked[12][1] - unpoked[6][1]
    assert rig.ok("eval n") == 85


def test_a_poke_reaches_locals_and_keeps_types(start):
    main = """
    table, name = {'a b': (1, [2])}, 'x'
    def main():
        lives = 3
        while True:
            pygame.event.get(); pygame.display.flip(); clock.tick(50); table['lives'] = lives
    """
    rig = start(hosted("main()", SPRITES + main))
    for text in (
        "lives 9",
        "camera (1, 2)",
        "tint red",
        "size[1] = -4",
        "foes.sprites()[1].rect.centerx 0",
        "name Bob Smith",
        "table['a b'][1][0] true",
        "table[3] 'new'",
    ):
        rig.ok(f"poke {text}")
    rig.ok("step 2")
    assert rig.ok("eval repr(camera)") == "Vector2(1, 2)"
    assert rig.ok("eval tuple(tint)") == [255, 0, 0, 255]
    assert rig.ok("eval size") == [3, -4]
    assert rig.ok("eval foes.sprites()[1].rect.x") == -4
    assert rig.ok("eval name") == "Bob Smith"
    assert rig.ok("eval str(table)") == "{'a b': (1, [True]), 3: 'new', 'lives': 9}"


@each_kind
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x", "VALUE is missing"),
        ("x() 3", "is not a path"),
        ("nope 1", "does not exist"),
        ("x os.getcwd()", "is not a literal"),
        ("box.sise 1", "did you mean size?"),
        ("box.items[5] 1", "IndexError"),
        ("os.environ['A'] 'b'", "not the game's own"),
        ("box.__class__ 1", "begins with __"),
        ("update 1", "cannot be replaced"),
        ("x " + "1" * 20_000, "at most 10,000"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_poke_is_refused_and_not_journalled(start, kind, text, message):
    rig = start(walker(kind, header="class Box: pass\nbox = Box(); box.size, box.items = 1, []"))
    assert message in rig.fails(f"poke {text}")
    assert not rig.engine.journal.edits


@each_kind
def test_a_poked_enum_member_stays_an_enum_member(start, kind):
    rig = start(walker(kind, header="import enum\nState = enum.Enum('State', 'IDLE RUN')\nstate = State.IDLE"))
    assert results_after(rig, ["poke state 2", "poke state State.IDLE"], "eval state.name") == ["RUN", "IDLE"]


KINDS_OF_STATE = """
    import collections, dataclasses, enum, numpy, pygame, types, typing
    Cell, Keys = enum.Enum("Cell", "EMPTY FULL"), enum.Flag("Keys", "UP DOWN")
    class Ball(pygame.Rect):
        def __init__(self): super().__init__(10, 10, 5, 5); self.spin = 1
        def update(self): self.x += self.spin
    class Health(int): pass
    class Point(typing.NamedTuple):
        x: int
        y: int
    class Foe:
        speed = 1
        def __init__(self, n): self.n, self.me = n, self
        def walk(self): pass
        def run(self): pass
    class Boss(Foe):
        speed = property(lambda self: 9)
    BLACK, RED = (0, 0, 0), (255, 0, 0)
    foes = [Foe(1), Foe(2)]
    s = types.SimpleNamespace(
        grid=[BLACK, BLACK, RED], cells=[Cell.EMPTY, Cell.EMPTY, Cell.FULL], aim={"target": foes[0], "all": foes},
        state=foes[0].walk, scene=Foe, keyed={Cell.EMPTY: 1}, ball=Ball(), health=Health(3),
        tiles=numpy.array([[1, "a"]], dtype=object),
    )
    boss, point, keys, same, table = Boss(3), Point(1, 2), Keys(0), [BLACK, BLACK], {foes[0]: foes[1]}
    queue = collections.OrderedDict({Cell.EMPTY: 1, Cell.FULL: 2}); queue.move_to_end(Cell.EMPTY)
    """


@each_kind
def test_the_last_change_is_found_in_every_kind_of_state(start, kind):
    each_frame = """
        same[1] = tuple(list(BLACK))
        if n == 3:
            s.grid[1], s.cells[1], s.aim["target"], s.ball.spin, s.tiles[0, 0] = RED, Cell.FULL, foes[1], 2, 2
            s.state, s.scene, s.keyed, s.health = foes[0].run, Boss, {Cell.FULL: 1}, Health(2)
        """
    rig = start(walker(kind, each_frame, KINDS_OF_STATE))
    parts = rig.ok("step 5; eval list(vars(s))")
    assert {part: rig.ok(f"lastChange s.{part}") for part in parts} == dict.fromkeys(parts, 3)
    assert rig.ok("lastChange [same, foes]") is None


@each_kind
def test_a_path_leads_where_python_would_go(start, kind):
    rig = start(walker(kind, header=KINDS_OF_STATE))
    assert [(row["text"], rig.ok(f"eval {row['path']}")) for row in rig.ok("objects queue")] == [("1", 1), ("2", 2)]
    first_path = rig.ok("objects queue")[0]["path"]
    rig.ok(f"poke {first_path} 7")
    assert rig.ok("eval queue[Cell.EMPTY]") == 7
    rig.ok("poke [*table][0].n 5")
    assert rig.ok("eval [foe.n for foe in foes]") == [5, 2]
    assert rig.ok("objects s.tiles[0, 1]") == rig.ok("objects s.ball[0]") == []
    assert "no field speed" in rig.fails("objects boss.speed")
    assert [row["path"] for row in rig.ok("find spin")] == ["s.ball.spin"]
    assert rows_by_name(rig, "game" if kind == "pygame" else "_modules['game']")["keys"]["text"] == "Keys(0)"


@each_kind
def test_a_poke_leaves_the_games_own_types_as_they_are(start, kind):
    rig = start(walker(kind, header=KINDS_OF_STATE))
    rig.ok("poke s.ball.spin 4; poke s.ball (1, 2, 3, 4); poke point (5, 6); poke pace 3; step")
    assert rig.ok("eval tuple(s.ball), s.ball.spin, point.y") == [[1, 2, 3, 4], 4, 6]
    assert rig.ok("get pace") == 3


@each_kind
def test_a_poke_reaches_any_of_the_games_modules(start, write, kind):
    write("class Wave: pass\nwave = Wave()\nwave.phase = 0", "oscillator.py")
    write("lives = 3", "folder/rules.py")
    rig = start(walker(kind, header="import oscillator, folder.rules"))
    rig.ok("poke oscillator.wave.phase 2; poke folder.rules.lives 9")
    assert rig.ok("eval oscillator.wave.phase, folder.rules.lives") == [2, 9]


def test_a_search_that_was_cut_short_says_so(start):
    rig = start(hosted(header="WALL = (1, 1)\ngrid = [[WALL] * 200 for _ in range(200)]"))
    assert rig.query(SearchQuery("needle")) == SearchResult(rows=(), is_complete=False)


def test_a_colours_red_is_not_taken_for_a_radius(start):
    rig = start(hosted(header="import types\nspark = types.SimpleNamespace(x=10, y=10, r=255, g=0, b=0)"))
    assert rig.ok("pick 50 40") is None
    assert rig.ok("pick 10 10") == "spark"


@each_kind
def test_rows_say_what_the_last_frame_changed_after_a_step_and_after_a_seek(start, kind):
    rig = start(walker(kind, "bag['odd'] += n % 2", "bag = {'odd': 0, 'same': 1}"))

    def changed():
        rig.ok("markChanges bag")
        (page,) = rig.query(RowsQuery((TreeNode("bag"),))).pages
        return [row.name for row in page.rows if row.changed]

    assert changed() == []
    for command in ("step", "step", "step 39", *(f"seek {frame}" for frame in range(38, 20, -1))):
        rig.ok(command)
        assert changed() == (["['odd']"] if rig.engine.frame % 2 else [])
