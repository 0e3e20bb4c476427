"""Reads the grammar's rules. A rule is Python with holes, which are written between backquotes.

| hole | is filled with |
|---|---|
| `list[T]` | an expression of that type |
| `a: list[T]` | a variable of that type; `a` is then the same one |
| `+x: T` | a new variable, which only holes that end in `with x` can use |
| `=x: T` | a new variable, which the statements after this one can use |
| `block` | statements |
| `?min;max` | one of those texts |
| `@float` | one of `grammar.LITERALS` |

A rule that ends in `# seldom` is drawn less often. That is for what the translator refuses, since a
refusal leaves the rest of a program untried.
"""

import re
import textwrap
from typing import NamedTuple

from .typenames import parsed

_HOLE = re.compile(r"`([^`]*)`")
_DECLARATION = re.compile(r"([+=]?)(\w+): (.+)")


class Variable(NamedTuple):
    sign: str
    label: str
    pattern: tuple


class Rule(NamedTuple):
    topic: str
    #: The type of an expression, or None for a statement or a definition.
    result: tuple | None
    #: Text and holes by turns. A hole that declares a variable is left as its label.
    parts: list[str]
    variables: list[Variable]
    #: The types of all its holes, but for the new variables.
    patterns: list[tuple]
    weight: float


def _rule(topic, result, text):
    text, seldom, _ = text.partition("  # seldom")
    parts, variables, patterns = _HOLE.split(text), [], []
    for place in range(1, len(parts), 2):
        if found := _DECLARATION.fullmatch(parts[place]):
            variables.append(Variable(found[1], found[2], parsed(found[3])))
            parts[place] = found[2]
    labels = {variable.label for variable in variables}
    patterns += [variable.pattern for variable in variables if not variable.sign]
    for hole in parts[1::2]:
        name = hole.partition(" with ")[0]
        if name[0] not in "?@" and name != "block" and name not in labels:
            patterns.append(parsed(name))
    return Rule(topic, result, parts, variables, patterns, 0.05 if seldom else 1)


def expressions(topic, text):
    """A line that is not indented names types. The indented lines under it are rules for each."""
    found, results = [], []
    for line in filter(None, text.splitlines()):
        if line[0] == " ":
            found += [_rule(topic, result, line.strip()) for result in results]
        else:
            results = [parsed(name) for name in line.split()]
    return found


def statements(topic, text):
    """Each rule begins with a dash, and its further lines are indented."""
    blocks = re.split(r"(?m)^- ", text)[1:]
    return [_rule(topic, None, textwrap.dedent(f"  {block}").rstrip()) for block in blocks]


def defined_by(rule):
    """The name that a definition gives to the module."""
    found = re.search(
        r"(?m)^(?:class |def |import |from .* import )(?:\w+ as )?(\w+)|^(\w+) =",
        ("".join(rule.parts[::2])),
    )
    return found[1] or found[2]
