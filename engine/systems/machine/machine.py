"""Reports the machine's system, processor, memory and battery."""

import os
import platform
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil

from ...core.boot import Step
from ...core.commands.registry import command, facts_text

_REFRESH_MS = 1000


def resident_bytes(pid: int) -> int:
    """Return the physical memory that the process PID uses, or 0 if there is no such process."""
    try:
        return psutil.Process(pid).memory_info().rss if pid else 0
    except psutil.Error:
        return 0


def _processor() -> str:
    try:
        with Path("/proc/cpuinfo").open(errors="replace") as lines:
            return next(line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    except (OSError, StopIteration):
        return platform.processor() or platform.machine()


def _megabytes(count: int) -> str:
    return f"{count / 2**20:,.0f} MiB"


def battery_text(battery: Any) -> str:
    """Describe a battery as psutil reports it. None means that there is none."""
    if battery is None:
        return "none"
    return f"{battery.percent:.0f}%, {'on mains power' if battery.power_plugged else 'discharging'}"


class Machine:
    """Provides the machine's boot step and `sysInfo`."""

    def __init__(self, real_ms: Callable[[], float]) -> None:
        self._real_ms = real_ms
        self._at_start: dict[str, str] = {}
        self._now: dict[str, str] = {}
        self._read_at_ms = 0.0

    def start(self, step: Step) -> None:
        """Read the facts, and show them in the boot step."""
        self._read()
        self._at_start = step.facts = {
            "os": f"{platform.system()} {platform.release()} ({platform.machine()})",
            "python": platform.python_version(),
            "cpu": _processor(),
            "cores": str(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()),
            "memory at start": self._now["memory now"],
        }
        step.live_facts = self._recent
        step.detail = "{os}; {cpu}, {cores} cores".format(**step.facts)

    @command("sysInfo", any_time=True, show=facts_text)
    def info(self) -> dict[str, str]:
        """Show the system, the processor, memory at start and now, and the battery."""
        self._read()
        return self._at_start | self._now

    def _recent(self) -> dict[str, str]:
        if self._real_ms() - self._read_at_ms >= _REFRESH_MS:
            self._read()
        return self._now

    def _read(self) -> None:
        memory = psutil.virtual_memory()
        ours = resident_bytes(os.getpid())
        try:
            battery = battery_text(psutil.sensors_battery())
        except (AttributeError, OSError, ValueError):  # Some systems, and most containers, do not say.
            battery = "unknown"
        free = f"{_megabytes(memory.available)} free of {_megabytes(memory.total)}"
        self._now = {"memory now": f"{_megabytes(ours)} in use; {free}", "battery": battery}
        self._read_at_ms = self._real_ms()
