"""The bulk arithmetic of sprites and sound, once in numpy's vector loops and once a number at a time.

Both give the same bits, so the choice never shows in a frame's hash or in the mix.
"""

import time
from array import array
from typing import Any

import numpy as np
import numpy.typing as npt

from ...core.boot import Step
from ...core.commands.registry import command
from ...core.cvars.variable import CvarGroup
from ...core.errors import CommandError

Floats = npt.NDArray[np.float32]
Samples = npt.NDArray[np.int16]
Sums = npt.NDArray[np.int32]

GAIN_BITS = 12  # A gain is a whole number of 4096ths.


class VectorPath:
    """Does the bulk arithmetic in numpy's vector loops."""

    name = "vector"

    def place(self, corners: Floats, scales: Floats, size: tuple[int, int]) -> tuple[Floats, Floats]:
        """Return the centres and sizes of sprites. SCALES has one row, or one for each corner."""
        sizes = scales * np.array(size, np.float32)
        halves = sizes / np.float32(2)
        if len(halves) == 1:  # numpy adds two long arrays many times faster than it adds one short row to each row.
            halves = halves.repeat(len(corners), axis=0)
        return corners + halves, sizes

    def mix(self, sums: Sums, samples: Samples, gain: int) -> None:
        """Add SAMPLES, scaled by GAIN, to SUMS in place."""
        sums += (samples.astype(np.int32) * gain) >> GAIN_BITS


class GenericPath(VectorPath):
    """Does the same arithmetic one number at a time."""

    name = "generic"

    def place(self, corners: Floats, scales: Floats, size: tuple[int, int]) -> tuple[Floats, Floats]:
        # Each array rounds to 32 bits at the same steps as numpy does.
        each_scale = np.broadcast_to(scales, (len(corners), 1)).ravel().tolist()
        sizes = array("f", [scale * side for scale in each_scale for side in size])
        halves = array("f", [side / 2 for side in sizes])
        centres = array("f", [corner + half for corner, half in zip(corners.ravel().tolist(), halves, strict=True)])
        return np.array(centres, np.float32).reshape(-1, 2), np.array(sizes, np.float32).reshape(-1, 2)

    def mix(self, sums: Sums, samples: Samples, gain: int) -> None:
        pairs = zip(sums.ravel().tolist(), samples.ravel().tolist(), strict=True)
        sums.flat[:] = [total + ((sample * gain) >> GAIN_BITS) for total, sample in pairs]


def cpu_features() -> list[str]:
    """Return the instruction sets that numpy's loops use on this machine."""
    extensions: dict[str, list[str]] = np.show_config("dicts").get("SIMD Extensions", {})  # type: ignore[assignment]
    return [*extensions.get("baseline", ()), *extensions.get("found", ())]


def _comparison_listing(rows: list[dict[str, Any]]) -> str:
    return "\n".join("{name}: the same result; the vector path is {speedup}x as fast".format(**row) for row in rows)


class Simd:
    """Chooses between the vector and the generic path, and holds the choice in `path`."""

    def __init__(self) -> None:
        self.path = VectorPath()
        self._step = Step("")
        self.cvars = CvarGroup("Engine")
        self._forced = self.cvars.add(
            "com_forceGenericSIMD",
            False,
            "Place sprites and mix sound a number at a time. The result is the same.",
            on_change=lambda _: self._choose(),
        )

    def start(self, step: Step) -> None:
        self._step = step
        self._choose()

    @command("testSIMD", show=_comparison_listing)
    def compare_paths(self) -> list[dict[str, Any]]:
        """Run the vector and the generic path on the same numbers. It fails if their results differ."""
        numbers = np.random.default_rng(0)
        corners, scales = (numbers.uniform(-999, 999, (10_000, width)).astype(np.float32) for width in (2, 1))
        samples = numbers.integers(-32768, 32768, (10_000, 2), np.int16)

        def sprites(path: VectorPath) -> bytes:
            return b"".join(part.tobytes() for part in path.place(corners, scales, (7, 13)))

        def sound(path: VectorPath) -> bytes:
            sums = np.ones(samples.shape, np.int32)
            path.mix(sums, samples, 3000)
            return sums.tobytes()

        rows = []
        for work in (sprites, sound):
            began = time.perf_counter()
            vector = work(VectorPath())
            between = time.perf_counter()
            if work(GenericPath()) != vector:
                raise CommandError(f"the two paths disagree on {work.__name__}")
            rows.append(
                {"name": work.__name__, "speedup": round((time.perf_counter() - between) / (between - began), 1)}
            )
        return rows

    def _choose(self) -> None:
        features = cpu_features()
        self.path = VectorPath() if features and not self._forced.value else GenericPath()
        why = "com_forceGenericSIMD is on" if self._forced.value else " ".join(features) or "numpy found no SIMD"
        self._step.detail = f"{self.path.name} path ({why})"
        self._step.facts = {"numpy": np.__version__, "features": " ".join(features) or "none"}
