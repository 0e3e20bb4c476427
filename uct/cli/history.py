"""The moves of one game, with the position after each."""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

from bandit_core.support import checks
from games import Game
from games.adapters.generators import seeder_for
from games.game import AnyAction, AnyRandom, AnyState, Rewards, numbered
from games.match import with_rewards

from ..go.sgf import SgfRecord

_DEAL = 2**32 - 1  # the number of the first deal's random stream, which no move has


class _Turns(NamedTuple):
    """What one undo took away."""

    moves: list[str]
    actions: list[AnyAction]
    states: list[AnyState]
    totals: list[Rewards]


class History:
    """The `seed` and a move's number decide its chance events, so an undo keeps the dice."""

    def __init__(
        self, game: Game, opening: str = "", start: AnyState = None, seed: int | None = None
    ) -> None:
        self.game = game
        self.seed = checks.some_seed(seed)
        self.moves: list[str] = []
        self.actions: list[AnyAction] = []
        self._seeded = seeder_for(game)
        with self._chance(_DEAL) as rng:
            self.states = [game.dealt_state(rng) if start is None else start]
        self.totals: list[Rewards] = [(0.0,) * game.players]  # in each of the states
        self.loaded = 0  # how many moves come from someone else's record, and cannot be undone
        #: What the game was resumed from, so that saving it keeps all that the file held.
        self.origin: SgfRecord | dict[str, object] | None = None
        self._undone: list[_Turns] = []
        self.play_all(opening)

    @property
    def state(self) -> AnyState:
        return self.states[-1]

    @property
    def previous(self) -> AnyState:
        return self.states[-2] if self.moves else None

    def is_over(self) -> bool:
        return self.game.is_over(self.state) or len(self.moves) == self.game.horizon

    def text(self, first: int = 0) -> str:
        """The moves from `first` on, as `play_all` reads them."""
        moves = self.moves[first:]
        is_plain = self.game.split_moves(" ".join(moves)) == moves
        return " ".join(moves) if is_plain else "; ".join(moves) + ";"

    def legal_action(self, move: str) -> AnyAction:
        action = self.game.action_named(self.state, move)
        self.game.check_legal(self.state, action)
        return action

    def take(self, action: AnyAction) -> None:
        with self._chance(len(self.moves)) as rng:
            state, rewards = self.game.step(self.state, action, rng)
        self._undone.clear()
        self.actions.append(action)
        self.states.append(state)
        self.totals.append(with_rewards(self.game, self.totals[-1], rewards, len(self.moves)))
        self.moves.append(self.game.move_name(action))

    def play_all(self, moves: str) -> None:
        for number, move in enumerate(self.game.split_moves(moves), 1):
            with numbered(number, move):
                self.take(self.legal_action(move))

    def take_back(self, player: int) -> bool:
        """Go back to before `player`'s last move, if they have made one."""
        for turn in reversed(range(self.loaded, len(self.moves))):
            if self.game.player(self.states[turn]) == player:
                later = self.states[turn + 1 :], self.totals[turn + 1 :]
                self._undone.append(_Turns(self.moves[turn:], self.actions[turn:], *later))
                del self.moves[turn:], self.actions[turn:]
                del self.states[turn + 1 :], self.totals[turn + 1 :]
                return True
        return False

    def redo(self) -> bool:
        """Put back what the last `take_back` took, if no move has been made since."""
        if not self._undone:
            return False
        turns = self._undone.pop()
        self.states += turns.states
        self.totals += turns.totals
        self.actions += turns.actions
        self.moves += turns.moves
        return True

    @contextlib.contextmanager
    def _chance(self, number: int) -> Iterator[AnyRandom]:
        with self._seeded(seed := self.seed << 32 | number):
            yield self.game.new_rng(seed)
