"""How long to think, under absolute time or Canadian byo-yomi."""

from dataclasses import dataclass

_LAG = 0.03  # seconds that each move is taken to lose on the way to the server and back
_SHORTEST = 0.001


@dataclass
class Clock:
    """One player's. It counts down by itself, and `time_left` corrects it."""

    seconds: float  # left in the main time, or in the present period
    period: float = 0.0
    period_stones: int = 0
    stones: int = 0  # still to play in the present period; 0 in the main time

    def allowance(self, empty_points: int, points: int) -> float:
        if self.stones:
            return max(0.9 * self.seconds / self.stones - 3 * _LAG, _SHORTEST)
        moves = empty_points / 3 + 10
        if self.period_stones:
            each = 0.9 * self.period / self.period_stones - 3 * _LAG
            return max(self.seconds / moves, each, _SHORTEST)
        # An opponent who never gives up can drag a game out far beyond its natural length.
        reserve = _LAG * (points / 2 + empty_points)
        return max((self.seconds - reserve) / moves, _SHORTEST)

    def charge(self, seconds: float) -> None:
        self.seconds -= seconds + _LAG
        if not self.stones and self.seconds <= 0 and self.period_stones:
            self.seconds, self.stones = self.seconds + self.period, self.period_stones
        if self.stones == 1:
            self.seconds, self.stones = self.period, self.period_stones
        elif self.stones:
            self.stones -= 1
