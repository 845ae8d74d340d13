"""The experiments of the two source papers, as figures and as findings that are checked against the runs."""

from pathlib import Path

from delayed_bandit_env import checks
from delayed_bandit_env.experiments import future_work, queue_method, thesis
from delayed_bandit_env.experiments.lab import Finding, Lab
from delayed_bandit_env.files import write_atomically
from delayed_bandit_env.reporting.widths import Width, inches

PARTS = {"thesis": thesis.run, "future-work": future_work.run, "queue-method": queue_method.run}


def reproduce(
    out: str | Path, only: str | None = None, jobs: int | None = None, *, form: str = "png", width: Width = "column"
) -> list[Finding]:
    """Save `findings.txt` in `out`, and the figures as "png", "pdf" or "svg"."""
    parts = PARTS.values() if only is None else [PARTS[checks.one_of("part", only, PARTS)]]
    lab = Lab(Path(out), jobs, checks.one_of("picture format", form, ("png", "pdf", "svg")), inches(width))
    lab.out.mkdir(parents=True, exist_ok=True)
    findings = [finding for part in parts for finding in part(lab)]
    write_atomically(lab.out / "findings.txt", "".join(f"{finding}\n" for finding in findings))
    return findings
