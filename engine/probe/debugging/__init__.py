"""Line stepping, `eval`, tracebacks and the hang watchdog."""
