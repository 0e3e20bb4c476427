"""What a player has not seen in each of OpenSpiel's games of hidden information.

OpenSpiel does not say which steps of a history are private, so each game's function here does. It
must use nothing of the history that the player does not know. `Dealer` draws the rest again.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

if TYPE_CHECKING:
    import pyspiel

#: A card that has been played, after the seat that played it.
Play: TypeAlias = tuple[int, int]
CardsBySeat: TypeAlias = defaultdict[int, set[int]]

_SEATS, _SUITS, _DECK = 4, 4, 52  # Cards are numbered by rank, and within a rank by suit.
_NOBODY = -1


class Hand(NamedTuple):
    """Cards that one holder was dealt, and that are to be dealt again."""

    places: Sequence[int]  # in the history
    holds: Collection[int] = ()  # the cards that are known to be among them
    lacks: Collection[int] = ()  # the unseen cards that cannot be


class Unseen(NamedTuple):
    cards: Sequence[int]  # that could be in any hand that does not lack them, or in none
    hands: Sequence[Hand]
    #: For the place of each move that was made face down, the place at which its card was dealt.
    face_down: Mapping[int, int]


def _kuhn_poker(state: "pyspiel.State", player: int) -> Unseen:
    return _poker(state, player, hole_cards=1, copies=1)


def _leduc_poker(state: "pyspiel.State", player: int) -> Unseen:
    has_no_suits = state.get_game().get_parameters()["suit_isomorphism"]
    return _poker(state, player, hole_cards=1, copies=2 if has_no_suits else 1)


def _universal_poker(state: "pyspiel.State", player: int) -> Unseen:
    return _poker(state, player, state.get_game().get_parameters()["numHoleCards"], copies=1)


def _poker(state: "pyspiel.State", player: int, hole_cards: int, copies: int) -> Unseen:
    """Each player in turn is dealt all of their hole cards."""
    dealt = range(state.num_players() * hole_cards)
    return _one_hand(state, [place for place in dealt if place // hole_cards != player], copies)


def _blackjack(state: "pyspiel.State", player: int) -> Unseen:
    return _one_hand(state, [2], copies=1)  # the dealer's first card


def _one_hand(state: "pyspiel.State", places: Sequence[int], copies: int) -> Unseen:
    """For a game in which no move says anything certain about the cards at `places`."""
    cards = Counter(state.get_game().new_initial_state().legal_actions() * copies)
    for place, step in enumerate(state.full_history()):
        if step.player < 0 and place not in places:
            cards[step.action] -= 1
    return Unseen(sorted(cards.elements()), [Hand(places)], {})


def _bargaining(state: "pyspiel.State", player: int) -> Unseen:
    """One draw decides the pool and both players' values."""
    first = state.get_game().new_initial_state()
    told = {
        draw: first.child(draw).information_state_string(player) for draw in first.legal_actions()
    }
    own = told[state.history()[0]]
    return Unseen([draw for draw in told if told[draw] == own], [Hand([0])], {})


def _oh_hell(state: "pyspiel.State", player: int) -> Unseen:
    """The number of tricks, the dealer, the hands, the trump card, the bids and the play."""
    settings, history, seats = (
        state.get_game().get_parameters(),
        state.history(),
        state.num_players(),
    )
    suits = [*range(settings["num_suits"])] * settings["num_cards_per_suit"]
    trump = 2 + seats * history[0]
    holders = {place: seat for place in range(2, trump) if (seat := (place - 2) % seats) != player}
    plays = _plays(state, trump + 1, len(suits))
    seen = {history[place] for place in range(2, trump + 1) if place not in holders}
    return _hands(len(suits), seen, holders, _played(plays), _voids(plays, seats, suits), {})


def _bridge(state: "pyspiel.State", player: int) -> Unseen:
    """The hands, the auction and the play, in which the declarer plays the dummy's cards too."""
    history = state.history()
    plays = [(history.index(card) % _SEATS, card) for _, card in _plays(state, _DECK, _DECK)]
    dummy = (plays[0][0] + 1) % _SEATS if plays else _NOBODY  # laid down after the opening lead
    holders = {n: n % _SEATS for n in range(_DECK) if n % _SEATS not in (player, dummy)}
    seen = {history[place] for place in range(_DECK) if place not in holders}
    lacks = _voids(plays, _SEATS, [card % _SUITS for card in range(_DECK)])
    return _hands(_DECK, seen, holders, _played(plays), lacks, {})


def _euchre(state: "pyspiel.State", player: int) -> Unseen:
    """The dealer, the hands, the upcard, the bids, a discard, who goes alone, and the play."""
    deck, upcard, first_jack, clubs_are_trumps, goes_alone = 24, 21, 8, 25, 29
    history = state.history()
    dealer, later = history[0], history[upcard + 1 :]
    holders = {place: (dealer + place - 1) % _SEATS for place in range(1, upcard)}
    own = {history[place] for place, seat in holders.items() if seat == player}
    suits, plays = [card % _SUITS for card in range(deck)], _plays(state, upcard + 1, deck)
    face_down = {}
    if plays:
        passes, bid = next(each for each in enumerate(later) if each[1] >= clubs_are_trumps)
        trumps = bid - clubs_are_trumps
        suits[first_jack + _SUITS - 1 - trumps] = trumps  # the other jack of that colour
        if passes < _SEATS:
            # The discard is not in OpenSpiel's information state, even the dealer's.
            own.discard(plays.pop(0)[1])
            holders[1], face_down = _NOBODY, {upcard + passes + 2: 1}
    holds, lacks = _played(plays), _voids(plays, _SEATS - later.count(goes_alone), suits)
    holds[player] |= own
    return _hands(deck, {history[upcard]}, holders, holds, lacks, face_down)


def _hearts(state: "pyspiel.State", player: int) -> Unseen:
    """The direction of the pass, the hands, three cards passed by each seat, and the play.

    The others are taken to pass the first three cards that they were dealt, which may be any.
    """
    history, steps = state.history(), state.full_history()
    direction, first_pass, two_of_clubs = history[0], 1 + _DECK, 0
    passes = range(first_pass, first_pass + (3 * _SEATS if direction else 0))
    holders = {n: seat for n in range(1, first_pass) if (seat := (n - 1) % _SEATS) != player}
    plays, face_down = _plays(state, passes.stop, _DECK), {}
    holds = _played(plays)
    for number, place in enumerate(passes):
        seat, turn = divmod(number, 3)
        if seat != player and place < len(history):
            face_down[place] = dealt = 1 + seat + turn * _SEATS
            holders[dealt] = (seat + direction) % _SEATS
            if holders[dealt] == player and len(history) >= passes.stop:
                holds[player].add(history[place])
    if len(history) >= passes.stop:
        holds[steps[passes.stop].player if plays else state.current_player()].add(two_of_clubs)
    seen = {history[place] for place in range(1, first_pass) if place not in holders}
    lacks = _lacks_in_hearts(plays, state.get_game().get_parameters())
    return _hands(_DECK, seen, holders, holds, lacks, face_down)


def _lacks_in_hearts(plays: Sequence[Play], settings: Mapping[str, object]) -> CardsBySeat:
    """Besides the voids, some cards may be played only by one who has nothing else."""
    deck, hearts, queen_of_spades = set(range(_DECK)), set(range(2, _DECK, _SUITS)), 43
    points = hearts | {queen_of_spades}
    lacks = _voids(plays, _SEATS, [card % _SUITS for card in range(_DECK)])
    is_broken = not settings["must_break_hearts"]
    for number, (seat, card) in enumerate(plays):
        if number < _SEATS and card in points and settings["no_pts_on_first_trick"]:
            lacks[seat] |= deck - points
        if number % _SEATS == 0 and card in hearts and not is_broken:
            lacks[seat] |= deck - (points if settings["can_lead_hearts_instead_of_qs"] else hearts)
        is_broken |= card in (points if settings["qs_breaks_hearts"] else hearts)
    return lacks


def _plays(state: "pyspiel.State", start: int, deck: int) -> list[Play]:
    """The moves from the place `start` on that are cards."""
    return [
        (step.player, step.action) for step in state.full_history()[start:] if step.action < deck
    ]


def _played(plays: Iterable[Play]) -> CardsBySeat:
    cards: CardsBySeat = defaultdict(set)
    for seat, card in plays:
        cards[seat].add(card)
    return cards


def _voids(plays: Sequence[Play], trick_size: int, suits: Sequence[int]) -> CardsBySeat:
    """A seat that has not followed a suit has no card of it left."""
    lacks: CardsBySeat = defaultdict(set)
    for number, (seat, card) in enumerate(plays):
        led = suits[plays[number - number % trick_size][1]]
        if suits[card] != led:
            lacks[seat].update(other for other, suit in enumerate(suits) if suit == led)
    return lacks


def _hands(
    deck: int,
    seen: set[int],
    holders: Mapping[int, int],
    holds: CardsBySeat,
    lacks: CardsBySeat,
    face_down: Mapping[int, int],
) -> Unseen:
    """`holders` has the seat for each place to deal again. The `seen` cards are at other places."""
    places = defaultdict(list)
    for place, seat in holders.items():
        places[seat].append(place)
    hands = [Hand(own, sorted(holds[seat] - seen), lacks[seat]) for seat, own in places.items()]
    return Unseen(sorted(set(range(deck)).difference(seen, *holds.values())), hands, face_down)


#: Every game of hidden information that can be searched.
UNSEEN_IN: dict[str, Callable[["pyspiel.State", int], Unseen]] = {
    "bargaining": _bargaining,
    "blackjack": _blackjack,
    "bridge": _bridge,
    "euchre": _euchre,
    "hearts": _hearts,
    "kuhn_poker": _kuhn_poker,
    "leduc_poker": _leduc_poker,
    "oh_hell": _oh_hell,
    "universal_poker": _universal_poker,
}
