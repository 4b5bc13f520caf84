"""A reload reports a constant that it replaces while the game still holds the old object."""

import pytest
from support import hosted, native

HEADER = """
from pygame import Rect, Vector2
AREA = {made}
SAME = AREA
class Hero:
    def __init__(self): self.held = {held}
"""


@pytest.mark.parametrize("made", ["Rect(0, 0, 77, 5)", "Vector2(77, 5)", "[77, 5]"])
@pytest.mark.parametrize(
    ("held", "is_shared"), [("AREA", True), ("{'a': (AREA, 1)}", True), ("AREA.copy()", False), ("AREA[1]", False)]
)
def test_an_alias_that_is_left_behind_is_reported(project, made, held, is_shared):
    toy = project.load(HEADER.format(made=made, held=held) + "hero = Hero()")
    result = project.edit("77", "88")
    note = "toy.py:2: AREA is a new object now, but the old one is still held in toy.py's hero"
    assert toy.SAME is toy.AREA
    assert 88 in list(toy.AREA)
    assert result["needs_restart"] == ([note] if is_shared else [])


@pytest.mark.parametrize("kind", ["native", "pygame"])
@pytest.mark.parametrize(("held", "count"), [("AREA", 1), ("AREA.copy()", 0)])
def test_an_alias_is_reported_in_a_running_game(start, write, kind, held, count):
    header = HEADER.format(made="Vector2(77, 5)", held=held)
    body = "def start(self, engine): self.hero, self.engine = Hero(), engine\ndef frame(self, engine): pass"
    source = native(body, header) if kind == "native" else hosted(header=header + "hero = Hero()")
    rig = start(source)
    rig.ok("step 2")
    write(source.replace("77", "88"))
    notes = rig.ok("reload")["needs_restart"]
    assert sum("still held" in note for note in notes) == count
