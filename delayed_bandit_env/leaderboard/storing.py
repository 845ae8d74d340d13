"""Writes result files so that nothing finished is lost."""

import hashlib
from pathlib import Path

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.files import write_atomically
from delayed_bandit_env.leaderboard.entries import Entry, Played, load_entry
from delayed_bandit_env.leaderboard.fingerprints import same_suite
from delayed_bandit_env.leaderboard.notices import notify

ASIDE = "set-aside"


def store(entry: Entry, folder: Path) -> None:
    """The agent's file holds its latest result, unless that has less in it. The other goes to `set-aside/`."""
    path, content = folder / entry.file_name, entry.text().encode()
    if path.exists():
        try:
            earlier = load_entry(path)
        except InputError:  # damaged, or of a later release: still not ours to destroy
            earlier = None
        if earlier and _has_more(earlier, entry):
            notify(f"{path} stays, because it has more than this result, which is in {_set_aside(path, content)}")
            return
        if not earlier or not _same_results(earlier, entry) or not same_suite(earlier.suite, entry.suite):
            notify(f"{path} had another result, which is now in {_set_aside(path, path.read_bytes())}")
    write_atomically(path, content)


def _same_results(earlier: Entry, entry: Entry) -> bool:
    return earlier.results.keys() == entry.results.keys() and all(
        own.agrees_with(entry.results[task]) if isinstance(own, Played) else own == entry.results[task]
        for task, own in earlier.results.items()
    )


def _has_more(earlier: Entry, entry: Entry) -> bool:
    def finished(one: Entry) -> set[str]:
        return {task for task, result in one.results.items() if isinstance(result, Played)}

    lost = finished(earlier) & entry.results.keys() - finished(entry)
    return bool(lost or (finished(earlier) and earlier.runs > entry.runs and same_suite(earlier.suite, entry.suite)))


def _set_aside(path: Path, content: bytes) -> Path:
    aside = path.parent / ASIDE / f"{path.stem}.{hashlib.sha256(content).hexdigest()[:8]}.json"
    write_atomically(aside, content)
    return aside
