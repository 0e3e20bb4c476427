"""NumPy's functions, and the methods of its arrays."""

from . import elementwise, joining, making, reducing, searching, shapes, wrappers

__all__ = ["elementwise", "joining", "making", "reducing", "searching", "shapes", "wrappers"]
