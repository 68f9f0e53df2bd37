"""An explanation in the analyst's words, as JSON. A pydantic object for each part would cost more than the search."""

from functools import lru_cache
from typing import Any, NamedTuple

import orjson

from caselink.engine.linkage.vocabulary import Vocabulary
from caselink.index.records import MINUTES_A_DAY
from caselink.schemas.findings import Candidate, Evidence


class Explained(NamedTuple):
    """A candidate's figures, and the whole `Candidate` as JSON."""

    report_id: str
    score: float
    probability: float | None
    distance_km: float | None
    gap_days: float
    json: bytes

    def candidate(self) -> Candidate:
        return Candidate.model_validate_json(self.json)


class Amounts(NamedTuple):
    """The log-odds of each kind of evidence but shared behaviours."""

    base_rate: float
    distance: float
    time_gap: float
    routine: float
    density: float
    style: float
    solved_series: float
    other_candidates: float


def word(
    vocabulary: Vocabulary,
    report_id: str,
    score: float,
    probability: float | None,
    distance_km: float | None,
    gap_days: float,
    amounts: Amounts,
    series_size: float,
    shared: int,
    groups: list[int],
    earned: list[float],
) -> Explained:
    """`groups` are the weightiest of the `shared` behaviours. `earned` has each one's log-odds, then the rest's."""
    parts = [
        _part("base_rate", "Any two reports", amounts.base_rate),
        _part("distance", _distance_label(distance_km), amounts.distance),
        _part("time_gap", _gap_label(gap_days), amounts.time_gap),
    ]
    blanks = _behaviour_parts(vocabulary)
    parts += [{**blanks[group], "log_odds": each} for group, each in zip(groups[:shared], earned, strict=False)]
    if (rest := shared - len(groups)) > 0:
        parts.append(_part("behaviour", f"{rest} more shared behaviour{'s' * (rest > 1)}", earned[-1]))
    background: tuple[tuple[Evidence, str, float], ...] = (
        ("style", "Overall style, and behaviours not shared", amounts.style),
        ("routine", "Time of day and week", amounts.routine),
        ("density", "How much crime this place has", amounts.density),
        ("solved_series", f"{series_size:.0f} more of its solved series among the candidates", amounts.solved_series),
        ("other_candidates", "How strong the other candidates are", amounts.other_candidates),
    )
    parts += [_part(*part) for part in background if part[2]]
    figures = (report_id, score, probability, distance_km, gap_days)
    return Explained(*figures, orjson.dumps(dict(zip(_CANDIDATE_FIELDS, (*figures, parts), strict=True))))


_CANDIDATE_FIELDS = (*Explained._fields[:-1], "explanation")


def _part(evidence: Evidence, label: str, log_odds: float) -> dict[str, Any]:
    return {"evidence": evidence, "label": label, "log_odds": log_odds, "behaviour": None, "share": None}


@lru_cache(2)
def _behaviour_parts(vocabulary: Vocabulary) -> list[dict[str, Any]]:
    return [
        _part("behaviour", vocabulary.name(group), 0) | {"behaviour": group, "share": round(share, 6)}
        for group, share in zip(vocabulary.terms.groups, vocabulary.terms.shares, strict=True)
    ]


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
