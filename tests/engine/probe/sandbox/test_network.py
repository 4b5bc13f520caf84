"""A replay sends nothing on a socket. It gets what the live call returned, or else it stops."""

import http.server
import shutil
import socket
import socketserver
import ssl
import subprocess
import threading
from pathlib import Path

import pytest
from support import headless, results, wait_until
from timed_games import each_kind, each_path, look, walk, walker

POST = "urllib.request.build_opener(urllib.request.ProxyHandler({}), *handlers).open(URL, b'score').read()"


class Leaderboard(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.received.append(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"rank-%d" % (100 * len(self.server.received)))

    def log_message(self, *_):
        pass


class Counter(socketserver.StreamRequestHandler):
    """Answers each line with how many it has had on this connection."""

    def handle(self):
        for count, line in enumerate(self.rfile, 1):
            self.server.received.append(line.strip())
            self.wfile.write(b"%03d" % count)


class Datagrams(socketserver.BaseRequestHandler):
    def handle(self):
        self.server.received.append(self.request[0])
        self.request[1].sendto(b"%03d" % len(self.server.received), self.client_address)


@pytest.fixture
def serve():
    servers = []

    def serve(handler, kind=socketserver.ThreadingTCPServer, context=None):
        server = kind(("127.0.0.1", 0), handler)
        servers.append(server)
        server.received = []
        server.daemon_threads = True
        server.port = server.server_address[1]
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
    live = walk(rig, 20)
    rig.ok("watch n; when n > 15; export all.gif; seek 10; draws; profile; verify; loop 5 15; step 25; loop")
    rig.ok("seek 12")
    assert look(rig) == live[12]
    assert server.received == [b"score"]
    rig.ok("seek 3; set pace 2; seek 20; step")
    assert server.received == [b"score"]
    rig.ok("seek 3; key right down; step 10; verify")
    assert server.received == [b"score", b"score"]


@pytest.mark.skipif(not shutil.which("openssl"), reason="the certificate is made with openssl")
@each_kind
def test_an_https_reply_is_replayed(start, serve, kind):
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
    live = walk(rig, 12)
    rig.ok("verify; seek 9; step")
    assert look(rig) == live[10]
    assert server.received == [b"score"]


@each_kind
def test_a_call_that_the_live_run_never_made_stops_the_replay_at_its_line(start, serve, kind):
    server = serve(Leaderboard)
    source = poster(kind, server.port, when="n == 10 and pace == 3")
    rig = start(source)
    error = rig.fails("step 20; seek 5; set pace 3; seek 20")
    assert (
        f"frame 10: game.py:{line_of(source, 'build_opener')} would connect to 127.0.0.1:{server.port}"
        in error.replace("::1", "127.0.0.1")
    )
    assert rig.engine.frame == 9
    assert rig.engine.state == "paused"
    assert rig.engine.journal.newest == 20
    assert server.received == []
    rig.ok("set pace 4; seek 20")
    assert rig.engine.frame == 20
    assert server.received == []


@each_kind
def test_replies_stay_on_this_machine_and_out_of_the_recording(write, serve, kind):
    server = serve(Leaderboard)
    game = write(poster(kind, server.port))
    x = results(game, "+step 20", "+eval x", "+saveRecording run.fsrec")[1]
    assert "rank" not in Path("run.fsrec").read_text()
    _, replayed_x = results(game, "--replay", "run.fsrec", "+verify", "+eval x")
    assert replayed_x == x
    _, (reply,) = headless(game, "--replay", "run.fsrec", "+verify", FRAMESCOPE_HOME="elsewhere")
    assert reply["frame"] == 9
    assert "would connect to" in reply["error"]
    assert server.received == [b"score"]


@each_kind
@pytest.mark.parametrize(
    "receive",
    [
        "link.recv(3)",
        "reader.read(3)",
        "select.select([link], [], [])[0] and link.recv(3)",
        "run(asyncio.wait_for(later(), 99))",
    ],
)
def test_a_connection_outlasts_a_look_at_the_past(start, serve, kind, receive):
    server = serve(Counter)
    header = f"""
        import asyncio, contextlib, select, socket
        def run(coroutine):
            with contextlib.closing(asyncio.SelectorEventLoop()) as loop: return loop.run_until_complete(coroutine)
        async def later():
            link.setblocking(False)
            return await asyncio.get_running_loop().sock_recv(link, 3)
        def connect():
            global link, reader
            link = socket.create_connection(('127.0.0.1', {server.port})); reader = link.makefile('rb')
        """
    if kind == "pygame" and "asyncio" in receive:
        receive = "run(later())"  # Its timeout would be on the virtual clock.
    rig = start(
        walker(kind, f"if n == 9: connect()\nif n >= 9: link.sendall(b'%d\\n' % n); x += int({receive})", header)
    )
    live = walk(rig, 20)
    rig.ok("watch n; back 5")
    assert look(rig) == live[15]
    rig.ok("step 10; seek 3; seek 25; step 5; verify")
    assert server.received == [b"%d" % n for n in range(9, 31)]


@each_kind
def test_in_a_new_future_a_connection_is_seen_to_end_and_a_datagram_socket_works_again(start, serve, kind):
    stream = serve(Counter)
    datagrams = serve(Datagrams, socketserver.UDPServer)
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
    rig.ok("key right down; step")
    assert rig.ok("eval x") - before > 1000
    assert stream.received == [b"1", b"2", b"3", b"4"]
    assert datagrams.received == [b"1", b"2", b"3", b"4", b"3"]
    assert "It sees that end" in rig.logged("warning")[-1]
    rig.ok("step; verify")


def test_a_listening_games_connections_are_replayed(start):
    header = """
        import socket
        listener = socket.create_server(('127.0.0.1', 0)); listener.setblocking(False)
        """
    each_frame = """
        try: client = listener.accept()[0]
        except BlockingIOError: pass
        else: client.setblocking(True); x += int(client.recv(9)); client.sendall(b'hello'); client.close()
        """
    rig = start(walker("pygame", each_frame, header))
    port = rig.ok("step 3; eval listener.getsockname()[1]")
    for script in ("step 5; verify; seek 2; step 7", "step 2; verify"):
        with socket.create_connection(("127.0.0.1", port)) as client:
            client.sendall(b"500")
            rig.ok(script)
            assert client.recv(9) == b"hello"
            assert client.recv(9) == b""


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
    wait_until(lambda: server.received, "the post")
    rig.ok("step 9; verify; seek 5; step 9")
    assert server.received == [b"score"]
