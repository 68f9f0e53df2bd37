import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from caselink.engine.linkage.evaluation.thresholds import LINKED, UNKNOWN, UNLINKED, alert_levels
from caselink.engine.linkage.evaluation.truth import Truth
from caselink.schemas.events import Report


def reports_of(labels):
    return [
        Report(report_id=row, occurred_from="2024-01-01", behaviours=[], offenders=offenders, incident_id=incident)
        for row, (offenders, incident) in enumerate(labels)
    ]


@given(st.lists(st.tuples(st.lists(st.sampled_from("xyz"), max_size=2), st.sampled_from([None, "i", "j"])), min_size=1))
def test_the_links_to_find_share_an_offender_but_not_an_incident(labels):
    expected = {
        (later, earlier)
        for (earlier, one), (later, other) in itertools.combinations(enumerate(labels), 2)
        if set(one[0]) & set(other[0]) and not (one[1] and one[1] == other[1])
    }
    assert set(map(tuple, Truth(reports_of(labels)).linked_pairs.tolist())) == expected


def test_an_unsolved_report_is_neither_right_nor_wrong():
    truth = Truth(reports_of([(["x"], None), (["y"], None), ([], None), (["x"], None)]))
    outcomes = truth.outcomes(np.array([3]), np.array([0, 1, 2, -1]))
    assert outcomes.tolist() == [LINKED, UNLINKED, UNKNOWN, UNKNOWN]
    (level,) = (level for level in alert_levels(np.array([3, 2, 1, -np.inf]), outcomes, 2, 6, 0.5) if level.chosen)
    assert (level.alerts, level.alerts_per_day, level.precision.value, level.recall.value) == (3, 0.5, 0.5, 0.5)
