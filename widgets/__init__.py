"""The viewport and the panels. They see the engine only as a `Target`."""
