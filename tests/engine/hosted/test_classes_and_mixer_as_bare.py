"""Runs tables of class shapes, mixer calls and introspection bare and hosted, and compares the outcomes."""

import json
import os
import subprocess
import textwrap

import pytest
from support import GAME_PYTHON, headless, native, write_wave

# Each case is a line or a block, whose last line is an expression. The game has one function for each.
RUNNER = """
import json, re
outcomes = []
for case in CASES:
    try:
        before_each()
        outcomes.append(repr(case()))
    except Exception as error:
        outcomes.append(f"{type(error).__name__}: {error}")
with open("outcomes.json", "w") as file:
    # Python 3.10 leaves the class out of this message or not, by how the method was called.
    varying = r"0x[0-9a-fA-F]+|\\w+[.](?=\\w+[(][)] takes no keyword)"
    json.dump([re.sub(varying, "", outcome) for outcome in outcomes], file)
"""


def cases_of(table):
    """Return the cases in TABLE, one for each line. A line that starts with | continues the case above it."""
    return [case.replace("\0", "\n") for case in table.strip().replace("\n|", "\0").splitlines()]


def program(header, cases):
    """Return the source of a program that runs CASES, and writes their outcomes to outcomes.json."""
    functions = []
    for number, case in enumerate(cases):
        *statements, expression = case.splitlines()
        body = "\n".join([*statements, f"return ({expression})"])
        functions.append(f"def case_{number}():\n{textwrap.indent(body, '    ')}\n")
    names = ", ".join(f"case_{number}" for number in range(len(cases)))
    return "\n".join(["def before_each(): pass", header, *functions, f"CASES = [{names}]", RUNNER])


@pytest.fixture
def outcomes(tmp_path):
    def outcomes(cases, words, is_bare):
        """Run the program with the command-line WORDS, and return the outcome of each of CASES."""
        if is_bare:
            environment = {**os.environ, "SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}
            subprocess.run([GAME_PYTHON, *words], env=environment, check=True, timeout=60)
        else:
            headless(*words, "+step 9")
        file = tmp_path / "outcomes.json"
        found = dict(zip(cases, json.loads(file.read_text()), strict=True))
        file.unlink()
        assert not [outcome for outcome in found.values() if outcome.startswith("NameError")]
        return found

    return outcomes


def assert_same(ours, bare):
    differing = [f"{case}\n  ours: {ours[case]}\n  bare: {bare[case]}" for case in bare if ours[case] != bare[case]]
    assert not differing, "\n".join(differing)


CLASS_HEADER = """
import abc, collections, copy, dataclasses, enum, functools, gc, inspect, pickle, sys, typing, weakref
from collections.abc import Hashable
from dataclasses import dataclass
class Plain: "A base."
class Slotted: __slots__ = ("n",)
class Empty: __slots__ = ()
class ByValue:
    def __eq__(self, other): return True
    def __hash__(self): return 7
@typing.runtime_checkable
class Hittable(typing.Protocol):
    def hit(self): ...
"""
CLASSES = """
list(vars(Plain)), list(vars(Slotted)), list(vars(Empty)), Plain.__doc__
dir(Plain()), dir(Slotted()), hasattr(Slotted, "__del__"), sys.getsizeof(Slotted())
Plain.__hash__ is object.__hash__, Slotted.__hash__ is object.__hash__, Plain.__hash__ == Exception.__hash__
repr(Plain.__hash__), Plain.__hash__.__name__, Plain.__hash__.__doc__, Plain.__hash__.__objclass__
inspect.getmembers(Plain, inspect.isfunction), inspect.getmembers(Plain(), inspect.ismethod)
inspect.ismethoddescriptor(Plain.__hash__), inspect.isroutine(Plain.__hash__), type(Plain().__hash__)
pickle.loads(pickle.dumps(object.__hash__)) is object.__hash__, copy.deepcopy(Plain.__hash__) is Plain.__hash__
[hash(each) == each.__hash__() == object.__hash__(each) for each in (Plain(), Slotted(), Empty(), object(), Plain)]
None.__hash__() == hash(None), hash(len) == len.__hash__(), isinstance(Plain(), Hashable)
weakref.ref(Slotted())
thing = Plain(); {thing}; gone = weakref.ref(thing); del thing
|gone()
thing = Slotted(); thing.n = Plain(); {thing}; gone = weakref.ref(thing.n); del thing
|gone()
thing = Slotted(); thing.n = [thing, Plain()]; found = {thing}; gc.collect()
|thing in found, len(copy.deepcopy(found)), len(pickle.loads(pickle.dumps(found)))
things = [Slotted() for _ in range(500)]; found = set(things); del things[::2]
|len(found), all(each in found for each in things), Slotted() in found
@dataclass
|class Enemy:
|    def hit(self): pass
|isinstance(Enemy(), Hittable), issubclass(Enemy, Hittable), isinstance(Plain(), Hittable), Enemy.__hash__
class Cell: x: int
|Cell = dataclass(frozen=True)(Cell)
|{Cell(1): "wall"}.get(Cell(1))
class Cell: x: int
|hash(dataclass(Cell)(1))
class Cell: x: int
|Cell = dataclass(unsafe_hash=True)(Cell)
|hash(Cell(1)) == hash(Cell(1))
class Cell: x: int = 3
|Cell = dataclass(slots=True, eq=False)(Cell)
|sorted(vars(Cell)), len({Cell(), Cell()})
@dataclass(frozen=True, slots=True)
|class Cell(Empty): x: int
|len({Cell(1), Cell(1)})
class Both(Plain, ByValue): pass
|hash(Both()), "__hash__" in vars(Both), hash(type("Made", (Plain, ByValue), {})())
class Both(Plain, ByValue):
|    def __hash__(self): return super().__hash__() + 1
|hash(Both())
class Pair(Plain, tuple): pass
|Pair((1, 2)) in {(1, 2)}, list(vars(Pair))
class Bag(Plain, list): pass
|hash(Bag())
class Mode(Plain, str, enum.Enum): EASY = "easy"
|Mode.EASY in {Mode("easy")}, list(Mode)
class Flags(enum.IntFlag): A = 1; B = 2
|hash(Flags.A | Flags.B), list(Flags.__members__)
class Point(typing.NamedTuple): x: int = 1
|Point() in {(1,)}, Point._fields
class Row(typing.TypedDict): x: int
|Row(x=1), "__hash__" in vars(Row)
class Shape(abc.ABC):
|    @abc.abstractmethod
|    def area(self): ...
|sorted(vars(Shape)), Shape.__abstractmethods__
class Key(Hashable): pass
|Key()
class Same(Plain):
|    def __eq__(self, other): return self is other
|    __hash__ = Plain.__hash__
|thing = Same()
|thing in {thing}, vars(Same)["__hash__"] is object.__hash__
class Same(Plain):
|    def __eq__(self, other): return self is other
|    def __hash__(self): return super().__hash__()
|thing = Same()
|thing in {thing}
class Late(Plain): pass
|Late.__hash__ = lambda self: 5
|first = hash(Late()); del Late.__hash__; thing = Late()
|first, thing in {thing}
class Mixin: pass
|class Child(Mixin): pass
|Mixin.__hash__ = None
|hash(Child())
class Other: pass
|thing = Plain(); found = {thing}; thing.__class__ = Other
|thing in found
log = []
|class Closer:
|    __slots__ = ()
|    def __del__(self): log.append("closed")
|class Both(Empty, Closer): __slots__ = ()
|class Child(Empty):
|    __slots__ = ()
|    def __del__(self): log.append("child")
|{Both(), Child(), Closer()}
|sorted(log)
log = []
|class Watching(type):
|    def __setattr__(cls, name, value): log.append(name)
|    def __getattribute__(cls, name): log.append(name); return super().__getattribute__(name)
|class Watched(metaclass=Watching): pass
|{Watched(), Watched}
|log
known = {}
|def registered(kind): known[kind()] = kind.__name__; return kind
|@registered
|class Spell: pass
|[known.get(key) for key in list(known)]
class Auto(type):
|    def __prepare__(name, bases): return collections.defaultdict(int)
|class Colors(metaclass=Auto):
|    red
|    class Inner: pass
|[name for name in vars(Colors) if "frame" in name], Colors.red, Colors.Inner.__name__
@lambda kind: 5
|class Five: pass
|Five
class Box(typing.Generic[typing.AnyStr]): pass
|len({Box[str], Box[str], Box[bytes]}), sorted(vars(Box))
class Fault(Exception): pass
|list(vars(Fault)), len({Fault(), Fault()})
@functools.total_ordering
|class Rank:
|    def __lt__(self, other): return False
|sorted(vars(Rank))
def fill(seen): seen.add(Plain()); fill(seen)
|try: fill(set())
|except RecursionError: return "too deep"
|None
"""
SPRITES = """
list(vars(pygame.sprite.Sprite)), pygame.sprite.Group.__hash__ is object.__hash__
class Hero(pygame.sprite.Sprite, ByValue): pass
|hash(Hero())
@dataclass(eq=False)
|class Hero(pygame.sprite.Sprite):
|    def __post_init__(self): super().__init__()
|len(pygame.sprite.Group(Hero(), Hero()))
"""


def test_classes_behave_as_without_framescope(write, outcomes):
    cases = cases_of(CLASSES) + cases_of(SPRITES)
    words = [str(write(program("import pygame" + CLASS_HEADER, cases)))]
    assert_same(outcomes(cases, words, is_bare=False), outcomes(cases, words, is_bare=True))


def test_a_native_games_classes_behave_as_without_framescope(write, outcomes):
    cases = cases_of(CLASSES)
    write(program(CLASS_HEADER, cases), "table.py")
    inside = outcomes(cases, [write(native(header="import table"))], is_bare=False)
    assert_same(inside, outcomes(cases, ["-c", "import table"], is_bare=True))


MIXER_HEADER = """
import copy, fractions, io, pathlib, numpy, pygame
pygame.init()
pygame.display.set_mode((8, 8))
mixer, music, END = pygame.mixer, pygame.mixer.music, pygame.USEREVENT
a, b = (mixer.Sound(buffer=bytes(8_000_000)) for _ in "ab")
channel = mixer.Channel(0)
def ends(): return len(pygame.event.get(END))
def before_each():
    mixer.stop(); mixer.stop(); mixer.set_num_channels(8); mixer.set_reserved(0)
    music.stop(); music.load("long.wav"); music.set_volume(1); music.set_endevent(END)
    channel.set_volume(1); channel.set_endevent(END); pygame.event.clear()
"""
MIXER = """
a.play(0.5)
a.play("1")
a.play(2**40)
a.play(0, 0, 0, 0)
a.play(loop=1)
a.play(1, loops=1)
bool(a.play(loops=numpy.int8(1), maxtime=50_000, fade_ms=False))
a.fadeout(0.5)
a.fadeout(time=5)
a.fadeout()
a.stop(1)
a.get_num_channels(1)
setattr(a, "name", "x")
setattr(channel, "name", "x")
repr(a), repr(channel), type(a).__name__, type(channel).__module__, a.play.__doc__, mixer.stop.__doc__
class Named(mixer.Sound):
|    def __init__(self): super().__init__("long.wav"); self.name = self._mixer = "x"
|    def get_length(self): return None
|Named().play().get_sound().name
class Mine(mixer.Channel):
|    def __init__(self): super().__init__(1); self._slot = self._mixer = "x"
|Mine().play(a), Mine().get_busy()
mixer.Sound(file=pathlib.Path("long.wav")).get_length(), type(copy.copy(a)) is mixer.Sound
mixer.Sound("missing.wav")
mixer.Sound()
mixer.Sound(3)
mixer.Sound(buffer=b"").play(), mixer.get_busy()
mixer.Channel(1.0)
mixer.Channel(id=1)
mixer.Channel(-1)
mixer.Channel(numpy.int64(3)).id, isinstance(channel, mixer.ChannelType), channel == mixer.Channel(0)
channel.play(None)
channel.play(a, 1.5)
channel.play(sound=a)
channel.play(Sound=a, fade_ms=0), channel.get_sound() is a
channel.queue(3)
channel.queue(sound=a)
channel.queue(a), channel.get_sound() is a, channel.get_queue()
channel.fadeout(1.0)
channel.set_volume("1")
channel.set_volume(1, None)
channel.set_volume(left=1)
[(channel.set_volume(each), channel.get_volume()) for each in (0.3, -1, 7, fractions.Fraction(1, 2), -0.001)]
channel.set_volume(0.2, 0.4), channel.get_volume()
channel.set_source_location(0, 300)
channel.set_endevent(None)
channel.set_endevent(type=END)
channel.set_endevent(), channel.get_endevent()
channel.play(a), channel.play(b), ends()
channel.play(mixer.Sound("long.wav")), channel.play(b), ends()
channel.play(mixer.Sound("long.wav")), channel.stop(), ends()
channel.play(a), channel.queue(b), channel.play(a), channel.get_queue(), ends()
channel.play(a), channel.queue(b), channel.stop(), channel.get_sound() is b, ends()
channel.play(a), channel.queue(b), mixer.stop(), channel.get_sound() is b, ends()
channel.play(a), channel.queue(b), a.stop(), channel.get_sound() is b, ends()
channel.play(a, fade_ms=10**8), channel.get_volume(), channel.stop(), channel.get_volume()
last = mixer.Channel(7); last.set_endevent(END); last.play(a); mixer.set_num_channels(2)
|ends(), mixer.get_busy(), mixer.set_num_channels(8), last.get_endevent() == END
mixer.set_num_channels(-1), mixer.get_num_channels()
mixer.set_num_channels(8.0)
mixer.set_num_channels(count=8)
mixer.set_reserved("2")
mixer.set_reserved(99), a.play()
mixer.find_channel(force=True).get_busy(), mixer.find_channel(0).get_busy()
mixer.find_channel(None)
mixer.fadeout(1.5)
mixer.stop(1)
mixer.get_busy(now=True)
music.play(-1.0)
music.play(0, "1")
music.play(fade_ms=1.5)
music.play(loops=numpy.int64(-1), start=numpy.float32(1)), music.get_busy()
music.play(0, 1000)
music.play(0, -5), music.get_busy()
music.play(), music.set_pos(1000)
music.play(), music.set_pos(-1)
music.play(), music.set_pos("1")
music.play(), music.set_pos(pos=1)
music.play(), music.fadeout(0), music.get_busy(), ends()
music.play(), music.fadeout(50_000), music.play(), music.get_busy(), ends()
music.play(), music.pause(), music.fadeout(50_000), music.load("long.wav"), ends()
music.play(), music.pause(), music.play(), music.get_busy()
music.play(), music.load("long.wav"), music.get_busy(), ends()
music.queue("long.wav"), music.get_busy()
music.queue("long.wav", loops=1.0)
music.queue("missing.wav")
music.fadeout(1.5)
music.fadeout(time=1)
music.set_volume(None)
music.set_volume(volume=1)
[(music.set_volume(each), music.get_volume()) for each in (0.3, -1, 7, True, numpy.float32(0.5))]
music.set_endevent("x")
music.load(filename=pathlib.Path("long.wav"), namehint="wav"), music.load(b"long.wav")
music.load("long.wav", None)
music.load(None)
music.load(io.BytesIO(b"not music at all, whatever it is called"))
music.load()
file = open("long.wav", "rb"); music.load(file); was_closed = file.closed; music.unload()
|was_closed, file.closed
music.unload(), music.play()
music.get_metadata(), music.get_metadata("long.wav")
music.queue("long.wav"), music.unload(), music.get_metadata()
music.get_metadata(namehint="wav")
music.stop(1)
"""


def test_the_mixer_behaves_as_without_framescope(write, outcomes, tmp_path):
    write_wave(tmp_path / "long.wav", [0] * 400_000, 8000)
    cases = cases_of(MIXER)
    words = [str(write(program(MIXER_HEADER, cases)))]
    assert_same(outcomes(cases, words, is_bare=False), outcomes(cases, words, is_bare=True))


SURROUNDINGS_HEADER = """
"The game's docstring."
import builtins, collections, copy, inspect, io, os, pickle, sys, time, pygame, helper
HOOKED = [open, os.stat, os.listdir, time.time, time.sleep, pygame.init, pygame.event.get, pygame.mixer.music.play]
class Auto(type):
    def __prepare__(name, bases): return collections.defaultdict(int)
class Tuned(metaclass=Auto):
    "Its docstring."
    SPEED = 3
"""
SURROUNDINGS = """
sorted(name for name in globals() if name.startswith("__"))
__name__, __file__, __package__, __cached__, __spec__ and __spec__.name, __builtins__ is builtins
type(__loader__), __loader__.name, __loader__.path, sys.modules["__main__"].__dict__ is globals()
sys.argv, sys.orig_argv[1:], sys.path
list(vars(helper)), type(helper.__loader__), helper.__spec__.loader is helper.__loader__, helper.__cached__
Tuned.__doc__, [name for name in vars(Tuned) if "frame" in name], inspect.getsource(Tuned)
inspect.signature(helper.move), inspect.getsource(helper.move), helper.move.__code__.co_firstlineno, vars(helper.move)
[(each.__name__, each.__qualname__, each.__doc__, repr(each)) for each in HOOKED]
[(inspect.isbuiltin(each), inspect.isroutine(each), inspect.isfunction(each)) for each in HOOKED]
[copy.deepcopy(each) is each is pickle.loads(pickle.dumps(each)) for each in HOOKED]
inspect.signature(open), inspect.signature(os.stat), inspect.signature(os.listdir)
class Holder: now = time.time
|Holder().now is time.time, Holder().now() > 0
open is io.open, os.stat in os.supports_fd
"""


@pytest.mark.parametrize("is_module", [False, True])
def test_a_games_modules_and_the_hooked_built_ins_are_as_bare(write, outcomes, is_module):
    cases = cases_of(SURROUNDINGS)
    write("SPEED = 2\ndef move(speed=SPEED): pass", "helper.py")
    script = write(program(SURROUNDINGS_HEADER, cases))
    words = ["-m", "game"] if is_module else [str(script)]
    assert_same(outcomes(cases, words, is_bare=False), outcomes(cases, words, is_bare=True))


def test_objects_get_their_hashes_in_the_order_that_recordings_rely_on(start):
    rig = start("""
        import dataclasses, pygame
        class Plain: pass
        class Slotted: __slots__ = ()
        class Meta(type): pass
        class Own(Plain):
            def __hash__(self): return super().__hash__()
        class Copied: pass
        Copied = dataclasses.dataclass(slots=True, eq=False)(Copied)
        makers = [Plain, Slotted, Slotted, Own, Copied, type("Child", (Plain,), {}), pygame.sprite.DirtySprite]
        hash(type("NoClassStatement", (), {})())
        hashes = [hash(make()) for make in makers] + [hash(Meta("Made", (), {}))]
        while True: pygame.time.wait(10)
    """)
    assert rig.ok("eval hashes") == [1, 2, 3, 4, 5, 6, 7, 8]
