"""A deck that is shuffled at the start looks like any other state, so the user has to be told."""

import contextlib

from bandit_core.compiled.origin import is_ours

from ..game import Game
from .generators import leaving_generators
from .hidden_chance import draws_at_random
from .plain import PythonGame


class RandomStartWarning(UserWarning):
    """The search sees all of a state that was drawn at random."""


def random_start_note(game: Game) -> str | None:
    """What to tell the author of a game that starts at random, and says nothing of who sees it."""
    if not isinstance(game, PythonGame) or is_ours(rules := game.users_rules):
        return None
    if hasattr(rules, "resample") or getattr(rules, "perfect_information", False):
        return None
    # A search may be given states of a game that cannot make its first.
    with contextlib.suppress(Exception), leaving_generators(game):
        if draws_at_random(game.dealt_state):
            return (
                f"{game.name} starts at random, and the search sees all of that start, even the "
                "order of a shuffled deck. To hide a part, give the game information_state and "
                "resample (docs/hidden-information.md), or draw each card in step. If the players "
                "see it all too, say so with perfect_information = True"
            )
    return None
