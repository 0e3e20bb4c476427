"""Games as generative models: the contract (`Game`), tic-tac-toe, Connect Four and Go."""

from .connect_four import ConnectFour
from .game import Game
from .go import Go
from .tic_tac_toe import TicTacToe

GAMES: dict[str, type[Game]] = {game.name: game for game in (TicTacToe, ConnectFour, Go)}

__all__ = ["GAMES", "ConnectFour", "Game", "Go", "TicTacToe"]
