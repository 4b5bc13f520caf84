"""A replay sends nothing and starts nothing. It is given what the live call returned, or else it stops."""

import http.server
import os
import socket
import socketserver
import ssl
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from support import headless, results, wait_until
from timed_games import each_kind, each_path, look, walk, walker

from framescope.engine.history.recording.reader import read_recording

POST = "urllib.request.build_opener(urllib.request.ProxyHandler({}), *handlers).open(URL, b'score').read()"


class Leaderboard(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.heard.append(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"rank-%d" % (100 * len(self.server.heard)))

    def log_message(self, *_):
        pass


class Counter(socketserver.StreamRequestHandler):
    """Answers each line with how many it has had on this connection."""

    def handle(self):
        for count, line in enumerate(self.rfile, 1):
            self.server.heard.append(line.strip())
            self.wfile.write(b"%03d" % count)


class Datagrams(socketserver.BaseRequestHandler):
    def handle(self):
        self.server.heard.append(self.request[0])
        self.request[1].sendto(b"%03d" % len(self.server.heard), self.client_address)


@pytest.fixture
def serve():
    servers = []

    def serve(handler, kind=socketserver.ThreadingTCPServer, context=None):
        servers.append(server := kind(("127.0.0.1", 0), handler))
        server.heard, server.daemon_threads, server.port = [], True, server.server_address[1]
        if context:
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        return server

    yield serve
    for server in servers:
        server.shutdown()
        server.server_close()


def poster(kind, port, when="n == 10", scheme="http", handlers="[]"):
    header = f"import ssl, urllib.request\nURL, handlers = '{scheme}://localhost:{port}/', {handlers}"
    return walker(kind, f"if {when}: x += int({POST}[5:])", header)


def line_of(source, text):
    return next(number for number, line in enumerate(source.splitlines(), 1) if text in line)


@each_kind
@each_path
def test_a_score_is_posted_once_however_it_is_looked_at(start, serve, kind, path):
    server = serve(Leaderboard)
    rig = start(poster(kind, server.port), sets=[f"com_rewind {path}"])
    seen = walk(rig, 20)
    rig.ok("watch n; when n > 15; export all.gif; seek 10; draws; profile; verify; loop 5 15; step 25; loop")
    assert (rig.ok("seek 12") or look(rig), server.heard) == (seen[12], [b"score"])
    rig.ok("seek 3; set pace 2; seek 20; step")
    assert server.heard == [b"score"]
    rig.ok("seek 3; key right down; step 10; verify")
    assert server.heard == [b"score", b"score"]


@each_kind
def test_https_is_given_back_too(start, serve, kind):
    make = (
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -subj /CN=localhost"
    )
    subprocess.run(
        ["openssl", *make.split(), "-addext", "subjectAltName=DNS:localhost"], check=True, capture_output=True
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("cert.pem", "key.pem")
    server = serve(Leaderboard, context=context)
    handlers = "[urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile='cert.pem'))]"
    rig = start(poster(kind, server.port, scheme="https", handlers=handlers))
    seen = walk(rig, 12)
    assert (rig.ok("verify; seek 9; step") or look(rig), server.heard) == (seen[10], [b"score"])


@each_kind
def test_a_call_that_the_live_run_never_made_stops_the_replay_at_its_line(start, serve, kind):
    server = serve(Leaderboard)
    source = poster(kind, server.port, when="n == 10 and pace == 3")
    rig = start(source)
    said = rig.fails("step 20; seek 5; set pace 3; seek 20")
    assert (
        f"frame 10: game.py:{line_of(source, 'build_opener')} would connect to 127.0.0.1:{server.port}"
        in said.replace("::1", "127.0.0.1")
    )
    assert (rig.engine.frame, rig.engine.state, rig.engine.journal.newest, server.heard) == (9, "paused", 20, [])
    assert (rig.ok("set pace 4; seek 20"), rig.engine.frame, server.heard) == (None, 20, [])


@each_kind
def test_replies_stay_on_this_machine_and_out_of_the_recording(write, serve, kind):
    server = serve(Leaderboard)
    game = write(poster(kind, server.port))
    x = results(game, "+step 20", "+eval x", "+saveRecording run.fsrec")[1]
    assert "rank" not in Path("run.fsrec").read_text()
    assert results(game, "--replay", "run.fsrec", "+verify", "+eval x")[1] == x
    _, (reply,) = headless(game, "--replay", "run.fsrec", "+verify", FRAMESCOPE_HOME="elsewhere")
    assert (reply["frame"], "would connect to" in reply["error"], server.heard) == (9, True, [b"score"])


@each_kind
@pytest.mark.parametrize(
    "receive",
    [
        "link.recv(3)",
        "reader.read(3)",
        "select.select([link], [], [])[0] and link.recv(3)",
        "asyncio.run(asyncio.wait_for(later(), 99))",
    ],
)
def test_a_connection_outlasts_a_look_at_the_past(start, serve, kind, receive):
    server = serve(Counter)
    header = f"""
        import asyncio, select, socket
        async def later():
            link.setblocking(False)
            return await asyncio.get_running_loop().sock_recv(link, 3)
        def connect():
            global link, reader
            link = socket.create_connection(('127.0.0.1', {server.port})); reader = link.makefile('rb')
        """
    if kind == "pygame" and "asyncio" in receive:
        receive = "asyncio.run(later())"  # Its timeout would be on the virtual clock.
    rig = start(
        walker(kind, f"if n == 9: connect()\nif n >= 9: link.sendall(b'%d\\n' % n); x += int({receive})", header)
    )
    seen = walk(rig, 20)
    assert (rig.ok("watch n; back 5") or look(rig)) == seen[15]
    rig.ok("step 10; seek 3; seek 25; step 5; verify")
    assert server.heard == [b"%d" % n for n in range(9, 31)]


@each_kind
def test_in_a_new_future_a_connection_is_seen_to_end_and_a_datagram_socket_works_again(start, serve, kind):
    stream, datagrams = serve(Counter), serve(Datagrams, socketserver.UDPServer)
    header = f"""
        import socket
        link = socket.create_connection(('127.0.0.1', {stream.port}))
        udp = socket.socket(type=socket.SOCK_DGRAM); udp.bind(('127.0.0.1', 0))
        """
    each_frame = f"""
        udp.sendto(b'%d' % n, ('127.0.0.1', {datagrams.port})); x += int(udp.recvfrom(3)[0])
        try: link.sendall(b'%d\\n' % n); x += int(link.recv(3))
        except ConnectionError: x += 1000
        """
    rig = start(walker(kind, each_frame, header))
    before = rig.ok("step 4; seek 2; eval x")
    assert rig.ok("key right down; step; eval x") - before > 1000
    assert (stream.heard, datagrams.heard) == ([b"1", b"2", b"3", b"4"], [b"1", b"2", b"3", b"4", b"3"])
    assert "It sees that end" in rig.logged("warning")[-1]
    rig.ok("step; verify")


def test_a_game_that_listens_is_given_its_visitors_again(start):
    header = """
        import socket
        door = socket.create_server(('127.0.0.1', 0)); door.setblocking(False)
        """
    each_frame = """
        try: visitor = door.accept()[0]
        except BlockingIOError: pass
        else: visitor.setblocking(True); x += int(visitor.recv(9)); visitor.sendall(b'hello'); visitor.close()
        """
    rig = start(walker("pygame", each_frame, header))
    port = rig.ok("step 3; eval door.getsockname()[1]")
    for script in ("step 5; verify; seek 2; step 7", "step 2; verify"):
        with socket.create_connection(("127.0.0.1", port)) as visitor:
            visitor.sendall(b"500")
            rig.ok(script)
            assert (visitor.recv(9), visitor.recv(9)) == (b"hello", b"")


@each_kind
def test_a_thread_posts_once(start, serve, kind):
    server = serve(Leaderboard)
    header = f"""
        import threading, urllib.request
        URL, handlers, ranks = 'http://127.0.0.1:{server.port}/', [], []
        def post(): ranks.append(int({POST}[5:]))
        """
    each_frame = """
        global thread
        if n == 3: thread = threading.Thread(target=post); thread.start()
        if n == 9: thread.join(); x += ranks[0]
        """
    rig = start(walker(kind, each_frame, header))
    rig.ok("step 3")
    wait_until(lambda: server.heard, "the post")
    rig.ok("step 9; verify; seek 5; step 9")
    assert server.heard == [b"score"]


SCRIPT = "import sys; print('ran', file=open('ran.txt', 'a')); print(len(open('ran.txt').read()))"
PROGRAMS = {
    "run": "x += int(subprocess.run(WORDS, capture_output=True, text=True).stdout)",
    "call": "x += subprocess.call(WORDS, stdout=subprocess.DEVNULL)",
    "a pipe": "with subprocess.Popen(WORDS, stdout=subprocess.PIPE, text=True) as p: x += int(p.stdout.readline())",
    "popen": "x += int(os.popen(shlex.join(WORDS)).read())",
    "system": "x += os.system(shlex.join(WORDS) + '; exit 3')",
    "spawn": "x += os.spawnv(os.P_WAIT, WORDS[0], WORDS)",
    "a file of the game's": "x += through_a_file()",
    "a browser": "x += webbrowser.open('page.html')",
}


@each_kind
@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_is_started_once(start, write, monkeypatch, kind, name):
    write(SCRIPT, "tool.py")
    header = f"""
        import shlex, subprocess, tempfile, webbrowser
        WORDS = [{sys.executable!r}, '-IS', 'tool.py']
        webbrowser.register('test', None, webbrowser.GenericBrowser(WORDS), preferred=True)
        def through_a_file():
            with tempfile.NamedTemporaryFile() as file:
                subprocess.run(f'{{shlex.join(WORDS)}} > {{file.name}}', shell=True)
                return int(file.read())
        """
    rig = start(walker(kind, f"if n in (5, 8):\n    {PROGRAMS[name]}", header))
    seen = walk(rig, 12)
    assert (rig.ok("verify; seek 6; step 3") or look(rig)) == seen[9]
    rig.ok("step 5; saveRecording run.fsrec")
    assert Path("ran.txt").read_text() == "ran\nran\n"
    monkeypatch.setenv("FRAMESCOPE_HOME", "elsewhere")
    rig = start(Path("game.py").read_text(), recording=read_recording(Path("run.fsrec")))
    assert "frame 5: game.py:" in rig.fails("verify")
    assert Path("ran.txt").read_text() == "ran\nran\n"


def test_a_program_that_the_game_talks_to_outlasts_a_look_at_the_past(start):
    script = (
        "import sys\nfor count, line in enumerate(sys.stdin): print(count, file=open('ran.txt', 'a')); print(count)"
    )
    header = f"""
        import subprocess
        child = subprocess.Popen([{sys.executable!r}, '-uc', {script!r}], stdin=-1, stdout=-1, text=True, bufsize=1)
        """
    rig = start(
        walker("pygame", "print(n, file=child.stdin); x += int(child.stdout.readline()) + (child.poll() or 0)", header)
    )
    rig.ok("step 10; back 4; step 8; when n < 0; step; verify")
    assert Path("ran.txt").read_text().split() == [str(count) for count in range(15)]


@each_kind
def test_a_failure_to_start_or_to_connect_comes_back_as_it_was(start, kind):
    each_frame = """
        try: subprocess.run(['./no-such-program'])
        except FileNotFoundError as error: x += len(error.filename)
        try: socket.create_connection(closed)
        except ConnectionRefusedError as error: x += error.errno
        """
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        rig = start(walker(kind, each_frame, f"import socket, subprocess\nclosed = {unused.getsockname()}"))
        assert rig.ok("step 3; verify; eval x") > 3 * (len("./no-such-program") + 100)


def test_a_librarys_helper_still_runs_in_a_replay_that_has_no_replies(write):
    tool = write("#!/bin/sh\necho ran >> ran.txt\n", "bin/fc-list")
    tool.chmod(0o755)
    path = f"{tool.parent}{os.pathsep}{os.environ['PATH']}"
    game = write(
        walker(
            "pygame",
            "if n == 3: pygame.font.SysFont('nothing', 9); ctypes.util.find_library('m')",
            "import ctypes.util",
        )
    )
    results(game, "+step 5", "+saveRecording run.fsrec", PATH=path)
    results(game, "--replay", "run.fsrec", "+verify", PATH=path, FRAMESCOPE_HOME="elsewhere")
    assert Path("ran.txt").read_text() == "ran\nran\n"


def test_a_look_at_a_game_that_does_not_repeat_gives_the_live_game_back(start):
    header = "import threading\nthreading.Thread(target=threading.Event().wait, daemon=True).start()"
    rig = start(walker("pygame", "x += os.urandom(1)[0] + 256 * os.urandom(1)[0]", header))
    seen = walk(rig, 10)
    assert "the replay differs" in rig.fails("when n < 0")
    assert (look(rig), rig.ok("step"), rig.ok("history")["futures"]) == (seen[10], None, [])
