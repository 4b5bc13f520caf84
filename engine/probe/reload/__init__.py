"""Hot reload: applies edited source to a running game, without running its modules again.

Start at `codebase`, which runs a reload and can undo it. The other modules, by task:

- Comparing two versions of a file: `versions`, `scopes`, `statements`, `pairing`.
- Replacing the code of functions: `swapping`, `defaults`.
- Applying the statements of a module or class: `bodies`, `constants`, `imports`, `purity`.
- Finding the edits that need a restart: `stale_frames`, `definitions`, `aliases`.
- Finding live objects: `namespaces`, `heap`, `reachability`.
- Shared records: `modules`, `changes` (the undo log), `report`.
"""
