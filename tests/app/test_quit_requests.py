"""The events of a Windows console, which Wine cannot send to a real process."""

import sys

from marks import needs_windows
from support import run

CTRL_BREAK_THEN_CLOSE = """
import os, threading, time
from framescope.app import quit_requests

heard = []
quit_requests.on_quit_request(lambda: heard.append(threading.current_thread().name))
for count, event in enumerate((1, 2), 1):
    thread = threading.Thread(target=quit_requests._console_handler, args=(event,), daemon=True)
    thread.start()
    while len(heard) < count:
        time.sleep(0.01)
    thread.join(None if event == 1 else 0.2)
    print(heard[-1], "is waited for" if thread.is_alive() else "runs on", flush=True)
os._exit(0)
"""


@needs_windows("console events")
def test_ctrl_break_and_a_closing_console_ask_the_main_thread_to_quit():
    done = run("-c", CTRL_BREAK_THEN_CLOSE, program=sys.executable)
    assert done.stdout.splitlines() == ["MainThread runs on", "MainThread is waited for"], done.stderr
