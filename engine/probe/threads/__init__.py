"""Puts a game's other threads on the virtual clock, and journals what its loop learns from workers and from entropy.

Workers really run in a replay, at their own speed. The loop is told that one has not finished for as long as it was
told so live, and where it was told that one had, it waits for it. docs/threads.md lists what the user is promised.

Terms:
    loop        The thread that runs the game's frames.
    worker      Any other thread or process that the game has started.
    sleeper     A thread that waits for a time on the virtual clock.
    settle      To wait until the threads that have been woken are blocked again, so that their work falls in one frame.
    busy        Computing, or in a call that we cannot see into. The loop does not wait for such a thread.
    stall       A frame that waits for a sleeper in a way that we cannot see, such as by spinning on a variable.
    answer      The outcome of one of the loop's calls on a worker, as a number. `answer_rows` has their format.

Start at `game_threads`, which owns the parts.

The clock:
    scheduler       Blocks and wakes threads, and moves their clock.
    thread_state    What the scheduler knows of one thread.
    stalls          Recognises a stall.
    turns           Tells a tracer when a thread wakes, and when it waits again.
    thread_hooks    The hooks on starting, joining and waiting.
    locks           Stand-ins for the locks and the queue that are written in C.

The journal:
    answers         Records one frame's answers, or follows the recorded ones.
    private_store   Keeps entropy and workers' results, which a recording must not hold.
    polls           Makes hooks that journal a method.
    poll_hooks, future_hooks, process_hooks, event_loops, entropy
                    The hooks.
    arrival_order   Hands over what several threads send to the loop, in the recorded order.

Shared:
    callers         Tells the game's calls from those of the standard library and our own.
"""
