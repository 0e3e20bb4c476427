"""Whether an environment's code may draw at random in a step, from any source at all."""

import inspect
from collections.abc import Iterable
from types import FunctionType

from .hidden_chance import SOURCES, names_in

_DRAWS = {name for source in SOURCES for name in dir(source) if not name.startswith("_")}
_DRAWS |= {"rvs", "secrets", "urandom"}


def may_draw(parts: Iterable[object]) -> bool:
    """Whether a `step` or a function among `parts`, or any code that it names, names a draw.

    `parts` has the classes of the environment and of all that it holds, and its functions.
    """
    parts = list(parts)
    classes = [vars(base) for part in parts if isinstance(part, type) for base in part.__mro__]
    waiting = [*parts, *(members.get("step") for members in classes)]
    seen: set[FunctionType] = set()
    while waiting:
        member = waiting.pop()
        function = getattr(member, "fget", None) or getattr(member, "__func__", member)
        if not isinstance(function, FunctionType) or function in seen:
            continue
        seen.add(function)
        if not _DRAWS.isdisjoint(names := set(names_in(function.__code__))):
            return True
        scopes = function.__globals__, *classes
        waiting += [scope.get(name) for scope in scopes for name in names]
        waiting.append(inspect.unwrap(function))
    return False
