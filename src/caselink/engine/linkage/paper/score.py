"""The paper's score, which depends on the two latents alone."""

from typing import Any

import numpy as np


def hybrid_distance(first: Any, second: Any) -> Any:
    """Euclidean plus Manhattan distance along the last axis, for arrays and tensors alike."""
    difference = first - second
    # The square root has no gradient at zero, and identical reports are common.
    return ((difference * difference).sum(-1) + 1e-16) ** 0.5 + abs(difference).sum(-1)


def similarity(first: np.ndarray, second: np.ndarray, margin: float) -> np.ndarray:
    """exp(−distance / (margin / 1.5)), from 0 to 1. It is not a calibrated probability."""
    return np.exp(-hybrid_distance(first, second) / (margin / 1.5))
