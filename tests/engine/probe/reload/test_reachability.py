"""The walk behind `_count` finds every object that the game holds, in any kind of container."""

import pytest
import support

from framescope.engine.probe.objects.scope import Scope


@pytest.mark.parametrize(
    "source",
    [
        "held = [Tile(), 1, Tile(), 'a']; again = {'first': held[0]}",
        "import numpy; held = numpy.array([[Tile()], [Tile()]])",
        "import numpy; held = numpy.array([(1, Tile()), (2, Tile())], dtype='i4,O')",
        "import numpy; held = numpy.array([Tile(), Tile()]); pixels = numpy.zeros((9, 9))",
    ],
)
def test_each_instance_is_counted_once(hosted, source):
    toy = hosted.load(f"class Tile: pass\n{source}")
    with Scope(vars(toy), [], hosted.codebase.modules, {}) as scope:
        assert scope.variables["_count"](toy.Tile) == 2


def test_an_instance_that_only_a_generator_holds_is_counted(start):
    """In a hosted game, so that a run with `--python` covers Python 3.10, where generators are laid out differently."""
    header = "class Tile: pass\ndef script():\n    tile = Tile()\n    yield\nrunning = script()\nnext(running)"
    rig = start(support.hosted(header=header))
    rig.ok("step")
    assert rig.ok("eval _count(Tile)") == 1
