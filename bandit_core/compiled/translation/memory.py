"""The layout of a workspace, which is the memory of one thread's translated code."""

from collections import deque

import numpy as np
from numpy.typing import NDArray

from .kinds import DICTS, SETS

# Its first words: free memory, the random word, the depth of recursion, and work until a poll.
TOP, END, START, RNG, DEPTH, FUEL = range(6)
# For `walks`: its table, the last walk, the oldest that goes on, and how many objects it has seen.
TABLE, WALK, OLDEST_WALK, VISITED, NESTED_WALKS, WAITING, DIGEST = range(6, 13)
# For `caches`: its table, its memory, the code that has filled it, and the usual END.
CACHE, CACHE_TOP, CACHE_END, CACHE_OWNER, LAST = range(13, 18)
#: The words from `FIRST_FREE` up to `MARKS` are for whoever calls the code.
FIRST_FREE, MARKS = 24, 64
#: From `MARKS` on, each branch of the user's code has a byte, which it sets as it runs.
MOST_BRANCHES = 2**15
HEADER_WORDS = MARKS + MOST_BRANCHES // 8
TABLE_ENTRIES, ENTRY_WORDS = 2**18, 6
CACHE_CHAINS, _CACHE_SHARE = 2**14, 8

# A container's header. A capacity below 0 marks one that must not change.
LENGTH, CAPACITY, DATA = range(3)
FROZEN, CONSTANT = -1, -2  # capacities
#: A dict or a deque counts the changes of its length, and a deque may have a greatest length.
CHANGES, MOST = 3, 4
#: A set has the fields of CPython's. Its slots have two bits each, a hash each, and then `DATA`.
MASK, FILL, FINGER, SLOTS = range(3, 7)
#: In the first word of an instance. A constant one has a number of its own in the word before.
READ_ONLY, IS_CONSTANT = -(2**63), 2**62
#: Added to the address of an array's block. It may be a view; it may be a constant or part of the
#: interpreter's state; and NumPy may hold it read-only. The block's first word is its size in
#: words, which is negative in a constant.
IS_VIEW, IS_FROZEN, IS_LOCKED = 1, 2, 4


def header_words(cls: type) -> int:
    return SLOTS + 1 if cls in SETS else MOST + 1 if cls in DICTS or cls is deque else DATA + 1


def new_workspace(memory_bytes: int) -> NDArray[np.int64]:
    """Its header, its tables and its free memory. The system lends it only as it is reached."""
    table_words = ENTRY_WORDS * TABLE_ENTRIES
    words = np.zeros(HEADER_WORDS + table_words + CACHE_CHAINS + memory_bytes // 8, np.int64)
    words[TABLE] = words.ctypes.data + 8 * HEADER_WORDS
    words[CACHE] = words[TABLE] + 8 * table_words
    words[CACHE_END] = words[CACHE] + 8 * (CACHE_CHAINS + memory_bytes // 8 // _CACHE_SHARE)
    words[TOP] = words[START] = words[CACHE_END]
    words[END] = words[LAST] = words.ctypes.data + words.nbytes
    return words
