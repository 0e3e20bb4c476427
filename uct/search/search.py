"""The search as Python calls it: its options, its memory and its clock."""

import contextlib
import functools
import math
from collections.abc import Callable, Iterable, Mapping
from time import perf_counter
from typing import Never, Self

import numpy as np

from bandit_core import UCB1, Rule
from bandit_core.compiled.origin import is_ours
from bandit_core.support import checks, specs
from games import Game, PythonGame
from games.adapters import adapter_for, is_compiled
from games.adapters.contract import MovesAtOnce
from games.adapters.generators import leaving_generators
from games.adapters.hidden_chance import HiddenChance
from games.adapters.kinds import in_turn, kind_of
from games.adapters.readings import Reading
from games.game import AnyAction, AnyState

from ..evaluators.batch import EvaluatorFunction
from ..models.model import AUTO, ModelName
from .assembly import assemble
from .base import Searcher
from .batching import open_roots
from .budget import MOST_SIMULATIONS, Budget
from .certain_steps import certain_steps
from .exploration import (
    RootEdges,
    add_noise,
    average_strategies,
    drawn,
    improved_policies,
    numpy_stream,
)
from .final_move import FinalMove, pooled
from .halving import Halving
from .many import ManySearch, Results, rows_of
from .nodes import Node, TreeView, root_node
from .options import Options
from .path import MAX_DEPTH
from .presets import strongest_settings
from .puct import tree_form
from .result import MoveStatistics, Progress, Result
from .root_parallel import RootParallel
from .shared_kernels import kernel_finder
from .simulation import simulate
from .tree import ROOT, Tree

_ROOTS = np.array([ROOT])
_PROGRESS_SECONDS = 0.1
_COPYING_SHARE = 0.1  # of a move's time, at most, goes on keeping the subtree
_TEXTBOOK_POLICY = UCB1()


class Search(Searcher):
    """Monte Carlo tree search. With no keyword it is textbook UCT (Kocsis and Szepesvári 2006):
    `policy` at every node, one new leaf and one random playout a simulation, and the most visited
    move at the end. `Search.best` chooses the keywords for you.

    >>> from games import ConnectFour
    >>> game = ConnectFour()
    >>> result = Search(game, policy=UCB1(), seed=0).run(game.position("112233"), simulations=1000)
    >>> result.move, result.value, result.simulations
    ('4', 1.0, 1000)

    Args:
        game: A built-in or compiled game, or an object of a plain Python class.
        policy: The bandit rule that chooses at each node.
        seed: With the same seed and simulations, one thread gives the same results.
        memory_mb: The most memory to take. A full tree stops growing, but keeps simulating.
        solver: Back proven results up the tree, and stop once the root is proven.
        exact: With the solver, the steps of the game's exact solver that each visit earns.
        transpositions: Use one node for a state, however it is reached.
        rave: Use RAVE, until an edge has had about this many visits of its own.
        priors: Start each edge with what the game's `priors` suggest, with this weight.
            By default 0, but PUCT takes a plain game's `priors` as its own.
        first_play: The mean of an untried edge. With None, every edge is tried once first.
        informed: Use the game's own playouts, or else ones that learn, in place of random ones.
        prune: Leave out the moves that the game can prove to be no better.
        expand_after: The visits after which an edge gets its node.
        reuse: Keep the subtree when the next state follows from the last.
        reclaim: Let a full tree drop its seldom visited nodes and grow on.
        threads: How many cores to use. In a duel they share one tree, with virtual loss.
        model: A file from `uct train`, "shipped" or "none". Rules that need one take the shipped.
        model_weight: How many visits the model's value of a move counts as, if it is accurate.
        model_value: The share of a leaf's value that comes from the model, and not a playout.
            By default 0, unless the model was trained from `observe`.
        uncertainty: Let the model count for less where a contextual rule is unsure of it.
        learn: Let a contextual rule learn during the search. By default only a blank model does.
        bellman: Value a node by its player's best edge, and not by the mean of all.
        best_return: For one player: value an edge by its best return, unless chance is met.
        power: Value a node by this power mean of its edges (Power-UCT). 1 is the usual mean.
        entropy: Above 0, search by MENTS with this temperature, in the game's units: a node is
            worth the soft maximum of its edges, and E2W chooses in place of `policy`.
        e2w: How often E2W takes any of a node's `K` edges: `e2w * K / ln(visits + 1)`.
        horizon: How many steps to look ahead, in a game that pays before its end.
        widening: In a game with `sample_action`, a node has `visits ** widening` actions.
        evaluator: Your network, in place of playouts: a function from a `Batch` of positions to
            their priors and values. It may be named as "file.py:name" or "file.onnx".
        batch: How many leaves the evaluator gets at once, at most.
        noise: The share of Dirichlet noise in the root's priors.
        temperature: Above 0, the move is drawn in proportion to `visits ** (1 / temperature)`.
        root: With "halving", the root's moves share the budget by sequential halving, in place of
            `policy`. With an `evaluator` it is "gumbel", which also weighs them by its priors.
    """

    _ranks_by_visits = True

    def __init__(
        self,
        game: object,
        policy: Rule = _TEXTBOOK_POLICY,
        seed: int | None = None,
        *,
        memory_mb: float = 512,
        solver: bool = False,
        exact: float = 0,
        transpositions: bool = False,
        rave: float = 0,
        priors: float | None = None,
        first_play: float | None = None,
        informed: bool = False,
        prune: bool = False,
        expand_after: int = 1,
        reuse: bool = False,
        reclaim: bool = False,
        threads: int = 1,
        model: ModelName = AUTO,
        model_weight: float = 4.0,
        model_value: float | None = None,
        uncertainty: bool = True,
        learn: bool | None = None,
        bellman: bool = False,
        best_return: bool = False,
        power: float = 1,
        entropy: float = 0,
        e2w: float = 0.1,
        horizon: int | None = None,
        widening: float = 0.5,
        evaluator: EvaluatorFunction | str | None = None,
        batch: int = 1,
        noise: float = 0,
        temperature: float = 0,
        root: str = "policy",
        **misspelt: Never,
    ) -> None:
        keywords = locals()
        specs.check_keys("search", misspelt, Options._fields)
        super().__init__(_as_game(game, evaluator), seed)
        if not isinstance(policy, Rule):
            raise ValueError(f"policy must be a rule such as UCB1(), not {checks.shown(policy)}")
        self._policy = policy
        self._options = options = Options.of(self.game, policy, keywords, _DEFAULTS)
        trees = options.threads if self.game.has_chance else 1
        memory_bytes = int(options.memory_mb * 2**20 / trees)
        self._adapter = adapter_for(self.game, memory_bytes, bool(options.evaluator))
        parts = assemble(options, self.game, self._adapter, policy)
        self._roles, self._memory, self._threads, self._outcomes, self._network = parts
        selector, transition = self._roles[0].selector, self._roles[0].transition
        self._halving = selector if isinstance(selector, Halving) else None
        by_visits = self._ranks_by_visits and options.ranks_by_visits and policy.favours_best
        self._final_move = FinalMove(
            self.game, self._adapter, transition, options.solver, by_visits
        )
        self._helpers = None
        if trees > 1:
            own = {name: keywords[name] for name in Options._fields} | {"threads": 1}
            own |= {"memory_mb": options.memory_mb / trees, "model": options.model}
            own["learn"] = options.learn
            kind: Callable[..., Search] = Search
            make = functools.partial(kind, self.game, policy, **own)
            self._helpers = RootParallel(self.game, make, trees - 1)
        self._many: ManySearch | None = None
        self._run: tuple[AnyState] | None = None  # the state of the last run
        self._simulate: Callable[..., int] | None = None
        self._lost_seconds = 0.0  # in a run that had to be made again
        self._best_with: dict[str, object] | None = None
        # What is kept of a plain game's rules, in a tree or another process, must follow them.
        is_kept = self._helpers or (options.reuse and not is_compiled(self.game))
        rules = self.game.users_rules if isinstance(self.game, PythonGame) and is_kept else None
        self._kept_rules = None if rules is None or is_ours(rules) else rules
        self._reading: Reading | None = None

    @classmethod
    def best(
        cls, game: object, seed: int | None = None, threads: int = 1, **settings: object
    ) -> Self:
        """The strongest search that we have measured for `game`.

        `settings` override its own. They are the keywords of `Search`, and `c` for its rule.
        """
        probed = _as_game(game, settings.get("evaluator"))

        def check(keywords: Mapping[str, object]) -> None:
            every = {**_DEFAULTS, **keywords, "threads": threads}
            every["evaluator"] = every["evaluator"] and len  # any function, so no file is loaded
            if isinstance(rule := keywords["policy"], Rule):
                Options.of(probed, rule, every, _DEFAULTS)

        try:
            with leaving_generators(probed):
                strongest = strongest_settings(probed, settings, check)
        except MovesAtOnce:
            return cls.best(
                in_turn(getattr(probed, "users_rules", game)), seed, threads, **settings
            )
        make: Callable[..., Self] = cls  # the constructor checks the settings
        search = make(game, seed=seed, threads=threads, **strongest)
        search._best_with = settings
        return search

    @property
    def policy(self) -> Rule:
        """The rule at each node."""
        return tree_form(self._policy)

    @property
    def memory_bytes(self) -> int:
        """The size of the last run's tree."""
        return self._memory.used_bytes

    @property
    def tree(self) -> Node:
        """The root of the last run's tree. Its nodes are valid until the next run."""
        if not ((run := self._run) and self.memory_bytes):
            raise ValueError("there is no tree to look into: run the search first")
        parts = self.game, self._adapter, self._memory.tree.blocks, self._outcomes
        return root_node(TreeView(*parts, lambda: self._run is run), *run)

    def run_many(self, states: Iterable[AnyState], simulations: int) -> Results:
        """Search each of `states`. With an `evaluator`, their leaves share its batches.

        A batch then has a leaf from each of up to 1,024 states, or more if `batch` is larger. The
        trees are not kept, and have no proofs.
        """
        states, budget = list(states), Budget(simulations)
        for state in states:
            self._check(state)
        if not self._network:
            rows = [rows_of(self.game, state, self.run(state, simulations)) for state in states]
            return Results(self.game, self.game.action_count(), rows)
        many = self._many or ManySearch(self.game, self._adapter, self.policy, self._options)
        with self._alone():
            self._many, self._run, self._memory.last_root = many, None, None
            return self._exactly(lambda: many.run(states, budget.simulations, self._rng))

    def choose(self, state: AnyState, budget: Budget) -> AnyAction:
        is_drawn = self._options.temperature or self.game.has_hidden_information
        if self._helpers or is_drawn or self._options.root != "policy" or self._options.best_return:
            return super().choose(state, budget)
        return self._final_move.action(self.grow(state, budget), self._rng)

    def grow(self, state: AnyState, budget: Budget) -> Tree:
        """The tree of a run, valid until the next, for a state known to be sound and unfinished."""
        return self._exactly(lambda: self._grow(state, budget, None))[0]

    def restart(self, seed: int | None) -> None:
        super().restart(seed)
        if self._helpers:
            self._helpers.restart(self._rng.item())
        self._forget()

    def prepare(self) -> None:
        super().prepare()
        self._memory.prepare()
        self._forget()

    def release_memory(self) -> None:
        self._memory.release()

    def _made_for(self, game: Game) -> Searcher:
        if self._best_with is None:
            return super()._made_for(game)
        return self.best(game, None, self._options.threads, **self._best_with)

    def _follow_rules(self) -> None:
        """Drop what was kept of the rules, if they have been changed since the last run."""
        earlier, self._reading = self._reading, None
        if earlier and not earlier.is_like(Reading(self._kept_rules)):
            self._memory.last_root = None
            if self._helpers:
                self._helpers.renew(self._rng.item())

    def _forget(self) -> None:
        self._run = None
        self._memory.last_root = None
        self._reset(forget=True)

    def _reset(self, forget: bool) -> None:
        for roles in self._roles:
            for role in roles.transition, roles.evaluator, roles.backup:
                role.reset(forget)

    def _search(self, state: AnyState, budget: Budget, progress: Progress | None) -> Result:
        def alone(budget: Budget) -> Result:
            return self._result(state, *self._grow(state, budget, progress))

        if not self._helpers:
            return alone(budget)
        self._follow_rules()
        self._helpers.start(self._rng.item())
        result = pooled(self._helpers.run(alone, state, budget), self._final_move.by_visits)
        if self.game.samples_actions:
            return result
        return result._replace(action=self.game.action_named(state, result.move))

    def _grow(
        self, state: AnyState, budget: Budget, progress: Progress | None
    ) -> tuple[Tree, int, float]:
        """The tree, the number of simulations, and the time at which they started."""
        adapter, options, memory, rng = self._adapter, self._options, self._memory, self._rng
        self._follow_rules()
        game, root = adapter.game, memory.enter(state, rng.item(), budget)
        own = game, self._roles[0]
        scratch = adapter.copy(root, MAX_DEPTH)
        # A user's states may differ in their types, and their code may change.
        if self._simulate is None or not game.is_trusted:
            kernel = kernel_finder(game, root, self.policy, options)
            self._simulate = kernel(simulate, *own, memory.tree, root, scratch, rng, 1, 1)
            self._final_move.prepare(kernel, memory.tree, rng)
            if self._network:
                self._open: Callable[..., None] = kernel(
                    open_roots, *own, memory.tree, root, scratch, rng, _ROOTS
                )
        self._run = (adapter.kept(self.game, state) if self.game.has_chance else state,)
        start, self._lost_seconds = perf_counter() - self._lost_seconds, 0.0
        most = self._take_root(state, budget, start)
        try:
            done = self._simulate_all(state, (root, scratch), budget, most, start, progress)
            if self._outcomes:
                is_proof = self._is_proven()
                steps = certain_steps(memory.tree.blocks, self._outcomes, root, is_proof)
                adapter.retake(steps, is_proof, most if is_proof else done)
            self._leave(state)
        except HiddenChance:
            self._lost_seconds = perf_counter() - start
            raise
        except BaseException as error:
            with contextlib.suppress(Exception):
                self._keep_after(error, state)
            raise
        finally:
            self._reading = None if self._kept_rules is None else Reading(self._kept_rules)
        return memory.tree, done, start

    def _simulate_all(
        self,
        state: AnyState,
        roots: tuple[AnyState, AnyState],
        budget: Budget,
        most: int,
        start: float,
        progress: Progress | None,
    ) -> int:
        """Spend the budget, in slices. `roots` are the state and its copy, for compiled code."""
        adapter, options, memory, rng = self._adapter, self._options, self._memory, self._rng
        own, run, done, reported = (adapter.game, self._roles[0]), self._simulate, 0, start
        assert run
        if self._network or options.noise or options.temperature:
            self._open_root(state, budget, (*own, memory.tree, *roots, rng))
        for work in budget.slices(start, adapter.first_slice):
            tree = memory.tree
            if self._halving:
                self._halving.plan(budget, done, perf_counter() - start)
            if self._threads and done:
                done += self._threads.run(self._tasks(run, tree, roots[0]), most - done, work)
            else:
                done += run(*own, tree, *roots, rng, most - done, work)
            adapter.review()
            if done >= most or self._is_proven():
                break
            if options.reclaim and tree.is_full():
                memory.reclaim(start + budget.seconds)
            if progress and perf_counter() - reported >= _PROGRESS_SECONDS:
                progress(self._result(state, memory.tree, done, start))
                reported = perf_counter()
        return done

    def _is_proven(self) -> bool:
        return self._options.solver and bool(self._memory.tree.blocks["is_proven"].item(ROOT))

    def _leave(self, state: AnyState) -> None:
        self._adapter.leave()
        if self._options.reuse:
            self._memory.last_root = self._adapter.kept(self.game, state)

    def _keep_after(self, error: BaseException, state: AnyState) -> None:
        """An error loses only the simulations under way, unless threads may have left locks."""
        tree = self._memory.tree
        is_sound = not self._threads or isinstance(error, KeyboardInterrupt)
        if is_sound and tree.used[0] and tree.blocks["pulls"].item(ROOT):
            if self._network:
                tree.blocks["virtual"][: tree.used[0]] = 0
            self._leave(state)

    def _open_root(self, state: AnyState, budget: Budget, arguments: tuple[object, ...]) -> None:
        """Make the root before the first simulation, to evaluate it and to add noise to it."""
        blocks, options = self._memory.tree.blocks, self._options
        if options.root == "gumbel" and budget.seconds < math.inf:
            raise ValueError("root=gumbel plans for a number of simulations, so it takes no time")
        if self._network:
            self._network.start([state], budget.simulations, blocks, self._outcomes)
            self._open(*arguments, _ROOTS.copy())
        elif self._simulate:
            self._simulate(*arguments, 0, 0)
        if options.noise or options.temperature or options.root == "gumbel":
            add_noise(RootEdges.of(blocks, _ROOTS), options, numpy_stream(self._rng))

    def _tasks(
        self, run: Callable[..., int], tree: Tree, root: AnyState
    ) -> list[Callable[[int, int], int]]:
        """A call of the kernel for each thread, with a state and a random stream of its own."""
        game, seed, tasks = self._adapter.game, self._rng.item() * len(self._roles), []
        for number, roles in enumerate(self._roles):
            stream = checks.seeded(seed + number) if number else self._rng
            scratch = self._adapter.copy(root, MAX_DEPTH)
            tasks.append(functools.partial(run, game, roles, tree, root, scratch, stream))
        return list(tasks)

    def _take_root(self, state: AnyState, budget: Budget, start: float) -> int:
        """Keep what is known about `state`, and say how many simulations may be added."""
        is_kept = self._memory.follow(state, start + _COPYING_SHARE * budget.seconds)
        tree, self._memory.last_root = self._memory.tree, None  # until the run has ended well
        visits = tree.blocks["pulls"].item(ROOT) if is_kept else MOST_SIMULATIONS
        would_overflow = visits + budget.simulations > MOST_SIMULATIONS > budget.simulations
        if visits <= MOST_SIMULATIONS // 2 and not would_overflow:
            return min(budget.simulations, MOST_SIMULATIONS - visits)
        tree.used[0] = 0
        tree.table.clear(None)
        self._reset(forget=False)
        return budget.simulations

    def _result(self, state: AnyState, tree: Tree, simulations: int, start: float) -> Result:
        edge, shares, options = None, None, self._options
        if options.root == "gumbel":
            shares, (edge,) = improved_policies(
                self._adapter.game, RootEdges.of(tree.blocks, _ROOTS)
            )
        elif self._halving:
            edge = self._halving.winner(tree)
        elif options.temperature:
            visits = RootEdges.of(tree.blocks, _ROOTS).read("count")
            (edge,) = drawn(visits, options.temperature, numpy_stream(self._rng.copy()))
        elif self.game.has_hidden_information and self.policy.keeps_average:
            shares = average_strategies(RootEdges.of(tree.blocks, _ROOTS))
            (edge,) = drawn(shares, 1, numpy_stream(self._rng.copy()))
        if options.best_return and self._outcomes:  # the highest of many means would be a lucky one
            has_means = self._outcomes.has_met_chance.item()
            self._final_move.rank(has_means and self._ranks_by_visits and self.policy.favours_best)
        result = self._final_move.result(tree, self._rng, edge)
        if self.game.samples_actions:  # an action may have been drawn twice
            result = pooled([result], self._final_move.by_visits)
        moves, mixture = result.moves, result.mixture
        if shares is not None and not mixture:  # `priors` has the moves in the order of the edges
            mixture = dict.fromkeys(self.game.moves(state), 0.0)
            mixture |= zip(result.priors or list(mixture), shares[0].tolist(), strict=False)
        if options.entropy and self.game.shares_one_point:  # a soft value can pass the ends
            moves = tuple(m._replace(mean=m.mean and min(max(m.mean, 0.0), 1.0)) for m in moves)
            result = result._replace(value=min(max(result.value, 0.0), 1.0))
        if self._options.prune:
            listed = self._adapter.listed_at_root() or self.game.actions(state)
            pruned = set(map(self.game.move_name, listed)).difference(move.move for move in moves)
            moves += tuple(MoveStatistics(move, 0, None) for move in sorted(pruned))
        effort = simulations, perf_counter() - start
        return Result(*result[:4], *effort, moves, result.line, result.priors, mixture)


def _as_game(game: object, evaluator: object) -> Game:
    return kind_of(game, may_probe=not (evaluator or hasattr(game, "evaluate")))


_DEFAULTS = Search.__init__.__kwdefaults__ or {}
