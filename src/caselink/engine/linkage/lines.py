"""Findings as JSON, straight from arrays. A Python object for each candidate would cost more than finding it."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import orjson

from caselink.engine.linkage.rescore import DECIMALS
from caselink.index.ids import Spelled, span, spell
from caselink.index.machine import compiled, copy_bytes, inlined, prefetch

PROBABILITY_DECIMALS = 6

_OPEN = tuple(b'{"report_id":')
_SCORE = tuple(b',"score":')
_PROBABILITY = tuple(b',"probability":')
_NULL = tuple(b"null")
_CLOSE = tuple(b"]}\n")
_DIGITS = np.frombuffer(b"".join(b"%03d" % number for number in range(1000)), np.uint8)
_ROOM_BESIDES_ID = 96
_LOOKAHEAD = 64
_CANDIDATES_A_BLOCK = 4096  # Few enough that their text is still in the processor's cache when it is written out.


class Block(NamedTuple):
    """Some JSON Lines."""

    text: np.ndarray
    ends: np.ndarray

    def lines(self) -> list[bytes]:
        """Without their line ends."""
        view = self.text.data
        return [bytes(view[start : end - 1]) for start, end in pairwise([0, *self.ends.tolist()])]


def blocks(
    report_ids: list[str], version: str, held: Spelled, arrivals: np.ndarray, scores: np.ndarray, calibrated: bool
) -> Iterator[Block]:
    """One `Finding` a report, without explanations."""
    middle = np.frombuffer(b',"model_version":' + orjson.dumps(version) + b',"candidates":[', np.uint8)
    step = _CANDIDATES_A_BLOCK // arrivals.shape[1] + 1
    for start in range(0, len(report_ids), step):
        rows = slice(start, start + step)
        ids, chances = spell(report_ids[rows]), probability(scores[rows])
        yield Block(*_write(ids, middle, held, arrivals[rows], scores[rows], chances, calibrated))


def probability(scores: np.ndarray) -> np.ndarray:
    """Of a link, from calibrated log-odds."""
    return (1 / (1 + np.exp(-scores))).round(PROBABILITY_DECIMALS)


@inlined
def _put(text: np.ndarray, at: int, letters: tuple[int, ...]) -> int:
    for offset in range(len(letters)):
        text[np.uint64(at + offset)] = letters[offset]
    return at + len(letters)


@inlined
def _put_id(text: np.ndarray, at: int, ids: Spelled, start: int, length: int) -> int:
    copy_bytes(text, at, ids.text, start, length)
    return at + length


@inlined
def _put_digits(text: np.ndarray, at: int, number: np.uint32, count: int) -> int:
    """The last one to three digits of a number below 1,000."""
    copy_bytes(text, at, _DIGITS, 3 * np.int64(number) + 3 - count, count)
    return at + count


@inlined
def _put_number(text: np.ndarray, at: int, value: float, decimals: int, scale: int) -> int:
    """With four to six decimals."""
    text[np.uint64(at)] = ord("-")
    at += value < 0
    digits, ten, thousand = np.uint64(abs(value) * scale + 0.5), np.uint64(10), np.uint32(1000)
    whole, fraction = digits // np.uint64(scale), np.uint32(digits % np.uint64(scale))
    places, limit = 1, ten
    while whole >= limit:
        places, limit = places + 1, limit * ten
    for offset in range(places):
        _put_digits(text, at + places - 1 - offset, np.uint32(whole % ten), 1)
        whole //= ten
    at = _put_digits(text, _put(text, at + places, (ord("."),)), fraction // thousand, decimals - 3)
    return _put_digits(text, at, fraction % thousand, 3)


@compiled
def _write(
    ids: Spelled,
    middle: np.ndarray,
    held: Spelled,
    arrivals: np.ndarray,
    scores: np.ndarray,
    probabilities: np.ndarray,
    calibrated: bool,
) -> tuple[np.ndarray, np.ndarray]:
    room = len(ids.text) + len(arrivals) * (len(middle) + _ROOM_BESIDES_ID)
    listed = arrivals.ravel()
    for position, arrival in enumerate(listed):
        prefetch(held.spans, listed[min(position + _LOOKAHEAD, len(listed) - 1)])
        if arrival >= 0:
            room += span(held, arrival)[1] + _ROOM_BESIDES_ID
    text, ends, at = np.empty(room, np.uint8), np.empty(len(arrivals), np.int64), 0
    for index in range(len(arrivals)):
        at = _put_id(text, _put(text, at, _OPEN), ids, *span(ids, index))
        copy_bytes(text, at, middle, 0, len(middle))
        opened = at = at + len(middle)
        for place in range(arrivals.shape[1]):
            arrival, ahead = (
                arrivals[index, place],
                listed[min(index * arrivals.shape[1] + place + 32, len(listed) - 1)],
            )
            if ahead >= 0:
                prefetch(held.text, span(held, ahead)[0])
            if arrival < 0 or not held.spans[arrival]:  # A pad, or erased since it was matched.
                continue
            text[np.uint64(at)] = ord(",")
            at = _put_id(text, _put(text, at + (at > opened), _OPEN), held, *span(held, arrival))
            at = _put_number(text, _put(text, at, _SCORE), scores[index, place], DECIMALS, 10**DECIMALS)
            at = _put(text, at, _PROBABILITY)
            if calibrated:
                at = _put_number(text, at, probabilities[index, place], PROBABILITY_DECIMALS, 10**PROBABILITY_DECIMALS)
            else:
                at = _put(text, at, _NULL)
            at = _put(text, at, (ord("}"),))
        at = ends[index] = _put(text, at, _CLOSE)
    return text[:at], ends
