"""Adds the machine's facts and the choice of SIMD code to an engine."""

from typing import NamedTuple

from ...core.engine import Engine
from .machine import Machine
from .simd import Simd


class Hardware(NamedTuple):
    """The parts that other features use."""

    machine: Machine
    simd: Simd


def install(engine: Engine) -> Hardware:
    """Register the machine's commands and cvars with ENGINE."""
    machine = Machine(engine.time.real_ms)
    simd = Simd()
    engine.features.add(commands=[machine, simd], cvars=[simd.cvars])
    return Hardware(machine, simd)
