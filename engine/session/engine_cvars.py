"""The cvars that belong to the loop as a whole, not to one feature."""

from ..core.cvars.variable import CvarFlag, CvarGroup
from ..core.engine import Engine
from ..core.game import LOADING_TIMEOUT_FACTOR


class EngineCvars(CvarGroup):
    def __init__(self, engine: Engine) -> None:
        super().__init__("Engine")
        self.add(
            "timescale",
            1.0,
            "How fast game time passes in the window.",
            limits=(0.1, 10.0),
            flags=CvarFlag.TEMPORARY,
            on_change=engine.time.set_speed,
        )
        self.hang_seconds = self.add(
            "com_hangSeconds",
            5.0,
            f"A frame that takes longer counts as a hang. Loading may take {LOADING_TIMEOUT_FACTOR} times as long.",
            limits=(0.05, 3600.0),
        )
        self.dont_suspend = self.add("com_dontSuspend", False, "A standalone game runs on when it loses the focus.")
        self.dedicated = self.add(
            "net_serverDedicated",
            0,
            "1 runs with no GL or sound. 2 has both, and never suspends.",
            limits=(0, 2),
            flags=CvarFlag.INIT,
        )
