"""Makes every number in the game's source changeable while it runs.

- `sites` finds the number literals in a syntax tree.
- `naming` gives each a name, and `weights` guesses how likely it is to be a setting.
- `catalog` describes them for the engine, and finds one again after its file has been edited.
- `slots` compiles each to a constant of its own, and overwrites that constant.
- `numbers` ties these together. Start there.

What an edit does to the live objects is in `dataflow`.
"""
