PYTHON ?= python3
PIP = -m pip install --quiet --constraint constraints.txt

.PHONY: run test benchmark tuned reference

run: .venv/run.stamp  ## rank the thesis's agents, with a plot
	.venv/bin/delayed-bandit leaderboard --suite thesis-v1 --plot results/thesis-v1/leaderboard.png

test: .venv/test.stamp browser tex  ## lint, check types, and test both the checkout and its wheel
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/pytest -q --numprocesses auto --dist loadgroup

benchmark: .venv/test.stamp .venv-peers/stamp  ## time everything beside the peers
	.venv/bin/python benchmarks/run.py --peers .venv-peers/bin/python $(PARTS)

SUITE ?= core-v2
REFERENCE = delayed_bandit_env/leaderboard/reference

tuned: .venv/run.stamp  ## tune the published agents again
	.venv/bin/delayed-bandit tune --baselines --out $(REFERENCE)/tuned.json

reference: .venv/run.stamp  ## score the reference agents of SUITE again
	rm -rf results/reference
	.venv/bin/delayed-bandit leaderboard --suite $(SUITE) --rerun --out results/reference
	rm -f $(REFERENCE)/$(SUITE)/*.json
	cp results/reference/$(SUITE)/*.json $(REFERENCE)/$(SUITE)/

# Each library has an environment of its own, because their pins conflict.
LIBRARIES = cleanrl tianshou torchrl rllib
.PHONY: libraries $(LIBRARIES)

libraries: $(LIBRARIES)  ## test with other reinforcement learning libraries, and train and rank a policy with each

tianshou: TESTS = tests/libraries/test_tianshou.py
torchrl: TESTS = tests/libraries/test_torchrl.py
# RLlib brings the oldest Gymnasium that we support.
rllib: TESTS = $(patsubst %,tests/test_%.py,environments tasks_env vector resets environment_wrappers)

$(LIBRARIES): export OMP_NUM_THREADS = 1
$(LIBRARIES): %: .venv-%/stamp
	$(if $(TESTS),.venv-$@/bin/pytest -q $(TESTS))
	.venv-$@/bin/python examples/libraries/$@_ppo.py

$(LIBRARIES:%=.venv-%/stamp): .venv-%/stamp: examples/libraries/requirements/%.txt pyproject.toml
	$(PYTHON) -m venv .venv-$*
	.venv-$*/bin/python -m pip install --quiet --requirement $< --editable .
	touch $@

.venv/run.stamp: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	.venv/bin/python $(PIP) --editable .
	touch $@

.venv/test.stamp: .venv/run.stamp
	.venv/bin/python $(PIP) --editable ".[rl,dask,test]"
	touch $@

.venv-peers/stamp: benchmarks/peers.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install --quiet --requirement benchmarks/peers.txt
	touch $@

# The report's tests need Chromium or Chrome: one on the PATH, else Debian's for root, else Playwright's own.
.PHONY: browser
browser: .venv/test.stamp
	@command -v chromium >/dev/null || command -v google-chrome >/dev/null \
		|| { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq --no-install-recommends chromium; } \
		|| .venv/bin/playwright install chromium

# One test compiles the LaTeX tables: with pdflatex on the PATH, else Debian's for root. Without either, it is skipped.
.PHONY: tex
tex:
	@{ command -v pdflatex && kpsewhich booktabs.sty; } >/dev/null \
		|| [ "$$(id -u)" != 0 ] || ! command -v apt-get >/dev/null \
		|| { apt-get update -qq && apt-get install -y -qq --no-install-recommends texlive-latex-base texlive-latex-recommended; }
