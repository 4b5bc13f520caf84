"""Tab completion of expressions, from the live game."""

import pytest
from attached import Attached
from support import free_port, hosted, native

from framescope.engine.target.queries import CompletionsQuery, ExpressionCompletionsQuery

WORLD = """
import collections
touched = []
class Watchful(type):
    def __getattr__(cls, name): touched.append(name); raise AttributeError(name)
class Hero(metaclass=Watchful):
    lives = 3
    def __init__(self):
        self.speed, self.spin, self._secret = 1, 2, 3
        self.bag = collections.defaultdict(list, {"sword": [], "shield": [], "a;b": [], (1, 2): [], 17: []})
    @property
    def sprite(self): touched.append("sprite"); return self
    def spawn(self): touched.append("spawn"); return self
    def __getattr__(self, name): touched.append(name); return self
    def __dir__(self): touched.append("dir"); return []
    def __getitem__(self, key): touched.append("item"); return self
hero = Hero()
heroes = [hero]
index = 0
tiles = {f"tile_{number:04}": 0 for number in range(2000)}
def move(distance):
    doubled = distance * 2
    return doubled  # stop
"""
GAMES = {
    "native": native("def frame(self, engine): move(1)", WORLD),
    "hosted": hosted("move(1)\npygame.event.get()\npygame.display.flip()\nclock.tick(50)", WORLD),
}
OFFERS = {
    "her": ("hero", "heroes"),
    "HEROE": ("heroes",),
    "1 + max(index, hero.sp": ("speed", "spin", "spawn", "sprite"),
    "not hero.": ("bag", "speed", "spin", "lives", "spawn", "sprite"),
    "hero._": ("_secret",),
    "Hero.li": ("lives",),
    "heroes[0].spe": ("speed",),
    "heroes[index].bag['sword'].app": ("append",),
    "heroes[ind": ("index",),
    "hero.bag[": ("'sword']", "'shield']", "'a;b']", "(1, 2)]", "17]"),
    'hero.bag["sw': ('"sword"]',),
    "hero.bag[(1,": ("(1, 2)]",),
    "collections.Ordered": ("OrderedDict",),
    "sorte": ("sorted",),
    "hero.sprite.sp": (),
    "hero.spawn().sp": (),
    "hero.missing.sp": (),
    "hero[0].sp": (),
    "hero.bag['missing'].": (),
    "index == 'her": (),
    "index > 40": (),
    "))]hero.(.": (),
    "hero" + ".a" * 1900 + ".": (),
}


@pytest.mark.parametrize("kind", GAMES)
def test_names_attributes_and_keys_are_completed_without_running_the_game(start, kind):
    rig = start(GAMES[kind])
    rig.ok("step")
    touched = rig.ok("eval touched")
    assert {text: rig.query(ExpressionCompletionsQuery(text)).words for text in OFFERS} == OFFERS
    assert rig.ok("eval [touched, len(hero.bag)]") == [touched, 5]

    many = rig.query(ExpressionCompletionsQuery("tiles['t"))
    assert len(many.words) <= 200
    assert many.extend("tiles['t") == "tiles['tile_"

    def tab(text):
        return rig.query(CompletionsQuery(text)).extend(text)

    for command in ("eval", "watch", "break", "when", "poke", "lastChange", "step; select", "sweep a 1 2 3"):
        assert tab(f"{command} hero.spe") == f"{command} hero.speed"
    assert tab("eval hero.bag['a;") == "eval hero.bag['a;b']"
    assert tab("eval hero; lastCh") == "eval hero; lastChange "
    assert tab("sweep a 1 2 hero.spe") == "sweep a 1 2 hero.spe"

    lines = list(enumerate(GAMES[kind].splitlines(), 1))
    line = next(number for number, text in lines if text.endswith("# stop"))
    method_line = next(number for number, text in lines if "def spawn" in text)
    assert tab("eval doub") == "eval doub"
    assert tab("breakAt ga") == "breakAt game.py:"
    assert tab(f"breakAt game.py:{line} if doub") == f"breakAt game.py:{line} if doubled"
    assert tab(f"logAt game.py:{method_line} self.bag['sw") == f"logAt game.py:{method_line} self.bag['sword']"
    assert rig.query(ExpressionCompletionsQuery(f"game.py:{line} dist", has_source_line=True)).words == ("distance",)
    rig.ok(f"breakAt game.py:{line}; step")
    assert tab("eval doub") == "eval doubled"
    assert tab("evalIn -1 doub") == "evalIn -1 doubled"
    assert tab("evalIn 0 doub") == "evalIn 0 doub"
    assert tab("evalIn 99 doub") == "evalIn 99 doub"
    rig.ok("stackLevel 0")
    assert tab("eval doub") == "eval doub"


def test_pygame_objects_complete_over_attach_and_in_the_drop_down_console(start, home):
    source = hosted(header="from pygame.locals import *\nbox = pygame.Rect(1, 2, 3, 4)")
    rig = start(source, live=True, home=home, standalone=True, listen=free_port())
    client = Attached(rig, home)
    try:
        assert client.query(ExpressionCompletionsQuery("box.cent")).words == ("centerx", "centery", "center")
        assert client.query(CompletionsQuery("eval pygame.display.get_surf")).words == ("get_surface",)
        assert client.query(ExpressionCompletionsQuery("")).words[:2] == ("box", "clock")
    finally:
        client.target.close()
    for key in ("backquote", *"eval", "space", *"box.wi", "tab"):
        rig.ok(f"key {key} down; key {key} up")
    rig.until(lambda: rig.target.display().console.typed == "eval box.width")
