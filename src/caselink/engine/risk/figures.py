"""The measured figures that a manifest, a model card and the reports hold."""

from datetime import date

from pydantic import BaseModel

from caselink.engine.reporting.statistics import Estimate

SMALLEST_GROUP = 50
SMALLEST_DENOMINATOR = 10


class Quality(BaseModel):
    """One question's predictions against what was then recorded. Null where all outcomes are the same."""

    predicted: float
    observed: float
    auc: float | None
    auprc: float | None
    precision: float | None
    recall: float | None
    f1: float | None
    brier: float
    calibration_error: float


class Group(BaseModel):
    """One question's errors for the people of one race, sex or age band."""

    name: str
    people: int
    predicted: float
    observed: Estimate
    predicted_minus_observed: Estimate
    calibration_error: float
    false_positive_rate: Estimate
    false_negative_rate: Estimate


class Comparison(BaseModel):
    """The groups of one attribute that are large enough to measure."""

    groups: list[Group]
    suppressed_groups: int


class TrainingFigures(BaseModel):
    """A manifest's metrics."""

    people: int
    bookings: int
    first_date: date
    last_date: date
    stray_bookings: int
    """Dated far outside the rest, so not taken as evidence of how long the records run."""
    withheld_people: int
    held_out_people: int
    held_out_as_of: date
    quality: dict[str, Quality]
    gaps: dict[str, Comparison]
    """For any charge, by attribute."""
    mean_at_booking: dict[str, float]


QUALITY_HEADERS = ["Charged", "Predicted", "AUC", "AUPRC", "Precision", "Recall", "F1", "Brier", "Calibration error"]
GROUP_HEADERS = [
    "People",
    "Charged",
    "Predicted minus observed",
    "Calibration error",
    "False-positive rate",
    "False-negative rate",
]
F1_NOTE = "Precision, recall and F1 are at the threshold where a model's own probabilities expect the best F1."
FLAG_NOTE = (
    "caselink flags nobody. The error rates count as flagged the people with the highest probabilities, as many of "
    "them as were in fact charged."
)
CAUTION = (
    "These are probabilities that a charge is recorded. Records reflect policing as well as conduct, and a charge is "
    "not a conviction. A person must make any decision. The EU AI Act bans assessing someone's risk of offending from "
    "profiling alone (Article 5(1)(d)), and regulates other such use by police as high-risk (Annex III 6(d))."
)


def question_name(question: str) -> str:
    """Such as "Level 1"."""
    return question.replace("_", " ").capitalize()


def quality_cells(q: Quality) -> list[object]:
    """Under `QUALITY_HEADERS`."""
    return [q.observed, q.predicted, q.auc, q.auprc, q.precision, q.recall, q.f1, q.brier, q.calibration_error]


def group_rows(comparison: Comparison) -> list[list[object]]:
    """Each group's name, then its cells under `GROUP_HEADERS`."""
    return [
        [
            group.name,
            group.people,
            group.observed.value,
            group.predicted_minus_observed,
            group.calibration_error,
            group.false_positive_rate,
            group.false_negative_rate,
        ]
        for group in comparison.groups
    ]


def suppression_note(attribute: str, comparison: Comparison) -> str:
    """What was left out, if anything."""
    if not comparison.groups and not comparison.suppressed_groups:
        return f"The bookings record no {attribute}, so gaps by {attribute} are unmeasured, not absent."
    if comparison.suppressed_groups:
        return f"Groups by {attribute} suppressed as under {SMALLEST_GROUP} people: {comparison.suppressed_groups:,}."
    return ""
