"""From a search's options to the classes that take its roles, and the fields that they keep."""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bandit_core import Rule
from bandit_core.compiled.lanes import LANES
from bandit_core.compiled.memory import Fields, Floats, Records, aligned
from bandit_core.rule import EdgeStats
from games import Game
from games.adapters import Adapter
from games.adapters.bridge import PlacesGame
from games.for_search import look_ahead
from games.trace import NoTrace

from ..evaluators import Evaluator
from ..evaluators.board import BoardEvaluator
from ..evaluators.bounds import Bounds
from ..evaluators.mast import Mast, mast_memory
from ..evaluators.network import NetworkEvaluator
from ..evaluators.observation import ObservationEvaluator
from ..evaluators.python import PythonEvaluator
from ..evaluators.rollout import (
    ActionKeys,
    ActionWeights,
    Estimate,
    GamePriors,
    InformedRollout,
    NoPriors,
    Rollout,
)
from ..evaluators.watched import ChanceWatch, Unwatched, WatchedRollout
from ..models import BoardModel, GameModel, ObservationModel
from . import endings, growth, ments, scale
from .backup import BestReturn, DiscountedMean, Mean
from .batching import ChooseInBatch, VirtualStats
from .bellman import Bellman, ProvenBellman
from .chance import Outcomes
from .expansion import AllActions, SensibleActions, SensibleFirst
from .gumbel import Gumbel
from .halving import Halving
from .history_values import HistoryValues
from .information_sets import ByAvailability, ChooseAvailable, InformationSets
from .max_n import MaxN
from .memory import TreeMemory
from .network import Network
from .options import Options, has_evaluate
from .parallel import DeferredMean, Threads, VirtualLoss, new_pending
from .path import new_paths
from .power_mean import PowerMean, ScaledPowerMean
from .priors import PriorStats
from .puct import tree_form
from .rave import FirstPlayers, Rave, RaveStats, ScaledRave, ScaledRaveStats
from .reuse import Copying, Rerooting
from .roles import ActionSource, Backup, Roles, Selector, Transition
from .roots import OneRoot
from .selection import ChooseAhead, ChooseAheadByPriors, ChooseOnDescent, ChooseWithFloor
from .solver import Solver
from .sync import Locks, OneThread
from .transitions import Certain, Chance, ListedChance
from .transpositions import NoTable, TranspositionTable
from .tree import Tree, block_type, blocks_for
from .widening import OneDraw, Widening

_MAST_CANDIDATES = 3
_VIRTUAL_LOSS = 1.0
_ROOT_ROOM = 128  # blocks
_LARGEST_TABLE_BYTES = 8 * 2**20  # stays in the processor's cache


class Assembly(NamedTuple):
    roles: list[Roles]  # for each thread that shares the tree
    memory: TreeMemory
    threads: Threads | None
    outcomes: Outcomes | None
    network: Network | None


def assemble(options: Options, users_game: Game, adapter: Adapter, rule: Rule) -> Assembly:
    game, memory = adapter.game, adapter.memory_bytes
    rule, network = ments.E2W(options.e2w) if options.entropy else rule, None
    if options.evaluator:
        network = Network(options.evaluator, users_game, adapter, options.batch, memory // 4)
        memory -= memory // 4
    table_bytes = min(memory // 16, _LARGEST_TABLE_BYTES)
    entries = 1 << (table_bytes // 8).bit_length() - 1
    is_timeless = options.bellman and options.transpositions and game.discount < 1
    is_timeless = is_timeless and not (options.horizon or game.horizon)
    transition: Transition = Certain()
    outcomes = None
    if game.has_hidden_information:
        transition = InformationSets.new(game, options.horizon or look_ahead(game))
    elif game.has_chance or not game.pays_only_at_end:
        kinds = Bellman.sums_kept if options.values_nodes else 2
        outcomes, memory = Outcomes.new(game.players, kinds, memory // 3), memory - memory // 3
        kind = ListedChance if options.solver and game.lists_outcomes else Chance
        chance = outcomes, adapter.draws, options.horizon or look_ahead(game), is_timeless
        transition = Widening(*chance, options.widening) if game.samples_actions else kind(*chance)
    solved = np.zeros(entries if options.exact else 1, np.int64) if options.solver else None
    tree_rule = tree_form(rule)
    roles = [
        _roles(options, game, rule, tree_rule, transition, outcomes, solved, network)
        for _ in range(1 if game.has_chance else options.threads)
    ]
    table = (
        TranspositionTable.new(entries // 4, is_timeless) if options.transpositions else NoTable()
    )
    threads = Threads(len(roles) - 1) if roles[1:] else None
    sync, largest = threads.locks if threads else OneThread(), blocks_for(game.max_actions)
    root_room = min(largest, _ROOT_ROOM) if outcomes and options.reuse else 0
    root_room = largest if game.samples_actions else root_room
    dtype = block_type(tree_rule, _block_fields(options, game))

    def new_tree(capacity: int) -> Tree:
        blocks, used = aligned((capacity,), dtype), np.zeros(1, np.uint32)
        return Tree(blocks, used, largest, root_room, options.reclaim, sync, table)

    memory -= table_bytes * (bool(options.exact) + options.transpositions)
    parts = adapter, new_tree, memory // dtype.itemsize
    is_copied = options.keeps_nodes and not outcomes
    if parts[2] < largest * (1 + (is_copied or game.samples_actions)) * (
        8 if options.reclaim else 1
    ):
        raise ValueError(f"memory_mb={options.memory_mb:g} is too little for this game and search")
    trees = Copying(*parts) if is_copied else TreeMemory(*parts)
    if outcomes and options.reuse:
        trees = Rerooting(*parts, outcomes)
    return Assembly(roles, trees, threads, outcomes, network)


def _block_fields(options: Options, game: Game) -> Fields:
    is_duel = game.shares_one_point
    fields: Fields = ()
    if options.rave:
        fields += (RaveStats if is_duel else ScaledRaveStats).block_fields
    elif options.has_priors:
        fields += PriorStats.block_fields
    if isinstance(options.model, GameModel):
        fields += NetworkEvaluator.block_fields
    if isinstance(options.model, BoardModel):
        fields += BoardEvaluator.block_fields
    if options.evaluator:
        fields += (*VirtualStats.block_fields, *PythonEvaluator.block_fields, *endings.BLOCK_FIELDS)
    if options.root == "gumbel":
        fields += Gumbel.block_fields
    if options.root == "gumbel" or not is_duel:
        fields += scale.BLOCK_FIELDS
    if options.values_nodes and not (is_duel or game.has_hidden_information):
        fields += Bellman.block_fields(game.players)
    if options.power != 1 and is_duel:
        fields += PowerMean.block_fields
    if options.best_return:
        fields += BestReturn.block_fields
    if options.entropy:
        fields += ments.BLOCK_FIELDS
    if game.has_hidden_information:
        fields += InformationSets.block_fields
    if game.samples_actions:
        fields += growth.BLOCK_FIELDS
    if options.solver:
        fields += Solver.block_fields if is_duel else MaxN.block_fields(game.players)
    if options.transpositions:
        fields += TranspositionTable.block_fields
    if options.threads > 1 and not game.has_chance:
        fields += Locks.block_fields
    if options.keeps_nodes and not game.has_chance:
        fields += (("origin", "u4"),)
    return fields


def _roles(
    options: Options,
    game: Game,
    rule: Rule,
    tree_rule: Rule,
    transition: Transition,
    outcomes: Outcomes | None,
    solved: NDArray[np.int64] | None,
    network: Network | None,
) -> Roles:
    rows = blocks_for(game.max_actions)
    shares_tree = options.threads > 1 and not (outcomes or game.has_hidden_information)
    pending = new_pending() if shares_tree else None
    selector = _selector(options, game, rule, tree_rule, network, pending)
    backup = _backup(options, game, tree_rule, outcomes, solved, pending)
    trace = FirstPlayers.new(game) if options.rave else None
    path_fields = (Chance.path_fields + Bellman.path_fields * options.values_nodes) * bool(outcomes)
    return Roles(
        Halving.new(selector, game) if options.root == "halving" else selector,
        transition,
        network.evaluator(rule) if network else _evaluator(options, game, rule, trace, transition),
        (ScaledRave if outcomes else Rave)(backup, trace) if trace else backup,
        _action_source(game, options.prune, isinstance(backup, MaxN)),
        OneRoot(),
        options.expand_after,
        network.new_paths(path_fields) if network else new_paths(1, game.players, path_fields),
        np.zeros(rows * LANES, np.uint16),
        _even_weights(rows).copy(),
    )


def _action_source(game: Game, prunes: bool, has_max_n: bool) -> ActionSource:
    if game.samples_actions:
        return OneDraw()
    if prunes:
        return SensibleFirst.new(game) if has_max_n else SensibleActions()
    return AllActions()


@functools.lru_cache(maxsize=16)
def _even_weights(rows: int) -> Floats:
    """To be copied, which takes a tenth of the time of `np.ones`."""
    return np.ones((rows, LANES))


def _selector(
    options: Options,
    game: Game,
    rule: Rule,
    tree_rule: Rule,
    network: Network | None,
    pending: Records | None,
) -> Selector:
    stats, scores = _stats(options, game), np.empty((blocks_for(game.max_actions), LANES))
    if network and options.root == "gumbel":
        return Gumbel(tree_rule, stats, scores, network.simulations, np.empty(game.max_actions))
    if network:
        return ChooseInBatch(tree_rule, stats, scores)
    if pending is not None:
        return VirtualLoss(tree_rule, stats, scores, pending)
    if not (game.has_hidden_information or game.samples_actions):
        has_own_priors = options.priors and game.has_action_weights and rule.takes_prior
        ahead = ChooseAheadByPriors if has_own_priors else ChooseAhead
        return (ChooseWithFloor if options.bellman else ahead)(tree_rule, stats, scores)
    # The edges change. Without the game's priors, PUCT shares its own among those of each choice.
    rule = tree_rule if options.priors else rule.for_tree()
    if game.samples_actions:
        return (ChooseWithFloor if options.bellman else ChooseOnDescent)(rule, stats, scores)
    takes_best_score = type(rule).choose is Rule.choose
    return ChooseAvailable(rule, stats, scores, ByAvailability(rule), takes_best_score)


def _backup(
    options: Options,
    game: Game,
    rule: Rule,
    outcomes: Outcomes | None,
    solved: NDArray[np.int64] | None,
    pending: Records | None,
) -> Backup:
    if game.has_hidden_information:
        return (HistoryValues if options.bellman else DiscountedMean)(rule)
    if outcomes:
        means = _mean_of_returns(options, rule, outcomes)
        return MaxN.new(means, outcomes, game) if options.solver else means
    mean = _mean_in_duel(options, rule, pending)
    return mean if solved is None else Solver.new(mean, options.exact, solved)


def _mean_of_returns(options: Options, rule: Rule, outcomes: Outcomes) -> DiscountedMean:
    if options.bellman:
        return (ProvenBellman if options.solver else Bellman)(rule, outcomes)
    if options.power != 1:
        return ScaledPowerMean(rule, outcomes, options.power)
    if options.entropy:
        return ments.ScaledSoftMaximum(rule, outcomes, options.entropy)
    if options.best_return:
        return BestReturn(rule, outcomes.has_met_chance)
    return DiscountedMean(rule)


def _mean_in_duel(options: Options, rule: Rule, pending: Records | None) -> Mean:
    if pending is not None:
        return DeferredMean(rule, pending)
    if options.power != 1:
        return PowerMean(rule, options.power)
    if options.entropy:
        return ments.SoftMaximum(rule, options.entropy)
    return Mean(rule)


def _stats(options: Options, game: Game) -> EdgeStats:
    if not options.has_priors:
        return EdgeStats()
    first_play = float(options.first_play is not None), options.first_play or 0.0
    if options.evaluator:
        return VirtualStats(*first_play, _VIRTUAL_LOSS)
    rave = RaveStats if game.shares_one_point else ScaledRaveStats
    return rave(*first_play, 1 / options.rave) if options.rave else PriorStats(*first_play)


def _evaluator(
    options: Options, game: Game, rule: Rule, trace: FirstPlayers | None, transition: Transition
) -> Evaluator:
    priors: NoPriors | GamePriors | ActionWeights = NoPriors()
    if game.has_action_weights and options.priors:
        priors = ActionWeights(
            0.0 if rule.takes_prior else options.priors, np.empty(game.max_actions)
        )
    elif options.priors:
        priors = GamePriors.new(game, options.priors)
    is_general = not game.shares_one_point
    keys = ActionKeys(np.empty(game.max_actions, np.uint16)) if trace and is_general else NoPriors()
    parts = np.zeros(game.max_actions + LANES, np.uint16), trace or NoTrace(), priors, keys
    rollout: Rollout
    watch: Unwatched | ChanceWatch = Unwatched()
    if options.best_return and isinstance(transition, Chance):
        watch = ChanceWatch(transition.draws, transition.outcomes.has_met_chance)
    learns = options.informed and not game.has_informed_playout
    # A continuous environment's playouts hold their actions, and watch for chance themselves.
    is_uniform = game.plays_at_random and not (game.samples_actions and game.has_own_playout)
    # A playout that the search cannot see into would tell RAVE nothing.
    if learns or (trace and is_general and game.plays_at_random and not options.informed):
        rollout = Mast(
            *parts, *mast_memory(game.players, _MAST_CANDIDATES if options.informed else 1), watch
        )
    elif isinstance(watch, ChanceWatch) and is_uniform:
        rollout = WatchedRollout(*parts, watch, game.samples_actions)
    elif isinstance(game, PlacesGame) and has_evaluate(game.facts):
        rollout = Estimate(*parts, Bounds.of(game))
    else:
        rollout = (InformedRollout if options.informed else Rollout)(*parts)
    if not options.model:
        return rollout
    if isinstance(options.model, ObservationModel):
        return ObservationEvaluator.new(game, rollout, options.model, options.model_value)
    if isinstance(options.model, BoardModel):
        shares = options.model_weight, options.model_value
        return BoardEvaluator.new(game, rollout, options.model, *shares)
    trust = options.model_weight, options.model_value, options.uncertainty, options.learn
    return NetworkEvaluator.new(game, rollout, options.model, rule, *trust)
