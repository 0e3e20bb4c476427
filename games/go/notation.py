"""Points and scores as GTP writes them."""

import re

COLUMN_LETTERS = "ABCDEFGHJKLMN"


def point_name(size: int, action: int) -> str:
    row, column = divmod(action, size)
    return "pass" if row == size else f"{COLUMN_LETTERS[column]}{row + 1}"


def parse_point(size: int, move: str) -> int:
    if move.lower() == "pass":
        return size * size
    letters = COLUMN_LETTERS[:size]
    match = re.fullmatch(f"([{letters}])([0-9]{{1,2}})", move.upper())
    if not (match and 1 <= int(match[2]) <= size):
        skipped = " (there is no column I)" if "J" in letters else ""
        raise ValueError(f"a move is a point from A1 to {letters[-1]}{size}{skipped}, or pass")
    return (int(match[2]) - 1) * size + letters.index(match[1])


def score_text(black_margin: float) -> str:
    """`B+3.5`, `W+1` or `0`, as in SGF too."""
    return f"{'B' if black_margin > 0 else 'W'}+{abs(black_margin):g}" if black_margin else "0"
