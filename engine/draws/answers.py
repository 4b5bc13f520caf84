"""Answers the queries about a frame's draw calls."""

from typing import TYPE_CHECKING, Any

from ..core.errors import CommandError
from ..core.query import answers
from ..core.window_requests import Bitmap
from ..debugger.answers import as_bitmap
from ..history.history import History
from .capture import AnalysedCapture, Captures
from .queries import (
    BatchView,
    CallPreviewsQuery,
    CallView,
    CaptureQuery,
    CaptureView,
    DrawLists,
    HintView,
    PixelCalls,
    PixelCallsQuery,
    StackLineView,
    TextureView,
    Verdict,
)

if TYPE_CHECKING:
    from .model import FrameCapture

_MAX_PREVIEW_SIDE = 256
_MAX_PREVIEWS = 200


class DrawAnswers:
    """Handles the queries of the Draws panel. The code that analyses a capture is imported on first use."""

    def __init__(self, captures: Captures, history: History) -> None:
        self._captures = captures
        self._history = history

    @answers(CaptureQuery)
    def capture(self, query: CaptureQuery) -> CaptureView:
        capture = self._captures.current
        view = CaptureView(self._captures.version, self._history.seeker.why_restarts)
        if capture is None:
            return view
        return view._replace(
            serial=capture.serial,
            path=capture.path,
            verdict=_verdict(capture.verdict) if capture.verdict else None,
            problem=capture.frame.attribution_error,
            hints=None if capture.hints is None else tuple(map(_hint, capture.hints)),
            lists=None if capture.serial == query.known_serial else _lists(capture.frame),
        )

    @answers(PixelCallsQuery)
    def pixel_calls(self, query: PixelCallsQuery) -> PixelCalls:
        rows = self._require_capture().evidence.at_pixel(query.x, query.y)
        calls = tuple(row["number"] for row in rows if "detail" not in row)
        return PixelCalls(calls, "".join(row["detail"] for row in rows if "detail" in row))

    @answers(CallPreviewsQuery)
    def previews(self, query: CallPreviewsQuery) -> dict[int, Bitmap | None]:
        from .painter import preview_of

        calls = self._require_capture().frame.calls
        side = min(max(1, query.side), _MAX_PREVIEW_SIDE)
        return {number: as_bitmap(preview_of(calls[number - 1], side)) for number in query.calls[:_MAX_PREVIEWS]}

    def _require_capture(self) -> AnalysedCapture:
        capture = self._captures.current
        if capture is None:
            raise CommandError("this frame has not been captured")
        return capture


def _lists(frame: "FrameCapture") -> DrawLists:
    from .hints import textures_of

    stacks = {id(call.stack): call.stack for call in frame.calls}
    indexes = {key: index for index, key in enumerate(stacks)}
    return DrawLists(
        tuple(_call(frame.row(call), indexes[id(call.stack)]) for call in frame.calls),
        tuple(map(_texture, textures_of(frame))),
        tuple(BatchView(row["calls"][0], row["calls"][1], row["quads"], row["reason"]) for row in frame.batches),
        tuple(tuple(StackLineView(**entry) for entry in stack) for stack in stacks.values()),
    )


def _call(row: dict[str, Any], stack: int) -> CallView:
    return CallView(
        number=row["number"],
        kind=row["kind"],
        rect=tuple(row["rect"]),
        file=row["file"],
        line=row["line"],
        target=row["target"],
        stack=stack,
        screen_rect=tuple(row["screen_rect"]) if row.get("screen_rect") else None,
        after_present="after_present" in row,
        sprites=row.get("count"),
        batch=row.get("batch"),
        batch_reason=row.get("batch_reason", ""),
        via=row.get("via", ""),
        pixels=row.get("pixels"),
        error=row.get("error", ""),
    )


def _texture(row: dict[str, Any]) -> TextureView:
    size = tuple(row["size"])
    return TextureView(size, row["format"], row["uses"], row["call"], row["file"], row["line"], row.get("ms"))


def _hint(row: dict[str, Any]) -> HintView:
    return HintView(row["kind"], row["text"], row["call"], row["file"], row["line"])


def _verdict(row: dict[str, Any]) -> Verdict:
    return Verdict(row["verdict"], row["detail"], tuple(row["calls"]))
