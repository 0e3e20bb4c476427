"""Generators and itertools. An `iterator` can be read once; an `iterable` may be of any class."""

TYPES = "int int str float bool pair[int,int] list[int] optional[int] tuple[int]"

LEAVES = """
iterable[T]
    `list[T]`
    `list[T]`
    `tuple[T]`
iterable[int]
    range(`?3;n % 5;1, 6, 2;n % 4, -1, -1`)
iterator[T]
    iter(`iterable[T]`)
    `T with x` for `+x: T` in `list[T]`
"""

EXPRESSIONS = """
iterable[T]
    `iterator[T]`
    `iterator[T]`
    `list[T]`
    `deque[T]`
iterator[T] iterable[T]
    `T with x` for `+x: U` in `iterable[U]`
    `x` for `+x: T` in `iterable[T]` if `bool with x`
    reversed(`list[T]`)
    reversed(`tuple[T]`)
    map(lambda `+x: U`: `T with x`, `iterable[U]`)
    map(lambda `+x: T`, `+y: U`: `T with x y`, `iterable[T]`, `iterable[U]`)
    filter(None, `iterable[T]`)
    `?filter;itertools.filterfalse`(lambda `+x: T`: `bool with x`, `iterable[T]`)
    itertools.`?takewhile;dropwhile`(lambda `+x: T`: `bool with x`, `iterable[T]`)
    itertools.chain(`iterable[T]`, `iterable[T]`)
    itertools.chain.from_iterable(`list[list[T]]`)
    itertools.islice(`iterable[T]`, `?2;1, None;0, 4, 2;n % 3`)
    itertools.islice(itertools.cycle(`iterable[T]`), 5)
    itertools.repeat(`T`, `small`)
    itertools.compress(`iterable[T]`, `list[bool]`)
    itertools.accumulate(`iterable[T]`, lambda `+x: T`, `+y: T`: `T with x y`)
    `?alternate;twice`(`iterable[T]`)
iterator[N] iterable[N]
    itertools.accumulate(`iterable[N]``?;, max;, initial=1;, operator.mul`)
iterator[int] iterable[int]
    countdown(`small`)
    map(`function`, `iterable[int]`)
    itertools.islice(itertools.count(`int``?;, 2;, -1`), 3)
    reversed(range(`small`, 9, `?1;3`))
    iter(range(9)[`@slice`])
iterator[pair[T,U]] iterable[pair[T,U]]
    zip(`iterable[T]`, `iterable[U]``?;;;, strict=True`)
    itertools.product(`iterable[T]`, `iterable[U]`)
iterator[pair[int,T]] iterable[pair[int,T]]
    enumerate(`iterable[T]``?;, 1;, start=n`)
    zip(itertools.count(), `iterable[T]`)
T
    next(`iterator[T]`, `T`)
    next(`iterator[T]`)
    functools.reduce(lambda `+x: T`, `+y: U`: `T with x y`, `iterable[U]`, `T`)
bool
    `?any;all`(`iterable[T]`)
    `?any;all`(`bool with x` for `+x: T` in `iterable[T]`)
    `T` in `iterable[T]`
    `N` in range(`?5;1, 9, 2;4, -4, -3`)
int
    sum(`bool with x` for `+x: T` in `iterable[T]`)
    len(range(`int`, `int`, `?1;2;-3`))
    range(2, 30, 3)[`index`]
any
    list(`iterator[T]`)
    list(`iterable[pair[T,U]]`)
    list(`iterable[pair[int,T]]`)
    list(itertools.`?combinations;permutations;combinations_with_replacement`(`list[T]`, `index`))
    list(itertools.product(`iterable[T]`, repeat=`?0;1;2`))
    list(itertools.pairwise(`iterable[T]`))
    list(itertools.zip_longest(`iterable[T]`, `iterable[U]``?;, fillvalue=0`))
    list(itertools.starmap(lambda `+x: T`, `+y: U`: `T with x y`, `list[pair[T,U]]`))
    [(key, `?list(run);len(list(run));next(run)`) for key, run in itertools.groupby(`list[K]`)]
    [list(run) for _, run in itertools.groupby(`list[T]`, key=lambda `+x: T`: `bool with x`)]
    sorted(`list[pair[O,int]]`, key=operator.itemgetter(`?0;1;1, 0`))
"""

STATEMENTS = """
- `=x: iterator[T]` = `iterator[T]`
- `=x: optional[T]` = next(`a: iterator[T]`, None)
- `=x: any` = list(zip(`a: iterator[T]`, `a`))
- `=x: any` = list(zip(`a: iterator[T]`, range(`small`)))
- `=x: any` = `T` in `a: iterator[T]`
- `=x: any` = `?any;all;list`(`a: iterator[T]`)
- `=x: any` = list(itertools.islice(`a: iterator[T]`, `small`))
- for `+x: T` in `a: iterator[T]`:
      if `bool with x`:
          `?break;continue`
      next(`a`, None)
- for `+i: int`, (`+x: T`, `+y: U`) in enumerate(`iterable[pair[T,U]]`):
      `block with i x y`
- `=g: iterator[T]` = (`T with x` for `+x: T` in `a: list[T]`)
  `a``?.reverse();.clear();.pop(); = []`
- `=k: int` = `int`
  `=g: iterator[int]` = (`x` * `k` for `+x: int` in range(`k` % 4))
  `k` += 1
- def `+f: function`(`+k: int`):
      for `+i: int` in range(`k`):
          `block with i`
          yield `T with i`
          if `bool with i`:
              return
      yield from `iterable[T]`
  `=g: iterator[T]` = `f`(`small`)
- `=y: list[int]` = []
  `=g: iterator[int]` = (noted(`y`, each) for each in `iterable[int]`)
  `=z: any` = next(`g`, None), len(`y`)
- try:
      `=x: any` = next(`a: iterator[T]`), next(`a`), next(`a`)
  except StopIteration:
      `x` = None
- `=f: function` = functools.partial(weighted, `int``?;, offset=2`)
"""

DEFINITIONS = """
- import itertools
- def countdown(n):
      while n > 0:
          yield n
          n -= 1
- def countdown(n):
      if n > 0:
          yield `int`
          yield from countdown(n - 1)
- def alternate(items):
      wanted = True
      for item in items:
          if wanted:
              yield item
          wanted = not wanted
- def twice(items):
      yield from items
      yield from items
"""
