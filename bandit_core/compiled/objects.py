"""Frozen dataclasses whose fields, constants and methods work in compiled code."""

import dataclasses
import functools
from typing import Any

from numba import typeof
from numba.core import cgutils, types
from numba.core.imputils import impl_ret_borrowed, lower_getattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import NativeValue, models, register_model, typeof_impl, unbox

from .fingerprint import fingerprint
from .functions import call_template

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

    def _set(self, **fields: Any) -> None:
        """Store checked or derived fields from `__post_init__`, although the object is frozen."""
        vars(self).update(fields)


# Types name their class by text, so that a cached kernel never refers to a user's module.
_classes: dict[str, type] = {}


class _ObjectType(types.Type):
    def __init__(self, class_key: str, fields: dict[str, Any]) -> None:
        self.class_key = class_key
        self.fields = fields
        super().__init__(f"{class_key}({', '.join(map(str, fields.values()))})")


@functools.cache
def _class_key(cls: type) -> str:
    key = f"{cls.__name__}_{fingerprint(cls)}"
    _classes[key] = cls
    return key


@functools.cache
def compiled_fields(cls: type) -> tuple[str, ...]:
    """The names of the fields that compiled code can read."""
    return tuple(f.name for f in dataclasses.fields(cls) if f.metadata.get("compiled", True))


@typeof_impl.register(Compilable)
def _type_of(value: Compilable, _: Any) -> _ObjectType:
    cls: type = type(value)
    fields = {name: typeof(getattr(value, name)) for name in compiled_fields(cls)}
    return _ObjectType(_class_key(cls), fields)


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
        attribute = c.pyapi.object_getattr_string(instance, name)
        native = c.unbox(field_type, attribute)
        c.pyapi.decref(attribute)  # the instance keeps it alive
        struct = c.builder.insert_value(struct, native.value, position)
        failed = c.builder.or_(failed, native.is_error)
    return NativeValue(struct, is_error=failed)


@infer_getattr
class _Attributes(AttributeTemplate):
    key = _ObjectType

    def generic_resolve(self, owner: _ObjectType, name: str) -> Any:
        if name in owner.fields:
            return owner.fields[name]
        value = getattr(_classes[owner.class_key], name, None)
        if callable(value):
            return types.BoundFunction(call_template(value, _ObjectType), owner)
        return None if value is None else typeof(value)


@lower_getattr_generic(_ObjectType)
def _read_attribute(context: Any, builder: Any, owner: _ObjectType, struct: Any, name: str) -> Any:
    if name in owner.fields:
        field = builder.extract_value(struct, list(owner.fields).index(name))
        return impl_ret_borrowed(context, builder, owner.fields[name], field)
    constant = getattr(_classes[owner.class_key], name)
    return context.get_constant_generic(builder, typeof(constant), constant)
