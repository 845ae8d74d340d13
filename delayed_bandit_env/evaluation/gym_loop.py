"""The ordinary Gymnasium loop, for any agent and through any wrappers."""

from typing import Any, NamedTuple

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.evaluation.environments import as_bandit, make_env
from delayed_bandit_env.needs import require
from delayed_bandit_env.players import Description, as_agent, as_player, describe
from delayed_bandit_env.processes.noise import agent_rng


class Playthrough(NamedTuple):
    arms: list[int]
    reward: float
    pseudo_regret: float | None
    """None if a wrapper ended the episode early."""
    regret: float | None
    dynamic_regret: float | None


def play(agent: Any, env: Any, seed: int = 0) -> Playthrough:
    """One episode. With `seed=result.seeds[i]`, it repeats run `i` of an evaluation.

    An agent instance plays as itself, so its state can be looked at afterwards.
    """
    if isinstance(agent, type) or not hasattr(agent, "observe"):
        described: Description = as_player(agent)
        agent = as_agent(described)
    else:
        described = describe(agent)
    if isinstance(env, str):
        env = make_env(env)
    if getattr(env.unwrapped, "hold", 0):
        raise InputError("an agent acts at every step, and this environment holds its actions: make it without hold")
    env.reset(seed=seed)
    bandit = getattr(env.unwrapped, "bandit", None) or as_bandit(env)
    require(described.needs, bandit.problem())
    agent.reset(bandit.problem(described), agent_rng(seed))
    arms: list[int] = []
    total, over = 0.0, False
    while not over:
        arm = agent.act(len(arms))
        _, reward, terminated, truncated, info = env.step(arm)
        for feedback in info["feedback"]:
            agent.observe(*feedback)
        arms.append(int(arm))
        total += float(reward)
        over = terminated or truncated
    return Playthrough(arms, total, info.get("pseudo_regret"), info.get("regret"), info.get("dynamic_regret"))
