"""A user's compiled class gives the interpreted result, or an error that names the line and the mend."""

import inspect
import math
import random
from collections import defaultdict

import numba
import numpy as np
import pytest
from helpers import Idle, make, started
from numpy.typing import NDArray

from delayed_bandit_env import InputError, compilable, compiled, evaluate
from delayed_bandit_env.agents import DelayedEpsilonGreedy, DelayedThompson
from delayed_bandit_env.agents.base import best_arm

ENV = make(means=[0.2, 0.8], delay=5, horizon=1200)
LATE = 1100
"""A step that the rehearsal does not reach."""


@compilable
class KeepsArraysInATuple(Idle):
    record: tuple

    def __init__(self):
        self.record = (np.ones(2), np.ones(2))

    def act(self, step):
        return int(np.argmax(self.record[0] / self.record[1]))

    def observe(self, step, arm, reward):
        self.record[0][arm] += reward
        self.record[1][arm] += 1


@compilable
class Misannotated(Idle):
    """What its fields really hold counts, as it does interpreted."""

    scores: NDArray[np.int64]
    cap: float

    def __init__(self):
        self.scores, self.cap = np.array([0.3, 0.7]), None
        self.rng = np.random.default_rng()  # until reset

    def reset(self, problem, rng):
        self.rng = rng

    def act(self, step):
        if self.cap is None and (step + 1) ** -1 > 0.01:
            return int(self.scores[1] > self.scores[0])
        return int(self.rng.random() < 0.5)


@compilable
class DividesNumPyNumbers(Idle):
    def reset(self, problem, rng):
        self.counts = np.zeros(2)

    def act(self, step):
        return int(1 / np.sqrt(self.counts[0]) > step)


@pytest.mark.filterwarnings("ignore:divide by zero")
@pytest.mark.parametrize("agent", [KeepsArraysInATuple, Misannotated, DividesNumPyNumbers])
def test_the_result_is_the_interpreted_one(agent):
    fast, slow = (evaluate(agent, ENV, 20, compile=mode) for mode in (True, False))
    assert fast.compiled
    assert np.array_equal(fast.regret_curves, slow.regret_curves)


def endless(depth):
    return 0 if depth < 0 else endless(depth + 1) % 2


@compilable
class Slips(Idle):
    """Each number is another slip, made late in the run."""

    def __init__(self, slip):
        self.slip = slip

    def reset(self, problem, rng):
        self.rng, self.scores = rng, np.zeros(2)
        self.bytes, self.pending = np.full(2, 200, np.uint8), {1: 0.5, 2: 0.5}

    def act(self, step):
        zero = LATE - step
        if zero > 0:
            return 0
        if self.slip == 0:
            return int(2**step > 1000)  # slip 0
        if self.slip == 1:
            return int(step * 2**60 > 0)  # slip 1
        if self.slip == 2:
            return int(1 << step > 0)  # slip 2
        if self.slip == 3:
            return int(2 ** (zero - 1) > 0)  # slip 3
        if self.slip == 4:
            return int(0.0 / zero > 0.5)  # slip 4
        if self.slip == 5:
            return step % zero  # slip 5
        if self.slip == 6:
            return int(math.log(zero) > 0)  # slip 6
        if self.slip == 7:
            return int(math.inf * step)  # slip 7
        if self.slip == 8:
            return int(self.scores[2])  # slip 8
        if self.slip == 9:
            return int(self.rng.beta(zero, 1) > 0)  # slip 9
        if self.slip == 10:
            return best_arm(self.scores[:0], self.rng)  # slip 10
        if self.slip == 11:
            return endless(0)
        if self.slip == 13:
            return np.argsort(self.scores)[0]  # slip 13
        if self.slip == 14:
            return int((self.scores[0] == 0) + (self.scores[1] == 0) > 1)  # slip 14
        if self.slip == 15:
            return int(self.bytes[0] + self.bytes[1] > 255)  # slip 15
        if self.slip == 16:
            return int(round(2.675 + zero, 2) > 2.675)  # slip 16
        if self.slip == 17:
            return len(self.scores[np.ones(1, dtype=bool)])  # slip 17
        if self.slip == 18:
            for key in self.pending:  # slip 18
                del self.pending[key]
        for arm in range(2):
            if self.scores[arm] > 0:
                best = arm
        return best + 0  # slip 12


def line_of(thing, marker):
    lines, first = inspect.getsourcelines(thing)
    return first + next(index for index, line in enumerate(lines) if line.rstrip().endswith(marker))


@pytest.mark.parametrize(
    ("slip", "error", "mend"),
    [
        (0, InputError, "Work in floats"),
        (1, InputError, "Work in floats"),
        (2, InputError, "Work in floats"),
        (3, InputError, "Make the base a float"),
        (4, InputError, "Test the divisor"),
        (5, InputError, "Test the divisor"),
        (6, InputError, "Keep the argument in range"),
        (7, InputError, "Test for it first"),
        (8, IndexError, "out of bounds"),
        (9, ValueError, "rng.beta needs a > 0"),
        (10, IndexError, "out of bounds"),
        (13, InputError, 'kind="stable"'),
        (14, InputError, r"Put int\(...\) around each"),
        (15, InputError, "does not fit in uint8"),
        (16, InputError, "Use np.round"),
        (17, IndexError, "not as long as the array"),
        (18, InputError, r"Loop over a list"),
        (12, UnboundLocalError, "before it is assigned"),
    ],
)
def test_a_slip_while_playing_is_named_with_its_line(slip, error, mend):
    with pytest.raises(error, match=mend) as caught:
        evaluate(Slips(slip), ENV, 200)
    assert f"{__file__}, line {line_of(Slips, f'# slip {slip}')}" in str(caught.value)


def test_endless_recursion_is_an_error():
    with pytest.raises(RecursionError):
        evaluate(Slips(11), ENV, 1)


@compilable
class CutsAFloat(Idle):
    lead: int

    def reset(self, problem, rng):
        self.lead = 0

    def observe(self, step, arm, reward):
        self.lead += reward - 0.5  # here


@compilable
class CutsAFloatInADict(Idle):
    pending: dict[int, int]

    def reset(self, problem, rng):
        self.pending = {}

    def observe(self, step, arm, reward):
        self.pending[step] = reward  # here


@compilable
class NumPysGlobalGenerator(Idle):
    def act(self, step):
        return np.random.randint(2)  # noqa: NPY002  # here


@compilable
class PythonsGlobalGenerator(Idle):
    def act(self, step):
        return int(random.random() < 0.5)  # here


@compilable
class SearchesByKey(Idle):
    def act(self, step):
        return max(range(2), key=abs)  # here


@compilable
class InvertsATruth(Idle):
    def act(self, step):
        flag = step > LATE
        return int(step > LATE and ~flag < 0)  # here


@compilable
class HalvesIntegers(Idle):
    def act(self, step):
        counts = np.ones(2, int)
        if step > LATE:
            counts *= 0.5  # here
        return 0


@compilable
class ClipsIntegers(Idle):
    def act(self, step):
        return int(np.clip(np.zeros(2, int), 0.5, None)[0] > 0)  # here


@compilable
class SpellsAFloat(Idle):
    def act(self, step):
        return int(f"{step / 2}" == "600.5")  # here


@compilable
class Silences(Idle):
    def act(self, step):
        with np.errstate(divide="ignore"):  # here
            return 0


@compilable
class SetsAFieldLate(Idle):
    def observe(self, step, arm, reward):
        if step > LATE:
            self.late = reward  # here


@compilable
class CreatesOurAgent(Idle):
    def reset(self, problem, rng):
        self.inner = DelayedThompson()  # here
        self.inner.reset(problem, rng)


@pytest.mark.parametrize(
    ("agent", "mend"),
    [
        (CutsAFloat, "'lead' holds int64, and is given float64. Annotate"),
        (CutsAFloatInADict, "Annotate the dict"),
        (NumPysGlobalGenerator, "Draw from the rng that reset is given"),
        (PythonsGlobalGenerator, "Draw from the rng that reset is given"),
        (SearchesByKey, "Write the search as a loop"),
        (InvertsATruth, "Write `not`"),
        (HalvesIntegers, "Make it of floats"),
        (ClipsIntegers, r"Call .astype\(float\)"),
        (SpellsAFloat, "Use the value itself"),
        (Silences, "call np.seterr"),
        (SetsAFieldLate, "Annotate the field in the class body"),
        (CreatesOurAgent, "Create it in __init__"),
    ],
)
def test_what_cannot_be_compiled_is_named_with_its_line(agent, mend):
    with pytest.raises(InputError, match=f"line {line_of(agent, '# here')}: .*{mend}.*remove the class's @compilable"):
        evaluate(agent, ENV, 2)


@compilable
class OwnGenerator(Idle):
    def __init__(self):
        self.rng = np.random.default_rng(1)

    def act(self, step):
        return int(self.rng.random() * 2)


@compilable
class SharesAnArray(Idle):
    def __init__(self):
        self.sums = self.counts = np.zeros(2)


@compilable
class LearnsInItsClass(Idle):
    totals: NDArray[np.float64] = np.zeros(2)

    def observe(self, step, arm, reward):
        self.totals[arm] += reward


@compilable
class Catches(Idle):
    def act(self, step):
        try:
            return 2**step % 2
        except Exception:
            return 1


@compilable
class HoldsADefaultDict(Idle):
    def reset(self, problem, rng):
        self.counts = defaultdict(int)


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        (OwnGenerator, r"OwnGenerator.rng is not the run's generator.*`self.rng = rng` in reset"),
        (SharesAnArray, "SharesAnArray.sums and SharesAnArray.counts are one ndarray.*Give each its own"),
        (LearnsInItsClass, "runs depend on each other. Keep what changes in a field"),
        (Catches, r"line \d+: a compiled `try`.*Test for the case beforehand"),
        (HoldsADefaultDict, "HoldsADefaultDict.counts: it holds a defaultdict. Use"),
    ],
)
def test_state_that_a_compiled_copy_cannot_have_is_named(agent, message):
    with pytest.raises(InputError, match=message):
        evaluate(agent, ENV, 2)


@compilable
class NeverResetsInner(Idle):
    def __init__(self):
        self.inner = DelayedThompson()

    def act(self, step):
        return self.inner.act(step)


@compilable
class SwapsArguments(NeverResetsInner):
    def reset(self, problem, rng):
        self.inner.reset(problem, rng)

    def observe(self, step, arm, reward):
        if step < LATE:
            self.inner.observe(step, arm, reward)
        else:
            self.inner.observe(arm, step, reward)


@compilable
class MiscountsInOurCode(DelayedEpsilonGreedy):
    def observe(self, step, arm, reward):
        self.tally(arm + step // LATE, reward)


@pytest.mark.parametrize(
    ("agent", "message"),
    [(NeverResetsInner, "call reset"), (SwapsArguments, "action 1100 is out"), (MiscountsInOurCode, "action 2 is out")],
)
@pytest.mark.parametrize("compile", [True, False])
def test_our_code_is_checked_where_a_user_calls_it(agent, message, compile):
    with pytest.raises(InputError, match=message):
        evaluate(agent, ENV, 2, compile=compile)


@compilable
class AddsSmallIntegers(Idle):
    """No rule of the compiler's covers this: NumPy keeps the sum in eight bits, and Numba widens it."""

    def reset(self, problem, rng):
        self.small, self.total = np.full(2, 100, np.int8), 0

    def act(self, step):
        return int(self.total > 0)

    def observe(self, step, arm, reward):  # here
        self.total = int((self.small + 100)[0])


@pytest.mark.parametrize("play", [lambda agent: evaluate(agent, ENV, 2), lambda agent: started(compiled(agent))])
def test_the_rehearsal_catches_what_no_rule_does(play):
    place = f"line {line_of(AddsSmallIntegers, '# here')} .*AddsSmallIntegers.observe"
    with pytest.raises(InputError, match=f"{place}.*chose arm 1, not 0, after observe left self.total as 200, not -56"):
        play(AddsSmallIntegers)


@compilable
class TiesByRounding(Idle):
    """NumPy sums in pairs and Numba in order, so one finds these two equal and the other does not."""

    def reset(self, problem, rng):
        self.tenths, self.ten = np.full(100, 0.1), 0.0
        for tenth in self.tenths:
            self.ten += tenth

    def act(self, step):
        return int(self.tenths.sum() > self.ten)


def test_the_rehearsal_allows_for_the_last_bit():
    fast, slow = (evaluate(TiesByRounding, ENV, 1, compile=mode).pseudo_regret[0] for mode in (True, False))
    assert (fast, slow) == pytest.approx((720, 0))


@compilable
class Budget:
    def __init__(self):
        self.left = LATE

    def __bool__(self):
        return self.left > 0


@numba.njit("int64(float64)")
def cut_short(number):
    return number


@compilable
class Spends(Idle):
    def __init__(self):
        self.budget = Budget()

    def act(self, step):
        self.budget.left -= 1
        return 0 if self.budget or cut_short(step / 1150) == 0 else 1


def test_truth_and_a_helpers_declared_types_are_honoured():
    assert evaluate(Spends, ENV, 1).pulls.tolist() == [[1150, 50]]


def test_a_hook_on_attributes_is_refused():
    @compilable
    class Hooked(Idle):
        def __setattr__(self, name, value):
            object.__setattr__(self, name, 2 * value)

    with pytest.raises(InputError, match=r"line \d+: compiled code would not call Hooked.__setattr__"):
        evaluate(Hooked, ENV, 1)


def test_an_arm_that_may_be_a_float_is_refused_in_plain_words():
    @compilable
    class Floats(Idle):
        def act(self, step):
            return 0 if step < LATE else 1.0

    with pytest.raises(InputError, match=r"the action 0\.0 is not an integer: arms are the integers"):
        evaluate(Floats, ENV, 1)
