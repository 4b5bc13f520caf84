"""The commands that move the cursor through the history."""

from typing import Any, Literal

from ..core.commands.registry import command, facts_text
from ..core.engine import Engine
from ..core.errors import CommandError
from ..core.jobs import Job
from ..core.journal.journal import Ending
from .history import History

_MAX_NAME_LENGTH = 200


class HistoryCommands:
    """The commands that seek, loop, verify and describe the history."""

    def __init__(self, engine: Engine, history: History) -> None:
        self._engine = engine
        self._history = history
        self._seeker = history.seeker
        self._transport = history.transport

    @command("seek", interrupts=True)
    def seek(self, frame: int) -> Job[None]:
        """Pause, and put the live game back or forward to FRAME. `pause` or `cancel` stops a long seek."""
        return self._transport.seek(frame)

    @command("back", interrupts=True)
    def back(self, frames: int = 1) -> Job[None]:
        """Pause, and go back FRAMES frames, or as far as frame 0."""
        engine = self._engine
        if frames < 0:
            raise CommandError(f"back FRAMES: expected 0 or more, got {frames}")
        if engine.stop is not None and frames > 0:
            frames -= 1  # Undoing the frame that is stopped at a line counts as one.
        yield from self.seek(max(0, self._seeker.destination - frames))

    @command("verify")
    def verify(self, accept: Literal["accept"] | None = None) -> Job[None]:
        """Replay all history afresh. Fails at a crash or a divergence. `accept`: a fix may change the picture."""
        engine = self._engine
        journal = self._engine.journal
        ending = journal.ending
        yield from self._transport.until_booted()
        engine.control.pause("seek")
        engine.replay.loop = None
        self._history.state_checks.begin_verify()
        self._seeker.verify()
        yield from self._seeker.arrival()
        if self._needs_second_replay():
            self._seeker.verify()
            yield from self._seeker.arrival()
        if self._seeker.found is not None:
            found = self._seeker.found
            raise CommandError(f"{found}. In that frame the game {found.failure}" if found.failure else str(found))
        engine.require_no_failure()
        if engine.frame < len(journal):
            where = f"at frame {engine.frame} of {len(journal)}"
            if engine.state != "ended":
                raise CommandError(f"stopped {where}")
            engine.log.warning(f"the game now ends {where}, so the rest was not tried")
        self._history.state_checks.require_checked()
        engine.replay.accept_changed_code()  # So that a later divergence is not excused by this change.
        if journal.crash is not None:
            yield from self._judge_fix(journal.crash.ending, is_accepted=accept is not None)
        elif ending is not None and ending.state in ("crashed", "hung") and engine.frame >= ending.frame:
            self._log_fix(ending)

    @command("loop", interrupts=True)
    def loop(self, first: int | None = None, last: int | None = None) -> Job[None]:
        """Play from frame FIRST to LAST (or the cursor) over and over. `set` and `poke` apply at FIRST. Alone: stop."""
        engine = self._engine
        if first is None:
            engine.replay.loop = None
            return
        yield from self._transport.until_booted()
        last = engine.frame if last is None else last
        self._transport.require_frame(first)
        self._transport.require_frame(last)
        if first >= last:
            raise CommandError(f"a loop must end after it begins, got {first} and {last}")
        engine.replay.loop = first, last
        if engine.real_time:
            engine.control.resume()
        else:
            engine.control.pause("seek")
        self._seeker.go(first)
        yield from self._seeker.arrival()

    @command("future")
    def future(self, number: int = 1) -> Job[None]:
        """Bring back a future that new input replaced, and go to where it began. 1 is the latest; see `history`."""
        yield from self._transport.until_booted()
        self._history.bring_back(number)
        self._engine.halt("seek")
        yield from self._seeker.arrival()

    @command("bookmark", any_time=True)
    def bookmark(self, *name: str) -> None:
        """Mark this frame on the timeline. With no NAME, a mark that is there already is taken away."""
        journal = self._engine.replay.history
        key = str(self._history.background.cursor)
        text = " ".join(name)
        if len(text) > _MAX_NAME_LENGTH:
            raise CommandError(f"a bookmark's name has at most {_MAX_NAME_LENGTH} characters")
        if not text and not journal.tables["bookmarks"].get(key):
            text = "bookmark"
        journal.note("bookmarks", key, text)  # An empty text removes the mark.

    @command("history", at_line=True, show=facts_text)
    def describe(self) -> dict[str, Any]:
        """Show the newest frame, how going back is done, the checkpoints, bookmarks and replaced futures."""
        journal = self._engine.journal
        checkpoints = self._seeker.checkpoints
        recorder = self._history.recorder
        checkpoints.weigh(everything=True)
        return {
            "newest": journal.newest,
            "method": self._seeker.scheduler.method,
            "why": self._seeker.why_restarts,
            "not_kept": [stretch.plain() for stretch in self._seeker.scheduler.refusals],
            "restarts": self._seeker.restarts,
            "why_restarted": self._seeker.why_restarted,
            "checkpoints": [entry.frame for entry in checkpoints.entries],
            "megabytes": round(checkpoints.weight / 1e6, 1),
            "replays": self._history.batches.describe(),
            "diverged": self._seeker.found and self._seeker.found.frame,
            "loop": self._engine.replay.loop and list(self._engine.replay.loop),
            "bookmarks": {frame: name for frame, name in journal.tables["bookmarks"].items() if name},
            "futures": [
                {"from": future.shared_until, "to": future.journal.newest} for future in self._history.futures.entries
            ],
            "file": recorder and str(recorder.path),
        }

    def _needs_second_replay(self) -> bool:
        """Return whether `verify` would learn more by comparing its replay with another."""
        if self._seeker.found is not None:
            return not self._seeker.found.is_named
        return self._history.state_checks.has_new_baseline and not self._engine.why_stopped

    def _judge_fix(self, crash: Ending, is_accepted: bool) -> Job[None]:
        """Say whether a replay that has not crashed shows a fix. It does only if it ran the recorded frames."""
        engine = self._engine
        parted = engine.journal.parted_at()
        if parted is None and engine.frame < crash.frame:  # The game has ended too soon.
            parted = engine.frame
        if parted is None:
            if not engine.replay.is_foreign:  # The run goes on from here, and later edits owe nothing to that crash.
                engine.journal.crash = None
            self._log_fix(crash)
            return
        text = f"the replay parts from the recording at frame {parted}, before frame {crash.frame}"
        if is_accepted:
            engine.journal.crash = None
            engine.log.write("notice", f"Accepted that {text}. On this path it no longer fails with {crash.summary}")
            return
        if engine.replay.has_other_renderer:
            raise CommandError(
                f"it no longer fails with {crash.summary}. But it was recorded with another OpenGL driver, so its "
                "pictures cannot show that the replay went the same way. If it did, use `verify accept`"
            )
        self._seeker.go(max(0, parted - 1))
        yield from self._seeker.arrival()
        raise CommandError(
            f"{text}, which failed with {crash.summary}. So it proves nothing about that failure. If the fix is meant "
            "to change the picture, use `verify accept`, or `assert_replays(..., accept=True)`"
        )

    def _log_fix(self, crash: Ending) -> None:
        self._engine.log.write("notice", f"Frame {crash.frame} no longer fails with {crash.summary}")
