"""Slow frames: what is to blame for one, and whether they recur."""

import itertools
import os
import statistics
from collections.abc import Callable, Collection, Sequence
from typing import Any

from ..core.journal.journal import Journal
from ..probe.observations import CallTree, Cost
from ..probe.profiling.meter import is_slow
from ..probe.profiling.tree import COLLECTOR

_NEIGHBOURS = 30
_MIN_SPIKES_FOR_A_PERIOD = 3


def blame(cost: Cost, own_files: Collection[str]) -> str:
    """Name the cause of a spike: what took most of the time by which the frame was slower than usual."""
    if cost.get("gc", 0) >= (cost["own"] - cost["usual"]) / 2:
        return f"the {COLLECTOR}"
    excess = _subtract(cost["tree"], cost["usual_tree"]) if "usual_tree" in cost else cost["tree"]
    return slowest_function(excess, own_files) or "not known, since no stack was sampled; `profile` replays the frame"


def _subtract(tree: CallTree, usual: CallTree) -> CallTree:
    """Return TREE with the times of USUAL taken off."""
    known = {(child["name"], child["file"]): child for child in usual["children"]}
    children = [
        _subtract(child, known[key]) if (key := (child["name"], child["file"])) in known else child
        for child in tree["children"]
    ]
    children = sorted((child for child in children if child["ms"] > 0), key=lambda child: -child["ms"])
    return {**tree, "ms": tree["ms"] - usual["ms"], "children": children}


def slowest_function(tree: CallTree, own_files: Collection[str]) -> str:
    """Name the innermost of the game's own functions that has most of the sampled time, or return ""."""
    node = tree
    blamed = None
    most = sum(child["ms"] for child in node["children"]) / 2
    while node["children"] and (node["children"][0]["ms"] > most or blamed is None):
        node = node["children"][0]
        is_part_of_its_caller = node["name"].endswith(("comp>", "<genexpr>")) and blamed is not None
        if node["file"] in own_files and not is_part_of_its_caller:
            blamed = node
    if blamed is None:
        return ""
    return f"{blamed['name']} ({os.path.basename(blamed['file'])}:{blamed['line']})"


def list_spikes(journal: Journal, frame_ms: Sequence[float]) -> list[dict[str, Any]]:
    """Return the journal's spikes with their periods, leaving out a frame that is no slower than its neighbours."""
    spikes = []
    for frame, (ms, cause) in sorted((int(at), note) for at, note in journal.tables["spikes"].items() if note):
        near = [*frame_ms[max(0, frame - 1 - _NEIGHBOURS) : frame - 1], *frame_ms[frame : frame + _NEIGHBOURS]]
        if frame <= len(journal) and (not near or is_slow(ms, statistics.median_low(near))):
            spikes.append({"frame": frame, "ms": ms, "cause": cause})
    by_function = sorted(spikes, key=_culprit)
    for _, alike in itertools.groupby(by_function, key=_culprit):
        _note_period(list(alike), journal.time_ms)
    return spikes


def _culprit(spike: dict[str, Any]) -> str:
    """Return a spike's cause without its line, which may differ from one time to the next."""
    return str(spike["cause"]).rpartition(":")[0] or spike["cause"]


def _note_period(spikes: list[dict[str, Any]], time_ms: Callable[[int], float]) -> None:
    """Add the period to SPIKES that have the same cause, or None if they are not regular."""
    pairs = list(itertools.pairwise(spike["frame"] for spike in spikes))
    gaps_ms = [time_ms(later) - time_ms(earlier) for earlier, later in pairs]
    usual = statistics.median_low(gaps_ms or [0])
    is_regular = sum(abs(gap - usual) <= usual / 10 for gap in gaps_ms) > len(gaps_ms) * 0.7
    recurs = len(spikes) >= _MIN_SPIKES_FOR_A_PERIOD and is_regular
    frames = statistics.median_low([later - earlier for earlier, later in pairs]) if recurs else None
    for spike in spikes:
        spike |= {"period_ms": usual if recurs else None, "period_frames": frames}
