"""Helpers for the tests of draw calls: a game that only draws, and ways to read its capture."""

import textwrap

import numpy as np
from support import hosted


def drawing(body, header="", end="pygame.display.flip()"):
    """Return the source of a pygame game that runs BODY and then END in each frame."""
    return hosted(f"pygame.event.get()\n{textwrap.dedent(body)}\n{end}\nclock.tick(50)", header)


def kinds(rig, command):
    """Run COMMAND, and return the "kind" of each row of its result."""
    return [row["kind"] for row in rig.ok(command)]


def rebuilt_picture(rig, count, overdraw=False):
    """Return the RGB picture that is rebuilt from the first COUNT draw calls, or from all if COUNT is None."""
    if count is None:
        count = len(rig.ok("draws"))
    rig.ok(f"showDraws {count} {overdraw}")
    picture = rig.target.screen.stand_in()
    return np.frombuffer(picture.pixels, np.uint8).reshape(picture.height, picture.width, 4)[..., 2::-1].astype(int)
