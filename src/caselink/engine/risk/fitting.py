"""Records to graphs and their calibration."""

import math
from dataclasses import dataclass
from datetime import date

import numpy as np

from caselink.engine.risk.examples import Records
from caselink.engine.risk.features import Features, Vocabulary
from caselink.engine.risk.learners.catalogue import fit_graphs
from caselink.engine.risk.learners.summary import PERIODS
from caselink.engine.risk.options import RiskOptions
from caselink.engine.risk.scoring import Calibration, Committee, Scorer, fit_slope
from caselink.schemas.errors import CaselinkError
from caselink.schemas.progress import Progress

_FEWEST_PEOPLE = 50
_FEWEST_CHARGED = 5
_FEWEST_DAYS = 30
_HELD_OUT_ONE_IN = 5
_MOST_EXAMPLES = 300_000


@dataclass(frozen=True)
class Fit:
    """A fitted model, and the trial of it that some people were kept out of."""

    files: dict[str, bytes]
    final: Scorer
    trial: Scorer
    held_out: np.ndarray
    """(people,) Who was kept out of the trial's training."""


def check_enough(records: Records, horizon_days: int) -> None:
    """Refuses records too short or too thin to learn from."""
    last = records.last_day - horizon_days
    if last - records.first_day < _FEWEST_DAYS:
        raise CaselinkError(
            f"The bookings cover {records.last_day - records.first_day:,} days, from "
            f"{date.fromordinal(records.first_day)} to {date.fromordinal(records.last_day)}. Learning what happens "
            f"within {horizon_days:,} days needs at least {horizon_days + _FEWEST_DAYS:,}. "
            "Give a longer history, or a shorter --horizon-days."
        )
    people = len(records.on(last))
    answered = records.at_bookings(records.first_day, last)
    charged = len(np.unique(records.person(answered)[records.outcomes(answered, horizon_days)[:, 0]]))
    if people < _FEWEST_PEOPLE or charged < _FEWEST_CHARGED:
        raise CaselinkError(
            f"Only {people:,} adults were booked by {date.fromordinal(last)}, one horizon before the records end, and "
            f"{charged:,} of them again within {horizon_days:,} days. Training needs at least {_FEWEST_PEOPLE} and "
            f"{_FEWEST_CHARGED}. Give more bookings, and check that each person keeps one person_id."
        )


def learn_vocabulary(records: Records, horizon_days: int) -> Vocabulary:
    """The columns for a model of these records."""
    return Vocabulary.learn(records.histories.bookings, records.first_day, records.last_day - horizon_days // 2)


def fit(records: Records, features: Features, options: RiskOptions, progress: Progress) -> Fit:
    """Trains twice: a trial without a fifth of the people, which shows how far to trust it, and then on everyone."""
    horizon_days = options.horizon_days
    check_enough(records, horizon_days)
    random = np.random.default_rng(options.seed)
    asked = records.sample(records.last_day - math.ceil(PERIODS[1] * horizon_days), random)
    asked = asked[np.sort(random.permutation(len(asked))[:_MOST_EXAMPLES])]
    examples = records.examples(asked, features(asked), horizon_days)
    held_out = _hold_out(records, horizon_days, random)
    unseen, answered = held_out[records.person(asked)], examples.seen == 1
    outcomes, since_days = np.isfinite(examples.wait), asked.since_days(records.histories)

    def calibrated(committee: Committee, rows: np.ndarray) -> Scorer:
        log_odds = committee.score(features, asked[rows])
        return Scorer(committee, Calibration.fit(slope, log_odds, since_days[rows], outcomes[rows]))

    trial = Committee(fit_graphs(examples[~unseen], options, progress, f"Trial of {options.architecture}"))
    slope = fit_slope(trial.score(features, asked[unseen & answered]), outcomes[unseen & answered])
    files = fit_graphs(examples, options, progress, f"Training {options.architecture}")
    return Fit(files, calibrated(Committee(files), answered), calibrated(trial, answered & ~unseen), held_out)


def _hold_out(records: Records, horizon_days: int, random: np.random.Generator) -> np.ndarray:
    """A fifth of those whose horizon has passed, so that neither side of the split is ever empty."""
    held_out = np.zeros(len(records.histories.person_ids), dtype=bool)
    known = records.person(records.on(records.last_day - horizon_days))
    held_out[random.permutation(known)[::_HELD_OUT_ONE_IN]] = True
    return held_out
