"""Step 4: a candidate's score as contributions that add up to it.

Each kind of evidence gets its exact Shapley value against a typical unrelated pair that shares no behaviour. What the
shared behaviours earn is divided among them by how surprising each is in both reports.
"""

import math
from typing import NamedTuple, get_args

import numpy as np

from caselink.engine.linkage.evidence import COLUMN, FEATURES, WIDTH
from caselink.engine.linkage.lines import probability
from caselink.engine.linkage.model import LinkageModel
from caselink.engine.linkage.places import surface_km
from caselink.engine.linkage.rescore import DECIMALS
from caselink.engine.linkage.retrieve import BATCH
from caselink.engine.linkage.search import Grounds
from caselink.engine.linkage.wording import Amounts, Explained, word
from caselink.index.machine import compiled, one_at_a_time
from caselink.index.records import MINUTES_A_DAY, Encoded, straight_km
from caselink.schemas.findings import Evidence

BEHAVIOURS_LISTED = 12

_KINDS = [kind for kind in get_args(Evidence) if kind in FEATURES.values()]
_COALITIONS = (np.arange(2 ** len(_KINDS))[:, None] >> np.arange(len(_KINDS)) & 1).astype(bool)
_KEPT = _COALITIONS[:, [_KINDS.index(kind) for kind in FEATURES.values()]].copy(order="C")
_BEHAVIOUR = _KINDS.index("behaviour")
_OTHER_KINDS = [_KINDS.index(kind) for kind in Amounts._fields if kind in _KINDS]


def _shapley_weights() -> np.ndarray:
    """(kinds, coalitions): what each coalition's score adds to each kind's value."""
    others = _COALITIONS.sum(axis=1, keepdims=True) - _COALITIONS
    orders = np.array([len(_KINDS) * math.comb(len(_KINDS) - 1, size) for size in range(len(_KINDS))])
    return (np.where(_COALITIONS, 1.0, -1.0) / orders[others]).T.copy()


_SHAPLEY = _shapley_weights()


class _Shared(NamedTuple):
    """The behaviours that each pair has in common."""

    counts: np.ndarray
    groups: np.ndarray
    """(pairs, BEHAVIOURS_LISTED), the weightiest first."""
    log_odds: np.ndarray
    """(pairs, BEHAVIOURS_LISTED + 1): what each of those earns, then all the rest together."""


def explain(
    model: LinkageModel, reports: Encoded, candidates: Encoded, report_ids: list[str], grounds: Grounds
) -> list[Explained]:
    """Every argument but the model has a row for each pair. `report_ids` are the ids to show."""
    values = np.empty((len(report_ids), len(_KINDS)))
    for start in range(0, len(values), BATCH):
        rows = slice(start, start + BATCH)
        raw = model.head(_with_some_kinds(grounds.features[rows], model.typical_pair, _KEPT))
        values[rows] = model.fitted.calibration.slope * (_SHAPLEY * raw[:, None]).sum(axis=2)
    shared = _share_out(reports, candidates, values[:, _BEHAVIOUR].copy(), model.weights.quirk, len(model.vocabulary))
    earned = shared.log_odds.round(DECIMALS)
    others = np.column_stack([values[:, _OTHER_KINDS], grounds.context]).round(DECIMALS)
    # The typical pair's score, and the rounding of the other parts.
    base_rates = (grounds.scores - earned.sum(axis=1) - others.sum(axis=1)).round(DECIMALS)
    columns = (
        report_ids,
        grounds.scores.tolist(),
        probability(grounds.scores).tolist() if model.calibrated else [None] * len(values),
        *_apart(model, reports.records, candidates.records),
        map(Amounts._make, np.column_stack([base_rates, others]).tolist()),
        np.square(grounds.features[:, COLUMN["series_size"]]).tolist(),
        shared.counts.tolist(),
        shared.groups.tolist(),
        earned.tolist(),
    )
    return [word(model.vocabulary, *row) for row in zip(*columns, strict=True)]


@compiled
def _with_some_kinds(features: np.ndarray, typical: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """(pairs, coalitions, WIDTH): each pair with the kinds of evidence outside a coalition made typical."""
    mixed = np.empty((len(features), len(kept), WIDTH), np.float32)
    for pair in range(len(features)):
        for coalition in range(len(kept)):
            one_at_a_time()
            for column in range(WIDTH):
                own, usual = features[pair, column], typical[column]
                mixed[pair, coalition, column] = own if kept[coalition, column] else usual
    return mixed


@compiled
def _share_out(reports: Encoded, others: Encoded, log_odds: np.ndarray, quirk: np.ndarray, vocabulary: int) -> _Shared:
    pairs = len(log_odds)
    shared = _Shared(
        np.zeros(pairs, np.int64),
        np.zeros((pairs, BEHAVIOURS_LISTED), np.int64),
        np.zeros((pairs, BEHAVIOURS_LISTED + 1)),
    )
    surprises, weightiest = np.zeros(vocabulary, np.uint8), np.empty(BEHAVIOURS_LISTED, np.int64)
    for pair in range(pairs):
        own, other = reports.extras[pair], others.extras[pair]
        shown = range(own["first_behaviour"], own["first_behaviour"] + own["behaviour_count"])
        for at in shown:
            surprises[reports.behaviours[at]] = reports.surprises[at]
        weightiest[:] = 0
        total = np.int64(0)
        for at in range(other["first_behaviour"], other["first_behaviour"] + other["behaviour_count"]):
            group = others.behaviours[at]
            if surprises[group]:
                weight = np.int64(quirk[surprises[group], others.surprises[at]]) + 1
                ranked, total = weight << 16 | group, total + weight
                shared.counts[pair] += 1
                for rank in range(BEHAVIOURS_LISTED):
                    weightiest[rank], ranked = max(weightiest[rank], ranked), min(weightiest[rank], ranked)
        each = log_odds[pair] / max(total, 1)
        for rank, listed in enumerate(weightiest):
            shared.groups[pair, rank], shared.log_odds[pair, rank] = listed & 0xFFFF, (listed >> 16) * each
            total -= listed >> 16
        shared.log_odds[pair, BEHAVIOURS_LISTED] = total * each
        for at in shown:
            surprises[reports.behaviours[at]] = 0
    return shared


def _apart(model: LinkageModel, one: np.ndarray, other: np.ndarray) -> tuple[list[float | None], list[float]]:
    """Kilometres between the places of two arrays of records, and days between their windows."""
    straight = straight_km(one, other).tolist()
    km = [None if math.isnan(each) else round(surface_km(each, model.place_kind), 3) for each in straight]
    minutes = np.abs(one["minute"] - other["minute"]) - (one["window_minutes"] + other["window_minutes"]) / 2
    return km, (np.maximum(minutes, 0) / MINUTES_A_DAY).round(3).tolist()
