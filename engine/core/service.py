"""How a feature takes part in the loop: it overrides the hooks of `Service` that it needs."""

import math
from collections.abc import Callable
from typing import Any

from ..probe.answer_rows import FrameAnswers
from ..probe.frame_request import FrameRequest
from ..probe.line_report import LineReport
from ..probe.observations import Cost, Observations
from .batch import Batch
from .game import LineStop
from .journal.journal import Edit


class Service:
    """The hooks that the engine calls. None of them may wait."""

    wait_ms = math.inf  # How soon it wants the next tick. This is read only if it overrides `tick_ended`.
    follows_what_ifs = False  # If not, it is told nothing of a what-if's frames, which are not in the history.

    def tick_began(self) -> None:
        """Called first in every tick."""

    def between_frames(self) -> None:
        """Called in every tick, and again after its commands and after its frame, unless the game is busy."""

    def tick_ended(self) -> None:
        """Called last in every tick."""

    def descriptors(self) -> tuple[int, ...]:
        """Return the file descriptors that become readable when this service wants a tick."""
        return ()

    def add_to_request(self, request: FrameRequest) -> None:
        """Add what the probe should do in the frame that is about to begin, or to resume."""

    def add_to_loading(self, request: FrameRequest) -> None:
        """Add what the line tracer should do while the game loads, for the first time or in a replay."""

    def plan_batch(self, batch: Batch) -> None:
        """Shorten BATCH as far as need be. All its frames get the first's request, and only its last is observed."""

    def batch_failed(self, batch: Batch, has_run: bool) -> None:
        """Called when BATCH has stopped early, or HAS_RUN and drawn another picture. The game must be restored."""

    def frame_observed(self, observations: Observations | None) -> None:
        """Called when a frame has been counted, with what its request asked for."""

    def lines_traced(self, report: LineReport) -> None:
        """Called when a frame, a batch or a load has run or crashed under the line tracer."""

    def stopped_at_line(self, stop: LineStop) -> None:
        """Called when the game has stopped at a line, before it is paused there."""

    def workers_answered(self, frame: int, answers: FrameAnswers) -> None:
        """Called when FRAME has run or crashed, with what it learnt from workers. Frame 0 is the first loading."""

    def frame_settled(self) -> None:
        """Called while the game stands just after a frame or after loading, before any edit that follows."""

    def frame_measured(self, frame: int, cost: Cost) -> None:
        """Called with the cost of a frame that is not a repeat. A hosted game may be busy with the next one."""

    def frame_ended(self, stepped: bool) -> None:
        """Called last for each frame that the user sees, so not for those that a seek passes through."""

    def frame_rasterised(self) -> None:
        """Called when a native game's draw list has been turned into pixels."""

    def game_changed(self, is_ready: bool) -> None:
        """Called after loading, going back or an edit. Unless IS_READY, the change may not be complete yet."""

    def edit_redone(self, edit: Edit) -> None:
        """Called when a replay has given the game one of the journal's edits."""

    def game_erred(self, message: str) -> None:
        """Called when a native game reports a recoverable error."""

    def state_corrupted(self) -> None:
        """Called when something that we did has left the live game unusable, so that it must be restored."""

    def replay_blocked(self, frame: int, why: str) -> None:
        """Called when a replay has stopped in FRAME, before an effect outside its process."""

    def needs_every_turn(self) -> bool:
        """Return True if a long step must call `between_frames` after each frame."""
        return False


Hook = Callable[..., Any]

_HOOKS = [member for name, member in vars(Service).items() if callable(member) and not name.startswith("_")]
_FRAME_HOOKS: list[Hook] = [
    Service.between_frames,
    Service.add_to_request,
    Service.frame_observed,
    Service.frame_settled,
    Service.frame_measured,
    Service.frame_rasterised,
    Service.game_changed,
]


class Services(dict[Hook, list[Service]]):
    """For each hook, the services that override it, in the order that they were added.

    A call that does nothing still costs time in every frame, so the engine makes none.
    """

    def __init__(self) -> None:
        super().__init__({hook: [] for hook in _HOOKS})
        self._outside_what_if: dict[Hook, list[Service]] = {}

    def add(self, *services: Service) -> None:
        for service in services:
            for hook, overriders in self.items():
                if getattr(type(service), hook.__name__) is not hook:
                    overriders.append(service)

    def begin_what_if(self) -> None:
        """Call the hooks about frames only on the services that follow what-ifs, until `end_what_if`."""
        for hook in _FRAME_HOOKS:
            self._outside_what_if[hook] = self[hook]
            self[hook] = [service for service in self[hook] if service.follows_what_ifs]

    def end_what_if(self) -> None:
        self.update(self._outside_what_if)
        self._outside_what_if = {}
