"""NumPy. A `vector` has three items and a `matrix` three rows of three; an `array` is any shape."""

TYPES = "int float bool scalar[int64] scalar[int8] scalar[float64] vector[int64] matrix[int8]"

DTYPE_NAMES = {
    "int64": ["int", "np.int64", "'int64'"],
    "int32": ["np.int32", "'int32'"],
    "float64": ["float", "np.float64"],
    "bool_": ["bool", "np.bool_"],
}

LITERALS = {
    "axis": ["axis=0", "axis=1", "axis=-1", "0", "1"],
    "axes": ["", "", "axis=0", "axis=-1", "axis=None", "axis=(0, 1)", "axis=0, keepdims=True"],
    "reduce": ["sum", "sum", "min", "max", "any", "all", "argmax", "argmin", "mean", "prod"],
    "place": [
        *["0", "-1", "n % 3", "1, 2", "n % 3, -1", ":, 1", "1, :", "1:, :2", "::-1", "::2, ::-1"],
        *[":, n % 3", "..., 0", "None", ":, None", "1:1", "[0, 2]", "[0, 0], [1, 1]", ":, [2, 0]"],
        *["(n % 3, 1)", "[True, False, n > 0]", "1, [0, n % 3]", ":n, n:", "np.int64(1), 0"],
    ],
}

LEAVES = """
scalar[D]
    np.array([`?0;1;3;100;127`, n % 5], `D`)[n % 2]
    np.array([n]).astype(`D`)[0]
scalar[int64]
    np.int64(`int`)
scalar[int8]
    np.int8(n `?;* 3;+ 80`)
scalar[uint8]
    np.uint8(`?n % 256;200;n % 3`)
scalar[uint64]
    np.uint64(`?n % 7;2**63;2**64 - 1`)
scalar[float32]
    np.float32(`float`)
scalar[float64]
    np.float64(`float`)
vector[D]
    np.array([n % 4, `?0;1;100`, `?2;0;n % 2`], `?;dtype=``D`)
    (np.arange(3) `?+;*;-` n).astype(`D`)
    np.`?zeros;ones`(3, dtype=`D`)
vector[float64]
    np.array([`float`, `float`, `int`])
matrix[D]
    np.array([[1, 0, n % 3], [0, 2, 2], [n % 2, 5, 0]], dtype=`D`)
    (np.arange(9).reshape(3, 3) * n % `?2;4;7;200`).astype(`D`)
    np.`?zeros;ones`((3, 3), `D`)
    np.eye(3, dtype=`D`)
array
    `vector[D]`
    `matrix[D]`
    `matrix[D]`
    np.arange(`?24;n, n + 24`).reshape(`?2, 3, 4;4, 6;2, -1, 2;2, 2, 2, 3`)
    np.zeros((`small`, 2)`?;, int`)
"""

EXPRESSIONS = """
scalar[D]
    `vector[D]`[`index`]
    `matrix[D]`[`index`, `index`]
    `matrix[D]`[`index`][`index`]
    `matrix[D]`.`?max();min();flat[4]`
    `scalar[D]` `?+;*` `scalar[D]`
    abs(`scalar[D]`)
scalar[I]
    `scalar[I]` `?+;-;*;//;%;&;|;^;<<;>>;**` `small`
    `?-;~`(`scalar[I]`)
vector[D]
    `matrix[D]`[`?0;n % 3;:, 1;-1, ::-1;[0, 1, 2], [2, 1, 0]`]
    `matrix[D]`.`?diagonal().copy();max(axis=0);min(1);ravel()[2:5];flatten()[::4]`
    `vector[D]``?[::-1];[:];.copy();[[2, 0, 0]]`
    `vector[D]` `?+;*` `vector[D]`
    np.`?sort;flip;abs;zeros_like;ones_like;copy;array;asarray`(`vector[D]`)
    np.roll(`vector[D]`, `int`)
    np.`?maximum;minimum`(`vector[D]`, `vector[D]`)
    np.where(`vector[bool_]`, `vector[D]`, `vector[D]`)
    np.full(3, `small`, `D`)
    `vector[E]`.astype(`D`)
vector[I]
    `vector[I]` `?+;-;*;//;%;&;|;^;<<;>>;**` `small`
    np.clip(`vector[I]`, 1, `small`)
matrix[D]
    `matrix[D]``?.T;.copy();[::-1];[:, ::-1];.transpose();.swapaxes(0, 1);[[1, 2, 0]]`
    `matrix[D]` `?+;*` `matrix[D]`
    `matrix[D]` `?+;*` `vector[D]``?;[:, None]`
    np.`?fliplr;flipud;flip;rot90;transpose;sort;zeros_like`(`matrix[D]`)
    np.rot90(`matrix[D]`, `int`)
    np.`?flip;sort`(`matrix[D]`, `@axis`)
    np.roll(`matrix[D]`, `int`, `@axis`)
    np.`?stack;array;vstack;column_stack`([`vector[D]`, `vector[D]`, `vector[D]`])
    np.diag(`vector[D]`)
    np.outer(`vector[D]`, `vector[D]`)  # seldom
    np.`?triu;tril`(`matrix[D]`)  # seldom
    `matrix[D]` @ `matrix[D]`  # seldom
    `matrix[E]`.astype(`D`)
vector[bool_]
    `vector[D]` `@compare` `N`
    `vector[bool_]` `?&;|;^` `vector[bool_]`
    `matrix[D]`.`?any;all`(`@axis`)
    np.isin(`vector[D]`, `list[int]`)
matrix[bool_]
    `matrix[D]` `@compare` `int`
    `matrix[D]` `@compare` `matrix[E]`
    ~`matrix[bool_]`
    np.logical_`?and;or;xor`(`matrix[D]`, `vector[E]`)
array
    `matrix[D]`
    `vector[D]`
    `matrix[D]`[`@place`]
    `array`[`?0;-1;1:;::-1;..., 0;None;..., ::2`]
    `matrix[D]`[`matrix[bool_]`]
    `matrix[D]`[`vector[bool_]``?;, 1;, :;, 1:`]
    `matrix[D]`[:, `vector[bool_]`]
    `matrix[D]` `?+;-;*;/;//;%` `vector[E]`
    `array` `?+;-;*;/;//;%;**` `N`
    `N` `?+;-;*;/` `array`
    `array`.`?ravel();flatten();T;reshape(-1);reshape(1, -1);squeeze();cumsum();cumsum(axis=0)`
    np.`?sign;abs;sqrt;exp;floor;square;unique;diff;argwhere;flatnonzero;round;negative`(`array`)
    np.`?multiply;divide;floor_divide;mod;power;equal;less;greater_equal`(`array`, `N`)
    np.`?bitwise_and;bitwise_xor;left_shift;right_shift;matmul`(`matrix[I]`, `vector[I]`)
    np.`?logical_not;positive;ascontiguousarray`(`array`)
    np.full_like(`array`, `N`)
    np.moveaxis(`array`, 0, -1)
    np.dstack([`matrix[D]`, `matrix[E]`])
    np.argsort(`array`, kind='stable')
    np.`?concatenate;hstack;vstack;stack`((`vector[D]`, `vector[E]`))
    np.`?concatenate;stack`([`matrix[D]`, `matrix[E]`], `@axis`)
    np.append(`vector[D]`, `N`)
    np.`?delete;take;repeat;tile;expand_dims`(`vector[D]`, `index`)
    np.pad(`matrix[D]`, `?1;(0, 1);((1, 0), (0, 2))``?;, constant_values=1`)
    np.where(`matrix[bool_]`, `N`, `matrix[D]`)
    np.`?diagonal;diag`(`matrix[D]`, `index`)
    np.array(`list[N]`)
    np.array(`list[pair[N,int]]`)
    np.full(`?2;(2, 1);n % 3`, `N`)
    np.arange(`?n % 5;1, n;n, 0, -2;0, 1, 0.25`)
    np.bincount(`vector[int64]` % 4`?;, minlength=5`)
int
    int(`scalar[D]`)
    `vector[int64]`[`index`]
    np.count_nonzero(`array`)
    `array`.`?size;ndim;shape[0];shape[-1]`
    len(`array`)
bool
    `scalar[D]` `@compare` `N`
    `matrix[bool_]`.`?any;all`()
    np.`?array_equal;allclose`(`array`, `array`)
    `N` in `array`
    `scalar[D]` in (1, 2)
    `array`.dtype == `D`
number
    `scalar[D]` `?+;-;*;/;//;%` `N`
    `N` `?+;-;*` `scalar[D]`
    `scalar[D]` `?+;-;*;/` `scalar[E]`
    `matrix[D]`.`?sum();mean();trace();item(4);argmax()`
    np.dot(`vector[D]`, `vector[E]`)
    `?sum;max;min`(`vector[D]`)
iterable[scalar[D]]
    `vector[D]`
    `matrix[D]`.flat
iterable[vector[D]]
    `matrix[D]`
any
    `array`
    `array`
    `array`
    `number`
    `array`.`@reduce`(`@axes`)
    `matrix[D]`.`@reduce`(`@axes`)
    np.`@reduce`(`matrix[D]`, `@axes`)
    np.count_nonzero(`matrix[D]`, `@axes`)
    `array`.`?tolist();shape;nonzero()`
    np.`?where;nonzero`(`matrix[bool_]`)
    list(zip(*np.where(`matrix[bool_]`)))
    [tuple(each) for each in np.argwhere(`matrix[D]`)]
    list(np.ndenumerate(`matrix[D]`))
    np.unique(`array`, return_counts=True)
    np.ravel_multi_index((n % 3, `index`), (3, 3))
    list(np.ndindex(`array`.shape))
    np.isscalar(`T`)
    `matrix[D]`.tobytes() == `matrix[E]`.tobytes()
    np.unravel_index(`matrix[D]`.argmax(), (3, 3))
"""

STATEMENTS = """
- `=x: matrix[D]` = `matrix[D]`
- `=x: vector[D]` = `vector[D]`
- `=x: scalar[D]` = `scalar[D]`
- `=x: any` = `array`
- `=x: any` = `a: matrix[D]`[`@place`]
  `a`[`@place`] = `small`
- `a: matrix[D]`[`index`, `index`] `?=;=;+=;-=;*=` `N`
- `a: matrix[D]`[`index`][`index`] = `int`
- `a: matrix[D]`[`@place`] `?=;+=;*=` `small`
- `a: matrix[D]`[`?0;:, 1;n % 3;:;::-1;[0, 2]`] `?=;=;+=` `vector[E]`
- `a: matrix[D]`[`matrix[bool_]`] `?=;+=` `small`
- `a: matrix[D]`[`vector[bool_]`, `index`] = `small`
- `a: matrix[D]`[`?:;...;::-1`] `?=;+=` `a``?.T;[::-1];[0];[:, 0]`
- `a: matrix[D]`[[0, 1]] = `a`[[1, 0]]
- `a: matrix[D]`[0], `a`[1] = `a`[1], `a`[0]
- `a: matrix[D]`[:2, :2] = np.rot90(`a`[:2, :2]`?;, -1;, n`)
- `a: matrix[D]`.flat[`int` % 9] = `small`
- `a: matrix[D]` `?+=;-=;*=;//=;/=;%=` `N`
- `a: matrix[I]` `?+=;-=;&=;|=;^=` `vector[I]`
- `a: matrix[D]`.`?fill(n % 3);sort();sort(axis=0)`
- np.fill_diagonal(`a: matrix[D]`, `small`)  # seldom
- `a: vector[D]`[`index`] `?=;+=` `N`
- `a: vector[D]`[1:] `?=;+=` `a`[:-1]
- `a: vector[D]` `?+=;*=` `vector[E]`
- `=x: vector[D]` = `a: matrix[D]`[`?1;:, 0;n % 3, ::-1`]
  `x``?[0] =;[:] =; +=; *=` `small`
- `=x: any` = `a: matrix[D]``?;.T;[::-1];[:, :2]`.`?ravel();flatten();reshape(-1);copy()`
  `x`[`index`] = 1
- `=x: matrix[D]` = `?np.asarray;np.array;copy.copy;copy.deepcopy;np.flip;np.rot90`(`a: matrix[D]`)
  `x`[0, `index`] = `small`
- `=x: scalar[D]`, `=y: scalar[D]`, _ = `vector[D]`
- for `+x: vector[D]` in `a: matrix[D]``?;.T`:
      `x`[`index`] = `small`
- for `+i: int`, `+j: int` in np.argwhere(`matrix[bool_]`):
      `a: matrix[D]`[`i`, `j`] = `int with i j`
- `a: scalar[D]` `?+=;*=` `small`
"""

DEFINITIONS = """
- import numpy as np
"""
