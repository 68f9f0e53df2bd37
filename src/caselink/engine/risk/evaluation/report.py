"""An evaluation as a page."""

import numpy as np

from caselink.engine.reporting.page import Page
from caselink.engine.risk.evaluation.comparison import Evaluation, Result
from caselink.engine.risk.evaluation.weights import Weights
from caselink.engine.risk.figures import CAUTION, F1_NOTE, QUALITY_HEADERS, quality_cells, question_name
from caselink.schemas.predictions import QUESTIONS

_FEATURES_SHOWN = 12
_QUESTION_NAMES = [question_name(question) for question in QUESTIONS]


def evaluation_page(evaluation: Evaluation) -> Page:
    """The comparison first, then the paper's own analyses."""
    page = Page("Risk evaluation", f"Model {evaluation.model_version} ({evaluation.architecture})")
    lead = evaluation.models[evaluation.architecture].quality["any"]
    page.figures(
        {
            "AUC, any charge": lead.auc,
            "Calibration error": lead.calibration_error,
            "People": evaluation.people,
            "Charged": f"{lead.observed:.1%}",
        }
    )
    page.text(evaluation.method)
    page.warning(CAUTION)
    for section in (_comparison, _calibration, _attention, _transitions, _last_booking):
        section(page, evaluation)
    return page


def summary_table(evaluation: Evaluation) -> tuple[list[str], list[list[object]]]:
    """Headers, and a row for each model."""
    headers = ["Model", *(f"AUC, {name.lower()}" for name in _QUESTION_NAMES)]
    headers += ["AUPRC, any", "Brier, any", "Largest calibration error"]
    rows: list[list[object]] = []
    for name, result in evaluation.models.items():
        each, overall = result.quality.values(), result.quality["any"]
        largest = max(quality.calibration_error for quality in each)
        rows.append([name, *(quality.auc for quality in each), overall.auprc, overall.brier, largest])
    return headers, rows


def _comparison(page: Page, evaluation: Evaluation) -> None:
    page.heading("Models")
    page.table(*summary_table(evaluation))
    if evaluation.auc_lead:
        page.text(f"The AUC of {evaluation.architecture} minus that of each other model, with 95% intervals:")
        page.table(["Model", *_QUESTION_NAMES], [[name, *lead.values()] for name, lead in evaluation.auc_lead.items()])
    page.text(F1_NOTE)
    for question in QUESTIONS:
        rows = [[name, *quality_cells(result.quality[question])] for name, result in evaluation.models.items()]
        page.table([question_name(question), *QUALITY_HEADERS], rows)


def _curves(page: Page, title: str, result: Result) -> None:
    page.calibration_plot(title, {question_name(question): bins for question, bins in result.calibration.items()})


def _calibration(page: Page, evaluation: Evaluation) -> None:
    page.heading("Calibration")
    for name, result in evaluation.models.items():
        _curves(page, name, result)
    page.heading("At booking time")
    if (stream := evaluation.at_booking) is None:
        page.text("The records are too short to test predictions made at a booking.")
        return
    page.text(
        f"The stream predicts at each booking. Here {evaluation.architecture} knew nothing from {stream.first_date} "
        f"on, and predicted at the {stream.bookings:,} bookings from then to {evaluation.as_of}."
    )
    rows = [[question_name(question), *quality_cells(q)] for question, q in stream.result.quality.items()]
    page.table(["Question", *QUALITY_HEADERS], rows)
    _curves(page, "At booking time", stream.result)


def _attention(page: Page, evaluation: Evaluation) -> None:
    if evaluation.weights:
        page.heading("Feature weights")
        page.text(
            "The paper reads its models' weights as the importance of features. Permutation importance, the AUC for "
            "any charge that is lost when a feature is shuffled, measures what a model relies on. Where the two "
            "disagree, the weights mislead. The reasons given with a prediction don't come from these weights."
        )
        rows = [[name, weights.rank_correlation] for name, weights in evaluation.weights.items()]
        page.table(["Model", "Rank correlation of weight with importance"], rows)
    for name, weights in evaluation.weights.items():
        _weights(page, name, weights)


def _weights(page: Page, name: str, weights: Weights) -> None:
    heaviest = np.argsort(weights.mean)[::-1][:_FEATURES_SHOWN]
    with page.plot(f"{name}: the heaviest features", x="People drawn at random") as axes:
        image = axes.imshow(np.array(weights.samples).T[heaviest], aspect="auto", cmap="Blues", vmin=0)
        axes.set_yticks(range(len(heaviest)), [weights.features[feature] for feature in heaviest])
        axes.set_xticks([])
        axes.grid(False)
        axes.figure.colorbar(image, label="Weight")
    if (importance := weights.permutation_importance) is None:
        return
    with page.plot(f"{name}: weight against importance", x="Mean weight", y="AUC lost when shuffled") as axes:
        axes.scatter(weights.mean, importance)
    telling = np.argsort(importance)[::-1][:_FEATURES_SHOWN]
    rows = [[weights.features[feature], weights.mean[feature], importance[feature]] for feature in telling]
    page.table([f"Most important to {name}", "Mean weight", "AUC lost"], rows)


def _transitions(page: Page, evaluation: Evaluation) -> None:
    page.heading("Level transitions")
    page.text(
        "Correlation is, of the people charged at the new level, the share whose most severe past charge was of the "
        "past level. A model's column is the past level's share of its weight on level features when it predicts the "
        'new level. The paper calls that "causality"; it describes the model, and shows no cause.'
    )
    rows = [
        [
            f"Level {past + 1} to level {new + 1}",
            evaluation.observed_transitions[past][new],
            *(weights.transitions[past][new] for weights in evaluation.weights.values()),
        ]
        for new in range(3)
        for past in range(3)
    ]
    page.table(["Past to new", "Correlation", *evaluation.weights], rows)


def _last_booking(page: Page, evaluation: Evaluation) -> None:
    protocol = evaluation.last_booking
    page.heading("The paper's last-booking protocol")
    if not protocol.readings:
        page.text("Too few people have two bookings to run it.")
        return
    page.text(
        "The paper keeps people with at least two bookings and labels each by their last, which nobody knows at the "
        "time. With inputs to a fixed date, anyone kept who had one booking by then is sure to be charged. With "
        f"inputs to the last booking, everyone is. The model is {protocol.architecture} throughout."
    )
    honest = evaluation.models[protocol.architecture].quality
    for question in QUESTIONS:
        rows = [["Out of time", evaluation.people, *quality_cells(honest[question])]]
        rows += [[one.name, one.people, *quality_cells(one.quality[question])] for one in protocol.readings]
        page.table([question_name(question), "People", *QUALITY_HEADERS], rows)
