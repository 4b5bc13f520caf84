"""The commands that say why a frame was slow."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, NotRequired

from ..core.commands.registry import Call, FileName, command
from ..core.engine import Engine
from ..core.errors import CommandError, counted
from ..core.jobs import Job
from ..history.history import History
from ..probe.observations import CallTree
from ..systems.storage.file_io import file_argument, write_for_user
from .chrome_trace import chrome_trace
from .profiler import Profiler
from .profiles import build_profile, profile_requests

_MAX_TRACED = 8
_NOTABLE_MS = 8
_SAMPLING_MS = 1000  # After this, no further replay is begun only to have more samples.
_MIN_SHARE_SHOWN = 0.01  # of the frame


class ProfileResult(CallTree):
    """The result of the `profile` command."""

    frame: int
    method: Literal["sampled", "traced"]
    note: NotRequired[str]


def _result(tree: CallTree, frame: int, method: Literal["sampled", "traced"]) -> ProfileResult:
    return ProfileResult(
        name=f"frame {frame}",
        file=tree["file"],
        line=tree["line"],
        ms=tree["ms"],
        children=tree["children"],
        frame=frame,
        method=method,
    )


def _spike_line(spike: dict[str, Any]) -> str:
    if "last_frame" in spike:
        return "{cause}: {ms} ms a frame, with a budget of {budget_ms} ms".format(**spike)
    return "frame {frame}: {ms} ms in {cause}".format(**spike)


def _spikes_text(spikes: list[dict[str, Any]]) -> str:
    lines = [_spike_line(spike) for spike in spikes]
    periods = {spike["cause"].partition(" (")[0]: spike for spike in spikes if spike["period_ms"]}
    lines += [
        f"{name} recurs every {spike['period_ms'] / 1000:.3g} s ({counted(spike['period_frames'], 'frame')})"
        for name, spike in periods.items()
    ]
    return "\n".join(lines) or "no spikes"


def _tree_text(tree: ProfileResult) -> str:
    def lines(node: CallTree, depth: int) -> Iterator[str]:
        place = f"  {os.path.basename(node['file'])}:{node['line']}" if node["file"] else ""
        count = f"  x{node['calls']}" if node.get("calls", 0) > 1 else ""
        yield f"{node['ms']:9.2f} ms  {'  ' * depth}{node['name']}{place}{count}"
        for child in node["children"]:
            if child["ms"] >= tree["ms"] * _MIN_SHARE_SHOWN:
                yield from lines(child, depth + 1)

    root = tree.copy()
    root["name"] = f"{tree['name']}, {tree['method']}"
    text = "\n".join(lines(root, 0))
    return f"{text}\n{tree['note']}" if "note" in tree else text


class ProfileCommands:
    """The commands that list slow frames, profile one, and export the timings."""

    def __init__(self, engine: Engine, profiler: Profiler, history: History, start_folder: Path) -> None:
        self._engine = engine
        self._profiler = profiler
        self._transport = history.transport
        self._background = history.background
        self._start_folder = start_folder

    @command("spikes", at_line=True, show=_spikes_text)
    def spikes(self) -> list[dict[str, Any]]:
        """List the spikes and the lasting slowdowns, what is to blame for each, and its period if it recurs."""
        self._engine.replay.flush_hash()
        return self._profiler.slow_frames()

    @command("nextSpike", at_line=True, show=lambda spike: _spikes_text([spike]))
    def next_spike(self, direction: Literal["forward", "back"] = "forward") -> Job[dict[str, Any]]:
        """Go to the next spike or slowdown, or the one before. From the last it goes round to the first."""
        engine = self._engine
        spikes = [spike for spike in self.spikes() if spike["frame"] <= engine.journal.newest]
        if not spikes:
            raise CommandError("no frame has been slow")
        if direction == "forward":
            spike = next((spike for spike in spikes if spike["frame"] > engine.frame), spikes[0])
        else:
            spike = next((spike for spike in reversed(spikes) if spike["frame"] < engine.frame), spikes[-1])
        yield from self._transport.seek(spike["frame"])
        return spike

    @command("profile", show=_tree_text)
    def profile(
        self, frame: int | None = None, method: Literal["sampled", "traced"] | None = None
    ) -> Job[ProfileResult]:
        """Show where FRAME's time went: a spike as it was sampled, and any other as measured in replays."""
        frame = self._engine.frame if frame is None else frame
        profiler = self._profiler
        tree = None if method == "traced" else profiler.sampled(frame)
        if tree is not None and (tree["children"] or method):
            return _result(tree, frame, "sampled")
        if method == "sampled":
            raise CommandError(f"frame {frame} has no samples, as only slow frames do")
        self._background.require_frame(frame)
        busy_ms = self._engine.journal.busy_ms[frame - 1 : frame]
        until_ms = self._engine.time.real_ms() + _SAMPLING_MS
        requests = profile_requests(sum(busy_ms), has_time=lambda: self._engine.time.real_ms() < until_ms)
        replays = yield from self._background.reruns(f"Profiling frame {frame:,}", frame, requests)
        tree, is_counted, is_sampled = build_profile(replays)
        result = _result(tree, frame, "traced")
        first_ms = profiler.first_took_ms(frame)
        if not is_counted:
            result["note"] = "It makes too many calls to count them."
        elif first_ms > 2 * tree["ms"] + _NOTABLE_MS:
            result["note"] = (
                f"The frame first took {first_ms:.0f} ms. Where the rest went is not known, because a replay does not "
                "wait again for the network, a program or a cold disk."
            )
        elif not is_sampled:
            result["note"] = (
                "This system's timer is too coarse to sample the frame. The times are a tracer's, so small calls may "
                "look slower than they are."
            )
        profiler.traced = dict([*profiler.traced.items(), (frame, tree)][-_MAX_TRACED:])
        return result

    @command("exportTrace", at_line=True)
    def export_trace(self, call: Call, file: FileName) -> str:
        """Save the frames' timings, the spikes' stacks and the counters in Chrome's trace format, for Perfetto."""
        self._engine.replay.flush_hash()
        data = chrome_trace(self._engine, self._profiler, self._engine.require_game().title)
        return write_for_user(file_argument(call, self._start_folder, file), data)
