"""Finding a kernel by the types of all its arguments takes as long as a hundred simulations.

In a built-in duel those types follow from the options, and the types of the game, its state and the
rule. So searches that are alike in these share the kernels that the first of them has found.
"""

import functools
from collections.abc import Callable, Hashable
from typing import Protocol, cast

from bandit_core import Rule
from bandit_core.compiled import kernel
from bandit_core.compiled.functions import Function
from bandit_core.compiled.kernels import kind_of
from games import Game
from games.game import AnyState

from .options import Options


class KernelFinder(Protocol):
    def __call__(self, function: Function, *examples: object) -> Function: ...


def kernel_finder(game: Game, root: AnyState, rule: Rule, options: Options) -> KernelFinder:
    """`kernel`, for a search that gives each function one set of types."""
    is_built_in = game.is_trusted and game.is_duel and rule.is_built_in()
    if not is_built_in or options.model or options.evaluator:
        return kernel
    return _shared_finder(kind_of((game, root, rule)), options)


@functools.lru_cache(maxsize=256)
def _shared_finder(kinds: Hashable, options: Options) -> KernelFinder:
    found: dict[Callable[..., object], Callable[..., object]] = {}

    def find(function: Function, *examples: object) -> Function:
        if function not in found:
            found[function] = kernel(function, *examples)
        return cast(Function, found[function])

    return find
