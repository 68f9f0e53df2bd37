"""The geo-temporal fusion head, trained as a softmax over each report's shortlist and "no earlier link".

It starts as a fixed rule that needs no labels, and is pulled back to that rule the more, the fewer links there are.
Several small heads each leave out one stretch of time: that gives honest scores to calibrate on, and their mean serves.
"""

import numpy as np
import torch
from torch import nn

from caselink.engine.linkage.evidence import COLUMN, FEATURES, WIDTH
from caselink.schemas.progress import Progress

FOLDS = 4
_HIDDEN = 7
_STEPS, _BATCH = 1500, 128
_STRONGEST, _SAMPLED = 24, 24
_LINEAR_PULL, _HIDDEN_PULL = 6.0, 2.0

# Nearer, sooner and more alike is likelier, and nearness counts for less where there is much crime, as at a station.
_RULE = {
    "log_distance": -0.9,
    "log_crimes_as_near": -0.4,
    "log_crimes_at_address": -1.0,
    "log_gap": -0.7,
    "shared_quirks": 0.7,
    "style_log_ratio": 0.65,
}
_RULE_INTERCEPT = -3.0
RULE = np.array([_RULE.get(name, 0.0) for name in FEATURES], np.float32)


class Rule(nn.Module):
    """The score of a model that had no labels."""

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return features @ torch.from_numpy(RULE[:, None]) + _RULE_INTERCEPT


class PaperScore(nn.Module):
    """The paper's score: exp(−latent distance / (margin / 1.5))."""

    def __init__(self, latent_step: float, margin: float) -> None:
        super().__init__()
        self.rate = latent_step / (margin / 1.5)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        column = COLUMN["latent_distance"]
        return torch.exp(-self.rate * features[:, column : column + 1])


class Fusion(nn.Module):
    """Features (pairs, WIDTH) to one raw score for each fold's head (pairs, FOLDS)."""

    def __init__(self, sample: torch.Tensor) -> None:
        super().__init__()
        spread = sample.std(0, correction=0)
        self.centre, self.scale = sample.mean(0), torch.where(spread > 1e-4, 1 / spread.clamp(min=0.5), 0)
        # Distance and time are added to the behavioural evidence in the first layer, as in the paper's decoder.
        self.first = nn.Linear(WIDTH, FOLDS * _HIDDEN)
        self.second = nn.Parameter(torch.randn(FOLDS * _HIDDEN, 1) * 0.05)
        self.linear = nn.Linear(WIDTH, FOLDS)
        nn.init.zeros_(self.linear.weight)
        self.rule = Rule()
        self.own_units = torch.eye(FOLDS).repeat_interleave(_HIDDEN, 0)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        standard = (features - self.centre) * self.scale
        learned = self.first(standard).relu() @ (self.second * self.own_units) + self.linear(standard)
        scores: torch.Tensor = self.rule(features) + learned
        return scores

    def penalty(self) -> torch.Tensor:
        hidden = self.first.weight.square().sum() + self.second.square().sum()
        return _LINEAR_PULL * self.linear.weight.square().sum() + _HIDDEN_PULL * hidden


class Mean(nn.Module):
    """The folds' mean, with the standardising and the rule folded into the weights, which serves twice as fast."""

    def __init__(self, fusion: Fusion) -> None:
        super().__init__()
        with torch.no_grad():
            zero = torch.zeros(1, WIDTH)
            shift = -fusion.centre * fusion.scale
            # The linear part rides along as two more units, since x = relu(x) − relu(−x).
            linear = fusion.linear.weight.mean(0) * fusion.scale + torch.from_numpy(RULE)
            offset = fusion.linear(shift).mean() + fusion.rule(zero)[0]
            self.first = torch.cat([fusion.first.weight * fusion.scale, linear[None], -linear[None]]).T.contiguous()
            self.bias = torch.cat([fusion.first(shift), offset, -offset])
            self.second = torch.cat([fusion.second / FOLDS, torch.tensor([[1.0], [-1.0]])])

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return torch.addmm(self.bias, features, self.first).relu() @ self.second


def fit_fusion(
    features: np.ndarray, known: np.ndarray, linked: np.ndarray, folds: np.ndarray, progress: Progress
) -> Fusion:
    """From shortlists (reports, shortlist, WIDTH), which pairs' outcomes are known, which are linked, and the folds."""
    pairs, weights, linked_pairs = _thin(features, known, linked)
    fusion = Fusion(pairs[weights > 0])
    log_weights = weights.log().clamp(min=-1e4)[..., None]
    log_linked = torch.where(linked_pairs, 0.0, -1e4)[..., None]
    log_unlinked = torch.where(linked_pairs.any(1), -1e4, 0.0)[:, None]
    trains = torch.from_numpy(folds[:, None] != np.arange(FOLDS))
    steps = min(_STEPS, 200 + len(pairs) // 4)
    optimiser = torch.optim.Adam(fusion.parameters(), lr=0.02)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    for step in range(steps):
        rows = torch.randint(len(pairs), (_BATCH,))
        scores = fusion(pairs[rows])
        everything = nn.functional.softplus((scores + log_weights[rows]).logsumexp(1))
        right = torch.logaddexp((scores + log_linked[rows]).logsumexp(1), log_unlinked[rows])
        optimiser.zero_grad()
        (((everything - right) * trains[rows]).sum() / _BATCH + fusion.penalty() / len(pairs)).backward()
        optimiser.step()
        schedule.step()
        progress("Training the fusion head", step + 1, steps)
    return fusion


def _thin(features: np.ndarray, known: np.ndarray, linked: np.ndarray) -> tuple[torch.Tensor, ...]:
    """Each shortlist's links and strongest pairs, and a sample of the rest that is weighted to stand for them all."""
    rule = np.where(known, features @ RULE, -np.inf)
    certain = known & (linked | (rule >= np.sort(rule, axis=1)[:, [-_STRONGEST]]))
    order = np.where(known, torch.rand(known.shape).numpy() - certain - linked, 2.0).argsort(axis=1)
    chosen = np.arange(len(order))[:, None], order[:, : _STRONGEST + _SAMPLED]
    rest = known & ~certain
    stands_for = rest.sum(axis=1, keepdims=True) / np.maximum(rest[chosen].sum(axis=1, keepdims=True), 1)
    weights = (certain[chosen] + rest[chosen] * stands_for).astype(np.float32)
    return tuple(map(torch.from_numpy, (features[chosen], weights, linked[chosen])))
