"""Builds one frame's profile: times from the samples of untraced replays, names and counts from a traced one.

Python takes a sample only as a function starts, at the end of a loop's pass, or after a call into C. What a function
does after the last of those, its *tail*, is therefore sampled in its caller. The trace says which callees have tails,
and so how to hand that time back.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ..probe.frame_request import FrameRequest
from ..probe.observations import CallKind, CallTree, CountedCall, FunctionKey, Observations, StackSamples
from ..probe.profiling.tree import Node

_MIN_INTERVAL = 1e-4  # seconds
_MAX_INTERVAL = 1e-3
_TARGET_SAMPLES = 300
_MAX_REPLAYS = 5
_TRACE_TIMEOUT_SECONDS = 20
_TRACING_SLOWDOWN = 2  # of plain Python code, roughly
_NOISE = 2  # The same operation may take this many times as long in another replay.
_DISTURBED = 1.4  # times the quickest replay
_MAX_LATE_SHARE = 0.2  # of a replay, by which its samples may be late and still be used


def profile_requests(frame_ms: float, has_time: Callable[[], bool]) -> Iterator[FrameRequest]:
    """Yield a request for each replay of a frame that took FRAME_MS. A short one is sampled several times."""
    seconds = max(frame_ms, 0.01) / 1000
    interval = min(max(seconds / _TARGET_SAMPLES, _MIN_INTERVAL), _MAX_INTERVAL)
    for index in range(min(max(1, round(_TARGET_SAMPLES * interval / seconds)), _MAX_REPLAYS)):
        if index and not has_time():
            break
        phase = (0.5 + index * 0.618) % 1  # The golden ratio spreads the replays' samples evenly.
        yield {"calls": {"interval": interval, "phase": phase}}
    yield {"calls": {"max_seconds": _TRACE_TIMEOUT_SECONDS}, "extra_seconds": _TRACE_TIMEOUT_SECONDS}


def _untraced(key: FunctionKey) -> CountedCall:
    """Return the counts of a function that only the samples have shown."""
    return CountedCall(
        parent=-1,
        key=key,
        kind="function",
        offsets=[],
        calls=0,
        waited=0.0,
        at_most=0.0,
        own=0.0,
        long_tails=0.0,
        other_tails=0.0,
    )


class _Call:
    """A node of the call tree, with what the trace and the samples say of it."""

    def __init__(self, key: FunctionKey, traced: CountedCall | None = None) -> None:
        self.key = key
        self.traced = traced or _untraced(key)
        self.children: dict[FunctionKey, _Call] = {}
        self.callees: dict[int, list[_Call]] = {}  # the built-ins and hooks, by the offset of the call
        self.seconds = 0.0  # in itself, without its children
        self.claim = 0.0  # how much of its caller's time may be its own short tails

    @property
    def kind(self) -> CallKind:
        return self.traced["kind"]

    def child(self, key: FunctionKey, offset: int) -> "_Call":
        """Return the callee KEY, which may be under a built-in such as `sorted`, since samples do not show those."""
        for callee in self.callees.get(offset, ()):
            if key in callee.children:
                return callee.children[key]
        return self.children.setdefault(key, _Call(key))


class Profile(NamedTuple):
    tree: CallTree
    is_counted: bool  # whether the trace got to the frame's end
    is_sampled: bool  # whether the times come from samples; else the timer was too coarse, and they are the tracer's


def build_profile(replays: list[Observations]) -> Profile:
    """Combine what the probe observed for each of `profile_requests`."""
    results = [observations["calls"] for observations in replays]
    sampled = [result for result in results if "samples" in result]
    (trace,) = [result for result in results if "nodes" in result]
    is_whole = trace["is_whole"]
    root = _traced_tree(trace["nodes"])
    on_time = [
        replay for replay in sampled if replay["lateness"] <= _MAX_LATE_SHARE * _duration(replay) + _MIN_INTERVAL
    ]
    if is_whole and not on_time:
        _use_traced_times(root, min(map(_duration, sampled)))
        return Profile(_as_node(root, is_whole).plain(), is_counted=True, is_sampled=False)
    sampled = on_time or sampled
    limit = _DISTURBED * min(map(_duration, sampled)) + 2 * _MIN_INTERVAL
    undisturbed = [replay for replay in sampled if _duration(replay) <= limit]
    for replay in undisturbed:
        for sample in replay["samples"]:
            # Beyond the end of a trace, a hook cannot be told from the real function that it wraps.
            is_inside_ours = sample["is_inside_ours"] and is_whole
            _add_sample(root, sample["stack"], is_inside_ours, sample["seconds"] / len(undisturbed))
    if is_whole:
        _note_claims(root)
        _reassign_tails(root)
    return Profile(_as_node(root, is_whole).plain(), is_counted=is_whole, is_sampled=True)


def _duration(replay: StackSamples) -> float:
    return sum(sample["seconds"] for sample in replay["samples"]) + replay["unsampled"]


def _use_traced_times(root: _Call, untraced_seconds: float) -> None:
    """Give each call its traced time, scaled down if they add up to more than the frame takes with no tracer."""
    calls = [root]
    for call in calls:
        calls += call.children.values()
    total = sum(call.traced["own"] for call in calls[1:])
    for call in calls[1:]:
        call.seconds = call.traced["own"] * (untraced_seconds / total if total > untraced_seconds else 1)


def _traced_tree(rows: list[CountedCall]) -> _Call:
    calls: list[_Call] = []
    for row in rows:
        name, file, line = row["key"]
        call = _Call((name, file, line), row)
        if calls:
            parent = calls[row["parent"]]
            if (twin := parent.children.setdefault(call.key, call)) is not call:  # Two lambdas on one line, say.
                twin.traced["calls"] += row["calls"]
                call = twin
            for offset in row["offsets"]:
                parent.callees.setdefault(offset, []).append(call)
        calls.append(call)
    return calls[0]


def _add_sample(root: _Call, stack: Sequence[tuple[str, str, int, int]], is_inside_ours: bool, seconds: float) -> None:
    call = root
    offset = -1
    for name, file, line, next_offset in stack:
        call = call.child((name, file, line), offset)
        offset = next_offset
    callees = [callee for callee in call.callees.get(offset, ()) if not (is_inside_ours and callee.kind == "builtin")]
    if callees:
        total = sum(callee.traced["at_most"] for callee in callees)
        for callee in callees:
            callee.seconds += seconds * (callee.traced["at_most"] / total if total else 1 / len(callees))
    elif not is_inside_ours:  # Else it is work that the bare game does not do.
        call.seconds += seconds


def _note_claims(call: _Call) -> None:
    """Set each function's `claim`: the part of its tails that its own samples do not account for."""
    for child in call.children.values():
        _note_claims(child)
    if call.kind == "function":
        tails = call.traced["other_tails"] + sum(child.claim for child in call.children.values())
        call.claim = max(0.0, tails - _TRACING_SLOWDOWN * call.seconds)


def _reassign_tails(call: _Call) -> None:
    """Move the time that was sampled late to the calls that it belongs to, in CALL and all below it."""
    children = list(call.children.values())
    needed = call.traced["own"] + sum(child.traced["long_tails"] + child.claim for child in children) - call.seconds
    for child in children:
        # A built-in cannot have taken much longer than it did when traced. The rest came just before the call.
        surplus = max(0.0, child.seconds - child.traced["at_most"])
        if child.kind in ("builtin", "api"):
            needed -= _move(
                child, call, surplus if surplus > _NOISE * child.traced["at_most"] else min(surplus, max(0, needed))
            )
        elif child.kind == "hook":
            child.seconds -= surplus  # That is our wrapper's time.
    long_tails = sum(child.traced["long_tails"] for child in children)
    claims = sum(child.claim for child in children)
    if long_tails:  # Tracing does not slow these down, so they are served first.
        spare = call.seconds - call.traced["own"] - claims
        share = min(max(min(call.seconds, long_tails), spare) / long_tails, 2 * _NOISE)
        for child in children:
            _move(call, child, share * child.traced["long_tails"])
    share = min(1.0, call.seconds / (claims + call.traced["own"])) if claims else 0.0
    for child in children:
        _move(call, child, share * child.claim)
        _reassign_tails(child)


def _move(giver: _Call, taker: _Call, seconds: float) -> float:
    giver.seconds = max(0.0, giver.seconds - seconds)
    taker.seconds += seconds
    return seconds


def _is_weak_reference_callback(name: str, file: str) -> bool:
    """Return whether a function is called only because our hooks hold weak references."""
    return file.endswith(("weakref.py", "_weakrefset.py")) and name.endswith("remove")


def _as_node(call: _Call, is_counted: bool) -> Node:
    node = Node(*call.key)
    for key, child in call.children.items():
        if not _is_weak_reference_callback(*key[:2]):
            node.children[key] = _as_node(child, is_counted)
    node.seconds = call.seconds + call.traced["waited"] + sum(child.seconds for child in node.children.values())
    node.calls = call.traced["calls"] if is_counted else 0
    return node
