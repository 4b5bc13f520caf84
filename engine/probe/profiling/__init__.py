"""Where a frame's time goes: measured in every frame, sampled in slow ones, and traced in a replay."""
