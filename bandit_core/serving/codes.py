"""Codes, such as a store's number, which one source gives as text and another as numbers."""

import re

_NUMBER = re.compile(r"-?[0-9]{1,30}(\.[0-9]{1,30})?")


def spelt_number(text: str) -> float | None:
    """The number that `text` spells in plain digits, if it does. A long whole one stays exact."""
    if not (found := _NUMBER.fullmatch(text)):
        return None
    return float(text) if found[1] else int(text)


def spelling(number: float) -> str:
    """7 and 7.0 are the same code: a column of whole numbers turns to floats if one is missing."""
    return str(int(number)) if number % 1 == 0 else str(float(number))
