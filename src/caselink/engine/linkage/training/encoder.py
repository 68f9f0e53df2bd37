"""Fits the encoder: the paper's autoencoder for the 8-d latent, and the style model beside it, in one graph."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy import sparse
from torch import nn

from caselink.engine.linkage.autoencoder import SiameseAutoencoder, fit_autoencoder
from caselink.engine.linkage.encode import LATENT_STEPS, network_width, place_and_time
from caselink.engine.linkage.paper.options import AutoencoderOptions
from caselink.engine.linkage.places import Frame
from caselink.engine.linkage.training.labels import Labels
from caselink.engine.linkage.training.style import Style, fit_style
from caselink.engine.linkage.vocabulary import Vocabulary
from caselink.engine.torching import export
from caselink.index.records import MINUTES_A_DAY, straight_km
from caselink.index.rough import NEAR_KM, SOON_DAYS
from caselink.schemas.events import Report
from caselink.schemas.progress import Progress

_MOST_LINKS = 20_000
_LATENT_SAMPLE = 4096


class _Network(nn.Module):
    """The outputs that `Encoder` reads. Latents are centred, and counted in steps that fit a signed byte."""

    def __init__(self, latent: nn.Module, style: Style, sample: torch.Tensor) -> None:
        super().__init__()
        self.latent, self.style = latent, style
        with torch.no_grad():
            latents = latent(sample)
        self.centre = latents.mean(0)
        self.step = max(float((latents - self.centre).square().mean().sqrt()), 1e-6) / LATENT_STEPS

    def forward(self, behaviours: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return ((self.latent(behaviours) - self.centre) / self.step, *self.style(behaviours))


def fit_encoder(
    reports: Sequence[Report],
    vocabulary: Vocabulary,
    frame: Frame,
    labels: Labels,
    options: AutoencoderOptions,
    progress: Progress,
) -> tuple[bytes, float]:
    """The encoder's graph, and the size of one step of its latent. Call it under `seeded`."""
    behaviours = behaviour_matrix(reports, vocabulary)
    progress("Learning styles", 0, 1)
    style = fit_style(behaviours, _links_among(reports, labels))
    progress("Learning styles", 1, 1)

    autoencoder = train_autoencoder(reports, behaviours, frame, labels, options, progress)
    sample = torch.as_tensor(behaviours[-_LATENT_SAMPLE:].toarray(), dtype=torch.float32)
    network = _Network(autoencoder.encoder, style, sample)
    return export(network, {"behaviours": sample[:2]}, ["latents", "styles", "biases", "expected"]), network.step


def train_autoencoder(
    reports: Sequence[Report],
    behaviours: sparse.csr_array,
    frame: Frame,
    labels: Labels,
    options: AutoencoderOptions,
    progress: Progress,
) -> SiameseAutoencoder:
    """On the linked pairs, and as many random ones. Call it under `seeded`."""
    links = _links_among(reports, labels)
    pairs = np.r_[links, np.column_stack([links[:, 0], torch.randint(len(reports), (len(links),)).numpy()])]
    return fit_autoencoder(
        behaviours, pairs, labels.linked(*pairs.T), geo_time(reports, frame, pairs), options, progress
    )


def _links_among(reports: Sequence[Report], labels: Labels) -> np.ndarray:
    """`reports` may be just the start of the history that was labelled."""
    return labels.links[labels.links[:, 0] < len(reports)][-_MOST_LINKS:]


def behaviour_matrix(reports: Sequence[Report], vocabulary: Vocabulary) -> sparse.csr_array:
    """Which of the behaviours that the networks read each report has, (reports, width)."""
    positions, counts = vocabulary.look_up(reports)
    width = network_width(vocabulary)
    read = (positions >= 0) & (positions < width)
    rows = np.repeat(np.arange(len(reports), dtype=np.int32), counts)[read]
    return sparse.csr_array((np.ones(len(rows), bool), (rows, positions[read])), (len(reports), width))


def geo_time(reports: Sequence[Report], frame: Frame, pairs: np.ndarray) -> np.ndarray:
    """Log distance and log time gap (pairs, 2), which the autoencoder's decoder takes."""
    one, other = (place_and_time([reports[row] for row in rows], frame).records for rows in pairs.T)
    km = straight_km(one, other)
    days = abs(one["minute"] - other["minute"]) / MINUTES_A_DAY
    return np.log(np.column_stack([km + NEAR_KM, days + SOON_DAYS]))
