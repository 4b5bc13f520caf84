"""Games that only draw, and what their captures say."""

import textwrap

import numpy as np
from support import hosted


def drawing(body, header="", end="pygame.display.flip()"):
    return hosted(f"pygame.event.get()\n{textwrap.dedent(body)}\n{end}\nclock.tick(50)", header)


def kinds(rig, command):
    return [row["kind"] for row in rig.ok(command)]


def built(rig, count, overdraw=False):
    if count is None:
        count = len(rig.ok("draws"))
    rig.ok(f"showDraws {count} {overdraw}")
    picture = rig.target.screen.stand_in()
    return np.frombuffer(picture.pixels, np.uint8).reshape(picture.height, picture.width, 4)[..., 2::-1].astype(int)
