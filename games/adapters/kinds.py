"""Which kind of plain game a user's object is."""

from ..game import Game
from .members import is_simultaneous
from .plain import PythonGame
from .sampled import SampledGame
from .simultaneous import InTurn, SimultaneousGame


def as_game(game: object) -> Game:
    """`game` if it is compiled, else a `PythonGame` around it."""
    return kind_of(game, may_probe=not hasattr(game, "evaluate"))


def kind_of(game: object, may_probe: bool) -> Game:
    if isinstance(game, Game):
        return game
    if isinstance(game, type):
        raise ValueError(f"give a game, {game.__name__}(), and not its class")
    if hasattr(game, "sample_action") and not hasattr(game, "actions"):
        return SampledGame(game)
    return in_turn(game) if is_simultaneous(game, may_probe) else PythonGame(game)


def in_turn(rules: object) -> Game:
    """The game for rules in which several players can move at once."""
    return SimultaneousGame(InTurn(rules))
