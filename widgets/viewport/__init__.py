"""Shows the game's picture, and sends it the keyboard and mouse."""
