"""One run in progress. Gymnasium, the vector environment and `evaluate` all step this class."""

from delayed_bandit_env.compilation import compilable, hot
from delayed_bandit_env.game.ledger import NONE, Ledger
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
    lag: int
    """The delay if it is constant, or else NONE. Rewards then come in order, and take the slots in turn."""
    in_flight: Ledger
    steps: int
    last_reward: float
    total_reward: float
    pseudo_regret: float
    regret: float

    def __init__(self, n_arms: int, horizon: int, lag: int = NONE) -> None:
        self.n_arms = n_arms
        self.horizon = horizon
        self.lag = lag
        self.in_flight = Ledger()

    def reset(self) -> None:
        if self.lag == NONE or self.in_flight.size == 0:  # slots taken in turn need no emptying
            self.in_flight.reset(self.lag + 1)
        self.steps = 0
        self.last_reward = self.total_reward = self.pseudo_regret = self.regret = 0.0

    @hot
    def pull(self, tape: Tape, run: int, arm: int) -> bool:
        """Play one step with a checked arm. False means that the tape has run out, and nothing was played."""
        step = self.steps
        reward, expected_loss, loss = tape.pull(run, step, arm)
        flight = self.in_flight
        if self.lag != NONE:
            slot = step & flight.size - 1
            flight.step[slot], flight.item[slot], flight.value[slot] = step, arm, reward
        else:
            delay = tape.delay(run, step, arm, reward)
            if delay == RAN_OUT:
                return False
            if delay < self.horizon - step:
                flight.add(step + int(delay), step, arm, reward)
        self.steps = step + 1
        self.last_reward = reward
        self.total_reward += reward
        self.pseudo_regret += expected_loss
        self.regret += loss
        return True

    @hot
    def first_arrival(self) -> int:
        if self.lag == NONE:
            return self.in_flight.take(self.steps - 1)
        return self.steps - 1 - self.lag & self.in_flight.size - 1 if self.steps > self.lag else NONE

    @hot
    def next_arrival(self) -> int:
        return self.in_flight.take_after(self.steps - 1, self.in_flight.skipped) if self.lag == NONE else NONE
