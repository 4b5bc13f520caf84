"""Shows a loop's previous attempt through the present one, at its place in the world."""

import math
from typing import TYPE_CHECKING, NamedTuple

from ..core.cvars.variable import CvarGroup
from ..core.engine import Engine
from ..core.game import Picture
from ..debugger.selection import Selection
from ..history.loop import Loop
from ..history.previews import Previews, as_picture
from ..probe.observations import Rectangle
from ..probe.transform import Transform

if TYPE_CHECKING:
    from PIL.Image import Image

_MAX_BYTES = 128 << 20


class _Cutout(NamedTuple):
    """The part of a frame's picture that is kept: the selected object, or with no selection all of it."""

    attempt: int
    image: "Image | None"  # None if the object was not on the screen
    place: Rectangle = (0, 0, 0, 0)  # in the world


class Ghost:
    """Keeps a cutout of each frame that a loop shows, and blends it into the same frame of the next attempt."""

    def __init__(self, engine: Engine, loop: Loop, previews: Previews, selection: Selection) -> None:
        self.cvars = CvarGroup("History")
        self._opacity = self.cvars.add(
            "com_ghost", 0.35, "How strongly the previous attempt shows through a loop.", limits=(0.0, 1.0)
        )
        self._engine = engine
        self._loop = loop
        self._previews = previews
        self._selection = selection
        self._looped: object = None  # the run and the loop that the cutouts are of
        self._cutouts: dict[int, list[_Cutout]] = {}  # by frame: those of the last two attempts that showed it
        self._cached: tuple[object, Picture | None] = (None, None)

    def is_on(self) -> bool:
        """Return whether a loop is being watched, with ghosts turned on."""
        return self._engine.replay.loop is not None and self._opacity.value > 0 and self._previews.is_watched()

    def picture(self) -> Picture | None:
        """Return the game's picture with the ghost in it, or None if there is no ghost at the cursor."""
        engine = self._engine
        loop = engine.replay.loop
        if self._looped != (engine.run, loop):
            self._looped = engine.run, loop
            self._cutouts = {}
            self._cached = None, None
        if loop is None or not loop[0] <= engine.frame <= loop[1] or not self._opacity.value:
            return None
        outlines = self._selection.outlines(engine.frame)
        box = None if outlines is None else outlines.selected
        edition = engine.journal.revision if engine.control.paused else self._loop.attempt
        key = engine.frame, edition, self._opacity.value, self._selection.transform, self._selection.paths, box
        if self._cached[0] != key:
            self._cached = key, self._blended(box, frames=loop[1] - loop[0] + 1)
        return self._cached[1]

    def _blended(self, box: Rectangle | None, frames: int) -> Picture | None:
        """Keep this frame's cutout, which is BOX if an object is selected, and blend in the previous attempt's."""
        from PIL import Image

        taken = self._previews.take(1)
        if taken is None:
            return None
        image = Image.frombytes("RGB", (taken.width, taken.height), taken.rgb)
        transform = self._selection.transform
        self._keep(image, box if self._selection.paths.chosen else (0, 0, *image.size), transform, frames)
        ghost = self._previous_cutout()
        if ghost is None or ghost.image is None:
            return None
        place = transform.rect_to_screen(ghost.place)
        area = _visible_part(place, image.size)
        if area is None:
            return None
        scale = ghost.image.width / place[2], ghost.image.height / place[3]
        source = [(edge - place[index % 2]) * scale[index % 2] for index, edge in enumerate(area)]
        under = image.crop(area)
        image.paste(
            Image.blend(under, ghost.image.transform(under.size, Image.Transform.EXTENT, source), self._opacity.value),
            area,
        )
        return as_picture(image)

    def _keep(self, image: "Image", box: Rectangle | None, transform: Transform, frames: int) -> None:
        """Keep BOX of IMAGE, reduced so that two attempts of that many FRAMES fit in memory."""
        attempt = self._loop.attempt
        cutout = _Cutout(attempt, None)
        if area := box and _visible_part(box, image.size):
            part = image.crop(area)
            shrink = math.ceil(math.sqrt(2 * frames * 4 * part.width * part.height / _MAX_BYTES))
            cutout = _Cutout(attempt, part.reduce(shrink), transform.rect_to_world((*area[:2], *part.size)))
        earlier = [each for each in self._cutouts.get(self._engine.frame, ()) if each.attempt != attempt]
        self._cutouts[self._engine.frame] = [*earlier[-1:], cutout]

    def _previous_cutout(self) -> _Cutout | None:
        """Return this frame's cutout from an earlier attempt. If it was never on screen, a neighbour's will do."""
        frame = self._engine.frame
        nearby = (each for at in (frame, frame - 1, frame + 1) for each in reversed(self._cutouts.get(at, [])))
        return next((cutout for cutout in nearby if cutout.attempt != self._loop.attempt), None)


def _visible_part(box: Rectangle, size: tuple[int, int]) -> tuple[int, int, int, int] | None:
    """Return the left, top, right and bottom of the pixels of BOX that are in a picture of SIZE, if any are."""
    left = max(0, round(box[0]))
    top = max(0, round(box[1]))
    right = min(size[0], round(box[0] + box[2]))
    bottom = min(size[1], round(box[1] + box[3]))
    return (left, top, right, bottom) if left < right and top < bottom else None
