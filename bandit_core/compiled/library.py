"""A function's LLVM code, and the machine code that is made from a kernel's.

Left to itself, Numba links, optimises and assembles a function at each level of calls, though only
the kernel's copy ever runs. Here a function is only tidied, and the rest is done once a kernel.
"""

import copy
from typing import Any

from llvmlite import binding
from numba.core import cgutils
from numba.core.codegen import JITCodeLibrary
from numba.core.errors import TypingError

#: The two names that a kernel's machine code shows.
ENTRY, ENVIRONMENT = "kernel", "kernel_environment"


class Library(JITCodeLibrary):
    """Holds one function, and refers to the libraries of those that it calls."""

    @property
    def codegen(self) -> Any:
        """With no machine code, there is no variable in which to note the function's module."""
        codegen = copy.copy(self._codegen)
        codegen.set_env = lambda name, environment: None
        return codegen

    def add_ir_module(self, ir_module: Any) -> None:
        module = binding.parse_assembly(cgutils.normalize_ir_text(str(ir_module)))
        module.verify()
        passes = binding.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.run(module, self._codegen._pass_builder())
        self._final_module.link_in(module)

    def finalize(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    def assemble(self, entry: str, environment: str) -> tuple[bytes, bool]:
        """Machine code that shows just two names, and whether it holds this process's addresses."""
        module, shown = self._final_module, {entry: ENTRY, environment: ENVIRONMENT}
        for library in self._called():
            module.link_in(library._get_module_for_linking(), preserve=True)
        for part in [*module.functions, *module.global_variables]:
            if part.name in shown:
                part.name = shown[part.name]
            elif part.name.startswith(".numba.unresolved"):
                raise TypingError("compiled functions cannot call each other in a circle")
            elif not (part.is_declaration or part.name.startswith(("numba.dynamic", "llvm."))):
                part.linkage = "internal"
        has_addresses = any(p.name.startswith("numba.dynamic") for p in module.global_variables)
        self._optimize_final_module()
        return self._codegen._tm.emit_object(module), has_addresses

    def _optimize_final_module(self) -> None:
        """Numba would first run other passes, which only serve to remove reference counts."""
        builder = self._codegen._pass_builder()
        builder.getModulePassManager().run(self._final_module, builder)

    def _get_module_for_linking(self) -> Any:
        """Numba would make a copy that can be linked in twice."""
        return self._final_module

    def _called(self) -> list[Any]:
        """Every library that this one needs, each after all those that call it."""
        seen: set[Any] = set()
        callees_first: list[Any] = []

        def visit(caller: Any) -> None:
            for library in caller._linking_libraries if isinstance(caller, Library) else ():
                if library not in seen:
                    seen.add(library)
                    visit(library)
                    callees_first.append(library)

        visit(self)
        return callees_first[::-1]
