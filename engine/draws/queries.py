"""What the Draws panel asks about the capture. Only a command can make one."""

from typing import Any

from ..core.errors import CommandError
from ..debugger.queries import Questions
from ..history.history import History
from .capture import Captured, Captures

_LARGEST_PREVIEW = 256
_MAX_PREVIEWS = 200


class DrawQuestions:
    def __init__(self, captures: Captures, history: History) -> None:
        self._captures = captures
        self._history = history

    def add_to(self, questions: Questions) -> None:
        questions.add("draws", self._draws)
        questions.add("drawsAt", self._at)
        questions.add("drawPreviews", self._previews)
        questions.add("showDraws", self._show)

    def _draws(self, known: int) -> dict[str, Any]:
        """The lists are left out if the capture's serial is the KNOWN one."""
        kept = self._captures.current
        answer = {"moment": list(self._captures.moment), "why_slow": self._history.seeker.why_restarts, "serial": 0}
        if kept is None:
            return answer
        from .hints import textures_of

        frame, problem = kept.frame, (kept.frame.ties or {}).get("error", "")
        answer |= {"serial": kept.serial, "path": kept.path, "verdict": kept.verdict, "problem": problem}
        answer["hints"] = kept.hints
        if kept.serial != known:
            answer |= {
                "calls": [*map(frame.row, frame.calls)],
                "textures": textures_of(frame),
                "batches": frame.batches,
            }
        return answer

    def _at(self, x: int, y: int) -> dict[str, Any]:
        rows = self._kept().evidence.at_pixel(int(x), int(y))
        remarks = [row["detail"] for row in rows if "detail" in row]
        return {"calls": [row["number"] for row in rows if "detail" not in row], "remark": "".join(remarks)}

    def _previews(self, calls: list[int], side: int) -> list[list[Any]]:
        from .painter import preview_of

        every, side = self._kept().frame.calls, min(max(1, side), _LARGEST_PREVIEW)
        return [[number, preview_of(every[number - 1], side)] for number in calls[:_MAX_PREVIEWS]]

    def _show(self, count: int | None, overdraw: bool) -> None:
        self._captures.show(count, overdraw)

    def _kept(self) -> Captured:
        if (kept := self._captures.current) is None:
            raise CommandError("this frame has not been captured")
        return kept
