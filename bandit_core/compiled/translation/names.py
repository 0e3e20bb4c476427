"""Variables and globals."""

import builtins
from typing import TYPE_CHECKING

from .emitter import Binding, Name
from .kinds import Kind, Static, Unsupported, is_generator, options_of, own_kinds
from .sources import MISSING, global_names, is_trusted
from .values import Value

if TYPE_CHECKING:
    from .translator import Frame, Translator

#: What a variable holds once its generator has been read, or its statement has been refused.
_SPENT, REFUSED = Static(object()), Static(object())


class AlreadyRefused(Exception):
    """The code uses the result of a statement that has been refused."""


def owner_of(frame: "Frame | None", name: str) -> "Frame | None":
    while frame and name not in frame.names:
        if name in global_names(frame.node):
            return None
        frame = frame.enclosing
    return frame


def variable_named(t: "Translator", name: str) -> Name:
    if (frame := owner_of(t.frame, name)) is None:
        raise Unsupported(f"compiled code cannot change the global {name}: keep it in the state")
    return frame.scope, name


def _is_read_once(kind: Kind) -> bool:
    return any(is_generator(each) or each == _SPENT for each in own_kinds(kind))


def can_copy(t: "Translator", owner: "Frame", name: str) -> bool:
    """Whether a closure may take the value that a variable has now."""
    binding = t.variables.get((owner.scope, name))
    if not (binding and binding.is_sure):
        return False
    return owner.is_library or not _is_read_once(binding.kind)


def write(t: "Translator", name: str, value: Value) -> None:
    variable, frame = variable_named(t, name), owner_of(t.frame, name)
    assert frame
    for kind in own_kinds(value.kind):
        scopes: frozenset[int] = getattr(getattr(kind, "code", None), "scopes", frozenset())
        # The library may take what a generator yields, since it does not keep that.
        if scopes and not scopes <= (t.scopes if frame.is_library else frame.scopes):
            raise Unsupported(
                f"{name} would outlast a changing variable that it uses: put list() around a "
                "generator, or give a function that variable as a default, as in lambda i=i: ..."
            )
    t.assign(variable, value)


def read(t: "Translator", name: str) -> Value:
    if not (frame := owner_of(t.frame, name)):
        return _global(t, name)
    if frame.scope not in t.scopes:
        raise Unsupported(f"{name} changes, and belongs to another function: pass it instead")
    if (frame.scope, name) not in t.variables:
        t.fail(UnboundLocalError if frame is t.frame else NameError, f"{name} has no value yet")
    value = t.variable((frame.scope, name))
    if frame.is_library:
        return value
    if t.is_listing and REFUSED in options_of(value.kind):
        raise AlreadyRefused
    if _is_read_once(value.kind):
        if _SPENT in options_of(value.kind):
            raise Unsupported(f"compiled, the generator {name} can be used only once: use a list")
        t.variables[frame.scope, name] = Binding(_SPENT)
    return value


def _global(t: "Translator", name: str) -> Value:
    function = t.frame.function
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))

    def reader(game: object) -> object:
        if name in cells:
            return cells[name].cell_contents
        return function.__globals__.get(name, vars(builtins).get(name, MISSING))

    home = cells.get(name, function.__globals__)
    value = reader(None) if is_trusted(function) else t.readings.read((id(home), name), reader)
    if value is MISSING:
        t.fail(NameError, f"{name} is not defined")
    t.note_stand_in(home, name, value)
    return t.constant(value, is_lasting=True)
