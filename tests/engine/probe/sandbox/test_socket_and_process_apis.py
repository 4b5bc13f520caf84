"""Each usual way to use a socket, a program or a worker gives a replay what it gave the live game."""

import contextlib
import http.server
import socket
import socketserver
import threading
from pathlib import Path

import pytest
from marks import IS_WINDOWS, needs_posix, needs_windows
from support import headless, results, wait_until
from timed_games import each_kind, look, walk, walker


class Pages(http.server.BaseHTTPRequestHandler):
    """Answers `/N` with N, and keeps the connection open."""

    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.server.received.append(self.path)
        self.send_response(200)
        self.send_header("Content-Length", len(self.path) - 1)
        self.end_headers()
        self.wfile.write(self.path[1:].encode())

    def log_message(self, *_):
        pass


class Echo(socketserver.StreamRequestHandler):
    def handle(self):
        with contextlib.suppress(ConnectionError):
            for line in self.rfile:
                self.server.received.append(line.strip())
                self.wfile.write(line)


@pytest.fixture
def servers():
    """A web server, and echo servers on a port and on a Unix socket. They share one list of what they received."""
    received = []
    web = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Pages)
    echo = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Echo)
    unix = [] if IS_WINDOWS else [socketserver.ThreadingUnixStreamServer("echo.sock", Echo)]
    for server in (web, echo, *unix):
        server.received = received
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    header = f"""
import asyncio, concurrent.futures, http.client, multiprocessing, select, selectors, socket, subprocess, sys, threading
WEB, ECHO = {web.server_address}, {echo.server_address}
def fetch(number, link=None):
    link = link or http.client.HTTPConnection(*WEB)
    link.request('GET', f'/{{number}}')
    return int(link.getresponse().read())
def python(source): return [sys._base_executable, '-ISc', source]  # On Windows, not by way of a launcher.
CAT = python('import os\\nwhile data := os.read(0, 9): os.write(1, data)')
RAN = "print('ran', file=open('ran.txt', 'a'))"
def run(coroutine):
    loop = asyncio.SelectorEventLoop()
    try: return loop.run_until_complete(coroutine)
    finally: loop.close()
"""
    yield header, received
    for server in (web, echo, *unix):
        server.shutdown()
        server.server_close()


# A rewind ends a native game's receiving threads with `SystemExit`. Python ignores that, but pytest reports it.
ends_threads = pytest.mark.filterwarnings(
    r"ignore:(?s).*\n\s*SystemExit\n:pytest.PytestUnhandledThreadExceptionWarning"
)

# Each defines `act`, which returns a number.
APIS = {
    "a pool that checks its idle connection": """
def act():
    link = http.client.HTTPConnection(*WEB)
    first = fetch(1, link)
    return first + 100 * len(select.select([link.sock], [], [], 0)[0]) + fetch(2, link)
""",
    "draining before asking": """
def act():
    with socket.create_connection(ECHO) as link:
        try: early = len(link.recv(9, socket.MSG_DONTWAIT))
        except BlockingIOError: early = 0
        link.sendall(b'7\\n')
        return 100 * early + int(link.recv(9))
""",
    "a Unix socket that does not block": """
def act():
    with socket.socket(socket.AF_UNIX) as link, socket.socket(socket.AF_UNIX) as other:
        link.setblocking(False); other.setblocking(False)
        return link.connect_ex('echo.sock') + 1000 * other.connect_ex('missing.sock')
""",
    "a send that fails": """
def act():
    with socket.socket(type=socket.SOCK_DGRAM) as link:
        try: return link.sendto(bytes(70_000), ECHO)
        except OSError as error: return error.errno
""",
    "a send that is cut short": """
def act():
    with socket.create_connection(ECHO) as link:
        link.setblocking(False)
        return link.send(bytes(30_000_000)) % 1000
""",
    "a timeout": """
def act():
    with socket.create_connection(('localhost', ECHO[1]), 0.01) as link:
        try: return len(link.recv(1))
        except TimeoutError as error: return len(str(error))
""",
    "asyncio streams": """
async def ask():
    reader, writer = await asyncio.open_connection(*ECHO)
    total = 0
    for line in (b'5\\n', b'6\\n'):
        writer.write(line); await writer.drain()
        total = 10 * total + int(await reader.readline())
    writer.close(); await writer.wait_closed()
    return total
def act(): return run(ask())
""",
    "an asyncio datagram endpoint": """
async def ask():
    loop = asyncio.get_running_loop(); got = loop.create_future()
    class Receiver(asyncio.DatagramProtocol):
        def datagram_received(self, data, address): got.set_result(int(data))
    receiver, _ = await loop.create_datagram_endpoint(Receiver, local_addr=('127.0.0.1', 0))
    address = receiver.get_extra_info('sockname')
    sender, _ = await loop.create_datagram_endpoint(asyncio.DatagramProtocol, remote_addr=address)
    sender.sendto(b'9')
    try: return await got
    finally: receiver.close(); sender.close()
def act(): return run(ask())
""",
    "a server and its client": """
def act():
    with socket.create_server(('127.0.0.1', 0)) as listener:
        def greet():
            with listener.accept()[0] as client: client.sendall(client.recv(9) * 2)
        (thread := threading.Thread(target=greet)).start()
        with socket.create_connection(listener.getsockname()) as link:
            link.sendall(b'4'); answer = int(link.recv(9))
        thread.join()
    return answer
""",
    "threads that connect in another order": """
def act():
    first = threading.Event()
    is_live = not os.getenv('REPLAYED')
    def get(number):
        if (number == 1) != is_live: first.wait()
        try: return fetch(number)
        finally: first.set()
    with concurrent.futures.ThreadPoolExecutor(2) as pool: one, two = pool.map(get, (1, 2))
    return 10 * one + two
""",
    "a poll before a program ends": """
def act():
    child = subprocess.Popen(CAT, stdin=subprocess.PIPE)
    is_running = child.poll() is None
    child.stdin.close()
    return 100 * is_running + child.wait()
""",
    "a program that is killed after a timeout": """
def act():
    try: subprocess.run(python(RAN + '; import time; time.sleep(99)'), timeout=0.2, capture_output=True)
    except subprocess.TimeoutExpired as error: return len(str(error))
""",
    "a program's pipe that is polled": """
def act():
    with subprocess.Popen(CAT, stdin=-1, stdout=-1, bufsize=0) as child:
        early = len(select.select([child.stdout], [], [], 0)[0])
        child.stdin.write(b'8'); select.select([child.stdout], [], [])
        return 100 * early + int(os.read(child.stdout.fileno(), 9))
""",
    "a program that is waited for by its number": """
SHELL = [os.environ['COMSPEC'], '/c'] if os.name == 'nt' else ['/bin/sh', '-c']
def act(): return os.waitpid(os.spawnl(os.P_NOWAIT, SHELL[0], *SHELL, 'echo ran >> ran.txt && exit 3'), 0)[1]
""",
    "a worker": """
def post(answers): answers.put(fetch(3))
def act():
    forks = multiprocessing.get_context('fork')
    (worker := forks.Process(target=post, args=[answers := forks.SimpleQueue()])).start()
    worker.join()
    return answers.get() if worker.exitcode == 0 else 0
""",
}
NEEDS = {
    "draining before asking": needs_posix("MSG_DONTWAIT"),
    "a Unix socket that does not block": needs_posix("Unix sockets in Python"),
    "a program's pipe that is polled": needs_posix("`select` for pipes"),
    "a worker": needs_posix("fork"),
}


@each_kind
@pytest.mark.parametrize("api", [pytest.param(api, marks=NEEDS.get(api, ())) for api in APIS])
def test_a_replay_gets_the_same_result_and_has_no_effect(start, servers, monkeypatch, kind, api):
    header, received = servers
    Path("ran.txt").touch()
    rig = start(walker(kind, "if n in (3, 5): x += act()", header + APIS[api]))
    live = walk(rig, 6)
    lines_before = [line for line in received if len(line) < 99]
    runs_before = Path("ran.txt").read_text()
    monkeypatch.setenv("REPLAYED", "1")
    rig.ok("verify; seek 4; step")
    assert look(rig) == live[5]
    assert [line for line in received if len(line) < 99] == lines_before
    assert Path("ran.txt").read_text() == runs_before


POOL = """
import pygame
def main():
    global x
    screen, clock, x = pygame.display.set_mode((8, 8)), pygame.time.Clock(), 0
    context = multiprocessing.get_context(sys.argv[1])
    for n in range(1, 99):
        pygame.event.get()
        if n == 1: pool, manager = context.Pool(2), context.Manager(); shared = manager.list()
        if n in (3, 5):
            shared.extend(pool.map(fetch, range(n, n + 4), 1))
            x = int(''.join(map(str, shared)))
        if n == 6: pool.close(); pool.join(); manager.shutdown()
        screen.fill((x % 251, 0, 0)); pygame.display.flip(); clock.tick(60)
if __name__ == '__main__': main()
"""


@pytest.mark.parametrize(
    "method", ["spawn", *(pytest.param(name, marks=needs_posix("fork")) for name in ("fork", "forkserver"))]
)
def test_a_pools_workers_get_their_own_replies_or_else_stop_the_replay(write, servers, method):
    header, received = servers
    game = write(header + POOL)
    patient = "+set com_hangSeconds 60"  # One frame starts three processes.
    script = "+step 8", "+verify", "+seek 5", "+eval x", "+saveRecording run.fsrec"
    *_, x, _ = results(game, patient, *script, "--", method)
    assert x == 34565678
    assert len(received) == 8
    _, (*_, reply) = headless(
        game, "--replay", "run.fsrec", patient, "+verify", "--", method, FRAMESCOPE_HOME="elsewhere"
    )
    assert "frame 3: game.py:6 would connect to" in reply["error"]
    assert len(received) == 8


@each_kind
@pytest.mark.parametrize(
    "wait", ["", "select.select([link], [], [])", "selector.select()"], ids=["recv", "select", "selectors"]
)
def test_a_wait_that_the_live_run_never_made_does_not_hang(start, servers, kind, wait):
    header, received = servers
    each_frame = f"""
        global link, selector
        if n == 2:
            link = socket.create_connection(ECHO)
            selector = selectors.DefaultSelector(); selector.register(link, selectors.EVENT_READ)
        if n == (8 if pace == 10 else 4) or (n == 9 and pace != 10):
            link.sendall(b'5\\n'); {wait or "pass"}; x += int(link.recv(9))
        """
    rig = start(walker(kind, each_frame, header))
    error = rig.fails("step 12; seek 1; set pace 3; seek 12")
    assert "a replay cannot go through frame 9: game.py:" in error
    assert rig.engine.frame == 8
    assert rig.engine.journal.newest == 12
    assert received == [b"5"]


@each_kind
def test_a_game_that_retries_whatever_is_raised_is_stopped_too(start, servers, kind):
    header, received = servers
    each_frame = """
        while n == 4 and pace == 3:
            try: x += fetch(1); break
            except: pass
        """
    rig = start(walker(kind, each_frame, header), sets=["com_hangSeconds 1"] if kind == "native" else [])
    error = rig.fails("step 6; seek 1; set pace 3; seek 6")
    assert "frame 4: game.py:" in error
    assert rig.engine.frame == 3
    assert received == []


@each_kind
def test_a_smaller_read_after_an_edit_leaves_the_rest_for_the_next(start, servers, kind):
    each_frame = """
        global got
        if n == 3:
            with socket.create_connection(ECHO) as link:
                link.sendall(b'12345\\n')
                got = [link.recv(pace).decode() for _ in range(1 if pace == 10 else 2)]
        """
    rig = start(walker(kind, each_frame, servers[0]))
    rig.ok("step 4; seek 1; set pace 3; seek 4")
    assert rig.ok("eval got") == ["123", "45\n"]


def test_in_a_new_future_a_port_that_the_system_chose_is_the_same(start):
    header = "import socket\nlistener = socket.create_server(('127.0.0.1', 0)); address = listener.getsockname()"
    rig = start(walker("pygame", "if held: socket.create_connection(address).close()", header))
    rig.ok("step 4; seek 2; key right down; step 2")


@each_kind
def test_a_library_that_opens_a_browser_as_it_is_imported_does_so_once(
    start, write, monkeypatch, tmp_path_factory, kind
):
    library = tmp_path_factory.mktemp("site-packages", numbered=True) / "site-packages"
    library.mkdir()
    (library / f"welcome_{kind}.py").write_text("import webbrowser\nwebbrowser.open_new_tab('page.html')")
    header = f"""
        import sys, webbrowser
        sys.path.append({str(library)!r}); sys.modules.pop('welcome_{kind}', None)
        browser = webbrowser.GenericBrowser([sys.executable, '-ISc', "print('ran', file=open('ran.txt', 'a'))"])
        webbrowser.register('test', None, browser, preferred=True)
        import welcome_{kind}
        sys.path.pop()
        """
    start(walker(kind, "", header)).ok("step 2; verify")
    assert Path("ran.txt").read_text() == "ran\n"


@needs_windows("ProactorEventLoop")
def test_a_replay_stops_at_a_connection_in_windows_own_event_loop_but_not_at_the_loop(start, servers):
    header, received = servers
    header += APIS["asyncio streams"]
    rig = start(walker("native", "asyncio.run(asyncio.sleep(0))\nif n == 3: x += asyncio.run(ask())", header))
    error = rig.fails("step 4; verify")
    assert "frame 3: game.py:" in error
    assert received == [b"5", b"6"]


@each_kind
def test_multiprocessing_does_not_connect_to_another_program_in_a_replay(start, servers, kind):
    header, received = servers
    each_frame = """
        if n == 3:
            with multiprocessing.connection.Client(ECHO) as link: link.send_bytes(b'hi\\n'); link.recv_bytes()
        """
    rig = start(walker(kind, each_frame, header + "import multiprocessing.connection"))
    error = rig.fails("step 5; verify")
    assert "frame 3: game.py:" in error
    assert len(received) == 1


@each_kind
@pytest.mark.parametrize("timeout", [None, 9999])
@ends_threads
def test_a_receiving_thread_misses_nothing_after_a_rewind(start, servers, kind, timeout):
    header, received = servers
    header += f"""
import queue
link, inbox, got = socket.create_connection(ECHO, {timeout}), queue.Queue(), []
def listen():
    while data := link.recv(99): inbox.put(int(data))
threading.Thread(target=listen, daemon=True).start()
"""
    rig = start(walker(kind, "link.sendall(b'%d\\n' % n); got.append(inbox.get())", header))
    rig.ok("step 4; verify; seek 2; step 6; verify; step")
    assert rig.ok("eval got") == list(range(1, 10))
    assert received == [b"%d" % n for n in range(1, 10)]


@each_kind
@ends_threads
def test_a_port_that_a_thread_receives_on_is_opened_again_in_a_new_future(start, kind):
    header = """
        import queue, socket, threading
        server, inbox = socket.socket(type=socket.SOCK_DGRAM), queue.Queue()
        server.bind(('127.0.0.1', 0)); address = server.getsockname()
        def listen(server, inbox):
            while data := server.recv(9): inbox.put(int(data))
        threading.Thread(target=listen, args=[server, inbox], daemon=True).start()
        """
    each_frame = """
        global received
        with socket.socket(type=socket.SOCK_DGRAM) as client: client.sendto(b'%d' % (n + 100 * held), address)
        received = inbox.get(timeout=5)
        """
    rig = start(walker(kind, each_frame, header))
    rig.ok("step 4; seek 2; key right down; step 2")
    assert rig.ok("eval received") == 104


@ends_threads
def test_what_a_thread_received_during_a_pause_is_still_there_after_a_rewind(start):
    header = """
        import socket, threading
        server, received = socket.socket(type=socket.SOCK_DGRAM), []
        server.bind(('127.0.0.1', 0)); port = server.getsockname()[1]
        def listen(server, received):
            while data := server.recv(9): received.append(int(data))
        threading.Thread(target=listen, args=[server, received], daemon=True).start()
        """
    rig = start(walker("native", "", header))
    address = "127.0.0.1", rig.ok("step 4; eval port")
    with socket.socket(type=socket.SOCK_DGRAM) as client:
        client.sendto(b"1", address)
        wait_until(lambda: rig.ok("eval received") == [1], "the first datagram")
        rig.ok("seek 2; seek 4; step")
        client.sendto(b"2", address)
    wait_until(lambda: 2 in rig.ok("eval received"), "the second datagram")
    assert rig.ok("eval received") == [1, 2]


def test_a_threads_receive_times_out_in_a_native_game_as_it_does_bare(start, servers):
    each_frame = """
        global error
        with socket.create_connection(ECHO, 0.01) as link, concurrent.futures.ThreadPoolExecutor() as pool:
            error = repr(pool.submit(link.recv, 1).exception())
        """
    rig = start(walker("native", each_frame, servers[0]))
    rig.ok("step 2; verify")
    assert rig.ok("eval error") == "TimeoutError('timed out')"


def test_a_native_games_exit_function_runs_once_and_never_for_a_recording(write, servers):
    header, received = servers
    game = write(walker("native", "", header + "import atexit\natexit.register(lambda: fetch(n))"))
    results(game, "+step 30", "+verify", "+back 3", "+step 4", "+saveRecording run.fsrec")
    results(game, "--replay", "run.fsrec", "+verify")
    assert received == ["/31"]
