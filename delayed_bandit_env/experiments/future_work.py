"""The two experiments that the thesis proposes and leaves open (section 6.1)."""

from collections.abc import Iterator

import numpy as np

from delayed_bandit_env.experiments.lab import Finding, Lab, drawn_delays, lead
from delayed_bandit_env.protocols import Floats, Ints
from delayed_bandit_env.reporting import plots
from delayed_bandit_env.reporting.statistics import Estimate, estimate

AGENTS = ("delayed-ucb1", "delayed-klucb", "sbbd(ucb1)", "sbbd(klucb)")


def run(lab: Lab) -> Iterator[Finding]:
    yield _growing_variance(lab)
    yield _more_arms(lab)


def feedback_gaps(delays: Floats) -> Ints:
    """The length of each stretch of steps without feedback, over runs by steps of delays."""
    horizon, gaps = delays.shape[1], []
    for due in delays + np.arange(horizon):
        gaps.append(np.diff(np.unique(np.concatenate([[-1, horizon], due[due < horizon]]))) - 1)
    lengths = np.concatenate(gaps).astype(np.int64)
    return np.asarray(lengths[lengths > 0])


def _growing_variance(lab: Lab) -> Finding:
    deviations = (5, 15, 50, 150, 500)
    figure, (regrets, silences) = plots.grid(2, 2, lab.width, height=2.3)
    played, longest = [], []
    for sd in deviations:
        delay = f"inverse_gamma(75, {sd})"
        played.append(lab.play(AGENTS, {"delay": delay}, 1000))
        delays = drawn_delays(delay, 1000, 1000)
        longest.append(delays.max(axis=1).mean())
        silences.ecdf(feedback_gaps(delays), complementary=True, compress=True, linewidth=1.1, label=f"sd {sd}")
    for agent, results in zip(AGENTS, zip(*played, strict=True), strict=True):
        curve = estimate(np.array([result.pseudo_regret for result in results]).T)
        plots.draw_band(regrets, deviations, curve, agent, marker="o", markersize=3)
    plots.label(regrets, "Inverse-gamma delays of mean 75", "standard deviation", "pseudo-regret\nat step 1,000")
    plots.label(silences, "Gaps between feedback", "steps without feedback", "share of gaps\nthat are longer")
    regrets.set_xscale("log")
    silences.set_yscale("log")
    plots.panel_legend(regrets, loc="upper center", bbox_to_anchor=(0.5, -0.3), ncols=2)
    plots.panel_legend(silences)
    lab.save(figure, "delay-variance")
    savings = [lead(wide, narrow) for narrow, wide in zip(played[0], played[-1], strict=True)]
    return Finding(
        "delay-variance",
        "the longest delay overstates the penalty: at a fixed mean, more variance does not add regret",
        all(saving.high > 0 for saving in savings),
        f"from sd 5 to 500, the longest delay grows from {longest[0]:.0f} to {longest[-1]:.0f}, and regret falls"
        f" by {min(savings).mean:.2f} to {max(savings).mean:.2f}",
    )


def _more_arms(lab: Lab) -> Finding:
    arm_counts = (2, 4, 8, 16, 32)
    penalties = []
    for n_arms in arm_counts:
        settings = {"means": [0.9] + [0.8] * (n_arms - 1), "horizon": 20_000}
        prompt, late = (lab.play(AGENTS, {**settings, "delay": delay}, 100) for delay in (0, 75))
        penalties.append([lead(*pair) for pair in zip(prompt, late, strict=True)])
    figure, (ax,) = lab.grid(1)
    for agent, own in zip(AGENTS, np.array(penalties).transpose(1, 2, 0), strict=True):
        plots.draw_band(ax, arm_counts, Estimate(*own), agent, marker="o", markersize=3)
    allowed = 0.1 * 75 * (np.array(arm_counts) - 1)
    ax.plot(arm_counts, allowed, color="black", linestyle=":", linewidth=1, label="the theorems' penalty, Σ Δ τ")
    plots.label(ax, "One arm at 0.9 and the rest at 0.8, 20,000 steps", "arms", "regret added by a delay of 75")
    plots.legend(ax)
    lab.save(figure, "penalty-by-arms")
    return Finding(
        "penalty-by-arms",
        "the penalty grows with the arms, and stays within the theorems' Σ Δ τ",
        max(penalties[-1]).low > max(penalties[0]).high
        and all(max(own).low < most for own, most in zip(penalties, allowed, strict=True)),
        "the largest penalty, of the theorems': "
        + ", ".join(
            f"{k} arms {max(own).mean:.0f} of {most:.0f}"
            for k, own, most in zip(arm_counts, penalties, allowed, strict=True)
        ),
    )
