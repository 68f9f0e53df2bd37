"""Replays a history through retrieval, so that the head learns from just what it will be shown."""

from collections.abc import Sequence

import numpy as np

from caselink.engine.linkage.encode import Encoder
from caselink.engine.linkage.evidence import WIDTH, Weights
from caselink.engine.linkage.retrieve import BATCH, SHORTLIST, Pairs, Retriever
from caselink.index.casebase import CaseBase, Reach
from caselink.index.latent import fit_centroids
from caselink.index.shortlist import NEAR_KM, Rough
from caselink.schemas.events import Report
from caselink.schemas.progress import Progress

_ROUGH = Rough(distance=1.2, gap=0.8, style=0.9, quirk=0.7, latent=0.0, unknown_km=10.0)
_CENTROID_SAMPLE = 8192
_RANDOM_PAIRS = 20_000


def centroids_for(reports: Sequence[Report], encoder: Encoder, random: np.random.Generator) -> np.ndarray:
    """The latent index's centroids, from the latest reports."""
    return fit_centroids(encoder(reports[-_CENTROID_SAMPLE:]).records["latent"], int(random.integers(2**31)))


def index_history(
    reports: Sequence[Report], encoder: Encoder, reach: Reach, random: np.random.Generator, progress: Progress
) -> Retriever:
    """The history as a case base, in which each report's arrival number is its row."""
    base = CaseBase(centroids_for(reports, encoder, random))
    for start in range(0, len(reports), 8 * BATCH):
        batch = reports[start : start + 8 * BATCH]
        base.add([report.report_id for report in batch], encoder(batch))
        progress("Indexing the history", start + len(batch), len(reports))
    rough = _ROUGH._replace(unknown_km=_neutral_km(base, random))
    return Retriever(base, rough, Weights.of(encoder.vocabulary.terms.shares), reach)


def replay(
    retriever: Retriever, rows: np.ndarray, solved_before: np.ndarray, hide_place: np.ndarray, progress: Progress
) -> Pairs:
    """The shortlist of each of these rows, as if only earlier labels were known and some reports had no place."""
    pairs = Pairs(np.empty((len(rows), SHORTLIST), np.int32), np.empty((len(rows), SHORTLIST, WIDTH), np.float32))
    for start in range(0, len(rows), BATCH):
        batch = slice(start, start + BATCH)
        reports = retriever.base.take(rows[batch])
        reports.records["x"][hide_place[batch]] = np.nan
        pairs.arrivals[batch], pairs.features[batch] = retriever(
            reports, rows[batch], solved_before=solved_before[batch]
        )
        progress("Replaying the history", min(start + BATCH, len(rows)), len(rows))
    return pairs


def _neutral_km(base: CaseBase, random: np.random.Generator) -> float:
    """The distance whose evidence is the average over random pairs, and so neither for a link nor against it."""
    records = base.held.records[: base.next_arrival]
    placed = np.flatnonzero(~np.isnan(records["x"]))
    if len(placed) < 2:
        return _ROUGH.unknown_km
    one, other = records[random.choice(placed, (2, _RANDOM_PAIRS))]
    km = np.sqrt(sum((one[axis] - other[axis]) ** 2 for axis in "xyz"))
    # Without the nearest pairs, one shared address would make every unknown place look close.
    km = np.maximum(km, np.quantile(km, 0.01)) + NEAR_KM
    return round(float(max(np.mean(km**-_ROUGH.distance) ** (-1 / _ROUGH.distance), np.median(km) / 4)), 3)
