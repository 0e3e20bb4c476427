"""The steps that compile the toolkit's own functions: six, where Numba has twenty-seven.

These functions have no closures, generators or `try`, and count no references. So nothing needs to
know where a variable's life ends, which Numba works out again after most of its steps.
"""

import contextlib
from typing import Any

from numba.core import ir, typeinfer
from numba.core.analysis import compute_cfg_from_blocks, dead_branch_prune
from numba.core.compiler_machinery import FunctionPass, PassManager, register_pass
from numba.core.ir_utils import build_definitions
from numba.core.rewrites import rewrite_registry
from numba.core.ssa import reconstruct_ssa
from numba.core.typed_passes import NativeLowering, NoPythonBackend
from numba.core.untyped_passes import FixupArgs, TranslateByteCode

from .lowering import Lower


def short_pipeline() -> Any:
    pipeline = PassManager("nopython")
    for step in TranslateByteCode, FixupArgs, _Preparation, _Inference, _Lowering, NoPythonBackend:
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


@register_pass(mutates_CFG=False, analysis_only=False)
class _Inference(FunctionPass):
    """Numba's inference of types, which here stops at the first error."""

    _name = "direct_inference"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        code, typer = state.func_ir, state.typingctx
        graph = compute_cfg_from_blocks(code.blocks)
        code.blocks = {label: code.blocks[label] for label in graph.topo_order()}
        inferer = typeinfer.TypeInferer(typer, code, warnings=None)
        with typer.callstack.register(state.targetctx.target, inferer, code.func_id, state.args):
            for index, (name, kind) in enumerate(zip(code.arg_names, state.args, strict=True)):
                inferer.seed_argument(name, index, kind)
            inferer.build_constraint()
            known = None
            while known != (known := inferer.get_state_token()):
                for constraint in inferer.constraints.constraints:
                    constraint(inferer)
                if not graph.loops():  # then every name was typed before it was used
                    break
            state.typemap, state.return_type, state.calltypes = inferer.unify()
        return True


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(NativeLowering):
    _name = "direct_lowering"
    lowering_class = Lower
