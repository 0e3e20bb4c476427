"""The built-in games as Gymnasium environments, registered when this module is imported.

>>> import gymnasium
>>> env = gymnasium.make("games.envs:ConnectFour-v0", opponent=lambda state: 0)
>>> _ = env.reset(seed=0)
>>> [env.step(3)[1] for _ in range(4)]
[0.0, 0.0, 0.0, 1.0]
"""

import functools
from collections.abc import Callable
from typing import Any, ClassVar

import gymnasium
import numpy as np

from bandit_core import checks

from . import GAMES, Go
from .diagram import diagram, planes


class GameEnv(gymnasium.Env[Any, Any]):
    """You are `player`, 0 or 1. `opponent(state)` gives an action, a move or a search's result.

    The observation is your stones, then the opponent's, each by row from the bottom and column.
    The reward is 1 for a win and -1 for a loss. An action outside `info["action_mask"]` loses.
    """

    metadata: ClassVar[dict[str, Any]] = {"render_modes": ["ansi"], "render_fps": 1}  # type: ignore[misc]

    def __init__(
        self,
        game: Any,
        opponent: Callable[[Any], Any] | None = None,
        player: int = 0,
        render_mode: str | None = None,
    ) -> None:
        if not (opponent is None or callable(opponent)):
            raise ValueError(
                f"opponent must be a function of the state, not {checks.shown(opponent)}"
            )
        self.game, self.opponent, self.render_mode = game, opponent, render_mode
        self.player, self.state = checks.whole("player", player, 0, 1), game.initial_state()
        self._action_count = game.size**2 + 1 if isinstance(game, Go) else game.max_actions
        self.action_space = gymnasium.spaces.Discrete(self._action_count)
        self.observation_space = gymnasium.spaces.Box(0, 1, planes(game, self.state).shape, np.int8)
        self._legal: list[int] = []

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.state = self.game.initial_state()
        self._answer()
        return self._observation(), {"action_mask": self.action_masks()}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self._legal:
            raise ValueError("the game is over: reset the environment")
        action = checks.whole("action", np.asarray(action).item(), 0, self._action_count - 1)
        reward, is_illegal = -1.0, action not in self._legal
        if is_illegal:
            self._legal = []
        else:
            self._play(action)
            self._answer()
            reward = 0.0 if self._legal else 2 * self.game.outcome(self.state)[self.player] - 1
        info = {"action_mask": self.action_masks(), "illegal": is_illegal}
        return self._observation(), reward, not self._legal, False, info

    def action_masks(self) -> Any:
        mask = np.zeros(self._action_count, np.int8)
        mask[self._legal] = 1
        return mask

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        picture = diagram(self.game, self.state)
        columns, rows = range(len(picture.column_names)), range(len(picture.row_names))
        lines = [" ".join("XO."[picture.owners.get((x, y), 2)] for x in columns) for y in rows]
        return "\n".join([*reversed(lines), " ".join(picture.column_names)])

    def _play(self, action: int) -> None:
        self.state = self.game.next_state(self.game.copy(self.state, 1), action)

    def _answer(self) -> None:
        self._legal = self.game.actions(self.state)
        if self._legal and self.game.player(self.state) != self.player:
            self._play(self._opponents_action())
            self._legal = self.game.actions(self.state)

    def _opponents_action(self) -> int:
        if self.opponent is None:
            return self._legal[int(self.np_random.random() * len(self._legal))]
        answer = self.opponent(self.state)
        answer = getattr(answer, "action", answer)
        action = self.game.parse_move(answer) if isinstance(answer, str) else answer
        if action not in self._legal:
            raise ValueError(f"the opponent chose {checks.shown(answer)}, which is not legal")
        return int(action)

    def _observation(self) -> Any:
        stones = planes(self.game, self.state)
        return stones[::-1].copy() if self.player else stones


def _make(
    game: Any, opponent: Any = None, player: int = 0, render_mode: Any = None, **settings: Any
) -> GameEnv:
    return GameEnv(game(**settings), opponent, player, render_mode)


for _game in GAMES.values():
    _entry: Any = functools.partial(_make, _game)
    _entry.metadata = GameEnv.metadata
    gymnasium.register(f"{_game.__name__}-v0", _entry)
