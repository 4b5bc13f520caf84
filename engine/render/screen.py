"""The settings for how the picture reaches the screen: the window's mode, and the gamma ramp."""

from dataclasses import dataclass
from functools import lru_cache

from ..core.cvars.variable import CvarFlag, CvarGroup

OWN_SIZE = -2
CUSTOM_SIZE = -1
SAFE_MODE = 3
MODES = (
    (320, 240),
    (400, 300),
    (512, 384),
    (640, 480),
    (800, 600),
    (1024, 768),
    (1152, 864),
    (1280, 1024),
    (1600, 1200),
)


@dataclass(frozen=True)
class Mode:
    """The size and style of a standalone game's window."""

    size: tuple[int, int] | None  # None for the game's own
    fullscreen: bool
    vsync: bool


@lru_cache(maxsize=8)
def gamma_ramp(gamma: float, brightness: float) -> tuple[int, ...]:
    """Return the output, from 0 to 65535, for each of a channel's 256 levels."""
    return tuple(round(65535 * (min(int(level * brightness), 255) / 255) ** (1 / gamma)) for level in range(256))


class ScreenCvars(CvarGroup):
    """The cvars for the window's mode, its position and its colours."""

    def __init__(self) -> None:
        super().__init__("Renderer")
        archive = CvarFlag.ARCHIVE
        later = "from the next vid_restart"
        self.mode = self.add(
            "r_mode",
            OWN_SIZE,
            f"A standalone window's size, {later}: see `listModes`.",
            limits=(OWN_SIZE, len(MODES) - 1),
            flags=archive,
        )
        self.width = self.add("r_customWidth", 720, "The width for r_mode -1.", limits=(64, 65535), flags=archive)
        self.height = self.add("r_customHeight", 486, "The height for r_mode -1.", limits=(64, 65535), flags=archive)
        self.fullscreen = self.add(
            "r_fullscreen", False, f"A standalone game fills the screen, {later}.", flags=archive
        )
        self.vsync = self.add("r_swapInterval", False, f"A standalone game waits for vsync, {later}.", flags=archive)
        self.samples = self.add(
            "r_multiSamples",
            0,
            f"Samples for each pixel of a native game, {later}.",
            limits=(0, 64),
            flags=archive,
        )
        self.gamma = self.add("r_gamma", 1.0, "Lightens the dark tones on screen.", limits=(0.5, 3.0), flags=archive)
        self.brightness = self.add(
            "r_brightness", 1.0, "Multiplies colours on screen.", limits=(0.5, 2.0), flags=archive
        )
        place = "in desktop pixels. Until it is moved, it is centred."
        self.left = self.add(
            "win_xpos", 3, f"A standalone window's left edge, {place}", limits=(-65535, 65535), flags=archive
        )
        self.top = self.add(
            "win_ypos", 22, f"A standalone window's top edge, {place}", limits=(-65535, 65535), flags=archive
        )

    def size_of(self, mode: int) -> tuple[int, int] | None:
        """Return the window size for a value of r_mode, or None for the game's own size."""
        if mode == OWN_SIZE:
            return None
        if mode == CUSTOM_SIZE:
            return self.width.value, self.height.value
        return MODES[mode]

    def requested(self) -> Mode:
        """Return the mode that the cvars ask for."""
        return Mode(self.size_of(self.mode.value), self.fullscreen.value, self.vsync.value)
