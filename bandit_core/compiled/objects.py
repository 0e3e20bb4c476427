"""Frozen dataclasses whose fields, constants and methods work in compiled code."""

import dataclasses
import functools
from typing import Any, ClassVar

from llvmlite import ir
from numba import typeof
from numba.core import cgutils, types
from numba.core.imputils import impl_ret_borrowed, lower_getattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import NativeValue, models, register_model, typeof_impl, unbox

from .functions import call_template
from .whole import as_wholes, bits_for, is_large

#: Metadata for a field that stays behind in Python.
PYTHON_ONLY = {"compiled": False}


def derived() -> Any:
    """A field that `__post_init__` computes from the others."""
    return dataclasses.field(init=False, repr=False, compare=False)


@dataclasses.dataclass(frozen=True, eq=False)
class Compilable:
    """Base of rules and games: a kernel is specialised for the class, its methods inlined.

    Fields hold numbers, tuples or arrays, and are read at run time. Class attributes are
    compile-time constants, so a branch on one costs nothing. Only the methods that compiled code
    calls are compiled.
    """

    #: Whether a user's methods also run in the interpreter, and so must compute what they do there.
    is_interpreted: ClassVar[bool] = False
    #: Methods that only Python calls, so that a change to them needs no compiling.
    never_compiled: ClassVar[tuple[str, ...]] = ()

    def _set(self, **fields: Any) -> None:
        """Store checked or derived fields from `__post_init__`, although the object is frozen."""
        vars(self).update(fields)


class _ObjectType(types.Type):
    def __init__(self, cls: type, fields: dict[str, Any]) -> None:
        self.cls, self.fields, self.whole_bits = cls, fields, bits_for(cls)
        self._hash = hash(self.key)  # Numba asks for it at every step
        super().__init__(f"{cls.__name__}({', '.join(map(repr, fields.values()))})")

    def __hash__(self) -> int:
        return self._hash

    @property
    def key(self) -> tuple[Any, ...]:
        return self.cls, self.whole_bits, *self.fields.values()

    def flag(self, name: str) -> bool | None:
        """The class attribute of that name, if it is True or False."""
        value = None if name in self.fields else getattr(self.cls, name, None)
        return value if type(value) is bool else None


@functools.cache
def compiled_fields(cls: type) -> tuple[str, ...]:
    """The names of the fields that compiled code can read."""
    return tuple(f.name for f in dataclasses.fields(cls) if f.metadata.get("compiled", True))


@typeof_impl.register(Compilable)
def _type_of(value: Compilable, _: Any) -> _ObjectType:
    cls: type = type(value)
    fields = {name: _type_of_member(getattr(value, name)) for name in compiled_fields(cls)}
    return _ObjectType(cls, fields)


def _type_of_member(value: Any) -> Any:
    return typeof(as_wholes(value, 128) if is_large(value) else value)


@register_model(_ObjectType)
class _ObjectModel(models.StructModel):
    def __init__(self, manager: Any, owner: _ObjectType) -> None:
        super().__init__(manager, owner, list(owner.fields.items()))

    # Numba would take it apart for each call and rebuild it, which is much of the time to compile.

    def get_argument_type(self) -> Any:
        return self.get_value_type()

    def as_argument(self, builder: Any, value: Any) -> Any:
        return value

    from_argument = as_argument


@unbox(_ObjectType)
def _unbox(owner: _ObjectType, instance: Any, c: Any) -> NativeValue:
    struct = c.context.get_value_type(owner)(None)
    failed = cgutils.false_bit
    for position, (name, field_type) in enumerate(owner.fields.items()):
        attribute = _emit_getattr(c.context, c.builder, instance, name)
        native = c.unbox(field_type, attribute)
        c.pyapi.decref(attribute)  # the instance keeps it alive
        struct = c.builder.insert_value(struct, native.value, position)
        failed = c.builder.or_(failed, native.is_error)
    return NativeValue(struct, is_error=failed)


def _emit_getattr(context: Any, builder: Any, instance: Any, name: str) -> Any:
    """The name is made a Python string only once, as a look-up by a new string is slow."""
    module, pointer = builder.module, cgutils.voidptr_t
    shape = ir.FunctionType(pointer, [pointer, pointer, pointer.as_pointer()])
    function = cgutils.get_or_insert_function(module, shape, "get_attribute")
    if function.is_declaration:
        function.linkage = "internal"
        function.attributes.add("noinline")
        inner, (owner, text, kept) = ir.IRBuilder(function.append_basic_block()), function.args
        with inner.if_then(cgutils.is_null(inner, inner.load(kept)), likely=False):
            shape = ir.FunctionType(pointer, [pointer])
            intern = cgutils.get_or_insert_function(module, shape, "PyUnicode_InternFromString")
            inner.store(inner.call(intern, [text]), kept)
        inner.ret(context.get_python_api(inner).object_getattr(owner, inner.load(kept)))
    kept = cgutils.add_global_variable(module, pointer, "name")
    kept.linkage, kept.initializer = "internal", pointer(None)
    return builder.call(function, [instance, context.insert_const_string(module, name), kept])


@infer_getattr
class _Attributes(AttributeTemplate):
    key = _ObjectType

    def generic_resolve(self, owner: _ObjectType, name: str) -> Any:
        if name in owner.fields:
            return owner.fields[name]
        value = getattr(owner.cls, name, None)
        if callable(value):
            return types.BoundFunction(call_template(value, _ObjectType), owner)
        return None if value is None else _type_of_member(value)


@lower_getattr_generic(_ObjectType)
def _read_attribute(context: Any, builder: Any, owner: _ObjectType, struct: Any, name: str) -> Any:
    if name in owner.fields:
        field = builder.extract_value(struct, list(owner.fields).index(name))
        return impl_ret_borrowed(context, builder, owner.fields[name], field)
    constant = getattr(owner.cls, name)
    return context.get_constant_generic(builder, _type_of_member(constant), constant)
