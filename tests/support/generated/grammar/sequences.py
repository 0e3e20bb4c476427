"""Lists, tuples, deques and heaps. A `tuple` has any length, and an `index` is mostly valid."""

TYPES = (
    "int int float number str bool optional[int] pair[int,int] pair[int,str] list[int] tuple[int]"
)

LITERALS = {
    "slice": [
        *[":", "1:", ":-1", "::-1", "::2", "1:3", "n % 3:", ":n", "n:", "-2:", "2:0:-1", "n::-2"],
        *["3:1", "1:1", "-9:9", "None:2"],
    ],
    "key": ["", "", ", reverse=True", ", reverse=n > 0"],
}

LEAVES = """
index
    `?0;0;1;-1;-2`
    n % 2
    n % 3 - 1
list[T]
    [`T`, `T`]
    [`T`, `T`, `T`]
    [`T with i` for `+i: int` in range(`?2;3;4;2 + n % 3;n % 4`)]
list[int]
    [3, n, 1, n % 3, 3]
    list(range(`?4;n % 5;n % 3, 5;5, 0, -2`))
tuple[T]
    `T`, `T`
    `T`, `T`, `T`
    tuple(`list[T]`)
pair[T,U]
    `T`, `U`
deque[T]
    deque(`list[T]``?;;, 3;, maxlen=2;, maxlen=n % 4;, maxlen=None`)
"""

EXPRESSIONS = """
T
    `list[T]`[`index`]
    `tuple[T]`[`index`]
    `deque[T]`[`index`]
    `pair[T,U]`[`?0;-2`]
    `pair[U,T]`[`?1;-1`]
    `list[T]`.pop(`?;;0;-2`)
    `?min;max`(`list[T]`, key=lambda `+x: T`: `O with x`)
O
    `?min;max`(`iterable[O]`)
    `?min;max`(`list[O]`, default=`O`)
list[T]
    `list[T]` + `list[T]`
    `list[T]` * `index`
    `small` * [`T`]
    `list[T]`[`@slice`]
    `list[T]`.copy()
    list(`iterable[T]`)
    [*`iterable[T]`, `T`]
    [`T with x` for `+x: U` in `iterable[U]`]
    [`x` for `+x: T` in `iterable[T]` if `bool with x`]
    [`T with x i` for `+i: int` in range(2) for `+x: T` in `list[T] with i`]
    sorted(`iterable[T]`, key=lambda `+x: T`: `O with x``@key`)
    sum(`list[list[T]]`, [])
list[O]
    sorted(`iterable[O]``@key`)
    heapq.`?nsmallest;nlargest`(`small`, `list[O]`)
list[list[T]]
    [list(row) for row in zip(*`list[list[T]]``?;[::-1]`)]
tuple[T]
    `tuple[T]` + `tuple[T]`
    `tuple[T]` * `index`
    `tuple[T]`[`@slice`]
    tuple(`iterable[T]`)
    *`iterable[T]`, `T`
    `tuple[T]`[:1] + (`T`,)
deque[T]
    deque(`iterable[T]``?;, 2`)
    `deque[T]`.copy()
int
    len(`list[T]`)
    len(`tuple[T]`)
    len(`deque[T]`)
    `list[T]`.count(`T`)
    `tuple[T]`.count(`T`)
    (`list[T]` + [`a: T`]).index(`a``?;;, 1;, -2`)
    sum(`iterable[int]`)
    bisect.`?bisect_left;bisect_right`(sorted(`list[O]`), `O`)
bool
    `T` `?in;not in` `list[T]`
    `T` in `tuple[T]`
    `T` in `deque[T]`
    `list[T]` `?==;!=` `list[T]`
    `list[T]` == `tuple[T]`
    `list[O]` `@compare` `list[O]`
    `tuple[O]` `@compare` `tuple[O]`
any
    `list[T]`
    `tuple[T]`
    `deque[T]`
    `deque[T]`.maxlen
    `pair[T,U]`[`index`]
    `pair[T,U]`[`@slice`]
    `pair[T,U]` + `tuple[T]`
    `list[T]`[`int`]
"""

STATEMENTS = """
- `=x: list[T]` = `list[T]`
- `=x: tuple[T]` = `tuple[T]`
- `=x: list[T]` = []
  if `bool`:
      `x`.append(`T`)
- `a: list[T]`.append(`T`)
- `a: list[T]`.extend(`iterable[T]`)
- `a: list[T]`.insert(`int`, `T`)
- `a: list[T]`.`?reverse;clear;pop`()
- `=x: T` = `a: list[T]`.pop(`index`)
- `a: list[O]`.sort(`?;reverse=True`)
- `a: list[T]`.sort(key=lambda `+x: T`: `O with x``@key`)
- `a: list[T]`[`index`] = `T`
- `a: list[N]`[`index`] `?+=;-=;*=` `N`
- `a: list[T]`[`@slice`] = `iterable[T]`
- `a: list[T]`[`?:;1:;:1;1:1`] = `a`
- `a: list[T]`[`index`], `a`[`index`] = `a`[-1], `a`[0]
- del `a: list[T]`[`index`]
- del `a: list[T]`[`@slice`]
- `a: list[T]` += `iterable[T]`
- `a: list[T]` *= `index`
- `a: tuple[T]` += (`T`,)
- if `b: T` in `a: list[T]`:
      `a`.remove(`b`)
- for `+x: T` in `a: list[T]`:
      if `bool with x`:
          `a`.remove(`x`)
- for `+i: int`, `+x: T` in enumerate(`a: list[T]`):
      if len(`a`) < 6:
          `a`.`?append(;insert(0, ``T with x i`)
- for `+x: T` in `?reversed;iter`(`a: list[T]`):
      `a`.`?pop();pop(0);clear();reverse()`
      `block with x`
- `=x: deque[T]` = `deque[T]`
- `a: deque[T]`.`?append;appendleft`(`T`)
- `a: deque[T]`.`?extend;extendleft`(`iterable[T]`)
- `a: deque[T]`.`?rotate();rotate(n);rotate(-1);reverse();clear()`
- `=x: T` = `a: deque[T]`.`?pop;popleft`()
- `a: deque[T]`[`index`] = `T`
- `a: deque[T]`.insert(`index`, `T`)
- `a: deque[T]` += `list[T]`
- `a: deque[T]`.remove(`a`[-1])
- for `+x: T` in `a: deque[T]`:
      if n == 1:
          `a`.`?pop();rotate();reverse()`
- heapq.heapify(`a: list[O]`)
- heapq.`?heappush;heappushpop;heapreplace`(`a: list[O]`, `O`)
- `=x: O` = heapq.heappop(`a: list[O]`)
- `=h: list[pair[int,O]]` = []
  for `+x: O` in `iterable[O]`:
      heapq.heappush(`h`, (`int with x`, `x`))
  `=y: any` = [heapq.heappop(`h`) for _ in range(len(`h`) // 2)]
- bisect.insort(`a: list[O]`, `O`)
"""

DEFINITIONS = """
- import bisect
- import heapq
- from collections import deque
"""
