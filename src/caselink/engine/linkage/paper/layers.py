"""The three kinds of layer that the paper compares. Each maps flat vectors to flat vectors."""

import math
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import nn

from caselink.engine.linkage.paper.options import AutoencoderOptions

_CHANNELS, _KERNEL, _STRIDE = 8, 7, 4
_FREQUENCY = 30.0  # SIREN's own default (Sitzmann et al., 2020).


class Stack(NamedTuple):
    """An encoder's layers and their mirror image."""

    down: list[nn.Module]
    up: list[nn.Module]
    activation: nn.Module
    fusion_width: int
    """The width of the first decoder layer's output."""


class Sine(nn.Module):
    """SIREN's activation."""

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        return torch.sin(_FREQUENCY * values)


def build_stack(inputs: int, options: AutoencoderOptions) -> Stack:
    """The layers from `inputs` values down to the latent, and back."""
    if options.layers == "cnn":
        return _convolutions(inputs, options)
    widths = [inputs, *(options.hidden_width >> level for level in range(options.depth - 1)), options.latent_width]
    down = [nn.Linear(wide, narrow) for wide, narrow in pairwise(widths)]
    up = [nn.Linear(narrow, wide) for narrow, wide in pairwise(reversed(widths))]
    if options.layers == "mlp":
        return Stack([*down], [*up], nn.ReLU(), widths[-2])
    for layer in [*down, *up]:
        bound = 1 / inputs if layer is down[0] else math.sqrt(6 / layer.in_features) / _FREQUENCY
        nn.init.uniform_(layer.weight, -bound, bound)
    return Stack([*down], [*up], Sine(), widths[-2])


def _convolutions(length: int, options: AutoencoderOptions) -> Stack:
    down: list[nn.Module] = []
    up: list[nn.Module] = []
    channels = 1
    for _ in range(options.depth - 1):
        steps, remainder = divmod(length - 1, _STRIDE)
        shrink = nn.Conv1d(channels, _CHANNELS, _KERNEL, _STRIDE, _KERNEL // 2)
        grow = nn.ConvTranspose1d(_CHANNELS, channels, _KERNEL, _STRIDE, _KERNEL // 2, output_padding=remainder)
        down.append(nn.Sequential(nn.Unflatten(1, (channels, length)), shrink, nn.Flatten()))
        up.append(nn.Sequential(nn.Unflatten(1, (_CHANNELS, steps + 1)), grow, nn.Flatten()))
        channels, length = _CHANNELS, steps + 1
    down.append(nn.Linear(channels * length, options.latent_width))
    up.append(nn.Linear(options.latent_width, channels * length))
    return Stack(down, up[::-1], nn.ReLU(), channels * length)
