"""The dockable panels. A larger one has a folder."""
