import faiss
import numpy as np
import pytest

from caselink.index.latent import BLOCK, SEGMENT, LatentIndex, _nearest, fit_centroids
from caselink.index.records import LATENT_WIDTH, Encoded


def held(count, spread=40):
    reports = Encoded.blank(count)
    reports.extras["latent"] = np.random.default_rng(0).integers(-spread, spread + 1, (count, LATENT_WIDTH))
    reports.extras["behaviour_count"] = 1
    return reports


def test_one_list_finds_what_an_exact_search_finds_ties_aside():
    reports = held(5 * BLOCK + 9)
    latents = reports.extras["latent"].astype(int)
    nearest = LatentIndex(np.zeros((1, LATENT_WIDTH), "f4")).search(reports, latents[-9:], np.full(9, 3 * BLOCK + 5), 4)
    distances = ((latents[-9:, None] - latents[: 3 * BLOCK]) ** 2).sum(axis=2)
    assert (np.take_along_axis(distances, nearest[:, :4], 1) == np.sort(distances)[:, :4]).all()


@pytest.mark.parametrize("spread", [0, 1, 40])
def test_duplicates_give_the_same_answer_in_any_batch_and_after_later_arrivals(spread):
    reports = held(SEGMENT + 4 * BLOCK, spread)
    latents = reports.extras["latent"]
    centroids, stops = fit_centroids(latents[:2000], 0), np.arange(SEGMENT - BLOCK, SEGMENT + 3 * BLOCK, 3)
    ahead, in_step = LatentIndex(centroids), LatentIndex(centroids)
    ahead.search(reports, latents[-1:], np.array([len(latents)]), 4)
    singly = np.concatenate([in_step.search(reports, latents[[stop]], np.array([stop]), 4) for stop in stops])
    assert (ahead.search(reports, latents[stops], stops, 4) == singly).all()
    assert (singly[:, :4] >= 0).any() and (singly < stops[:, None]).all()


def test_a_changed_report_leaves_the_index():
    reports = held(2 * BLOCK)
    index, query = (
        LatentIndex(np.zeros((1, LATENT_WIDTH), "f4")),
        (reports.extras["latent"][[7]], np.array([2 * BLOCK]), 1),
    )
    assert index.search(reports, *query)[0, 0] == 7
    reports.extras["behaviour_count"][7] = 0
    index.changed(np.array([7]))
    assert index.search(reports, *query)[0, 0] not in (7, -1)


def test_a_vector_is_sought_in_the_list_that_faiss_would_choose():
    latents = held(3_000, 127).extras["latent"]
    centroids, vectors = fit_centroids(latents, 0), latents.astype(np.float32)
    exact = faiss.IndexFlatL2(LATENT_WIDTH)
    exact.add(centroids)
    chosen = centroids[_nearest(centroids.T.copy(), vectors)]
    assert len(centroids) > 256 and (((vectors - chosen) ** 2).sum(axis=1) == exact.search(vectors, 1)[0][:, 0]).all()
