"""Calls from translated code back to the interpreter: to let it see Ctrl-C, and to have it run
what is too rare and intricate to translate, such as the formatting of a float.
"""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from . import containers
from .decoding import is_decodable
from .emitter import CAUSES, RAISED
from .encoding import number_words
from .kinds import Given, Kind, Record, Static, Unsupported, class_of, size_of
from .memory import END, TOP
from .registry import macro_of_unions
from .values import NONE, Value

if TYPE_CHECKING:
    from .translator import Translator

#: `@call_host` gives the status that the Python function in `@host` returns. If that raises an
#: exception, the status is RAISED, and the exception waits in `@raised`. `@poll` changes nothing
#: that the code reads, so the loops around it can be optimised as if it were not there.
DEFINITIONS = f"""
@host = global ptr null
@raised = global [3 x ptr] zeroinitializer
@host_format = private constant [3 x i8] c"LL\\00"
declare i32 @PyGILState_Ensure()
declare void @PyGILState_Release(i32)
declare ptr @PyObject_CallFunction(ptr, ptr, ...)
declare i64 @PyLong_AsLongLong(ptr)
declare void @Py_DecRef(ptr)
declare void @PyErr_Fetch(ptr, ptr, ptr)
define internal i64 @call_host(i64 %site, i64 %words) cold noinline nounwind {{
  %lock = call i32 @PyGILState_Ensure()
  %host = load ptr, ptr @host
  %result = call ptr (ptr, ptr, ...)
      @PyObject_CallFunction(ptr %host, ptr @host_format, i64 %site, i64 %words)
  %has_failed = icmp eq ptr %result, null
  br i1 %has_failed, label %failed, label %passed
passed:
  %status = call i64 @PyLong_AsLongLong(ptr %result)
  call void @Py_DecRef(ptr %result)
  call void @PyGILState_Release(i32 %lock)
  ret i64 %status
failed:
  %value = getelementptr ptr, ptr @raised, i64 1
  %trace = getelementptr ptr, ptr @raised, i64 2
  call void @PyErr_Fetch(ptr @raised, ptr %value, ptr %trace)
  call void @PyGILState_Release(i32 %lock)
  ret i64 {RAISED}
}}
define internal preserve_mostcc i64 @poll()
    cold noinline nounwind memory(inaccessiblemem: readwrite) {{
  %status = call i64 @call_host(i64 0, i64 0)
  ret i64 %status
}}
"""
_MOST_CAUSES = 10_000
_restore = ctypes.PYFUNCTYPE(None, *[ctypes.c_void_p] * 3)(("PyErr_Restore", ctypes.pythonapi))


@dataclass(frozen=True)
class Site:
    """One call of `interpreted`. The last of its arguments are those with these `names`."""

    function: Callable[..., Given]
    arguments: Record
    names: tuple[str, ...]
    result: Kind


class Host:
    """The interpreter's side, for one version of the machine code."""

    def __init__(self, t: "Translator", decode: Callable[[list[int], Kind], Given]) -> None:
        self._t, self._sites, self._decode = t, list(t.sites), decode

    def __call__(self, site: int, address: int) -> int:
        """Site 0 does nothing: the interpreter looks for Ctrl-C on its way here."""
        if not site:
            return 0
        call = self._sites[site - 1]
        words = (ctypes.c_int64 * (2 + size_of(call.arguments))).from_address(address)
        arguments = self._decode(words[2:], call.arguments)
        count = len(arguments) - len(call.names)
        keywords = dict(zip(call.names, arguments[count:], strict=True))
        try:
            with np.errstate(all="ignore"):
                result = call.function(*arguments[:count], **keywords)
        except Exception as error:
            # A game may catch millions of them, each with a message of its own.
            cause = str(error) if len(self._t.causes) < _MOST_CAUSES else type(error).__name__
            return self._t.cause_number(type(error), cause, is_running=True)
        if call.result == self._t.types.text:
            top, end, words[0] = words[0], words[1], len(result)
            if top + 8 * len(result) <= end:  # else the code fails as it allocates this memory
                (ctypes.c_int64 * len(result)).from_address(top)[:] = list(map(ord, result))
        elif not isinstance(call.result, Static):
            words[: size_of(call.result)] = [*number_words(result, call.result)]
        return 0


def raise_waiting(address: int) -> None:
    """Raise the exception that is in the `@raised` at `address`, if one is."""
    waiting = (ctypes.c_void_p * 3).from_address(address)
    parts, waiting[:] = list(waiting), [None] * 3
    _restore(*parts)


@macro_of_unions
def interpreted(
    t: "Translator", cls: Value, function: Value, /, *arguments: Value, **keywords: Value
) -> Value:
    """What the interpreter gives for copies of the arguments. It must be of the class `cls`."""
    if not isinstance(function.kind, Static):
        raise Unsupported("this must always be the same function")
    given = containers.record([*arguments, *keywords.values()])
    assert isinstance(given.kind, Record)
    for kind in t.types.reached_from(given.kind):
        if not is_decodable(kind):
            raise Unsupported(f"a {class_of(kind).__name__} cannot be shown: leave it out")
    result = t.types.outline(cls.known())
    t.sites.append(Site(function.known, given.kind, tuple(keywords), result))
    address = t.op(f"ptrtoint ptr {t.slot(None, 2 + len(given.words))} to i64")
    for place, word in enumerate((t.load("%space", TOP), t.load("%space", END), *given.words)):
        t.store(word, address, place)
    status = t.op(f"call i64 @call_host(i64 {len(t.sites)}, i64 {address})")
    t.give_up(t.test("ne", status, 0), t.compute("add", status, t.line_number() * CAUSES))
    if isinstance(result, Static):
        return NONE
    if result != t.types.text:
        return t.read(result, address, 0)
    length = t.load(address)
    return containers.with_header(t, result, length, -1, t.allocate(length))
