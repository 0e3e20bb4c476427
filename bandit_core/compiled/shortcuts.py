"""The commonest operations, in a few instructions each. They compute what Numba's own do.

Numba takes fifty instructions to index an array, and compiles a function for each `min`, `max`
and `int`. LLVM removes all that again, but making it and removing it take time.
"""

import operator
from collections.abc import Callable
from typing import Any

from numba.core import cgutils, types, typing
from numba.cpython.builtins import do_minmax

_REALS = (types.Integer, types.Float, types.Boolean)


def signature(typer: Any, function: object, given: tuple[Any, ...]) -> Any:
    """That of `int`, `min` or `max` on numbers, or else None."""
    kinds = tuple(map(types.unliteral, given))
    if not all(isinstance(kind, _REALS) for kind in kinds):
        return None
    if function is int and len(kinds) == 1:
        return (kinds[0] if isinstance(kinds[0], types.Integer) else types.int64)(*kinds)
    if function in (min, max) and len(kinds) > 1:
        return typing.signature(typer.unify_types(*kinds), *kinds)
    return None


def emitter(context: Any, function: object, call: Any) -> Callable[..., Any] | None:
    """What emits this call, or None to leave it to Numba."""
    if function in _ON_NUMBERS and signature(context.typing_context, function, call.args):
        return _ON_NUMBERS[function]
    if function in _ON_ITEMS and not context.enable_boundscheck:
        array, index, *_ = call.args
        is_vector = isinstance(array, types.Array) and (array.ndim, array.layout) == (1, "C")
        if is_vector and array.aligned and index == types.int64:
            return _ON_ITEMS[function]
    if function == "static_getitem" and isinstance(call.args[0], types.Record):
        return _emit_row if isinstance(call.return_type, types.NestedArray) else None
    return None


def _emit_int(context: Any, builder: Any, call: Any, values: Any) -> Any:
    return context.cast(builder, values[0], call.args[0], call.return_type)


def _emit_min(context: Any, builder: Any, call: Any, values: Any) -> Any:
    return do_minmax(context, builder, call.args, values, operator.lt)


def _emit_max(context: Any, builder: Any, call: Any, values: Any) -> Any:
    return do_minmax(context, builder, call.args, values, operator.gt)


def _pointer(context: Any, builder: Any, call: Any, values: Any) -> Any:
    array, index, *_ = values
    position = context.data_model_manager[call.args[0]].get_field_position
    from_end = builder.add(index, builder.extract_value(array, [position("shape"), 0]))
    index = builder.select(cgutils.is_neg_int(builder, index), from_end, index)
    return builder.gep(builder.extract_value(array, position("data")), [index])


def _emit_get(context: Any, builder: Any, call: Any, values: Any) -> Any:
    pointer = _pointer(context, builder, call, values)
    return context.unpack_value(builder, call.args[0].dtype, pointer)


def _emit_set(context: Any, builder: Any, call: Any, values: Any) -> Any:
    array, _, given = call.args
    item = context.cast(builder, values[2], given, array.dtype)
    context.pack_value(builder, array.dtype, item, _pointer(context, builder, call, values))


def _emit_row(context: Any, builder: Any, call: Any, values: Any) -> Any:
    """An array that is a field of a record: all but its address is known."""
    (record, name), row = values, call.return_type
    model, item = context.data_model_manager[row], context.get_data_type(row.dtype)
    known = {"nitems": row.nitems, "itemsize": row.size, "shape": row.shape, "strides": row.strides}
    array = model.get_value_type()([known.get(field) for field in model._fields])
    data = cgutils.get_record_member(builder, record, call.args[0].offset(name), item)
    return builder.insert_value(array, data, model.get_field_position("data"))


_ON_NUMBERS: dict[object, Callable[..., Any]] = {int: _emit_int, min: _emit_min, max: _emit_max}
_ON_ITEMS: dict[object, Callable[..., Any]] = {
    operator.getitem: _emit_get,
    operator.setitem: _emit_set,
}
