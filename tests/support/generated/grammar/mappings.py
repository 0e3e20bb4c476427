"""Dicts and their views, sets and their order, Counters and defaultdicts."""

TYPES = """
int int big str number mixed pair[int,int] pair[str,int] tuple[int] frozenset[int] optional[int]
Colour Card list[int]
"""

LEAVES = """
dict[K,T]
    {`K`: `T`, `K`: `T`}
    {`K with i`: `T with i` for `+i: int` in range(`?3;n % 4`)}
set[K]
    {`K`, `K`, `K`}
    set(`list[K]`)
    {`K with i` for `+i: int` in range(`?3;n % 4;7`)}
set[int]
    {8, 0, 16, 3, -1, 24}
    {i * `?8;7;-3;32` + n for i in range(`?4;6;20`)}
frozenset[K]
    frozenset(`list[K]`)
    frozenset(`set[K]`)
counter[K]
    Counter(`list[K]`)
groups[K,T]
    defaultdict(list`?;, {}`)
    defaultdict(`?list;lambda: []`, {`K`: `list[T]`})
"""

EXPRESSIONS = """
T
    `dict[K,T]`.`?get;pop;setdefault`(`K`, `T`)
optional[T]
    `dict[K,T]`.get(`K`)
dict[K,T]
    `dict[K,T]` | `dict[K,T]`
    {**`dict[K,T]`, `K`: `T`}
    dict(`dict[K,T]``?;.items()`)
    `dict[K,T]`.copy()
    dict(zip(`iterable[K]`, `iterable[T]`))
    dict.fromkeys(`iterable[K]`, `T`)
    {`x`: `T with x y` for `+x: K`, `+y: U` in `dict[K,U]`.items()}
dict[str,T]
    dict(a=`T`, b=`T`)
set[K]
    `set[K]` `?|;&;-;^` `set[K]`
    `set[K]` `?|;&;-;^` `frozenset[K]`
    `set[K]`.`?union;intersection;difference;symmetric_difference`(`iterable[K]`)
    `set[K]`.copy()
    set(`iterable[K]`)
    {*`iterable[K]`, `K`}
    `dict[K,T]`.keys() `?|;&;-` `set[K]`
frozenset[K]
    `frozenset[K]` `?|;&;-;^` `set[K]`
    frozenset(`iterable[K]`)
counter[K]
    Counter(`iterable[K]`)
    `counter[K]` `?+;-;|;&` `counter[K]`
    `counter[K]`.copy()
iterable[K]
    `set[K]`
    `frozenset[K]`
    `dict[K,T]``?;.keys()`
    reversed(`dict[K,T]`)
    `counter[K]``?;.elements()`
iterable[T]
    `dict[K,T]`.values()
iterable[pair[K,T]]
    `dict[K,T]`.items()
list[K]
    list(`set[K]`)
    `groups[int,K]`[`int`]
int
    len(`dict[K,T]``?;.values();.items()`)
    len(`set[K]`)
    `counter[K]`[`K`]
    `counter[K]`.total()
bool
    `K` `?in;not in` `dict[K,T]``?;.keys()`
    `K` `?in;not in` `set[K]`
    `K` in `frozenset[K]`
    `number` in `set[int]`
    `T` in `dict[K,T]`.values()
    `pair[K,T]` in `dict[K,T]`.items()
    `set[K]` `@compare` `set[K]`
    `frozenset[K]` `@compare` `set[K]`
    `set[K]`.`?issubset;issuperset;isdisjoint`(`iterable[K]`)
    `dict[K,T]` `?==;!=` `dict[K,T]`
    `counter[K]` `?==;<=` `counter[K]`
any
    `dict[K,T]`
    list(`set[K]`)
    list(`set[K]`)
    list(`frozenset[K]`)
    `counter[K]`
    `counter[K]`.most_common(`?;1;2;n`)
    list(`dict[K,T]`.`?items;keys;values`())
    `dict[K,T]`[`K`]
    `?max;min`(set(`a: list[K]`), key=`a`.count)
    `?max;min`(`a: dict[K,O]`, key=`a`.get)
"""

STATEMENTS = """
- `=x: dict[K,T]` = `dict[K,T]`
- `=x: dict[K,T]` = `?{};dict()`
  for `+k: K` in `iterable[K]`:
      `x`[`k`] = `T with k`
- `a: dict[K,T]`[`K`] = `T`
- `a: dict[K,int]`[`b: K`] = `a`.get(`b`, 0) + `int`
- `a: dict[K,T]`.update(`dict[K,T]``?;.items()`)
- `a: dict[K,T]` |= `dict[K,T]`
- `a: dict[K,list[T]]`.setdefault(`K`, []).append(`T`)
- `=x: any` = `a: dict[K,T]`.`?popitem;clear`()
- `=x: optional[T]` = `a: dict[K,T]`.pop(`K`, None)
- for `+k: K` in list(`a: dict[K,T]`)[`@slice`]:
      del `a`[`k`]
  `a`[`K`] = `T`
- for `+k: K`, `+x: T` in `a: dict[K,T]`.items():
      `a`[`k`] = `T with k x`
- for `+k: K` in `a: dict[K,T]`:
      if n == 1:
          del `a`[`k`]
      elif n == 2:
          `a`[`K`] = `T`
- `+v: any` = `a: dict[K,T]`.`?keys;values;items`()
  `a`[`K`] = `T`
  `=y: any` = len(`v`), list(`v`)
- match `dict[str,T]`:
      case {'a': `=y: any`}:
          pass
      case _:
          `y` = None
- `=x: set[K]` = `set[K]`
  `=y: list[K]` = list(`x`)
- `a: set[K]`.`?add;add;discard`(`K`)
  `=y: list[K]` = list(`a`)
- `a: set[K]` `?|=;&=;-=;^=` `set[K]`
  `=y: list[K]` = list(`a`)
- `a: set[K]`.`?;difference_;intersection_;symmetric_difference_`update(`iterable[K]`)
  `=y: list[K]` = list(`a`)
- `=x: K` = `a: set[K]`.pop()
- for `+k: K` in list(`a: set[K]`)[`@slice`]:
      `a`.remove(`k`)
  `a`.add(`K`)
  `=y: list[K]` = list(`a`)
- for `+k: K` in `a: set[K]`:
      if n == 1:
          `a`.`?add;discard`(`K with k`)
- `a: frozenset[K]` `?|=;-=` {`K`}
- `a: counter[K]`[`K`] `?+=;-=;=` `int`
- `a: counter[K]`.`?update;subtract`(`iterable[K]`)
- `a: counter[K]` `?+=;-=` `counter[K]`
- del `a: counter[K]`[`K`]
- `a: groups[K,T]`[`K`].append(`T`)
- `=x: any` = `a: groups[K,T]`.get(`K`), `a`[`K`], len(`a`)
- `=x: dict[K,int]` = defaultdict(`?int;float;lambda: n;bool`)
  for `+k: K` in `iterable[K]`:
      `x`[`k`] += `int with k`
- `=x: any` = defaultdict(set)
  `x`[`K`].add(`int`)
"""

DEFINITIONS = """
- from collections import Counter
- from collections import defaultdict
"""
