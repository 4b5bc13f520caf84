"""What a hosted game's reports add up to, apart from its frames: its start-up, and what it wants of its window."""

import base64
from dataclasses import replace
from typing import Any

from ..core.boot import Step
from ..core.window_requests import Bitmap, WindowRequests


def startup_step(row: dict[str, Any], began_ms: float) -> Step:
    times = f"{row['count']:,} times" * (row["count"] > 1)
    return Step(
        row["name"],
        row["state"],
        began_ms + row["began_ms"],
        row["ms"],
        "; ".join(filter(None, (row["detail"], times))) or "done",
    )


def with_news(window_requests: WindowRequests, report: dict[str, Any]) -> WindowRequests:
    changes: dict[str, Any] = {}
    if report["resizable"] != window_requests.is_resizable:
        changes["is_resizable"] = report["resizable"]
    if "pointer" in report:
        changes |= dict(zip(("shows_pointer", "grabs_pointer", "is_relative"), report["pointer"], strict=True))
    if "warp" in report:
        changes["warp"] = (window_requests.warp[0] + 1, *report["warp"])
    if "icon" in report:
        changes["icon"] = _bitmap(report["icon"], (0, 0))
    if cursor := report.get("cursor"):
        changes["cursor"] = _bitmap(cursor["image"], cursor["hotspot"]) if "image" in cursor else cursor["system"]
    return replace(window_requests, **changes) if changes else window_requests


def _bitmap(image: list[Any], hotspot: tuple[int, int]) -> Bitmap:
    width, height, encoded = image
    return Bitmap(width, height, base64.b64decode(encoded), (hotspot[0], hotspot[1]))
