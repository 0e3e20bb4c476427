"""Gives a model the curves and crosses that its rewards show, and takes away those they do not.

The sets of variables that pass `screening.py` are tried with more and with fewer knots. A term is
judged by its *evidence*: the log of the factor by which it makes the rewards likelier, once its
weights are integrated out (MacKay 1992). That charges it for its size. To be added, it must also
beat the log of the count of candidates.

A cross among a few categories is added unless the rewards speak against it. Without it each arm is
soon chosen in so few cells that a sum of effects fits them all, so the evidence would never come.
"""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..compiled.memory import Floats, Integers, Records
from .model import Model
from .screening import Errors, screen
from .terms import FIRST_SEARCH, MOST_COLUMNS, GrowingFeatures, most_rows
from .variables import LINE, Variable, crossed, variables_of

_PROMISING = 1.0  # a lead whose evidence is this close to its bar is looked at again soon
_DOUBT = 4.5  # the bar for a cross of categories is this much under twice the usual one
_REFUTED = -3.0  # the evidence under which a term is taken away
_JUMPS_PER_SLOT = 16  # the rewards must have had about so many, before a search can find anything
_TRIED, _ADDED = 3, 3  # at most: sets of variables for one term, and terms in one search
_KNOTS = {1: (3, 5, 9, 17, 33), 2: (LINE, 3, 4, 6, 8), 3: (LINE, 3, 4)}  # by count of variables
_PENALTIES = np.logspace(-6, 13, 20, base=2)
# In the rewards that a prior is first taken to be worth. A term that the penalty has all but
# silenced could never be refuted.
_LARGEST_DOUBTFUL_PENALTY = 16
_LARGEST_TERM = 64  # columns
_MOST_CELLS = 10**6  # that the terms' own columns take in all the regressions
_MOST_JUDGED = 64  # slots
_SCREENING_WORK, _LEAST_VARIABLES, _MOST_VARIABLES = 6e6, 16, 48


class _Term(NamedTuple):
    evidence: float
    factors: Records
    penalty: float


def grown(model: Model) -> Model:
    """The model with better terms, if a search is due and finds any; or else the model itself."""
    features = _features(model)
    if not features.is_search_due() or model.ridge.goal[0]["stale"]:
        return model
    count, is_promising = features.weights.sum(), False
    wanted = _JUMPS_PER_SLOT * len(model.ridge.slots) * model.jumps.prior_weight()
    if count >= FIRST_SEARCH / 2 and features.filled >= min(wanted, most_rows(features.inputs)):
        model, is_promising = _searched(model)
    # The work grows with the rows, and so does the wait: that keeps the cost for each reward level.
    wait = max(count / 3 if is_promising else count, features.filled / 8, FIRST_SEARCH / 2)
    features.clock["wait"] = wait
    return _with_room(model, min(features.filled + int(wait), most_rows(features.inputs)))


def _with_room(model: Model, rows: int) -> Model:
    """The model, able to remember so many rows if they could be of use."""
    features = _features(model)
    if rows <= len(features.rows):
        return model
    variables = variables_of(features, model.scaler)
    if len(variables) == 1 and variables[0].values is None:  # a lone category has nothing to cross
        return model
    return replace(model, features=features.with_room_for(rows))


def _searched(model: Model) -> tuple[Model, bool]:
    """The model with better terms, and whether to search again soon."""
    while (pruned := _pruned(model)) is not model:
        model = pruned
    is_promising = False
    for _ in range(_ADDED):
        term, has_lead = _best_term(model)
        is_promising |= has_lead
        if term is None:
            break
        model = _extended(model, term)
    return model, is_promising


def _features(model: Model) -> GrowingFeatures:
    assert isinstance(model.features, GrowingFeatures)
    return model.features


def _best_term(model: Model) -> tuple[_Term | None, bool]:
    """A term that has earned a place, if there is one; and whether any lead was promising."""
    features = _features(model)
    room = min(math.isqrt(_MOST_CELLS // len(model.ridge.slots)), MOST_COLUMNS)
    room = min(room - len(features.terms), _LARGEST_TERM)
    variables = _likeliest(model, variables_of(features, model.scaler))
    if room <= 0 or not variables:
        return None, False
    found, terms = Errors.of(model, features, variables), _present_terms(features, variables)
    prior_weight = model.jumps.prior_weight()
    leads = screen(found, variables, terms, prior_weight, _TRIED)
    chance = math.log(len(variables) * (len(variables) + 1) / 2 + 1)
    fits: list[_Fit] = []
    for lead in leads:
        members, bar, penalties = [variables[each] for each in lead.members], chance, _PENALTIES
        is_new_cross = len(members) == 2 and lead.members not in terms
        if is_new_cross and chance < _DOUBT and all(each.values is None for each in members):
            bar = 2 * chance - _DOUBT
            penalties = penalties[penalties <= _LARGEST_DOUBTFUL_PENALTY * prior_weight]
        if lead.evidence < bar:
            continue
        fits = fits or list(_fits(model, found))
        best = _Term(-math.inf, features.factors, 1.0)
        for factors in _shapes(members, lead.is_straight, room):
            term = _judged(features, factors, fits, penalties)
            if term.evidence < best.evidence - 3:  # more knots will be worse still
                break
            best = term if term.evidence > best.evidence else best
        if best.evidence > bar:
            return best, True
    return None, any(lead.evidence > chance - _PROMISING for lead in leads)


def _likeliest(model: Model, variables: list[Variable]) -> list[Variable]:
    """Of too many variables, those with the largest weights, and as many others at random."""
    most = int(math.sqrt(_SCREENING_WORK / _features(model).filled))
    most = min(max(most, _LEAST_VARIABLES), _MOST_VARIABLES)
    if len(variables) <= most:
        return variables
    squares = model.ridge.slots["count"] @ model.ridge.weights**2
    order = np.argsort([-squares[each.inputs].max() for each in variables], kind="stable")
    np.random.default_rng(_features(model).clock["written"]).shuffle(order[most // 2 :])
    return [variables[place] for place in order[:most]]


def _present_terms(features: GrowingFeatures, variables: list[Variable]) -> set[tuple[int, ...]]:
    owners = {place: number for number, each in enumerate(variables) for place in each.inputs}
    firsts = np.flatnonzero(np.diff(features.terms, prepend=-1))
    terms = [[place for place in row if place >= 0] for row in features.factors["source"][firsts]]
    known = [{owners[place] for place in term} for term in terms if owners.keys() >= set(term)]
    return {tuple(sorted(term)) for term in known}


def _shapes(members: list[Variable], is_straight: bool, most: int) -> Iterator[Records]:
    """The columns of a term in these variables, with ever more knots."""
    size = 0
    for knots in (LINE,) if is_straight else _KNOTS[len(members)]:
        bases = [each.basis(knots) for each in members]
        numbers = [
            len(b) for b, each in zip(bases, members, strict=True) if each.values is not None
        ]
        if size < math.prod(numbers) <= most:  # only a category's rarer values can be left out
            size = math.prod(numbers)
            yield crossed(bases, most)


class _Fit(NamedTuple):
    """One slot's regression on its remembered rows alone, each times its weight's root."""

    places: Integers
    roots: Floats
    spanned: Floats  # times its transpose, this maps the rewards to their estimates
    errors: Floats  # in deviations of the noise


def _fits(model: Model, found: Errors) -> Iterator[_Fit]:
    features, ridge = _features(model), model.ridge
    for slot in np.argsort(-np.diff(found.starts), kind="stable")[:_MOST_JUDGED]:
        places = found.places[found.starts[slot] : found.starts[slot + 1]]
        if len(places) > 1:
            roots = np.sqrt(features.weights[places])
            rows = features.encoded(places) * roots[:, None]
            gram = rows.T @ rows
            gram += np.diag(ridge.next_penalties[: features.width] + 1e-11 * gram.diagonal())
            spanned = rows @ np.linalg.inv(np.linalg.cholesky(gram)).T
            targets = roots * (features.rewards[places] - ridge.slots["centre"][slot])
            errors = (targets - spanned @ (targets @ spanned)) / math.sqrt(found.noise[slot])
            yield _Fit(places, roots, spanned, errors)


def _judged(
    features: GrowingFeatures, factors: Records, fits: list[_Fit], penalties: Floats
) -> _Term:
    """The evidence for new columns, under the penalty that suits them best."""
    trial = features.with_terms(factors, np.zeros(len(factors), np.int64))
    evidence = np.zeros(len(penalties))
    for fit in fits:
        columns = trial.encoded(fit.places)[:, features.inputs : -1] * fit.roots[:, None]
        known = fit.spanned.T @ columns
        sizes, directions = np.linalg.eigh(columns.T @ columns - known.T @ known)
        sizes, moments = sizes.clip(0)[:, None], fit.errors @ columns @ directions
        # Where the errors are larger than their slot's, as a few sales are, so is chance.
        chance = fit.errors**2 @ ((columns - fit.spanned @ known) @ directions) ** 2
        excess = np.maximum(chance[:, None] / (sizes + 1e-9), 1)
        gains = moments[:, None] ** 2 / excess / (sizes + penalties)
        evidence += (gains - np.log1p(sizes / penalties)).sum(axis=0) / 2
    return _Term(evidence.max(), factors, penalties[evidence.argmax()])


def _extended(model: Model, term: _Term) -> Model:
    """The model with a further term, which has learnt from the remembered rows.

    For an older reward its columns are taken to have been what the other features predict of them.
    So that reward still says what it did, and nothing of what the term adds.
    """
    old, count = _features(model), len(term.factors)
    numbers = np.r_[old.terms, [len(old.terms)] * count].astype(np.int64)
    features = old.with_terms(np.concatenate([old.factors, term.factors]), numbers)
    ridge = model.ridge.rearranged(np.r_[: old.width - 1, [-1] * count, old.width - 1])
    new, kept = slice(old.width - 1, features.width - 1), np.r_[: old.width - 1, features.width - 1]
    ridge.next_penalties[new] = term.penalty
    everything = features.encoded(np.arange(old.filled))
    usual = everything.T @ everything / old.filled  # for an arm with few rows
    usual += 1e-6 * np.diag(usual.diagonal() + 1e-6)
    order, starts = old.by_slot(len(ridge.slots))
    for slot, (first, last) in enumerate(itertools.pairwise(starts)):
        places, gram = order[first:last], ridge.gram[slot]
        rows, weights = everything[places], old.weights[places]
        products = ((rows.T * weights) @ rows + usual)[kept]
        slopes = np.linalg.solve(products[:, kept], products[:, new])
        rest, across = rows[:, new] - rows[:, kept] @ slopes, gram[np.ix_(kept, kept)] @ slopes
        gram[kept, new], gram[new, kept] = across, across.T
        gram[new, new] = slopes.T @ across + (rest.T * weights) @ rest
        centre, total, moment = ridge.goal[0]["centre"], ridge.total[slot], ridge.moment[slot]
        total[new] = total[kept] @ slopes
        moment[new] = moment[kept] @ slopes + (weights * (old.rewards[places] - centre)) @ rest
    ridge.catch_up(is_urgent=True)
    return model.with_features(features, ridge)


def _pruned(model: Model) -> Model:
    """The model without the term that has the least evidence, if that refutes it.

    By Savage and Dickey's ratio, that is the log of the prior's density over the posterior's where
    the term's weights are all 0.
    """
    features, ridge = _features(model), model.ridge
    slots = np.flatnonzero(ridge.slots["has_varied"])[:_MOST_JUDGED]
    if not (len(features.terms) and len(slots)):
        return model
    noise, evidence = model.noise_of(slots), []
    for term in range(features.terms.max() + 1):
        places = np.ix_(slots, features.inputs + np.flatnonzero(features.terms == term))
        scales = np.sqrt(ridge.penalties[places])
        roots, weights = ridge.root[places] * scales[..., None], ridge.weights[places] * scales
        variances, directions = np.linalg.eigh(roots @ roots.mT)
        variances, squares = variances.clip(1e-15), (weights[:, None] @ directions)[:, 0] ** 2
        evidence.append((squares / variances / noise[:, None] + np.log(variances)).sum() / 2)
    if not min(evidence) < _REFUTED:
        return model
    kept = np.flatnonzero(features.terms != np.argmin(evidence))
    ridge = ridge.rearranged(np.r_[: features.inputs, features.inputs + kept, features.width - 1])
    ridge.catch_up(is_urgent=True)
    features = features.with_terms(features.factors[kept], features.terms[kept])
    return model.with_features(features, ridge)
