"""The steps that compile the toolkit's own functions: six, where Numba has twenty-seven.

These functions have no closures, generators or `try`, and count no references. So nothing needs to
know where a variable's life ends, which Numba works out again after most of its steps.
"""

import contextlib
from typing import Any

from numba.core import ir, lowering, types
from numba.core.analysis import compute_cfg_from_blocks, dead_branch_prune
from numba.core.compiler_machinery import FunctionPass, PassManager, register_pass
from numba.core.ir_utils import build_definitions
from numba.core.rewrites import rewrite_registry
from numba.core.ssa import reconstruct_ssa
from numba.core.typed_passes import NativeLowering, NoPythonBackend, NopythonTypeInference
from numba.core.untyped_passes import FixupArgs, TranslateByteCode

from .calls import can_raise, with_whole_arguments


def short_pipeline() -> Any:
    pipeline = PassManager("nopython")
    for step in (
        *(TranslateByteCode, FixupArgs, _Preparation),
        *(NopythonTypeInference, _Lowering, NoPythonBackend),
    ):
        pipeline.add_pass(step, step.name())
    pipeline.finalize()
    return pipeline


@register_pass(mutates_CFG=True, analysis_only=False)
class _Preparation(FunctionPass):
    """Drop the branches that cannot be taken, note constant indices, and assign each name once."""

    _name = "preparation"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        code = state.func_ir
        code._definitions = build_definitions(code.blocks)
        _write_in_flags(state)
        dead_branch_prune(code, state.args)
        code._definitions = build_definitions(code.blocks)
        for rewrite in [each(state) for each in rewrite_registry.rewrites["before-inference"]]:
            for label in code.blocks:
                while rewrite.match(code, code.blocks[label], None, None):
                    code.blocks[label] = rewrite.apply()
        reconstruct_ssa(code)
        code._definitions = build_definitions(code.blocks)
        return True


def _write_in_flags(state: Any) -> None:
    """Replace each class attribute such as `game.has_chance` by its value, True or False."""
    code = state.func_ir

    def type_of(variable: Any) -> Any:
        with contextlib.suppress(KeyError):  # for a variable that is assigned more than once
            source = code.get_definition(variable)
            if isinstance(source, ir.Arg):
                return state.args[source.index]
            if getattr(source, "op", None) == "getattr" and (owner := type_of(source.value)):
                return state.typingctx.resolve_getattr(owner, source.attr)
        return None

    for block in code.blocks.values():
        for statement in block.find_insts(ir.Assign):
            if getattr(source := statement.value, "op", None) == "getattr":
                owner = type_of(source.value)
                if hasattr(owner, "flag") and (value := owner.flag(source.attr)) is not None:
                    statement.value = ir.Const(value, source.loc)
    code._definitions = build_definitions(code.blocks)


class _Lower(lowering.Lower):
    """Each name is assigned once, so it stands for an LLVM value, and needs no place in memory."""

    context: Any

    def init(self) -> None:
        self.values: dict[str, Any] = {}
        self.phis: dict[str, Any] = {}
        self.convention = self.context
        # A function that stays apart is quicker when LLVM can drop the parts that it does not read.
        if self.fndesc.inline:
            self.convention = with_whole_arguments(self.context)
            self.metadata["has_whole_arguments"] = True

    def setup_function(self, description: Any) -> None:
        context, self.context = self.context, self.convention
        super().setup_function(description)
        self.context = context

    def extract_function_arguments(self) -> None:
        decode = self.convention.call_conv.decode_arguments
        self.fnargs = decode(self.builder, self.fndesc.argtypes, self.function)

    def lower_function_body(self) -> Any:
        self.pre_lower()
        entry, graph = self.builder.block, compute_cfg_from_blocks(self.func_ir.blocks)
        for label in graph.topo_order():
            self.blkmap[label] = self.function.append_basic_block(f"B{label}")
            self.builder.position_at_end(self.blkmap[label])
            for name, _ in self._phis_of(label):
                self.values[name] = self.builder.phi(self.context.get_value_type(self.typeof(name)))
        for label in graph.topo_order():
            self.builder.position_at_end(self.blkmap[label])
            *statements, last = self.blocks[label].body
            for statement in statements:
                if not _is_phi(statement):
                    self._lower_statement(statement)
            self._pass_on(label, last.get_targets())
            self._lower_statement(last)
        is_optional = isinstance(self.fndesc.restype, types.Optional)
        self.metadata["needs_no_check"] = not (is_optional or can_raise(self.function))
        return entry

    def _lower_statement(self, statement: Any) -> None:
        self.loc = statement.loc
        self.lower_inst(statement)

    def _phis_of(self, label: int) -> list[tuple[str, Any]]:
        return [(each.target.name, each.value) for each in self.blocks[label].body if _is_phi(each)]

    def _pass_on(self, label: int, targets: list[int]) -> None:
        """Give the blocks that follow this one the values that they take from it."""
        incoming = []
        for name, phi in (each for target in targets for each in self._phis_of(target)):
            source, kind = phi.incoming_values[phi.incoming_blocks.index(label)], self.typeof(name)
            if source is ir.UNDEFINED:
                incoming.append((name, self.context.get_constant_null(kind)))
            else:
                incoming.append((name, self._cast_var(source, kind)))
        for name, value in incoming:  # only now, as a cast may have begun a new block
            self.values[name].add_incoming(value, self.builder.block)

    def loadvar(self, name: str) -> Any:
        return self.values[name]

    def storevar(self, value: Any, name: str, argidx: int | None = None) -> None:
        self.values[name] = value


def _is_phi(statement: Any) -> bool:
    return isinstance(statement, ir.Assign) and getattr(statement.value, "op", None) == "phi"


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(NativeLowering):
    _name = "direct_lowering"
    lowering_class = _Lower
