"""What `operators` calls until it uses `binary`, `unary` and `in_place`."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from ..emitter import NONE, Value
from ..kinds import Number, Unsupported
from ..registry import macro
from . import views
from .conversion import as_operand
from .ufuncs import mapped, own_dtype

if TYPE_CHECKING:
    from ..translator import Translator


def is_basic(index: Value) -> bool:
    return True


@macro
def fill(t: "Translator", array: Value, value: Value) -> Value:
    (view := views.View(t, array)).check_writable()
    views.fill(view, value)
    return NONE


def elementwise(t: "Translator", apply: Callable[..., Value], *operands: Value) -> Value:
    def emit(*values: Value) -> Value:
        if all(isinstance(value.kind, Number) for value in values):
            return apply(*values)
        found = []
        try:
            with t.trial():
                samples = (
                    v if isinstance(v.kind, Number) else views.View(t, v).get("0") for v in values
                )
                found.append(own_dtype(apply(*samples)))
                raise Unsupported
        except Unsupported:
            if not found:
                raise
        return mapped(t, found[0], apply, values)

    return t.split_all([as_operand(t, each) for each in operands], emit)
