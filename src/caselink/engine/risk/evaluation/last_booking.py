"""The paper's protocol: people with at least two bookings, labelled by their last. Both rules use the future.

The paper can be read in two ways, so both are run.
"""

from collections.abc import Callable

import numpy as np
from pydantic import BaseModel

from caselink.engine.risk.backtest import Backtest
from caselink.engine.risk.examples import Examples, Records
from caselink.engine.risk.features import Features, Queries
from caselink.engine.risk.figures import Quality
from caselink.engine.risk.fitting import learn_vocabulary
from caselink.engine.risk.learners.catalogue import fit_graphs
from caselink.engine.risk.options import Architecture, RiskOptions
from caselink.engine.risk.quality import measure
from caselink.engine.risk.scoring import Committee, sigmoid

_FEWEST_PEOPLE = 20

Labelled = tuple[Queries, np.ndarray]
Rule = Callable[[Records, int, int], Labelled]


class Reading(BaseModel):
    """One reading's figures, on the people whom it selects."""

    name: str
    people: int
    quality: dict[str, Quality]


class LastBooking(BaseModel):
    """The readings that had enough people."""

    architecture: Architecture
    readings: list[Reading]


def fixed_date(records: Records, start: int, end: int) -> Labelled:
    """Inputs stop at `start`. The label is the last booking by `end` if it is after `start`, and else "no crime"."""
    known = records.on(start)
    whole = records.ask(records.person(known), np.full(len(known), end))
    labels = records.charged[whole.stop - 1] & (whole.stop > known.stop)[:, None]
    several = whole.stop - whole.first > 1
    return known[several], labels[several]


def last_booking_date(records: Records, start: int, end: int) -> Labelled:
    """Everyone whose last booking by `end` is after `start`, asked on its day. All of them are charged."""
    whole = records.on(end)
    whole = whole[(whole.stop - whole.first > 1) & (records.histories.day[whole.stop - 1] > start)]
    last = whole.stop - 1
    return Queries.of(records.histories, whole.first, last, records.histories.day[last]), records.charged[last]


def run_protocol(test: Backtest, options: RiskOptions) -> LastBooking:
    """Each reading trains on the records up to the test date, and is tested on the horizon after it."""
    records, horizon_days = test.records, options.horizon_days
    vocabulary = learn_vocabulary(test.earlier(test.day), horizon_days)
    features = Features(records.histories, vocabulary, options.architecture)
    rules: dict[str, tuple[Rule, int]] = {
        "Inputs to a fixed date": (fixed_date, test.day - horizon_days),
        "Inputs to the last booking": (last_booking_date, 0),
    }
    readings = []
    for name, (rule, start) in rules.items():
        taught, labels = rule(records, start, test.day)
        asked, outcomes = rule(records, test.day, test.day + horizon_days)
        if min(len(taught), len(asked)) >= _FEWEST_PEOPLE:
            examples = Examples(features(taught), np.where(labels, 1, np.inf), np.ones(len(taught)))
            committee = Committee(fit_graphs(examples, options, test.progress, f"The paper's protocol: {name.lower()}"))
            quality = measure(sigmoid(committee.score(features, asked)), outcomes)
            readings.append(Reading(name=name, people=len(asked), quality=quality))
    return LastBooking(architecture=options.architecture, readings=readings)
