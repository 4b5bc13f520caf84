"""The inspector's main window: its menus, docks, layouts and preferences."""
