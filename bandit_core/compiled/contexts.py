"""Numba's tables of types and implementations, as the toolkit's own functions see them.

They hold only numbers, tuples and arrays until something else is asked for, because the rest takes
as long to load as a small kernel takes to compile. They also remember how each call was resolved.
"""

import copy
import functools
import importlib
from typing import Any

from numba.core import types, typing
from numba.core.cpu import CPUContext
from numba.core.imputils import builtin_registry
from numba.core.registry import cpu_target

from . import shortcuts

_BASICS = (
    *("cpython.numbers", "cpython.rangeobj", "cpython.tupleobj", "cpython.iterators"),
    *("cpython.slicing", "np.arrayobj"),
)
_signatures: dict[tuple[Any, ...], Any] = {}
_attributes: dict[tuple[Any, ...], Any] = {}
_emitters: dict[tuple[Any, ...], Any] = {}


class _Function(types.Function):
    """Numba tries each of an operator's dozens of templates, wherever the operator is used."""

    def get_call_type(self, context: Any, args: Any, kws: Any) -> Any:
        if kws:
            return super().get_call_type(context, args, kws)
        if all(isinstance(kind, types.Number) for kind in args):  # whatever their values
            args = tuple(map(types.unliteral, args))
        if (call := (self, *args)) not in _signatures:
            if signature := shortcuts.signature(context, self.typing_key, args):
                self._impl_keys[signature.args] = self.typing_key
            _signatures[call] = signature or super().get_call_type(context, args, kws)
        return _signatures[call]


@functools.cache
def _remembering(function: Any) -> _Function:
    return _Function(function.templates)


def forget_calls() -> None:
    for answers in _signatures, _attributes, _emitters:
        answers.clear()


class _Typing(typing.Context):
    def refresh(self) -> None:
        # Some of Numba's templates, as they are installed, have its own context load everything.
        full = cpu_target.target_context
        full.refresh = functools.partial(full.install_registry, builtin_registry)
        try:
            super().refresh()
        finally:
            del full.refresh

    def resolve_value_type(self, value: Any) -> Any:
        kind = self._lookup_global(value) if callable(value) else None
        if type(kind) is types.Function:
            return _remembering(kind)
        return super().resolve_value_type(value)

    def resolve_getattr(self, owner: Any, name: str) -> Any:
        if (owner, name) not in _attributes:
            _attributes[owner, name] = super().resolve_getattr(owner, name)
        return _attributes[owner, name]


class _Target(CPUContext):
    def load_additional_registries(self) -> None:
        for module in _BASICS:
            importlib.import_module(f"numba.{module}")
        for module in ("cpython.mathimpl", "np.npyimpl"):
            self.install_registry(importlib.import_module(f"numba.{module}").registry)

    def get_function(self, function: Any, signature: Any, _firstcall: bool = True) -> Any:
        key = getattr(function, "typing_key", function)
        if emit := shortcuts.emitter(self, key, signature):
            return lambda builder, values, place=None: emit(self, builder, signature, values)
        if (call := (function, signature)) not in _emitters:
            self.install_registry(builtin_registry)  # in place of a whole `refresh` after each miss
            _emitters[call] = super().get_function(function, signature, _firstcall=False)
        # A copy, bound to this function's context. `copy.copy` cannot make one of that class.
        found = object.__new__(type(_emitters[call]))
        vars(found).update(vars(_emitters[call]), _context=self)
        return found

    def mangler(self, name: str, types: Any, *, abi_tags: Any = (), uid: Any = None) -> str:
        """Numba spells out the arguments' types, which for a search run to thousands of letters."""
        return super().mangler(name, (), uid=uid)

    def post_lowering(self, module: Any, library: Any) -> None:
        """Numba would link in its runtime."""


@functools.cache
def contexts() -> tuple[Any, Any]:
    """For typing and for lowering. They share their tables with Numba's own."""
    typer, target = copy.copy(cpu_target.typing_context), copy.copy(cpu_target.target_context)
    typer.__class__, target.__class__, target.typing_context = _Typing, _Target, typer
    target.refresh()
    return typer, target
