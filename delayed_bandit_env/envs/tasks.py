"""`DelayedTasks-v0`: each episode plays another task."""

from collections.abc import Callable, Sequence
from itertools import count

import numpy as np

from delayed_bandit_env.checks import MAX_HORIZON, InputError
from delayed_bandit_env.game.bandit import SimulatedBandit
from delayed_bandit_env.processes import noise
from delayed_bandit_env.random_tasks import LONGEST, arms_of, random_task
from delayed_bandit_env.suites import Suite, Task, as_suite

TasksLike = str | Suite | Sequence[Task] | Callable[[np.random.Generator], Task]
USUAL_MAX_ARMS = 16


class Tasks:
    """Draws a task of at most `max_arms` arms for each episode."""

    def __init__(self, tasks: TasksLike, max_arms: int | None) -> None:
        self.is_random_family = isinstance(tasks, str) and tasks == "random"
        self.function = tasks if callable(tasks) else None
        self.max_arms, self.longest = max_arms or USUAL_MAX_ARMS, LONGEST if self.is_random_family else MAX_HORIZON
        self.listed: list[SimulatedBandit] = []
        if self.is_random_family and self.max_arms < 2:
            raise InputError("the random family's tasks have 2 arms or more, so max_arms must be at least 2")
        if not (self.is_random_family or self.function):
            bandits = [task.bandit() for task in _listed(tasks)]
            self.max_arms = max_arms or max(bandit.n_arms for bandit in bandits)
            self.listed = [bandit for bandit in bandits if bandit.n_arms <= self.max_arms]
            if not self.listed:
                raise InputError(f"every one of the tasks has more arms than max_arms, which is {max_arms}")
            self.longest = max(bandit.horizon for bandit in self.listed)

    def draw(self, key: int) -> SimulatedBandit:
        if self.listed:
            return self.listed[key % len(self.listed)]
        if self.function is None:
            # These numbers have 63 bits, so the small ones that people tune and test on stay unseen.
            numbers = (noise.branch(key, attempt) >> 1 for attempt in count())
            return random_task(next(number for number in numbers if arms_of(number) <= self.max_arms)).bandit()
        if not isinstance(task := self.function(np.random.default_rng(key)), Task):
            raise InputError(f"the function given as tasks must return a Task, not {task!r:.80}")
        if (bandit := task.bandit()).n_arms > self.max_arms:
            raise InputError(f"the task {task.name} has {bandit.n_arms} arms: raise max_arms, which is {self.max_arms}")
        return bandit


def _listed(tasks: object) -> Sequence[Task]:
    if isinstance(tasks, str | Suite):
        return as_suite(tasks).tasks
    if not (isinstance(tasks, Sequence) and tasks and all(isinstance(task, Task) for task in tasks)):
        raise InputError(
            'tasks must be "random", a suite or its name, a list of Tasks, or a function from a NumPy generator to a'
            f" Task, not {tasks!r:.80}"
        )
    return tasks
