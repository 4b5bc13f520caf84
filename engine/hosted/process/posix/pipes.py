"""Reads pipes and standard input without blocking."""

import os
import select

from ..channels import CHUNK_BYTES, TextPipe

STANDARD_INPUT = 0
INPUT_DESCRIPTORS = (STANDARD_INPUT,)  # They become readable when `read_input_byte` has something to return.


class PosixPipe(TextPipe):
    def __init__(self) -> None:
        super().__init__(*os.pipe())
        os.set_blocking(self.descriptor, False)

    def _read_bytes(self) -> bytes | None:
        try:
            return os.read(self.descriptor, CHUNK_BYTES)
        except BlockingIOError:
            return None


def read_input_byte() -> bytes | None:
    """Read one byte of the engine's standard input. Return None if there is none, and b"" at its end."""
    is_ready = select.select([STANDARD_INPUT], [], [], 0)[0]
    return os.read(STANDARD_INPUT, 1) if is_ready else None
