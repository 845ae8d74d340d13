"""Delayed-UCB1 as one JAX program: the fastest way that a peer can play this game.

The runs lie along the last axis, so that each step is a few whole-array operations, and a cheap hash stands in for
JAX's generator. Both matter: `jit(vmap(scan))` with `jax.random` takes several times as long. It works in float32.
`python jax_ucb1.py` is the whole job that an edited agent is timed against.
"""

import jax
import jax.numpy as jnp
import numpy as np


def uniform(keys, index):
    """Wellons's lowbias32 of a counter."""
    word = keys + jnp.uint32(index) * jnp.uint32(0x9E3779B9)
    word = (word ^ word >> 16) * jnp.uint32(0x7FEB352D)
    word = (word ^ word >> 15) * jnp.uint32(0x846CA68B)
    return ((word ^ word >> 16) >> 8).astype(jnp.float32) * 2.0**-24


def simulator(means, horizon, delay, runs, random_delay=False):
    """A function from a seed to each run's pseudo-regret. A random delay is exponential, with the mean `delay`."""
    means = np.asarray(means, np.float32)
    n_arms, arms, columns = len(means), jnp.arange(len(means))[:, None], jnp.arange(runs)

    def choose(counts, sums, t, tie):
        index = jnp.where(counts > 0, sums / counts + jnp.sqrt(2 * jnp.log(t + 1.0) / counts), jnp.inf)
        top, arm, ties = index[0], jnp.zeros(runs, jnp.int32), 0.0
        for row in index[1:]:
            top = jnp.maximum(top, row)
        passed = [ties := ties + (row == top) for row in index]
        for count in passed[:-1]:
            arm += count <= tie * ties
        return arm

    def through_ring(flight, t, arm, won, keys):
        flight = flight.at[t % (delay + 1)].set(2 * arm + won)
        due = flight[(t + 1) % (delay + 1)]
        arrived = arms == due >> 1
        return flight, arrived, arrived * (due & 1)

    def through_table(flight, t, arm, won, keys):
        """Each cell counts arrivals in its low half, and their rewards in its high half."""
        due = t + jnp.rint(-delay * jnp.log1p(-uniform(keys, 3 * t + 2))).astype(jnp.int32)
        cell = (jnp.minimum(due, horizon) * n_arms + arm) * runs + columns
        flight = flight.at[cell].add(1 + (won << 16), mode="promise_in_bounds", unique_indices=True)
        row = jax.lax.dynamic_slice(flight, (t * n_arms * runs,), (n_arms * runs,)).reshape(n_arms, runs)
        return flight, row & 0xFFFF, row >> 16

    def play(seed):
        keys = jax.random.bits(jax.random.key(seed), (runs,))

        def step(t, state):
            counts, sums, flight, regret = state
            arm = choose(counts, sums, t, uniform(keys, 3 * t))
            mean = jnp.asarray(means)[arm]
            won = (uniform(keys, 3 * t + 1) < mean).astype(jnp.int32)
            flight, arrived, paid = (through_table if random_delay else through_ring)(flight, t, arm, won, keys)
            return counts + arrived, sums + paid, flight, regret + means.max() - mean

        flight = (
            jnp.zeros((horizon + 1) * n_arms * runs, jnp.int32) if random_delay else jnp.full((delay + 1, runs), -2)
        )
        return jax.lax.fori_loop(0, horizon, step, (*jnp.zeros((2, n_arms, runs)), flight, jnp.zeros(runs)))[3]

    compiled = jax.jit(play)
    return lambda seed: compiled(seed).block_until_ready()


if __name__ == "__main__":
    print(simulator([0.8, 0.9], 1000, 75, 1000)(0).mean())
