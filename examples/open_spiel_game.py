"""Any turn-based OpenSpiel game of perfect information, with or without chance.

uct analyze examples/open_spiel_game.py:OpenSpiel:name=breakthrough
"""

import pyspiel


class Position:
    """OpenSpiel's states change in place and have no hash, so each is wrapped, and left alone."""

    def __init__(self, state):
        self.state, self.history = state, tuple(state.history())

    def __eq__(self, other):
        return self.history == other.history

    def __hash__(self):
        return hash(self.history)

    def __str__(self):
        return str(self.state)


class OpenSpiel:
    def __init__(self, name="hex", **settings):
        self.game = pyspiel.load_game(name, settings)
        self.players, self.horizon = self.game.num_players(), self.game.max_game_length()
        kind = self.game.get_type()
        is_open = kind.information == pyspiel.GameType.Information.PERFECT_INFORMATION
        if not is_open or kind.dynamics != pyspiel.GameType.Dynamics.SEQUENTIAL:
            raise ValueError(f"{name} is not a turn-based game of perfect information")

    def initial_state(self):
        return Position(self.game.new_initial_state())

    def player(self, position):
        return max(position.state.current_player(), 0)

    def actions(self, position):
        return ["start"] if position.state.is_chance_node() else position.state.legal_actions()

    def step(self, position, action, rng):
        state = position.state.clone()
        if action != "start":
            state.apply_action(action)
        while state.is_chance_node():
            outcomes, chances = zip(*state.chance_outcomes(), strict=True)
            state.apply_action(outcomes[rng.choice(len(outcomes), p=chances)])
        totals = zip(state.returns(), position.state.returns(), strict=True)
        return Position(state), [now - before for now, before in totals]
