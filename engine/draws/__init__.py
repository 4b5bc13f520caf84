"""A captured frame's draw calls, in one form for both kinds of game, and what can be worked out from them."""
