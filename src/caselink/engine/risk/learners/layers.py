"""What every network has before and after it: scaled inputs, and probabilities out."""

import numpy as np
import torch
from torch import Tensor, nn

from caselink.engine.risk.features import Inputs

_LEAST_SCALE = 0.5  # Scaling a rare count to unit variance would let its few examples weigh as much as age does.


class Scale(nn.Module):
    """Centres each column, and holds it to the range met in training: nothing is extrapolated."""

    low: Tensor
    high: Tensor
    centre: Tensor
    scale: Tensor

    def __init__(self, rows: np.ndarray) -> None:
        super().__init__()
        self.register_buffer("low", torch.tensor(rows.min(axis=0)))
        self.register_buffer("high", torch.tensor(rows.max(axis=0)))
        self.register_buffer("centre", torch.tensor(rows.mean(axis=0, dtype=np.float64)).float())
        self.register_buffer("scale", torch.tensor(rows.std(axis=0)).clamp(min=_LEAST_SCALE))

    def forward(self, values: Tensor) -> Tensor:
        return (torch.minimum(torch.maximum(values, self.low), self.high) - self.centre) / self.scale


class Prepare(nn.Module):
    """Inputs to what networks take: `summary`; `sequence`, and `present` (batch, steps, 1), which is 0 on padding."""

    def __init__(self, inputs: Inputs) -> None:
        super().__init__()
        self.names = list(inputs)
        if "summary" in inputs:
            self.summary = Scale(inputs["summary"])
        if "sequence" in inputs:
            self.sequence = Scale(inputs["sequence"][inputs["sequence"][:, :, 0] > 0])

    def forward(self, *values: Tensor) -> dict[str, Tensor]:
        given = dict(zip(self.names, values, strict=True))
        prepared = {}
        if "summary" in given:
            prepared["summary"] = self.summary(given["summary"])
        if "sequence" in given:
            prepared["present"] = (given["sequence"][:, :, :1] > 0).float()
            prepared["sequence"] = self.sequence(given["sequence"]) * prepared["present"]
        return prepared


class Served(nn.Module):
    """The graph that is exported: the mean of its networks' probabilities, then any feature weights.

    A network returns a list. First come (batch, 4, periods) log-odds of a first charge in each period of the horizon,
    as departures from `prior`. If it weighs its features, (batch, 4, features) weights follow.
    """

    prior: Tensor

    def __init__(self, prepare: Prepare, networks: list[nn.Module], prior: Tensor) -> None:
        super().__init__()
        self.prepare = prepare
        self.networks = nn.ModuleList(networks)
        self.register_buffer("prior", prior)

    def forward(self, *values: Tensor) -> tuple[Tensor, ...]:
        prepared = self.prepare(*values)
        outputs = [network(**prepared) for network in self.networks]
        uncharged = [torch.sigmoid(-(output[0] + self.prior)).prod(dim=2) for output in outputs]
        return 1 - sum(uncharged[1:], uncharged[0]) / len(outputs), *outputs[0][1:]
