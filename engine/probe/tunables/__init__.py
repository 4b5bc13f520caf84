"""Exposes a hosted game's constants and class attributes as cvars.

- `tunables` finds, reads and writes them. Start there.
- `records` stores what is known about each tunable and its module.
- `defaults` updates the default arguments that were copied from one.
- `uses` finds the code that has already read one and will not see a new value.
- `reload_hooks` keeps them up to date across a hot reload.
"""
