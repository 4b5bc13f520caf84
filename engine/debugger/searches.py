"""What is looked for in the history, and in which frames."""

from collections.abc import Iterator

from ..history.background_replay import Stretch
from ..probe.observations import SampleResult
from .samples import Sampled, error_in

_FIRST_STRETCH, _GROWTH = 30, 4


class Search(Sampled):
    """This one looks for nothing. It only passes through the frames, which fills the watches in."""

    def __init__(self, title: str, first: int, last: int, expression: str = "") -> None:
        super().__init__(expression)
        self.title = title
        self.found: int | None = None
        self.is_over = False
        self.has_side_effects = "(" in expression
        self.stretch = first, last
        self.total_frames = last - first
        self._error, self._has_worked = "", not expression

    @property
    def error(self) -> str:
        """An expression may fail in some frames, as before its object exists, but not in all."""
        return self.endless or ("" if self._has_worked else self._error)

    def stretches(self) -> Iterator[Stretch]:
        yield Stretch(*self.stretch)

    def wants(self, frame: int) -> bool:
        return self.stretch[0] <= frame <= self.stretch[1]

    def take(self, frame: int, result: SampleResult, has_just_run: bool) -> None:
        if self.wants(frame) and not self.is_over:
            self._error = error_in(result) or self._error
            self._has_worked |= not error_in(result)
            self.is_over = bool(self.endless) or self._consider(frame, result)

    def _consider(self, frame: int, result: SampleResult) -> bool:
        """Say whether that settles it."""
        return False


class FirstTrue(Search):
    how = "truth"

    def _consider(self, frame: int, result: SampleResult) -> bool:
        self.found = frame if result is True else None
        return result is True


class LastChange(Search):
    """It goes back in ever longer stretches, since the change is usually recent."""

    how = "change"
    unread: frozenset[str] = frozenset()  # the types in the value whose state cannot be read

    def stretches(self) -> Iterator[Stretch]:
        last, length = self.stretch[1], _FIRST_STRETCH
        while True:
            self._results: dict[int, SampleResult] = {}
            self.stretch = first, _ = max(0, last - length), last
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
