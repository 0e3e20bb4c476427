"""Text, which is a list of character codes."""

from . import codes, digits, formats, letters, searching

__all__ = ["codes", "digits", "formats", "letters", "searching"]
