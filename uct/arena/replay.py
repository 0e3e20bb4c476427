"""The game with which to replay a stored record. Only the caller can name code to run."""

import logging
import math
import re

from bandit_core.support import checks, specs
from bandit_core.support.sources import digests_of
from games import GAMES, Game, Go
from games.adapters.openspiel import names_openspiel, parse_spec
from games.game import numbered
from games.match import Match, result_of

from ..agents import make_game
from .provenance import listed, name_in
from .record import GameRecord
from .settings import Settings

_CLASS_SPEC = re.compile(r"(.+?\.py\s*:[^:]*)(?::(.*))?", re.IGNORECASE | re.DOTALL)


def game_to_replay(settings: Settings, record: GameRecord, rules: str | None = None) -> Game:
    """A built-in or OpenSpiel game, or else the one that `rules` names, if it fits the record."""
    if rules is None and names_openspiel(settings.game):
        return _openspiel_game(settings, record)
    if rules is None:
        if name_in(settings.game) not in GAMES:
            advice = "if you trust that code, name it with --rules"
            raise ValueError(f"a replay would run the code of {settings.game!r}: {advice}")
        return specs.build(settings.game, "game", GAMES)
    game = make_game(rules := _with_stored_settings(rules, settings.game))
    edited = []
    if settings.sources is not None:
        recorded = set(settings.sources.values())
        edited = [name for name, content in digests_of([rules]).items() if content not in recorded]
    cause = f"{listed(edited)} has changed since the tournament"
    try:
        _check_fits(game, settings, record)
    except ValueError as error:
        problem = f"game {record.number} was played by other rules: {error}"
        raise ValueError(f"{cause}, and {problem}" if edited else problem) from None
    if edited:
        logging.getLogger(__name__).warning("%s, but this game still fits it.", cause)
    return game


def _openspiel_game(settings: Settings, record: GameRecord) -> Game:
    if any(isinstance(value, str) for value in parse_spec(settings.game)[1].values()):
        advice = "if you trust it, name that game with --rules"
        raise ValueError(f"a setting of {settings.game!r} could name a file: {advice}")
    game = make_game(settings.game)
    try:
        _check_fits(game, settings, record)
    except ValueError as error:
        problem = f"game {record.number} was played by other rules than this OpenSpiel's ({error})"
        raise ValueError(f"{problem}: name them with --rules") from None
    return game


def _with_stored_settings(rules: str, stored: str) -> str:
    """Numbers and flags are taken from the stored spec. Text could name code, so it never is."""
    given, played = _CLASS_SPEC.fullmatch(rules.strip()), _CLASS_SPEC.fullmatch(stored)
    if not (given and played):
        return rules
    own, recorded = (specs.parse_settings(each[2] or "", "the game") for each in (given, played))
    for key, value in recorded.items():
        if key in own and not isinstance(value, str) and own[key] != value:
            raise ValueError(f"the tournament was played with {key}={value}, not {own[key]}")
        if key not in own and (isinstance(value, str) or not key.isidentifier()):
            setting = f"{key}={value}"
            raise ValueError(f"the tournament's game had {setting!r}: add that to --rules")
    pairs = [f"{k}={'/'.join(map(str, checks.several(v)))}" for k, v in (recorded | own).items()]
    return f"{given[1]}:{','.join(pairs)}" if pairs else given[1]


def _check_fits(game: Game, settings: Settings, record: GameRecord) -> None:
    if game.players != settings.players:
        raise ValueError(f"it had {settings.players} players")
    if isinstance(game, Go):  # Engines may play on after two passes, and agree on dead stones.
        return
    match = Match(game, settings.chance_seed(record.number), settings.max_moves, is_stored=True)
    for number, move in enumerate(record.moves.split(), 1):
        with numbered(number, move):
            if not match.goes_on():
                raise ValueError("the game is over")
            game.check_legal(match.state, action := game.action_named(match.state, move))
        match.advance(action)
    if match.goes_on():
        raise ValueError("it would not be over")
    if record.returns is not None:
        is_same = all(map(math.isclose, match.totals, record.returns))
    else:
        is_same = record.ending != "finished" or result_of(*match.totals) == record.result
    if not is_same:
        raise ValueError("its result would be another")
