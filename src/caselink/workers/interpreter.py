"""Keeping Python's garbage collector, thread switching and allocator out of the way."""

import ctypes
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_TRIM = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


def tune_interpreter() -> None:
    """For a long-running process of our own, once it has loaded. A library must not call it."""
    # A batch makes thousands of objects, so by default the collector would run all the time, and stall alerts.
    gc.freeze()
    gc.set_threshold(20_000, 2, 20)
    # Kafka's network threads need the interpreter for a moment at each step of a transaction.
    sys.setswitchinterval(0.001)


def release_free_memory() -> None:
    """glibc would keep, for each thread, all that its largest batch ever needed."""
    if _TRIM:
        _TRIM(0)


@contextmanager
def without_collection() -> Iterator[None]:
    """For making millions of objects, which the collector would search again and again, and find no garbage."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
