"""What is looked for in the history, and in which frames."""

from collections.abc import Iterable, Iterator
from typing import Any

from .samples import Sampled, error_in

_FIRST_STRETCH, _GROWTH = 30, 4
_WARMING_FRAMES = 2
_USUAL_RERUNS = 6  # only for the progress bar


class Search(Sampled):
    """This one looks for nothing. It only passes through the frames, which fills the watches in."""

    def __init__(self, title: str, first: int, last: int, expression: str = "") -> None:
        super().__init__(expression)
        self.title = title
        self.found: int | None = None
        self.is_over = False
        self.has_side_effects = "(" in expression
        self.stretch = first, last
        self.total = last - first
        self.passed = 0  # in earlier stretches
        self._error, self._has_worked = "", not expression

    @property
    def error(self) -> str:
        """An expression may fail in some frames, as before its object exists, but not in all."""
        return self.endless or ("" if self._has_worked else self._error)

    def stretches(self) -> Iterator[tuple[int, int]]:
        yield self.stretch

    def wants(self, frame: int) -> bool:
        return self.stretch[0] <= frame <= self.stretch[1]

    def take(self, frame: int, result: Any, has_just_run: bool) -> None:
        if self.wants(frame) and not self.is_over:
            self._error = error_in(result) or self._error
            self._has_worked |= not error_in(result)
            self.is_over = bool(self.endless) or self._consider(frame, result)

    def _consider(self, frame: int, result: Any) -> bool:
        """Say whether that settles it."""
        return False


class Rerun(Search):
    """Runs one frame again with more in its plan, and then throws that game away."""

    def __init__(self, title: str, frame: int, plan: dict[str, Any]) -> None:
        super().__init__(title, frame - 1, frame)
        self.plan, self.has_side_effects = plan, True
        self.seen: dict[str, Any] | None = None


class Reruns(Search):
    """Runs one frame again once for each of several plans, and then throws that game away."""

    def __init__(self, title: str, frame: int, plans: Iterable[dict[str, Any]]) -> None:
        # A checkpoint wakes with cold caches, and with pages that must be copied. A few frames warm it up.
        super().__init__(title, max(0, frame - 1 - _WARMING_FRAMES), frame)
        self.has_side_effects = True
        self.total *= _USUAL_RERUNS
        self.plan: dict[str, Any] = {}
        self.seen: list[dict[str, Any] | None] = []  # for each plan; None until its frame has run to its end
        self._plans = plans

    def stretches(self) -> Iterator[tuple[int, int]]:
        for plan in self._plans:
            self.plan = plan
            self.seen.append(None)
            yield self.stretch
            self.passed += self.stretch[1] - self.stretch[0]

    def frame_ran(self, frame: int, seen: dict[str, Any] | None) -> None:
        if frame == self.stretch[1] and seen is not None:
            self.seen[-1] = seen


class FirstTrue(Search):
    how = "truth"

    def _consider(self, frame: int, result: Any) -> bool:
        self.found = frame if result is True else None
        return result is True


class LastChange(Search):
    """It goes back in ever longer stretches, since the change is usually recent."""

    how = "change"
    unread: frozenset[str] = frozenset()  # the types in the value whose state cannot be read

    def stretches(self) -> Iterator[tuple[int, int]]:
        last, length = self.stretch[1], _FIRST_STRETCH
        while True:
            self._results: dict[int, Any] = {}
            self.stretch = first, _ = max(0, last - length), last
            yield self.stretch
            changed = (at for at in range(last, first, -1) if self._results.get(at) != self._results.get(at - 1))
            self.found = next(changed, None)
            if self.found is not None or first == 0:
                return
            self.passed, last, length = self.passed + last - first, first, length * _GROWTH

    def _consider(self, frame: int, result: Any) -> bool:
        self._results[frame] = "error" if error_in(result) else result
        if not error_in(result):
            self.unread |= frozenset(result[1:])
        return False
