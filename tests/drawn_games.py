"""Games that only draw, and what their captures say."""

import textwrap

import numpy as np
from support import hosted


def drawing(body, header="", end="pygame.display.flip()"):
    return hosted(f"pygame.event.get()\n{textwrap.dedent(body)}\n{end}\nclock.tick(50)", header)


def kinds(rig, command):
    return [row["kind"] for row in rig.ok(command)]


def ask(rig, question, **fields):
    replies = []
    rig.target.ask(question, fields, replies.append)
    rig.until(lambda: replies)
    assert replies[0].ok, replies[0].error
    return replies[0].result


def built(rig, count, overdraw=False):
    ask(rig, "showDraws", count=count, overdraw=overdraw)
    picture = rig.target.stand_in()
    return np.frombuffer(picture.pixels, np.uint8).reshape(picture.height, picture.width, 4)[..., 2::-1].astype(int)
