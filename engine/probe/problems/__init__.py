"""The checks behind `diagnose`. They are installed only in a process that replays the history and is then thrown away.

- `check` has the base class of the checks, and `observer` has what they share: the frame, places and wrappers.
- `diagnosis` lists the checks that need no toolkit, and builds the report. A toolkit adds its own.
- `rewrite` inserts hooks in the game's modules, which show its loops and its changes to objects.
- `census` walks the game's objects every few frames.
- `statements` reads the source, but only to tell which variables a line that has run is about.
- `loops`, `sharing`, `growth`, `frame_rate` and `repeats` are checks.

To add a check, subclass `Check`, list it, describe it in docs/problems.md, and test it on a game and its correct twin.
"""
