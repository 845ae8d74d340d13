"""Figures from outside this code: a separate, literal implementation of the thesis, and a paper's plots."""

import pytest
from helpers import assert_near, make

from delayed_bandit_env import evaluate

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
