"""Objects that are reached in two ways: shared rows, copies, links and cycles."""

TYPES = """
list[int] list[int] list[str] dict[int,int] set[int] deque[int] State Node Account vector[int64]
pair[list[int],int]
"""

LEAVES = """
Node
    Node(`int`)
    Node(`int`, Node(n))
    ring(1 + `small`)
"""

EXPRESSIONS = """
T
    copy.`?copy;deepcopy`(`T`)
list[T]
    [`T`] * `?2;3`
    [`a: T`, `a`]
    [`a: T`, copy.copy(`a`)]
Node
    `Node`.link or `Node`
    Node(`int`, `Node`)
int
    `Node`.`?value;length()`
bool
    `list[T]` `?is;is not` `list[T]`
    `Node` `?is;==;!=` `Node`
    `Node`.link is `Node`
    `a: list[list[T]]`[0] is `a`[-1]
    `Node` in `list[Node]`
any
    `T`
    `Node`
    `list[T]`
    copy.deepcopy([`a: T`, `a`])
"""

STATEMENTS = """
- `=x: T` = `a: T`
- `=x: T` = copy.`?copy;deepcopy`(`a: T`)
- `=x: pair[T,T]` = copy.`?copy;deepcopy`((`a: T`, `a`))
- `=x: list[T]` = [`a: T`, `T`, `a`]
- `=x: list[list[T]]` = [[`T`] * 2] * `?2;3`
  `x`[`index`][`index`] = `T`
- `=x: list[list[T]]` = `?list;copy.copy;copy.deepcopy`(`a: list[list[T]]`)
  `x`[`index`].append(`T`)
- `=x: list[list[T]]` = [row`?;[:];.copy()` for row in `a: list[list[T]]`]
  `x`[`index`][`index`] = `T`
- `a: list[list[T]]`[`index`] `?=;+=` `list[T]`
- `=x: list[T]` = `a: list[T]`
  `x` += [`T`]
- `=x: list[T]` = `a: list[T]`
  `x` = `x` + [`T`]
- `=x: tuple[T]` = `a: tuple[T]`
  `x` += (`T`,)
- `=x: set[K]` = `a: set[K]`
  `x` `?|=;-=;^=` {`K`}
- `=x: dict[int,list[T]]` = dict.fromkeys(range(2), `list[T]`)
  `x`[n % 2].append(`T`)
- `=x: dict[K,T]` = `?dict;identity;copy.copy;copy.deepcopy`(`a: dict[K,T]`)
  `x`[`K`] = `T`
- `=x: deque[T]` = `?identity;deque;copy.copy;copy.deepcopy`(`a: deque[T]`)
  `x`.extend(`list[T]`)
- `a: pair[list[T],U]`[0].append(`T`)
- `=x: pair[list[int],int]` = `list[int]`, n
  try:
      `x`[0] += [1]
  except TypeError:
      pass
- for `+x: list[T]` in `a: list[list[T]]`:
      `x``?.reverse();.clear(); = []; *= 2`
- push(`a: list[T]`, `T`)
- `+f: function` = `a: list[T]`.append
  `f`(`T`)
- `a: Node`.link = `optional[Node]`
- `a: Node`.value += `int`
- `a: Node`.link = `a`
- `a: Node`.adopt(`Node`)
- `=x: Node` = copy.`?copy;deepcopy`(`a: Node`)
  `x`.adopt(`Node`)
  (`x`.link or `x`).value = `int`
- `=x: Node` = `a: Node`
  for `+i: int` in range(`small`):
      `x` = Node(`i`, `x`)
- `=x: State` = `?copy.copy;copy.deepcopy;dataclasses.replace;identity`(`a: State`)
  `x`.cells.append(`int`)
  `x`.turn += 1
"""

DEFINITIONS = """
- import copy
- def moved(value):
      return value
- def push(items, item):
      items `?+=;= items +` [item]
- class Node:
      `?;__slots__ = ('value', 'link', 'children')`
      def __init__(self, value, link=None):
          self.value, self.link, self.children = value, link, []
      def adopt(self, child):
          self.children.append(child)
          child.link = self
      def length(self):
          node, count = self.link, 1
          while node is not None and node is not self and count < 9:
              node, count = node.link, count + 1
          return count
- def ring(size):
      first = last = Node(0)
      for value in range(1, size):
          last = Node(value, last)
      first.link = last
      return first
"""
