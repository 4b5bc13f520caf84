"""Works with the game's source files.

- `instrument` compiles a module with the probe's hooks inserted, and lists its assignments.
- `own_modules` is the import hook that has the game's own modules compiled that way.
- `anchors` keeps a breakpoint on its line as the file is edited.
- `loops` finds the loops that a running function is in.
"""
