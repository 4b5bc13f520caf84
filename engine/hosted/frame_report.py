"""Converts the parts of a hosted game's frame report to the engine's own types."""

import base64
from collections.abc import Callable
from dataclasses import replace

from ..core.boot import Step
from ..core.engine import Engine
from ..core.events import Event
from ..core.game import Outcome
from ..core.window_requests import Bitmap, WindowRequests
from ..probe.frame_report import FrameReport, Image, PadEvent, StartupRow


def outcome_of(report: FrameReport, digest: Callable[[], int]) -> Outcome:
    """Return the outcome of a frame that did not crash. DIGEST gives the hash of its picture."""
    present_ms = report["present_ms"]  # Copying the picture is Framescope's work, so it does not count as the game's.
    busy_ms = max(0.0, report["busy_ms"] - present_ms)
    cost = report["cost"]
    if cost and "own" in cost and "waited" not in cost:
        cost["own"] -= present_ms
    draw_ms = busy_ms * cost["drawing"] if cost else 0.0
    return Outcome(
        "ran" if report["state"] == "parked" else "ended",
        digest=digest,
        update_ms=busy_ms - draw_ms,
        render_ms=draw_ms,
        breakpoint=report.get("breakpoint", ""),
        present_ms=present_ms,
        cost=cost,
        observations=report.get("observations"),
        answers=report.get("answers"),
        lines=report.get("lines"),
    )


def startup_step(row: StartupRow, game_began_ms: float) -> Step:
    """Return ROW as a step of the engine's boot."""
    details = [row["detail"]] if row["detail"] else []
    if row["count"] > 1:
        details.append(f"{row['count']:,} times")
    return Step(row["name"], row["state"], game_began_ms + row["began_ms"], row["ms"], "; ".join(details) or "done")


def updated_window_requests(requests: WindowRequests, report: FrameReport) -> WindowRequests:
    """Return REQUESTS with the changes in REPORT."""
    if report["is_resizable"] != requests.is_resizable:
        requests = replace(requests, is_resizable=report["is_resizable"])
    if "pointer" in report:
        pointer = report["pointer"]
        requests = replace(
            requests,
            shows_pointer=pointer["is_visible"],
            grabs_pointer=pointer["is_grabbed"],
            is_relative=pointer["is_relative"],
        )
    if "warp" in report:
        requests = replace(requests, warp=(requests.warp[0] + 1, *report["warp"]))
    if "window_scale" in report:
        requests = replace(requests, scale=report["window_scale"])
    if "icon" in report:
        requests = replace(requests, icon=_bitmap(report["icon"], (0, 0)))
    if "cursor" in report:
        cursor = report["cursor"]
        shape = cursor if isinstance(cursor, int) else _bitmap(cursor["image"], cursor["hotspot"])
        requests = replace(requests, cursor=shape)
    return requests


def post_pad_events(engine: Engine, events: list[PadEvent]) -> None:
    """Queue the changes in real gamepads as input. A replay already has them in its journal."""
    replay = engine.replay
    if replay.mode != "live":
        return
    if replay.is_loading:
        replay.journal.note("setup", "allPads", max(event["pad"] for event in events) + 1)
    for event in events:
        engine.events.post(Event(**event))


def _bitmap(image: Image, hotspot: tuple[int, int]) -> Bitmap:
    return Bitmap(image["width"], image["height"], base64.b64decode(image["rgba"]), (hotspot[0], hotspot[1]))
