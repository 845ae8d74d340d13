"""A broad random family of tasks, for tuning Anticipate and, on other seeds, for judging it."""

import numpy as np

from delayed_bandit_env import Task


def random_task(seed):
    rng = np.random.default_rng(seed)
    n_arms = round(2 * 100 ** (rng.random() ** 1.4))
    horizon = round(log_uniform(rng, max(200, 10 * n_arms), 100_000))
    rewards, continuous = random_rewards(rng, n_arms)
    biased = rng.random() < 0.35 and not continuous
    scale = log_uniform(rng, 0.003, 0.2) * horizon
    delay = biased_delay(rng, scale, n_arms) if biased else plain_delay(rng, scale, n_arms)
    return Task(f"task-{seed}", rewards, horizon, delay, "biased" if biased else "stochastic")


def log_uniform(rng, low, high):
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def random_rewards(rng, n_arms):
    kind = rng.choice(["band", "rare", "ladder", "needle", "beta"], p=[0.35, 0.2, 0.15, 0.15, 0.15])
    width = log_uniform(rng, 0.1, 1)
    low = rng.uniform(0, 1 - width)
    band = f"between({low:.3f}, {min(low + width, 1):.3f}), {n_arms}"
    if kind == "band":
        return f"bernoulli({band})", False
    if kind == "beta":
        return f"beta({band}, concentration={log_uniform(rng, 1, 30):.1f})", True
    if kind == "rare":
        return (
            f"bernoulli(around({log_uniform(rng, 0.005, 0.15):.4f}, {rng.uniform(0.2, 0.8):.2f}), {n_arms})",
            False,
        )
    best = rng.uniform(0.05, 0.97)
    gap = min(log_uniform(rng, 0.06, 0.6) * np.sqrt(best * (1 - best)), 0.8 * best)
    rest = (
        np.full(n_arms - 1, best - gap)
        if kind == "needle"
        else np.linspace(best - gap, max(best - 4 * gap, 0), n_arms - 1)
    )
    return f"bernoulli({[round(float(mean), 3) for mean in [best, *rest]]})", False


def simple_delay(rng, scale):
    steps = max(1, round(scale))
    return str(
        rng.choice(
            [
                f"constant({steps})",
                f"uniform(0, {2 * steps})",
                f"exponential({steps})",
                f"geometric({steps})",
                f"poisson({steps})",
                f"normal({steps}, {steps / 4})",
                f"lognormal({steps / 2}, {rng.uniform(0.5, 2):.1f})",
                f"pareto({rng.uniform(0.4, 2):.1f}, {steps / 3:.1f})",
            ]
        )
    )


def plain_delay(rng, scale, n_arms):
    steps, inner = max(1, round(scale)), simple_delay(rng, scale)
    forms = [
        inner,
        "constant(0)",
        f"batch({steps})",
        f"batched({inner}, {steps})",
        f"lossy({inner}, {rng.uniform(0.1, 0.8):.2f})",
        f"lossy({inner}, between(0, {rng.uniform(0.3, 0.95):.2f}))",
        f"censored(exponential({steps}), {steps})",
        f"markov({steps // 20}, {2 * steps}, stay={steps})",
        f"per_arm({', '.join(str(round(scale * log_uniform(rng, 0.1, 3))) for _ in range(n_arms))})",
    ]
    return str(rng.choice(forms, p=[0.35, 0.05, 0.15, 0.05, 0.08, 0.1, 0.05, 0.09, 0.08]))


def biased_delay(rng, scale, n_arms):
    window, quick = max(2, round(scale * rng.uniform(1, 3))), simple_delay(rng, scale / 2)
    early, late = [
        (f"capped({quick}, {window})", window),
        (quick, "never"),
        (simple_delay(rng, scale / log_uniform(rng, 2, 20)), simple_delay(rng, scale)),
    ][rng.choice(3, p=[0.4, 0.25, 0.35])]
    forward, backward = f"by_reward({early}, {late})", f"by_reward({late}, {early})"
    forms = [
        forward,
        backward,
        f"lossy({forward}, {rng.uniform(0.1, 0.5):.2f})",
        f"batched({forward}, {max(1, round(scale / 2))})",
        f"per_arm({', '.join(rng.choice([forward, backward], n_arms))})",
    ]
    return str(rng.choice(forms, p=[0.5, 0.25, 0.08, 0.07, 0.1]))
