"""Networks on the summary of a history. The four questions share one network, and so learn from each other."""

import torch
from torch import Tensor, nn

from caselink.engine.risk.features import AGE_AND_PRIORS
from caselink.engine.risk.learners.paper import DROPOUT, Recurrent

PERIODS = (0, 1 / 8, 1 / 3, 2 / 3, 1)
"""The horizon in parts. Asking about each in turn lets recent bookings teach, although their horizon hasn't passed."""

_WIDTH = 64
_SEQUENCE_WIDTH = 16


class Logistic(nn.Module):
    """Logistic regression on age and the number of bookings."""

    def __init__(self) -> None:
        super().__init__()
        self.linear = nn.Linear(AGE_AND_PRIORS, 4)

    def forward(self, summary: Tensor) -> list[Tensor]:
        return [self.linear(summary[:, :AGE_AND_PRIORS]).unsqueeze(2)]


class Hazards(nn.Module):
    """One hidden layer, to the chance of a first charge of each kind in each period."""

    def __init__(self, columns: int) -> None:
        super().__init__()
        periods = len(PERIODS) - 1
        self.layers = nn.Sequential(
            nn.Linear(columns, _WIDTH), nn.SiLU(), nn.Dropout(DROPOUT), nn.Linear(_WIDTH, 4 * periods)
        )
        self.shape = (-1, 4, periods)

    def forward(self, summary: Tensor) -> list[Tensor]:
        return [self.layers(summary).reshape(self.shape)]


class Combined(nn.Module):
    """`Hazards` on the summary together with what a Bi-LSTM with attention makes of the sequence."""

    def __init__(self, columns: int, features: int) -> None:
        super().__init__()
        self.recurrent = Recurrent(features, both_ways=True, attention=True, outputs=_SEQUENCE_WIDTH)
        self.hazards = Hazards(columns + _SEQUENCE_WIDTH)

    def forward(self, summary: Tensor, sequence: Tensor) -> list[Tensor]:
        outputs: list[Tensor] = self.hazards(torch.cat([summary, self.recurrent(sequence)[0]], dim=1))
        return outputs
