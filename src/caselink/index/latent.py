"""Retrieval by behaviour alone: FAISS over the 8-d latent.

Vectors and centroids are small whole numbers, so every distance is exact in float32 and a result is the same in any
batch. An index covers one segment of arrivals, and is rebuilt from the records when one of them changes.
"""

import faiss
import numpy as np
from faiss.contrib.ivf_tools import add_preassigned

from caselink.index.machine import compiled
from caselink.index.records import LATENT_WIDTH, Encoded

BLOCK = 128
"""Searches see whole blocks of arrivals, so that one call serves many. The newest block is read directly."""
SEGMENT = 256 * BLOCK
SEGMENTS_SEARCHED = 2
_SEGMENTS_KEPT = 4
_LIST_BITS = 9
_LISTS = 1 << _LIST_BITS


def fit_centroids(latents: np.ndarray, seed: int) -> np.ndarray:
    """Centres (lists, LATENT_WIDTH) for the inverted lists, from training latents."""
    distinct = np.unique(latents, axis=0).astype(np.float32)
    if len(distinct) <= _LISTS:
        return distinct
    means = faiss.Kmeans(LATENT_WIDTH, _LISTS, niter=10, seed=seed % 2**31, min_points_per_centroid=1)
    means.train(distinct)
    return np.unique(np.asarray(means.centroids).round(), axis=0)


class LatentIndex:
    """The nearest latents among recent arrivals."""

    def __init__(self, centroids: np.ndarray) -> None:
        self._quantiser = faiss.IndexFlatL2(LATENT_WIDTH)
        self._quantiser.add(centroids)
        self._centroids = centroids.T.copy()
        self._segments: dict[int, tuple[faiss.IndexIVFFlat, int]] = {}
        """Each segment's index, and the arrival that it has been filled up to."""

    def changed(self, arrivals: np.ndarray) -> None:
        """Drops what was built on these arrivals."""
        for arrival in arrivals.tolist():
            if arrival < self._segments.get(arrival // SEGMENT, (None, 0))[1]:
                del self._segments[arrival // SEGMENT]

    def search(self, held: Encoded, latents: np.ndarray, stops: np.ndarray, count: int) -> np.ndarray:
        """Arrivals (reports, SEGMENTS_SEARCHED × count) in whole blocks before each stop; -1 pads."""
        nearest = np.full((SEGMENTS_SEARCHED, len(latents), count), -1, np.int64)
        order = stops.argsort()
        blocks, vectors = stops[order] // BLOCK, latents[order].astype(np.float32)
        lists, distances = _nearest(self._centroids, vectors), np.zeros((len(vectors), count), np.float32)
        threads = faiss.omp_get_max_threads()
        faiss.omp_set_num_threads(1)  # Idle OpenMP threads spin, which doubles the cost of searches this small.
        for block in sorted(set(blocks.tolist()) - {0}) if count else ():
            (start, end), stop = blocks.searchsorted((block, block + 1)).tolist(), block * BLOCK
            earlier = faiss.SearchParametersIVF(sel=faiss.IDSelectorRange(0, stop, True))  # type: ignore[call-arg]
            newest = (stop - 1) // SEGMENT
            for back in range(min(SEGMENTS_SEARCHED, newest + 1)):
                index = self._filled(held, newest - back, stop)
                # The Python wrapper takes no selector. A flat index never reads the distances to the centroids.
                pointers = map(faiss.swig_ptr, (lists[start:], distances, distances, nearest[back, start:]))
                search = index.search_preassigned_c  # type: ignore[attr-defined]
                search(end - start, faiss.swig_ptr(vectors[start:]), count, *pointers, False, earlier)
        faiss.omp_set_num_threads(threads)
        return np.concatenate(nearest, axis=1)[order.argsort()]

    def _filled(self, held: Encoded, segment: int, stop: int) -> faiss.IndexIVFFlat:
        if segment in self._segments:
            index, done = self._segments.pop(segment)
        else:
            index, done = faiss.IndexIVFFlat(self._quantiser, LATENT_WIDTH, self._quantiser.ntotal), segment * SEGMENT
        stop = min(stop, (segment + 1) * SEGMENT)
        for start in range(done, stop, BLOCK):
            arrivals = start + np.flatnonzero(held.extras["behaviour_count"][start : start + BLOCK])
            vectors = held.extras["latent"][arrivals].astype(np.float32)
            add_preassigned(index, vectors, _nearest(self._centroids, vectors), arrivals)
        self._segments[segment] = index, max(done, stop)
        if len(self._segments) > _SEGMENTS_KEPT:
            del self._segments[next(iter(self._segments))]
        return index


@compiled
def _nearest(centroids: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Each vector's list, from centroids (LATENT_WIDTH, lists). FAISS would take them one at a time."""
    lists = np.empty(len(vectors), np.int64)
    for index, vector in enumerate(vectors):
        best = np.int32(2**31 - 1)
        for number in range(centroids.shape[1]):
            squared = np.float32(0)
            for axis in range(LATENT_WIDTH):
                squared += (vector[axis] - centroids[axis, number]) ** 2
            best = min(best, np.int32(np.int32(squared) << _LIST_BITS | number))
        lists[index] = best & (_LISTS - 1)
    return lists
