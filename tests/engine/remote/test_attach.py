"""A real server and real clients, on a loopback port of the test's own, taking turns in one process."""

import contextlib
import pickle
import socket
import stat
import struct

import msgspec
import numpy as np
import pytest
from attached import Attached
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from marks import IS_WINDOWS
from support import free_port, hosted, native

from framescope.app.runners.headless_gl import headless_context
from framescope.engine.core.errors import CommandError
from framescope.engine.debugger.queries import RowsQuery
from framescope.engine.remote import messages
from framescope.engine.remote.client import connect
from framescope.engine.remote.pictures import PictureReceiver
from framescope.engine.target.queries import (
    CompletionsQuery,
    CvarsQuery,
    DeclsQuery,
    EventsQuery,
    FilesQuery,
    LogQuery,
    Span,
    SubsystemsQuery,
    TimelineQuery,
    TimingsQuery,
)

GAME = native(
    "def render(self, draw): draw.sprite(DOT, self.count, 3, scale=9); draw.text('é', 20, 20); print('\\udc80')",
    "DOT = Image([[(255, 0, 0), (0, 0, 255)]])\nspeed = Cvar('speed', 1)\ntint = Cvar('tint', (1, 2, 3))",
)


@pytest.fixture
def serve(start, home):
    return lambda source=GAME, **options: start(
        source, live=True, home=home, standalone=True, listen=free_port(), **options
    )


@pytest.fixture
def attach(home):
    with contextlib.ExitStack() as cleanup:

        def attach(rig, **options):
            attached = Attached(rig, home, **options)
            cleanup.callback(attached.target.close)
            return attached

        yield attach


@pytest.fixture
def raw_connection():
    with contextlib.ExitStack() as cleanup:
        yield lambda rig: cleanup.enter_context(socket.create_connection(("127.0.0.1", rig.session.server.port)))


def framed(body):
    return struct.pack("<I", len(body)) + body


def test_nothing_listens_unless_asked_and_then_only_on_loopback_with_a_private_token(start, serve, home):
    rig = start(GAME, live=True, home=home)
    assert rig.session.server is None
    assert not (home / "attach").exists()
    server = serve().session.server
    token = home / "attach" / f"{server.port}.token"
    assert server._listener.getsockname()[0] == "127.0.0.1"
    assert IS_WINDOWS or stat.S_IMODE(token.stat().st_mode) == 0o600
    first = token.read_text()
    other = home / "attach" / f"{serve().session.server.port}.token"
    assert not token.exists()
    assert len(first) == 65
    assert first != other.read_text()


def test_a_port_that_is_taken_fails_the_step_with_advice(start, home):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        rig = start(GAME, live=True, home=home, listen=taken.getsockname()[1])
    assert "Choose another with --listen PORT" in rig.fails("step")


def test_with_no_game_attach_says_how_to_start_one(home):
    (home / "attach").mkdir(parents=True)
    (home / "attach" / f"{free_port()}.token").write_text("left by a kill")
    with pytest.raises(CommandError, match=r"no game is listening\. Start"):
        connect(home, None, None)


@pytest.mark.parametrize("source", [GAME, hosted(header="speed = 1\ntint = (1, 2, 3)")], ids=["native", "pygame"])
def test_an_attached_target_shows_what_the_local_one_does(serve, attach, write, source):
    write("a { b c }", "base/def/a.def")
    rig = serve(source, dedicated=True)
    client = attach(rig)
    for command in ("set speed 5", "key a down", "step 3"):
        client.ok(*command.split())
    rig.query(CvarsQuery())  # This asks a hosted game for its values.
    client.catch_up()
    for query in (CvarsQuery(), EventsQuery(9), TimingsQuery(), FilesQuery(), DeclsQuery()):
        assert client.query(query) == rig.query(query)
    attached_steps = [(step.name, step.state) for step in client.query(SubsystemsQuery())]
    assert attached_steps == [(step.name, step.state) for step in rig.query(SubsystemsQuery())]
    assert client.query(LogQuery()) == rig.query(LogQuery())
    assert client.target.display() == rig.target.display()
    assert client.target.status().frame == 3
    assert client.do("eval", "10**30, chr(0xDC80)").result == rig.ok("eval 10**30, chr(0xDC80)")
    assert client.query(CompletionsQuery("set spe")).words[0].endswith("speed")


def test_a_dedicated_games_picture_is_drawn_by_the_client(start, serve, attach):
    rig = start(GAME)
    rig.ok("step 4")
    expected = rig.pixels().copy()
    rig = serve(dedicated=True)
    client = attach(rig)
    client.target.pictures = pictures = PictureReceiver(headless_context)
    for _ in range(2):
        client.do("step", "2")
        client.catch_up()
    assert np.array_equal(np.frombuffer(pictures._canvas.read(), np.uint8).reshape(48, 64, 3), expected)
    assert len(pictures._sheets) == 1
    assert rig.step("gl").state == "skipped"


@pytest.mark.parametrize(
    "source",
    [
        hosted("screen.fill((9, 8, 7))\npygame.display.flip()\nclock.tick(50)"),
        native("uses_gl = True\ndef render(self, draw): draw.rect(0, 0, 64, 48, (9, 8, 7))"),
    ],
    ids=["pygame", "gl"],
)
def test_other_pictures_come_as_pixels(serve, attach, source):
    client = attach(serve(source))
    client.target.pictures = PictureReceiver(headless_context)
    client.do("step")
    client.catch_up()
    assert bytes(client.target.picture().pixels[:3]) == bytes((7, 8, 9))


def test_detaching_releases_only_that_clients_keys_and_ends_its_commands(serve, attach):
    rig = serve()
    rig.ok("key b down")
    client = attach(rig)
    for words in (("key", "a", "down"), ("key", "mouse1", "down"), ("set", "speed", "4"), ("step", "1000000000")):
        client.target.send(*words)
    client.until(lambda: rig.engine.frame > 2)
    client.target.close()
    rig.until(lambda: not rig.session.server.attached)
    assert list(rig.engine.events.down) == ["b"]
    assert rig.engine.control.steps_left == 0
    assert rig.ok("get speed") == 4


def test_quit_leaves_the_game_running_and_a_game_that_goes_is_reported(serve, attach):
    rig = serve()
    rig.ok("resume")
    first = attach(rig)
    second = attach(rig)
    first.ok("quit")
    first.until(lambda: first.target.has_quit)
    assert not rig.engine.quit_requested
    assert rig.engine.state == "running"
    rig.session.close()
    while not second.target.lost:
        second.target.wait(1)
    assert second.target.status().note == "detached: the game has ended"
    reply = second.do("step")
    assert not reply.ok


def test_a_standalone_game_is_suspended_without_focus_unless_it_is_being_inspected(serve, attach):
    rig = serve()
    rig.ok("resume; focus off")
    assert not rig.engine.is_running_freely
    rig.ok("com_dontSuspend 1")
    assert rig.engine.is_running_freely
    rig.ok("com_dontSuspend 0")
    attach(rig)
    assert rig.engine.is_running_freely


def test_a_file_is_relative_to_where_the_inspector_was_started(serve, attach, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    reply = attach(serve()).do("screenshot", "a.png")
    assert reply.result == str(tmp_path / "elsewhere" / "a.png")


def test_a_wrong_token_is_refused_and_runs_nothing(serve, attach, raw_connection):
    rig = serve()
    client = attach(rig, token="é" * 64)
    assert client.target.lost == "the token is wrong"
    raw_connection(rig).sendall(framed(msgspec.msgpack.encode(messages.Enter(b"quit"))))
    rig.until(lambda: rig.session.server.refused >= 3)
    assert not rig.engine.quit_requested


@pytest.mark.parametrize(
    "garbage",
    [b"GET / HTTP/1.1\r\n\r\n", framed(pickle.dumps(print)), framed(b""), framed(b"\x91" * 8000), b"\xff" * 4],
    ids=["http", "pickle", "empty", "deep", "huge"],
)
@pytest.mark.parametrize("admitted", [False, True])
def test_garbage_only_closes_its_own_connection(serve, attach, raw_connection, garbage, admitted):
    rig = serve()
    good = attach(rig)
    bad = attach(rig).target._link.connection if admitted else raw_connection(rig)
    bad.sendall(garbage)
    rig.engine.tick()
    rig.until(lambda: len(rig.session.server._peers) == 1)
    reply = good.do("step")
    assert reply.frame == 1
    assert rig.logged("error") == []


def test_idle_connections_do_not_lock_the_user_out_and_are_closed_in_time(serve, attach, raw_connection):
    rig = serve()
    for _ in range(50):
        raw_connection(rig)
        rig.engine.tick()
    attach(rig).ok("step")
    rig.tick_at(rig.now + 6000)
    assert len(rig.session.server._peers) == 1


def test_a_client_that_stops_reading_has_a_bounded_backlog_and_frames_go_on(serve, attach):
    rig = serve()
    client = attach(rig)
    request = framed(msgspec.msgpack.encode(messages.Send(0, "panels", [b"eval", b"'x' * 100_000"])))
    client.target._link.connection.sendall(request * 500)
    reply = rig.do("step 300")
    assert reply.frame == 300
    (peer,) = rig.session.server._peers
    assert 0 < peer.link.unsent < 16 << 20
    assert peer.link.connection.fileno() not in rig.tick_at(rig.now + 60_000).wake_on
    rig.until(lambda: rig.tick_at(rig.now + 2000).wait_ms >= 250)  # Once the socket takes no more, the game idles.


PLAIN = st.recursive(
    st.none() | st.integers(-(2**63), 2**63) | st.binary(max_size=9) | st.sampled_from(["panels", "events", "x"]),
    lambda inner: st.lists(inner, max_size=3),
)
FIELDS = st.sampled_from(["id", "source", "words", "head", "text", "name", "query", "wants_picture"])


def test_no_message_from_a_client_that_was_let_in_breaks_the_server(serve, home):
    rig = serve()

    @settings(suppress_health_check=list(HealthCheck), max_examples=settings().max_examples // 2)
    @given(
        st.builds(
            messages.Send,
            st.just(0),
            st.just("panels"),
            st.lists(st.binary(max_size=1)),
            st.none() | st.binary(max_size=1),
        )
        | st.builds(
            messages.Ask,
            st.just(0),
            st.just("CompletionsQuery"),
            st.builds(messages.Payload, st.binary(), st.booleans()),
        )
        | st.builds(
            messages.Ask,
            st.just(0),
            st.just("EventsQuery"),
            st.integers(-9, 2**63 - 1).map(EventsQuery).map(messages.Payload.of),
        )
        | st.builds(messages.Look, st.booleans())
        | st.builds(
            dict, st.dictionaries(FIELDS, PLAIN), type=st.sampled_from(["Send", "Look", "Ask", "Enter", "Hello"])
        )
    )
    def survives(message):
        with contextlib.closing(Attached(rig, home).target) as target:
            target._link.connection.sendall(framed(msgspec.msgpack.encode(message)))
            for _ in range(2):
                rig.tick_at(rig.now + 20)
        rig.until(lambda: not rig.session.server.attached)
        assert not any("Traceback" in line for line in rig.logged("error"))

    survives()


def test_a_query_in_every_tick_does_not_hold_back_the_views(serve, attach):
    rig = serve()
    client = attach(rig)
    views_before = client.target.views
    for _ in range(50):
        client.target.query(TimingsQuery(), lambda timings: None)
        client.target.poll()
        rig.tick_at(rig.now + 20)
    assert client.target.views > views_before + 5


def test_a_game_that_stops_answering_is_shown_as_hung(serve, attach):
    client = attach(serve())
    now = client.target.clock()
    client.target.clock = lambda: now + 10
    assert client.target.status().state == "hung"
    client.ok("echo")
    assert client.target.status().state == "paused"


@pytest.mark.parametrize("source", [GAME, hosted()], ids=["native", "pygame"])
def test_an_attached_inspector_has_the_timeline_and_can_go_back(serve, attach, source):
    rig = serve(source)
    attached = attach(rig)
    span = Span(0, 100, 50, 4, pointed=30)
    for words in ("step 20", "key a down", "step 40", "bookmark", "back 15"):
        attached.ok(*words.split())
    attached.catch_up()
    view = attached.query(TimelineQuery(span))
    status = attached.target.status()
    assert view == rig.query(TimelineQuery(span))
    assert view.pointed.frame == 31
    assert status.frame == 45
    assert status.newest == 60
    assert view.marks[-1].frame == 60
    assert view.lanes[0][0] == "a"


@pytest.mark.parametrize(
    "source", [GAME, hosted("pygame.event.get()\ncount += 1\npygame.display.flip()\nclock.tick(50)", "count = 0")]
)
def test_the_debugger_works_through_the_socket(serve, attach, source):
    attached = attach(serve(source))
    count = "game.count" if source is GAME else "count"
    attached.do("step", "9")
    found = attached.do("when", f"{count} == 4")
    assert found.result == 4
    attached.ok("poke", count, "50")
    place = attached.do("stepInto").result
    attached.catch_up()
    assert attached.target.status().stop.stack[-1].line == place["line"]
    errors = []
    attached.target.query(RowsQuery(nodes=3), pytest.fail, errors.append)
    attached.until(lambda: errors)
    assert errors[0].startswith("the query is not valid")
    assert attached.query(RowsQuery(paths=(count,))).rows[0].text == "50"
    reply = attached.do("step")
    assert reply.frame == 10
    assert attached.do("eval", count).result == 51
