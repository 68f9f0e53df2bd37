"""The paper's feed-forward and recurrent networks: two hidden layers of ten, and one network for each question."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from caselink.engine.risk.features import STEPS
from caselink.schemas.predictions import QUESTIONS

WIDTH = 10
DROPOUT = 0.1


class OneEach(nn.Module):
    """Four separate networks. Each returns (batch, 1) log-odds, then (batch, features) weights if it has them."""

    def __init__(self, make: Callable[[], nn.Module]) -> None:
        super().__init__()
        self.networks = nn.ModuleList(make() for _ in QUESTIONS)

    def forward(self, sequence: Tensor) -> list[Tensor]:
        outputs = [network(sequence) for network in self.networks]
        return [torch.stack(parts, dim=1) for parts in zip(*outputs, strict=True)]


class FeedForward(nn.Module):
    """Reads the twelve bookings side by side."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Flatten(),
            nn.Linear(STEPS * features, WIDTH),
            nn.ReLU(),
            nn.Dropout(DROPOUT),
            nn.Linear(WIDTH, WIDTH),
            nn.ReLU(),
            nn.Linear(WIDTH, 1),
        )

    def forward(self, sequence: Tensor) -> list[Tensor]:
        padding = torch.zeros_like(sequence[:, :1]).repeat(1, STEPS, 1)
        return [self.layers(torch.cat([padding, sequence], dim=1)[:, -STEPS:])]


class Recurrent(nn.Module):
    """An LSTM or a Bi-LSTM. With attention, a softmax weighs each booking's features, and another the bookings."""

    def __init__(self, features: int, *, both_ways: bool, attention: bool, outputs: int = 1) -> None:
        super().__init__()
        self.lstm = nn.LSTM(features, WIDTH, num_layers=2, dropout=DROPOUT, bidirectional=both_ways, batch_first=True)
        width = 2 * WIDTH if both_ways else WIDTH
        self.features = features
        self.attention = attention
        if attention:
            self.feature_score = nn.Linear(features, features)
            self.booking_score = nn.Linear(width, 1)
        self.head = nn.Linear(width, outputs)

    def forward(self, sequence: Tensor) -> list[Tensor]:
        if not self.attention:
            states, _ = self.lstm(sequence)
            # Each direction is read where it has seen every booking: at the latest one, or at the earliest.
            return [self.head(torch.cat([states[:, -1, :WIDTH], states[:, 0, WIDTH:]], dim=1))]
        by_feature = self.feature_score(sequence).softmax(dim=2)
        states, _ = self.lstm(sequence * by_feature * self.features)
        by_booking = self.booking_score(states).squeeze(2).softmax(dim=1).unsqueeze(2)
        return [self.head((states * by_booking).sum(dim=1)), (by_feature * by_booking).sum(dim=1)]
