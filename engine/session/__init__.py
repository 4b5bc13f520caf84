"""Builds one engine from its features, and boots it."""
