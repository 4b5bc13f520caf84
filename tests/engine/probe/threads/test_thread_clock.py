"""A game's other threads sleep on the virtual clock, and the loop can wait for them in any way."""

import json
import subprocess
import textwrap
import threading
import time

import pytest
from support import GAME_PYTHON, TIMEOUT_SECONDS, hosted
from timed_games import each_kind, look, results_after, walk, walker

IMPORTS = "import queue, threading, time\nfrom concurrent.futures import ThreadPoolExecutor\n"
SPAWN = IMPORTS + "def spawn(work):\n    thread = threading.Thread(target=work, daemon=True)\n"
SPAWN += "    thread.start()\n    return thread\n"


@each_kind
def test_a_timer_fires_on_the_same_frame_in_every_run_and_can_be_cancelled(start, kind):
    each_frame = """
        if n == 2:
            threading.Timer(0.1, fired.append, ["kept"]).start()
            (cancelled := threading.Timer(0.05, fired.append, ["cancelled"])).start()
            cancelled.cancel()
        x += 1000 * len(fired)
        """
    rig = start(walker(kind, each_frame, IMPORTS + "fired = []"))
    rig.ok("step 8")
    threading.Event().wait(0.15)  # It would have fired by now on a real clock.
    assert results_after(rig, ["echo", "step"], "eval fired") == [[], ["kept"]]
    assert results_after(rig, ["step 5; verify", "seek 8", "step"], "eval fired") == [["kept"], [], ["kept"]]


def test_sleepers_wake_in_order_and_each_sees_its_own_time(start):
    header = SPAWN + (
        "seen, never, empty = [], threading.Event(), queue.SimpleQueue()\n"
        "def get():\n    try: empty.get(timeout=0.029)\n    except queue.Empty: pass\n"
        "def repeat(name, wait):\n    while True: wait(); seen.append((name, pygame.time.get_ticks()))\n"
        "spawn(lambda: repeat('sleep', lambda: time.sleep(0.013)))\n"
        "spawn(lambda: repeat('event', lambda: never.wait(0.017)))\n"
        "spawn(lambda: repeat('pygame', lambda: pygame.time.wait(23)))\n"
        "import _thread; _thread.start_new_thread(repeat, ('queue', get))\n"
    )
    expected = [["sleep", 13], ["event", 17], ["pygame", 23], ["sleep", 26], ["queue", 29], ["event", 34]]
    assert start(hosted(header=header)).ok("step 3; eval seen") == [*expected, ["sleep", 39]]


def test_a_thread_that_polls_the_keys_repeats(start):
    header = SPAWN + "down = [0]\ndef poll():\n    while True:\n"
    header += "        down[0] = pygame.key.get_pressed()[pygame.K_d]; time.sleep(0.01)\nspawn(poll)"
    rig = start(walker("pygame", "x += 1000 * down[0]", header))
    assert rig.ok("step 5; key d down; step 10; key d up; step 5; verify; eval x // 1000") == 10


WAITS = {
    "join": "spawn(nap).join()",
    "queue": "box = queue.Queue(); spawn(lambda: box.put(nap())); box.get()",
    "simple queue": "box = queue.SimpleQueue(); spawn(lambda: box.put(nap())); box.get(timeout=9999)",
    "future": "with ThreadPoolExecutor() as pool: pool.submit(nap).result()",
    "event": "done = threading.Event(); threading.Timer(600, done.set).start(); done.wait()",
    "lock": "lock = threading.Lock(); spawn(lambda: hold(lock)); hold(lock, int)",
    "rlock": "lock = threading.RLock(); spawn(lambda: hold(lock)); hold(lock, int)",
    "condition": "lock = threading.Condition(); spawn(lambda: hold(lock)); hold(lock, int)",
    "semaphore": "lock = threading.Semaphore(); spawn(lambda: hold(lock)); hold(lock, int)",
    "timeout": "spawn(lambda: time.sleep(9999)).join(600)",
}


@each_kind
def test_while_the_loop_waits_for_a_sleeper_the_clock_moves_on(start, kind):
    header = SPAWN + "took = []\ndef nap(): time.sleep(600)\ndef hold(lock, work=nap):\n    with lock: work()\n"
    header += "def now(): return pygame.time.get_ticks()" if kind == "pygame" else "now = int"
    timed = "if n == {}:\n    began = now()\n    {}\n    took.append(now() - began)\n"
    frames = "".join(timed.format(n, wait) for n, wait in enumerate(WAITS.values(), 1))
    rig = start(walker(kind, frames, header))
    expected = dict.fromkeys(WAITS, 600_000 if kind == "pygame" else 0)
    assert dict(zip(WAITS, rig.ok(f"step {len(WAITS)}; eval took"), strict=True)) == expected
    assert dict(zip(WAITS, rig.ok("verify; eval took"), strict=True)) == expected


@each_kind
@pytest.mark.parametrize("wait", ["while not done: pass", "while thread.is_alive(): pass", "hidden.acquire()"])
def test_a_wait_that_no_hook_sees_does_not_hang(start, kind, wait):
    header = SPAWN + "import _thread\nhidden = _thread.allocate_lock(); hidden.acquire()"
    each_frame = f"""
        done = []
        thread = spawn(lambda: (time.sleep(0.005), done.append(1), hidden.release()))
        {wait}
        thread.join(); hidden.acquire(False)
        """
    rig = start(walker(kind, each_frame, header))
    assert rig.do("step 6").frame == 6
    rig.ok("verify")


def test_a_frame_that_is_only_slow_fires_no_timer(start):
    header = IMPORTS + "fired = []\nthreading.Timer(0.04, fired.append, [1]).start()"
    each_frame = "for _ in range(10**9 * (n == 1)):\n    if os.times().user > loaded + 0.4: break"
    rig = start(walker("pygame", each_frame, header + "\nloaded = os.times().user"))
    assert rig.ok("step 2; eval fired") == []


def test_a_busy_thread_holds_up_neither_the_frames_nor_a_wait_for_a_sleeper(start):
    header = SPAWN + "import socket\nlink, other = socket.socketpair()\nheard = []\n"
    header += "listener = spawn(lambda: heard.append(link.recv(1)))"
    rig = start(walker("pygame", "if n == 3: spawn(lambda: time.sleep(0.05)).join()", header))
    assert rig.ok("step 20; eval other.send(b'x'), listener.join(), len(heard)") == [1, None, 1]


def test_a_lock_goes_to_the_thread_that_has_waited(start):
    header = SPAWN + "lock = threading.Lock()\n"
    header += "def hog():\n    while True:\n        with lock: time.sleep(0.01)\nspawn(hog)"
    assert start(walker("pygame", "with lock: pass", header)).do("step 5").frame == 5


def test_the_games_locks_behave_as_real_ones(start):
    header = """
        import _thread, copy, queue, threading
        def error(call):
            try: call()
            except Exception as caught: return f"{type(caught).__name__}: {caught}"
        def look():
            lock, again, box = threading.Lock(), threading.RLock(), queue.SimpleQueue()
            seen = [isinstance(lock, _thread.LockType), isinstance(again, type(threading.RLock())), repr(lock)[:30]]
            seen += [error(lock.release), error(again.release), error(lambda: copy.deepcopy(lock))]
            seen += [error(lambda: lock.acquire(False, 1)), error(lambda: lock.acquire(timeout=-2))]
            seen += [lock.acquire(), lock.acquire(False), lock.acquire(timeout=0.001), lock.locked()]
            seen += [again.acquire(), again.acquire(), error(box.get_nowait), error(lambda: box.get(timeout=-1))]
            return seen + [error(threading.Condition().wait), error(threading.Thread().join), type(box).__name__]
        """
    rig = start(hosted(header=header + "threading.Thread(target=int).start()\n        seen = look()"))
    bare = subprocess.run(
        [GAME_PYTHON, "-c", textwrap.dedent(header) + "import json; print(json.dumps(look()))"], capture_output=True
    )
    assert rig.ok("eval seen") == json.loads(bare.stdout)


def test_a_timer_that_is_pending_as_the_game_ends_still_fires(start, tmp_path):
    each_frame = "threading.Timer(0.05, lambda: open('saved', 'w').close()).start(); raise SystemExit"
    start(walker("pygame", each_frame, IMPORTS)).do("step")
    assert (tmp_path / "saved").exists()


def test_the_engines_own_threads_keep_real_time_beside_a_native_games(start):
    rig = start(walker("native", header=SPAWN + "spawn(lambda: time.sleep(5))"))
    rig.ok("step")
    fired = threading.Event()
    threading.Timer(0.01, lambda: (time.sleep(0.01), fired.set())).start()
    assert fired.wait(TIMEOUT_SECONDS)
    hooked = threading.Condition.wait
    start(walker("native"))
    assert threading.Condition.wait is hooked.__wrapped__


def test_a_snapshot_puts_back_a_sleepers_deadline_and_keeps_an_idle_pool(start):
    header = SPAWN + "ticks = []\ndef tick():\n    while True: time.sleep(0.05); ticks.append(n)\nspawn(tick)\n"
    header += "pool = ThreadPoolExecutor(1); pool.submit(int).result()"
    each_frame = "x += 100 * len(ticks) + pool.submit(abs, n).result() + os.urandom(1)[0]"
    rig = start(walker("pygame", each_frame, header), sets=["com_rewind snapshot"])
    looks = walk(rig, 40)
    ticks = rig.ok("eval ticks")
    process = rig.engine.game.facts()["process"]
    for frame in (38, 17, 33, 40):
        rig.ok(f"seek {frame}")
        assert look(rig) == looks[frame]
    assert rig.ok("eval ticks") == ticks
    assert rig.engine.game.facts()["process"] == process
