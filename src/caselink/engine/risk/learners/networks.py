"""The one training loop of every network."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from caselink.engine.risk.examples import Examples
from caselink.engine.risk.features import Inputs, by_length
from caselink.engine.risk.learners.layers import Prepare, Served
from caselink.engine.risk.options import RiskOptions
from caselink.engine.torching import export, seeded

_FEWEST_BATCHES = 48
_TUNED_EXAMPLES = 100_000

_Part = tuple[dict[str, Tensor], Tensor, Tensor]
"""Scaled inputs, whether a charge came in each period, and whether the period counts."""


@dataclass(frozen=True)
class Recipe:
    """A network and how to train it."""

    make: Callable[[], nn.Module]
    learning_rate: float
    passes: int
    weight_decay: float = 0.0
    periods: tuple[float, ...] = (0, 1)
    copies: int = 1
    batch: int = 512
    fewest_steps: int = 0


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
    alike = by_length(examples.inputs) if "sequence" in examples.inputs else [(slice(None), examples.inputs)]
    parts = [(prepare(*map(torch.from_numpy, inputs.values())), charged[rows], counted[rows]) for rows, inputs in alike]
    size = min(recipe.batch, math.ceil(len(examples) / _FEWEST_BATCHES))
    batches = sum(math.ceil(len(answers) / size) for _, answers, _ in parts)
    copies, passes = (1, 2) if options.quick else (recipe.copies, max(recipe.passes, recipe.fewest_steps // batches))
    steps = passes * batches
    decay = recipe.weight_decay * max(_TUNED_EXAMPLES / len(examples), 1) ** 0.6  # Few examples need more restraint.

    with seeded(options.seed):
        networks = [recipe.make() for _ in range(copies)]
        for copy, network in enumerate(networks):
            optimiser = torch.optim.AdamW(network.parameters(), recipe.learning_rate, weight_decay=decay, fused=True)
            schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, recipe.learning_rate, steps, pct_start=0.1)
            for done in range(passes):
                for inputs, answers, weights in _batches(parts, size):
                    optimiser.zero_grad()
                    log_odds = network(**inputs)[0] + prior
                    loss = nn.functional.binary_cross_entropy_with_logits(log_odds, answers, weights, reduction="sum")
                    (loss / size).backward()
                    optimiser.step()
                    schedule.step()
                advance((copy * passes + done + 1) / (copies * passes))
        return _export(Served(prepare, networks, prior).eval(), examples.inputs)


def _batches(parts: list[_Part], size: int) -> Iterator[_Part]:
    """One pass in random order. A batch is of one part, so its sequences are of one length."""
    batches = [(part, rows) for part in parts for rows in torch.randperm(len(part[1])).split(size)]
    for place in torch.randperm(len(batches)).tolist():
        (inputs, answers, weights), rows = batches[place]
        yield {name: values[rows] for name, values in inputs.items()}, answers[rows], weights[rows]


def _export(served: Served, inputs: Inputs) -> bytes:
    sample = {name: torch.from_numpy(values[:2]) for name, values in inputs.items()}
    outputs = ["probabilities", "weights"][: len(served(*sample.values()))]
    model = onnx.load_from_string(export(served, sample, outputs))
    for node in model.graph.input:
        if node.name == "sequence":
            node.type.tensor_type.shape.dim[1].dim_param = "bookings"
    content: bytes = model.SerializeToString()
    return content
