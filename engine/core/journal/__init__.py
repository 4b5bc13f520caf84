"""The journal of all that enters each frame, and the cursor that moves through it."""
