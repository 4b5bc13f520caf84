"""Runs a Windows Python under Wine on Linux, for `dev.py test --windows` and `dev.py run --windows`."""
