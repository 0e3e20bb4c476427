"""From a typed function of the toolkit's to LLVM's instructions."""

from typing import Any

from numba.core import ir, lowering, types

from .calls import can_raise, with_whole_arguments


class Lower(lowering.Lower):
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
        entry = self.builder.block
        for label in self.func_ir.blocks:  # each comes after those that it needs
            self.blkmap[label] = self.function.append_basic_block(f"B{label}")
            self.builder.position_at_end(self.blkmap[label])
            for name, _ in self._phis_of(label):
                self.values[name] = self.builder.phi(self.context.get_value_type(self.typeof(name)))
        for label in self.func_ir.blocks:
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
        if isinstance(statement, ir.Assign):
            name = statement.target.name
            self.values[name] = self.lower_assign(self.typeof(name), statement)
        else:
            self.lower_inst(statement)

    def lower_binop(self, result_type: Any, expression: Any, operator: Any) -> Any:
        """Numba would first look for three forms with constant operands, which none has."""
        context, given = self.context, self.fndesc.calltypes[expression]
        function = context.typing_context.resolve_value_type(operator)
        signature = function.get_call_type(context.typing_context, given.args, {})
        operands = map(self._cast_var, (expression.lhs, expression.rhs), given.args)
        result = context.get_function(function, signature)(self.builder, tuple(operands))
        return context.cast(self.builder, result, given.return_type, result_type)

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


def _is_phi(statement: Any) -> bool:
    return isinstance(statement, ir.Assign) and getattr(statement.value, "op", None) == "phi"
