"""What ties a user's evaluator to one search: its table, its batches, and its leaves' states."""

from collections.abc import Sequence

import numpy as np

from bandit_core import Rule
from bandit_core.compiled.lanes import LANES
from bandit_core.compiled.memory import Fields, Records
from games import Game
from games.adapters import Adapter
from games.game import AnyState

from ..evaluators.batch import Caller, EvaluatorFunction
from ..evaluators.bounds import Bounds
from ..evaluators.python import Evaluations, PythonEvaluator
from . import endings
from .chance import Outcomes
from .path import new_paths


class Network:
    def __init__(
        self,
        function: EvaluatorFunction,
        game: Game,
        adapter: Adapter,
        rows: int,
        memory_bytes: int,
    ) -> None:
        self._game, self._adapter, self._rows = game, adapter, rows
        self._table = Evaluations.new(adapter.game, rows, memory_bytes)
        sizes = rows, adapter.game.max_actions
        self._caller = Caller(
            function, game, self._table, *sizes, self._state_of, adapter.actions_in
        )
        self.simulations = np.zeros(1, np.int64)  # for each root in this run

    @property
    def action_numbers(self) -> int:
        return self._caller.numbers

    def evaluator(self, rule: Rule) -> PythonEvaluator:
        caller, actions = self._caller, np.zeros(self._adapter.game.max_actions + LANES, np.uint16)
        python = caller.arrays, id(caller.call), Bounds.of(self._game)
        visits = float(not rule.takes_prior)
        return PythonEvaluator(self._rows, self._table, *python, visits, actions)

    def new_paths(self, fields: Fields) -> Records:
        self._paths = new_paths(
            self._rows,
            self._game.players,
            fields + PythonEvaluator.path_fields + endings.PATH_FIELDS,
        )
        self._paths["number"] = np.arange(self._rows)
        return self._paths

    def start(
        self,
        roots: Sequence[AnyState],
        simulations: int,
        blocks: Records,
        outcomes: Outcomes | None,
    ) -> None:
        """Begin a run. The function may have changed since the last, so nothing is remembered."""
        self._roots, self._blocks, self._outcomes = roots, blocks, outcomes
        self.simulations[0] = simulations
        self._paths["most_steps"][0] = endings.most_steps(self._game, simulations)
        self._table.clear(len(roots) * (simulations + 1))

    def _state_of(self, number: int, key: int) -> AnyState:
        """The leaf of a path, which is played again unless the adapter has kept it."""
        if (state := self._adapter.state_with(key)) is not None:
            return state
        path, state = self._paths[number], self._roots[number % len(self._roots)]
        for level in range(path["depth"]):
            if self._outcomes and not self._outcomes.records[path["outcomes"][level]]["is_certain"]:
                raise ValueError("batch.states is not known after chance in a compiled game")
            row, lane = divmod(path["edges"].item(level), LANES)
            action = self._blocks["action"].item(path["nodes"].item(level) + row, lane)
            state = self._game.step(state, *self._adapter.actions_in(state, [action]))[0]
        return state
