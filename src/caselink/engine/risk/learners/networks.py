"""The one training loop of every network."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from caselink.engine.risk.examples import Examples
from caselink.engine.risk.learners.layers import Prepare, Served
from caselink.engine.risk.options import RiskOptions
from caselink.engine.torching import export, seeded

_LARGEST_BATCH = 512
_FEWEST_BATCHES = 48
_TUNED_EXAMPLES = 100_000


@dataclass(frozen=True)
class Recipe:
    """A network and how to train it."""

    make: Callable[[], nn.Module]
    learning_rate: float
    passes: int
    weight_decay: float = 0.0
    periods: tuple[float, ...] = (0, 1)
    copies: int = 1


def fit_network(recipe: Recipe, examples: Examples, options: RiskOptions, advance: Callable[[float], None]) -> bytes:
    """An ONNX graph. `advance` is told the share of the work done."""
    examples = examples[examples.seen >= recipe.periods[1]]
    starts, ends = np.array(recipe.periods[:-1]), np.array(recipe.periods[1:])
    wait = examples.wait[:, :, None]
    # A period counts if the records cover all of it and no charge came before it.
    counted = torch.tensor((wait > starts) & (examples.seen[:, None, None] >= ends)).float()
    charged = torch.tensor(wait <= ends) * counted
    prior = torch.logit((charged.sum(dim=0) + 0.5) / (counted.sum(dim=0) + 1))

    prepare = Prepare(examples.inputs)
    raw = {name: torch.from_numpy(values) for name, values in examples.inputs.items()}
    prepared = prepare(*raw.values())
    copies, passes = (1, 2) if options.quick else (recipe.copies, recipe.passes)
    batch = min(_LARGEST_BATCH, math.ceil(len(examples) / _FEWEST_BATCHES))
    batches = math.ceil(len(examples) / batch)
    decay = recipe.weight_decay * min(max(_TUNED_EXAMPLES / len(examples), 1), 25)  # Few examples need more restraint.

    def loss(network: nn.Module, rows: Tensor) -> Tensor:
        log_odds = network(**{name: values[rows] for name, values in prepared.items()})[0] + prior
        return nn.functional.binary_cross_entropy_with_logits(log_odds, charged[rows], counted[rows])

    with seeded(options.seed):
        networks = [recipe.make() for _ in range(copies)]
        for copy, network in enumerate(networks):
            optimiser = torch.optim.AdamW(network.parameters(), recipe.learning_rate, weight_decay=decay, fused=True)
            schedule = torch.optim.lr_scheduler.OneCycleLR(
                optimiser, recipe.learning_rate, total_steps=passes * batches, pct_start=0.1
            )
            for done in range(passes):
                for rows in torch.randperm(len(examples)).split(batch):
                    optimiser.zero_grad()
                    loss(network, rows).backward()
                    optimiser.step()
                    schedule.step()
                advance((copy * passes + done + 1) / (copies * passes))

        served = Served(prepare, networks, prior).eval()
        sample = {name: values[:2] for name, values in raw.items()}
        return export(served, sample, ["probabilities", "weights"][: len(served(*sample.values()))])
