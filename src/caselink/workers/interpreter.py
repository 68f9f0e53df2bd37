"""Keeping Python's garbage collector, thread switching and allocator out of the way."""

import ctypes
import gc
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_ARENA_MAX = -8


def tune_interpreter() -> None:
    """For a long-running process of our own, once it has loaded. A library must not call it."""
    # A batch makes thousands of objects, so by default the collector would run all the time, and stall alerts.
    gc.freeze()
    gc.set_threshold(20_000, 2, 20)
    # Kafka's network threads need the interpreter for a moment at each step of a transaction.
    sys.setswitchinterval(0.001)
    if _GLIBC:  # With a heap for each thread, the free end of each could never be given back.
        _GLIBC.mallopt(_M_ARENA_MAX, 1)


def release_free_memory() -> None:
    """glibc would keep all that the largest batch ever needed."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)


@contextmanager
def without_collection() -> Iterator[None]:
    """For making many objects, which the collector would search again and again, and find no garbage."""
    if not gc.isenabled():  # Whoever turned it off, perhaps on another thread, will turn it on.
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
