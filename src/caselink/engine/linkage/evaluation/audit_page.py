"""An audit as a page for people."""

import textwrap

from matplotlib.ticker import MaxNLocator

from caselink.engine.linkage.evaluation.audit import LEAST_REPORTS, MOST_GROUPS, RATES, Audit, GroupRates
from caselink.engine.reporting.page import GUIDE, Page

_PLOTTED_GROUPS = 15


def differences(audit: Audit) -> list[str]:
    """A sentence for each rate on which a group stands out, or one to say that none does."""
    return [
        f"{group.group} (by {grouping}). {RATES[name]}: {group.rates[name].percent()}, "
        f"against {audit.overall.rates[name].value:.1%} overall."
        for grouping, groups in audit.groupings.items()
        for group in groups
        for name in group.stands_out
    ] or ["No group differs by more than chance. Small groups can still hide a gap."]


def audit_page(audit: Audit) -> Page:
    """The overall rates, what stands out, then each grouping."""
    page = Page("Linkage audit", f"{audit.model_version} · {audit.overall.reports:,} replayed reports")
    for warning in audit.warnings:
        page.warning(warning)
    measured = [name for name in RATES if audit.overall.rates[name].value is not None]
    page.figures({RATES[name]: f"{audit.overall.rates[name].value:.1%}" for name in measured})
    page.heading("What stands out")
    for sentence in differences(audit):
        page.text(sentence)
    page.heading("How to read this")
    page.text(
        "A wrong alert points at the wrong person, and a missed link leaves an offender free. More alerts in a group "
        "need not be a fault, since serial crime is not evenly spread; more errors are. The labels reflect which "
        "crimes were solved, so equal rates don't prove equal treatment."
    )
    page.text(
        "Ranges are 95% intervals. ◆ marks a rate that differs from all other reports' (Fisher's exact test at 5%, "
        f"corrected for the number of groups and rates). Groups under {LEAST_REPORTS} reports, or beyond the largest "
        f"{MOST_GROUPS}, are pooled. Reports count as independent, so one prolific offender can make a group stand out."
    )
    for grouping, groups in audit.groupings.items():
        page.heading(f"By {grouping}")
        if len(groups) > 1:
            plotted = sorted(groups, key=lambda group: not group.stands_out)[:_PLOTTED_GROUPS]
            for name in measured:
                _plot(page, name, plotted, audit.overall)
        headers = ["Group", "Reports", *(RATES[name] for name in measured), "Best candidate linked", "Predicted"]
        page.table(headers, [_row(group, measured) for group in groups])
    return page


def _row(group: GroupRates, measured: list[str]) -> list[object]:
    rates = [("◆ " if name in group.stands_out else "") + group.rates[name].percent() for name in measured]
    predicted = None if group.predicted is None else f"{group.predicted:.1%}"
    return [group.group, group.reports, *rates, group.observed.percent(), predicted]


def _plot(page: Page, name: str, groups: list[GroupRates], overall: GroupRates) -> None:
    with page.plot(RATES[name]) as axes:
        for place, group in enumerate(groups):
            rate, colour = group.rates[name], "C1" if name in group.stands_out else "C0"
            if rate.value is not None:
                axes.plot([rate.low or 0, rate.high or 0], [place, place], color=colour, linewidth=1)
                axes.plot(rate.value, place, "D" if name in group.stands_out else "o", color=colour)
        axes.axvline(overall.rates[name].value or 0, **GUIDE)
        axes.set_yticks(range(len(groups)), [textwrap.fill(group.group, 28, max_lines=1) for group in groups])
        axes.set_ylim(len(groups) - 0.5, -0.5)
        axes.set_xlim(left=0)
        axes.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
