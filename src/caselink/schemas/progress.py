"""How long work tells its caller how far it is."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with the stage's name, the units done and the units in all, or 0 while that isn't known."""


def silent(stage: str, done: int, total: int) -> None:
    """Shows nothing."""
