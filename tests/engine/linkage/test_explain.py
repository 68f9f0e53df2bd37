import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Geod

from caselink.engine.linkage.linker import Linker
from caselink.engine.linkage.places import EARTH_RADIUS_KM
from caselink.engine.linkage.training import train_linkage
from caselink.schemas.events import Report
from tests.engine.linkage.trained import HISTORY, changed, model, replayed, reports


def pair(first, second):
    linker = Linker(model())
    shared = {"occurred_from": "2024-01-01T12:00", "behaviours": []}
    linker.add([Report(**{"report_id": name, **shared, **fields}) for name, fields in (("a", first), ("b", second))])
    return linker.explain("b", "a")


def test_every_alert_adds_up_and_names_just_the_shared_behaviours():
    matches = replayed(model(), reports(), HISTORY)[0]
    shown = {report.report_id: set(report.behaviours) for report in reports()}
    listed = {finding.report_id: finding.candidates for finding in matches.findings()}
    base_rates = []
    for alert in matches.alerts():
        over = [
            (one.report_id, one.score, one.probability)
            for one in listed[alert.report_id]
            if one.score >= model().threshold
        ]
        assert [(one.report_id, one.score, one.probability) for one in alert.candidates] == over
        for candidate in alert.candidates:
            assert sum(part.log_odds for part in candidate.explanation) == pytest.approx(candidate.score, abs=1e-9)
            assert candidate.probability == pytest.approx(1 / (1 + math.exp(-candidate.score)), abs=1e-6)
            shared = shown[alert.report_id] & shown[candidate.report_id]
            named = {part.behaviour: part.share for part in candidate.explanation if part.behaviour}
            assert named.keys() <= shared and len(named) == min(len(shared), 12)
            assert all(
                share == pytest.approx(model().vocabulary.share(name), abs=1e-6) for name, share in named.items()
            )
            base_rates.append(candidate.explanation[0].log_odds)
    # The base rate takes up the remainder, so the sum proves something only if it is the same every time.
    assert len(base_rates) > 100 and max(base_rates) - min(base_rates) < 0.002


def test_a_rarer_shared_behaviour_earns_more():
    groups = model().vocabulary.terms.groups
    both = {"behaviours": [groups[0], groups[-1]]}
    earned = {part.behaviour: part.log_odds for part in pair(both, both).explanation}
    assert earned[groups[-1]] > 3 * earned[groups[0]] >= 0


places = st.fixed_dictionaries({"lat": st.floats(-90, 90).filter(bool), "lon": st.floats(-180, 180)})


@given(places, places)
def test_distances_are_true_anywhere_on_earth(one, other):
    metres = Geod(a=EARTH_RADIUS_KM * 1000, f=0).inv(one["lon"], one["lat"], other["lon"], other["lat"])[2]
    assert pair(one, other).distance_km == pytest.approx(metres / 1000, rel=1e-3, abs=0.003)


@pytest.mark.parametrize(
    ("window", "days", "label"),
    [
        ({"occurred_from": "2024-01-01"}, 0, "The times meet or overlap"),
        ({"occurred_from": "2024-01-01T15:00"}, 0.125, "3 hours apart"),
        ({"occurred_from": "2023-12-01T00:00", "occurred_to": "2023-12-22T12:00"}, 10, "10 days apart"),
    ],
)
def test_the_gap_is_between_the_two_windows(window, days, label):
    for candidate in (pair(window, {}), pair({}, window)):
        assert candidate.gap_days == days and label in [part.label for part in candidate.explanation]


@given(
    st.lists(
        st.text(min_size=1, max_size=256).filter(str.isprintable).map(lambda text: f'"\\{text[:250]}\n.'),
        min_size=2,
        max_size=4,
        unique=True,
    )
)
def test_lines_are_json_whatever_the_ids(names):
    matches = Linker(model()).link(
        [r.model_copy(update={"report_id": n}) for r, n in zip(reports(), names, strict=False)]
    )
    last = json.loads(matches.lines()[-1])
    assert last["report_id"] == names[-1]
    expected = zip(matches.arrivals[-1], matches.scores[-1], matches.probabilities[-1], strict=True)
    assert [tuple(one.values()) for one in last["candidates"]] == [(names[a], s, p) for a, s, p in expected if a >= 0]


def test_rare_codes_that_go_together_still_count_as_rare():
    history = changed(reports()[:1_500], offenders=[])
    hold_up = ["bank", "demand note", "note weapon", "teller", "left on foot"]
    history[::150] = changed(history[::150], behaviours=hold_up)
    linker = Linker(train_linkage(history))
    linker.add(history)
    explanation = linker.explain(history[150].report_id, history[0].report_id).explanation
    assert sum(part.log_odds for part in explanation if part.behaviour in hold_up) > 1.5
