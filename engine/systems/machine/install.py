"""Adds the machine's facts and the choice of SIMD code to an engine."""

from typing import NamedTuple

from ...core.engine import Engine
from .machine import Machine
from .simd import Simd


class Hardware(NamedTuple):
    machine: Machine
    simd: Simd


def install(engine: Engine) -> Hardware:
    machine = Machine(engine.time.real_ms)
    simd = Simd()
    engine.features.add(commands=[machine, simd], cvars=[simd.cvars])
    return Hardware(machine, simd)
