"""Swaps saved images and sounds into the game, as edits in the journal, and says how far that has reached."""

import os
from dataclasses import dataclass, field

from ..core.engine import Engine
from ..core.game import Answer
from ..core.jobs import Job, Yield
from ..core.journal.asset_history import edit_name, question_for, swaps_due
from ..core.journal.asset_versions import AssetSwap
from ..core.journal.journal import Edit
from ..history.seek import Seeker
from ..probe.questions import AssetResult
from .notices import Notices

_OFFER = "Restart and Replay", ("reload", "restart")
_MAX_NAMED = 4


@dataclass
class ReloadedAssets:
    """What one reload has done."""

    files: list[str] = field(default_factory=list)
    needs_restart: list[str] = field(default_factory=list)  # each a file's name and a reason
    errors: list[str] = field(default_factory=list)  # likewise, for the files that could not be read
    may_have_copies: bool = False
    is_recomputed: bool = False  # whether the frames up to the cursor have been run again with them


class AssetReload:
    """Does the part of `reload` that is about images and sounds."""

    def __init__(self, engine: Engine, seeker: Seeker, notices: Notices) -> None:
        self._engine = engine
        self._seeker = seeker
        self._notices = notices

    def reload(self) -> Job[ReloadedAssets]:
        """Swap in each file that is not as the game has it, and post a notice if there was any."""
        engine = self._engine
        done = ReloadedAssets()
        if not swaps_due(engine.replay):
            return done
        if engine.stop is not None or engine.failure is not None:  # The frame gets another try, with the new files.
            engine.halt("seek")
            self._seeker.go(engine.frame, must_restore=True)
            yield from self._seeker.arrival()
            engine.require_no_failure()
        yield from engine.until_between_frames()
        yield from self._swap_all(swaps_due(engine.replay), done)
        done.is_recomputed = engine.control.seek_target is not None  # from the start of a loop
        if done.files and not done.is_recomputed:
            engine.redraw_if_still()
        yield from self._seeker.arrival()
        self.post(done, is_logged=True)
        return done

    def drop_edits(self) -> None:
        """Take the reloads out of the history, because the game is about to start with the new files."""
        replay = self._engine.replay
        for name in {edit.name for edits in replay.journal.edits.values() for edit in edits if edit.kind == "asset"}:
            replay.journal.forget(0, name)

    def post(self, done: ReloadedAssets, is_logged: bool) -> None:
        """Tell the user about DONE. It never says that a file is in force everywhere unless that is known."""
        engine = self._engine
        if done.errors:  # The command's error is logged.
            offer, command = _OFFER if done.needs_restart else ("", ())
            self._notices.post(self.error_text(done), "bad", offer, command, is_logged=False)
        elif done.needs_restart:
            text = f"Not all in force: {_listed(done.needs_restart, '; ')}."
            self._notices.post(text, "warning", *_OFFER, is_logged=is_logged)
        elif done.files:
            text = f"Reloaded {_listed([os.path.basename(file) for file in done.files], ', ')}."
            is_redrawn = not engine.require_game().capabilities.has_own_process or done.is_recomputed
            if not (engine.is_running_freely or is_redrawn):
                text += " It takes effect from the next frame."
            if done.may_have_copies:
                self._notices.post(f"{text} Any copy of it stays as it was.", "good", *_OFFER, is_logged=is_logged)
            else:
                self._notices.post(text, "good", is_logged=is_logged)

    def material_outdated(self, name: str) -> None:
        """Offer a restart, because the reload of the material NAME does not reach the regions that were cut from it."""
        self.post(ReloadedAssets(needs_restart=[f"material {name}: the game has cut regions from it"]), is_logged=True)

    @staticmethod
    def error_text(done: ReloadedAssets) -> str:
        return f"The old version stays. {_listed(done.errors, '; ')}"

    def _swap_all(self, swaps: list[AssetSwap], done: ReloadedAssets) -> Job[None]:
        """Do all of SWAPS between the same two frames."""
        engine = self._engine
        answers: list[Answer[AssetResult]] = []

        def take(answer: Answer[AssetResult]) -> None:
            answers.append(answer)
            if len(answers) == len(swaps):  # Not sooner, because in a loop an edit replaces the game's process.
                for swap, its_answer in zip(swaps, answers, strict=True):
                    self._record(swap, its_answer, done)

        for swap in swaps:
            engine.require_game().ask(question_for(swap, looks_for_copies=True), take, holds=True)
        while len(answers) < len(swaps):
            yield Yield.WAITING

    def _record(self, swap: AssetSwap, answer: Answer[AssetResult], done: ReloadedAssets) -> None:
        engine = self._engine
        name = os.path.basename(swap.asset.path)
        if "error" in answer:
            done.errors.append(f"{name}: {answer['error']}")
            return
        engine.record_edit(Edit("asset", edit_name(swap.asset), engine.replay.versions.assets.keep_swap(swap)))
        done.files.append(swap.asset.path)
        done.needs_restart += [f"{name}: {reason}" for reason in dict.fromkeys(answer["value"]["needs_restart"])]
        done.may_have_copies |= answer["value"]["may_have_copies"]


def _listed(texts: list[str], separator: str) -> str:
    more = f" and {len(texts) - _MAX_NAMED} more" if len(texts) > _MAX_NAMED else ""
    return separator.join(texts[:_MAX_NAMED]) + more
