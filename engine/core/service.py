"""How a subsystem takes a turn in the loop."""

import math


class Service:
    """Override what is needed. No method may wait."""

    wait_ms = math.inf  # how soon it wants the next tick

    def tick_began(self) -> None:
        pass

    def frame_ended(self, stepped: bool) -> None:
        pass

    def tick_ended(self) -> None:
        pass

    def descriptors(self) -> tuple[int, ...]:
        """Those that become readable when it wants a tick."""
        return ()
