"""The model card: what a model is for, what it learned from, how it did, and what it is unfit for."""

from caselink.engine.folder import Manifest
from caselink.engine.reporting.markdown import markdown_table
from caselink.engine.risk import figures
from caselink.engine.risk.options import RiskOptions

_UNFIT = """\
- Deciding bail, a sentence, a stop, a search or an arrest, or any decision that no person reviews.
- Ranking people, or labelling anyone "high risk".
- Evidence that someone committed a crime, or an input to crime linkage.
- Anyone under 18 or of unknown age, who get no prediction, and anyone who has never been booked.
- Employment, housing, credit, insurance or immigration.
- Another jurisdiction, or a time after policing or recording changed, until it has been evaluated there."""


def write_card(manifest: Manifest) -> str:
    """Markdown."""
    options = RiskOptions.model_validate(manifest.settings)
    found = figures.TrainingFigures.model_validate(manifest.metrics)
    quality = [[figures.question_name(name), *figures.quality_cells(q)] for name, q in found.quality.items()]
    parts = [
        f"# Model card: {manifest.model_version}",
        "## Purpose",
        f"Given an adult's bookings up to a date, the probability that a new charge of level 1, 2, 3 or any level is "
        f"recorded in the next {options.horizon_days:,} days. The architecture is `{options.architecture}`, and the "
        f"seed {options.seed}.",
        figures.CAUTION,
        "## Data",
        f"{found.bookings:,} adult bookings of {found.people:,} people, from {found.first_date} to {found.last_date} "
        f"(fingerprint `{manifest.data_fingerprint[:12]}`). People left out as minors or of unknown age: "
        f"{found.withheld_people:,}. The inputs are age and the dates, levels and categories of charges. Race, sex and "
        "juvenile bookings are not inputs. Someone who moved away, died or was in custody counts as not charged.",
        *(f"**{warning}**" for warning in warnings(manifest)),
        "## Figures",
        f"From a trial model trained without {found.held_out_people:,} of the people, predicting for them as of "
        f"{found.held_out_as_of}. That tests new people, not a later time: `caselink evaluate risk` does that. "
        f"{figures.F1_NOTE}",
        markdown_table(["Question", *figures.QUALITY_HEADERS], quality),
        "## Gaps between groups",
        "For any charge, on the same people, with 95% intervals. Leaving race and sex out does not close these gaps: "
        "the records themselves differ between groups. `caselink audit risk` measures them on everyone. "
        f"{figures.FLAG_NOTE}",
        gap_tables(found.gaps),
        "## Unfit for",
        _UNFIT,
    ]
    return "\n\n".join(parts) + "\n"


def gap_tables(gaps: dict[str, figures.Comparison]) -> str:
    """Markdown: for each attribute, its groups and a note of what was left out."""
    parts = []
    for attribute, comparison in gaps.items():
        if comparison.groups:
            headers = [attribute.capitalize(), *figures.GROUP_HEADERS]
            parts.append(markdown_table(headers, figures.group_rows(comparison)))
        parts.append(figures.suppression_note(attribute, comparison))
    return "\n\n".join(filter(None, parts))


def warnings(manifest: Manifest) -> list[str]:
    """What whoever trained the model should know before relying on it."""
    options = RiskOptions.model_validate(manifest.settings)
    found = figures.TrainingFigures.model_validate(manifest.metrics)
    cases = {
        "This is a quick model, for demonstrations and tests.": options.quick,
        "With under 2,000 people, the probabilities and the figures are rough.": found.people < 2000,
        "The records span less than two horizons, so the model has seen little of people who were last booked long "
        "ago.": (found.last_date - found.first_date).days < 2 * options.horizon_days,
        f"Bookings dated far outside {found.first_date} to {found.last_date}, where the rest are: "
        f"{found.stray_bookings:,}. Check their dates.": found.stray_bookings > 0,
    }
    return [warning for warning, applies in cases.items() if applies]
