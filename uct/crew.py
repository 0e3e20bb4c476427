"""The threads that help a search, a slice at a time."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

from bandit_core import checks

from .enhancements import Plan
from .tree import MAX_DEPTH, with_own_workspace


class Crew:
    def __init__(self, plans: list[Plan]) -> None:
        """A helper for each of `plans`; the caller's thread has its own."""
        self._plans, self._threads = plans, ThreadPoolExecutor(len(plans))

    def run(self, simulate: Callable[..., int], arguments: Any, most: int, work: int) -> int:
        """`simulate` on every thread. The helpers go on until this one has done its `work`."""
        game, policy, plan, tree, state, _, rng = arguments
        threads, helpers = len(self._plans) + 1, []
        share = most // threads
        try:
            for number, other in enumerate(self._plans if share else ()):
                own = with_own_workspace(tree), state, game.copy(state, MAX_DEPTH)
                stream = checks.seeded(rng.item() * threads + number)
                task = game, policy, other, *own, stream, share, 4 * work
                helpers.append(self._threads.submit(simulate, *task))
            done = simulate(*arguments, most - share * len(helpers), work)
        finally:
            plan.sharing.stop[0] = 1
            wait(helpers)
            plan.sharing.stop[0] = 0
        return done + sum(helper.result() for helper in helpers)
