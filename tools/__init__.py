"""Helpers of `dev.py`. They use only the standard library, and are not installed with Framescope."""
