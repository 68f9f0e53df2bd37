"""An evaluation as a page for people."""

from matplotlib.ticker import MaxNLocator, PercentFormatter

from caselink.engine.linkage.evaluation.ranks import DEPTHS
from caselink.engine.linkage.evaluation.replay import DEPTH
from caselink.engine.linkage.evaluation.summary import Evaluation
from caselink.engine.linkage.paper.protocol import METHOD_NOTE
from caselink.engine.reporting.page import GUIDE, Page, plot_estimates


def headlines(evaluation: Evaluation) -> dict[str, str]:
    """The few figures to read first."""
    ranks, alerts = evaluation.ranks, evaluation.alerts
    return {
        "A link is ranked first": _percent(ranks.hit_at[1].value),
        "A link is in the first ten": _percent(ranks.hit_at[10].value),
        "Alerts that are right": _percent(alerts.precision.value),
        "Alerts per 100 reports": f"{alerts.alerts_per_100_reports:.1f}",
        "Calibration error": f"{evaluation.calibration.error:.3f}" if evaluation.calibration else "–",
    }


def evaluation_page(evaluation: Evaluation) -> Page:
    """Sections with nothing to show are left out."""
    page = Page("Linkage evaluation", f"{evaluation.model_version} · {evaluation.first_day} to {evaluation.last_day}")
    for warning in evaluation.warnings:
        page.warning(warning)
    page.figures(headlines(evaluation))
    page.text(
        f"{evaluation.replayed_reports:,} reports were replayed in time order after a history of "
        f"{evaluation.history_reports:,}. Each was matched among those before it, and their offenders were hidden from "
        f"the model. {evaluation.with_link:,} have a known earlier link. Ranges and bands are 95% intervals."
    )
    if evaluation.with_link:
        _ranks(page, evaluation)
    _alerts(page, evaluation)
    if evaluation.with_link:
        _effort(page, evaluation)
        _periods(page, evaluation)
        _series(page, evaluation)
    if evaluation.protocol:
        page.heading("The paper's protocol")
        page.text(f"{METHOD_NOTE} Pair figures flatter: most unlinked pairs are easy, so go by the ranks above.")
        rows = [(result.title, result.auc, result.true_positives, result.auprc) for result in evaluation.protocol]
        page.table(["Method", "AUC", "True positives at 15% false", "AUPRC"], rows)
    return page


def _percent(share: float | None, digits: int = 1) -> str:
    return "–" if share is None else f"{share:.{digits}%}"


def _ranks(page: Page, evaluation: Evaluation) -> None:
    page.heading("How far down is the link?")
    page.text("hit@k is the share of reports with an earlier link that have one among their first k candidates.")
    rankings = [("This model", evaluation.ranks), *((other.name, other.ranks) for other in evaluation.comparisons)]
    rows = [
        (name, *(ranks.hit_at[depth].percent() for depth in DEPTHS), ranks.median_first_rank or f"over {DEPTH}")
        for name, ranks in rankings
    ]
    page.table(["Ranking", *(f"hit@{depth}" for depth in DEPTHS), "Median first rank"], rows)
    if evaluation.comparisons:
        page.text("This model's lead, in points, on the same reports. An interval that spans zero shows no difference.")
        leads = [
            (other.name, *(other.lead_at[depth].percent() for depth in DEPTHS)) for other in evaluation.comparisons
        ]
        page.table(["Lead over", *(f"hit@{depth}" for depth in DEPTHS)], leads)
    with page.plot("Links found by reading further", x="Candidates read", y="Reports with a link found") as axes:
        for name, ranks in rankings:
            axes.semilogx(range(1, DEPTH + 1), ranks.hit_curve, label=name)
        axes.set_ylim(0, 1.02)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    if evaluation.calibration:
        page.calibration_plot("Is the best candidate linked as often as claimed?", {"": evaluation.calibration.bins})
        average = evaluation.calibration.average_precision
        page.text(
            f"Probabilities are off by {evaluation.calibration.error:.3f} on average, over ten bins of equal size."
            + (f" The best candidates' average precision is {average:.3f}." if average is not None else "")
        )


def _alerts(page: Page, evaluation: Evaluation) -> None:
    page.heading("Precision against alert volume")
    page.text(
        "An alert is right if its best candidate is linked. Precision counts the alerts that the labels can judge. "
        "Recall is right alerts as a share of the reports with an earlier link."
    )
    levels = evaluation.alert_levels
    if evaluation.with_link:
        with page.plot("More alerts find more, and are right less often", x="Alerts per 100 reports") as axes:
            volumes = [level.alerts_per_100_reports for level in levels]
            plot_estimates(axes, volumes, [level.precision for level in levels], "Precision")
            plot_estimates(axes, volumes, [level.recall for level in levels], "Recall")
            axes.axvline(evaluation.alerts.alerts_per_100_reports, label="The model's threshold", **GUIDE)
            axes.set_ylim(0, 1.02)
            axes.yaxis.set_major_formatter(PercentFormatter(1))
    rows = [
        (
            f"{level.threshold:.2f}" + (" (the model's)" if level.chosen else ""),
            level.alerts,
            f"{level.alerts_per_100_reports:.1f}",
            level.alerts_per_day,
            level.judged,
            level.precision.percent(),
            level.recall.percent(),
        )
        for level in levels
    ]
    page.table(["Threshold", "Alerts", "Per 100 reports", "Per day", "Judged", "Precision", "Recall"], rows)


def _effort(page: Page, evaluation: Evaluation) -> None:
    page.heading("Review effort")
    page.text("Reading saved is against comparing each report with every earlier one.")
    rows = [
        (
            effort.review,
            effort.candidates_read,
            _percent(effort.saved, 3),
            effort.found.percent(),
            effort.read_per_link and f"{effort.read_per_link:,.1f}",
        )
        for effort in evaluation.effort
    ]
    page.table(["An analyst reads", "Candidates", "Reading saved", "Links found", "Read per link found"], rows)


def _periods(page: Page, evaluation: Evaluation) -> None:
    page.heading("Decay over time")
    page.text("The model is not retrained and gains no labels during the replay, while the case base keeps growing.")
    periods = evaluation.periods
    with page.plot("Period by period") as axes:
        names = [period.period for period in periods]
        plot_estimates(axes, names, [period.precision for period in periods], "Alert precision")
        plot_estimates(axes, names, [period.hit_at_10 for period in periods], "hit@10")
        axes.set_ylim(0, 1.02)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    rows = [(p.period, p.reports, p.with_link, p.hit_at_10.percent(), p.alerts, p.precision.percent()) for p in periods]
    page.table(["Period", "Reports", "With a link", "hit@10", "Alerts", "Alert precision"], rows)


def _series(page: Page, evaluation: Evaluation) -> None:
    page.heading("Series")
    page.text("Series were built from the alerts and the history's solved reports. Only replayed reports are counted.")
    series = evaluation.series
    page.figures(
        {
            "Series": series.series,
            "Pairwise precision": _percent(series.precision),
            "Pairwise recall": _percent(series.recall),
            "Largest series": series.largest,
            "Largest true series": series.largest_true,
        }
    )
