"""Replays a history through retrieval, so that the head learns from just what it will be shown."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from caselink.engine.linkage.encode import Encoder
from caselink.engine.linkage.evidence import WIDTH
from caselink.engine.linkage.retrieve import Retriever
from caselink.index.casebase import CaseBase
from caselink.index.latent import fit_centroids
from caselink.index.shortlist import SHORTLIST
from caselink.schemas.events import Report
from caselink.schemas.progress import Progress

_CENTROID_SAMPLE = 8192
_BATCH = 512


class Pairs(NamedTuple):
    """Reports against their shortlists."""

    arrivals: np.ndarray
    """(reports, shortlist); -1 pads."""
    features: np.ndarray
    """(reports, shortlist, evidence.WIDTH)."""


def centroids_for(reports: Sequence[Report], encoder: Encoder, random: np.random.Generator) -> np.ndarray:
    """The latent index's centroids, from the latest reports."""
    return fit_centroids(encoder(reports[-_CENTROID_SAMPLE:]).extras["latent"], int(random.integers(2**31)))


def index_history(
    reports: Sequence[Report], encoder: Encoder, random: np.random.Generator, progress: Progress
) -> CaseBase:
    """The history as a case base, in which each report's arrival number is its row."""
    base = CaseBase(centroids_for(reports, encoder, random))
    for start in range(0, len(reports), _BATCH):
        batch = reports[start : start + _BATCH]
        base.add([report.report_id for report in batch], encoder(batch))
        progress("Indexing the history", start + len(batch), len(reports))
    return base


def replay(
    retriever: Retriever, rows: np.ndarray, solved_before: np.ndarray, hide_place: np.ndarray, progress: Progress
) -> Pairs:
    """The shortlist of each of these rows, as if only earlier labels were known and some reports had no place."""
    pairs = Pairs(np.empty((len(rows), SHORTLIST), np.int32), np.empty((len(rows), SHORTLIST, WIDTH), np.float32))
    for start in range(0, len(rows), _BATCH):
        batch = slice(start, start + _BATCH)
        reports = retriever.base.take(rows[batch])
        reports.records["x"][hide_place[batch]] = np.nan
        lists = retriever.shortlists(reports, rows[batch])
        pairs.arrivals[batch] = lists.arrivals
        pairs.features[batch] = retriever.features(reports, lists, solved_before[batch])
        progress("Replaying the history", min(start + _BATCH, len(rows)), len(rows))
    return pairs
