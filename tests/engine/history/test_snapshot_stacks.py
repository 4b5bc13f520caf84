"""Going back by a snapshot into functions that have returned, such as a menu with a loop of its own."""

import subprocess
from pathlib import Path

import pytest
from support import GAME_PYTHON
from timed_games import look, walk

SNAPSHOT = ["com_rewind snapshot"]
HEAD = """import pygame
pygame.init()
screen = pygame.display.set_mode((8, 8))
clock = pygame.time.Clock()
x, pace = 0, 1
def show(change=1):
    global x
    x = (x * 3 + change) % 99991
    pygame.event.get(); screen.fill(x); pygame.display.flip()
    return clock.tick(50)
"""
ROUND_TRIP = (59, 8, 50, 22, 1, 37, 60, 14, 29, 44, 0, 60)


@pytest.fixture
def jumps():
    if subprocess.run([GAME_PYTHON, "-c", "import sys; exit(sys.version_info < (3, 11))"]).returncode:
        pytest.skip("Python 3.10 cannot be taken to another stack")


def go_about(start, source):
    """Play 60 frames, check that seeks in both directions find each as it was, and return the rig."""
    rig = start(HEAD + source, sets=SNAPSHOT)
    looks = {0: look(rig)} | walk(rig, 60)
    for frame in ROUND_TRIP:
        rig.ok(f"seek {frame}")
        assert look(rig) == looks[frame]
    return rig


MOVABLE = {
    "loops one after another": """
for n in range(15): show(n)
while x % 7: show(); pygame.time.wait(5)
for name in ["a", "bb", "ccc"]:
    for n in range(5): show(n + len(name))
while True: show(2)
""",
    "a menu, then a loop that never returns": """
def menu(title, *items, speed, **more):
    for index, item in enumerate(items * 5): show(index + item + speed + more["extra"])
    return len(title)
def play(level):
    while True: level += 1; show(level)
def main():
    level = 10 * x + menu("go", 1, 2, 3, 4, speed=3, extra=5) + menu(*["again", 1], **dict(speed=1, extra=2))
    play(level)
main()
""",
    "a screen called from the loop over events": """
def pause(count):
    alive = [True, False, None]
    done, skip = alive[1], alive[2]
    def left():
        nonlocal count
        count -= 1
        return count
    while left():
        copy = done or skip
        show(count + (copy is None))
def play():
    while True:
        show()
        for event in ("key", "pause", "key"):
            if event == "pause" and x % 3: pause(x % 5 + 4)
            else: globals()["x"] += len(event)
play()
""",
    "a game that starts again by calling itself": """
def main(lives):
    for n in range(6): show(n * lives)
    if lives: over(lives)
    show(lives)
def over(lives): show(); show(); main(lives - 1)
while True: main(3)
""",
    "classes, partials and comprehensions": """
import functools
class Screen:
    def __init__(self, frames):
        self.left = frames
        while self.left: self.left -= 1; self.draw()
    def draw(self): show(self.left)
class Menu(Screen):
    def __init__(self):
        self.bonus = lambda: self.left
        super().__init__(7)
        show(self.bonus())
    def draw(self): super().draw(); globals()["x"] += 1
class Fade:
    def __call__(self, step): return (lambda: self and show(step))()
def main():
    global x
    Menu()
    x += sum([functools.partial(Fade(), step)() for step in range(6)])
    Screen(5)
while True: main()
""",
    "coroutines": """
import asyncio
async def scene(frames):
    for n in range(frames):
        await asyncio.sleep(0)
        show(n)
    return frames
async def credits(): await scene(4)
async def main():
    global x
    while True:
        for frames in (9, 5): x += await scene(frames)
        await credits()
asyncio.run(main())
""",
    "inside a call from C and a with block, beside a thread": """
import contextlib, threading
threading.Thread(target=threading.Event().wait, daemon=True).start()
def menu():
    for n in range(9): show(n)
def play():
    for n in range(14): show(2 * n)
def main(_):
    while True: menu(); play()
with contextlib.suppress(KeyError):
    any(map(main, [1]))
""",
}


@pytest.mark.usefixtures("jumps")
@pytest.mark.parametrize("name", MOVABLE)
def test_another_stack_is_entered_with_no_restart(start, name):
    rig = go_about(start, MOVABLE[name])
    history = rig.ok("history")
    assert (history["method"], history["why_restarted"]) == ("snapshots", "")
    rig.ok("step 25; verify")


@pytest.mark.usefixtures("jumps")
def test_leaving_and_entering_run_nothing_of_the_game_and_its_handlers_still_work(start):
    source = """
import sys
def outside(name): return vars(sys).setdefault(name, [])  # No snapshot takes these lists back.
def note(text):
    with open("log.txt", "a") as log: log.write(text + " ")
    outside("notes").append(text)
def menu(_):
    try:
        for n in range(20): show(n)
        raise KeyError
    except KeyError: note("caught")
def play():
    while True:
        try:
            try: show()
            finally: outside("passes").append(1)
        except: note("swallowed")
menu(note("argument"))
play()
"""
    rig = start(HEAD + source, sets=SNAPSHOT)
    rig.ok("step 40")
    passes = rig.ok("eval sys.passes")
    rig.ok("seek 10")
    assert rig.ok("eval [sys.notes, sys.passes, sys.gettrace()]") == [["argument", "caught"], passes, None]
    rig.ok("key a down; step 15")  # A new future, in which the menu's handler must catch the exception again.
    assert rig.ok("eval sys.notes") == ["argument", "caught", "caught"]
    assert Path("log.txt").read_text() == "argument caught "
    assert rig.ok("history")["restarts"] == 0


@pytest.mark.usefixtures("jumps")
def test_a_function_that_was_entered_again_can_be_debugged_and_has_a_true_traceback(start):
    source = """
def menu(title):
    for n in range(20):
        show(n)
        assert not pygame.key.get_pressed()[pygame.K_a], title
def main():
    menu("start")
    while True: show()
main()
"""
    rig = start(HEAD + source, sets=SNAPSHOT)
    rig.ok("step 40; seek 10; breakAt game.py:15; step")
    assert rig.ok("eval [title, n]") == ["start", 9]
    rig.ok("unbreak; step; key a down")
    rig.fails("step 2")
    stack = rig.engine.control.failure.frames
    assert [(each.function, each.line) for each in stack] == [("<module>", 19), ("main", 17), ("menu", 15)]
    assert rig.ok("history")["restarts"] == 0


FIXED = {
    "a constructor whose object is used": """
class Menu:
    def __init__(self):
        for self.choice in range(20): show()
x += Menu().choice
""",
    "a function that C code calls": "x += sum(map(lambda _: sum([show(n) for n in range(20)]), [1]))",
    "an object that C code calls": """
import functools
class Fade:
    def __call__(self, step): return sum([show(n) for n in range(20 * step)])
x += functools.partial(sum, map(Fade(), [1, 0]))()
""",
    "a with block": """
import warnings
with warnings.catch_warnings():
    warnings.resetwarnings()
    for n in range(20): show(len(warnings.filters))
""",
    "an except block": """
import sys
try: raise KeyError(7)
except KeyError:
    for n in range(20): show(sys.exc_info()[1].args[0])
""",
}


@pytest.mark.parametrize("name", FIXED)
def test_a_stack_that_cannot_be_entered_is_named_and_reached_by_a_restart(start, name):
    rig = start(f"{HEAD}{FIXED[name]}\nwhile True: show()", sets=SNAPSHOT)
    looks = walk(rig, 60)
    for frame, restarts in ((30, 0), (10, 1), (5, 1), (60, 1)):
        rig.ok(f"seek {frame}")
        assert (look(rig), rig.ok("history")["restarts"]) == (looks[frame], restarts)
    assert "the game had another stack then: it was at game.py:" in rig.ok("history")["why_restarted"]
    rig.ok("step 2; verify")


@pytest.mark.parametrize(
    ("before", "in_menu", "between"),
    [
        ("import threading; lock = threading.RLock(); lock.acquire()", "pass", "lock.release()"),
        ("font = pygame.font.Font(None, 9)", "x += font.size('a')[0]", "pygame.font.quit(); pygame.font.init()"),
        ("sound = pygame.mixer.Sound(buffer=bytes(9000))", "x += int(sound.get_length() * 1000)",
         "pygame.mixer.quit(); pygame.mixer.init(8000)"),
        ("pass", "x += len(pygame.display.get_caption()[0])", "pygame.quit(); pygame.init(); "
         "screen = pygame.display.set_mode((8, 8)); pygame.display.set_caption('play')"),
    ],
)  # fmt: skip
def test_what_is_set_up_anew_between_two_loops_comes_back_too(start, before, in_menu, between):
    rig = go_about(start, f"{before}\nfor n in range(20): {in_menu}; show()\n{between}\nwhile True: show()")
    rig.ok("step 2; verify")


@pytest.mark.parametrize(
    "change",
    [
        "pygame.visits = getattr(pygame, 'visits', 0) + 1",
        "import io; sys.stdout = io.TextIOWrapper(sys.stdout.buffer)",
        "sys.path.append('levels')",
    ],
)
def test_what_a_later_import_does_to_other_modules_does_not_reach_the_past(start, write, change):
    write(f"import pygame, sys\n{change}", "level.py")
    source = """
import sys
def seen(): return print(end="") or getattr(pygame, "visits", 0) + len(sys.path)
for n in range(20): show(seen())
import level
while True: show(seen())
"""
    rig = start(HEAD + source, sets=SNAPSHOT)
    played = rig.ok("step 40; eval x")
    assert rig.ok("seek 8; key a down; step 32; eval x") == played  # New input, so that no replay is checked.


def test_what_a_dropped_generator_saves_does_not_reach_the_past(start, write):
    save = write("old", "save.txt")
    source = """
def script():
    try: yield
    finally:
        with open("save.txt", "w") as file: file.write("played")
def play():
    next(steps := script())
    while True: show()
for n in range(20): show()
play()
"""
    rig = start(HEAD + source, sets=SNAPSHOT)
    assert rig.ok("step 40; seek 10; eval open('save.txt').read()") == save.read_text() == "old"
