"""The process's one interval timer. It runs a Python signal handler in the main thread, and needs no Python thread.

The watchdog and the profiler share it. `system.py` chooses between `posix.py` and `windows.py`, which both define:

    SIGNAL                          the signal whose handler the timer runs
    HAS_TIMER                       whether there is such a timer
    RESOLUTION_SECONDS              how coarse it is
    set_timer(seconds, interval)    as `signal.setitimer`, so 0 seconds stops it
    restart_system_calls()          keep the signal from failing a blocked call, until a handler is next set
    wake_sleep_after(seconds, interval)
                                    also run the handler during a `time.sleep`; returns what undoes that
    busy_seconds()                  a clock that is fine enough to time one run of a handler
"""
