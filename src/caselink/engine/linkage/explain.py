"""Step 4: a candidate's score as contributions that add up to it.

Each kind of evidence gets its exact Shapley value against a typical unrelated pair that shares no behaviour. What the
shared behaviours earn is divided among them by how surprising each is in both reports.
"""

import math
from typing import Any, NamedTuple, get_args

import numpy as np

from caselink.engine.linkage.evidence import COLUMN, FEATURES
from caselink.engine.linkage.lines import probability
from caselink.engine.linkage.model import LinkageModel
from caselink.engine.linkage.places import surface_km
from caselink.engine.linkage.rescore import DECIMALS, rank
from caselink.engine.linkage.retrieve import BATCH, Pairs
from caselink.index.casebase import CaseBase
from caselink.index.records import MINUTES_A_DAY, Encoded
from caselink.schemas.findings import Candidate, Evidence

BEHAVIOURS_LISTED = 12

_KINDS = [kind for kind in get_args(Evidence) if kind in FEATURES.values()]
_COALITIONS = (np.arange(2 ** len(_KINDS))[:, None] >> np.arange(len(_KINDS)) & 1).astype(bool)
_KEPT = _COALITIONS[:, [_KINDS.index(kind) for kind in FEATURES.values()]]


def _shapley_weights() -> np.ndarray:
    """(kinds, coalitions): what each coalition's score adds to each kind's value."""
    others = _COALITIONS.sum(axis=1, keepdims=True) - _COALITIONS
    orders = np.array([len(_KINDS) * math.comb(len(_KINDS) - 1, size) for size in range(len(_KINDS))])
    return (np.where(_COALITIONS, 1.0, -1.0) / orders[others]).T.copy()


_SHAPLEY = _shapley_weights()


def explain(
    model: LinkageModel, base: CaseBase, reports: Encoded, pairs: Pairs, wanted: np.ndarray
) -> list[list[Candidate]]:
    """For each report, those of its shortlist that `wanted` (reports, n; -1 pads) names, in that order."""
    calibration = model.fitted.calibration
    ranking = rank(pairs.arrivals, model.head(pairs.features), pairs.arrivals.shape[1])
    rows, columns = np.nonzero(wanted >= 0)
    named = wanted[rows, columns, None]
    held = (pairs.arrivals[rows] == named).any(axis=1) & base.held.extras["present"][
        named[:, 0]
    ]  # Others have changed.
    rows, named = rows[held], named[held]
    features = pairs.features[rows, (pairs.arrivals[rows] == named).argmax(axis=1)]
    ranked = rows, (ranking.arrivals[rows] == named).argmax(axis=1)
    scores = ranking.scores(calibration)[ranked]
    values = np.empty((len(rows), len(_KINDS)))
    for start in range(0, len(rows), BATCH):
        raw = model.head(np.where(_KEPT, features[start : start + BATCH, None], model.typical_pair))
        values[start : start + BATCH] = calibration.slope * (_SHAPLEY * raw[:, None]).sum(axis=2)

    own, found = _sides(reports), [list[Candidate]() for _ in wanted]
    for row, report_id, other, score, chance, context, series_size, shares in zip(
        rows.tolist(),
        base.ids.names(named[:, 0]),
        _sides(base.take(named[:, 0])),
        scores.tolist(),
        probability(scores).tolist(),
        ranking.context(calibration)[ranked].tolist(),
        features[:, COLUMN["series_size"]].tolist(),
        values.tolist(),
        strict=True,
    ):
        value = dict(zip(_KINDS, shares, strict=True))
        distance_km, gap_days = _apart(model, own[row], other)
        parts = [
            _part("distance", _distance_label(distance_km), value["distance"]),
            _part("time_gap", _gap_label(gap_days), value["time_gap"]),
            *_shared_behaviours(model, own[row].surprises, other.surprises, value["behaviour"]),
        ]
        background = (
            _part("style", "Overall style, and behaviours not shared", value["style"]),
            _part("routine", "Time of day and week", value["routine"]),
            _part("density", "How much crime this place has", value["density"]),
            _part(
                "solved_series",
                f"{series_size**2:.0f} more of its solved series among the candidates",
                value["solved_series"],
            ),
            _part("other_candidates", "How strong the other candidates are", context),
        )
        parts += [part for part in background if part["log_odds"]]
        # The typical pair's score, and the rounding of the other parts.
        usual = _part("base_rate", "Any two reports", score - sum([part["log_odds"] for part in parts]))
        fields = {
            "report_id": report_id,
            "score": score,
            "probability": chance if model.calibrated else None,
        }
        fields |= {"distance_km": distance_km, "gap_days": gap_days, "explanation": [usual, *parts]}
        found[row].append(Candidate.model_validate(fields))
    return found


class _Side(NamedTuple):
    """One report of a pair, as plain values."""

    place: tuple[float, float, float]
    minute: int
    window_minutes: int
    surprises: dict[int, int]


def _sides(reports: Encoded) -> list[_Side]:
    records, extras, sides = reports.records, reports.extras, []
    places = zip(*(records[axis].tolist() for axis in "xyz"), strict=True)
    numbers = (records["minute"], records["window_minutes"], extras["first_behaviour"], extras["behaviour_count"])
    for place, minute, window_minutes, start, count in zip(places, *(each.tolist() for each in numbers), strict=True):
        shown = (array[start : start + count].tolist() for array in (reports.behaviours, reports.surprises))
        sides.append(_Side(place, minute, window_minutes, dict(zip(*shown, strict=True))))
    return sides


def _part(evidence: Evidence, label: str, log_odds: float, **more: object) -> dict[str, Any]:
    return {"evidence": evidence, "label": label, "log_odds": round(log_odds, DECIMALS), **more}


def _apart(model: LinkageModel, one: _Side, other: _Side) -> tuple[float | None, float]:
    """Kilometres between two reports' places, and days between their windows."""
    straight_km = math.dist(one.place, other.place)
    km = None if math.isnan(straight_km) else round(surface_km(straight_km, model.place_kind), 3)
    minutes = max(abs(one.minute - other.minute) - (one.window_minutes + other.window_minutes) / 2, 0)
    return km, round(minutes / MINUTES_A_DAY, 3)


def _distance_label(km: float | None) -> str:
    if km is None:
        return "A place is unknown"
    return "The same place" if km < 0.005 else f"{km * 1000:.0f} m apart" if km < 1 else f"{km:,.1f} km apart"


def _gap_label(days: float) -> str:
    if days * MINUTES_A_DAY < 1:
        return "The times meet or overlap"
    amount, unit = (
        (days, "day") if days >= 2 else (days * 24, "hour") if days * 24 >= 2 else (days * MINUTES_A_DAY, "minute")
    )
    return f"{amount:,.0f} {unit}{'s' * (round(amount) != 1)} apart"


def _shared_behaviours(
    model: LinkageModel, own: dict[int, int], others: dict[int, int], log_odds: float
) -> list[dict[str, Any]]:
    terms, quirk = model.vocabulary.terms, model.weights.quirk
    shared = sorted(
        ((quirk.item(own[group], others[group]) + 1, group) for group in own.keys() & others.keys()), reverse=True
    )
    each = log_odds / max(sum(weight for weight, _ in shared), 1)
    parts = [
        _part(
            "behaviour",
            model.vocabulary.name(terms.groups[group]),
            weight * each,
            behaviour=terms.groups[group],
            share=round(terms.shares[group], 6),
        )
        for weight, group in shared[:BEHAVIOURS_LISTED]
    ]
    if rest := shared[BEHAVIOURS_LISTED:]:
        label = f"{len(rest)} more shared behaviour{'s' * (len(rest) > 1)}"
        parts.append(_part("behaviour", label, each * sum(weight for weight, _ in rest)))
    return parts
