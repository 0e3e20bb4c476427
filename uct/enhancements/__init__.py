"""What a search can add to textbook UCT. Each has a class that does nothing, and one that acts."""

from .keywords import Enhancements
from .plan import Plan

__all__ = ["Enhancements", "Plan"]
