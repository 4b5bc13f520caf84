"""Makes the numbers in the JSON and TOML files that the game loads changeable while it runs.

The game's parser is given the file's text with the tuned numbers written in. The file on disk stays as it is.

- `formats` finds the numbers in a text, and `naming` describes them as `numbers.catalog` does those of a module.
- `versions` has one version of a file, and `loaded` keeps those that the game has loaded.

`tunables.data_hooks` watches the parsers and ties these together, so start there.
"""
