"""A replay learns the same from a worker on the same frame, however fast the worker is this time.

Each worker waits for a file. Live, the test makes it at a known frame. A replay then finds it there at once, and so is
early, unless the file tells it to be slow.
"""

import multiprocessing
import textwrap
from pathlib import Path

import pytest
from support import headless, results, wait_until
from timed_games import each_kind, walker

from framescope.engine.core.errors import CommandError
from framescope.engine.history.recording.reader import read_recording

START_METHODS = [each for each in ("fork", "spawn") if each in multiprocessing.get_all_start_methods()]
HEADER = """
import asyncio, concurrent.futures as futures, multiprocessing, queue, select, socket, threading, time
seen = {}
def block(seconds):
    with socket.socket(type=socket.SOCK_DGRAM) as idle: select.select([idle], [], [], seconds)
def work(result=1):
    while not os.path.exists('gate'): block(0.002)
    if os.path.getsize('gate'): block(0.5)
    return result
def spawn(then=int):
    thread = threading.Thread(target=lambda: (work(), then()), daemon=True)
    thread.start()
    return thread
def gets(get):
    try: return get()
    except (queue.Empty, futures.TimeoutError, multiprocessing.TimeoutError): return None
def look(polls):
    global x
    for name, poll in polls.items():
        if name not in seen and (value := poll()): seen[name] = [n, value]; x += 1000 * n
"""
THREAD_POLLS = """
thread, event, semaphore, lock = spawn(), threading.Event(), threading.Semaphore(0), threading.Lock()
boxes = [queue.Queue(), queue.SimpleQueue(), queue.LifoQueue()]
lock.acquire()
spawn(lambda: [event.set(), semaphore.release(), lock.release(), *(box.put(7) for box in boxes)])
pool = futures.ThreadPoolExecutor(); future = pool.submit(work, 8); pool.shutdown(wait=False)
polls = {
    'is_alive': lambda: not thread.is_alive(), 'join': lambda: thread.join(0.001) or not thread.is_alive(),
    'is_set': lambda: event.is_set(), 'wait': lambda: event.wait(0.001), 'semaphore': lambda: semaphore.acquire(False),
    'lock': lambda: lock.acquire(False), 'empty': lambda: not boxes[0].empty() and boxes[0].get(),
    'get_nowait': lambda: gets(boxes[1].get_nowait), 'qsize': lambda: boxes[2].qsize(),
    'done': lambda: future.done(), 'result': lambda: gets(lambda: future.result(0.001)),
    'futures.wait': lambda: len(futures.wait([future], 0).done),
}
"""


def play_until_all_are_seen(rig):
    """Open the gate after frame 5, play until every poll has succeeded, and return when each did."""
    assert rig.ok("step 5; eval seen") == {}
    Path("gate").touch()
    wait_until(lambda: rig.ok("step; eval len(seen) == len(polls)"), "the workers")
    return rig.ok("step 2; eval seen")


def assert_repeats(rig, seen):
    """Replay with workers that are early, and with ones that are late."""
    for gate in ("", "slow"):
        Path("gate").write_text(gate)
        assert rig.ok("verify; eval seen") == seen
    assert rig.ok("seek 5; eval seen") == {}


@each_kind
def test_what_the_loop_learns_from_threads_repeats(start, kind):
    rig = start(walker(kind, "look(polls)", HEADER + THREAD_POLLS))
    assert_repeats(rig, play_until_all_are_seen(rig))


@each_kind
def test_a_busy_thread_gets_the_same_entropy_on_whichever_frame_it_asks(start, kind):
    header = HEADER + "box = queue.Queue()\nspawn(lambda: box.put(os.urandom(8).hex()))\n"
    rig = start(walker(kind, "look(polls)", header + "polls = {'token': lambda: gets(box.get_nowait)}"))
    assert_repeats(rig, play_until_all_are_seen(rig))


def test_the_events_that_a_thread_posts_come_on_the_same_frame(start):
    header = HEADER + "spawn(lambda: pygame.event.post(pygame.event.Event(pygame.USEREVENT, value=3)))\n"
    header += "polls = {'post': lambda: [event.value for event in pygame.event.get(pygame.USEREVENT)]}"
    rig = start(walker("pygame", "look(polls)", header).replace("pygame.event.get()", "pygame.event.pump()"))
    assert_repeats(rig, play_until_all_are_seen(rig))


def main_of(setup, loop="look(polls); clock.tick(60)"):
    """Return a game that is safe to import in a spawned worker."""
    body = textwrap.dedent(setup) + textwrap.dedent(f"""
        import pygame
        screen, clock = pygame.display.set_mode((8, 8)), pygame.time.Clock()
        while True:
            pygame.event.get(); n += 1
            screen.fill(tuple((x % 2**24).to_bytes(3, 'big'))); pygame.display.flip()
            {loop}
        """)
    functions = "def roll(): return work(os.urandom(9).hex())\ndef rolls(_): return roll()\n"
    functions += "def put(box, event): box.put(roll()); event.set()\ndef pipe(end): end.send(roll())\n"
    return (
        f"import os, random\nx = n = 0\n{HEADER}{functions}if __name__ == '__main__':\n{textwrap.indent(body, '    ')}"
    )


@pytest.mark.parametrize("method", START_METHODS)
def test_what_the_loop_learns_from_processes_repeats_with_the_same_results(start, method):
    setup = f"""
        context = multiprocessing.get_context({method!r})
        box, event, (near, far) = context.Queue(), context.Event(), context.Pipe()
        process = context.Process(target=put, args=(box, event)); process.start()
        context.Process(target=pipe, args=(far,)).start()
        pool = context.Pool(1); result, items = pool.apply_async(roll), pool.imap_unordered(rolls, [1])
        future = futures.ProcessPoolExecutor(1, context).submit(roll)
        polls = {{
            'is_alive': lambda: not process.is_alive(), 'exitcode': lambda: process.exitcode == 0,
            'queue': lambda: gets(box.get_nowait), 'event': lambda: event.is_set(),
            'pipe': lambda: near.poll() and near.recv(), 'pool': lambda: result.ready() and result.get(),
            'imap': lambda: gets(lambda: items.next(0)), 'future': lambda: future.done() and future.result(),
        }}
        """
    rig = start(main_of(setup))
    seen = play_until_all_are_seen(rig)
    assert_repeats(rig, seen)
    rig.ok("saveRecording run.fsrec")
    assert not any(seen[name][1] in Path("run.fsrec").read_text() for name in ("queue", "pipe", "pool", "future"))


def test_the_seed_fixes_a_worker_processs_random_numbers(write):
    setup = f"""
        def rolled(method):
            with multiprocessing.get_context(method).Pool(1) as pool:
                return pool.apply(eval, ['__import__("random").random()'])
        rolls = [rolled(method) for method in {START_METHODS * 2}]
        """
    game = write(main_of(setup, "clock.tick(60)"))
    (first,), (second,) = results(game, "+eval rolls"), results(game, "+eval rolls")
    assert first == second
    assert len(set(first)) == len(first)


@each_kind
def test_what_several_threads_send_comes_in_the_recorded_order(start, kind):
    each_frame = """
        if n == 2:
            box, simple = queue.Queue(), queue.SimpleQueue()
            def job(number):
                block(0.1 * (2 - number if os.path.exists('reversed') else number))
                box.put(('item', number)); simple.put(number)
                return number
            with futures.ThreadPoolExecutor(3) as pool:
                jobs = [pool.submit(job, number) for number in range(3)]
                order.extend(future.result() for future in futures.as_completed(jobs))
            order.extend([box.get()[1] for _ in jobs] + [simple.get() for _ in jobs])
        """
    rig = start(walker(kind, each_frame, HEADER + "order = []"))
    order = rig.ok("step 3; eval order")
    Path("reversed").touch()
    assert rig.ok("verify; eval order") == order
    assert sorted(order) == sorted([0, 1, 2] * 3)


def test_an_event_loop_gets_a_threads_result_on_the_same_frame(start):
    source = f"import os, pygame\nx = n = 0\n{HEADER}" + textwrap.dedent("""
        async def main():
            global n, polls
            screen = pygame.display.set_mode((8, 8))
            await asyncio.to_thread(time.sleep, 0.01)
            polls = {'task': asyncio.create_task(asyncio.to_thread(work)).done}
            while True:
                pygame.event.get(); n += 1
                look(polls)
                screen.fill((x % 251, 0, 0)); pygame.display.flip()
                await asyncio.sleep(0.02)
        asyncio.run(main())
        """)
    rig = start(source)
    assert_repeats(rig, play_until_all_are_seen(rig))


@each_kind
def test_a_worker_that_computes_and_then_sleeps_does_not_move_the_replays_clock(start, kind):
    header = HEADER + "thread = spawn(lambda: time.sleep(0.1))\npolls = {'is_alive': lambda: not thread.is_alive()}\n"
    header += "ticks = []\ndef tick():\n    while True: time.sleep(0.05); ticks.append(1)\n"
    header += "threading.Thread(target=tick, daemon=True).start()"
    rig = start(walker(kind, "look(polls); x += len(ticks)", header))
    assert_repeats(rig, play_until_all_are_seen(rig))


def test_a_replay_that_waits_for_a_worker_is_not_hung(start):
    header = HEADER + "thread = spawn()\npolls = {'': lambda: not thread.is_alive()}"
    rig = start(walker("pygame", "look(polls)", header))
    seen = play_until_all_are_seen(rig)
    Path("gate").write_text("slow")
    assert rig.ok("set com_hangSeconds 0.3; seek 5; step 1; seek 6; verify; eval seen") == seen


def test_an_edit_in_the_past_keeps_a_busy_workers_timing_but_can_change_a_timer(start):
    header = HEADER + "DELAY = 0.2\nthread, rang = spawn(), threading.Event()\n"
    header += "polls = {'loader': lambda: not thread.is_alive(), 'timer': lambda: rang.is_set()}"
    each_frame = "look(polls)\nif seen.get('loader', [0])[0] == n: threading.Timer(DELAY, rang.set).start()"
    rig = start(walker("pygame", each_frame, header))
    seen = play_until_all_are_seen(rig)
    loaded, newest = seen["loader"][0], rig.engine.frame
    assert seen["timer"][0] == loaded + 13
    edited = rig.ok(f"seek 1; set DELAY 0.1; seek {newest}; eval seen")
    assert edited == {"loader": [loaded, True], "timer": [loaded + 7, True]}
    assert_repeats(rig, edited)


def test_a_recording_of_a_crash_repeats_a_threads_timing_on_another_machine(start, write, tmp_path):
    each_frame = "if not thread.is_alive(): raise KeyError(n)"
    rig = start(walker("pygame", each_frame, HEADER + "thread = spawn()"))
    rig.ok("step 5")
    Path("gate").touch()
    error = wait_until(lambda: rig.do("step").error, "the crash")
    rig.ok("saveRecording run.fsrec")
    crashed_in = rig.engine.frame + 1
    assert f"KeyError: {crashed_in}" in error
    for gate in ("", "slow"):
        Path("gate").write_text(gate)
        _, (reply,) = headless("game.py", "--replay", "run.fsrec", "+verify", FRAMESCOPE_HOME="elsewhere")
        assert f"KeyError: {crashed_in}" in reply["error"]


@pytest.mark.parametrize("answers", [{"calls": {"a": [[1, 2]]}}, {"calls": {"a": [["1"] * 4]}}, {"seconds": 10**9}, []])
def test_a_recording_with_malformed_answers_is_refused(start, answers):
    rig = start(walker("native"))
    rig.engine.journal.note("answers", "1", answers)
    rig.ok("saveRecording run.fsrec")
    with pytest.raises(CommandError, match="is damaged at line"):
        read_recording(Path("run.fsrec"))


def test_a_true_race_is_still_reported(start):
    rig = start(walker("pygame", "x += len(shared)", HEADER + "shared = []\nspawn(lambda: shared.append(1))"))
    rig.ok("step 5")
    Path("gate").touch()
    assert "uses a thread, which may race with the game's loop" in rig.fails("verify")


def test_a_game_without_workers_has_no_answers_and_no_hooks_on_its_queues(start):
    rig = start(walker("pygame", "box.put(1); x += box.get()", "import queue\nbox = queue.Queue()"))
    assert rig.ok("step 3; eval hasattr(queue.Queue.get, '__wrapped__')") is False
    assert rig.engine.journal.tables["answers"] == {}


def test_steady_answers_take_one_row_of_the_journal(start):
    header = HEADER + "stop = threading.Event()\nthreading.Thread(target=stop.wait, daemon=True).start()"
    rig = start(walker("pygame", "stop.is_set()", header))
    rig.ok("step 50")
    assert list(rig.engine.journal.tables["answers"])[-1] == "1"
