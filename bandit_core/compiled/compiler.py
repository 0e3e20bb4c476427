"""Numba's compiler, set to make one piece of machine code for each kernel.

The toolkit's functions go through the short `steps`, and users' through Numba's own, with those of
`exact` added. Either way a function stops at LLVM's input, in a `Library`.
"""

import ctypes
import functools
from collections.abc import Callable
from types import FunctionType
from typing import Any

from llvmlite import binding
from numba import _dynfunc, njit
from numba.core import types
from numba.core.compiler import Compiler
from numba.core.registry import cpu_target

from .contexts import contexts, forget_calls
from .library import ENTRY, ENVIRONMENT, Library
from .origin import is_ours
from .steps import short_pipeline

# Without Numba's runtime there is no reference counting, and so no allocating either.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_whole_bits = 64  # of the kernel that is being compiled, under Numba's lock


class _Compiler(Compiler):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.library = Library(self.state.targetctx.codegen(), "inline")


class _ToolkitCompiler(_Compiler):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*contexts(), *arguments[2:])
        self._arguments = arguments

    def define_pipelines(self) -> list[Any]:
        return [short_pipeline()]

    def compile_extra(self, function: FunctionType) -> Any:
        try:
            return super().compile_extra(function)
        except Exception:  # It needs more of Numba, or else Numba's own steps will say why not.
            return _Compiler(*self._arguments).compile_extra(function)


class _ExactCompiler(_Compiler):
    def define_pipelines(self) -> list[Any]:
        from .exact import with_exact_steps  # here, as only users' code needs it

        self.state.whole_bits = _whole_bits
        (pipeline,) = super().define_pipelines()
        pipeline.passes = with_exact_steps(pipeline.passes)
        pipeline.finalize()
        return [pipeline]


def callee(function: Callable[..., Any], owner: Any = None) -> Any:
    """Numba's type for a function that compiled code calls, or for a method of the type `owner`."""
    is_exact = not is_ours(function) and (owner is None or owner.cls.is_interpreted)
    return types.Dispatcher(_dispatcher(function, _whole_bits if is_exact else None))


@functools.cache
def _dispatcher(function: FunctionType, whole_bits: int | None) -> Any:
    options = _OPTIONS | {"forceinline": not hasattr(function, "is_large")}
    if not is_ours(function):
        options["boundscheck"] = True  # a slip in a user's code raises an IndexError
        function = _as_numba_takes_it(function)
    steps = _ExactCompiler if whole_bits else _compiler_for(function)
    return njit(function, no_cpython_wrapper=True, pipeline_class=steps, **options)


def _compiler_for(function: Callable[..., Any]) -> type:
    has_try = function.__code__.co_exceptiontable
    return _ToolkitCompiler if is_ours(function) and not has_try else _Compiler


def _as_numba_takes_it(function: FunctionType) -> FunctionType:
    """A copy with no keyword-only parameters, in a module that Numba can import by its name."""
    code, keywords = function.__code__, function.__kwdefaults__ or {}
    names = code.co_varnames[code.co_argcount :][: code.co_kwonlyargcount]
    code = code.replace(co_argcount=code.co_argcount + len(names), co_kwonlyargcount=0)
    defaults = (*(function.__defaults__ or ()), *map(keywords.get, names))
    plain = FunctionType(code, function.__globals__, None, defaults, function.__closure__)
    plain.__module__ = __name__
    return plain


def forget_functions() -> None:
    """Compile every function afresh: each holds the globals of the time that it was compiled."""
    _dispatcher.cache_clear()
    forget_calls()


def compile_kernel(
    function: Callable[..., Any], signature: tuple[Any, ...], whole_bits: int
) -> tuple[bytes, bool]:
    """The machine code for `load_kernel`, and whether it holds addresses of this process."""
    global _whole_bits
    _whole_bits = whole_bits
    dispatcher = njit(function, nogil=True, pipeline_class=_compiler_for(function), **_OPTIONS)
    dispatcher.compile(signature)
    compiled = dispatcher.overloads[signature]
    names = compiled.fndesc.llvm_cpython_wrapper_name, compiled.fndesc.env_name
    return compiled.library.assemble(*names)


def linked(code: bytes) -> Any:
    """A linker that holds just `code`, so that no two names clash."""
    cpu_target.target_context.codegen()  # tells LLVM where Numba's helper functions are
    machine = binding.Target.from_default_triple().create_target_machine(jit=True)
    linker = binding.create_mcjit_compiler(binding.parse_assembly(""), machine)
    linker.add_object_file(binding.ObjectFileRef.from_data(code))
    linker.finalize_object()
    return linker


def load_kernel(code: bytes, name: str) -> Any:
    """A Python function that runs `code`."""
    linker = linked(code)
    environment = _dynfunc.Environment({})
    address = linker.get_global_value_address(ENVIRONMENT)
    ctypes.c_void_p.from_address(address).value = id(environment)
    entry = linker.get_function_address(ENTRY)
    return _dynfunc.make_function(_dynfunc, name, "", entry, environment, (linker,))
