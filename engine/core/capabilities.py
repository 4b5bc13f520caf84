"""What each kind of game can do. Code asks for the capability that it needs, never for the kind."""

from typing import Literal, NamedTuple

GameKind = Literal["native", "pygame", "pyglet", "arcade", "pyxel"]


class Capabilities(NamedTuple):
    """The ways in which one kind of game differs from another."""

    has_own_process: bool  # The engine works on while the game runs a frame.
    survives_hang: bool  # A frame that counts as hung goes on, and may yet end.
    has_virtual_clocks: bool  # `time` and `datetime` give game time.
    reads_own_events: bool  # It takes events from a queue in its frames, and may post its own.
    has_draw_lists: bool  # Our renderer makes its picture from its draw calls, in batches.


_HOSTED = Capabilities(
    has_own_process=True,
    survives_hang=True,
    has_virtual_clocks=True,
    reads_own_events=True,
    has_draw_lists=False,
)

CAPABILITIES: dict[GameKind, Capabilities] = {
    "native": Capabilities(
        has_own_process=False,
        survives_hang=False,
        has_virtual_clocks=False,
        reads_own_events=False,
        has_draw_lists=True,
    ),
    "pygame": _HOSTED,
    "pyglet": _HOSTED,
    "arcade": _HOSTED,
    "pyxel": _HOSTED,
}
