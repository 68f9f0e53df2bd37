"""How a figure is spelt in a table."""

import math
from numbers import Integral, Real


def spell(cell: object) -> str:
    """Counts with separators, other numbers to three places, and a dash for nothing."""
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if isinstance(cell, Integral):
        return f"{cell:,}"
    if isinstance(cell, Real):
        return f"{cell:,.3f}" if math.isfinite(cell) else "–"
    return "–" if cell is None else str(cell)
