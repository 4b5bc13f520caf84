"""Finds the live objects that hold a value from one place in the source, so that an edit can reach them.

- `program` indexes the source, and `flow` and `dict_flow` follow a value through it.
- `places` finds where that leads in the running game, and `makers` which objects a call has made.
- `rivals` finds the other places that an equal value may have come from.
- `reach` decides from all these which objects change. Start there.
- `uses` tells which code has run for the last time.
"""
