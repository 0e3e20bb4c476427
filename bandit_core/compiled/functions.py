"""Decorators that make a function callable from compiled code."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

from numba.core import types
from numba.core.errors import TypingError
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, type_callable

from . import compiler
from .calls import emit_call

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled_once(method: Function) -> Function:
    """Mark a method so large that a copy for each call would only lengthen the compiling."""
    vars(method)["is_large"] = True
    return method


def inline(function: Function) -> Function:
    """Let compiled code call `function`, which stays an ordinary function in the interpreter."""
    infer_global(function, types.Function(call_template(function)))
    return function


@functools.cache
def call_template(function: Callable[..., Any], *owner: type) -> type:
    """Teach Numba to type and emit calls of a function, or of a method of an `owner` type."""

    class Call(AbstractTemplate):
        key = (*owner, function) if owner else function

        def generic(self, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
            given = (*([self.this] if owner else []), *map(_plain, args))
            try:
                signature = compiler.callee(function, *given[: len(owner)]).get_call_type(
                    self.context, given, keywords
                )
            except Exception as error:  # Numba raises many kinds, and some name no place at all
                code = function.__code__
                place = f'File "{code.co_filename}", line {code.co_firstlineno}'
                raise TypingError(f"{error}\n{place}") from None
            return signature.as_method() if owner else signature

    lower_builtin(Call.key, *owner, types.VarArg(types.Any))(_emitter(function, len(owner)))
    return Call


def for_types(
    functions: tuple[Callable[..., object], ...], *accepts: type
) -> Callable[[Function], Function]:
    """Compile a call of any of `functions` as one of the decorated function, for these types."""

    def register(implementation: Function) -> Function:
        def infer(_: object, given: tuple[types.Type, ...], keywords: object) -> object:
            if keywords or len(given) != len(accepts):
                return None
            if not all(map(isinstance, given, accepts)):
                return None
            plain = tuple(map(_plain, given))
            return compiler.callee(implementation).get_call_type(
                cpu_target.typing_context, plain, {}
            )

        for function in functions:
            template = type("Call", (AbstractTemplate,), {"key": function, "generic": infer})
            infer_global(function, types.Function(template))
            lower_builtin(function, *accepts)(_emitter(implementation, 0))
        return implementation

    return register


def _emitter(function: Callable[..., Any], owners: int) -> Callable[..., Any]:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        dispatcher = compiler.callee(function, *signature.args[:owners]).dispatcher
        return emit_call(context, builder, dispatcher.overloads[signature.args], values)

    return emit


def _plain(kind: Any) -> Any:
    """Constants and narrow integers pass as int64, so that a function is compiled only once."""
    kind = types.unliteral(kind)
    return types.int64 if isinstance(kind, types.Integer) and kind.bitwidth < 64 else kind


def implements(
    function: Callable[..., Any], *accepts: Any, returns: Any
) -> Callable[[Function], Function]:
    """Give `function` a compiled form that is written in LLVM instructions.

    Each of `accepts` is a class of Numba types. `returns` is a type, or a function from the
    arguments' types to one. The decorated function gets (context, builder, signature, values).
    """

    def register(emit: Function) -> Function:
        def infer(*given: Any) -> Any:
            if len(given) == len(accepts) and all(map(isinstance, given, accepts)):
                return returns if isinstance(returns, types.Type) else returns(*given)
            return None

        # Numba binds a call to the typer's own signature, so it cannot take *args.
        typers = {
            1: lambda a: infer(a),
            2: lambda a, b: infer(a, b),
            3: lambda a, b, c: infer(a, b, c),
        }
        type_callable(function)(lambda _: typers[len(accepts)])
        lower_builtin(function, *accepts)(emit)
        return emit

    return register


def compiled_only() -> RuntimeError:
    """The error for a primitive that was called from the interpreter."""
    return RuntimeError("this function exists only in compiled code: call it through a kernel")
