"""The paper's Siamese autoencoder, its losses and its training."""

import math

import numpy as np
import torch
from scipy import sparse
from torch import nn
from torch.nn import functional

from caselink.engine.linkage.paper.layers import Stack, build_stack
from caselink.engine.linkage.paper.options import AutoencoderOptions
from caselink.engine.linkage.paper.score import hybrid_distance
from caselink.schemas.progress import Progress, silent

_GEO_TIME = 2  # Log distance and log time gap.


class Encoder(nn.Module):
    """Behaviours (n, groups) to latents (n, latent_width)."""

    def __init__(self, stack: Stack, padding: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(stack.down)
        self.activation = stack.activation
        self.padding = padding

    def forward(self, behaviours: torch.Tensor) -> torch.Tensor:
        """Where the network concatenates distance and time, these are the latents for an average pair."""
        return self.levels(functional.pad(behaviours, (0, self.padding)) if self.padding else behaviours)[-1]

    def levels(self, values: torch.Tensor) -> list[torch.Tensor]:
        """Each layer's output. The last is the latent."""
        levels = []
        for layer in self.layers:
            values = layer(values) if layer is self.layers[-1] else self.activation(layer(values))
            levels.append(values)
        return levels


class SiameseAutoencoder(nn.Module):
    """One branch. Both reports of a pair go through it, which is what sharing weights means."""

    geo_time_mean: torch.Tensor

    def __init__(self, groups: int, options: AutoencoderOptions) -> None:
        super().__init__()
        self.groups = groups
        self.options = options
        inputs = groups + _GEO_TIME if options.latent_depends_on_pair else max(groups, 1)  # No layer may be empty.
        stack = build_stack(inputs, options)
        self.encoder = Encoder(stack, inputs - groups)
        self.decoder = nn.ModuleList(stack.up if options.decoder else [])
        self.fusion = nn.Linear(_GEO_TIME, stack.fusion_width) if options.fusion == "decoder" else None
        self.register_buffer("geo_time_mean", torch.zeros(_GEO_TIME))

    def levels(self, behaviours: torch.Tensor, geo_time: torch.Tensor) -> list[torch.Tensor]:
        """The encoder's levels, given each report's pair's `geo_time` (n, 2; NaN if unknown)."""
        if self.options.latent_depends_on_pair:
            return self.encoder.levels(torch.cat([behaviours, self._centred(geo_time)], dim=1))
        return self.encoder.levels(functional.pad(behaviours, (0, self.encoder.padding)))

    def forward(self, behaviours: torch.Tensor, geo_time: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor | None]:
        """Latents, and reconstructions (n, groups)."""
        *hidden, latent = self.levels(behaviours, geo_time)
        if not self.decoder:
            return latent, None
        values = latent
        for level, layer in enumerate(self.decoder):
            values = layer(values)
            if level == 0 and self.fusion is not None:
                values = values + self.fusion(self._centred(geo_time))
            if level < len(hidden):
                values = self.encoder.activation(values)
                if self.options.skip_connections:
                    values = values + hidden[-1 - level]
        return latent, values[:, : self.groups]

    def _centred(self, geo_time: torch.Tensor) -> torch.Tensor:
        return torch.nan_to_num(geo_time - self.geo_time_mean)


def contrastive_loss(first: torch.Tensor, second: torch.Tensor, linked: torch.Tensor, margin: float) -> torch.Tensor:
    """Pulls linked latents together, and pushes the others a margin apart."""
    distance = hybrid_distance(first, second)
    return torch.where(linked, distance, (margin - distance).clamp(min=0)).square().mean()


def reconstruction_loss(behaviours: torch.Tensor, reconstructions: torch.Tensor) -> torch.Tensor:
    """1 − cosine, summed over a pair's two reports. The paper prints the cosine, which rewards a bad reconstruction."""
    return 2 * (1 - functional.cosine_similarity(behaviours, reconstructions)).mean()


def dense_pairs(behaviours: sparse.csr_array, pairs: np.ndarray, geo_time: np.ndarray) -> tuple[torch.Tensor, ...]:
    """The network's inputs for some pairs: every first report, then every second."""
    rows = behaviours[pairs.T.ravel()].toarray()
    return torch.as_tensor(rows, dtype=torch.float32), torch.as_tensor(np.tile(geo_time, (2, 1)), dtype=torch.float32)


def fit_autoencoder(
    behaviours: sparse.csr_array,
    pairs: np.ndarray,
    linked: np.ndarray,
    geo_time: np.ndarray,
    options: AutoencoderOptions,
    progress: Progress = silent,
) -> SiameseAutoencoder:
    """Trains on `pairs` (p, 2) of rows of `behaviours` (n, groups). All randomness is torch's: call it under `seeded`.

    `geo_time` (p, 2) is log distance and log time gap, NaN where unknown. With no linked pair, the network learns to
    reconstruct every report, and `pairs` is ignored.
    """
    reports, groups = behaviours.shape
    network = SiameseAutoencoder(groups, options)
    contrast = bool(linked.any())
    if contrast:
        network.geo_time_mean = torch.as_tensor(geo_time, dtype=torch.float32).nanmean(0).nan_to_num()
    else:
        pairs = np.column_stack([np.arange(reports), torch.randperm(reports).numpy()])
        geo_time = np.full(pairs.shape, np.nan)
    steps = options.epochs * math.ceil(len(pairs) / options.batch_size)
    if not (steps and groups and (contrast or options.decoder)):
        return network.eval()

    optimiser = torch.optim.Adam(network.parameters(), lr=options.learning_rate, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, T_max=steps)
    for _ in range(options.epochs):
        for chosen in torch.randperm(len(pairs)).split(options.batch_size):
            batch = chosen.numpy()
            inputs = dense_pairs(behaviours, pairs[batch], geo_time[batch])
            latents, reconstructions = network(*inputs)
            loss = torch.zeros(())
            if contrast:
                first, second = latents.chunk(2)
                labels = torch.as_tensor(linked[batch])
                loss = loss + options.contrastive_weight * contrastive_loss(first, second, labels, options.margin)
            if reconstructions is not None:
                loss = loss + options.reconstruction_weight * reconstruction_loss(inputs[0], reconstructions)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
            progress("Training the autoencoder", schedule.last_epoch, steps)
    return network.eval()
