"""The history's timings in Chrome's Trace Event Format, which Perfetto opens."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from ..core.engine import Engine
from .profiler import Profiler

MAX_FRAMES = 100_000  # the newest

_TRACKS = {"frames": 1, "sampled stacks, merged": 2, "traced calls, merged": 3}
_PARTS = {"update": "update_ms", "draw": "render_ms", "gc": "gc_ms", "present": "present_ms", "Framescope": "own_ms"}


def chrome_trace(engine: Engine, profiler: Profiler, title: str) -> bytes:
    """Return the contents of the trace file."""
    events = [{"pid": 1, "tid": 1, **event} for event in _events(engine, profiler, title)]
    return json.dumps({"traceEvents": events, "displayTimeUnit": "ms"}, separators=(",", ":")).encode()


def _events(engine: Engine, profiler: Profiler, title: str) -> Iterator[dict[str, Any]]:
    journal = engine.journal
    starts = {}
    at_ms = 0.0
    spikes = {spike["frame"]: spike for spike in profiler.slow_frames()}
    yield {"ph": "M", "name": "process_name", "args": {"name": title}}
    yield from ({"ph": "M", "name": "thread_name", "tid": tid, "args": {"name": name}} for name, tid in _TRACKS.items())
    for frame in range(max(1, journal.newest + 1 - MAX_FRAMES), journal.newest + 1):
        timing = engine.original_timing(frame)
        starts[frame] = at_ms
        parts = [{"name": name, "ms": ms} for name, part in _PARTS.items() if (ms := getattr(timing, part))]
        trees = [profiler.sampled(frame), profiler.traced.get(frame)]
        length_ms = max(timing.total_ms, *(tree["ms"] for tree in trees if tree), 0.001)
        whole = {"name": f"frame {frame}", "ms": length_ms, "children": parts, **spikes.get(frame, {})}
        yield from _slices({**whole, "ms": length_ms}, at_ms, 1)
        for track, tree in enumerate(trees, 2):
            if tree:
                yield from _slices({**tree, "name": f"frame {frame}"}, at_ms, track)
        at_ms += length_ms
    for name, series in profiler.series.items():
        for frame, value in zip(series.frames, series.values, strict=True):
            if frame in starts:
                yield {"ph": "C", "name": name, "ts": int(starts[frame] * 1000), "args": {"value": value}}


def _slices(
    node: Mapping[str, Any], at_ms: float, track: int, until_ms: float = float("inf")
) -> Iterator[dict[str, Any]]:
    """Yield the events for NODE and its children, which lie side by side and never outside their parent."""
    until_ms = min(until_ms, at_ms + node["ms"])
    details = {name: node[name] for name in ("file", "line", "calls", "cause") if node.get(name)}
    if (length := int(until_ms * 1000) - int(at_ms * 1000)) > 0:
        yield {"ph": "X", "name": node["name"], "tid": track, "ts": int(at_ms * 1000), "dur": length, "args": details}
        for child in node.get("children", ()):
            yield from _slices(child, at_ms, track, until_ms)
            at_ms += child["ms"]
