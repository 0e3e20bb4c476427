"""OpenSpiel's games of hidden information, against brute force on OpenSpiel's own rules."""

import itertools
import math
import random
from collections import Counter

import numpy as np
import pytest

from games.adapters.openspiel_deals import UNSEEN_IN
from games.check import check
from uct import Search
from uct.agents import make_game

pyspiel = pytest.importorskip("pyspiel")

BRIDGE = "bridge:use_double_dummy_result=false,dealer=1"
HOLDEM = (
    "universal_poker:numPlayers=3,blind=50/100/0,stack=900/2000/2000,numRounds=3,"
    "firstPlayer=3/1/1,numBoardCards=0/3/1,numHoleCards=2,numRanks=13"
)
FREER_HEARTS = "hearts:can_lead_any_club=true,can_lead_hearts_instead_of_qs=true,pass_cards=false"
SPECS = [
    *(name for name in UNSEEN_IN if name != "bridge"),
    *("bargaining:prob_end=0.1,max_num_instances=200", BRIDGE, HOLDEM, FREER_HEARTS),
    "euchre:allow_lone_defender=true,stick_the_dealer=false",
    "hearts:must_break_hearts=false,no_pts_on_first_trick=false",
    "hearts:qs_breaks_hearts=false,jd_bonus=true",
    "kuhn_poker:players=6",
    "leduc_poker:players=3,suit_isomorphism=true,starting_player=1",
    "oh_hell:players=7,num_tricks_fixed=5",
    "oh_hell:players=4,num_suits=3,num_cards_per_suit=5",
    "universal_poker:blind=100/50,boardCards=2c",
]


def rules_of(spec):
    return make_game(f"openspiel:{spec}").rules


def known(state, player):
    return state.current_player(), state.information_state_string(player)


def replayed(game, history):
    """None if the rules do not allow it."""
    state = game.new_initial_state()
    for action in history:
        if action not in state.legal_actions():
            return None
        state.apply_action(action)
    return state


def decisions(game, seed):
    """Those of a random game. In every other one each seat is dealt mostly one suit."""
    state, chooser, found = game.new_initial_state(), random.Random(seed), []
    while not state.is_terminal():
        actions = state.legal_actions()
        if not state.is_chance_node():
            found.append(state.clone())
        elif seed % 2 and len(actions) > 4 and chooser.random() < 0.97:
            actions = [a for a in actions if a % 4 == len(state.history()) % 4] or actions
        state.apply_action(chooser.choice(actions))
    return found


def look_alike(state, player, chooser):
    """Change draws of chance at random, and keep each change that `player` would not notice."""
    game, wanted = state.get_game(), known(state, player)
    draws = [place for place, step in enumerate(state.full_history()) if step.player < 0]
    for _ in range(60):
        history, place = state.history(), chooser.choice(draws)
        old, new = history[place], chooser.randrange(game.max_chance_outcomes())
        reach = chooser.choice([[place], draws, range(len(history))])
        for each in reach:
            history[each] = {old: new, new: old}.get(history[each], history[each])
        other = replayed(game, history)
        if other and moves_alike(other, state) and known(other, player) == wanted:
            state = other
    return state


def moves_alike(first, second):
    return [s.player for s in first.full_history()] == [s.player for s in second.full_history()]


def ending(state):
    """The rest of the game if each takes their lowest action, which gives away all the hands."""
    state, actions = state.clone(), []
    while not state.is_terminal():
        actions.append(state.legal_actions()[0])
        state.apply_action(actions[-1])
    return *actions, *state.returns()


def assert_drawn_in_proportion(rules, state, player, weights, summary):
    rng, samples, total = np.random.default_rng(0), 600, sum(weights.values())
    drawn = Counter(summary(rules.resample(state, player, rng)) for _ in range(samples))
    assert set(drawn) <= set(weights)
    expected = {key: samples * weight / total for key, weight in weights.items()}
    chi_square = sum((drawn[key] - mean) ** 2 / mean for key, mean in expected.items())
    assert chi_square < len(weights) + 10 + 6 * math.sqrt(2 * len(weights))


@pytest.mark.parametrize("spec", SPECS)
def test_states_that_look_alike_are_resampled_alike(spec):
    rules, chooser, differed = rules_of(spec), random.Random(0), 0
    for seed in range(12):
        states = decisions(rules.game, seed)
        for state in chooser.sample(states, min(3, len(states))):
            player = chooser.randrange(rules.players)
            other = look_alike(state, player, chooser)
            differed += other.history() != state.history()
            first, second = (
                rules.resample(each, player, np.random.default_rng(seed)) for each in (state, other)
            )
            assert known(first, player) == known(state, player)
            assert ending(first) == ending(second)
            for seat in range(rules.players):
                assert known(first, seat) == known(second, seat)
    assert differed


@pytest.mark.slow
@pytest.mark.parametrize("spec", SPECS)
def test_states_that_look_alike_get_the_same_search(spec):
    game, chooser = make_game(f"openspiel:{spec}"), random.Random(0)
    states = decisions(game.rules.game, 2)
    for state in states[0], states[len(states) // 2]:
        other = look_alike(state, state.current_player(), chooser)
        first, second = (Search.best(game, seed=0).run(each, 30) for each in (state, other))
        assert first.moves == second.moves
    assert check(game, 1, seed=0, seconds=0.05).fault is None


@pytest.mark.parametrize(
    "spec",
    [
        "kuhn_poker:players=3",
        "leduc_poker:suit_isomorphism=true,players=3",
        "universal_poker:numRanks=3,numSuits=2,numHoleCards=2",
        "oh_hell:num_suits=2,num_cards_per_suit=4,num_tricks_fixed=2",
    ],
)
def test_deals_have_the_chances_that_openspiel_gives_them(spec):
    rules = rules_of(spec)

    def hands(state):
        return tuple(known(state, seat) for seat in range(rules.players))

    def deals(state, chance, steps):
        """Every history with these moves, whatever chance does."""
        if not steps:
            yield state, chance
        elif state.is_chance_node():
            for draw, share in state.chance_outcomes():
                child = state.child(draw)
                if known(child, player) == views[-len(steps)]:
                    yield from deals(child, chance * share, steps[1:])
        elif steps[0] in state.legal_actions():
            yield from deals(state.child(steps[0]), chance, steps[1:])

    for seed in range(0, 8, 2):
        state = random.Random(seed).choice(decisions(rules.game, seed))
        player, history, weights = state.current_player(), state.history(), Counter()
        views = [known(replayed(rules.game, history[: n + 1]), player) for n in range(len(history))]
        for other, chance in deals(rules.game.new_initial_state(), 1.0, history):
            if known(other, player) == known(state, player):
                weights[hands(other)] += chance
        assert_drawn_in_proportion(rules, state, player, weights, hands)


@pytest.mark.parametrize(
    ("spec", "deck", "cards_left"),
    [("hearts", 52, 7), (FREER_HEARTS, 52, 7), (BRIDGE, 52, 7), ("euchre", 24, 3)],
)
def test_the_last_cards_lie_in_every_way_that_the_play_allows(spec, deck, cards_left):
    rules, tried = rules_of(spec), 0
    start = 0 if spec == BRIDGE else 1  # The others first draw a direction or a dealer.
    for seed in range(5):
        states = decisions(rules.game, seed)[-cards_left:]
        state, player = states[0], states[0].current_player()
        history, wanted = state.history(), known(state, player)
        last = states[-1].child(states[-1].legal_actions()[0]).full_history()[len(history) :]
        own = {step.action for step in last if step.player == player}
        unseen = [
            c for c in range(deck) if c not in own and state.action_to_string(c) not in wanted[1]
        ]
        if len(unseen) > 6:  # a whole hand that has sat out
            continue
        weights, tried = Counter(), tried + 1
        for order in itertools.permutations(unseen):
            names = dict(zip(unseen, order, strict=True))
            other = replayed(
                rules.game, history[:start] + [names.get(a, a) for a in history[start:]]
            )
            if other and known(other, player) == wanted:
                weights[ending(other)] += 1
        assert_drawn_in_proportion(rules, state, player, weights, ending)
    assert tried


@pytest.mark.parametrize(
    "spec", [FREER_HEARTS, "hearts:pass_cards=false,qs_breaks_hearts=false", "oh_hell", BRIDGE]
)
def test_the_true_deal_is_never_ruled_out(spec):
    rules = rules_of(spec)
    for seed in range(1, 80, 2):
        for state in decisions(rules.game, seed)[::5]:
            history = state.history()
            for hand in UNSEEN_IN[rules.name](state, state.current_player()).hands:
                cards = {history[place] for place in hand.places}
                assert cards.issuperset(hand.holds)
                assert cards.difference(hand.holds).isdisjoint(hand.lacks)


def test_a_card_passed_in_hearts_is_not_seen_until_all_have_passed():
    game = make_game("openspiel:hearts")
    states = next(
        s for n in itertools.count() if (s := decisions(game.rules.game, n))[0].history()[0]
    )
    seen = [game.is_seen_by(state, game.actions(state)[0], 1) for state in states[:13]]
    assert seen[:3] + seen[6:9] == [False] * 6
    assert seen[12]


def test_each_pass_in_hearts_can_be_searched_and_hides_the_earlier_ones():
    game, rng = make_game("openspiel:hearts"), np.random.default_rng(0)
    states = next(
        s for n in itertools.count() if (s := decisions(game.rules.game, n))[0].history()[0]
    )
    for state in states[:12]:
        assert Search(game, seed=0).run(state, simulations=5).action in state.legal_actions()
    first_passes = {game.rules.resample(states[3], 1, rng).history()[53] for _ in range(400)}
    assert first_passes == set(range(52)).difference(states[3].legal_actions())


def test_hearts_can_be_played_without_passing():
    game = make_game("openspiel:hearts:pass_cards=false")
    for seed in range(10):
        assert game.moves(game.dealt_state(game.new_rng(seed))) == ["2C"]


def test_a_state_in_the_middle_of_a_deal_is_refused():
    game = make_game("openspiel:leduc_poker")
    with pytest.raises(ValueError, match="apply an outcome first"):
        Search(game, seed=0).run(replayed(game.rules.game, [0, 1, 1, 1]), simulations=5)


def test_a_deal_that_breaks_the_rules_is_never_used(monkeypatch):
    def without_voids(state, player, unseen_in=UNSEEN_IN["oh_hell"]):
        unseen = unseen_in(state, player)
        return unseen._replace(hands=[hand._replace(lacks=()) for hand in unseen.hands])

    monkeypatch.setitem(UNSEEN_IN, "oh_hell", without_voids)
    game = make_game("openspiel:oh_hell:num_tricks_fixed=12")
    with pytest.raises(ValueError, match="cannot be resampled"):
        Search(game, seed=0).run(decisions(game.rules.game, 0)[-12], simulations=200)
