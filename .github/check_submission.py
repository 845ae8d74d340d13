"""Verifies the entry that a merge commit adds or changes: `check_submission.py CHECKOUT [OPTION...]`.

The options go to `delayed-bandit submissions`. Run the base branch's copy, with the base branch's package.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from delayed_bandit_env import cli


def changed_files(checkout: Path) -> list[str]:
    command = ["git", "-C", str(checkout), "diff", "--name-only", "--no-renames", "-z", "HEAD^1", "HEAD"]
    return os.fsdecode(subprocess.check_output(command)).split("\0")[:-1]


def check(checkout: Path, options: list[str]) -> int | str:
    """The exit status, or why the change is refused."""
    files, root = changed_files(checkout), checkout / "submissions"
    inside = [name for name in files if name.startswith("submissions/") and name != "submissions/README.md"]
    entries = sorted({name.split("/")[1] for name in inside})
    # One entry's code could change what checks the next, and other changes could hide behind a passed check.
    if len(entries) > 1:
        return f"a pull request may change one entry, and this one changes {entries}"
    if entries and (others := sorted(set(files) - set(inside))):
        return f"a pull request with an entry may change nothing else, and this one changes {others}"
    if root.is_symlink() or any("__pycache__" in name.split("/") and (checkout / name).exists() for name in inside):
        return "submissions must be a folder, and hold no __pycache__"
    with tempfile.TemporaryDirectory() as out:  # the rules among all entries, before any code runs
        if status := cli.main(["submissions", "--folder", str(root), "--out", out, *options]):
            return status
    if not entries or not (root / entries[0]).exists():
        print("no entry is added or changed, so there is none to verify")
        return 0
    return cli.main(["submissions", "--verify", str(root / entries[0]), *options])


if __name__ == "__main__":
    sys.exit(check(Path(sys.argv[1]).absolute(), sys.argv[2:]))
