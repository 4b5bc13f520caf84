"""Every message between the engine and a real hosted game matches its type in the protocol."""

import functools
import json
import textwrap
import types
import typing
from collections import deque
from pathlib import Path
from typing import Any

import msgspec
import pytest
import support
from marks import HAS_FORKS
from support import hosted, write_wave
from timed_games import walker
from toolkit_games import WITH_TOOLKITS, opengl_game, pyxel_game

from framescope.engine.core.game import GameLibrary
from framescope.engine.debugger.queries import DescribeQuery, HoverQuery, InspectQuery
from framescope.engine.probe import draw_report, frame_request, observations, problem_report, protocol, questions
from framescope.engine.probe.frame_report import FrameReport
from framescope.engine.probe.host.wire import Wire
from framescope.engine.problems.replays import Follower
from framescope.engine.target.queries import ExpressionCompletionsQuery

EVERY_FEATURE = """
    pygame.joystick.init()
    pygame.display.set_icon(pygame.Surface((4, 4)))
    pygame.mouse.set_visible(False)
    pygame.mouse.set_pos(3, 4)
    pygame.mouse.set_cursor((1, 1), pygame.Surface((4, 4)))
    pygame.mixer.music.load("tone.wav")
    pygame.mixer.music.play()
    beep = pygame.mixer.Sound("tone.wav")
    beep.play()
    pygame.event.post(pygame.event.Event(pygame.USEREVENT))
    """
OPENGL_ERROR = "ctx.enable_direct(12345)", "import moderngl\nctx = moderngl.create_context()"
WRITES_A_FILE = "if n == 5: open('save.txt', 'w').write(str(pace))"
# A replay can neither repeat nor fake a program that is started inside an event loop.
UNREPEATABLE = "async def run(): await (await asyncio.create_subprocess_shell('true')).wait()"
FORK_MESSAGES = {
    protocol.TakeCheckpoint,
    protocol.CheckpointResult,
    protocol.CheckpointReady,
    protocol.Wake,
    protocol.Woke,
}


DRAWS_AND_STALLS = """
    pygame.transform.scale(tile, (8, 8))
    screen.blit(tile, (0, 0))
    for box in boxes: screen.blit(tile, box.move(-scroll, 0))
    screen.blit(tile, (9, 0), special_flags=pygame.BLEND_ADD)
    pygame.draw.circle(screen, "red", (20, 20), 5)
    screen.get_at((0, 0))
    if n == 2: [screen.set_at((1, 1), "red") for _ in range(10_001)]
    if n == 3: pygame.time.wait(500)
    if n == 4: [number * 2 for number in range(500_000)]
    """
OBJECTS = "screen = pygame.display.get_surface()\ntile = pygame.Surface((4, 4))\nboxes = [pygame.Rect(1, 1, 9, 9)]\n"
OBJECTS += "scroll = 0"


class Validator:
    """Checks JSON against types, and remembers which `TypedDict`s it has met.

    msgspec takes no union of several `TypedDict`s, and drops unknown fields. So it is given only the values inside.
    """

    def __init__(self):
        self.met = set()

    def check(self, value, hint):
        self.met |= self._types_in(value, hint)

    def _types_in(self, value, hint):
        origin = typing.get_origin(hint)
        arguments = typing.get_args(hint)
        if hint == typing.ForwardRef("Json") or hint == "Json":
            return self._types_in(value, questions.Json)
        if origin in (types.UnionType, typing.Union):
            return self._types_in_union(value, arguments)
        if typing.is_typeddict(hint):
            return self._types_in_fields(msgspec.convert(value, dict), hint)
        if origin is list:
            return set().union(*(self._types_in(item, arguments[0]) for item in msgspec.convert(value, list)))
        if (origin is tuple and ... not in arguments) or hasattr(hint, "_fields"):
            return self._types_in_tuple(msgspec.convert(value, list), arguments or type_hints(hint).values())
        if origin is dict:
            return set().union(*(self._types_in(item, arguments[1]) for item in msgspec.convert(value, dict).values()))
        msgspec.convert(value, Any if hint is object else hint)
        return set()

    def _types_in_tuple(self, items, hints):
        if len(items) != len(hints):
            raise msgspec.ValidationError(f"expected {len(hints)} items, got {len(items)}")
        return set().union(*map(self._types_in, items, hints))

    def _types_in_union(self, value, members):
        errors = []
        for member in members:
            try:
                return self._types_in(value, member)
            except msgspec.ValidationError as error:
                errors.append(str(error))
        raise msgspec.ValidationError(" | ".join(errors))

    def _types_in_fields(self, value, hint):
        fields = type_hints(hint)
        wrong = (value.keys() - fields.keys()) | (hint.__required_keys__ - value.keys())
        if wrong:
            raise msgspec.ValidationError(f"{hint.__name__} has unknown or missing fields: {sorted(wrong)}")
        return {hint}.union(*(self._types_in(item, fields[name]) for name, item in value.items()))


type_hints = functools.cache(typing.get_type_hints)


def result_types():
    """Return the type of each kind of question's result, as the overloads of `answer_to` promise it."""
    results = {"digest": questions.StateDigest}  # No command waits for this one.
    for overload in typing.get_overloads(GameLibrary.answer_to):
        hints = overload.__annotations__
        (kind,) = typing.get_args(type_hints(hints["question"])["kind"])
        results[kind] = typing.get_args(hints["return"])[-1]
    return results


def public_types(*modules):
    members = [member for module in modules for name, member in vars(module).items() if not name.startswith("_")]
    return set(filter(typing.is_typeddict, members))


def as_json(value):
    return json.loads(json.dumps(value))


@pytest.fixture
def traffic(monkeypatch):
    """Record the messages that the engine sends and receives, on all its wires."""
    sent, received = [], []

    class Inbox(deque):
        def append(self, message):
            received.append(as_json(message))
            super().append(message)

    def recording(send):
        def record(wire, message):
            sent.append(as_json(message))
            send(wire, message)

        return record

    def init(wire, connection, real_init=Wire.__init__):
        real_init(wire, connection)
        wire.inbox = Inbox()

    monkeypatch.setattr(Wire, "__init__", init)
    monkeypatch.setattr(Wire, "send", recording(Wire.send))
    monkeypatch.setattr(Wire, "send_plain", recording(Wire.send_plain))
    return sent, received


def check_traffic(sent, received):
    validator = Validator()
    for message in sent:
        validator.check(message, protocol.ToGame)
    for message in received:
        validator.check(message, protocol.ToEngine)
    return validator


def test_real_games_use_every_kind_of_message_and_each_matches_its_type(start, write, traffic, monkeypatch):
    write_wave(Path("tone.wav"), [1000] * 2000)
    rig = start(
        walker("pygame", "if n == 2: input()\nif n == 9: breakpoint()", EVERY_FEATURE), sets=["pace 7", "in_gamepads 1"]
    )
    rig.ok("answer hello; key right down; watch x; step 6; set pace 3; get pace; step 2; back 3; step 3")
    rig.ok("verify; back 2; step 2; eval open('note.txt', 'w').close()")
    rig.ok("step")
    line = Path("game.py").read_text().splitlines().index("    n += 1") + 1
    rig.ok(f"breakAt game.py:{line}")
    rig.do("step")
    rig.ok(f"stepOver; logAt game.py:{line} (n, 'n')")

    write('{"speed": 2}', "balance.json")
    rig = start(walker("pygame", WRITES_A_FILE, "import json\njson.load(open('balance.json'))"))
    rig.ok("step 8; seek 2; set pace 4; step 8")

    rig = start(walker("pygame", "if n == 3: asyncio.run(run())\nif n == 6: 1 / 0", f"import asyncio\n{UNREPEATABLE}"))
    rig.ok("step 4")
    rig.fails("verify")
    rig.fails("seek 4; step 4")

    rig = start(walker("pygame"), sets=["com_rewind snapshot"])
    rig.ok("step 90; back; back; set com_historyMB 0; seek 80")

    # The entropy is reported as an answer, and only a replay meets the write that cannot be redirected.
    rig = start(walker("pygame", "os.urandom(1)\nif pace == 4: io.FileIO('raw.txt', 'w')", "import io"))
    rig.fails("step 4; seek 1; set pace 4; seek 4")

    start(pyxel_game(), WITH_TOOLKITS).ok("step")
    start(opengl_game(*OPENGL_ERROR), WITH_TOOLKITS).ok("step")

    write("raise ImportError('broken')", "broken/pygame.py")
    monkeypatch.setenv("PYTHONPATH", str(Path("broken").resolve()))
    rig = start(hosted())
    rig.fails("step")

    sent, received = traffic
    validator = check_traffic(sent, received)
    never_met = {*typing.get_args(protocol.ToGame), *typing.get_args(protocol.ToEngine)} - validator.met
    assert never_met == (set() if HAS_FORKS else FORK_MESSAGES)
    reported = {part for message in received if message["kind"] == "report" for part in message}
    assert set(typing.get_type_hints(FrameReport)) - reported <= {"wants_line", "has_open_resources"}


def test_every_question_answer_request_and_observation_matches_its_type(start, traffic):
    write_wave(Path("tone.wav"), [1000] * 2000)
    rig = start(walker("pygame", textwrap.dedent(DRAWS_AND_STALLS), OBJECTS + "\npygame.mixer.Sound('tone.wav')"))
    rig.ok("key right down; markChanges boxes; com_showRects 1; com_showVelocities 1; select boxes[0]")
    rig.ok("watch x; watch tile; watch missing; step 2; whyHidden boxes[0]")
    rig.fails("whyHidden missing")
    rig.ok("step 2; profile 4 traced; lastChange x; objects boxes; find tile; pick 3 3; poke x 5; eval {'a': [x]}")
    rig.fails("eval missing")
    rig.ok("set x 7; tunables boxes")
    rig.ok(f"set {next(row['name'] for row in rig.ok('literals game.py') if '@' in row['name'])} 64")
    rig.ok("step; back 2; step 2")
    rig.ok("whoChanged x; hotspots 3 4")
    rig.query(DescribeQuery("tile", 8))
    rig.query(ExpressionCompletionsQuery("ti"))
    locate = rig.session.parts.debugger.selection.locate_request("boxes[0]")
    rig.engine.game.ask({"kind": "observe", "frame": rig.engine.frame, "request": locate}, lambda answer: None)
    source = Path("game.py").read_text()
    rig.ok(f"breakAt game.py:{source.splitlines().index('    n += 1') + 1}")
    rig.do("step")
    rig.query(HoverQuery(rig.engine.stop.stack[-1].file, rig.engine.stop.stack[-1].line, 4))
    rig.query(InspectQuery("boxes", -1))
    rig.ok('poke x 9; breakOnChange n hit 9 log "{n}"')
    rig.ok(f"where; lineCounts game.py; unbreak; logAt game.py:{rig.engine.stop.stack[-1].line} n; unlog")
    Path("game.py").write_text(source + "\nEDITED = 1\n")
    rig.ok("reload")
    write_wave(Path("tone.wav"), [2000] * 2000)
    rig.ok("reload")

    sent, received = traffic
    validator = check_traffic(sent, received)
    kinds = {message["id"]: message["question"]["kind"] for message in sent if message["kind"] == "question"}
    results = result_types()
    answered = set()
    for message in received:
        if message["kind"] == "answer" and "value" in message["answer"]:
            validator.check(message["answer"]["value"], results[kinds[message["id"]]])
            answered.add(kinds[message["id"]])
    assert answered == set(results)
    # A native game's capture is never sent, and a refusal, the checks and OpenGL's draws have tests of their own below.
    never_met = public_types(questions, frame_request, observations, draw_report) - validator.met
    never_met -= public_types(problem_report)
    assert never_met == {draw_report.NativeDraws, draw_report.RefusedDraws, draw_report.ChangeImage}


def test_the_checks_request_and_report_match_their_types(start, traffic, monkeypatch):
    monkeypatch.setattr(
        "support.locate", lambda arguments, real=support.locate: real(arguments)._replace(is_checked=True)
    )
    rig = start(hosted("pygame.event.get()\ncart.x += 1.5\nclock.tick(50)", "cart = pygame.Rect(0, 0, 1, 1)"))
    rig.engine.features.add(services=[Follower(rig.engine, last=9, has_hitches=False)])
    rig.ok("step 9")
    assert public_types(problem_report) <= check_traffic(*traffic).met


def test_a_capture_of_opengl_matches_its_types(start, traffic):
    start(opengl_game("glRectf(0, 0, 1, 1)", "from OpenGL.GL import *"), WITH_TOOLKITS).ok("step; draws")
    assert draw_report.ChangeImage in check_traffic(*traffic).met


def test_a_refused_capture_matches_its_type(start, traffic, monkeypatch):
    monkeypatch.setattr("framescope.engine.draws.model.MAX_CALLS", 1)
    rig = start(walker("pygame", textwrap.dedent(DRAWS_AND_STALLS), OBJECTS))
    rig.ok("step")
    rig.fails("draws")
    assert draw_report.RefusedDraws in check_traffic(*traffic).met


@pytest.mark.parametrize("wrong", [{"lens": [0, 0, 1]}, {"rects": [[1, 2, 3]]}, {"selected": "player"}])
def test_the_validator_refuses_a_wrong_field_deep_inside_a_message(wrong):
    outlines = {"transform": [1, 1, 0, 0], "selected": None, "rects": [], "velocities": []}
    outlines |= {"label": "", "is_in_doubt": False}
    Validator().check({"outlines": outlines}, observations.Observations)
    with pytest.raises(msgspec.ValidationError):
        Validator().check({"outlines": outlines | wrong}, observations.Observations)


def test_an_unknown_message_from_the_game_is_an_error(start):
    rig = start(hosted())
    game = rig.engine.game
    game._process.wire.inbox.append({"kind": "gossip"})
    with pytest.raises(protocol.ProtocolError, match="gossip"):
        game.poll()


def test_an_unknown_message_from_the_engine_is_an_error(start):
    rig = start(hosted())
    rig.engine.game._process.wire.send({"kind": "gossip"})
    assert "unknown message: {'kind': 'gossip'}" in rig.fails("step")
