"""Queries and events, through the local target and through an attached one."""

import copy
from dataclasses import dataclass, replace

import pytest
from attached import Attached
from support import answer_to, free_port, hosted, native

from framescope.engine.causes import queries as causes
from framescope.engine.compare import queries as compare
from framescope.engine.core.query import Query, answers
from framescope.engine.core.service import Service
from framescope.engine.debugger import queries as debugger
from framescope.engine.draws import queries as draws
from framescope.engine.probe.source.instrument import source_digest
from framescope.engine.problems import queries as problems
from framescope.engine.profiler import queries as profiler
from framescope.engine.target import queries as systems
from framescope.engine.target.protocol import Continued, Output, Stopped
from framescope.engine.tuning import queries as tuning

GAMES = {
    "native": native("def render(self, draw): draw.rect(self.count, 0, 9, 9, (9, 8, 7))", "bag = {'a': [1, 2]}"),
    "hosted": hosted(
        "pygame.event.get()\nscreen.fill((9, 8, 7))\npygame.display.flip()\nclock.tick(50)", "bag = {'a': [1, 2]}"
    ),
}


def samples(game_file):
    """Return one query of each kind. A new kind of query must be added here."""
    return [
        causes.InquiryQuery(),
        compare.ComparisonQuery(),
        compare.SuggestSweepQuery(),
        debugger.CurrentLineQuery(),
        debugger.DescribeQuery("bag", 32),
        debugger.HoverQuery(str(game_file), 1, 0),
        debugger.InspectQuery("bag['a']"),
        debugger.LastingPathQuery("bag['a']"),
        debugger.LineCountsQuery(str(game_file)),
        debugger.LogLanesQuery(0, 10, 5, 2),
        debugger.LogRowsQuery(1, 0, 5),
        debugger.LogsQuery(),
        debugger.PlotsQuery(0, 10, 5),
        debugger.PokesQuery(),
        debugger.RowsQuery((debugger.TreeNode(""), debugger.TreeNode("bag")), ("bag['a']",)),
        debugger.SearchQuery("bag"),
        debugger.SourceFilesQuery(),
        debugger.SourceQuery(str(game_file)),
        debugger.StackQuery(),
        debugger.WatchesQuery(),
        draws.CallPreviewsQuery((1,), 16),
        draws.CaptureQuery(),
        draws.PixelCallsQuery(5, 5),
        profiler.HotspotsQuery(),
        profiler.LineTimesQuery(str(game_file), source_digest(game_file.read_bytes())),
        problems.ProblemsQuery(),
        profiler.SeriesQuery("memory MB"),
        profiler.SpikesQuery(3),
        systems.CompletionsQuery("set ti"),
        systems.CvarsQuery(),
        systems.CvarSectionsQuery("a"),
        systems.DeclsQuery(),
        systems.EventsQuery(9),
        systems.ExpressionCompletionsQuery("bag['"),
        systems.FilesQuery(),
        systems.LogQuery(),
        systems.NamesQuery(),
        systems.PixelQuery(5, 5),
        systems.ScreenshotQuery(16),
        systems.SubsystemsQuery(),
        systems.TimelineQuery(systems.Span(0, 10, 5, 2, pointed=2)),
        systems.TimingsQuery(),
        tuning.CvarPlaceQuery("bag.a.0"),
        tuning.NumbersQuery(str(game_file), source_digest(game_file.read_bytes()), (1, 99), (0, 99)),
    ]


@pytest.fixture(params=["local", "attached"])
def open_game(request, start, home):
    """Start a standalone game. Return its rig, a target for it, and the function that waits on that target."""
    clients = []

    def open_game(source):
        rig = start(source, live=True, home=home, standalone=True, listen=free_port())
        if request.param == "local":
            return rig, rig.target, rig.until
        clients.append(Attached(rig, home))
        return rig, clients[-1].target, clients[-1].until

    yield open_game
    for client in clients:
        client.target.close()


def observable_state(rig, home):
    engine = rig.engine
    next_request = {}
    for service in engine.features.services[Service.add_to_request]:
        service.add_to_request(next_request)
    return {
        "journal": copy.deepcopy(list(engine.journal.rows())),
        "cursor": engine.frame,
        "picture": rig.target.picture().serial,
        "pixels": rig.pixels().tobytes(),
        "log": engine.log.serial,
        # The first two follow the clock, which the attached client moves, and the replies that a hosted game sends.
        "status": replace(rig.target.status(), engine_fps=0, revision=0),
        "next request": copy.deepcopy(next_request),
        "stored files": {path: path.read_bytes() for path in home.rglob("*") if path.is_file()},
    }


@pytest.mark.parametrize("kind", GAMES)
def test_no_query_changes_anything(start, open_game, home, tmp_path, kind):
    start(GAMES[kind], live=True, home=home).ok("break len(bag) > 5")  # Stored, and not loaded into a standalone game.
    rig, target, wait = open_game(GAMES[kind])
    rig.ok("step 3; key a down; step 3; back 2; captureDraws")
    queries = samples(tmp_path / "game.py")
    assert {type(query) for query in queries} == set(rig.engine.features.queries.types.values())
    before = observable_state(rig, home)
    for query in queries:
        answer_to(query, target, wait)
        assert observable_state(rig, home) == before, query

    assert answer_to(debugger.WatchesQuery(), target, wait).breakpoints == ()
    rig.ok("loadBreakpoints")
    (stored,) = answer_to(debugger.WatchesQuery(), target, wait).breakpoints
    assert stored.text == "len(bag) > 5"


@pytest.mark.parametrize("kind", GAMES)
def test_an_attached_client_gets_the_local_answers(start, home, tmp_path, kind):
    rig = start(GAMES[kind], live=True, home=home, standalone=True, listen=free_port())
    client = Attached(rig, home)
    try:
        rig.ok(f"step 4; watch len(bag); captureDraws; breakAt {tmp_path / 'game.py'}:1")
        for query in samples(tmp_path / "game.py"):
            if not isinstance(query, systems.SubsystemsQuery):  # Its details follow the clock.
                assert client.query(query) == rig.query(query)
    finally:
        client.target.close()


@dataclass(frozen=True)
class EchoQuery(Query[tuple[str, int, bytes]]):
    text: str
    number: int


class EchoAnswers:
    @answers(EchoQuery)
    def echo(self, query):
        return query.text, 1 // query.number + query.number, b"\xff"


@pytest.mark.parametrize(("text", "number"), [("plain", 2), ("\udc80", 2), ("plain", 10**30)])
def test_a_new_query_works_once_its_feature_has_added_it(open_game, text, number):
    rig, target, wait = open_game(native())
    rig.engine.features.add(queries=[EchoAnswers()])
    for _ in range(2):  # An attached client is not sent the same result twice.
        assert answer_to(EchoQuery(text, number), target, wait) == (text, number, b"\xff")


def test_a_query_that_is_unknown_or_fails_gives_an_error_and_the_game_goes_on(open_game):
    rig, target, wait = open_game(native())
    errors = []
    target.query(EchoQuery("", 1), pytest.fail, errors.append)
    wait(lambda: errors)
    rig.engine.features.add(queries=[EchoAnswers()])
    target.query(EchoQuery("", 0), pytest.fail, errors.append)
    wait(lambda: len(errors) == 2)
    assert "EchoQuery" in errors[0]
    assert "ZeroDivisionError" in errors[1]
    reply = rig.do("step")
    assert reply.frame == 1


@pytest.mark.parametrize(
    "source",
    [native("def frame(self, engine): print('hi')"), hosted("pygame.display.flip()\nprint('hi')\nclock.tick(50)")],
    ids=GAMES,
)
def test_a_subscriber_gets_continued_output_and_stopped_events(open_game, source):
    rig, target, wait = open_game(source)
    rig.ok("step")
    early_events = []
    unsubscribe = target.subscribe(early_events.append)
    rig.engine.tick()
    rig.engine.log.info("ready")
    wait(lambda: any(isinstance(event, Output) and event.line.text == "ready" for event in early_events))
    unsubscribe()
    count_at_unsubscribing = len(early_events)

    events = []
    target.subscribe(events.append)
    target.send("step", "2")
    wait(lambda: Stopped("step", 3) in events)
    assert [event for event in events if not isinstance(event, Output)] == [Continued(), Stopped("step", 3)]
    before_stop = events[: events.index(Stopped("step", 3))]
    assert [event.line.text for event in before_stop if isinstance(event, Output)] == ["hi", "hi"]
    assert len(early_events) == count_at_unsubscribing


def test_show_draws_needs_a_capture_and_alone_restores_the_picture(start):
    rig = start(GAMES["native"])
    rig.ok("step")
    assert "captureDraws" in rig.fails("showDraws 0")
    rig.ok("captureDraws; showDraws 0")
    assert rig.target.screen.stand_in() is not None
    rig.ok("showDraws")
    assert rig.target.screen.stand_in() is None
