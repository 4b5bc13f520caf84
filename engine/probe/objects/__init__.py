"""Reads a game's objects without running its code: no property, `__repr__`, `__hash__` or `isinstance`.

Only a watch expression or a poke, which the user asks for, may run the game's code.

- Reading one value: `type_adapters`, `libraries`, `library_views`, `c_state`, `summary`, `labels`.
- Naming values: `scope`, `paths`, `following`.
- Listing them: `children`, `tree`.
- Watching and changing them: `sampling`, `poking`, `literals`.
- Finding them on the screen: `bounds`, `camera`, `viewpoint`, `picking`.
- Finding their draw calls: `draw_attribution` for one object, `draw_owners` for all, `bytecode`.
- Hooking draw calls for one frame, also where the game has stored the functions: `references`.
"""
