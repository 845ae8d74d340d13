"""Which agent, updated how often, would have done best on a conversion log?"""

from delayed_bandit_env.logs import EXAMPLE
from delayed_bandit_env.replay import read_log, replay

log = read_log(EXAMPLE, arm="banner", pull_time="shown_at", outcome_time="bought_at", window=3)
print(replay(log, ["anticipate", "delayed-thompson"], update_every=[1, "5d"]))
