"""Numbers. A `number` is of several types, `small` is from 0 to 4, and `big` is near a limit."""

TYPES = "int float float bool number number big scalar[int64] scalar[float32] scalar[uint8]"

LITERALS = {
    "int": ["0", "1", "1", "2", "3", "5", "7", "10", "-1", "-2", "-5", "100", "255"],
    "big": [
        *["2**31", "2**32 - 1", "2**53", "2**53 + 1", "2**61 - 1", "2**62", "2**63 - 1", "2**63"],
        *[
            "-(2**63)",
            "2**64 - 1",
            "2**64",
            "10**18",
            "0x0101010101010101",
            "-(2**53) - 1",
            "2**100",
        ],
    ],
    "float": ["0.0", "0.5", "1.0", "-1.5", "2.5", "0.1", "0.3", "3.0", "-0.25", "2.675", "1e-3"],
    "edge": [
        *["-0.0", "1e16", "1e308", "-1e308", "5e-324", "2.0**53", "2.0**63", "0.49999999999999994"],
        *["math.inf", "-math.inf", "math.nan", "float('inf')", "1e22", "1e-7"],
    ],
}

LEAVES = """
int
    `@int`
    `@int`
    n `?+;-;*` `@int`
    n % `?2;3;5`
small
    n % `?2;3;4;5`
    `?0;1;2;3;4`
big
    (`@big`) `?+;-;^` n
    `@big`
bool
    n `@compare` `?0;1;2`
    n % `?2;3` == 0
    `?True;False`
float
    `@float`
    n `?*;+` `@float`
    n / `?2;3;10`
    `@edge` if n == `?1;2;3` else n * `@float`
number
    (`bool`, `int`, `float`)[n % 3]
    `int` if n % 2 else `float`
    `bool` if n > 1 else `int`
    `big` if n % 2 else `float`
    `scalar[D]` if n % 2 else `int`
"""

EXPRESSIONS = """
int big
    `int` `?+;-;*;&;|;^` `int`
    `int` `?//;%` (`int` or 3)
    `int` `?<<;>>;**` `small`
    `?-;+;~;abs`(`int`)
    `bool` `?+;-;*;<<` `bool`
    `?-;+;~;abs;int;round`(`bool`)
    `?int;round;math.floor;math.ceil;math.trunc`(`N`)
    round(`int`, `?0;1;-1;-2`)
    `?min;max`(`int`, `int``?;, 0;, key=abs`)
    `big`.`?bit_length;bit_count`()
    `big` `?%;&` `?7;255;1000003`
    pow(`int`, `small``?;, 7;, -5`)
    math.`?gcd;lcm`(`int`, `int`)
    math.`?isqrt;factorial`(`small`)
    math.`?comb;perm`(`small` + 2, `small`)
    math.prod(`list[int]`)
    operator.`?add;sub;mul;xor;and_`(`int`, `int`)
    hash(`?n;-1;(n, 1);n / 2;n > 0;2**61 + n`)
big
    `big` `?+;-;&;|;^` `big`
    `big` `?+;-;*;//;%;&` (`int` or 1)
    `big` `?<<;>>` `?1;8;33;63;64;n % 70`
    1 << n % `?64;65;100`
    `big` * `big` & `?0xFFFFFFFFFFFFFFFF;0xFFFFFFFF`
    `?-;~;abs`(`big`)
float
    `float` `?+;-;*` `float`
    `float` `?+;-;*;/;//;%` (`N` or 2)
    `int` / (`int` or 4)
    `big` / (`big` or 1)
    `float` ** `?2;3;0;-1`
    abs(`float`) ** `float`
    `?-;abs`(`float`)
    float(`N`)
    round(`float`, `?0;1;2;-1`)
    math.`?sqrt;log;log2;log10;log1p`(abs(`N`) + 1)
    math.`?exp;sin;cos;tan;tanh;atan;asin;degrees;fabs`(`float`)
    math.`?hypot;atan2;copysign;fmod;pow`(`N`, `float`)
    math.dist(`pair[N,int]`, `pair[float,int]`)
    `?sum;math.fsum`(`list[float]`)
number
    `N` `?+;-;*` `number`
    `number` `?+;-;*;/;//;%` (`N` or 1)
    `number` ** `?2;0;-1;n % 3 - 1`
    `?-;+;abs;round`(`number`)
    `?min;max`(`N`, `number`)
    `?min;max;sum`([`N`, `number`, `float`])
    sum(`list[N]``?;, 0.0;, start=1`)
bool
    `N` `@compare` `number`
    `big` `@compare` `float`
    `big` `@compare` float(`big`)
    `bool` `?&;|;^` `bool`
    math.`?isnan;isinf;isfinite`(`N`)
    math.isclose(`float`, `N``?;, abs_tol=0.5;, rel_tol=0.1`)
    operator.`?lt;le;ne;ge`(`N`, `number`)
    `float`.is_integer()
    `number` `?is;is not` `?True;False`
    isinstance(`number`, `?int;float;bool;np.integer;np.floating`)
any
    `N`
    `number`
    `float`
    `big`
    divmod(`N`, `number` or 2)
    `N` `?/;//;%;<<;>>;&` `int`
"""

STATEMENTS = """
- `=x: N` = `N`
- `=x: number` = `number`
- `=x: float` = `float`
- `=x: big` = `big`
- `a: number` `?+=;-=;*=` `N`
- `a: float` `?+=;*=;/=;//=;%=` `N` or 3
- `a: big` `?^=;|=;&=;+=;-=` `big`
- `a: int` `?//=;%=;<<=;>>=;**=` `small` + 1
- `=x: int`, `=y: int` = divmod(`int`, `int` or -3)
- `=y: number` = `?0;False;0.0`
  for `+x: N` in `list[N]`:
      `y` `?+=;-=;*=` `x`
- `=y: number` = `?-math.inf;0;-1`
  for `+x: N` in `list[N]`:
      `y` = max(`y`, `x`)
- `=y: int`, `+x: big` = 0, abs(`big`)
  while `x`:
      `y` += (`x` & -`x`).bit_length()
      `x` &= `x` - 1
"""

DEFINITIONS = """
- import math
- import operator
"""
