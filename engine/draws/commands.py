"""The commands that say what a frame drew."""

import math
import os
from collections.abc import Callable
from typing import Any

from ..core.commands.registry import Expression, command
from ..core.engine import Engine
from ..core.errors import CommandError, counted
from ..core.jobs import Job
from ..debugger.selection import Selection
from ..probe.objects.paths import PathError, parse_path
from .capture import Captures

Row = dict[str, Any]

_MAX_LINES = 200
_MAX_SITES = 4  # of one call's stack


def _listing(line: Callable[[Row], str], empty: str) -> Callable[[list[Row]], str]:
    def show(rows: list[Row]) -> str:
        lines = [line(row) for row in rows[:_MAX_LINES]]
        if len(rows) > _MAX_LINES:
            lines.append(f"and {len(rows) - _MAX_LINES:,} more, which --json gives")
        return "\n".join(lines) or empty

    return show


def _site(row: Row) -> str:
    return f"{os.path.basename(row['file'])}:{row['line']}"


def _sites(stack: list[Row]) -> str:
    """Return a call's line, and then the lines that led to it."""
    sites = [_site(entry) for entry in reversed(stack)]
    return " < ".join(sites if len(sites) <= _MAX_SITES else [*sites[:_MAX_SITES], "..."])


def _call(row: Row) -> str:
    if "detail" in row:
        return str(row["detail"])
    notes = [f"by {row['via']}"] if "via" in row else []
    if row.get("pixels") is not None:
        notes.append(f"{counted(row['pixels'], 'pixel')} changed")
    if "error" in row:
        notes.append(row["error"])
    if row["target"] != "screen":
        notes.append(f"on {row['target']}")
    if "after_present" in row:
        notes.append("after the present")
    if "batch_reason" in row:
        notes.append(f"begins batch {row['batch']}: {row['batch_reason']}")
    rect = "{}, {}  {}x{}".format(*row["rect"])
    return f"{row['number']:>4}  {row['kind']:<12}  {rect:<20}  {_sites(row['stack'])}  {', '.join(notes)}".rstrip()


def _texture(row: Row) -> str:
    size = "{}x{}".format(*row["size"])
    return f"{row['number']:>4}  {size:<10}  {row['format']:<24}  used {row['uses']:,}x, first at {_site(row)}"


def _batch(row: Row) -> str:
    calls = "calls {}-{}".format(*row["calls"])
    return f"{row['number']:>4}  {calls:<16}  {row['quads']:>6,} quads  {row['reason']}".rstrip()


class DrawCommands:
    """The commands that list and explain the draw calls of the cursor's frame."""

    def __init__(self, engine: Engine, selection: Selection, captures: Captures) -> None:
        self._engine = engine
        self._selection = selection
        self._captures = captures

    @command("draws", show=_listing(_call, "this frame drew nothing"))
    def draws(self) -> Job[list[Row]]:
        """List this frame's draw calls in order, each with its stack. The frame is replayed to capture them."""
        frame = (yield from self._captures.take()).frame
        return [*map(frame.row, frame.calls)]

    @command("pixel", show=_listing(_call, "no call of this frame touched it"))
    def pixel(self, x: float, y: float) -> Job[list[Row]]:
        """List this frame's draw calls that touched a pixel. The last is the topmost."""
        width, height = self._engine.require_game().size
        if not (0 <= x < width and 0 <= y < height):
            raise CommandError(f"({x:g}, {y:g}) is outside the {width}x{height} picture")
        capture = yield from self._captures.take()
        return capture.evidence.at_pixel(math.floor(x), math.floor(y))

    @command("whyHidden", show=lambda result: f"{result['verdict']}: {result['detail']}")
    def why_hidden(self, path: Expression = "") -> Job[Row]:
        """Say why the object at PATH, or the selected one, cannot be seen in this frame."""
        path = path.strip() or self._selection.path
        if not path:
            if self._selection.why_lost:
                raise CommandError(f"the selection is lost: {self._selection.why_lost}")
            raise CommandError("nothing is selected; usage: whyHidden [PATH]")
        try:
            parse_path(path)
        except PathError as error:
            raise CommandError(str(error)) from None
        return (yield from self._captures.verdict(path))

    @command("textures", show=_listing(_texture, "this frame drew no images"))
    def textures(self) -> Job[list[Row]]:
        """List the images that this frame drew, with their sizes, formats and uses."""
        from .hints import textures_of

        return textures_of((yield from self._captures.take()).frame)

    @command("batches", show=_listing(_batch, "none: only a native game has these. `draws` lists an OpenGL game's"))
    def batches(self) -> Job[list[Row]]:
        """List a native game's GL draws in this frame, and why each could not join the one before."""
        return (yield from self._captures.take()).frame.batches

    @command("hints", show=_listing(lambda row: f"{_site(row)}  {row['text']}", "nothing to suggest"))
    def hints(self) -> Job[list[Row]]:
        """List what could be cheaper in this frame's drawing, as measured in it."""
        return (yield from self._captures.hints())

    @command("captureDraws")
    def capture_draws(self) -> Job[None]:
        """Capture this frame for the Draws panel, with its hints and the selected object's verdict."""
        path = self._selection.path
        capture = yield from self._captures.take(path)
        if path and not capture.frame.attribution_error:
            yield from self._captures.verdict(path)
        yield from self._captures.hints()
        self._engine.views_changed()

    @command("showDraws", any_time=True)
    def show_draws(self, count: int | None = None, overdraw: bool = False) -> None:
        """Show the captured frame after COUNT calls in the viewport, or their overdraw. Alone: the game's picture."""
        if count is not None and self._captures.current is None:
            raise CommandError("this frame has not been captured; use captureDraws first")
        self._captures.show(count, overdraw)
