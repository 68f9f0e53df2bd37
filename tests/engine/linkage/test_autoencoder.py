import math

import numpy as np
import pytest
import torch
from pydantic import ValidationError
from scipy import sparse
from sklearn.metrics import roc_auc_score

from caselink.engine.graph import Graph
from caselink.engine.linkage.autoencoder import (
    SiameseAutoencoder,
    contrastive_loss,
    fit_autoencoder,
    reconstruction_loss,
)
from caselink.engine.linkage.paper.options import AutoencoderOptions
from caselink.engine.linkage.paper.score import similarity
from caselink.engine.torching import export, seeded

PAPER = AutoencoderOptions()
VARIANTS = [
    {},
    {"fusion": "concatenation"},
    {"fusion": "concatenation", "decoder": False},
    {"skip_connections": True},
    {"depth": 1},
    {"layers": "cnn"},
    {"layers": "cnn", "depth": 4, "skip_connections": True, "fusion": "concatenation"},
    {"layers": "siren", "depth": 4},
]


def examples(groups, count=300, pairs=600):
    """Reports of ten offenders, each with habits of their own. Report 0 is empty, and some places are unknown."""
    random = np.random.default_rng(0)
    offender = np.arange(count) % 10
    dense = random.random((count, groups)) < np.where(random.random((10, groups)) < 0.2, 0.7, 0.05)[offender]
    dense[0] = False
    first = random.integers(count, size=pairs)
    second = np.where(random.random(pairs) < 0.5, (first + 10) % count, random.integers(count, size=pairs))
    geo_time = random.normal(size=(pairs, 2))
    geo_time[::7, 0] = np.nan
    linked = offender[first] == offender[second]
    return sparse.csr_array(dense.astype(np.float32)), np.column_stack([first, second]), linked, geo_time


def test_the_preset_has_the_papers_widths():
    network = SiameseAutoencoder(446, PAPER)
    layers = [*network.encoder.layers, *network.decoder, network.fusion]
    assert [tuple(layer.weight.shape) for layer in layers] == [(128, 446), (8, 128), (128, 8), (446, 128), (128, 2)]
    assert isinstance(network.encoder.activation, torch.nn.ReLU)
    assert not PAPER.skip_connections


def test_the_preset_has_the_papers_losses_margin_and_score():
    assert (PAPER.contrastive_weight, PAPER.reconstruction_weight, PAPER.margin) == (1.0, 0.2, 5.0)
    first, second = torch.zeros(3, 2), torch.tensor([[0.3, 0.4], [0.3, 0.4], [3.0, 4.0]])  # 1.2, 1.2 and 12 apart.
    loss = contrastive_loss(first, second, torch.tensor([True, False, False]), PAPER.margin)
    assert loss.item() == pytest.approx((1.2**2 + 3.8**2 + 0) / 3)
    pair, rebuilt = torch.tensor([[1.0, 0], [1, 0]]), torch.tensor([[2.0, 0], [1, 1]])
    assert reconstruction_loss(pair, rebuilt).item() == pytest.approx(0 + 1 - math.sqrt(0.5))
    assert similarity(np.zeros(2), np.array([0.3, 0.4]), PAPER.margin) == pytest.approx(math.exp(-1.2 * 1.5 / 5))


def test_the_preset_takes_two_epochs_of_128_pairs_with_adam_on_a_cosine_schedule(monkeypatch):
    rates, sizes = [], []
    step, forward = torch.optim.Adam.step, SiameseAutoencoder.forward
    monkeypatch.setattr(torch.optim.Adam, "step", lambda adam: (rates.append(adam.param_groups[0]["lr"]), step(adam)))
    monkeypatch.setattr(SiameseAutoencoder, "forward", lambda *a: (sizes.append(len(a[1]) // 2), forward(*a))[1])
    fit_autoencoder(*examples(20, pairs=300), PAPER)
    assert sizes == [128, 128, 44] * 2
    assert rates == pytest.approx([0.001 * (1 + math.cos(math.pi * done / 6)) / 2 for done in range(6)])


def test_decoder_fusion_changes_the_reconstruction_and_never_the_latent():
    network, behaviours = SiameseAutoencoder(5, PAPER), torch.ones(1, 5)
    near, far = network(behaviours, torch.zeros(1, 2)), network(behaviours, torch.ones(1, 2))
    assert torch.equal(near[0], far[0])
    assert not torch.equal(near[1], far[1])


@pytest.mark.parametrize("variant", VARIANTS, ids=str)
@pytest.mark.parametrize("groups", [0, 1, 43])
def test_every_variant_trains_and_its_exported_encoder_agrees(variant, groups):
    behaviours, *rest = examples(groups, pairs=130)
    network = fit_autoencoder(behaviours, *rest, AutoencoderOptions(**variant))
    dense = torch.as_tensor(behaviours.toarray())
    graph = Graph(export(network.encoder, {"behaviours": dense[:2]}, ["latents"]))
    (served,) = graph(behaviours=dense.numpy())
    assert served.shape == (300, 8)
    assert np.isfinite(served).all()
    np.testing.assert_allclose(served, network.encoder(dense).detach(), atol=1e-4)


def test_training_brings_linked_reports_together_and_a_seed_repeats_it():
    behaviours, pairs, linked, geo_time = examples(40)
    latents = []
    for _ in range(2):
        with seeded(3):
            network = fit_autoencoder(behaviours, pairs, linked, geo_time, AutoencoderOptions(epochs=20))
        latents.append(network.encoder(torch.as_tensor(behaviours.toarray())).detach().numpy())
    assert np.array_equal(*latents)
    assert roc_auc_score(linked, similarity(latents[0][pairs[:, 0]], latents[0][pairs[:, 1]], 5)) > 0.93


def test_with_no_linked_pair_it_learns_to_reconstruct():
    behaviours = examples(40)[0]
    nothing = np.empty((0, 2), int), np.empty(0, bool), np.empty((0, 2))
    with seeded(0):
        network = fit_autoencoder(behaviours, *nothing, AutoencoderOptions(epochs=40))
    dense = torch.as_tensor(behaviours.toarray())
    average = reconstruction_loss(dense, dense.mean(0).expand_as(dense))
    assert reconstruction_loss(dense, network(dense, torch.zeros(300, 2))[1]) < 0.8 * average


@pytest.mark.parametrize("variant", [{"decoder": False}, {"depth": 1, "skip_connections": True}, {"depth": 3}])
def test_a_network_that_cannot_be_built_is_refused(variant):
    with pytest.raises(ValidationError):
        AutoencoderOptions(**variant)
