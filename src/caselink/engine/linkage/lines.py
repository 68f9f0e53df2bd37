"""Findings as JSON, straight from arrays. A Python object for each candidate would cost more than finding it."""

from itertools import pairwise

import numpy as np
import orjson

from caselink.engine.linkage.rescore import DECIMALS
from caselink.index.ids import Spelled, span, spell
from caselink.index.machine import compiled, inlined, one_at_a_time, prefetch

PROBABILITY_DECIMALS = 6

_OPEN = tuple(b'{"report_id":')
_SCORE = tuple(b',"score":')
_PROBABILITY = tuple(b',"probability":')
_NULL = tuple(b"null")
_ZERO = np.uint64(ord("0"))  # numba adds a signed and an unsigned integer as floats.
_ROOM_BESIDES_ID = 96
_LOOKAHEAD = 64


def write_lines(
    report_ids: list[str], version: str, held: Spelled, arrivals: np.ndarray, scores: np.ndarray, calibrated: bool
) -> list[bytes]:
    """One `Finding` a report, without explanations."""
    middle = np.frombuffer(b',"model_version":' + orjson.dumps(version) + b',"candidates":[', np.uint8)
    text, ends = _write(spell(report_ids), middle, held, arrivals, scores, probability(scores), calibrated)
    view, edges = text.data, [0, *ends.tolist()]
    return [bytes(view[start:end]) for start, end in pairwise(edges)]


def probability(scores: np.ndarray) -> np.ndarray:
    """Of a link, from calibrated log-odds."""
    return (1 / (1 + np.exp(-scores))).round(PROBABILITY_DECIMALS)


@inlined
def _put(text: np.ndarray, at: int, letters: tuple[int, ...]) -> int:
    for offset in range(len(letters)):
        text[np.uint64(at + offset)] = letters[offset]
    return at + len(letters)


@inlined
def _put_id(text: np.ndarray, at: int, ids: Spelled, position: int) -> int:
    start, length = span(ids, position)
    for offset in range(length):
        one_at_a_time()  # Ids are short, and setting up vector instructions would take longer.
        text[np.uint64(at + offset)] = ids.text[np.uint64(start + offset)]
    return at + length


@inlined
def _put_number(text: np.ndarray, at: int, value: float, decimals: int, scale: int) -> int:
    text[np.uint64(at)] = ord("-")
    at += value < 0
    digits, ten = np.uint64(abs(value) * scale + 0.5), np.uint64(10)
    whole, limit = 1, np.uint64(scale * 10)
    while digits >= limit:
        whole, limit = whole + 1, limit * ten
    for offset in range(decimals):
        text[np.uint64(at + whole + decimals - offset)] = _ZERO + digits % ten
        digits //= ten
    text[np.uint64(at + whole)] = ord(".")
    for offset in range(whole):
        text[np.uint64(at + whole - 1 - offset)] = _ZERO + digits % ten
        digits //= ten
    return at + whole + 1 + decimals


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
        at = _put_id(text, _put(text, at, _OPEN), ids, index)
        for letter in middle:
            text[at] = letter
            at += 1
        opened = at
        for place in range(arrivals.shape[1]):
            arrival, next_row = arrivals[index, place], arrivals[min(index + 1, len(arrivals) - 1), place]
            if next_row >= 0:
                prefetch(held.text, span(held, next_row)[0])
            if arrival < 0 or not held.spans[arrival]:  # A pad, or erased since it was matched.
                continue
            text[np.uint64(at)] = ord(",")
            at = _put_id(text, _put(text, at + (at > opened), _OPEN), held, arrival)
            at = _put_number(text, _put(text, at, _SCORE), scores[index, place], DECIMALS, 10**DECIMALS)
            at = _put(text, at, _PROBABILITY)
            if calibrated:
                at = _put_number(text, at, probabilities[index, place], PROBABILITY_DECIMALS, 10**PROBABILITY_DECIMALS)
            else:
                at = _put(text, at, _NULL)
            at = _put(text, at, (ord("}"),))
        at = ends[index] = _put(text, at, (ord("]"), ord("}")))
    return text, ends
