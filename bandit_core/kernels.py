"""The kernels that a `Bandit` calls."""

from .chances import draw_from
from .compiled import inline
from .compiled.memory import Floats, Integers
from .compiled.pinning import Pinned
from .compiled.random import Random
from .rule import record_choice
from .state import ContextualState, State
from .tally import NO_PROBABILITY, NO_STEP

BAD_CONTEXT = -1
#: In place of a logged arm: whichever arm is selected gets its reward.
ANY_ARM = -1
#: In place of a logged arm: nothing is learnt.
NOT_LEARNT = -2
#: What `decide` is to do: give the chances, choose, or go on from a `select` that gave WAITING.
LOOK, CHOOSE, RESUME = range(3)


def select(pinned: Pinned[State]) -> int:
    return pinned.value.select(True) if pinned.value.is_valid() else BAD_CONTEXT


def decide(pinned: Pinned[State], draws: int, task: int) -> int:
    """Fill in the state's `chances`. Unless it is only to LOOK, draw an arm with just those."""
    state = pinned.value
    if not state.is_valid():
        return BAD_CONTEXT
    _fill_chances(state, draws, task == RESUME)
    return state.note(draw_from(state.chances, state.rng)) if task != LOOK else 0


def decide_many(
    pinned: Pinned[State],
    inbox: Floats,
    values: Floats,
    stride: int,
    draws: int,
    starts: Integers,
    stops: Integers,
    arms: Integers,
    probabilities: Floats,
) -> None:
    """`decide` in each context of a `Batch`.

    A context becomes the present one when it is copied to `inbox`, which is part of the state.
    """
    state, is_stale = pinned.value, True
    for row in range(len(arms)):
        place, filled = starts[row], 0
        while place < stops[row]:
            inbox[filled] = value = values[place]
            place, filled = place + stride, filled + (value == value)
        if is_stale:
            _fill_chances(state, draws, False)
        arm = arms[row] = state.note(draw_from(state.chances, state.rng))
        probabilities[row] = state.chances.flat[arm]
        is_stale = len(inbox) > 0 or state.has_moved_chances(arm)


@inline
def _fill_chances(state: State, draws: int, resumes: bool) -> None:
    # The chances come from another stream than the choice, which would else raise its own.
    state.rng[0] = ~state.rng[0]
    start = state.rng[0]
    state.fill_chances(state.rng, draws, resumes)
    state.rng[0] = ~start


def offer(pinned: Pinned[State], arms: Integers) -> None:
    pinned.value.offer(arms)


def update(pinned: Pinned[State], arm: int, reward: float, probability: float, step: int) -> int:
    """1 if maintenance is due, else 0 or BAD_CONTEXT."""
    state = pinned.value
    return 1 * state.learn(arm, reward, probability, step) if state.is_valid() else BAD_CONTEXT


def correct(
    pinned: Pinned[State], arm: int, old: float, new: float, weight: float, age: int
) -> bool:
    return pinned.value.correct(arm, old, new, weight, age)


def correct_tally(
    pinned: Pinned[State], arm: int, old: float, new: float, probability: float, step: int
) -> None:
    pinned.value.tally_correction(arm, old, new, probability, step)


def record(pinned: Pinned[State], arm: int, reward: float, probability: float) -> None:
    """Show the rule a reward, and do nothing else."""
    record_choice(pinned.value.rule, pinned.value.blocks, arm, reward, probability)


def run(
    pinned: Pinned[State],
    contexts: Floats,
    rewards: Floats,
    logged: Integers,
    selects: bool,
    choices: Integers,
) -> int:
    """Go through rounds, until maintenance is due, and count them. The count is negative if it is.

    `rewards` has a column for each arm, or just one for the `logged` arm. The bandit learns when
    its choice is the logged one; if it does not `select`, its choice always is.
    """
    state = pinned.value
    for step in range(len(rewards)):
        state.present(contexts, step)
        arm = choices[step] = state.select(False) if selects else logged[step]
        if logged[step] != ANY_ARM and logged[step] != arm:
            state.stop_waiting(arm)
            state.tally.close_choice(NO_STEP)
        elif state.learn(
            arm, rewards[step, min(arm, rewards.shape[1] - 1)], NO_PROBABILITY, NO_STEP
        ):
            return -(step + 1)
    return len(rewards)


def fill_scores(pinned: Pinned[State], rng: Random) -> None:
    pinned.value.fill_scores(rng)


def predict(pinned: Pinned[ContextualState], out: Floats) -> None:
    """Each arm's estimate, variance and noise, from the stage that is surest of it."""
    model = pinned.value.model
    model.encode()
    for arm in range(len(out)):
        for stage in range(model.stages):
            estimate, variance = model.predict(arm, stage)
            if stage == 0 or variance < out[arm, 1]:
                out[arm, 0], out[arm, 1], out[arm, 2] = (
                    estimate,
                    variance,
                    model.noise_at(arm, stage, 1.0),
                )
