"""Decorators that make a function callable from compiled code."""

import copy
import functools
from collections.abc import Callable
from typing import Any, TypeVar

from numba import njit
from numba.core import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.errors import NumbaError, TypingError
from numba.core.typed_passes import InlineOverloads, NopythonRewrites
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.core.untyped_passes import InlineClosureLikes, WithLifting
from numba.extending import lower_builtin, type_callable

Function = TypeVar("Function", bound=Callable[..., Any])

PACKAGES = ("bandit_core", "games", "uct")
# Without Numba's runtime there is no reference counting, and so no allocating either.
JIT_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


class _UnoptimisedLibrary(JITCodeLibrary):
    @property
    def codegen(self) -> Any:
        """With no machine code, there is no variable in which to note the function's module."""
        codegen = copy.copy(self._codegen)
        codegen.set_env = lambda name, environment: None
        return codegen

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0


class _InlineOnlyCompiler(Compiler):
    """Stops at LLVM's input. Numba would optimise and assemble a function at each level of calls,
    though only the kernel's copy ever runs.
    """

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.library = _UnoptimisedLibrary(self.state.targetctx.codegen(), "inline")


class _PlainCodeCompiler(_InlineOnlyCompiler):
    """For our own code, which has no closures, `with` blocks or expressions of whole arrays."""

    def define_pipelines(self) -> list[Any]:
        (pipeline,) = super().define_pipelines()
        idle = (InlineClosureLikes, WithLifting, NopythonRewrites, InlineOverloads)
        pipeline.passes = [step for step in pipeline.passes if step[0] not in idle]
        pipeline.finalize()
        return [pipeline]


def _options_for(function: Callable[..., Any]) -> dict[str, Any]:
    """A slip in a user's code raises an IndexError. Only ours runs unchecked."""
    inlining = {"forceinline": not hasattr(function, "is_large"), "no_cpython_wrapper": True}
    if function.__module__.partition(".")[0] in PACKAGES:
        return JIT_OPTIONS | inlining | {"pipeline_class": _PlainCodeCompiler}
    return JIT_OPTIONS | inlining | {"pipeline_class": _InlineOnlyCompiler, "boundscheck": True}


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
        dispatcher = njit(**_options_for(function))(function)  # its type holds it only weakly

        def generic(self, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
            given = (*([self.this] if owner else []), *map(_plain, args))
            try:
                signature = callee.get_call_type(self.context, given, keywords)
            except NumbaError as error:  # some name no place at all
                code = function.__code__
                place = f'File "{code.co_filename}", line {code.co_firstlineno}'
                raise TypingError(f"{error}\n{place}") from None
            return signature.as_method() if owner else signature

    callee = types.Dispatcher(Call.dispatcher)

    @lower_builtin(Call.key, *owner, types.VarArg(types.Any))
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        call = context.get_function(callee, signature)
        context.add_linking_libs(getattr(call, "libs", ()))
        return call(builder, values)

    return Call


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
