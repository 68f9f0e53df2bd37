"""How good the models are, how far new reports have drifted, and what another threshold would do."""

from datetime import date
from pathlib import Path
from typing import Any, Literal

import numpy as np
import orjson
from fastapi import APIRouter, Depends
from pydantic import BaseModel, Field

from caselink.console.casebook.book import Casebook
from caselink.console.casebook.queue import Filters
from caselink.console.casebook.verdicts import Status
from caselink.console.desk import AtDesk
from caselink.console.routes.shapes import name_of
from caselink.console.signin.caller import analyst, any_role
from caselink.engine.folder import Kind
from caselink.engine.linkage.evaluation.thresholds import LINKED, UNKNOWN, UNLINKED, AlertLevel, alert_levels
from caselink.engine.linkage.matches import Matches
from caselink.engine.reporting.page import FORMAT_VERSION
from caselink.schemas.errors import CaselinkError
from caselink.workers.drift import measure_drift

router = APIRouter(tags=["Models"])

_RECENT = 1_000
_UNSEEN_SHOWN = 12


class Level(AlertLevel):
    """What one threshold gives."""

    expected_precision: float | None = Field(
        None, description="The mean of the model's own chances, on recent reports."
    )


class DriftFigures(BaseModel):
    """The latest reports to arrive, beside those that the model was trained on."""

    reports: int
    unseen_share: float | None
    unseen: dict[str, int] = Field(description="The most common behaviours that the model has never seen.")
    behaviours_per_report: float | None
    trained_behaviours_per_report: float
    no_place_share: float | None
    trained_no_place_share: float
    score_shift: float | None = Field(description="From 0 to 0.9. Over 0.25 is notable.")
    top_scores: list[int] = Field(description="How many best scores fall in each tenth of those at training.")


class ModelPage(BaseModel):
    """The linkage model in service."""

    model_version: str
    calibrated: bool
    training: dict[str, Any] = Field(description="The metrics in the model's manifest.")
    leads: dict[Status, int]
    drift: DriftFigures
    levels: list[Level] = Field(description="Thresholds from strict to lax.")
    levels_from: Literal["evaluation", "recent_reports"]


class Assessment(BaseModel):
    """What `caselink evaluate` or `caselink audit` wrote into a model's folder."""

    state: Literal["current", "no_model", "missing", "of_another_model"]
    figures: dict[str, Any] | None = None
    html: str | None = Field(None, description="The body of the report.")


@router.get("/model", dependencies=[Depends(analyst)])
def model(desk: AtDesk) -> ModelPage:
    """The linkage model: its training, its drift, and precision against workload."""
    evaluated = (_read(*desk.models["linkage"], "evaluation").figures or {}).get("alert_levels")
    with desk.follower.casebook() as book:
        reports = book.reports.latest(_RECENT)
        matches = book.linker.match([report.report_id for report in reports], top=1)
        drift = measure_drift(book.model, reports, matches.scores[:, 0])
        figures = {name: getattr(drift, name) for name in DriftFigures.model_fields}
        figures["unseen"] = {name_of(book, code): count for code, count in drift.unseen.most_common(_UNSEEN_SHOWN)}
        return ModelPage(
            model_version=book.model.version,
            calibrated=book.model.calibrated,
            training=book.model.manifest.metrics,
            leads=book.queue.counts(Filters()),
            drift=DriftFigures(**figures),
            levels=evaluated or _recent_levels(book, matches),
            levels_from="evaluation" if evaluated else "recent_reports",
        )


@router.get("/assessment", dependencies=[Depends(any_role)])
def assessment(kind: Kind, name: Literal["evaluation", "audit"], desk: AtDesk) -> Assessment:
    """A model's evaluation or audit."""
    return _read(*desk.models[kind], name) if kind in desk.models else Assessment(state="no_model")


def _read(folder: Path, model_version: str, name: str) -> Assessment:
    path = folder / f"{name}.json"
    try:
        figures = orjson.loads(path.read_bytes())
        if figures["format_version"] > FORMAT_VERSION:
            raise CaselinkError(f"{path.name} is in report format {figures['format_version']}. Upgrade caselink.")
        if figures["model_version"] != model_version:
            return Assessment(state="of_another_model")
        html = path.with_suffix(".html").read_text(encoding="utf-8")
    except FileNotFoundError:
        return Assessment(state="missing")
    except (ValueError, KeyError, TypeError):
        raise CaselinkError(f"{path.name} in the model's folder is damaged. Delete it, or make it again.") from None
    return Assessment(state="current", figures=figures, html=html.partition("<main>")[2].rpartition("</main>")[0])


def _recent_levels(book: Casebook, matches: Matches) -> list[Level]:
    """With no evaluation, verdicts are the only labels, and days are counted at the training period's rate of crime."""
    scores, chances = matches.scores[:, 0], matches.probabilities
    if not np.isfinite(scores).any():
        return []
    pairs = zip(matches.report_ids, book.linker.report_ids(matches.arrivals[:, 0].tolist()), strict=True)
    labels = {"linked": LINKED, "unlinked": UNLINKED}
    outcomes = np.array([labels.get(book.verdicts.status(own, best or own), UNKNOWN) for own, best in pairs])
    trained = book.model.manifest.metrics
    period = date.fromisoformat(trained["last_day"]) - date.fromisoformat(trained["first_day"])
    days = len(scores) * (period.days + 1) / trained["reports"]
    return [
        Level(
            **dict(level),
            expected_precision=None
            if chances is None or not level.alerts
            else chances[scores >= level.threshold].mean(),
        )
        for level in alert_levels(scores, outcomes, 0, days, book.model.threshold)
    ]
