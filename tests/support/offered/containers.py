"""Lists, tuples, deques, dicts and sets, with sorting and heaps."""

import bisect
import copy
import enum
import heapq
import operator
from collections import Counter, defaultdict, deque
from dataclasses import dataclass

TABLE = {(0, 1): "up", (1, 0): [1, 2]}
WORDS = {"north", "south", "east", "west", None}
EDGES = {frozenset({0, 1}), frozenset({1, 2})}


class Suit(enum.Enum):
    CLUBS, HEARTS, SPADES = "c", "h", "s"


@dataclass(frozen=True)
class Card:
    rank: int
    suit: int

    def __lt__(self, other):
        return self.rank < other.rank


class Stone:
    pass


def case_lists(n):
    items = [k * k % 7 for k in range(n, 9, 2)]
    slices = items[n:], items[:n], items[::-1], items[n::-2], items[1:n:2]
    items.insert(n, 9)
    items += items
    items[1:3] = [n]
    del items[0]
    first, *rest = items
    return slices, items, rest, items.count(1), items.index(first), n in items, [0] * n + [None]


def case_changing_lists(n):
    items, other = list(range(8)), [n]
    del items[n::3]
    items.extend(k for k in other)
    items.remove(n)
    items.reverse()
    other *= 2
    twin = items.copy()
    last = twin.pop(), twin.pop(0)
    twin.clear()
    return items, other, twin, last, 2 * (n,), items.index(items[-1], 1, 9)


def case_comparing_sequences(n):
    a, b = [1, n], [1, 2, 0]
    return a < b, a <= b, a > b, a >= b, (n, "a") < (1, "b"), a == (1, n), tuple(a) == (1, n)


def case_short_unpacking(n):
    first, *middle, last = range(n)
    return first, middle, last, [*middle, middle.pop() if middle else 0]


def case_deques(n):
    queue = deque(range(5), maxlen=abs(n) + 2)
    queue.append(n)
    queue.appendleft(queue.pop())
    queue.extendleft([7, 8])
    queue.rotate(n)
    twin = queue.copy()
    twin += [1, 2]
    twin.reverse()
    del twin[0]
    twin.insert(1, 6)
    twin.remove(6)
    found = queue.popleft(), queue.maxlen, list(reversed(queue)), queue == twin, twin.count(1)
    queue.clear()
    return found, queue, twin


def case_a_deque_that_changes_in_a_loop(n):
    queue = deque([1, 2, 3])
    for each in queue:
        if each == n:
            queue.append(0)
    return queue


def case_dicts(n):
    counts = dict.fromkeys([2, 1.0, 3], 0)
    keys = counts.keys()
    for k in range(n):
        counts[k % 5] = counts.get(k % 5, 0) + 1
    counts.setdefault(9, n)
    del counts[2]
    alias = counts
    alias |= {n: 3}
    alias.update([(0, 0)])
    views = list(keys), list(counts.values()), list(reversed(counts.items())), len(keys)
    tests = n in keys, (9, n) in counts.items(), counts == {9: n}, TABLE.get((n, 1 - n))
    twin = counts.copy() | {**counts, "a": None}
    found = twin.pop(n, None), twin.popitem(), list(reversed(twin))
    twin.clear()
    return counts, views, tests, found, twin


def case_a_dict_that_changes_in_a_loop(n):
    table = {1: 0, 2: 0}
    for key in table:
        if key == n:
            del table[key]
    return table


def case_a_key_that_cannot_be_hashed(n):
    return {1: 2}.get([n] if n > 0 else n)


def case_counters(n):
    counts = Counter(k % 3 for k in range(n + 6))
    counts.update("aab")
    counts.subtract([0])
    other = Counter({0: 2, 5: n})
    sums = counts + other, counts - other, counts & other, counts | other, counts == other
    return counts[77], counts.most_common(2), list(other.elements()), counts.total(), sums


def case_defaultdicts(n):
    groups, scores = defaultdict(list), defaultdict(lambda: 10)
    for k in range(n):
        groups[k % 3].append(k)
        scores[k % 2] += k
    return dict(groups), dict(copy.deepcopy(scores)), groups.get(7), 7 in groups, groups[8]


def case_the_order_of_sets(n):
    members = {8, 0, 16, 3, -1, 24}
    for k in range(n + 6):
        members.add(k * 37 % 101)
        members.discard(k * 16)
    members.remove(3)
    first, twin = members.pop(), members.copy()
    twin.update(range(n), {"a": 1}.values())
    return first, members.pop(), list(members), list(twin), [k for k in {32, 0, 64}]  # noqa: C416


def case_set_algebra(n):
    a, b = {k * 13 % 64 for k in range(n + 9)}, frozenset(range(0, 40, abs(n) + 1))
    made = a | b, a & b, a - b, a ^ b, b - a, a.union([n]), a.intersection([n, 13])
    more = a.difference([13], b), a.symmetric_difference([n]), b.copy()
    return [list(each) for each in (*made, *more)]


def case_sets_in_place(n):
    a, b, orders = set(range(0, 90, 7)), set(range(n + 9)), []
    a |= b
    a -= {0, 1, 2}
    a ^= {n, 70}
    orders.append(list(a))
    a.difference_update(range(30))
    a.symmetric_difference_update([n])
    a &= set(range(-9, 80))
    a.intersection_update(range(75))
    b.clear()
    return orders, list(a), b


def case_comparing_sets(n):
    a, b = set(range(n)), frozenset(range(3))
    methods = a.issubset([0, 1]), a.issuperset([0]), a.isdisjoint([2]), {n, n + 1} in EDGES
    return a < b, a <= b, a == b, a != b, a > b, a >= b, methods


def case_sets_of_other_values(n):
    hand = {Card(5, 0), Card(5, 1), Card(n, 2)}
    mixed = {"ab"[n % 2], "é€", None, (n, 0.5), Suit.HEARTS, frozenset({n}), 1}
    suits = set(Suit) - {Suit.CLUBS}
    return list(hand), Card(5, 1) in hand, list(mixed), list(suits), list(WORDS), "east" in WORDS


def case_sets_by_identity(n):
    stones = [Stone() for _ in range(n + 20)]
    stones, chosen = copy.deepcopy((stones, set(stones[::2])))
    chosen.discard(stones[2])
    return len(chosen), [stone in chosen for stone in stones]


def case_a_set_that_changes_in_a_loop(n):
    members = {1, 2, 3}
    for each in members:
        if each == n:
            members.discard(each)
    return members


def case_hashes(n):
    return hash(n), hash((n, 1.5, "a")), hash(frozenset({n, 9})), hash(""), hash(Card(n, 1))


def case_sorting(n):
    items = [(k * n % 5, -k) for k in range(9)]
    cards = [Card(k * n % 3, k) for k in range(6)]
    items.sort(key=operator.itemgetter(0), reverse=n > 0)
    best = (
        max(set(items[:4]), key=lambda pair: pair[0]),
        min(*items),
        max(*items),
        min([], default=n),
    )
    return items, sorted(cards), sorted(items, key=operator.itemgetter(1, 0)), best


def case_a_list_is_empty_while_it_is_sorted(n):
    items = [2, n, 1]
    items.sort(key=lambda each: each if items else -each)
    return items


def case_a_deque_can_be_reversed_in_a_loop(n):
    queue, seen = deque([1, 2, n]), []
    for each in queue:
        seen.append(each)
        queue.reverse()
    return seen


def case_heaps(n):
    heap = [k * n % 7 for k in range(9)]
    heapq.heapify(heap)
    heapq.heappush(heap, n)
    found = heapq.heappop(heap), heapq.heappushpop(heap, 3), heapq.heapreplace(heap, 1)
    return heap, found, heapq.nsmallest(2, heap), heapq.nlargest(n, heap, key=lambda k: k % 3)


def case_bisection(n):
    items = [-2, 0, 0, 3]
    bisect.insort(items, n)
    return items, bisect.bisect_left(items, 0), bisect.bisect(items, 0)


def refused_the_order_of_addresses(n):
    """depends on the addresses .* use a list"""
    return len(list({Stone(), Stone()}))


def refused_the_hash_of_an_address(n):
    """give its class a __hash__"""
    return hash(Stone())


def refused_a_copy_of_a_view(n):
    """a dict_keys cannot be copied"""
    return copy.copy({n: 0}.keys())


def refused_algebra_of_views(n):
    """cannot be compiled for a dict_keys"""
    return {n: 0}.keys() <= {1: 0}.keys()
