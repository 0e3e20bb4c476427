"""How one compiled function calls another.

Numba takes each array and tuple apart for a call, and checks for an error after it. Neither is
needed for most of the toolkit's functions, which are inlined and raise nothing.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils
from numba.core.callconv import RETCODE_NONE, RETCODE_OK
from numba.core.imputils import user_function


class _WholeValues:
    """Stands in for Numba's `ArgPacker`, and passes each value as one argument."""

    def __init__(self, context: Any, kinds: Any) -> None:
        self.argument_types = tuple(map(context.get_value_type, kinds))

    def as_arguments(self, builder: Any, values: Any) -> Any:
        return values

    from_arguments = as_arguments

    def assign_names(self, arguments: Any, names: Any) -> None:
        pass


def with_whole_arguments(context: Any) -> Any:
    """A context in which functions are declared and called with their arguments in one piece."""
    return context.subtarget(get_arg_packer=lambda kinds: _WholeValues(context, kinds))


def can_raise(function: Any) -> bool:
    """Whether an LLVM function of Numba's ever returns the code of an error."""
    ends = (block.terminator for block in function.blocks)
    codes = (end.return_value for end in ends if isinstance(end, ir.Ret))
    return any(code is not RETCODE_OK and code is not RETCODE_NONE for code in codes)


def emit_call(context: Any, builder: Any, compiled: Any, values: Any) -> Any:
    """Call the function that Numba has `compiled`, and give its value."""
    context.add_linking_libs([compiled.library])
    described, notes = compiled.fndesc, compiled.metadata
    if notes.get("has_whole_arguments"):
        context = with_whole_arguments(context)
    if not notes.get("needs_no_check"):
        return user_function(described, ())(context, builder, compiled.signature, values)
    function = context.declare_function(builder.module, described)
    result_pointer, error_pointer, *_ = function.function_type.args
    result = cgutils.alloca_once(builder, result_pointer.pointee)
    arguments = context.get_arg_packer(described.argtypes).as_arguments(builder, values)
    builder.call(function, [result, error_pointer(None), *arguments])
    return context.get_returned_value(builder, described.restype, builder.load(result))
