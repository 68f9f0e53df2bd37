from datetime import UTC

import numpy as np
import pytest

from caselink.engine.risk.examples import Records
from caselink.engine.risk.groups import attributes, compare
from caselink.engine.risk.histories import gather
from tests.engine.risk.bookings import START, booking


def test_rates_match_a_worked_example_and_small_groups_are_suppressed():
    names = np.array(["large"] * 100 + ["rarely charged"] * 50 + ["small"] * 49 + [""] * 60, dtype=object)
    outcomes, flagged = np.zeros((2, len(names)), dtype=bool)
    outcomes[:20] = outcomes[100:105] = flagged[15:28] = True
    found = compare(np.full(len(names), 0.3), flagged, outcomes, names)
    large, rare = found.groups
    assert found.suppressed_groups == 1 and "small" not in found.model_dump_json()
    assert (large.false_positive_rate.value, large.false_negative_rate.value) == pytest.approx((0.1, 0.75))
    assert large.predicted_minus_observed.low < large.predicted_minus_observed.value == pytest.approx(0.1)
    assert rare.false_negative_rate.value is None and rare.false_positive_rate.value == 0


def test_a_group_is_the_latest_recorded_by_the_day_in_its_commonest_spelling():
    bookings = [
        booking(0, 24, race="Group A", sex="F"),
        booking(1, 24, race="GROUP A"),
        booking(99, 24, race="Group A", sex="M"),
        booking(0, 55, person="P2"),
    ]
    records = Records(gather(bookings, UTC))
    found = attributes(records.histories, records.on(START.toordinal() + 5))
    assert {name: values.tolist() for name, values in found.items()} == {
        "race": ["Group A", ""],
        "sex": ["F", ""],
        "age band": ["18 to 24", "55 and over"],
    }
