"""Every message between the engine and a real hosted game matches its type in the protocol."""

import json
import typing
from collections import deque
from pathlib import Path

import msgspec
import pytest
from support import hosted, write_wave
from timed_games import walker

from framescope.engine.probe import protocol
from framescope.engine.probe.frame_report import FrameReport
from framescope.engine.probe.host.wire import Wire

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
WRITES_A_FILE = "if n == 5: open('save.txt', 'w').write(str(pace))"
# A replay can neither repeat nor fake a program that is started inside an event loop.
UNREPEATABLE = "async def run(): await (await asyncio.create_subprocess_shell('true')).wait()"


def types_by_kind(union):
    return {typing.get_args(typing.get_type_hints(member)["kind"])[0]: member for member in typing.get_args(union)}


def as_json(value):
    return json.loads(json.dumps(value))


def check(messages, union):
    """Validate MESSAGES, and require one of every kind. `convert` drops unknown fields, so its result is compared."""
    types = types_by_kind(union)
    for message in messages:
        assert as_json(msgspec.convert(message, types[message["kind"]])) == message
    assert {message["kind"] for message in messages} == set(types)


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


def test_real_games_use_every_kind_of_message_and_each_matches_its_type(start, write, traffic, monkeypatch):
    write_wave(Path("tone.wav"), [1000] * 2000)
    rig = start(
        walker("pygame", "if n == 2: input()\nif n == 9: breakpoint()", EVERY_FEATURE), sets=["pace 7", "in_gamepads 1"]
    )
    rig.ok("answer hello; key right down; watch x; step 6; set pace 3; get pace; step 2; back 3; step 3")
    rig.ok("back 2; step 2; eval open('note.txt', 'w').close()")
    rig.ok("step")
    line = Path("game.py").read_text().splitlines().index("    n += 1") + 1
    rig.ok(f"breakAt game.py:{line}")
    rig.do("step")
    rig.ok("stepOver")

    rig = start(walker("pygame", WRITES_A_FILE))
    rig.ok("step 8; seek 2; set pace 4; step 8")

    rig = start(walker("pygame", "if n == 3: asyncio.run(run())\nif n == 6: 1 / 0", f"import asyncio\n{UNREPEATABLE}"))
    rig.ok("step 4")
    rig.fails("verify")
    rig.fails("seek 4; step 4")

    write("raise ImportError('broken')", "broken/pygame.py")
    monkeypatch.setenv("PYTHONPATH", str(Path("broken").resolve()))
    rig = start(hosted())
    rig.fails("step")

    sent, received = traffic
    check(sent, protocol.ToGame)
    check(received, protocol.ToEngine)
    reported = {part for message in received if message["kind"] == "report" for part in message}
    assert set(typing.get_type_hints(FrameReport)) - reported <= {"wants_line", "is_tied"}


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
