import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from caselink.engine.linkage.training.labels import Labels
from caselink.schemas.events import Report, Verdict

ROWS = 8
rows = st.integers(0, ROWS - 1)
decisions = st.lists(
    st.tuples(rows, rows, st.sampled_from(["linked", "unlinked", "unsure"])).filter(lambda d: d[0] != d[1])
)


@given(st.lists(st.lists(st.sampled_from("abcd"), max_size=3), min_size=ROWS, max_size=ROWS), decisions)
def test_labels_agree_with_a_plain_reading(offenders, decided):
    reports = [
        Report(report_id=str(n), occurred_from="2024-01-01", behaviours=[], offenders=own)
        for n, own in enumerate(offenders)
    ]
    labels = Labels(
        reports,
        [
            Verdict(report_id=str(a), candidate_id=str(b), verdict=v, reason="", analyst="analyst-1")
            for a, b, v in decided
        ],
    )
    last = {frozenset((a, b)): verdict for a, b, verdict in decided}
    later, earlier = np.tril_indices(ROWS, -1)
    for a, b, linked, known in zip(
        later, earlier, labels.linked(later, earlier), labels.known(later, earlier), strict=True
    ):
        verdict = last.get(frozenset((a, b)), "unsure")
        assert linked == (bool({*offenders[a]} & {*offenders[b]}) if verdict == "unsure" else verdict == "linked")
        assert known == (verdict != "unsure" or bool(offenders[a] and offenders[b]))
    assert labels.linked(*labels.links.T).all() and (labels.links[:, 0] > labels.links[:, 1]).all()
