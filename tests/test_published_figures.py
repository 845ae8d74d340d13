"""Figures from outside this code: separate, literal implementations, and papers' plots and tables."""

import pytest
from helpers import assert_near, make

from delayed_bandit_env import Task, evaluate

DELAYS = ["constant(0)", "constant(75)", "uniform(0, 150)", "exponential(75)", "normal(75, 15)"]
# Mean pseudo-regret and its standard error over 20,000 runs, under each of DELAYS.
THESIS = {
    "delayed-ucb1": [(24.881, 0.035), (27.712, 0.035), (26.692, 0.037), (26.127, 0.036), (27.516, 0.036)],
    "delayed-klucb": [(10.946, 0.037), (15.111, 0.039), (13.864, 0.041), (13.285, 0.039), (14.94, 0.039)],
    "sbbd(ucb1)": [(24.88, 0.035), (27.526, 0.038), (26.509, 0.038), (25.974, 0.037), (27.436, 0.038)],
    "sbbd(klucb)": [(11.018, 0.037), (14.708, 0.041), (13.517, 0.041), (12.838, 0.04), (14.583, 0.041)],
    "abbd(ucb1)": [(24.924, 0.035), (44.639, 0.01), (45.163, 0.009), (45.127, 0.009), (45.059, 0.009)],
    "delayed-thompson": [(6.666, 0.055), (9.454, 0.037), (8.977, 0.046), (8.648, 0.047), (9.386, 0.04)],
}


@pytest.mark.parametrize("delay", DELAYS)
@pytest.mark.parametrize("agent", THESIS)
def test_the_thesis_experiment(agent, delay):
    result = evaluate(agent, make(delay=delay), runs=10_000)
    assert result.compiled
    assert_near(result.pseudo_regret, *THESIS[agent][DELAYS.index(delay)])


@pytest.mark.parametrize(
    ("means", "per_unit", "figure"),
    [([0.9, 0.8], 0.1, 175.5), ([0.1, *[0.05, 0.02, 0.01] * 3], 1, 131.6)],
    ids=["pulls of the worse arm", "regret on ten arms"],
)
def test_garivier_and_cappe_2011(means, per_unit, figure):
    result = evaluate("delayed-klucb(c=0)", make(means=means, delay=0, horizon=20_000), runs=1000)
    assert_near(result.pseudo_regret / per_unit, figure, slack=0.5)  # the plots can be read to 0.5


# Each arm's mean in five equal parts, and the mean dynamic regret that the paper reports on each problem.
BESSON_PROBLEMS = [
    [(0.9, 0.9, 0.1, 0.1, 0.1), (0.5, 0.2, 0.2, 0.7, 0.7), (0.3, 0.3, 0.3, 0.3, 0.5)],
    [(0.9, 0.7, 0.5, 0.3, 0.1), (0.5, 0.4, 0.3, 0.2, 0.1), (0.4, 0.5, 0.6, 0.7, 0.8)],
]
BESSON = {
    "delayed-klucb(c=0)": (270, 162),
    "sliding-klucb": (186, 182),
    "discounted-klucb": (216, 218),
    "restart(delayed-klucb(c=0))": (199, 209),
}


@pytest.mark.parametrize("problem", [0, 1])
@pytest.mark.parametrize("agent", BESSON)
def test_besson_kaufmann_maillard_and_seznec_2022(agent, problem):
    parts = [list(part) for part in zip(*BESSON_PROBLEMS[problem], strict=True)]
    result = evaluate(agent, Task("t", f"piecewise({parts})", 5000, 0), runs=500)
    assert result.dynamic_regret.mean() == pytest.approx(BESSON[agent][problem], rel=0.1)


# Mean pseudo-regret and its standard error over 1,000 runs of a separate implementation, at delays of 0 and 50.
TEN_ARMS = {
    "gittins": {0: (19.6, 0.5), 50: (61.2, 0.6)},
    "delayed-thompson": {0: (28.1, 0.5), 50: (47.0, 0.4)},
    "imed": {0: (32.0, 0.4), 50: (85.5, 0.9)},
    "knowledge-gradient": {0: (49.1, 2.2), 50: (43.2, 1.0)},
    "greedy": {0: (92.9, 3.4), 50: (43.5, 1.1)},
    "delayed-ucb1": {0: (131.3, 0.6), 50: (245.6, 1.4)},
}


@pytest.mark.parametrize("delay", [0, 50])
@pytest.mark.parametrize("agent", TEN_ARMS)
def test_ten_arms_with_uniform_means(agent, delay):
    assert_near(evaluate(agent, make(n_arms=10, delay=delay), runs=2000).pseudo_regret, *TEN_ARMS[agent][delay])
