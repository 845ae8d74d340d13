import threading
from collections import deque

import numpy as np
import pytest
from helpers import Greedy, delay_lists, finite_delay_lists, make, seeds, started, steps_of, traced
from hypothesis import given
from hypothesis import strategies as st

from delayed_bandit_env import CannotPlay, InputError, Problem, compilable, evaluate, play
from delayed_bandit_env.agents import POLICIES, UCB1, DelayedExp3, DelayedUCB1, EagerThompson, Thompson
from delayed_bandit_env.wrappers import DelayWrapper


class Counting(Greedy):
    """Checks that act and update alternate, for the arm asked for."""

    def reset(self, problem, rng):
        super().reset(problem, rng)
        self.requests, self.asked = np.zeros(problem.n_arms), None

    def act(self):
        assert self.asked is None
        self.asked = super().act()
        self.requests[self.asked] += 1
        return self.asked

    def update(self, arm, reward):
        assert arm == self.asked
        self.asked = None
        super().update(arm, reward)


@pytest.mark.parametrize("mode", ["sbbd", "abbd"])
@pytest.mark.parametrize("base", [*POLICIES.values(), Greedy])
def test_without_delay_a_wrapper_is_its_base(base, mode):
    env, policy = traced([0], 200), base()
    wrapped = [arm for _, arm, _ in steps_of(DelayWrapper(base, mode), env, 3)]
    env.reset(seed=3)
    policy.reset(Problem(3, 200), np.random.default_rng(3))
    for expected in wrapped:
        assert policy.act() == expected
        policy.update(expected, env.step(expected)[1])


@given(delay_lists, seeds)
def test_abbd_is_algorithm_1_and_keeps_lemma_3_1(delays, seed):
    agent, rng = DelayWrapper(Counting, "abbd"), np.random.default_rng(seed)
    machines, ready, waiting, longest, most_outstanding = [], set(), {}, 0, 0
    for step, arm, feedback in steps_of(agent, traced(delays), seed):
        most_outstanding = max(most_outstanding, len(waiting))
        if not ready:
            ready.add(len(machines))
            machines.append(Greedy())
            machines[-1].reset(Problem(3, 150), rng)
        waiting[step] = min(ready)
        ready.remove(waiting[step])
        assert machines[waiting[step]].act() == arm
        for pulled, source, reward in feedback:
            machines[waiting[pulled]].update(source, reward)
            ready.add(waiting.pop(pulled))
        longest = max(longest, delays[step % len(delays)])
        assert agent.machine_count == 1 + most_outstanding <= min(step + 1, longest + 1)


@given(delay_lists, seeds)
def test_sbbd_is_algorithm_2_and_keeps_lemma_4_3(delays, seed):
    agent, base, queues = DelayWrapper(Counting(), "sbbd"), Greedy(), [deque(), deque(), deque()]
    base.reset(Problem(3, 150), np.random.default_rng(seed))
    request, pulls, longest = base.act(), np.zeros(3), np.zeros(3)
    for step, arm, feedback in steps_of(agent, traced(delays), seed):
        while queues[request]:
            base.update(request, queues[request].popleft())
            request = base.act()
        assert arm == request
        for arrival in feedback:
            queues[arrival.arm].append(arrival.reward)
        pulls[arm] += 1
        longest[arm] = max(longest[arm], delays[step % len(delays)])
        surplus = pulls - agent.base.requests
        assert ((surplus >= 0) & (surplus <= longest)).all()
        assert agent.queue_sizes.tolist() == list(map(len, queues))


def most_unshown(agent, env, seed):
    pulls, most = np.zeros(3), 0
    for _, arm, _ in steps_of(agent, env, seed):
        pulls[arm] += 1
        most = max(most, (pulls - [len(seen) - 1 for seen in agent.base.seen]).max())
    return most


class Stubborn(DelayedUCB1):
    """The heuristic that presses hardest on the bounds."""

    def act(self, step):
        return 0


def sdb(update_every=1):
    return DelayWrapper(Counting(), "sdb", heuristic=Stubborn(), update_every=update_every)


@given(finite_delay_lists, seeds)
def test_theorem_2_online(delays, seed):
    assert most_unshown(sdb(), traced(delays, 300), seed) <= max(delays) + 1


@given(st.integers(1, 20), seeds)
def test_theorem_2_in_batches(size, seed):
    env = make(means=[0.3, 0.6, 0.5], delay=f"batch({size})", horizon=300)
    assert size <= most_unshown(sdb(size), env, seed) <= 2 * size


@given(finite_delay_lists, st.integers(1, 15), seeds)
def test_lemma_1_with_batches_and_delays(delays, size, seed):
    assert most_unshown(sdb(size), traced(delays, 300), seed) <= max(delays) + 1 + 2 * size


def test_a_rule_that_always_plays_the_request_is_sbbd():
    agent = DelayWrapper(UCB1, "sdb", heuristic=Stubborn(), rule=lambda request, *_: request)
    assert play(agent, make(), 5) == play("sbbd(ucb1)", make(), 5)


def test_a_users_rule_is_compiled_and_checked():
    @compilable
    class Offset:
        by: int

        def __init__(self, by):
            self.by = by

        def choose(self, request, advice, unshown, longest, rng):
            return self.by

    result = evaluate(DelayWrapper(Thompson, "sdb", rule=Offset(1)), make(), runs=2)
    assert result.compiled
    assert not result.pseudo_regret.any()
    with pytest.raises(InputError, match="action 2 is out of range"):
        evaluate(DelayWrapper(Thompson, "sdb", rule=Offset(2)), make(), runs=2)


def test_the_heuristic_learns_what_was_played():
    agent = DelayWrapper(UCB1, "sdb", heuristic=EagerThompson)
    arms = play(agent, make()).arms
    assert agent.method.heuristic.pulls.tolist() == np.bincount(arms).tolist()


def test_sdb_lies_between_sbbd_and_its_heuristic():
    env = make(means="between(0.25, 0.75)", n_arms=20, delay=250, horizon=20_000)
    names = ["sbbd(thompson)", "sdb(thompson, delayed-thompson(0.01))", "sdb(thompson)", "delayed-thompson"]
    # A separate implementation gave these.
    assert [evaluate(name, env, 60).pseudo_regret.mean() for name in names] == pytest.approx(
        [1175, 910, 520, 276], rel=0.1
    )


@pytest.mark.parametrize("mode", ["sbbd", "sdb"])
def test_prior_data_waits_until_the_base_asks(mode):
    agent = started(DelayWrapper(UCB1, mode, prior=[(0, 0.0)] * 500 + [(1, 1.0)] * 20))
    assert agent.queue_sizes.tolist() == [500, 20]
    agent.act(0)
    assert agent.queue_sizes[0] > 490
    assert agent.queue_sizes[1] == 0


def test_an_arm_that_never_reports_traps_sbbd():
    assert play("sbbd(ucb1)", make(delay="per_arm(never, 0)")).arms[1:] == [0] * 999


@pytest.mark.parametrize("compile", [True, False])
def test_abbd_refuses_to_fill_memory(compile):
    with pytest.raises(CannotPlay, match="336 copies of 100,000 arms are too many"):
        evaluate("abbd(epsilon-greedy(1))", make(n_arms=100_000, delay="never"), runs=1, compile=compile)


def test_a_base_that_cannot_be_copied_works_from_a_factory():
    class Locked(Greedy):
        def __init__(self):
            self.lock = threading.Lock()

    with pytest.raises(InputError, match="pass its class"):
        DelayWrapper(Locked(), "abbd")
    results = [
        evaluate(DelayWrapper(base, "abbd"), make(horizon=200), 3) for base in (Locked, lambda: Locked(), Greedy())
    ]
    assert len({tuple(result.pseudo_regret) for result in results}) == 1


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: evaluate(UCB1(), make()), r"Wrap it: DelayWrapper.*'sbbd\(ucb1\)'"),
        (lambda: evaluate("klucb", make()), "non-delayed policy"),
        (lambda: DelayWrapper(DelayedUCB1()), "needs no wrapper"),
        (lambda: DelayWrapper(object()), r"no reset\(problem, rng\)"),
        (lambda: DelayWrapper(UCB1, "sbdd"), "Did you mean"),
        (lambda: DelayWrapper(UCB1, "sdb", heuristic=DelayedExp3()), "importance-weighted"),
        (lambda: DelayWrapper(UCB1, "sdb", heuristic=Thompson()), "use a delayed agent"),
        (lambda: DelayWrapper(UCB1, heuristic=DelayedUCB1()), "mode='sdb'"),
        (lambda: DelayWrapper(UCB1, "abbd", prior=[(0, 1)]), "no queues"),
        (lambda: DelayWrapper(UCB1, prior=[(-1, 1)]), "arms counted from 0"),
        (lambda: evaluate(DelayWrapper(UCB1, prior=[(2, 1)]), make()), "does not have"),
        (lambda: evaluate(DelayWrapper(UCB1, prior=[(0, 7)]), make()), "outside the environment's range"),
    ],
)
def test_misuse_names_its_cause(build, cause):
    with pytest.raises(InputError, match=cause):
        build()
