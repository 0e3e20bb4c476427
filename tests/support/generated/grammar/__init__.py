"""What a program may hold, one topic to a file. `rules.py` explains the notation.

Each topic has `TYPES`, which its programs put in their containers; `LEAVES`, the expressions that
end a branch; other `EXPRESSIONS`; `STATEMENTS`; and `DEFINITIONS`, which are put in the module when
their name is used. The type `any` is for values that are only returned.
"""

import collections

from .. import rules
from . import aliasing, arrays, classes, iteration, mappings, numbers, sequences, syntax, text

_MODULES = {
    module.__name__.rpartition(".")[2]: module
    for module in (syntax, numbers, text, sequences, mappings, iteration, aliasing, classes, arrays)
}


def _gathered(table, read):
    return [
        rule for topic, each in _MODULES.items() for rule in read(topic, getattr(each, table, ""))
    ]


TOPICS = [*_MODULES, "arrays"]  # NumPy has twice the share of another topic
TYPES = {topic: module.TYPES.split() for topic, module in _MODULES.items()}
LITERALS = numbers.LITERALS | text.LITERALS | sequences.LITERALS | syntax.LITERALS | arrays.LITERALS
DTYPE_NAMES = arrays.DTYPE_NAMES
LEAVES = _gathered("LEAVES", rules.expressions)
EXPRESSIONS = _gathered("EXPRESSIONS", rules.expressions)
STATEMENTS = _gathered("STATEMENTS", rules.statements)
DEFINITIONS = collections.defaultdict(list)
for _rule in _gathered("DEFINITIONS", rules.statements):
    DEFINITIONS[rules.defined_by(_rule)].append(_rule)
