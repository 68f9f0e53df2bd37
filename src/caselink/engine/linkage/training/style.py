"""Style and quirks: a logistic factor model of behaviours, and how steady each factor is within a series.

The factors need no labels. They hold the broad tendencies, and what they fail to predict is a report's quirks.
Linked pairs then show which directions an offender keeps from crime to crime.
"""

import numpy as np
import torch
from scipy import sparse
from torch import nn
from torch.nn import functional

from caselink.index.records import STYLE_WIDTH

_MOST_FACTORS = 24
_MOST_REPORTS = 20_000
_ROUNDS, _STEPS_A_ROUND, _BATCH = 3, 100, 512
_INFERENCE_STEPS, _DAMPING = 4, 0.7
# With few linked pairs, every factor is taken to be about this steady, on the strength of this many pairs.
_USUAL_CORRELATION, _PRIOR_PAIRS = 0.4, 100
_HIGHEST_CORRELATION = 0.85


class Style(nn.Module):
    """Behaviours (n, width) to a style (n, STYLE_WIDTH), its bias (n, 1) and each behaviour's expected log-odds.

    For two reports, the product of their styles plus both biases is the log-likelihood ratio of one offender to two.
    """

    def __init__(self, shares: torch.Tensor, factors: int) -> None:
        super().__init__()
        self.usual = torch.logit(shares)
        self.loadings = torch.zeros(factors, len(shares))
        self.uncertainty = torch.eye(factors)
        self.centre = torch.zeros(factors)
        self.axes = torch.zeros(factors, STYLE_WIDTH)
        self.correlations = torch.zeros(STYLE_WIDTH)

    def factors(self, behaviours: torch.Tensor) -> torch.Tensor:
        """The most probable factors, by a few damped Newton steps with the average curvature."""
        step = _DAMPING * self.uncertainty
        pull = (self.loadings.T @ step).contiguous()
        target, keep = behaviours @ pull, torch.eye(len(step)) - step
        factors = target - torch.sigmoid(self.usual) @ pull
        for _ in range(_INFERENCE_STEPS - 1):
            factors = factors @ keep + target - torch.sigmoid(self._expected(factors)) @ pull
        return factors

    def forward(self, behaviours: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        factors = self.factors(behaviours)
        along, rho = (factors - self.centre) @ self.axes, self.correlations
        loose = 1 - rho * rho
        bias = (along * along) @ (-rho * rho / (2 * loose))[:, None] - loose.log().sum() / 4
        return along * (rho / loose).sqrt(), bias, self._expected(factors)

    def _expected(self, factors: torch.Tensor) -> torch.Tensor:
        return torch.addmm(self.usual, factors, self.loadings)


def fit_style(behaviours: sparse.csr_array, links: np.ndarray) -> Style:
    """From reports' behaviours (n, width) and linked rows (pairs, 2). Call it under `seeded`."""
    described = np.diff(behaviours.indptr) > 0

    def dense(rows: np.ndarray) -> torch.Tensor:
        return torch.as_tensor(behaviours[rows[-_MOST_REPORTS:]].toarray(), dtype=torch.float32)

    shown = dense(np.flatnonzero(described))
    shares = (shown.sum(0) + 0.5) / (len(shown) + 1)
    factors = _principal_factors(shown, shares)
    style = Style(shares, max(factors.shape[1], 1))
    if factors.shape[1]:
        _fit_loadings(style, shown, factors)
        links = links[described[links].all(axis=1)]
        _fit_steadiness(style, style.factors(shown), *(style.factors(dense(rows)) for rows in links.T))
    return style


def _principal_factors(shown: torch.Tensor, shares: torch.Tensor) -> torch.Tensor:
    """The principal components that stand above what independent behaviours would give by chance."""
    reports, width = shown.shape
    if not reports:
        return torch.zeros(0, 0)
    standard = (shown - shares) / (shares * (1 - shares)).sqrt()
    variances, directions = torch.linalg.eigh(standard.T @ standard / reports)
    chance = 1.05 * (1 + (width / reports) ** 0.5) ** 2  # The Marchenko-Pastur edge, with a margin.
    kept = torch.nonzero(variances > chance)[-_MOST_FACTORS:, 0]
    factors: torch.Tensor = standard @ directions[:, kept] / variances[kept].sqrt()
    return factors


def _fit_loadings(style: Style, shown: torch.Tensor, factors: torch.Tensor) -> None:
    """Expectation-maximisation, drawing each report's factors from around their most probable values."""
    blur = torch.zeros_like(style.uncertainty)
    for _ in range(_ROUNDS):
        loadings, usual = style.loadings.clone().requires_grad_(), style.usual.clone().requires_grad_()
        optimiser = torch.optim.Adam([loadings, usual], lr=0.05)
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, _STEPS_A_ROUND)
        for _ in range(_STEPS_A_ROUND):
            rows = torch.randint(len(shown), (min(_BATCH, len(shown)),))
            drawn = factors[rows] + torch.randn(len(rows), len(blur)) @ blur.T
            misfit = functional.binary_cross_entropy_with_logits(drawn @ loadings + usual, shown[rows], reduction="sum")
            optimiser.zero_grad()
            (misfit / len(rows) + 2 * loadings.square().sum() / len(shown)).backward()
            optimiser.step()
            schedule.step()
        style.loadings, style.usual = loadings.detach(), usual.detach()
        shares = shown.mean(0)
        curvature = (style.loadings * shares * (1 - shares)) @ style.loadings.T + torch.eye(len(blur))
        style.uncertainty = torch.linalg.inv(curvature)
        blur, factors = torch.linalg.cholesky(style.uncertainty), style.factors(shown)


def _fit_steadiness(style: Style, factors: torch.Tensor, later: torch.Tensor, earlier: torch.Tensor) -> None:
    """Finds the directions that linked reports agree on most, and how much."""
    style.centre = factors.mean(0)
    centred = factors - style.centre
    variances, directions = torch.linalg.eigh(centred.T @ centred / len(factors))
    whiten = directions / (variances + 1e-3).sqrt()
    agreement = ((later - style.centre) @ whiten).T @ ((earlier - style.centre) @ whiten)
    usual = torch.diag(_USUAL_CORRELATION * (variances / variances.max()).clamp(min=0) ** 0.1)  # Ties go to the larger.
    correlations, axes = torch.linalg.eigh(
        ((agreement + agreement.T) / 2 + _PRIOR_PAIRS * usual) / (len(later) + _PRIOR_PAIRS)
    )
    kept = min(len(correlations), STYLE_WIDTH)
    style.axes[:, :kept] = whiten @ axes[:, -kept:]
    style.correlations[:kept] = correlations[-kept:].clamp(0, _HIGHEST_CORRELATION)
