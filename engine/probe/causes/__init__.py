"""Finds out, in a replayed frame, which lines change a value, and which values a line reads.

- `finder` is what the probe calls.
- `tracing` follows the game's calls and lines, and counts them so that a later replay finds the same ones.
- `scan` looks at one value after every line. `watched` finds that value, and `contents` tells when it differs.
- `changes` does the same for data breakpoints, in live frames too.
- `explain` lists what one line reads. `statements` finds the source round it, and `reads` looks up its names.
- `subjects` turns a function's name for a value into one that also works in earlier frames.
- `inputs` recognises a value that comes from the keyboard, the mouse or a gamepad.
"""
