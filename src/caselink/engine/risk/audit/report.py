"""An audit as a page."""

from caselink.engine.reporting.page import Page
from caselink.engine.risk import figures
from caselink.engine.risk.audit.gaps import Attribute, Audit
from caselink.engine.risk.figures import GROUP_HEADERS, group_rows

_RATES = {"false_positive_rate": "False-positive", "false_negative_rate": "False-negative"}


def audit_page(audit: Audit) -> Page:
    """The gaps, the cost of closing them, and the research run."""
    page = Page("Risk audit", f"Model {audit.model_version} ({audit.architecture})")
    page.figures({"People": audit.people, "AUC, any charge": audit.auc})
    page.text(f"{audit.method} Race and sex were not inputs. Intervals are 95%. {figures.FLAG_NOTE}")
    page.warning(
        f"{figures.CAUTION} This audit compares predictions with records, so it can't see bias in the records."
    )
    for name, attribute in audit.attributes.items():
        _gaps(page, name, attribute)
    _closing(page, audit)
    _research(page, audit)
    return page


def _gaps(page: Page, name: str, attribute: Attribute) -> None:
    page.heading(f"By {name}")
    overall = attribute.gaps["any"]
    if note := figures.suppression_note(name, overall):
        page.text(note)
    if not overall.groups:
        return
    if attribute.calibration:
        page.calibration_plot("Calibration, any charge", attribute.calibration)
    with page.plot("Error rates, any charge", x="Rate") as axes:
        for nudge, (rate, label) in zip((-0.1, 0.1), _RATES.items(), strict=True):
            known = [(i + nudge, e) for i, g in enumerate(overall.groups) if (e := getattr(g, rate)).value is not None]
            reach = [[e.value - e.low for _, e in known], [e.high - e.value for _, e in known]]
            axes.errorbar([e.value for _, e in known], [y for y, _ in known], xerr=reach, fmt="o", label=label)
        axes.set_yticks(range(len(overall.groups)), [group.name for group in overall.groups])
        axes.set(xlim=(0, 1), ylim=(len(overall.groups) - 0.5, -1.2))
    for question, comparison in attribute.gaps.items():
        page.table([figures.question_name(question), *GROUP_HEADERS], group_rows(comparison))


def _closing(page: Page, audit: Audit) -> None:
    page.heading("What closing the gaps would cost")
    page.text(
        "Where groups are charged at different rates, calibrated probabilities give them different error rates. Below, "
        "each group's probabilities of any charge are shifted until one rate is equal. The cost is in the columns of "
        "calibration: one number then means different things in different groups. The shift would also have to read "
        "each person's group. caselink applies none."
    )
    for name, attribute in audit.attributes.items():
        for rate, comparison in attribute.closed.items():
            if len(comparison.groups) > 1:
                page.table([f"Equal {_RATES[rate].lower()} rates by {name}", *GROUP_HEADERS], group_rows(comparison))


def _research(page: Page, audit: Audit) -> None:
    page.heading("Does race matter little?")
    if (research := audit.research) is None:
        page.text("Not tested: that needs two races that are large enough to measure.")
        return
    page.text(
        "The paper says so because its attention gives race little weight. These research models were trained with "
        "race as an input, and then discarded. Shuffling race between people shows how much they relied on it."
    )
    rows = [
        [name, m.auc, m.auc_lost_by_shuffling_race, m.mean_change_by_shuffling_race, m.race_weight, m.even_weight]
        for name, m in research.models.items()
    ]
    shuffling = ["AUC lost by shuffling race", "Mean change in probability"]
    page.table(["With race", "AUC", *shuffling, "Attention on race", "If attention were even"], rows)
    for name, model in research.models.items():
        page.table([f"{name} with race", *GROUP_HEADERS], group_rows(model.gaps))
    page.text(
        "An input that adds little doesn't make a model even-handed: the gaps at the top of this page arise without "
        "it. The permitted inputs carry race to this degree, where 0.5 would be not at all:"
    )
    page.table(["Race", "AUC of telling it from the inputs"], research.auc_of_race_from_inputs.items())
