"""The Profiler and Hotspots panels: slow frames, the cost of ordinary ones, and flame graphs."""
