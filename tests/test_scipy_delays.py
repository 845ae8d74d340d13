import copy
import math
import pickle

import cloudpickle
import numpy as np
import pytest
from helpers import make
from scipy import stats
from test_processes import drawn

from delayed_bandit_env import InputError
from delayed_bandit_env.delays import Lossy, as_delay


class Wait(stats.rv_continuous):
    def _cdf(self, x):
        return -np.expm1(-x)

    def _ppf(self, chance):
        return -np.log1p(-chance)


class Broken(Wait):
    def _ppf(self, chance):
        return np.where(chance < 0.9, chance, np.nan)


HISTOGRAM = stats.rv_histogram(([1, 3], [0, 10, 20]))
TWO_POINTS = stats.rv_discrete(values=([0, 4], [0.25, 0.75]))
LAWS = {
    "scipy.stats.gamma(2, scale=30)": stats.gamma(2, scale=30),
    "scipy.stats.poisson(4)": stats.poisson(4),
    "scipy.stats.expon": stats.expon,
    "scipy.stats.rv_histogram([[1, 3], [0, 10, 20]])": HISTOGRAM,
    "scipy.stats.rv_histogram([[1, 3], [0, 10, 20]])(loc=5)": HISTOGRAM(loc=5),
    "scipy.stats.rv_histogram([[1, 3], [0, 5, 20]], density=False)": stats.rv_histogram(
        ([1, 3], [0, 5, 20]), density=False
    ),
    "scipy.stats.rv_discrete(values=[[0, 4], [0.25, 0.75]])": TWO_POINTS,
    "scipy.stats.rv_discrete(values=[[0, 4], [0.25, 0.75]])(loc=1)": TWO_POINTS(loc=1),
    "post(values=[[1, 2], [0.5, 0.5]])": stats.rv_discrete(name="post", values=([1, 2], [0.5, 0.5])),
    "Wait(scale=9)": Wait(a=0)(scale=9),
    "Uniform(a=0.0, b=10.0)": stats.Uniform(a=0, b=10),
    "Binomial(n=10.0, p=0.3)": stats.Binomial(n=10, p=0.3),
    "30.0*Gamma(a=2.0)": 30 * stats.make_distribution(stats.gamma)(a=2),
    "truncate(Normal(mu=50.0, sigma=30.0), lb=0.0, ub=inf)": stats.truncate(stats.Normal(mu=50, sigma=30), lb=0),
    "exp(Normal(mu=3.0, sigma=0.5))": stats.exp(stats.Normal(mu=3, sigma=0.5)),
}


@pytest.mark.parametrize("name", LAWS)
def test_a_distribution_goes_by_its_own_name_and_follows_its_law(name):
    law, steps = LAWS[name], np.arange(1000)
    assert repr(as_delay(law)) == name
    measured = np.searchsorted(np.sort(drawn(law)), steps, side="right") / 100_000
    exact = law.cdf(steps if "Binomial" in name else steps + 0.5)  # between whole numbers, this one interpolates
    assert np.abs(measured - exact).max() < 0.006  # Kolmogorov's bound at 0.1%


@pytest.mark.parametrize("name", LAWS)
def test_a_copy_such_as_a_worker_gets_draws_the_same(name):
    delay = Lossy(LAWS[name], 0.1)
    for twin in (copy.deepcopy(delay), cloudpickle.loads(cloudpickle.dumps(delay))):
        assert (repr(twin), drawn(twin, 100).tolist()) == (repr(delay), drawn(delay, 100).tolist())


def test_scipys_normal_survives_a_pickle_or_is_refused(python):
    law = stats.truncate(stats.Normal(mu=50, sigma=30), lb=0)
    assert drawn(pickle.loads(pickle.dumps(as_delay(law))), 100).tolist() == drawn(law, 100).tolist()
    code = """
import copy
from scipy import stats
from delayed_bandit_env import InputError, delays
try:
    delays.as_delay(copy.deepcopy(stats.exp(stats.Normal(mu=3, sigma=0.5))))
except InputError as error:
    print(error)
"""
    assert "give the original" in python("-c", code)


def test_a_mixture_of_random_variables():
    mixture = stats.Mixture([stats.Uniform(a=0, b=0.4), stats.Uniform(a=7, b=7.4)], weights=[0.25, 0.75])
    assert "\n" not in repr(as_delay(mixture))
    values, counts = np.unique(drawn(mixture, 2000), return_counts=True)
    assert (values.tolist(), counts[1] / 2000) == ([0, 7], pytest.approx(0.75, abs=0.04))


@pytest.mark.parametrize(
    ("law", "cause"),
    [
        (stats.expon(scale=[5, 50]), r"expon\(scale=\[5, 50\]\) is 2 distributions.*PerArm"),
        (stats.gamma([1, 2, 3]), "is 3 distributions"),
        (stats.Uniform(a=0, b=[5, 50]), "is 2 distributions"),
        (stats.gamma, "with its parameters, and gamma has none"),
        (stats.Uniform, "with its parameters, and Uniform has none"),
        (stats.expon(scale=-1), "parameters that SciPy does not allow"),
        (stats.Uniform(a=3, b=math.nan), "parameters that SciPy does not allow"),
        (stats.Normal(mu=5, sigma=1), "negative"),
        (stats.rv_discrete(values=([-1, 4], [0.5, 0.5])), "negative"),
        (stats.multivariate_normal([0, 0]), "distribution of one number"),
        (Broken(a=0), "Broken gave a delay that is not a number"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_distribution_names_its_cause(law, cause):
    with pytest.raises(InputError, match=cause):
        make(delay=law).reset(seed=0)
