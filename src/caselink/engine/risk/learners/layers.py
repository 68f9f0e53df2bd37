"""What every network has before and after it: scaled inputs, and probabilities out."""

import numpy as np
import torch
from torch import Tensor, nn

from caselink.engine.risk.features import Inputs, is_booking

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
    """Scales each input, and names it for the networks."""

    def __init__(self, inputs: Inputs) -> None:
        super().__init__()
        rows = {name: values[is_booking(values)] if name == "sequence" else values for name, values in inputs.items()}
        self.scales = nn.ModuleDict({name: Scale(values) for name, values in rows.items()})

    def forward(self, *inputs: Tensor) -> dict[str, Tensor]:
        return {name: scale(values) for (name, scale), values in zip(self.scales.items(), inputs, strict=True)}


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
