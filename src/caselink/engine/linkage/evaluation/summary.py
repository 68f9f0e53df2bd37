"""Every figure of an evaluation. This is the shape of its JSON."""

from datetime import date

import numpy as np
from pydantic import BaseModel
from sklearn.metrics import average_precision_score

from caselink.engine.linkage.evaluation.held_out import arrived_at
from caselink.engine.linkage.evaluation.ranks import DEPTHS, Comparison, Ranks, measure_ranks
from caselink.engine.linkage.evaluation.replay import Replay
from caselink.engine.linkage.evaluation.series import SeriesQuality, measure_series
from caselink.engine.linkage.evaluation.thresholds import LINKED, UNKNOWN, AlertLevel, alert_levels
from caselink.engine.linkage.paper.protocol import MethodResult
from caselink.engine.reporting.statistics import (
    CalibrationBin,
    Estimate,
    calibration_bins,
    calibration_error,
    proportion,
    share_of,
)

_FEW_LINKS = 100
_LEAST_YEARS = 3


class Calibration(BaseModel):
    """Of each report's best candidate, where the labels can judge it."""

    error: float
    average_precision: float | None
    bins: list[CalibrationBin]


class Effort(BaseModel):
    """What one way of reviewing costs, and what it finds."""

    review: str
    candidates_read: int
    saved: float
    """The share of the reading saved, against comparing each report with every earlier one."""
    found: Estimate
    """Of the reports with an earlier link, the share for which one is read."""
    read_per_link: float | None


class Period(BaseModel):
    """A year of the replay, or a month of a short one."""

    period: str
    reports: int
    with_link: int
    hit_at_10: Estimate
    alerts: int
    precision: Estimate


class Evaluation(BaseModel):
    """Shares run from 0 to 1."""

    model_version: str
    stand_in: bool = False
    """Whether the figures are from a model with the same settings, trained on earlier reports only."""
    warnings: list[str]
    history_reports: int
    replayed_reports: int
    with_link: int
    first_day: date
    last_day: date
    ranks: Ranks
    alerts: AlertLevel
    alert_levels: list[AlertLevel]
    calibration: Calibration | None
    effort: list[Effort]
    periods: list[Period]
    series: SeriesQuality
    comparisons: list[Comparison] = []
    protocol: list[MethodResult] = []


def summarise(replay: Replay) -> Evaluation:
    """The figures of one replay."""
    times = sorted(map(arrived_at, replay.new))
    days, links = (times[-1].date() - times[0].date()).days + 1, int(replay.has_link.sum())
    levels = alert_levels(replay.top_scores, replay.top_outcomes, links, days, replay.model.threshold)
    return Evaluation(
        model_version=replay.model.version,
        warnings=label_warnings(replay),
        history_reports=len(replay.history),
        replayed_reports=len(replay.new),
        with_link=links,
        first_day=times[0].date(),
        last_day=times[-1].date(),
        ranks=measure_ranks(replay),
        alerts=next(level for level in levels if level.chosen),
        alert_levels=levels,
        calibration=_calibration(replay),
        effort=_effort(replay),
        periods=_periods(replay),
        series=measure_series(replay),
    )


def label_warnings(replay: Replay) -> list[str]:
    """What the labels at hand can't show."""
    links, solved = int(replay.has_link.sum()), replay.truth.solved[replay.rows].mean()
    if not links:
        return [
            "No replayed report has a known earlier link, so accuracy can't be measured. "
            "Add offenders to solved reports, or give analysts' verdicts."
        ]
    warnings = []
    if links < _FEW_LINKS:
        warnings.append(f"Only {links} replayed reports have a known earlier link. Go by the intervals.")
    if not solved:
        warnings.append(
            "The only labels are verdicts. Analysts judge the candidates that they are shown, so links that no model "
            "found are missing, and hit rates and recall are too high."
        )
    elif solved < 1:
        warnings.append(
            f"{solved:.1%} of the replayed reports are solved. Precision and calibration count only pairs that are "
            "both solved or have a verdict, and such pairs are linked more often than others."
        )
    return warnings


def _calibration(replay: Replay) -> Calibration | None:
    known = replay.top_outcomes != UNKNOWN
    if replay.top_probabilities is None or not known.any():
        return None
    probabilities, linked = replay.top_probabilities[known], replay.top_outcomes[known] == LINKED
    return Calibration(
        error=calibration_error(probabilities, linked),
        average_precision=average_precision_score(linked, probabilities) if linked.any() else None,
        bins=calibration_bins(probabilities, linked),
    )


def _effort(replay: Replay) -> list[Effort]:
    earlier = replay.rows  # A report's row is also how many came before it.
    depths = {"Alerts only": replay.alerted_candidates}
    depths |= {f"The best {depth} for every report": np.minimum(earlier, depth) for depth in DEPTHS}
    efforts = []
    for review, depth in depths.items():
        read, found = int(depth.sum()), int((replay.first_ranks <= depth)[replay.has_link].sum())
        effort = Effort(
            review=review,
            candidates_read=read,
            saved=1 - read / max(earlier.sum(), 1),
            found=proportion(found, int(replay.has_link.sum())),
            read_per_link=read / found if found else None,
        )
        efforts.append(effort)
    return efforts


def _periods(replay: Replay) -> list[Period]:
    times = [arrived_at(report) for report in replay.new]
    pattern = "%Y" if len({time.year for time in times}) >= _LEAST_YEARS else "%Y-%m"
    names = np.array([time.strftime(pattern) for time in times])
    periods = []
    for name in np.unique(names):
        rows = names == name
        ranks, alerts = replay.first_ranks[rows & replay.has_link], replay.top_outcomes[rows & replay.alerted]
        period = Period(
            period=name,
            reports=rows.sum(),
            with_link=len(ranks),
            hit_at_10=share_of(ranks <= 10),
            alerts=len(alerts),
            precision=share_of(alerts[alerts != UNKNOWN] == LINKED),
        )
        periods.append(period)
    return periods
