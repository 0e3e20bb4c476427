"""NumPy's arrays: their indices, operators, functions and methods."""

import enum

import numpy as np


class Colour(enum.IntEnum):
    RED = 1
    BLUE = 5


def grid(n):
    return np.arange(12).reshape(3, 4) * (n + 8) % 7 - 2


def row(n):
    return np.arange(5) * (n + 8) % 7


def shares(view, base):
    """Whether a change to the first is seen in the second."""
    before = base.copy()
    view += 1
    return not np.array_equal(base, before)


def case_making(n):
    a = grid(n)
    np.empty((2, 1), "int8").fill(n)
    np.empty_like(a)[...] = n
    filled = np.zeros([2, abs(n)], bool), np.ones(2, dtype="int8"), np.full((1, 2), [n, 0.5])
    alike = np.zeros_like(a, float), np.ones_like(a.T), np.full_like(a, 2.5)
    steps = np.arange(n), np.arange(n, 3, 2, np.int8), np.arange(2, n, step=-3)
    return filled, alike, steps, np.eye(2, 3, k=n, dtype=int), np.identity(2), np.diag(row(n), -1)


def case_dtype_follows_the_items(n):
    mixed = [0.5 if each == n else each for each in range(3)]
    return (
        np.array(mixed),
        np.array(list(range(n))),
        np.array([(each, n) for each in range(n)]),
        np.array([True, n > 0]),
        np.array([np.int8(n), np.uint8(1)]),
        np.array(["?" if n > 9 else n, 9]),
        np.full(2, mixed[n % 3]),
        np.array(n),
    )


def case_ranges_and_members(n):
    colour, small = Colour.RED if n > 0 else Colour.BLUE, np.zeros(6, np.int8)
    small[colour] = colour
    rows = np.array([range(n, n + 2) for _ in range(2)])
    ranges = np.array(range(n)), np.array(range(3)), small[range(n % 3)], row(n) + range(5), rows
    return ranges, small + colour, small[0] + colour, np.array([colour, 2]), np.full(2, colour)


def case_ragged_rows(n):
    return np.array([[0] * (2 + (each == n)) for each in range(2)])


def case_integer_out_of_range(n):
    a = np.zeros(2, np.int8)
    a[0] = 30 * n
    return a + 40 * n


def case_views_and_copies(n):
    a = grid(n)
    same = np.asarray(a, dtype=int), a.astype(int, copy=False), np.ascontiguousarray(a)
    other = np.array(a), np.copy(a), a.copy(), a.astype(int), np.ascontiguousarray(a.T)
    return [shares(each, a) for each in (*same, *other)], shares(a.flatten(), a)


def case_reshape_is_a_view_where_numpy_has_one(n):
    a = np.arange(24).reshape(4, 6)
    part = a[:: 1 + n % 2, : 6 - 2 * (n > 2) : 1 + (n < -2)]
    flat = shares(part.reshape(-1), a), shares(np.ravel(part), a)
    return flat, shares(np.reshape(part, (2, -1, 1)), a), a


def case_results_keep_the_order_of_memory(n):
    a = grid(n).T if n % 2 else grid(n)
    results = a + 1, np.copy(a), a.copy(), a[:, [0, 1]], np.concatenate((a, a)), np.pad(a, 1)
    return [shares(each.ravel(), each) for each in results]


def case_attributes(n):
    a = grid(n).astype("int8")
    types = a.dtype == int, a.dtype == np.int8, a.dtype is np.int8, a.dtype != np.dtype("int8")
    sizes = a.shape, a.ndim, a.size, len(a), np.shape([[n]]), np.ndim(n), np.size(a)
    return types, sizes, np.issubdtype(a.dtype, np.integer), np.isscalar(n), np.isscalar(a)


def case_slices(n):
    a = grid(n)
    return a[n:], a[:n, ::-2], a[..., n::-1], a[None, 1], a[1, 2, ...], a[-1, :: n or 1], a[n % 3]


def case_index_out_of_range(n):
    return grid(n)[n, 0], grid(n)[[0, n + 1]]


def case_arrays_as_indices(n):
    a, cube = grid(n), np.arange(24).reshape(2, 3, 4)
    masks = a[a > n], a[a[:, 0] > n, 1], a[:, a[0] > n], a[(a > n).all(axis=1)]
    lists = a[[0, 2], [n % 4, -1]], a[[[0], [1]], (1, 2)], a[list(range(min(n, 2)))]
    return masks, lists, a[tuple(row(n)[:2] % 3)], cube[0, :, [1, n % 4]], a[np.nonzero(a)]


def case_assigning(n):
    a, v = grid(n), row(n) % 5
    a[(a > n).all(axis=1)] = 0
    a[a[:, 0] > 0, 1] = 9.7
    a[1:] = a[:-1]
    a[[0, 0], [1, 1]] += [1, n]
    a[0, ::2] = (n, True)
    v[v] = 0
    return a, v


def case_assigning_from_the_same_memory(n):
    a, b = np.arange(9), np.arange(9).reshape(3, 3)
    a[:: 1 + n % 3][:3] = a[abs(n) :][:3]
    b[:, n % 3] = b[0]
    b[1] = b[1, ::-1]
    return a, b


def case_shapes_must_match(n):
    a = grid(n)
    a[:, : n % 4] = row(n)[:2]
    return a[:n] + a


def case_diagonal_is_read_only(n):
    a = grid(n)
    (a.diagonal(n) if n % 2 else a[0])[:] = 0
    return np.diagonal(a, n), np.diag(a), a.trace(n), np.trace(a)


def case_flat(n):
    a = grid(n).T
    a.flat[n] = 99
    flat = a.flat
    return a, a.flat[-n], len(flat), list(flat), list(flat)


def case_bytes_as_keys(n):
    a = grid(n).astype(np.int8)
    seen = {grid(1).astype(np.int8).tobytes(): 1}
    zeros = np.zeros(1).tobytes() == (np.zeros(1) * n).tobytes()
    return a.tobytes() in seen, a.tobytes() == a.ravel().tobytes(), zeros, len(a.T.tobytes())


def case_operators(n):
    a, small = grid(n), grid(n).astype(np.int8)
    whole = small * 100, a // n, a % row(n)[:4], a**2, a ** abs(n), 1 << abs(a), -a, +a, ~a
    tests = (a > 0) ^ (a < n), small == 300, a == None, a[0, 0] == (-2, n), a != [n]  # noqa: E711
    return whole, tests, a / n, small.astype(np.float32) * 0.1 > 0.1, (a > 0) + (a > n)


def case_in_place(n):
    a, b, items = grid(n).astype(np.int8), grid(n) * 0.5, [1, 2, 3, 4, 5]
    a += grid(n) * 100
    b /= b[0] + 9
    items += row(n)
    return a, b, items


def case_ufuncs_of_two(n):
    a = row(n) - 2
    sums = np.add(a, n), np.subtract(n, 1), np.multiply(a, 0.5), np.divide(a, 2), np.power(a, 2)
    parts = np.floor_divide(a, 2), np.mod(a, 3), np.left_shift(a, 1), np.right_shift(a, 1)
    bits = np.bitwise_and(a, n), np.bitwise_or(a, n), np.bitwise_xor(a, n)
    order = np.less(a, n), np.less_equal(a, n), np.greater(a, n), np.greater_equal(a, n)
    truths = np.logical_and(a, n), np.logical_or(a, n), np.logical_xor(a, n)
    return sums, parts, bits, order, truths, np.equal(a, n), np.not_equal(n, 1)


def case_ufuncs_of_one(n):
    a, x = row(n) - 2, row(n) / 3 - 1
    signs = np.abs(a), np.abs(n), abs(x), np.sign(x), np.sign(n), np.negative(a), np.positive(a)
    rounded = np.floor(x), np.ceil(x), np.sqrt(x), np.square(a), np.isnan(np.sqrt(x))
    curves = np.exp(x), np.log(x), np.log2(n), np.log10(a), np.sin(x), np.cos(x), np.tanh(x), x**x
    return signs, rounded, curves, np.invert(a), np.logical_not(a)


def case_nan_and_negative_zero(n):
    x = (row(n) - 2) * -1.0
    x[n % 5] = np.nan if n > 0 else 0.0
    extremes = x.max(), x.min(), x.argmax(), np.argmin(x), np.maximum(0, x), np.minimum(x, 0)
    return extremes, np.clip(x, 0, 1), x.clip(max=0), np.sort(x), np.unique(x), (x * 0).max()


def case_reductions(n):
    a = grid(n)
    small = a.astype(np.uint8)
    totals = small.sum(), (a > 0).sum(0), np.sum(a, dtype=np.int8), a.prod(-2), np.cumsum(small)
    tests = a.any(1), np.all(a, axis=0, keepdims=True), np.count_nonzero(a), a[0, 0].any()
    extremes = np.amax(a, n % 2), a.min(axis=(0, -1)), a.argmax(0), a.argmin(axis=1, keepdims=True)
    return totals, tests, extremes, a.mean(axis=0), a.cumsum(n % 2), np.count_nonzero(a, axis=1)


def case_reductions_of_nothing(n):
    a = grid(n)[: max(n, 0)]
    return a.sum(0), a.all(), a.max(axis=1), a.mean(), a.max() if n % 2 else 0


def case_axis_out_of_range(n):
    return grid(n).sum(axis=n)


def case_float_sums(n):
    x = np.arange(300 + 10 * n).reshape(10, -1) / 7
    whole = x.sum(), x[0].sum(), x[:, 1].mean(), x.astype(np.float32).sum(), x[0, :5].prod()
    return whole, x.T.sum(), x.sum(axis=0), x.mean(axis=1), np.floor(x).T.sum(axis=1)


def case_products(n):
    a, x = grid(n), grid(n) / 7
    small = np.full(3, 10 + n, np.int8)
    whole = a @ a.T, small @ small, (a[0] > 1) @ (a[1] > 0), np.dot([1, n, 2], a), a.dot(np.ones(4))
    return whole, np.matmul(x, x.T), x[0] @ x[1]


def case_truth_and_items(n):
    a = grid(n)
    found = n in a, [n, 0, 0, 0] in a, np.array_equal(a, grid(1)), np.array_equal(a[0], [n])
    return found, a.tolist(), a[:1, :1].item(), np.isin(a, [n, 1]), bool(a[0, : 1 + (n == 1)])


def case_turning(n):
    a, cube = grid(n), np.arange(24).reshape(2, 3, 4)
    flips = np.flip(a), np.flip(a, -2), np.flip(cube, (0, 2)), np.flipud(a), np.fliplr(a)
    turns = np.rot90(a, n), np.rot90(cube, n, axes=(2, 1)), np.transpose(a), cube.transpose(2, 0, 1)
    axes = cube.swapaxes(0, n % 3), np.moveaxis(cube, 0, -1), np.expand_dims(a, n % 3)
    return flips, turns, axes, np.squeeze(a[None]) if n else a[:1].squeeze(axis=0)


def case_joining(n):
    a, v = grid(n), row(n)
    rows = [each for each in a if each[1] >= -2 + (n > 3)]
    flat = np.hstack((v, 0.5)), np.append(v, n), np.concatenate([a, v], axis=None)
    along = np.concatenate((a, a > 0), n % 2), np.stack(rows, -1), np.stack([a, a], 1)
    return flat, along, np.vstack((a, v[:4])), np.dstack((a, a)), np.column_stack((v, v))


def case_moving_elements(n):
    a = grid(n)
    rolled = np.roll(a, n), np.roll(a, n, axis=-2), np.roll(a, (1, n), (0, 1))
    fewer = np.delete(a, n), np.delete(a, n % 3, axis=0), np.delete(a, [0, n]), np.diff(a, axis=0)
    widths = (0, 1), (abs(n), 0)
    padded = np.pad(a, 1, constant_values=(2, 2)), np.pad(a, widths, "constant", constant_values=n)
    return rolled, fewer, padded, np.repeat(a, abs(n), 1), a.repeat(2), np.tile(a, (2, n % 3))


def case_finding(n):
    a = grid(n)
    rows, columns = np.where(a > n)
    places = np.argwhere(a > n), np.flatnonzero(a.T), a[0].nonzero(), np.unravel_index(7, a.shape)
    each = (
        list(np.ndindex(2, n % 3)),
        list(np.ndenumerate(a[:1])),
        np.ravel_multi_index((1, 2), (3, 4)),
    )
    chosen = np.where(a > 0, a, 0.5), np.where(n > 0, 1, -1)
    return rows, columns, list(zip(*np.where(a == 0), strict=True)), places, each, chosen


def case_sorting(n):
    a, long = grid(n), np.arange(40) * n % 7
    a[1].sort()
    orders = np.argsort(long), long.argsort(kind="stable"), np.argsort(a, axis=0, stable=True)
    counts = np.unique(a, return_counts=True), np.bincount(long, minlength=8)
    return np.sort(a, axis=0), np.sort(a, axis=None), orders, counts, a


def refused_argument_that_is_not_compiled(n):
    r"np.sum\(\) is compiled only as \(a, axis, dtype, keepdims=\)"
    return np.sum(grid(n), where=grid(n) > 0)


def refused_place_for_the_result(n):
    r"np.add\(\) is compiled only as \(x1, x2\)"
    return np.add(row(n), 1, row(n))


def refused_float_added_in_place(n):
    r"cannot put float64 into an array of int64 in place: write a = a \+ b"
    a = row(n)
    a += 0.5


def refused_truth_as_an_index(n):
    r"as a mask, not as 1 or 0: put int\(\) around it"
    return row(n)[n > 0]


def refused_array_of_text(n):
    "made of numbers.*use a list"
    return np.array([str(n)])


def refused_slice_of_flat(n):
    r"use ravel\(\)"
    return grid(n).flat[1:]


def refused_half_precision(n):
    r"float16 here: use astype\(float\)"
    return np.sqrt(row(n).astype(np.int8))
