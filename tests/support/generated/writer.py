"""Writes a program from a seed: a module whose function `program` takes an integer."""

import ast
import functools
import itertools
import random
import re

from . import grammar
from .interpreter import errors_of
from .typenames import (
    DTYPES,
    depth,
    is_variable,
    matched,
    may_stand_for,
    parsed,
    substituted,
    variables_in,
)

_DEEPEST_TYPE = 3
_INT = ("int",)
_SIMPLE_STATEMENTS = [
    rule
    for rule in grammar.STATEMENTS
    if not any(hole.startswith("block") for hole in rule.parts[1::2])
]


def program(seed, topic=None):
    """A program that ends soon. In nine of ten, most inputs give a value and not an error."""
    rng = random.Random(seed)
    topics = ["syntax", *([topic] if topic else rng.sample(grammar.TOPICS, rng.choice([1, 1, 2])))]
    most_errors = 1 if rng.random() < 0.1 else 0.4
    while True:
        source = Writer(rng, topics).module()
        if (errors := errors_of(source)) is not None and errors <= most_errors:
            return source


@functools.cache
def _rules_for(type_, is_leaf):
    rules = grammar.LEAVES if is_leaf else grammar.EXPRESSIONS
    pairs = [(rule, matched(rule.result, type_, {})) for rule in rules]
    return [(rule, bound) for rule, bound in pairs if bound is not None]


class Writer:
    """A scope is a list of the name and type of each variable that can be used."""

    def __init__(self, rng, topics):
        self.rng, self.topics, self._numbers = rng, topics, itertools.count()
        # A few types for each program, so that its statements share their variables.
        offered = [name for topic in topics[1:] for name in grammar.TYPES[topic]]
        self._types = [_INT, *map(parsed, rng.sample(offered, 2))]
        self._dtypes = [(name,) for name in rng.sample(DTYPES, 2)]

    def module(self):
        scope = [("n", _INT)]
        body = self._block(scope, self.rng.choice([1, 2, 2, 3]), may_nest=True)
        if self.rng.random() < 0.2:
            body = "\n".join([body, *self._after_moving(scope)])
        shown = {"iterator": "list({})", "function": "{}(n)"}
        results = [shown.get(type_[0], "{}").format(name) for name, type_ in scope[1:]]
        results.append(self._expression(("any",), scope, 2))
        lines = ["def program(n):", *body.split("\n"), f"return {', '.join(results)}"]
        text = "\n    ".join(lines)
        text = "\n".join([*self._definitions(text), f"MOVES = {self.rng.random() < 0.15}", text])
        return ast.unparse(ast.parse(text)) + "\n"  # without the needless brackets

    def _after_moving(self, scope):
        """Statements that move all the variables, as when garbage is freed, and then use them."""
        if len(scope) == 1 or any(type_[0] in ("iterator", "function") for _, type_ in scope):
            return []
        names = "".join(f"{name}, " for name, _ in scope[1:])
        return [f"{names} = moved(({names}))", self._block(scope, 1, may_nest=False)]

    def _definitions(self, text):
        """Those that `text` needs: first the imports, then the others in the grammar's order."""
        found, texts = {}, [text]
        for each in texts:
            for name in re.findall(r"(?<![.\w])[A-Za-z]\w+", each):
                if name in grammar.DEFINITIONS and name not in found:
                    rule = self.rng.choice(grammar.DEFINITIONS[name])
                    found[name] = self._filled(rule, self._bound(rule, {}, []), [("n", _INT)], 1)
                    texts.append(found[name])
        ordered = [found[name] for name in grammar.DEFINITIONS if name in found]
        return sorted(ordered, key=lambda each: not each.startswith(("import", "from")))

    def _weight(self, rule):
        if rule.topic == "syntax":
            return 0.3 * rule.weight
        return (1 if rule.topic in self.topics else 0.01) * rule.weight

    def _block(self, scope, count, may_nest):
        """Statements, whose new variables are added to `scope`."""
        rules = grammar.STATEMENTS if may_nest else _SIMPLE_STATEMENTS
        lines, weights = [], [self._weight(rule) for rule in rules]
        for _ in range(count):
            drawn = self.rng.choices(rules, weights, k=3)
            rule = max(drawn, key=lambda rule: self._uses(rule, scope[1:]))
            bound = self._bound(rule, {}, scope)
            for sign, _, pattern in rule.variables:
                type_ = substituted(pattern, bound)
                if not sign and all(type_ != other for _, other in scope[1:]):
                    value, name = self._expression(type_, scope, 1), self._name(type_)
                    lines.append(f"{name} = {value}")
                    scope.append((name, type_))
            lines.append(self._filled(rule, bound, scope, self.rng.choice([0, 1, 1])))
        return "\n".join(lines)

    @staticmethod
    def _uses(rule, scope):
        """Whether a rule is meant for the type of one of the variables in `scope`."""
        patterns = [each for each in rule.patterns if not is_variable(each) and each != _INT]
        return any(matched(p, type_, {}) is not None for p in patterns for _, type_ in scope)

    def _name(self, type_):
        return f"{type_[0].lower()}{next(self._numbers)}"

    def _bound(self, rule, bound, scope):
        """A type for each of a rule's type variables, mostly such that it can use `scope`."""
        for pattern in rule.patterns:
            fits = [matched(pattern, type_, bound) for _, type_ in scope[1:]]
            if (fits := [each for each in fits if each]) and self.rng.random() < 0.85:
                bound = self.rng.choice(fits)
        for pattern in [*rule.patterns, *(variable.pattern for variable in rule.variables)]:
            for name in variables_in(pattern):
                if name not in bound:
                    bound = bound | {name: self._type_for(name)}
        return bound

    def _type_for(self, variable):
        if variable in "DEI":
            fits = [each for each in self._dtypes if may_stand_for(variable, each)]
            return self.rng.choice(fits or [("int64",)])
        return self.rng.choice([each for each in self._types if may_stand_for(variable, each)])

    def _expression(self, type_, scope, levels):
        names = [name for name, other in scope if other == type_]
        if names and self.rng.random() < (0.75 if levels <= 0 else 0.35):
            return self.rng.choice([*names, names[-1]])
        if type_[0] in DTYPES:
            return self.rng.choice(grammar.DTYPE_NAMES.get(type_[0], [f"np.{type_[0]}"]))
        if levels > 0 and (options := _rules_for(type_, False)):
            weights = [self._weight(r) / (1 + 3 * is_variable(r.result)) for r, _ in options]
            drawn = self.rng.choices(options, weights, k=4)
            drawn[:2] = sorted(drawn[:2], key=lambda pair: not self._uses(pair[0], scope[1:]))
            for rule, bound in drawn:
                if self._can_fill(rule, bound := self._bound(rule, bound, scope), scope):
                    return f"({self._filled(rule, bound, scope, levels - 1)})"
        rule, bound = self.rng.choice(_rules_for(type_, True))
        return f"({self._filled(rule, self._bound(rule, bound, scope), scope, 0)})"

    @staticmethod
    def _can_fill(rule, bound, scope):
        types = [type_ for _, type_ in scope[1:]]
        needed = [substituted(each.pattern, bound) for each in rule.variables if not each.sign]
        return all(each in types for each in needed) and all(
            depth(substituted(pattern, bound)) <= _DEEPEST_TYPE for pattern in rule.patterns
        )

    def _filled(self, rule, bound, scope, levels):
        variables = {}
        for sign, label, pattern in rule.variables:
            type_ = substituted(pattern, bound)
            names = [self._name(type_)] if sign else [n for n, t in scope[1:] if t == type_]
            variables[label] = self.rng.choice(names), type_
        text = rule.parts[0]
        for hole, after in zip(rule.parts[1::2], rule.parts[2::2], strict=True):
            if hole[0] == "?":
                text += self.rng.choice(hole[1:].split(";"))
            elif hole[0] == "@":
                text += self.rng.choice(grammar.LITERALS[hole[1:]])
            elif hole in variables:
                text += variables[hole][0]
            else:
                name, _, labels = hole.partition(" with ")
                inner = scope + [variables[label] for label in labels.split()]
                if name == "block":
                    block = self._block(inner, self.rng.choice([1, 1, 2]), self.rng.random() < 0.2)
                    text += block.replace("\n", "\n" + text.rpartition("\n")[2])
                else:
                    text += self._expression(substituted(parsed(name), bound), inner, levels)
            text += after
        scope += [variables[each.label] for each in rule.variables if each.sign == "="]
        return text
