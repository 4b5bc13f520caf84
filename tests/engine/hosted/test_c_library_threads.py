"""A fork has none of a C library's threads, so a game that has some is not forked."""

from marks import needs_fork
from timed_games import look, walk, walker

pytestmark = needs_fork

# A thread that Python knows nothing of, which waits in C until the process ends.
C_THREAD = """
    import ctypes
    libc, thread = ctypes.CDLL(None), ctypes.c_ulong()
    def start(): libc.pthread_create(ctypes.byref(thread), None, libc.pause, None)
    def has_thread(): return len([task for task in os.listdir('/proc/self/task') if task != str(os.getpid())])
    """


def test_no_fork_is_taken_once_a_c_library_has_a_thread(start):
    rig = start(walker("pygame", "if n == 20: start()", C_THREAD))
    expected = walk(rig, 60)
    history = rig.ok("history")
    assert "a C library has threads" in history["why"]
    assert max(history["checkpoints"]) < 20
    rig.ok("back 9")
    assert look(rig) == expected[51]
    assert rig.ok("eval has_thread()") > 0


def test_a_pool_that_is_ready_for_a_fork_costs_no_checkpoints(start, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    rig = start(walker("pygame", "x += int((ones @ ones)[0, 0])", "import numpy\nones = numpy.ones((300, 300))"))
    expected = walk(rig, 40)
    history = rig.ok("history")
    assert history["why"] == ""
    assert max(history["checkpoints"]) > 20
    rig.ok("back 9; step")
    assert look(rig) == expected[32]
