"""The numbers of the JSON and TOML files that a game loads are cvars."""

import json
import subprocess
import traceback
from pathlib import Path

import pytest
from numbered_games import both_kinds, game
from other_python import GAME_PYTHON

BALANCE = '{\n  "hero": {"speed": 4, "jump": -2.5},\n  "orc": {"speed": 4},\n  "waves": [3, 5]\n}\n'
HERO = """
    import json, pathlib
    def load(name):
        with open(name) as file:
            return json.load(file)
    class Walker:
        def __init__(self, speed):
            self.speed = speed
            self.x = 0
    data = load("balance.json")
    hero = Walker(data["hero"]["speed"])
    orc = Walker(data["orc"]["speed"])
    other = Walker(4)
    REACH = data["hero"]["jump"] * 2
    def update():
        hero.x += hero.speed
"""
SPEEDS = "eval hero.speed, orc.speed, other.speed"


@pytest.fixture
def balance(write):
    return write(BALANCE, "balance.json")


def skip_under_python_3_10(kind):
    """It has no `tomllib`, and its `raise` puts our hook back into a traceback."""
    if kind == "pygame" and subprocess.run([GAME_PYTHON, "-c", "import tomllib"], capture_output=True).returncode:
        pytest.skip("needs Python 3.11")


def names_in(rig, file):
    return [row["name"] for row in rig.ok(f"literals {file}")]


@both_kinds
def test_an_edit_reaches_the_objects_and_later_loads_and_is_history(start, balance, kind):
    rig = start(game(kind, HERO))
    rows = rig.ok("literals balance.json:2")
    assert [(row["name"], row["default"], row["line"], row["column"]) for row in rows] == [
        ("balance.json.hero.speed", 4, 2, 21),
        ("balance.json.hero.jump", -2.5, 2, 32),
    ]
    assert rows[0]["file"] == str(balance)
    rig.ok("step 3; set hero.speed 1.5; step 2")
    assert rig.ok(SPEEDS) == [1.5, 4, 4]
    assert "balance.json.hero.speed reached 2 live objects." in rig.logged("notice")
    assert rig.ok("eval hero.x, data['hero']['speed'], load('balance.json')['hero']['speed']") == [15, 1.5, 1.5]
    assert rig.ok("seek 2; eval hero.speed, data['hero']['speed']") == [4, 4]
    assert rig.ok("seek 5; eval hero.x, data['hero']['speed']") == [15, 1.5]
    assert rig.ok(f"undo; {SPEEDS}") == [4, 4, 4]
    assert rig.ok(f"eval setattr(orc, 'speed', 7); set orc.speed 9; {SPEEDS}") == [4, 7, 4]
    assert balance.read_text() == BALANCE


@both_kinds
def test_a_number_that_was_used_up_is_applied_from_the_start(start, balance, kind):
    rig = start(game(kind, HERO))
    rig.ok("step 3; set jump 10")
    assert "`applyFromStart` replays the game with it" in rig.logged("warning")[0]
    assert rig.ok("applyFromStart; eval REACH, hero.x") == [20, 12]


@both_kinds
def test_writing_to_the_file_leaves_the_history_as_it_was(start, balance, kind):
    rig = start(game(kind, HERO + "        hero.x += load('balance.json')['waves'][0]\n"))
    rig.ok("step 2; set hero.speed 6; set waves.0 10; step 2; writeSource; step 2")
    assert balance.read_text() == BALANCE.replace("4", "6", 1).replace("3", "10")
    balance.write_text(balance.read_text().replace("10", "100"))
    assert rig.ok("step 1; eval hero.x") == 14 + 64 + 106
    assert [rig.ok(f"seek {frame}; eval hero.x") for frame in (1, 7, 6, 0, 3)] == [7, 184, 78, 0, 30]
    assert rig.logged("warning") == []
    assert rig.ok("restart; step 1; eval hero.x") == 106


@both_kinds
def test_an_edit_applies_from_the_start_of_a_loop_that_loads_the_file(start, balance, kind):
    code = """
        import json
        seen = []
        def update():
            seen.append(json.load(open("balance.json"))["waves"][1] if len(seen) > 2 else 0)
    """
    rig = start(game(kind, code))
    rig.ok("step 5; loop 1 5; seek 5; set waves.1 8; loop")
    assert rig.ok("seek 0; seek 5; eval seen") == [0, 0, 0, 8, 8]
    assert rig.logged("warning") == []


@both_kinds
def test_each_way_to_load_and_unpack_a_file_is_followed(start, write, kind):
    skip_under_python_3_10(kind)
    for name in "abcdef":
        write('{"speed": 2}', f"data/{name}.json")
    write("speed = 2  # how fast\n", "data/g.toml")
    code = """
        import json, pathlib, tomllib, types
        from json import loads as parse
        class Spread:
            def __init__(self, speed): self.speed = speed
        class Updated:
            def __init__(self, file): self.__dict__.update(json.load(open(file)))
        class Looped:
            def __init__(self):
                for key, value in parse(open("data/d.json", "rb").read()).items():
                    setattr(self, key, value)
        a = Spread(**json.loads(pathlib.Path("data/a.json").read_text()))
        b = Updated("data/b.json")
        c = Updated("data/c.json")
        d = Looped()
        e = json.load(open("data/e.json"), object_hook=lambda keys: types.SimpleNamespace(**keys))
        f = Spread(json.load(open("data/f.json"), parse_int=float).get("speed"))
        g = Spread(tomllib.load(open("data/g.toml", "rb"))["speed"])
        def update(): pass
    """
    rig = start(game(kind, code))
    expected = [2] * 7
    for index, name in enumerate("abcdefg"):
        rig.ok(f"set {name}.{'toml' if name == 'g' else 'json'}.speed 9")
        expected[index] = 9
        assert rig.ok("eval [each.speed for each in (a, b, c, d, e, f, g)]") == expected
    assert rig.logged("warning") == []


def test_a_level_that_has_been_replaced_is_not_changed(start, write):
    for name in "12":
        write('{"size": 16, "spawns": [{"hp": 5}, {"hp": 5}]}', f"{name}.json")
    code = """
        import json
        class Level:
            def __init__(self, size=16): self.size = size
            def load(self, name):
                data = json.load(open(name))
                self.size = data["size"]
                self.spawns = data["spawns"]
                self.spawns.reverse()
        level = Level()
        level.load("1.json")
        def update(): level.load("2.json")
    """
    rig = start(game("native", code))
    read = "eval level.size, [each['hp'] for each in level.spawns]"
    assert rig.ok(f"step 1; set 1.json.size 1; set 1.json.spawns.0.hp 1; set __init__.size 1; {read}") == [16, [5, 5]]
    assert rig.ok(f"set 2.json.size 2; set 2.json.spawns.0.hp 2; {read}") == [2, [5, 2]]


@both_kinds
def test_a_number_that_a_level_used_up_says_so_unless_the_file_is_loaded_all_the_time(start, balance, kind):
    code = """
        import json
        state = {"frames": 0}
        def begin(): state["reach"] = json.load(open("balance.json"))["hero"]["jump"] * 2
        def poll(): state["pace"] = json.load(open("balance.json"))["hero"]["speed"] * 2
        def update():
            state["frames"] += 1
            if state["frames"] == 2: begin()
            poll()
    """
    rig = start(game(kind, code))
    assert rig.ok("step 5; set hero.speed 1; step 1; eval state['pace']") == 2
    assert rig.logged("warning") == []
    rig.ok("set jump 3")
    assert "read it when the file was loaded" in rig.logged("warning")[0]
    assert rig.ok("applyFromStart; eval state['reach']") == 6


def test_an_object_is_driven_by_the_numbers_that_it_holds_or_reads(start, write):
    write('{"orc": {"speed": 4}, "bat": {"speed": 4}, "gravity": 2, "volume": 3}', "balance.json")
    code = """
        import json
        DATA = json.load(open("balance.json"))
        class Foe:
            def __init__(self, kind):
                self.kind = kind
                self.speed = DATA[kind]["speed"]
            def move(self):
                self.y = self.speed + DATA["gravity"]
        orc, bat = Foe("orc"), Foe("bat")
        def update(): orc.move()
    """
    rig = start(game("native", code))
    assert {row["name"] for row in rig.ok("tunables bat")} == {"balance.json.bat.speed", "balance.json.gravity"}
    assert rig.ok("set bat.speed 5; eval orc.speed, bat.speed") == [4, 5]
    assert rig.ok("poke orc.speed 8; keepPoke orc.speed; get orc.speed") == 8


def test_a_native_game_may_read_the_file_from_its_search_path(start, write):
    write(BALANCE, "base/balance.json")
    source = game("native", "import json\nseen = []\ndef update(): pass")
    rig = start(source + "        seen.append(json.loads(engine.read_text('balance.json'))['waves'][0] * 2)\n")
    rig.ok("step 1; set waves.0 7; step 1; writeSource; step 1")
    assert rig.ok("seek 0; seek 3; eval seen") == [6, 14, 14]


@pytest.mark.parametrize(
    ("edited", "expected"),
    [
        ('{"new": 5, "foes": [{"name": "bat", "hp": 5}, {"name": "orc", "hp": 5}]}', [5, 9]),
        ('{"foes": [{"name": "orc", "hp": 6}]}', [6]),
        ('{"foes": [{"name": "bat", "hp": 5}]}', [5]),
    ],
)
def test_a_stored_value_stays_with_its_record(start, write, home, edited, expected):
    write('{"foes": [{"name": "orc", "hp": 5}]}', "foes.json")
    source = game("native", "import json\nfoes = json.load(open('foes.json'))['foes']\ndef update(): pass")
    start(source, home=home).ok("set foes.0.hp 9")
    write(edited, "foes.json")
    rig = start(source, home=home)
    assert rig.ok("eval [foe['hp'] for foe in foes]") == expected
    assert ["its line in foes.json is gone" in text for text in rig.logged("warning")] == [True] * (expected == [5])
    assert ["foes.json has a new one" in text for text in rig.logged("notice")] == [True] * (expected == [6])


@pytest.mark.parametrize(
    "saving",
    [
        "def save(): json.dump(best, open('saves/best.json', 'w'))",
        "PATH = pathlib.Path(__file__).parent / 'saves' / 'best.json'\ndef save(): PATH.write_text('')",
        "def at(name): return os.path.join('.', name)\nBEST = 'saves/best.json'\nat('balance.json')\n"
        "def save(): open(at(BEST), 'w')",
        "def store(path): open(path, mode='w')\ndef save(slot): store(os.path.join('saves', f'{slot}.json'))",
        "class Store:\n def __init__(self, to='best.json'): self.to = to\n def save(self): os.replace('new', self.to)",
    ],
)
def test_a_file_that_the_source_writes_has_no_cvars(start, write, balance, saving):
    write('{"score": 12}', "saves/best.json")
    code = "import json, os, pathlib\nbest = json.load(open('saves/best.json'))\njson.load(open('balance.json'))\n"
    rig = start(game("native", f"{code}{saving}\ndef export(name): open(name + '.json', 'w')\ndef update(): pass"))
    assert {row["name"] for row in rig.ok("listCvars json")} == {
        f"balance.json.{name}" for name in ("hero.speed", "hero.jump", "orc.speed")
    }


@both_kinds
def test_a_value_tuned_in_what_turns_out_to_be_a_save_is_not_applied_again(start, write, home, kind):
    save = write('{"score": 12}', "best.json")
    code = """
        import json
        with open("best.json") as file:
            best = json.load(file)
        def update():
            with open(file.name, "w") as out:
                json.dump({"score": 13}, out)
    """
    rig = start(game(kind, code), home=home)
    rig.ok("set best.json.score 99; step 1")
    assert rig.ok("listCvars best.json") == []
    rig.ok("restart")
    assert rig.ok("eval best") == json.loads(save.read_text()) == {"score": 13}
    assert "the value 99 kept for best.json.score is dropped, because the game writes that file" in rig.logged(
        "warning"
    )
    rig = start(game(kind, code), home=home)
    assert (rig.ok("eval best"), rig.ok("listCvars best.json"), rig.logged("warning")) == ({"score": 13}, [], [])


@both_kinds
def test_a_file_that_does_not_parse_fails_as_it_does_bare(start, write, kind):
    skip_under_python_3_10(kind)
    write('{"speed" 4}', "bad.json")
    code = """
        import json, traceback
        try:
            json.load(open("bad.json"))
        except ValueError as error:
            failure = [str(error), [entry.name for entry in traceback.extract_tb(error.__traceback__)[1:]]]
        def update(): pass
    """
    with pytest.raises(ValueError, match="line 1") as bare, Path("bad.json").open() as file:
        json.load(file)
    functions = [entry.name for entry in traceback.extract_tb(bare.tb)[1:]]
    assert start(game(kind, code)).ok("eval failure") == [str(bare.value), functions]


def test_a_tile_map_can_be_set_but_is_not_listed(start, write):
    write(json.dumps({"gravity": 0.5, "tiles": {f"{x};1": {"variant": x} for x in range(100)}}), "small.json")
    write(json.dumps({"tiles": list(range(20_000)), "wind": 3}), "large.json")
    code = "import json\nmaps = [json.load(open(name + '.json')) for name in ('small', 'large')]\ndef update(): pass"
    rig = start(game("native", code))
    assert {row["name"] for row in rig.ok("listCvars json")} == {"small.json.gravity", "large.json.wind"}
    assert names_in(rig, "large.json") == ["large.json.wind"]
    assert rig.ok("set tiles.7_1.variant 0; eval maps[0]['tiles']['7;1']") == {"variant": 0}


ODD_JSON = (
    '\ufeff{"é 1": 1,\r\n\t"a.b": -1E+2, "a_b": 3, "text": "4 \\" 5", "twice": 6,\r"twice": 7, "no": [NaN, true]}'
)
ODD_TOML = '''# 1 = 2
10 = 1_000 # a key may be a number
mask = 0xFF
when = 1979-05-27 07:32:00\r
text = """ 3 = "4"
"""
point = { x = +1.5e3, 2 = [ [ 5 ], # 6
  inf, '7' ] }
[[foe.8]]
"é 1".hp = -9
'''


@pytest.mark.parametrize(
    ("file", "text", "load", "expected"),
    [
        (
            "odd.json",
            ODD_JSON,
            "json.load(open(FILE, encoding='utf-8-sig'))",
            {"é_1": 1, "a_b@": -100, "a_b": 3, "twice": 7},
        ),
        (
            "odd.toml",
            ODD_TOML,
            "tomllib.load(open(FILE, 'rb'))",
            {"10": 1000, "mask": 255, "point.x": 1500, "point.2.0.0": 5, "foe.8.0.é_1.hp": -9},
        ),
    ],
    ids=["json", "toml"],
)
def test_any_spelling_of_a_file_is_read_and_written(start, file, text, load, expected):
    Path(file).write_bytes(text.encode())
    rig = start(game("native", f"import json, tomllib\nFILE = {file!r}\ndef load(): return {load}\nupdate = load"))
    rows = rig.ok(f"step 1; literals {file}")
    keys = ["".join(row["name"].removeprefix(file + ".").partition("@")[:2]) for row in rows]
    assert dict(zip(keys, (row["default"] for row in rows), strict=True)) == expected
    for row in rows:
        rig.ok(f"set {row['name']} -77")
    tuned = rig.ok("eval repr(load())")
    assert tuned.count("-77") == len(rows)
    rig.ok("writeSource; restart; step 1")
    assert rig.ok("eval repr(load())") == tuned
    assert [row["default"] for row in rig.ok(f"literals {file}")] == [-77] * len(rows)
