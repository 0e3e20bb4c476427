"""Adapters: they give the search a compiled game, whatever the user's game is written as."""

from ..game import Game
from .base import Adapter, Draws
from .hidden import HiddenAdapter
from .host import PlainAdapter
from .kinds import as_game
from .marking import compiled, is_compiled
from .plain import PythonGame
from .sampling import SamplingAdapter

__all__ = [
    "Adapter",
    "Draws",
    "PythonGame",
    "adapter_for",
    "as_game",
    "compiled",
    "is_compiled",
    "may_probe",
]


def may_probe(game: Game) -> bool:
    """Whether trial games are cheap. Steps may be costly where `evaluate` spares the playouts."""
    return is_compiled(game) or not hasattr(getattr(game, "users_rules", None), "evaluate")


def adapter_for(game: Game, memory_bytes: int, has_evaluator: bool = False) -> Adapter:
    """The adapter for one search, which may take `memory_bytes` in all."""
    if isinstance(game, PythonGame) and is_compiled(game):
        from .translated.adapter import TranslatedAdapter  # here, as the translator is large

        return TranslatedAdapter(game, memory_bytes)
    if isinstance(game, PythonGame):
        kind = SamplingAdapter if game.samples_actions else PlainAdapter
        kind = HiddenAdapter if game.has_hidden_information else kind
        return kind(game, memory_bytes, may_probe(game) and not has_evaluator)
    return Adapter(game, memory_bytes)
