"""Chapter 5 of the thesis (Joulani 2012), at its own sizes."""

from collections.abc import Iterator

import numpy as np
from scipy.stats import ttest_rel

from delayed_bandit_env.evaluation import Result
from delayed_bandit_env.experiments import bounds
from delayed_bandit_env.experiments.lab import Finding, Lab, draw_curves, draw_finals, drawn_delays, lead
from delayed_bandit_env.reporting import plots
from delayed_bandit_env.reporting.statistics import estimate
from delayed_bandit_env.suites import THESIS_V1

MEANS, HORIZON, RUNS = (0.8, 0.9), 1000, 1000
DELAYS = {task.name: task.delay for task in THESIS_V1.tasks}
DELAYED = list(DELAYS)[1:]
AGENTS = ("delayed-ucb1", "delayed-klucb", "sbbd(ucb1)", "sbbd(klucb)")

Grid = dict[str, dict[str, Result]]
"""By agent, and then by delay."""


def run(lab: Lab) -> Iterator[Finding]:
    yield _growing_delays(lab)
    agents = [*AGENTS, "abbd(inf)"]
    played = {name: lab.play(agents, {"delay": delay}, RUNS) for name, delay in DELAYS.items()}
    grid = {agent: {name: played[name][index] for name in DELAYS} for index, agent in enumerate(agents)}
    yield from _delay_laws(lab, grid)
    yield from _sensitivity(lab, grid)
    yield _black_box(lab, grid, "ucb1", ("5.8", "5.9"))
    yield _black_box(lab, grid, "klucb", ("5.10", "5.11"))
    yield _queue_memory(lab)
    yield _bounds(lab, grid)


def _growing_delays(lab: Lab) -> Finding:
    steps = np.geomspace(1, 10_000, 250)
    results = {
        f"delay {delay}": lab.play(["delayed-ucb1"], {"delay": delay, "horizon": 10_000}, 2000, checkpoints=steps)[0]
        for delay in (0, 10, 50, 100, 200, 500)
    }
    for number, last, top in (("5.1", 10_000, None), ("5.2", 1000, 45)):
        figure, (ax,) = lab.grid(1)
        draw_curves(ax, f"Figure {number}: Delayed-UCB1 under constant delays", results)
        ax.set(xscale="log", xlim=(1, last), ylim=(0, top))
        plots.legend(ax)
        lab.save(figure, f"figure-{number}")
    undelayed = results["delay 0"]
    gains = {name: estimate(undelayed.regret_curves - own.regret_curves) for name, own in results.items()}
    name = max(gains, key=lambda name: gains[name].low.max())
    point = gains[name].low.argmax()
    return Finding(
        "5.1, 5.2",
        "delayed regret swings, and at times dips below the regret without delay",
        bool(gains[name].low[point] > 0),
        f"the deepest dip: {name} is {gains[name].mean[point]:.2f} ± {gains[name].margin[point]:.2f} below"
        f" at step {undelayed.checkpoints[point]}",
    )


def _delay_laws(lab: Lab, grid: Grid) -> Iterator[Finding]:
    for number, agent in enumerate(AGENTS, 3):
        figure, (curves, finals) = lab.grid(2)
        draw_curves(curves, f"Figure 5.{number}: {agent}", grid[agent])
        draw_finals(finals, "at step 1,000", {agent: grid[agent]})
        plots.legend(curves)
        lab.save(figure, f"figure-5.{number}")
    leads = {law: [lead(grid[agent][law], grid[agent]["constant"]) for agent in AGENTS] for law in DELAYED[1:]}
    evidence = {law: f"{law} costs {min(own).mean:.2f} to {max(own).mean:.2f} less" for law, own in leads.items()}
    yield Finding(
        "5.3-5.6",
        "a constant delay costs more than a uniform or exponential one of the same mean",
        all(own.low > 0 for law in ("uniform", "exponential") for own in leads[law]),
        f"over the four agents, {evidence['uniform']} and {evidence['exponential']}",
    )
    yield Finding(
        "5.3-5.6",
        "a normal delay costs almost the same as a constant one (within 0.5)",
        all(abs(own.mean) < 0.5 for own in leads["normal"]),
        evidence["normal"],
    )


def _sensitivity(lab: Lab, grid: Grid) -> Iterator[Finding]:
    ucb1, klucb = grid["delayed-ucb1"], grid["delayed-klucb"]
    figure, (ax,) = lab.grid(1)
    draw_finals(ax, "Figure 5.7: UCB1 and KL-UCB at step 1,000", {"delayed-ucb1": ucb1, "delayed-klucb": klucb})
    plots.legend(ax)
    lab.save(figure, "figure-5.7")
    gaps = {law: ucb1[law].pseudo_regret - klucb[law].pseudo_regret for law in DELAYS}
    yield Finding(
        "5.7",
        "KL-UCB loses more to delay than UCB1, and still wins",
        all(estimate(gaps["no-delay"] - gaps[law]).low > 0 and estimate(gaps[law]).low > 0 for law in DELAYED),
        "KL-UCB's lead: " + ", ".join(f"{law} {gap.mean():.1f}" for law, gap in gaps.items()),
    )


def _black_box(lab: Lab, grid: Grid, base: str, numbers: tuple[str, str]) -> Finding:
    white, black = f"delayed-{base}", f"sbbd({base})"
    figure, axes = lab.grid(4)
    for ax, law in zip(axes, DELAYED, strict=True):
        draw_curves(ax, f"Figure {numbers[0]}: {DELAYS[law]}", {agent: grid[agent][law] for agent in (white, black)})
    plots.legend(axes[0])
    lab.save(figure, f"figure-{numbers[0]}")
    figure, (ax,) = lab.grid(1)
    draw_finals(ax, f"Figure {numbers[1]}: at step 1,000", {agent: grid[agent] for agent in (white, black)})
    plots.legend(ax)
    lab.save(figure, f"figure-{numbers[1]}")
    chances = {law: ttest_rel(grid[white][law].pseudo_regret, grid[black][law].pseudo_regret).pvalue for law in DELAYED}
    return Finding(
        ", ".join(numbers),
        f"a paired t-test cannot tell {black} from {white}",
        all(chance >= 0.05 for chance in chances.values()),
        "SBBD's lead: "
        + ", ".join(
            f"{law} {lead(grid[black][law], grid[white][law]).mean:.2f} (p = {p:.2g})" for law, p in chances.items()
        ),
    )


def _queue_memory(lab: Lab) -> Finding:
    figure, axes = lab.grid(4)
    peaks: dict[str, float] = {}
    for ax, law in zip(axes, DELAYED, strict=True):
        for result in lab.play(AGENTS[2:], {"delay": DELAYS[law]}, RUNS, trace="queue_sizes"):
            assert result.trace is not None
            queued = estimate(result.trace.sum(axis=2))
            plots.draw_band(ax, result.checkpoints, queued, result.agent)
            peaks[law] = max(peaks.get(law, 0.0), queued.mean[-1])
        plots.label(ax, f"Figure 5.12: {DELAYS[law]}", "step", "rewards in the queues")
    plots.legend(axes[0])
    lab.save(figure, "figure-5.12")
    longest = {law: drawn_delays(DELAYS[law], RUNS, HORIZON).max(axis=1).mean() for law in DELAYED}
    return Finding(
        "5.12",
        "under random delays, SBBD's queues hold far less than the longest delay (under half)",
        all(peaks[law] < longest[law] / 2 for law in DELAYED[1:]),
        "queued at the end, of the longest delay: "
        + ", ".join(f"{law} {peaks[law]:.0f} of {longest[law]:.0f}" for law in DELAYED),
    )


def _bounds(lab: Lab, grid: Grid) -> Finding:
    figure, axes = lab.grid(4)
    steps = grid["delayed-ucb1"]["constant"].checkpoints
    slack = []
    for ax, law in zip(axes, DELAYED, strict=True):
        longest = np.maximum.accumulate(drawn_delays(DELAYS[law], RUNS, HORIZON), axis=1).mean(axis=0)[steps - 1]
        undelayed = grid["delayed-ucb1"]["no-delay"]
        theorems = [
            ("UCB1, no delay; 2.1", undelayed, bounds.ucb1(MEANS, steps)),
            ("abbd(inf); 3.1", grid["abbd(inf)"][law], bounds.abbd_inf(len(MEANS), steps, longest)),
            ("sbbd(ucb1); 4.2", grid["sbbd(ucb1)"][law], bounds.sbbd(undelayed.curve.mean, MEANS, longest)),
            ("delayed-ucb1; 4.3", grid["delayed-ucb1"][law], bounds.delayed_ucb1(MEANS, steps, longest)),
            (
                "delayed-klucb; leading term of 4.4",
                grid["delayed-klucb"][law],
                bounds.klucb_leading_term(MEANS, steps),
            ),
        ]
        for (name, result, bound), colour in zip(theorems, plots.COLOURS, strict=False):
            ax.plot(steps, result.curve.mean, color=colour, linestyle="-", linewidth=1.1, label=name)
            ax.plot(steps, bound, color=colour, linestyle="--", linewidth=1)
        slack.append([(bound / result.curve.mean).min() for _, result, bound in theorems[:-1]])
        plots.label(ax, f"{DELAYS[law]}: measured, and the theorem (dashed)", "step", "pseudo-regret")
        ax.set_yscale("log")
    plots.legend(axes[0])
    lab.save(figure, "bounds")
    least = np.min(slack, axis=0)
    return Finding(
        "bounds",
        "Theorems 2.1, 3.1, 4.2 and 4.3 lie above the measured curves at every step",
        bool(least.min() > 1),
        "the least ratio of bound to regret: " + ", ".join(f"{ratio:.3g}" for ratio in least),
    )
