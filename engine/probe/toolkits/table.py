"""The part of `toolkit_table` that a toolkit's own modules use."""

from ..toolkit_table import not_supported

__all__ = ["not_supported"]
