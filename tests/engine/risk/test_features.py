from datetime import UTC

import numpy as np
import pytest
from hypothesis import given, settings

from caselink.engine.risk.examples import Records
from caselink.engine.risk.features import STEPS, Features, Vocabulary, is_booking
from caselink.engine.risk.histories import gather
from tests.engine.risk.bookings import START, booking, histories

DAY = START.toordinal()
VOCABULARY = Vocabulary(categories=["drug", "theft"], kinds=[("drug", 1)], first_day=DAY, last_day=DAY + 2000)


def inputs(bookings, day=2100):
    records = Records(gather(bookings, UTC))
    return Features(records.histories, VOCABULARY, "combined")(records.on(DAY + day))


@settings(max_examples=40)
@given(histories())
def test_the_latest_step_matches_a_plain_calculation(history):
    sequence = inputs([booking(5, person="A neighbour"), *history])["sequence"]
    assert is_booking(sequence)[1].sum() == min(len(history), STEPS)
    found = dict(zip(VOCABULARY.sequence_features, sequence[1, -1], strict=True))
    days = np.array([(one.booked_at - START).days for one in history])
    gaps = np.diff(days) if len(days) > 1 else np.zeros(1)
    felonies = sum(charge.level == 1 for one in history for charge in one.charges)
    expected = {
        "number of bookings": np.log1p(len(history)),
        "age": history[-1].age,
        "average age": history[-1].age - (days[-1] - days.mean()) / 365.25,
        "time since the booking": np.log1p((2100 - days[-1]) / 30),
        "gap before the booking": np.log1p(gaps[-1] / 30),
        "variance of the gaps": np.log1p(gaps.std() / 30),
        "level 1 charges in all": np.log1p(felonies),
        "level 1 charges a year": np.log1p(felonies / (1 + (2100 - days[0]) / 365.25)),
        "drug charges": np.log1p(sum(charge.category == "drug" for charge in history[-1].charges)),
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-4)


def test_a_booking_older_than_the_sequence_still_counts():
    latest = [booking(100 + day) for day in range(STEPS)]
    felony, traffic = (inputs([booking(0, charges=[(level, "drug")]), *latest]) for level in (1, 3))
    assert not np.array_equal(felony["summary"], traffic["summary"])
    assert not np.array_equal(felony["sequence"], traffic["sequence"])


def test_the_summary_begins_with_age_and_priors():
    summary = inputs([booking(0, 30), booking(10, 30)], day=10)["summary"]
    assert summary[0, :2] == pytest.approx([30, np.log1p(2)])


def test_rare_categories_get_no_column():
    bookings = [booking(day, charges=[(2, "Theft")]) for day in range(20)] + [booking(50, charges=[(1, "piracy")] * 30)]
    vocabulary = Vocabulary.learn(bookings, 0, 1)
    assert (vocabulary.categories, vocabulary.kinds) == (["theft"], [("theft", 2)])
    assert vocabulary.count(bookings[-2:]).tolist() == [[0, 1, 0, 1, 1], [30, 0, 0, 0, 0]]
