# Verifies the entry that a pull request adds. That runs a stranger's code, so the job has no secrets, cannot write,
# keeps no credentials and saves no cache. Never change the trigger to pull_request_target.
name: submission
on:
  pull_request:
    paths: ["submissions/**"]
permissions:
  contents: read
jobs:
  verify:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - name: Check out the base branch, whose package and script do the checking
        uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
          persist-credentials: false
      - name: Check out the pull request, as merged
        uses: actions/checkout@v4
        with:
          path: proposed
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python -m pip install --quiet --constraint base/constraints.txt ./base
      - run: python base/.github/check_submission.py proposed
