"""Key binds, the routing of keys, and the commands that send input."""
