"""The seat that an environment takes at the game, for one copy or many."""

from delayed_bandit_env.compilation import cold, hot
from delayed_bandit_env.compilation.primitives import FloatBuffer, doubled, float_buffer
from delayed_bandit_env.evidence.rows import Cells


class Inbox:
    """It plays the arm that it was handed, and lists what arrives. A subclass keeps the observations up to date.

    An action is `clear`, then `choose` and some turns with `count_pull` for each copy, then `absorb`. Such passes
    spare the processor a guess at each copy's number of arrivals. `cells` has the observations end to end.
    """

    copies: int
    size: int
    """Of one observation."""
    copy: int
    arm: int
    arrived: float
    """The sum of the arrivals since `choose`."""
    arrivals: FloatBuffer
    """The copy, the step, the arm and the reward of each of this action's arrivals, in its first `used` places."""
    used: int

    @cold
    def reset(self) -> None:
        self.arrivals, self.used = float_buffer(64), 0

    def begin(self, copy: int, n_arms: int, horizon: int, bounded: bool, cells: Cells) -> None:
        """Start an episode of this copy, whose cells have been set to 0."""
        raise NotImplementedError

    def clear(self, cells: Cells) -> None:
        raise NotImplementedError

    def count_pull(self, steps: int, cells: Cells) -> None:
        raise NotImplementedError

    def absorb(self, cells: Cells) -> None:
        raise NotImplementedError

    @hot
    def choose(self, copy: int, arm: int) -> None:
        self.copy, self.arm, self.arrived = copy, arm, 0.0

    @hot
    def act(self, step: int) -> int:
        return self.arm

    @hot
    def observe(self, step: int, arm: int, reward: float) -> None:
        used = self.used
        if used == len(self.arrivals):
            self._make_room()
        arrivals, self.used = self.arrivals, used + 4
        arrivals[used], arrivals[used + 1], arrivals[used + 2], arrivals[used + 3] = self.copy, step, arm, reward
        self.arrived += reward

    @cold
    def _make_room(self) -> None:
        self.arrivals = doubled(self.arrivals)
