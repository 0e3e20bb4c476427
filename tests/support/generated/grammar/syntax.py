"""Control flow, functions, and values of several types. Every program draws on these.

A `function` takes and gives an integer. A `risky` expression gives an integer or raises an error.
"""

TYPES = "int bool float str optional[int] mixed pair[int,str] list[int] tuple[int]"

LITERALS = {
    "error": [
        *["IndexError", "KeyError", "ValueError", "ZeroDivisionError", "LookupError", "TypeError"],
        *["ArithmeticError", "Exception", "Exception", "(IndexError, ValueError)", "IllegalMove"],
    ],
    "compare": ["==", "!=", "<", "<=", ">", ">="],
}

LEAVES = """
optional[T]
    None if n % `?2;3` else `T`
    `T` if n > 0 else None
mixed
    [None, n, "a", 2.5, True, (n, 1)][n % 6]
    `int` if n % 2 else `str`
    (0, False, 0.0, "", None, 1, True, 1.0)[n % 8]
function
    lambda `+x: int`: `int with x`
    `?abs;double;fibonacci`
any
    `T`
risky
    `list[int]`[`int`]
    `dict[int,int]`[`int`]
    `int` `?//;%` `int`
    `list[int]`.index(`int`)
    `?min;max`(range(`int` % 3))
    int(`str`)
    `optional[int]` + 1
    checked(`int`)
    next(iter(range(`int`)))
    [1, 2][:`small`].pop()
"""

EXPRESSIONS = """
T
    `T` if `bool` else `T`
    `T` `?or;and` `T`
    (lambda `+x: U`: `T with x`)(`U`)
    identity(`T`)
    either(`T`, `?second=;``T``?;, first_wins=False;, first_wins=n > 1`)
    `optional[T]` or `T`
optional[T]
    `T`
    first_of(`list[T]`)
int
    `function`(`int`)
    `?double;fibonacci;collatz;guarded`(`int`)
    weighted(`int``?;, 2;, scale=n;, 1, 2, 3;, offset=-1;, *(n, 2);, offset=n, scale=0`)
    weighted(*`tuple[int]`, 1)
    is_even(`small`) + 1
    TABLE[`int` % 5]
    LIMIT - `int`
bool
    not `T`
    bool(`T`)
    `T` `?==;!=` `T`
    `K` `?==;!=` `mixed`
    `O` `@compare` `O`
    `int` `@compare` `int`
    `int` `@compare` `int` `@compare` `int`
    `optional[T]` `?is;is not;==` None
    `mixed` `?is;is not` `?None;True;False`
    isinstance(`T`, `?int;float;bool;str;tuple;list;(int, float);int | None`)
    isinstance(`mixed`, `?int;float;bool;str;tuple;(int, str)`)
    type(`mixed`) `?is;==;is not` `?int;bool;float;str`
any
    `int`
    `bool`
    `T`
    `T` `?or;and` `U`
    `T` if `bool` else `U`
    [`T`, `U`]
"""

STATEMENTS = """
- `=x: T` = `T`
- `a: T` = `T`
- `=x: any` = `any`
- `=x: T` = `=y: T` = `T`
- `=x: int`: int = `int`
- `a: int` `?+=;-=;*=;|=;^=;&=` `int`
- `a: T`, `=y: T` = `T`, `a`
- `=x: T`, `=y: U` = `pair[T,U]`
- (`=x: T`, `=y: U`), `=z: int` = `pair[T,U]`, `int`
- `=x: T`, *`=y: list[T]` = `list[T]`
- *`=y: list[T]`, `=x: T` = `iterable[T]`
- `=x: T`, *`=y: list[T]`, `=z: T` = `tuple[T]` + (`T`,)
- `=x: T`, `=y: T` = `list[T]`[:2]
- `=f: function` = `function`
- assert `bool` or n`?;, "a message"`
- if `bool`:
      `block`
- if `T`:
      `block`
  else:
      `block`
- if `bool`:
      `=x: any` = `T`
  elif `bool`:
      `x` = `U`
  else:
      `x` = None
- if n == `?0;1;3`:
      return `any`
- if n == `?0;1;3`:
      raise `?ValueError;IllegalMove;KeyError;NotImplementedError``?;();("no");(f"no {n}")`
- if (`=x: int` := `int`) > `int`:
      `block with x`
- if (`+x: T` := `optional[T]`) is not None:
      `block with x`
- `=y: list[int]` = [`=z: int` := `int with x` for `+x: int` in range(1 + `small`)]
- if n != `?0;2`:
      `+x: T` = `T`
  `=y: T` = `x`
- `+x: T` = `T`
  `=y: T` = `x`
  if n == `?0;2;100`:
      del `x`
  `y` = `x`
- for `+x: int` in range(`small`):
      `block with x`
- for `+x: T` in `iterable[T]`:
      `block with x`
- for `+x: T` in `iterable[T]`:
      if `bool with x`:
          `?break;continue`
      `block with x`
  else:
      `block`
- `=x: int` = -1
  for `x` in range(`?0;-1;n % 3;5`, `small`, `?1;2;-1;-2`):
      if `bool with x`:
          break
- `=y: int` = 0
  for `+i: int` in range(3):
      for `+j: int` in range(`i`, 4):
          if `bool with i j`:
              `?break;continue`
          `y` += `int with i j`
      else:
          continue
      `?break;pass`
- `=i: int` = 0
  while `i` < `small`:
      `i` += 1
      if `bool with i`:
          `?break;continue`
      `block`
  else:
      `i` = -`i`
- `=i: int` = `small`
  while True:
      `block`
      if (`i` := `i` - 1) < 0:
          break
- try:
      `=x: any` = `risky`
  except `@error`:
      `x` = `T`
- try:
      `=x: any` = `any`
  except Exception:
      `x` = None
- `=y: list[int]` = []
  try:
      `y`.append(1)
      `block`
      `y`.append(`risky`)
  except `@error`:
      `y`.append(2)
  except `@error``?; as error`:
      `y`.append(3)
  else:
      `y`.append(4)
  finally:
      `y`.append(5)
- `=y: int` = 0
  for `+i: int` in range(3):
      try:
          `y` += `risky with i`
          if `bool with i`:
              `?break;continue`
      except `@error`:
          `?break;continue;pass;raise`
      finally:
          `y` = 2 * `y` + 1
- try:
      try:
          `=x: int` = `risky`
      except `@error` as error:
          raise `?IllegalMove("no") from error;ValueError from None;error;KeyError(n)`
  except `@error`:
      `x` = -1
- match `int`:
      case 0 | 1:
          `=y: any` = `T`
      case `+x: int` if `bool with x`:
          `y` = `x`
      case _:
          `y` = None
- `=y: any` = None
  match `?list;tuple`(`list[T]`):
      case []:
          `y` = 0
      case [`+x: T`]:
          `y` = `x`
      case [`x`, `?*_;_;_, _;*_, _`]:
          `y` = `U with x`
- match `mixed`:
      case `?None;True;False;0;1;1.0;"a"`:
          `=y: any` = 1
      case `?int;bool;float;str`(`+x: any`) | (`x`, 1):
          `y` = `x`
      case `?int();str();tuple();float() | bool()` as `x`:
          `y` = [`x`]
      case _:
          `y` = 4
- def `=f: function`(`+x: int`):
      `block with x`
      return `int with x`
- def `=f: function`(`+x: int`, `+y: T`=`T`, *, `+z: int`=`int`):
      if `bool with x y`:
          return `z`
      return `int with x y z`
- `=y: int` = `int`
  def `=f: function`(`+x: int`):
      nonlocal `y`
      `y` += `int with x`
      return `y`
  `=z: any` = `y` + `f`(1), `y`, `f`(`y`)
- def `+f: function`(`+x: int`, `+y: T`):
      return `y` if `x` <= 0 else `f`(`x` - 1, `T with x y`)
  `=z: T` = `f`(`small`, `T`)
- `+g: any` = [lambda `?;k=k`: k * `int` for k in range(3)]
  `=y: list[int]` = [each() for each in `g`]
- `=f: function` = counter_from(`int`)
  `=y: any` = `f`(1), `f`(n)
- `=y: list[int]` = []
  `=z: any` = noted(`y`, 1) `?+;<;and;or;,` noted(`y`, n) `?*;<;and;or;,` noted(`y`, 3)
- `=y: list[int]` = [0, 0]
  `y`[noted(`y`, n % 2)] `?=;+=` noted(`y`, 5)
"""

DEFINITIONS = """
- LIMIT = `?7;-3;2**40`
- TABLE = `?[3, 1, 4, 1, 5];(2, 7, 1, 8, 2);{0: 1, 1: 0, 2: 5, 3: 5, 4: -1};range(10, 20, 2)`
- class IllegalMove(`?Exception;ValueError;LookupError`):
      pass
- def identity(value):
      return value
- def either(first, /, second, *, first_wins=True):
      return first if first_wins else second
- def first_of(items):
      for item in items:
          return item
- def double(n):
      return 2 * n
- def double(n):
      `block`
      return `int`
- def noted(log, n):
      log.append(n)
      return n
- def checked(n):
      if `bool`:
          raise IllegalMove(f"{n} is not allowed")
      return n
- def guarded(n):
      try:
          return `risky`
      except `@error`:
          return -1
      finally:
          if n == 2:
              `?return 7;n = 9`
- def weighted(n, scale=3, *rest, offset=0):
      return n * scale + len(rest) + offset
- `?;@functools.cache;@functools.lru_cache(maxsize=None);@functools.lru_cache`
  def fibonacci(n):
      return n if n < 2 or n > 9 else fibonacci(n - 1) + fibonacci(n - 2)
- def collatz(n, steps=0):
      if n <= 1 or steps > 9:
          return steps
      return collatz(3 * n + 1 if n % 2 else n // 2, steps=steps + 1)
- def is_even(n):
      return True if n == 0 else is_odd(n - 1)
- def is_odd(n):
      return n != 0 and is_even(n - 1)
- def counter_from(total):
      def add(step):
          nonlocal total
          total += step
          return total
      return add
- import functools
"""
