"""OpenSpiel's games, as plain games (docs/openspiel.md).

States are OpenSpiel's own, and actions are its numbers. Its chance nodes are played within `step`.
"""

import functools
import random
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from bandit_core.support import specs
from bandit_core.support.checks import shown

from ..game import MOST_ACTIONS
from ..match import LONGEST_GAME
from .openspiel_dealer import Dealer
from .openspiel_library import cause_in, drawn, hides_information, load
from .plain import PythonGame
from .simultaneous import InTurn, SimultaneousGame, Turn

if TYPE_CHECKING:
    import pyspiel

Outcome: TypeAlias = tuple[float, "pyspiel.State", Sequence[float]]

PREFIX = "openspiel"
_CHANCE, _EVERYONE, _TERMINAL = -1, -2, -4  # what OpenSpiel gives as the player to move
_NO_ACTION = -1
_MOST_OUTCOMES = 64
_LONGEST_HORIZON = 10**9

#: The games whose diagram, player and move number decide all that follows. In the others, the
#: diagram may leave out repetitions, counters or half a turn, so a key holds the whole history.
_SHOWN_IN_FULL = frozenset(
    {"2048", "breakthrough", "catch", "cliff_walking", "clobber", "connect_four", "gomoku"}
    | {"dots_and_boxes", "havannah", "hex", "mancala", "nim", "othello", "pentago", "tic_tac_toe"}
    | {"mnk", "y"}
)
#: The games in which an action has one name in every state, but for this mark of its player.
_PLAYER_MARKS = {
    **dict.fromkeys(("clobber", "gomoku", "havannah", "hex", "othello", "pentago", "y"), ""),
    **{"breakthrough": r"\*", "connect_four": "^x", "dots_and_boxes": "^P1", "go": "^B "},
    **{"mnk": "^x", "nim": "", "tic_tac_toe": "^x"},
}


class _Size(NamedTuple):
    """A bound on the bytes of a state, which OpenSpiel does not give. The tests check it."""

    fixed: int = 1500
    a_character: int = 5  # of its diagram
    a_move: int = 100


_SIZES = {
    **dict.fromkeys(("go", "cursor_go"), _Size(fixed=9000)),
    **dict.fromkeys(("lines_of_action", "oware"), _Size(a_move=220)),  # They keep earlier boards.
    "morpion_solitaire": _Size(fixed=100_000),
    "twixt": _Size(a_character=11),
}


def names_openspiel(spec: str) -> bool:
    return spec.partition(":")[0].strip().lower().replace("_", "").replace("-", "") == PREFIX


def parse_spec(spec: str) -> tuple[str, dict[str, object]]:
    """The name and the settings in `openspiel:NAME:key=value`."""
    name, _, settings = spec.partition(":")[2].partition(":")
    if not re.fullmatch(r"\s*[\w-]+\s*", name):
        raise ValueError("name one of OpenSpiel's games, as in openspiel:hex:board_size=7")
    return name.strip().lower().replace("-", "_"), specs.parse_settings(settings, name.strip())


@functools.lru_cache(maxsize=32)
def load_openspiel(spec: str) -> "OpenSpielGame":
    name, settings = parse_spec(spec)
    rules = OpenSpiel(name, **settings)
    return _SimultaneousGame(InTurn(rules)) if rules.is_simultaneous else OpenSpielGame(rules)


class OpenSpiel:
    """The rules of OpenSpiel's game `name`, with its own `settings`.

    A game that begins with chance, as backgammon does, begins here with the one move `start`.
    One in which something is hidden begins after that, with its cards dealt.
    """

    def __init__(self, name: str, /, **settings: object) -> None:
        self.name, self.settings = name, settings
        self.game, self._first = load(name, settings)
        game, kind = self.game, self.game.get_type()
        self.players: int = game.num_players()
        self._start: int = game.num_distinct_actions()
        self.action_count = (
            self._start + self._first.is_chance_node() if self._start < MOST_ACTIONS else 0
        )
        self.is_simultaneous: bool = kind.dynamics.name == "SIMULTANEOUS"
        self._nothing = (0.0,) * self.players
        self._pays_at_end = kind.reward_model.name == "TERMINAL"
        self._is_shown_in_full = name in _SHOWN_IN_FULL
        # A search keeps none of a simultaneous game's states, but only their keys.
        self._size = _Size(0, 0, 0) if self.is_simultaneous else _SIZES.get(name, _Size())
        self._has_fixed_names = name in _PLAYER_MARKS and "string_rep" not in settings
        if game.max_game_length() >= LONGEST_GAME:
            # Some games do not keep to the length that they give, as maedn does not.
            self.horizon = min(10 * game.max_game_length(), _LONGEST_HORIZON)
        if self._pays_at_end:  # Otherwise OpenSpiel bounds only the total of a whole game.
            self.return_range = min(game.min_utility(), 0.0), max(game.max_utility(), 0.0)
            if self.players > 1 and kind.utility.name in ("ZERO_SUM", "CONSTANT_SUM"):
                self.constant_sum = game.utility_sum()
        if kind.chance_mode.name != "DETERMINISTIC" or self._first.is_chance_node():
            self.outcomes = self._outcomes
        if kind.provides_observation_tensor:
            self._shape, self.observe = tuple(game.observation_tensor_shape()), self._observe
        if hides_information(kind):
            self._last_dealer: tuple[object, Dealer] | None = None
            self.information_state, self.resample = self._information_state, self._resample
        if not self._has_fixed_names:
            self.playout = self._playout

    def __reduce__(self) -> tuple[object, ...]:
        return functools.partial(OpenSpiel, self.name, **self.settings), ()

    def initial_state(self, rng: np.random.Generator) -> "pyspiel.State":
        state, is_dealt = self.copy(self._first), self.is_simultaneous or hasattr(self, "resample")
        while is_dealt and state.is_chance_node():
            # Hearts lists every direction of passing as an outcome, even with `pass_cards=false`.
            draw, legal = drawn(state.chance_outcomes(), rng.random()), state.legal_actions()
            state.apply_action(legal[0] if len(legal) == 1 else draw)
        return state

    def copy(self, state: "pyspiel.State") -> "pyspiel.State":
        if self.name != "morpion_solitaire":
            return state.clone()
        # Its clones point into their original, and crash once that is freed.
        copy = self.game.new_initial_state()
        for action in state.history():
            copy.apply_action(action)
        return copy

    def key(self, state: "pyspiel.State") -> "_Key":
        text, moves, size = str(state), state.move_number(), self._size
        past = moves if self._is_shown_in_full else state.history_str()
        nbytes = size.fixed + size.a_character * len(text) + size.a_move * moves
        return _Key(state.current_player(), past, text, nbytes)

    def player(self, state: "pyspiel.State") -> int | tuple[int, ...]:
        if (player := state.current_player()) == _EVERYONE:
            return tuple(filter(state.legal_actions, range(self.players)))
        return max(player, 0)

    def actions(self, state: "pyspiel.State", player: int | None = None) -> Sequence[int]:
        if not self._has_fixed_names and state.is_chance_node():  # Those games have no chance.
            return [self._start]
        return state.legal_actions() if player is None else state.legal_actions(player)

    def with_names(self, state: "pyspiel.State", player: int, actions: list[int]) -> list[int]:
        """Actions that know their names. A search does without, since they take long to make."""
        if self._has_fixed_names or not actions or state.is_chance_node():
            return actions
        names = _Names(self.copy(state), player)
        return [_Action(number).named_by(names) for number in actions]

    def step(
        self, state: "pyspiel.State", action: int | tuple[int, ...], rng: np.random.Generator
    ) -> tuple["pyspiel.State", Sequence[float]]:
        # A game that is written in Python may give the array that it goes on adding to.
        before = None if self._pays_at_end else list(state.returns())
        try:
            if isinstance(action, tuple):
                own = iter(action)
                choices = map(state.legal_actions, range(self.players))
                state.apply_actions([next(own) if legal else _NO_ACTION for legal in choices])
            elif action != self._start or not state.is_chance_node():
                state.apply_action(action)
            while (player := state.current_player()) == _CHANCE:
                state.apply_action(drawn(state.chance_outcomes(), rng.random()))
        except RuntimeError as error:
            raise self._failure(error) from error
        if before is None:
            return state, state.returns() if player == _TERMINAL else self._nothing
        return state, _gains(before, state)

    def show(self, state: "pyspiel.State", player: int | None = None) -> str:
        if state.is_chance_node():
            return "Chance begins this game: play start."
        if player is not None:
            return self._information_state(state, player).rstrip()
        if hasattr(state, "debug_string"):  # Chess and shogi otherwise show one line of FEN.
            return state.debug_string().split("\n\n")[1].partition("\nTo play")[0]
        return re.sub(r"\x1b\[[\d;]*m", "", str(state)).rstrip()  # without its colours

    def move_name(self, action: int) -> str:
        if isinstance(action, _Action):
            return action.names.by_action[action]
        if self._has_fixed_names:
            name = self._first.action_to_string(0, action)
            return _as_move(re.sub(_PLAYER_MARKS[self.name], "", name))
        return "start" if action == self._start else str(action)

    def _information_state(self, state: "pyspiel.State", player: int) -> str:
        return state.information_state_string(player)

    def _resample(
        self, state: "pyspiel.State", player: int, rng: np.random.Generator
    ) -> "pyspiel.State":
        asked, last = (player, state.history()), self._last_dealer
        if last is None or last[0] != asked:  # A search asks about its root again and again.
            if state.is_terminal() or not asked[1]:
                return state
            if state.is_chance_node():
                raise ValueError(
                    f"chance moves in this state of {self.name}: apply an outcome first"
                )
            last = self._last_dealer = asked, Dealer(self.name, state, player)
        return last[1].resample(rng)

    def _outcomes(self, state: "pyspiel.State", action: int) -> list[Outcome]:
        """None are listed where there are too many for a proof ever to cover them."""
        first = state.clone() if action == self._start else state.child(action)
        waiting, found = [(1.0, first)], list[Outcome]()
        while waiting:
            chance, reached = waiting.pop()
            if not reached.is_chance_node():
                found.append((chance, reached, self._paid(state, reached)))
                continue
            draws = reached.chance_outcomes()
            if len(found) + len(waiting) + len(draws) > _MOST_OUTCOMES:
                return []
            waiting += [(chance * share, reached.child(draw)) for draw, share in draws if share]
        return found

    def _observe(self, state: "pyspiel.State") -> NDArray[np.float32]:
        if state.is_chance_node():
            return np.zeros(self._shape, np.float32)
        numbers = state.observation_tensor(max(state.current_player(), 0))
        return np.array(numbers, np.float32).reshape(self._shape)

    def _playout(
        self, state: "pyspiel.State", rng: np.random.Generator, steps: int
    ) -> Sequence[float]:
        """Random play, in fewer calls than `step` and `actions` would take."""
        end, players = self.copy(state), range(self.players)
        draw = random.Random(rng.random()).random
        try:
            while (player := end.current_player()) != _TERMINAL:
                if player == _CHANCE:
                    end.apply_action(drawn(end.chance_outcomes(), draw()))
                elif steps and player == _EVERYONE:
                    choices = [end.legal_actions(each) or [_NO_ACTION] for each in players]
                    end.apply_actions([actions[int(draw() * len(actions))] for actions in choices])
                    steps -= 1
                elif steps:
                    actions, steps = end.legal_actions(), steps - 1
                    end.apply_action(actions[int(draw() * len(actions))])
                else:
                    break
        except (RuntimeError, IndexError) as error:
            raise self._failure(error) from error
        return self._paid(state, end)

    def _failure(self, error: Exception) -> ValueError:
        """Some games break their own rules in rare states, as oware does after 1,000 moves."""
        return ValueError(f"OpenSpiel's {self.game} has failed in play: {cause_in(str(error))}")

    def _paid(self, earlier: "pyspiel.State", later: "pyspiel.State") -> Sequence[float]:
        if self._pays_at_end:
            return later.returns() if later.is_terminal() else self._nothing
        return _gains(earlier.returns(), later)


@dataclass(frozen=True, eq=False)
class OpenSpielGame(PythonGame):
    """It has the name of its spec, and also reads a move as OpenSpiel writes or numbers it."""

    has_sound_copy = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set(name=f"{PREFIX}:{self.users_rules.name}")

    def check_state(self, state: "pyspiel.State") -> None:
        """The names of the moves, the range of the returns and the keys are this game's."""
        own, game = _own(state), self.users_rules.game
        if not hasattr(own, "get_game"):
            raise ValueError(f"{self.name} takes one of OpenSpiel's states, not {shown(own)}")
        if (other := own.get_game()) is not game and _identity(other) != _identity(game):
            raise ValueError(f"this is a state of OpenSpiel's {other}, not of {game}")

    def actions(self, state: "pyspiel.State") -> list[int]:
        return self.with_names(state, super().actions(state))

    def with_names(self, state: "pyspiel.State", actions: list[int]) -> list[int]:
        return self.users_rules.with_names(_own(state), self.player(state), actions)

    def action_named(self, state: "pyspiel.State", move: str) -> int:
        try:
            return super().action_named(state, move)
        except ValueError:
            typed, own = "".join(move.split()), _own(state)
            for action in [] if own.is_chance_node() else self.actions(state):
                name = own.action_to_string(self.player(state), action)
                if typed in (str(action), "".join(name.split())):
                    return action
            raise


@dataclass(frozen=True, eq=False)
class _SimultaneousGame(SimultaneousGame, OpenSpielGame):
    pass


class _Key(NamedTuple):
    player: int
    past: int | str
    diagram: str
    nbytes: int  # of its state, which the cap on memory cannot weigh, because it is in C++


@dataclass
class _Names:
    """The names of a state's actions, which are worked out only if one of them is shown."""

    state: "pyspiel.State"
    player: int

    @functools.cached_property
    def by_action(self) -> dict[int, str]:
        state, player = self.state, self.player
        names = {
            n: _as_move(state.action_to_string(player, n)) for n in state.legal_actions(player)
        }
        uses = Counter(names.values())
        return {n: name if uses[name] == 1 else f"{name}#{n}" for n, name in names.items()}


class _Action(int):
    """An action whose name depends on its state, as `Nxf3` does."""

    names: _Names

    def named_by(self, names: _Names) -> "_Action":
        self.names = names
        return self


def _own(state: "pyspiel.State | Turn") -> "pyspiel.State":
    return state.state if isinstance(state, Turn) else state


def _identity(game: "pyspiel.Game") -> tuple[str, dict[str, object]]:
    kind = game.get_type()
    return kind.short_name, kind.parameter_specification | game.get_parameters()


def _as_move(name: str) -> str:
    """Spaces, semicolons and bare commas would split the name in a list of moves."""
    name = re.sub(r"^\[P\d+\]", "", name)  # the mark of its player
    name = re.sub(r"[\s;]+", "_", re.sub(r"\s*([,-])\s*", r"\1", name)).strip("_")
    return f"({name})" if "," in name and not re.search(r"[(\[]", name) else name


def _gains(before: Sequence[float], state: "pyspiel.State") -> list[float]:
    return [now - then for now, then in zip(state.returns(), before, strict=True)]
