"""Step 4: a candidate's score as contributions that add up to it.

Each kind of evidence gets its exact Shapley value against a typical unrelated pair that shares no behaviour. What the
shared behaviours earn is divided among them by how surprising each is in both reports.
"""

import math
from typing import Any, get_args

import numpy as np

from caselink.engine.linkage.evidence import COLUMN, FEATURES
from caselink.engine.linkage.model import LinkageModel
from caselink.engine.linkage.places import surface_km
from caselink.engine.linkage.rescore import DECIMALS
from caselink.index.records import MINUTES_A_DAY, Encoded
from caselink.schemas.findings import Evidence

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
    model: LinkageModel, report: Encoded, other: Encoded, features: np.ndarray, rivals: float, score: float
) -> dict[str, Any]:
    """The fields that an explained `Candidate` adds, for one report against one other."""
    calibration = model.fitted.calibration
    raw = model.head(np.where(_KEPT, features, model.typical_pair))
    values = dict(zip(_KINDS, (calibration.slope * (_SHAPLEY * raw).sum(axis=1)).tolist(), strict=True))
    distance_km, gap_days = _apart(model, report.records[0].item(), other.records[0].item())
    mates = round(float(features[COLUMN["series_size"]]) ** 2)
    labels: dict[Evidence, str] = {
        "distance": "A place is unknown" if distance_km is None else _distance_label(distance_km),
        "time_gap": _gap_label(gap_days),
        "routine": "Time of day and week",
        "density": "How much crime this area has",
        "style": "Overall style, and behaviours not shared",
        "solved_series": f"{mates} more of its solved series among the candidates",
    }
    parts = [_part(kind, label, values[kind]) for kind, label in labels.items()]
    parts += _shared_behaviours(model, report, other, values["behaviour"])
    parts.append(_part("other_candidates", "How strong the other candidates are", -calibration.rivalry * rivals))
    parts = [part for part in parts if part["log_odds"] or part["evidence"] in ("distance", "time_gap", "behaviour")]
    # The typical pair's score, and the rounding of the other parts.
    base = _part("base_rate", "Any two reports", score - sum(part["log_odds"] for part in parts))
    return {"distance_km": distance_km, "gap_days": gap_days, "explanation": [base, *parts]}


def _part(evidence: Evidence, label: str, log_odds: float, **more: object) -> dict[str, Any]:
    return {"evidence": evidence, "label": label, "log_odds": round(log_odds, DECIMALS), **more}


def _apart(model: LinkageModel, one: tuple[Any, ...], other: tuple[Any, ...]) -> tuple[float | None, float]:
    """Kilometres between two records' places, and days between their windows."""
    straight_km = math.dist(one[:3], other[:3])
    kind = model.fitted.frame.kind
    minutes = max(abs(one[3] - other[3]) - (one[4] + other[4]) / 2, 0)
    return None if math.isnan(straight_km) else round(surface_km(straight_km, kind), 3), round(
        minutes / MINUTES_A_DAY, 3
    )


def _distance_label(km: float) -> str:
    return "The same place" if km < 0.005 else f"{km * 1000:.0f} m apart" if km < 1 else f"{km:,.1f} km apart"


def _gap_label(days: float) -> str:
    if days * MINUTES_A_DAY < 1:
        return "The times meet or overlap"
    amount, unit = (
        (days, "day") if days >= 2 else (days * 24, "hour") if days * 24 >= 2 else (days * MINUTES_A_DAY, "minute")
    )
    return f"{amount:,.0f} {unit}{'s' * (round(amount) != 1)} apart"


def _surprises(report: Encoded) -> dict[int, int]:
    start, count = report.extras[["first_behaviour", "behaviour_count"]][0].item()
    own = slice(start, start + count)
    return dict(zip(report.behaviours[own].tolist(), report.surprises[own].tolist(), strict=True))


def _shared_behaviours(model: LinkageModel, report: Encoded, other: Encoded, log_odds: float) -> list[dict[str, Any]]:
    own, others, terms = _surprises(report), _surprises(other), model.vocabulary.terms
    quirk = model.weights.quirk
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
