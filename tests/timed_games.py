"""One small game in both kinds, for the tests of time travel. `x` is its whole state, and its picture shows it."""

import textwrap

import pytest
from marks import HAS_FORKS
from support import hosted, native

KINDS = ["native", "pygame"]
each_kind = pytest.mark.parametrize("kind", KINDS)
each_path = pytest.mark.parametrize("path", ["checkpoints", "snapshot", "restart"])
# An expression that differs in every run, and that nothing journals.
NOISE = "__import__('_random').Random().getrandbits(24)"


def method_of(kind, path="checkpoints"):
    """Return the `method` that `history` gives here for a game that can be copied, with `com_rewind PATH`."""
    is_forced = path == "checkpoints" and kind == "pygame" and not HAS_FORKS
    return "snapshots" if path == "snapshot" or is_forced else path


def walker(kind, each_frame="", header=""):
    """Return the source of a game that adds `pace` to `x` in each frame, and more while the right key is down.

    EACH_FRAME is code that runs after that. It sees `n`, the frame's number, and may change `x`.
    """
    header = f"import os, random\nx = n = 0\n{textwrap.dedent(header)}\n"
    header += (
        "def update(held, pace):\n    global x, n\n    n += 1\n    x += pace * (1 + 2 * held) + random.randrange(3)\n"
    )
    header += textwrap.indent(textwrap.dedent(each_frame), "    ") + "\n"
    if kind == "native":
        body = """
            def frame(self, engine): update(engine.input.held("right"), pace.value)
            def render(self, draw): draw.rect(0, 0, 64, 48, tuple((x % 2**24).to_bytes(3, "big")))
            """
        return native(body, header + "pace = Cvar('pace', 10)")
    loop = """
        pygame.event.get()
        update(pygame.key.get_pressed()[pygame.K_RIGHT], pace)
        screen.fill(tuple((x % 2**24).to_bytes(3, "big")))
        pygame.display.flip()
        clock.tick(60)
        """
    return hosted(loop, header + "pace = 10")


def look(rig):
    """Return a `walker`'s frame number, its `x`, its pace and the hash of its picture."""
    return rig.engine.frame, rig.ok("eval x"), rig.ok("get pace"), rig.ok("hash")


def walk(rig, frames):
    """Step FRAMES frames, and return the `look` of each, by its number."""
    looks = {}
    for _ in range(frames):
        rig.ok("step")
        looks[rig.engine.frame] = look(rig)
    return looks


def results_after(rig, commands, reading):
    """Run each of COMMANDS, and return what the command READING gave after each."""
    results = []
    for command in commands:
        rig.ok(command)
        results.append(rig.ok(reading))
    return results


def results_at(rig, frames, reading):
    """Seek to each of FRAMES, and return what the command READING gave there."""
    return results_after(rig, [f"seek {frame}" for frame in frames], reading)
