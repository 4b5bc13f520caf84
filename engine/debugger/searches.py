"""The searches of the history. Each says which frames to replay, and examines an expression in them."""

from collections.abc import Iterator

from ..history.background_replay import Stretch
from ..probe.observations import SampleResult
from .samples import Sampled, error_in

_FIRST_STRETCH = 30  # frames
_GROWTH = 4


class Search(Sampled):
    """The base class of searches. By itself it finds nothing, and only replays frames, which fills in the watches."""

    def __init__(self, title: str, first: int, last: int, expression: str = "") -> None:
        super().__init__(expression)
        self.title = title
        self.found: int | None = None
        self.is_over = False
        self.has_side_effects = "(" in expression
        self.stretch = first, last
        self.total_frames = last - first
        self._error = ""
        self._has_worked = not expression

    @property
    def error(self) -> str:
        """Why the search failed, or "". An expression may fail in some frames, but not in all."""
        return self.fatal_error or ("" if self._has_worked else self._error)

    def stretches(self) -> Iterator[Stretch]:
        """Yield the ranges of frames to replay, in order."""
        yield Stretch(*self.stretch)

    def needs_frame(self, frame: int) -> bool:
        return self.stretch[0] <= frame <= self.stretch[1]

    def take(self, frame: int, result: SampleResult, has_just_run: bool) -> None:
        if self.needs_frame(frame) and not self.is_over:
            self._error = error_in(result) or self._error
            self._has_worked |= not error_in(result)
            self.is_over = bool(self.fatal_error) or self._consider(frame, result)

    def _consider(self, frame: int, result: SampleResult) -> bool:
        """Examine the RESULT at FRAME, and return whether the search is over."""
        return False


class FirstTrue(Search):
    """Finds the first frame at which an expression is true."""

    how = "truth"

    def _consider(self, frame: int, result: SampleResult) -> bool:
        self.found = frame if result is True else None
        return result is True


class LastChange(Search):
    """Finds the last frame that changed a value. It goes back in growing stretches, as that is usually recent."""

    how = "change"
    unread: frozenset[str] = frozenset()  # the types in the value whose state cannot be read

    def stretches(self) -> Iterator[Stretch]:
        last = self.stretch[1]
        length = _FIRST_STRETCH
        while True:
            self._results: dict[int, SampleResult] = {}
            first = max(0, last - length)
            self.stretch = first, last
            yield Stretch(*self.stretch)
            changed = (at for at in range(last, first, -1) if self._results.get(at) != self._results.get(at - 1))
            self.found = next(changed, None)
            if self.found is not None or first == 0:
                return
            last = first
            length *= _GROWTH

    def _consider(self, frame: int, result: SampleResult) -> bool:
        self._results[frame] = "error" if error_in(result) else result
        if isinstance(result, list):
            self.unread |= frozenset(map(str, result[1:]))
        return False
