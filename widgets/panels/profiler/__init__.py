"""The Profiler panel: slow frames and flame graphs."""
