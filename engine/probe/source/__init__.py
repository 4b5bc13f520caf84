"""Works with the game's source files.

- `instrument` inserts the probe's hooks into a module, and lists its assignments.
- `lines` reads a file's text by the positions in its syntax tree.
- `own_modules` is the import hook that has the game's own modules compiled that way.
- `anchors` keeps a breakpoint on its line as the file is edited.
- `collector` pauses garbage collection while a tree is built.
- `loops` finds the loops that a running function is in.
"""
