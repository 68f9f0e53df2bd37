"""The model card: what a linkage model is for, what it learned from, how well it did and where it fails."""

from collections.abc import Iterator, Mapping
from typing import Any

from caselink.engine.folder import Manifest
from caselink.engine.reporting.markdown import markdown_table
from caselink.engine.reporting.statistics import proportion

_USE = """\
For each crime report, this model ranks the earlier reports most likely to be the same offender's. A candidate is a
lead for an analyst to confirm or reject. It is not evidence, and must never be the only ground for suspecting,
searching or arresting anyone.

It reads a report's place, time and behaviours, and which earlier reports are solved as one offender's. It never reads
`details`, or a report's own offenders. Behaviour codes and places can still stand in for who the victims are."""

_LIMITS = """\
- Most reports have no earlier link, so most best candidates are wrong. A report with no alert may still be linked.
- Solved crimes are not typical ones. Offenders who stay close to home and keep their habits are caught more often, so
  figures from solved crimes can flatter, and probabilities can be too high for unsolved ones.
- Records reflect reporting and policing as well as crime. Compare groups with `caselink audit linkage`.
- The model knows one period and one way of coding behaviours, and ignores behaviours that it has not seen. Check it on
  later reports with `caselink evaluate linkage`, and train again when it slips."""


def model_card(manifest: Manifest) -> str:
    """Markdown. It holds aggregates only, so it can be shared where the reports can't."""
    metrics = manifest.metrics
    data = [
        ("Reports", metrics["reports"]),
        ("Period", f"{metrics['first_day']} to {metrics['last_day']}"),
        ("Solved reports", metrics["solved_reports"]),
        ("Verdicts", metrics["verdicts"]),
        ("Linked pairs learned from", metrics["linked_pairs"]),
        ("Behaviours, after any feature map", len(manifest.vocabulary)),
        ("Fingerprint (SHA-256)", manifest.data_fingerprint),
    ]
    sections = {
        "Intended use": _USE,
        "Training data": markdown_table(["Item", "Value"], data),
        "Scores and alerts": _alerts(manifest),
        "Performance": _performance(metrics["held_out"]),
        "Limits": _LIMITS,
        "Settings": markdown_table(["Setting", "Value"], _settings(manifest.settings)),
    }
    body = "\n\n".join(f"## {heading}\n\n{text}" for heading, text in sections.items())
    return f"# Model card: {manifest.model_version}\n\n{body}\n"


def _alerts(manifest: Manifest) -> str:
    alerts = manifest.metrics["alerts"]
    scores = (
        "Scores are calibrated: each is the log-odds of a link, and comes with a probability."
        if manifest.fitted["calibrated"]
        else "**This model is uncalibrated.** Its scores only rank candidates, and it gives no probabilities."
    )
    aim = (
        f"for {alerts['precision']:.0%} of alerts to have a linked best candidate"
        if alerts["rule"] == "precision"
        else f"for a budget of {alerts['budget_per_day']:g} alerts a day"
    )
    return (
        f"{scores}\n\nA score of {manifest.fitted['threshold']:g} or more raises an alert. That was chosen {aim}. "
        f"It alerts on {alerts['share_of_reports']:.1%} of the later training reports, "
        f"about {alerts['per_day']:g} a day."
    )


def _performance(held_out: Mapping[str, Any] | None) -> str:
    if not held_out:
        return "Not measured in training. Once there are enough labels or verdicts, run `caselink evaluate linkage`."
    queries = held_out["queries"]
    rows: list[tuple[str, object]] = [("Reports with an earlier link", queries)]
    for name, meaning in (("hit@1", "ranked first"), ("hit@10", "in the first ten")):
        if name in held_out:
            rows.append((f"A link is {meaning} ({name})", proportion(held_out[name] * queries, queries).percent()))
    if held_out.get("alert_precision") is not None:
        precision = proportion(held_out["alert_precision"] * held_out["alerts"], held_out["alerts"])
        rows.append((f"Precision of {held_out['alerts']:,} alerts", precision.percent()))
    if "top_calibration_error" in held_out:
        rows.append(("Calibration error of the best candidate", held_out["top_calibration_error"]))
    return (
        f"{markdown_table(['Measure', 'Value (95% interval)'], rows)}\n\n"
        "These come from the latest labelled reports, scored by networks that had not seen them. The calibration was "
        "fitted to those same reports. `caselink evaluate linkage` measures on reports that no part has seen."
    )


def _settings(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from _settings(value, f"{prefix}{name}.")
        elif value is not None:
            yield prefix + name, str(value)
