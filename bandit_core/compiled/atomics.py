"""Steps that threads can take on the first number of a shared array without losing each other's."""

from typing import Any

from numba.core import types

from .functions import compiled_only, implements, inline


def fetch_add(cell: Any, amount: int) -> int:
    """Add `amount`, and give the number as it was."""
    raise compiled_only()


def peek(cell: Any) -> int:
    """The number now, and all that was written before it was."""
    raise compiled_only()


def publish(cell: Any, value: int) -> None:
    """Write the number, after all that this thread has written so far."""
    raise compiled_only()


@inline
def acquire(lock: Any) -> None:
    """Wait for a lock that is held only for moments. `publish(lock, 0)` releases it."""
    while fetch_add(lock, 1):
        while peek(lock):
            pass


def _pointer(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return context.make_array(signature.args[0])(context, builder, values[0]).data


def _operand(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return context.cast(builder, values[1], signature.args[1], signature.args[0].dtype)


@implements(fetch_add, types.Array, types.Integer, returns=types.int64)
def _emit_fetch_add(*call: Any) -> Any:
    context, builder, signature, _ = call
    before = builder.atomic_rmw("add", _pointer(*call), _operand(*call), "acq_rel")
    return context.cast(builder, before, signature.args[0].dtype, types.int64)


@implements(peek, types.Array, returns=types.int64)
def _emit_peek(*call: Any) -> Any:
    context, builder, signature, _ = call
    element = signature.args[0].dtype
    value = builder.load_atomic(_pointer(*call), "acquire", element.bitwidth // 8)
    return context.cast(builder, value, element, types.int64)


@implements(publish, types.Array, types.Integer, returns=types.none)
def _emit_publish(*call: Any) -> Any:
    context, builder, signature, _ = call
    builder.store_atomic(
        _operand(*call), _pointer(*call), "release", signature.args[0].dtype.bitwidth // 8
    )
    return context.get_dummy_value()
