"""Makes a failing program smaller, for as long as it fails in the same way."""

import ast

from .interpreter import errors_of


def shrunk(source, finding, worker, most_trials=150):
    """The smallest program found, and its finding."""
    tried, has_shrunk = {source}, True
    while has_shrunk and most_trials > 0:
        has_shrunk, place = False, 0
        while most_trials > 0 and place < len(_places(ast.parse(source))):
            for smaller in _edits(source, place):
                if smaller in tried or len(smaller) >= len(source):
                    continue
                tried.add(smaller)
                if worker.call(errors_of, smaller) is None:
                    continue
                most_trials -= 1
                if (found := worker.trial(smaller))[:2] == finding[:2]:
                    source, finding, has_shrunk = smaller, found, True
                    break
            else:
                place += 1
    return source, finding


def _places(tree):
    """Each statement and expression, with its parent and field. `program` comes first."""
    found = []
    for top in [*reversed(tree.body), None]:
        for parent in ast.walk(top) if top else [tree]:
            for field, value in ast.iter_fields(parent):
                for child in reversed(value) if isinstance(value, list) else [value]:
                    if isinstance(child, ast.stmt | ast.expr) and field != "func":
                        found.append((parent, field, child))
    # Whole statements go first, since each one that is dropped saves many trials.
    return sorted(found, key=lambda place: not isinstance(place[2], ast.stmt))


def _replacements(node):
    """Lists of nodes that might take the place of `node`."""
    if isinstance(node, ast.stmt):
        blocks = [getattr(node, field, None) for field in ("body", "orelse")]
        is_definition = isinstance(node, ast.FunctionDef | ast.ClassDef)
        return [[], *([] if is_definition else filter(None, blocks))]
    inner = [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]
    if isinstance(node, ast.Call):
        inner = [*node.args, *([node.func.value] if isinstance(node.func, ast.Attribute) else [])]
    return [[], *([child] for child in inner), [ast.Name("n")]]


def _edits(source, place):
    """The programs that differ from `source` at one of its `_places`."""
    tree = ast.parse(source)
    parent, field, node = _places(tree)[place]
    value = getattr(parent, field)
    for nodes in _replacements(node):
        if isinstance(value, list):
            at = value.index(node)
            setattr(parent, field, [*value[:at], *nodes, *value[at + 1 :]])
        elif nodes:
            setattr(parent, field, nodes[0])
        else:
            continue
        try:
            yield ast.unparse(tree) + "\n"
        except (ValueError, IndexError):  # no longer a tree that Python has a syntax for
            continue
