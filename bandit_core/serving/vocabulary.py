"""The named features that a bandit has learnt from, and the codes by which its model knows them."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..contextual.effects import COLUMN_BITS, GROUP_BITS, GROUPS
from ..state import LARGEST_FEATURE
from ..user_values import Arm, Context
from .codes import spelling, spelt_number
from .plain import Features, flattened

USER, ITEM = 0, 1
NUMBER, PRESENT, CATEGORY, NAME = KINDS = "number", "present", "category", "name"
MOST_FEATURES = 2_000_000  # later values of a key then count as one, "any other"
_COLUMNS_FOR_A_KEY = 32
_OTHER, _FIRST_SERIAL = 1, 2  # serial numbers; 0 is the constant's
_NAME_GROUP, _FIRST_GROUP = 1, 2
_LOWEST = -LARGEST_FEATURE

Entries = tuple[float, ...]


class Feature(NamedTuple):
    """A number, the mere presence of one, one value of a category, or a candidate's name."""

    side: int
    kind: str
    key: str
    value: Arm = None
    has_column: bool = False


def code_of(serial: int, group: int = _NAME_GROUP, column: int = -1) -> int:
    return (serial << GROUP_BITS | group) << COLUMN_BITS | column + 1


class Keys:
    """The keys of the users' features, or of the items'.

    A code may come as text from one source and as a number from another. So text that spells a
    number also counts as that number, if its key has had numbers. And a whole number counts as
    the category that spells it, if its key has had such categories and no numbers.
    """

    def __init__(self) -> None:
        self.numbers: dict[str, Entries] = {}  # the entries that go before the value
        self.presences: dict[str, Entries] = {}  # of the numbers that are sometimes missing
        self.categories: dict[str, dict[str | None, Entries]] = {}  # None is any other value
        #: For each key with categories that spell numbers, the unusual spellings, such as "007".
        self.spellings: dict[str, dict[float, str]] = {}
        self.never_missing: list[str] = []
        self.groups: dict[str, int] = {}
        self.columns: Counter[str] = Counter()
        self.met_news = False  # set by `encode`, for the caller to clear

    def encode(self, features: Context, entries: list[float]) -> Features:
        """Add a code and a value for each known feature to `entries`. Return the plain features."""
        if type(features) is not dict:
            features = flattened(features)
        start, numbers, categories = len(entries), self.numbers, self.categories
        for key, value in features.items():
            kind = type(value)
            if kind is str:
                try:
                    entries += categories[key][value]
                    continue
                except KeyError:
                    entries += categories[key][None] if key in categories else ()
                    entries += self.as_number(key, value)
            elif (
                kind is float or kind is int or kind is bool
            ) and _LOWEST <= value <= LARGEST_FEATURE:
                if key in numbers:
                    entries += numbers[key]
                    entries.append(value)
                    continue
                if key in self.spellings and (code := self.as_category(key, value)):
                    entries += categories[key].get(code) or categories[key][None]
                    self.met_news |= code not in categories[key]
                    continue
                if key in self.presences:
                    entries += self.presences[key]
                    self.met_news |= value != 1
                    continue
            elif value is not None:
                break
            if type(key) is not str:
                break
            self.met_news |= value is not None
        else:
            return features
        del entries[start:]
        return self.encode(flattened(features), entries)

    def entries_of(self, key: str, values: list[Context]) -> list[Sequence[float]]:
        """What `encode` adds for each of these plain values."""
        known = self.categories.get(key, {})
        found: list[Sequence[float]] = [known.get(value, ()) for value in values]
        for place, value in enumerate(values):
            if value is None or not found[place]:
                found[place] = entries = list[float]()
                self.encode({key: value}, entries)
        return found

    def as_number(self, key: str, text: str) -> Entries:
        """The entries for the number that `text` spells, if it is to count as one."""
        number = spelt_number(text) if key in self.numbers else None
        return () if number is None else (*self.numbers[key], float(number))

    def as_category(self, key: str, number: float) -> str | None:
        """The category that a number stands for, if it is to count as one."""
        if key in self.numbers or key not in self.spellings:
            return None
        text = self.spellings[key].get(number) or spelling(number)
        return text if number % 1 == 0 or text in self.categories[key] else None

    def unknown(self, side: int, features: Features) -> Iterator[Feature]:
        """The features to add, in an order that does not depend on that of the keys."""
        is_first = not self.groups
        for key in self.never_missing[:]:
            if features.get(key) is None:
                yield Feature(side, PRESENT, key)
        for key, value in sorted(features.items()):
            if not isinstance(value, str | None):
                value = self.as_category(key, value) or value
            if isinstance(value, str):
                if value not in self.categories.get(key, ()):
                    yield Feature(side, CATEGORY, key, value)
            elif value is not None and key not in self.numbers:
                if not is_first and key not in self.presences:
                    yield Feature(side, PRESENT, key)
                if is_first or value != 1:  # a tag or a word is only ever 1
                    yield Feature(side, NUMBER, key)


class Vocabulary:
    """A feature's code follows from the list of `features` before it, so that list is all to save.

    At most `most_columns` features have a column in the regression, and of those `most_categories`
    are other than numbers. The rest have effects.
    """

    def __init__(self, most_columns: int, most_categories: int) -> None:
        self.most_columns, self.most_categories = most_columns, most_categories
        self.features: list[Feature] = []
        self.sides = Keys(), Keys()
        self.names: dict[Arm, Entries] = {}
        self.other_name: Entries = (code_of(_OTHER), 1.0)
        self.columns = self._category_columns = 0

    def has_room(self, feature: Feature, most_numbers: int) -> bool:
        """Whether a new feature can have a column."""
        if feature.kind == NAME or self.columns >= self.most_columns:
            return False
        if feature.kind == NUMBER:
            return self.columns - self._category_columns < most_numbers
        own = self.sides[feature.side].columns[feature.key]
        return self._category_columns < self.most_categories and own < _COLUMNS_FOR_A_KEY

    def add(self, feature: Feature) -> None:
        """Give `feature` the next serial number and, if it `has_column`, the next column."""
        serial, keys, key = (
            _FIRST_SERIAL + len(self.features),
            self.sides[feature.side],
            feature.key,
        )
        self.features.append(feature)
        if feature.kind == NAME:
            self.names[feature.value] = (code_of(serial), 1.0)
            return
        group = keys.groups.setdefault(key, min(_FIRST_GROUP + len(keys.groups), GROUPS - 1))
        code = float(code_of(serial, group, self.columns if feature.has_column else -1))
        if feature.has_column:
            self.columns += 1
            self._category_columns += feature.kind != NUMBER
            keys.columns[key] += 1
        if feature.kind == CATEGORY:
            values = keys.categories.setdefault(key, {None: (code_of(_OTHER, group), 1.0)})
            values[feature.value] = (code, 1.0, *keys.as_number(key, feature.value))
            if (number := spelt_number(feature.value)) is not None:
                unusual = keys.spellings.setdefault(key, {})
                if spelling(number) != feature.value:
                    unusual.setdefault(number, feature.value)
            return
        if feature.kind == NUMBER:
            keys.numbers[key] = (*keys.presences.get(key, ()), code)
            if key not in keys.presences:
                keys.never_missing.append(key)
        else:
            keys.presences[key] = (code, 1.0)
            if key in keys.never_missing:
                keys.never_missing.remove(key)
                keys.numbers[key] = (code, 1.0, *keys.numbers[key])
        for text, entries in keys.categories.get(key, {}).items():
            if text is not None:
                keys.categories[key][text] = (*entries[:2], *keys.as_number(key, text))

    def value_so_far(self, feature: Feature) -> float:
        """What a feature that is about to be added has been in all the contexts before."""
        if feature.kind == NUMBER:
            return math.nan
        return float(feature.kind == PRESENT and feature.key in self.sides[feature.side].numbers)
