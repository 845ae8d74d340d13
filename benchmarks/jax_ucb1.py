"""Delayed-UCB1 under a constant delay as one JAX program: the fastest way that a peer can play this game."""

import jax
import jax.numpy as jnp


def simulator(means, horizon, delay, runs):
    """A function from a seed to each run's pseudo-regret."""
    means = jnp.asarray(means)
    n_arms = len(means)

    def step(state, inputs):
        counts, sums, late_arms, late_rewards = state
        t, luck, tie = inputs
        index = jnp.where(counts > 0, sums / counts + jnp.sqrt(2 * jnp.log(t + 1.0) / counts), jnp.inf)
        tied = jnp.cumsum(index == index.max())
        arm = jnp.argmax(tied > tie * tied[-1])
        late_arms = late_arms.at[t % (delay + 1)].set(arm)
        late_rewards = late_rewards.at[t % (delay + 1)].set((luck < means[arm]).astype(jnp.float32))
        due = (t + 1) % (delay + 1)
        arrived = jnp.arange(n_arms) == late_arms[due]
        state = counts + arrived, sums + arrived * late_rewards[due], late_arms, late_rewards
        return state, means.max() - means[arm]

    def run(key):
        start = jnp.zeros(n_arms), jnp.zeros(n_arms), jnp.full(delay + 1, -1), jnp.zeros(delay + 1)
        luck, tie = jax.random.uniform(key, (2, horizon))
        return jax.lax.scan(step, start, (jnp.arange(horizon), luck, tie))[1].sum()

    batch = jax.jit(lambda seed: jax.vmap(run)(jax.random.split(jax.random.key(seed), runs)))
    return lambda seed: batch(seed).block_until_ready()
