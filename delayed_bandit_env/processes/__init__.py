"""Reward and delay processes, and the randomness that they are drawn from."""
