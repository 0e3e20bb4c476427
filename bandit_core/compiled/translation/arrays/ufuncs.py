"""Operators and other functions of each element, with NumPy's broadcasting and dtypes."""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from .. import numbers
from ..emitter import LimitError
from ..kinds import Array, Given, Kind, Number, Static, Unsupported, class_of, number_of, options_of
from ..numbers import arithmetic, as_float, from_float, is_nonzero, number_kind
from ..values import UNKNOWN, Value
from .casting import assigned, converted, dtype_of, number_in
from .conversion import as_operand, is_int_member, is_sequence
from .delegation import corrected
from .views import SHAPES_DIFFER, View, allocated, common_shape, each_offset, fill, votes_among
from .words import Tally, both, either

if TYPE_CHECKING:
    from ..translator import Translator

COMPARISONS = {
    **{"eq": np.equal, "ne": np.not_equal, "lt": np.less, "le": np.less_equal},
    **{"gt": np.greater, "ge": np.greater_equal},
}
#: By the names that they have in `operator`.
OPERATORS: dict[str, np.ufunc] = {
    **{"add": np.add, "sub": np.subtract, "mul": np.multiply, "truediv": np.divide},
    **{"floordiv": np.floor_divide, "mod": np.remainder, "pow": np.power, "abs": np.absolute},
    **{"and_": np.bitwise_and, "or_": np.bitwise_or, "xor": np.bitwise_xor, "invert": np.invert},
    **{"lshift": np.left_shift, "rshift": np.right_shift, "neg": np.negative, "pos": np.positive},
    **COMPARISONS,
}
#: NumPy has its own routines for these on floats, which differ from one processor to another.
_DELEGATED = (np.exp, np.log, np.log2, np.log10, np.sin, np.cos, np.tanh, np.power)
_ROUNDING: dict[np.ufunc, str] = {np.sqrt: "sqrt", np.floor: "floor", np.ceil: "ceil"}
_LOGICAL = {np.logical_and: "and", np.logical_or: "or", np.logical_xor: "xor"}
_NAMES = {ufunc: name for name, ufunc in OPERATORS.items()}
_OTHERS = (np.logical_not, np.sign, np.square, np.isnan, np.maximum, np.minimum)
UFUNCS = list(dict.fromkeys([*_NAMES, *_DELEGATED, *_ROUNDING, *_LOGICAL, *_OTHERS]))


def mapped(
    t: "Translator", dtype: str, apply: Callable[..., Value], operands: Sequence[Value]
) -> Value:
    """`apply` at each place of numbers and arrays. It is a number if none of them has an axis."""
    views = {n: View(t, each) for n, each in enumerate(operands) if isinstance(each.kind, Array)}
    shape = common_shape(t, [[], *(view.shape for view in views.values())])
    if not shape:
        return apply(*(views[n].get("0") if n in views else v for n, v in enumerate(operands)))
    sources = {number: view.stretched(shape) for number, view in views.items()}
    result = allocated(t, shape, dtype, votes_among(t, list(views.values()), shape))

    def emit(to: str, *offsets: str) -> None:
        found = {n: view.get(at) for (n, view), at in zip(sources.items(), offsets, strict=True)}
        result.set(to, apply(*(found.get(n, each) for n, each in enumerate(operands))))

    each_offset([result, *sources.values()], emit)
    return result.value


def is_weak(value: Value) -> bool:
    """Whether it is a number of Python's, which takes the dtype of the other operands."""
    return isinstance(value.kind, Number) and not value.kind.dtype


def own_dtype(value: Value) -> str:
    return value.kind.dtype if isinstance(value.kind, Array) else dtype_of(number_kind(value))


def common_dtype(operands: Sequence[Value]) -> str:
    samples = (class_of(v.kind)() if is_weak(v) else own_dtype(v) for v in operands)
    return np.result_type(*samples).name


def _dtypes(ufunc: np.ufunc, operands: Sequence[Value]) -> list[str]:
    """Those to which NumPy converts the operands, and that of the result."""
    is_strong = all(map(is_weak, operands))
    given = [
        class_of(each.kind)
        if is_weak(each) and not is_strong and class_of(each.kind) is not bool
        else np.dtype(own_dtype(each))
        for each in operands
    ]
    try:
        found = ufunc.resolve_dtypes((*given, None))
    except TypeError:
        names = " and ".join(map(own_dtype, operands))
        raise Unsupported(f"NumPy has no {ufunc.__name__} for {names}: use astype(int)") from None
    if np.dtype(np.float16) in found:
        raise Unsupported(f"{ufunc.__name__} gives float16 here: use astype(float) first")
    return [number_of(dtype).dtype for dtype in found]


def is_nan(t: "Translator", number: Value) -> str:
    if number_kind(number).family is not float:
        return "false"
    return t.op(f"fcmp uno double {as_float(t, number)}, 0.0")


def holds(t: "Translator", name: str, first: Value, second: Value) -> str:
    return is_nonzero(t, arithmetic(t, name, first, second))


def chosen(t: "Translator", condition: str, first: Value, second: Value) -> Value:
    return number_in(t.select(condition, first.word, second.word), own_dtype(first))


def extreme(t: "Translator", name: str, first: Value, second: Value, doubt: Tally) -> Value:
    """The greater ("gt") or the less ("lt"). Of 0.0 and -0.0, each processor has its own choice."""
    if number_kind(first).family is float:
        doubt.note(both(t, holds(t, "eq", first, second), t.test("ne", first.word, second.word)))
    return chosen(t, either(t, holds(t, name, first, second), is_nan(t, first)), first, second)


@functools.cache
def _gives_second_zero(ufunc: np.ufunc, dtype: str) -> bool:
    """Whether this processor chooses between zeros as `extreme` does, in each of NumPy's loops."""
    zeros = np.zeros(67, dtype)
    pairs = [(a, b) for z in (zeros, -zeros) for a in (z, z[::-1], z[0]) for b in (-z, -z[0])]
    return all((np.signbit(ufunc(a, b)) == np.signbit(b)).all() for a, b in pairs)


def _of_one(t: "Translator", ufunc: np.ufunc, a: Value) -> Value:
    kind = number_kind(a)
    zero = number_in("0", kind.dtype)
    if ufunc is np.isnan:
        return t.boolean(is_nan(t, a), number_of(bool))
    if ufunc is np.logical_not:
        return t.boolean(t.negated(is_nonzero(t, a)), number_of(bool))
    if ufunc in _NAMES:
        is_flipped = ufunc is np.invert and kind.family is bool
        return _of_one(t, np.logical_not, a) if is_flipped else numbers.unary(t, _NAMES[ufunc], a)
    if ufunc is np.square:
        return arithmetic(t, "mul", a, a)
    if ufunc is np.sign:
        above, below = (t.boolean(holds(t, name, a, zero)).word for name in ("gt", "lt"))
        sign = converted(t, number_in(t.compute("sub", above, below), "int64"), kind.dtype)
        return chosen(t, is_nan(t, a), a, sign)
    if kind.family is float:
        number = t.op(f"call double @llvm.{_ROUNDING[ufunc]}.f64(double {as_float(t, a)})")
        return from_float(t, number, kind)
    return a


def _applied(t: "Translator", ufunc: np.ufunc, function: Given, *given: Value) -> Value:
    """`function` is what the interpreter would call: the ufunc, or its operator."""
    if ufunc in COMPARISONS.values():
        if all(map(is_weak, given)):
            given = tuple(assigned(t, each, own_dtype(each), LimitError) for each in given)
        return mapped(t, "bool", functools.partial(arithmetic, t, _NAMES[ufunc]), given)
    *dtypes, dtype = _dtypes(ufunc, given)
    error = LimitError if ufunc in _LOGICAL or all(map(is_weak, given)) else OverflowError
    pairs = list(zip(given, dtypes, strict=True))
    operands = [assigned(t, each, own, error) if is_weak(each) else each for each, own in pairs]
    is_float, doubt = dtype[0] == "f", Tally(t)

    def apply(*elements: Value) -> Value:
        a, *others = map(functools.partial(converted, t), elements, dtypes)
        if is_float and ufunc in _DELEGATED:
            return a
        if not others:
            return _of_one(t, ufunc, a)
        if ufunc in _LOGICAL:
            truths = f"{is_nonzero(t, a)}, {is_nonzero(t, others[0])}"
            return t.boolean(t.op(f"{_LOGICAL[ufunc]} i1 {truths}"), number_of(bool))
        if ufunc in (np.maximum, np.minimum):
            return extreme(t, "gt" if ufunc is np.maximum else "lt", a, others[0], doubt)
        return arithmetic(t, _NAMES[ufunc], a, others[0])

    found = mapped(t, dtype, apply, operands)
    if is_float and ufunc in _DELEGATED:
        return corrected(t, "true", found, function, *given)
    if is_float and ufunc in (np.maximum, np.minimum) and not _gives_second_zero(ufunc, dtype):
        return corrected(t, doubt.is_set(), found, function, *given)
    return found


def call(t: "Translator", ufunc: np.ufunc, *operands: Value, function: Given = None) -> Value:
    prepared = [as_operand(t, each) for each in operands]
    return t.split_all(prepared, functools.partial(_applied, t, ufunc, function or ufunc))


def _is_dtype(kind: Kind) -> bool:
    return isinstance(kind, Static) and isinstance(kind.value, np.dtype)


def _takes(name: str, own: Kind, other: Kind) -> bool:
    if isinstance(own, Number) and own.dtype:  # a list times an integer is repeated
        is_row = is_sequence(other) or class_of(other) is range
        return is_int_member(other) or (is_row and name != "mul")
    return isinstance(own, Array) or _is_dtype(own)


def takes(name: str, first: Value, second: Value) -> bool:
    """Whether an operator may be NumPy's on arrays, or on dtypes."""
    pairs = [(a, b) for a in options_of(first.kind) for b in options_of(second.kind)]
    return any(_takes(name, a, b) or _takes(name, b, a) for a, b in pairs)


def binary(t: "Translator", name: str, first: Value, second: Value) -> Value:
    """An operator that this module `takes`, on values that are not unions."""
    from .products import matrix_product  # here, as that module is built on this one

    if _is_dtype(first.kind) or _is_dtype(second.kind):
        if name not in COMPARISONS or first.known is UNKNOWN or second.known is UNKNOWN:
            raise Unsupported("a dtype can only be compared with a constant: write a.dtype == int")
        return t.constant(getattr(operator, name)(first.known, second.known))
    if name in ("eq", "ne") and (first.known is None or second.known is None):
        array = as_operand(t, second if first.known is None else first)
        answer = number_in(str(int(name == "ne")), "bool")
        return t.split(array, lambda each: mapped(t, "bool", lambda _: answer, [each]))
    if name == "matmul":
        return matrix_product(t, np.matmul, first, second)
    if name == "pow" and isinstance(first.kind, Array):
        if first.kind.dtype == "bool":
            raise Unsupported(
                "the dtype of a power of booleans depends on the power: use astype(int)"
            )
        if type(second.known) is int and second.known == 2:
            return call(t, np.square, first)
    return call(t, OPERATORS[name], first, second, function=getattr(operator, name))


def unary(t: "Translator", name: str, array: Value) -> Value:
    return call(t, OPERATORS[name], array)


def in_place(t: "Translator", name: str, array: Value, value: Value) -> Value:
    """An operator such as `+=`, which keeps the array's dtype and shape."""
    if name == "matmul":
        raise Unsupported("@= cannot be compiled: write a = a @ b")
    (view := View(t, array)).check_writable()

    def emit(operand: Value) -> None:
        dtype = _dtypes(OPERATORS[name], [array, operand])[-1]
        if not np.can_cast(dtype, view.dtype, "same_kind"):
            raise Unsupported(
                f"NumPy cannot put {dtype} into an array of {view.dtype} in place: "
                "write a = a + b, or use astype() first"
            )
        result = binary(t, name, array, operand)
        if len(getattr(result.kind, "shape", ())) > view.rank:
            t.fail(ValueError, SHAPES_DIFFER)
        fill(view, result if view.rank else converted(t, result, view.dtype))

    t.split(as_operand(t, value), emit)
    return array
