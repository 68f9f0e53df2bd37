"""The paper's quantum-inspired complex-valued network. ONNX has no complex numbers, so they are pairs of reals."""

import math

import torch
from torch import Tensor, nn

DIMENSIONS = 8
GRAM = 3
MEASUREMENTS = 16


class Quantum(nn.Module):
    """Reads the features at the latest booking, which include the running totals, as a sentence of complex words."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.grams = features - GRAM + 1
        # For each feature, a slope and an intercept of the amplitude, and the same of the phase.
        self.slope = nn.Parameter(0.3 * torch.randn(2, features, DIMENSIONS))
        self.intercept = nn.Parameter(0.5 * torch.rand(2, features, DIMENSIONS) + 0.1)
        self.measurement = nn.Parameter(torch.randn(2, DIMENSIONS, MEASUREMENTS))
        self.head = nn.Linear(MEASUREMENTS, 1)

    def embed(self, values: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each feature's unit state, real and imaginary (batch, features, DIMENSIONS), and its relative weight."""
        amplitude, phase = (torch.relu(values.unsqueeze(2) * self.slope[i] + self.intercept[i]) for i in range(2))
        amplitude = amplitude + 1e-4  # An amplitude of all zeros could not be normalised.
        weight = (amplitude * amplitude).sum(dim=2, keepdim=True).sqrt()
        amplitude, phase = amplitude / weight, math.pi * (2 * torch.tanh(phase) - 1)
        return amplitude * torch.cos(phase), amplitude * torch.sin(phase), weight.squeeze(2)

    def mix(self, of_features: Tensor, weight: Tensor) -> Tensor:
        """(batch, features, n) to (batch, grams, n): each n-gram's sum, by the softmax of its features' weights."""
        places = [slice(start, start + self.grams) for start in range(GRAM)]
        shares = torch.stack([weight[:, place] for place in places], dim=2).softmax(dim=2)
        terms = [of_features[:, place] * shares[:, :, i : i + 1] for i, place in enumerate(places)]
        return sum(terms[1:], terms[0])

    def measurement_states(self) -> tuple[Tensor, Tensor]:
        """The unit vectors v whose projectors |v⟩⟨v| are the measurements: real and imaginary (DIMENSIONS, K)."""
        unit = self.measurement / (self.measurement * self.measurement).sum(dim=(0, 1), keepdim=True).sqrt()
        return unit[0], unit[1]

    def density_matrices(self, values: Tensor) -> Tensor:
        """(batch, grams, DIMENSIONS, DIMENSIONS), complex: each n-gram's mixture ρ = Σ p |w⟩⟨w|, for inspection."""
        real, imaginary, weight = self.embed(values)
        state = torch.complex(real, imaginary)
        pure = state.unsqueeze(3) * state.conj().unsqueeze(2)
        return self.mix(pure.flatten(2), weight).unflatten(2, (DIMENSIONS, DIMENSIONS))

    def measure(self, real: Tensor, imaginary: Tensor, weight: Tensor) -> Tensor:
        """(batch, grams, K) tr(ρ |v⟩⟨v|), as Σ p |⟨v|w⟩|², which is the same and never builds the matrices."""
        v_real, v_imaginary = self.measurement_states()
        along = real @ v_real + imaginary @ v_imaginary
        across = imaginary @ v_real - real @ v_imaginary
        return self.mix(along * along + across * across, weight)

    def forward(self, sequence: Tensor) -> list[Tensor]:
        real, imaginary, weight = self.embed(sequence[:, -1])
        pooled = self.measure(real, imaginary, weight).amax(dim=1)
        # A measurement averages 1 / DIMENSIONS: unscaled, the paper's learning rate would barely move the output.
        return [self.head(DIMENSIONS * pooled - 2), weight.softmax(dim=1)]
