"""Resample an OpenSpiel state: deal again what a player has not seen, and replay the moves.

OpenSpiel's own `resample_from_infostate` is not used. In several games it keeps hidden cards or
crashes. Here every deal that agrees with what the player knows is equally likely, and the same
random numbers give the same deal whatever the hidden cards really are.
"""

import functools
import itertools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .openspiel_deals import UNSEEN_IN, Hand

if TYPE_CHECKING:
    import pyspiel

_FEW_DEALS = 500  # so few that each one's state is kept


class Dealer:
    """Draws the states that `player` cannot tell from `state`."""

    def __init__(self, name: str, state: "pyspiel.State", player: int) -> None:
        self._name, self._player = name, player
        self._history, self._known = state.history(), _known(state, player)
        cards, hands, self._face_down = UNSEEN_IN[name](state, player)
        self._hands = sorted(hands, key=lambda hand: not hand.lacks)
        self._places = [place for hand in self._hands for place in hand.places]
        limited = [hand for hand in hands if hand.lacks]
        lacked = {card for hand in limited for card in hand.lacks}
        self._lacked = [card for card in cards if card in lacked]
        self._free = [card for card in cards if card not in lacked]
        rooms = [len(hand.places) - len(hand.holds) for hand in limited]
        self._rooms = (*rooms, len(cards) - sum(rooms))  # the last is for all the other cards
        self._choices = _choices(self._lacked, limited, self._rooms)
        self._start, self._first = min(self._places), state.get_game().new_initial_state()
        for action in self._history[: self._start]:
            self._first.apply_action(action)
        self._knows_nothing = not any(hand.holds or hand.lacks for hand in hands)
        is_small = self._knows_nothing and math.perm(len(cards), len(self._places)) <= _FEW_DEALS
        self._deals = list(itertools.permutations(cards, len(self._places))) if is_small else []
        self._replayed: dict[tuple[int, ...], pyspiel.State] = {}

    def resample(self, rng: np.random.Generator) -> "pyspiel.State":
        if deals := self._deals:
            deal = deals[int(rng.random() * len(deals))]
            if deal not in self._replayed:
                self._replayed[deal] = self._replay(deal)
            return self._replayed[deal].clone()
        cards = self._free[:]
        rng.shuffle(cards)
        if self._knows_nothing:
            return self._replay(cards[: len(self._places)])
        return self._replay(self._in_hands(self._in_piles(cards, rng), rng))

    def _in_piles(self, free: list[int], rng: np.random.Generator) -> list[int]:
        """The unseen cards of each hand that lacks some, and then the rest in a random order."""
        piles, choices = [list[int]() for _ in self._rooms], self._choices
        for card, draw in zip(self._lacked, rng.random(len(self._lacked)).tolist(), strict=True):
            for choice in choices:
                if draw < choice.bound:
                    break
            piles[choice.pile].append(card)
            choices = choice.later
        for pile, room in zip(piles, self._rooms, strict=True):
            pile += [free.pop() for _ in range(room - len(pile))]
        rng.shuffle(piles[-1])
        return [card for pile in piles for card in pile]

    def _in_hands(self, unseen: list[int], rng: np.random.Generator) -> list[int]:
        """The cards of each hand, with those that it is known to hold, in a random order."""
        cards, waiting = [], iter(unseen)
        for hand in self._hands:
            own = [*hand.holds, *itertools.islice(waiting, len(hand.places) - len(hand.holds))]
            rng.shuffle(own)
            cards += own
        return cards

    def _replay(self, deal: Sequence[int]) -> "pyspiel.State":
        """OpenSpiel's own rules check each move, and its information state checks the whole."""
        history, state = self._history[:], self._first.clone()
        for place, card in zip(self._places, deal, strict=True):
            history[place] = card
        for place, dealt in self._face_down.items():
            history[place] = history[dealt]
        apply = state.apply_action_with_legality_check
        try:
            for action in history[self._start :]:
                apply(action)
        except RuntimeError as error:
            raise self._error() from error
        if _known(state, self._player) != self._known:
            raise self._error()
        return state

    def _error(self) -> ValueError:
        return ValueError(
            f"this state of {self._name} cannot be resampled: its history, with other hidden "
            f"cards, does not lead to what player {self._player} knows"
        )


def _known(state: "pyspiel.State", player: int) -> tuple[int, str]:
    return state.current_player(), state.information_state_string(player)


class _Choice(NamedTuple):
    """A pile for a card, which gets it if a uniform draw is under this bound and no earlier one."""

    bound: float
    pile: int
    later: list["_Choice"]  # those of the next card


def _choices(cards: Sequence[int], hands: Sequence[Hand], rooms: tuple[int, ...]) -> list[_Choice]:
    """Where the first of the `cards` can go: to a hand with room, or to the pile that is left over.

    Each is as likely as the number of ways to finish the deal after it, so no deal is favoured.
    """

    @functools.cache
    def deals(number: int, rooms: tuple[int, ...]) -> tuple[int, list[_Choice]]:
        if number == len(cards):
            return math.factorial(sum(rooms)) // math.prod(map(math.factorial, rooms)), []
        total, found = 0, []
        for pile, room in enumerate(rooms):
            if room and (pile == len(hands) or cards[number] not in hands[pile].lacks):
                ways, later = deals(number + 1, (*rooms[:pile], room - 1, *rooms[pile + 1 :]))
                if ways:
                    total += ways
                    found.append((total, pile, later))
        return total, [_Choice(ways / total, pile, later) for ways, pile, later in found]

    return deals(0, rooms)[1]
