"""Keeps a replay from having any effect outside its process, and shows it the world as the live run found it.

The standard library's file, socket and process functions are hooked. In a *live* frame, a hook makes the real call and
records what a replay will need. In a *replay*, it redirects a file to a private copy, and answers any other call from
the record. If it can do neither, it stops the replay. docs/side-effects.md lists what the user is promised.

Terms:
    overlay     The private copies of files that a replay reads and writes.
    ledger      A log that all of a run's processes share: each file's original contents, and other programs' changes.
    reply       The recorded result of one call on a socket or a program.
    channel     One connection, started program or single call, with its replies in order.
    go live     To switch from replaying to live frames. After new input or an edit, that begins a *new future*.

Start at `sandbox`, which owns the parts and switches them between live and replay.

Shared:
    context         The current mode and frame, whether a call is the game's, and how a replay stops.
    callers         Recognises calls that libraries make for their own needs.
    audit           Stops a replay at an effect that got past the hooks.
    system          Chooses `posix/` or `windows/`, which have the calls that differ: on paths, descriptors, sockets
                    and processes.
    windows_hooks/  Hooks what only Windows has, such as the registry.
    records         The append-only file format of the ledger and the replies.

Files:
    file_hooks, folder_hooks, import_hooks, libraries, databases
                    The hooks: on `open` and `os`, listings, imports, pygame and numpy, SQLite and `dbm`.
    redirect        Turns a hook's path argument into the path to use.
    files           Tracks the game's writes, and chooses between the real file and the overlay.
    overlay, ledger As above.
    snapshots       The contents of the written files, for a checkpoint.
    disk_sync       Applies the overlay to the real files when the game goes live.
    sqlite_replay   SQLite connections that can move from the overlay to the real file.
    spellings       Gives a file one path on a disk that ignores case.
    file_states, descriptors, memory_maps
                    Helpers that describe and recreate files, describe open ones, and move memory maps.

Sockets and programs:
    socket_hooks, tls_hooks, programs, pipes, temporary_names
                    The hooks.
    tracked_sockets Cuts a socket off for a replay, and reconnects it afterwards.
    replies         Opens channels, and matches a replay's channels with the live run's.
    channel         Records one channel's replies, and decides when each is due in a replay.
    reply_log       Stores replies on disk.
    reply_waiters   Blocks the game's threads until their replies are due.
    readiness       Makes `select` and event loops see that a reply is due.

Worker processes, which really run in a replay:
    worker_hooks    Passes the sandbox on to a forked or spawned worker.
    workers         The entry point in a spawned worker.
    worker_sockets  Exempts the sockets between `multiprocessing` and its workers.
    worker_stops    Tells the engine that a worker has stopped the replay.
"""
