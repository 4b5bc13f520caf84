"""Tunes a game's values, and finds those that matter to an object.

- `tuner` answers the engine. Start there.
- `ranking` orders the values that drive an object, and `origins` finds the number that a field has its value from.
- A hosted game's constants and class attributes: `tunables` finds, reads and writes them, `records` stores what is
  known of each, `defaults` updates default arguments, and `reload_hooks` keeps them up to date across a hot reload.
- JSON and TOML files: `data_hooks` watches the parsers, `written_paths` finds the saves among the files, and
  `data_tuner` takes an edit to the live objects.

The numbers in the compiled code are in `numbers`, and those of data files in `data`. `dataflow` finds their copies.
"""
