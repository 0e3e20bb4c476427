"""Ranges, generators, closures and `itertools`."""

import functools
import itertools
import operator


def case_ranges(n):
    numbers = range(n, 9, 2)
    parts = numbers.start, numbers.stop, numbers.step, len(numbers), numbers.count(3)
    tests = 3 in numbers, 3.0 in numbers, numbers == range(1, 8, 2), isinstance(numbers, range)
    return numbers, parts, tests, numbers[-1], list(reversed(numbers)), numbers[1:], numbers[::-2]


def case_zip(n):
    items = list(range(abs(n)))
    pairs = list(zip(items, "abc", itertools.count(n), {1: 2, 3: 4}.values(), strict=False))
    for place, a, b in zip(range(len(items) - 1), items, items, strict=False):
        items[place + 1] += a + b
    return pairs, items, list(zip(*[items, items[1:]], strict=False)), list(enumerate(items, n))


def case_strict_zip(n):
    return list(zip([1, 2], (k for k in range(n)), strict=True))


def case_reducing(n):
    items = [n, 0, 3]
    total = functools.reduce(operator.add, map(abs, filter(None, items)))
    grown = functools.reduce(lambda a, b: [*a, b], items, [])
    products = list(map(operator.mul, items, items))
    return total, grown, products, any(items), all(items), next(iter(items)), bool(filter(None, []))


def case_operators_as_functions(n):
    arithmetic = operator.sub(n, 1), operator.and_(n, 3), operator.or_(n, 1), operator.xor(n, 2)
    order = operator.lt(n, 0), operator.le(n, 0), operator.gt(n, 0), operator.ge(n, 0)
    return arithmetic, order, operator.eq(n, 0), operator.ne(n, 0)


def case_next_of_nothing(n):
    return next((k for k in range(n) if k > 2), None), next(k for k in range(n))


def case_a_generator_reads_late(n):
    items, factor = [1, 2, n], 1
    scaled = (each * factor for each in items if each > 1)
    items[0], factor = 9, 2
    return list(scaled)


def _empty_places(board):
    return (place for place in range(len(board)) if not board[place])


def _runs(n):
    for length in range(n):
        yield from [length] * length


def case_generators_that_are_returned(n):
    board, found = [0, 0, 0, n], []
    for place in _empty_places(board):
        found.append(place)
        board[min(place + 1, 3)] = 1
    return found, [(a, b, c) for a in _runs(2) for b in _runs(3) for c in _runs(n)]


def _adder(amount):
    return lambda k: k + amount


def case_closures(n):
    adders = [lambda k, step=step: k + step for step in range(3)]
    earlier, found, total = _adder(0), [], 0

    def count(k):
        nonlocal total
        total += k

    for step in range(3):
        found.append(earlier(n))
        earlier = _adder(step)
        count(step)
    return [add(n) for add in adders], found, total


def case_a_closure_that_calls_itself(n):
    seen = set()

    def explore(k):
        if k in seen or k > 5:
            return 0
        seen.add(k)
        return 1 + explore(k + 1) + sum(explore(j) for j in (k + 2, n))

    return explore(n)


def case_chains(n):
    rows = [[n], [], [1, 2]]
    chained = (
        itertools.chain(rows[0], "a"),
        itertools.chain.from_iterable(rows),
        itertools.chain(*rows),
    )
    return [list(each) for each in chained], list(itertools.repeat(n, 2))


def case_parts_of_iterables(n):
    items = [1, 3, n, 0, 5]
    starts = list(itertools.takewhile(bool, items)), list(itertools.dropwhile(bool, items))
    sums = list(itertools.accumulate(items)), list(itertools.accumulate(items, max, initial=2))
    return starts, sums, list(itertools.islice(itertools.count(n), 1, 3))


def case_neighbours(n):
    items = [1, 1, n, 2, 2]
    runs = [(key, len(list(run))) for key, run in itertools.groupby(items, lambda k: k % 2)]
    for place, (a, b) in enumerate(itertools.pairwise(items)):
        items[place + 1] = a + b
    return runs, items, [key for key, _ in itertools.groupby(items)]


def case_products(n):
    items, found = [1, n], []
    for pair in itertools.product(items, "ab"):
        found.append(pair)
        items.append(0)
    return (
        found,
        list(itertools.product([0, n], repeat=abs(n) % 3)),
        list(itertools.product(*[items[:2]])),
    )


def case_choices(n):
    items, size = range(abs(n) % 5), abs(n) % 3
    repeats = list(itertools.combinations_with_replacement(items, size))
    orders = list(itertools.permutations(items)), list(itertools.permutations(items, size))
    return list(itertools.combinations(items, size)), repeats, orders


def refused_a_generator_that_is_read_twice(n):
    """the generator squares can be used only once: use a list"""
    squares = (k * k for k in range(n))
    return sum(squares), sum(squares)


def refused_a_generator_in_a_list(n):
    """put list\\(\\) around it"""
    return len([(k for k in range(n))])


def refused_two_generators_in_zip(n):
    """zip takes one generator"""
    return list(zip(_runs(n), _runs(3), strict=False))


def refused_a_kept_closure_whose_variable_changes(n):
    """as in lambda i=i"""
    return [each() for each in [lambda: k for k in range(n)]]  # noqa: B023
