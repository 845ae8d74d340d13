"""One run in progress. Gymnasium, the vector environment and `evaluate` all step this class."""

from delayed_bandit_env.compilation import compilable, hot
from delayed_bandit_env.game.ledger import Ledger
from delayed_bandit_env.game.tape import RAN_OUT, Tape


@compilable
class Game:
    """After `pull`, read the step's arrivals from `in_flight`, slot by slot:

    slot = game.first_arrival()
    while slot != NONE:
        ...
        slot = game.next_arrival()
    """

    n_arms: int
    horizon: int
    in_flight: Ledger
    steps: int
    last_reward: float
    total_reward: float
    pseudo_regret: float
    regret: float

    def __init__(self, n_arms: int, horizon: int) -> None:
        self.n_arms = n_arms
        self.horizon = horizon
        self.in_flight = Ledger()

    def reset(self) -> None:
        self.in_flight.reset(0)
        self.steps = 0
        self.last_reward = self.total_reward = self.pseudo_regret = self.regret = 0.0

    @hot
    def pull(self, tape: Tape, run: int, arm: int) -> bool:
        """Play one step with a checked arm. False means that the tape has run out, and nothing was played."""
        step = self.steps
        reward, delay, expected_loss, loss = tape.pull(run, step, arm)
        if delay == RAN_OUT:
            return False
        if delay < self.horizon - step:
            self.in_flight.add(step + int(delay), step, arm, reward)
        self.steps = step + 1
        self.last_reward = reward
        self.total_reward += reward
        self.pseudo_regret += expected_loss
        self.regret += loss
        return True

    @hot
    def first_arrival(self) -> int:
        return self.in_flight.take(self.steps - 1)

    @hot
    def next_arrival(self) -> int:
        return self.in_flight.take_after(self.steps - 1, self.in_flight.skipped)
