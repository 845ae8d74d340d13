import numpy as np
import pytest
from helpers import assert_near, make
from mabwiser.mab import MAB, LearningPolicy
from pymab.policies import BernoulliThompsonSamplingPolicy
from river import bandit
from test_published_figures import DELAYS, THESIS

from delayed_bandit_env import InputError, evaluate, play
from delayed_bandit_env.wrappers import DelayWrapper

SEEDED = {
    "river": lambda: bandit.ThompsonSampling(seed=1),
    "pymab": lambda: BernoulliThompsonSamplingPolicy(n_arms=2),
    "mabwiser": lambda: MAB(["a", "b"], LearningPolicy.ThompsonSampling(), seed=1),
}


@pytest.mark.parametrize("library", SEEDED)
def test_each_machine_and_each_run_has_its_own_seed(library):
    agent, env = DelayWrapper(SEEDED[library](), "abbd"), make(delay="never", horizon=60)
    first, second = (play(agent, env, seed).arms for seed in (0, 1))
    assert 15 < sum(first) < 45
    assert play(agent, env, 0).arms == first != second


@pytest.mark.parametrize("library", SEEDED)
def test_it_learns_inside_sbbd_as_an_object_or_from_a_factory(library):
    env = make(means=[0.2, 0.8], delay=3, horizon=150, shuffle=True)
    direct, made = (evaluate(DelayWrapper(base), env, runs=8) for base in (SEEDED[library](), SEEDED[library]))
    assert direct.pseudo_regret.mean() < 12
    assert np.array_equal(direct.regret, made.regret)
    assert direct.agent.startswith(f"sbbd({library} ")


@pytest.mark.parametrize("delay", DELAYS)
def test_rivers_ucb_lands_on_the_thesis_figures(delay):
    result = evaluate(DelayWrapper(bandit.UCB(delta=1), "sbbd"), make(delay=delay), runs=300, jobs=1)
    assert_near(result.pseudo_regret, *THESIS["sbbd(ucb1)"][DELAYS.index(delay)])


def test_misuse_names_its_cause():
    with pytest.raises(InputError, match="Wrap it"):
        evaluate(SEEDED["river"](), make())
    for library in ("pymab", "mabwiser"):
        with pytest.raises(InputError, match="arms"):
            evaluate(DelayWrapper(SEEDED[library]()), make(n_arms=3))
