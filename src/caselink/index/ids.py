"""Report ids and their arrival numbers, in about 35 bytes a report where a dict would take 150."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import orjson

from caselink.index.machine import Whole, compiled, inlined, mix, with_room
from caselink.index.sorted_keys import SortedKeys, Tree, scan, seek_many
from caselink.schemas.errors import CaselinkError

_LENGTH_BITS = 16
_MOST_COLLISIONS = 8
_NULL = tuple(b"null")


class Spelled(NamedTuple):
    """Ids as JSON strings, end to end, so that results are written by copying bytes."""

    text: np.ndarray
    spans: np.ndarray
    """Each id's start and length, packed in an int64; 0 for no id."""


def spell(report_ids: Sequence[str]) -> Spelled:
    """The ids in the form that the table holds."""
    if isinstance(report_ids, str):
        raise CaselinkError("Give a list of report ids, even for one.")
    text = np.frombuffer(bytearray(orjson.dumps(list(report_ids))), np.uint8)
    return Spelled(text, _spans(text, len(report_ids)))


class ReportIds:
    """Both directions of the mapping."""

    def __init__(self, spelled: Spelled | None = None, by_hash: Tree | None = None) -> None:
        self.spelled = spelled or Spelled(np.zeros(0, np.uint8), np.zeros(0, np.int64))
        self.by_hash = SortedKeys(by_hash)
        self.text_used = len(self.spelled.text)
        self._text_held = _length(self.spelled.spans)

    def find(self, ids: Spelled) -> np.ndarray:
        """Each id's arrival number, or -1."""
        return _find(self.spelled, self.by_hash.tree, ids)

    def names(self, arrivals: Sequence[int] | np.ndarray) -> list[Any]:
        """The id that holds each arrival number; None where none does."""
        names: list[Any] = orjson.loads(_listed(self.spelled, np.asarray(arrivals, np.int64)).data)
        return names

    def add(self, ids: Spelled, arrivals: np.ndarray, stop: int) -> None:
        """Gives new ids their arrival numbers, all of which are below `stop`."""
        if self.text_used > 2 * self._text_held:  # Takes back the room of the ids that were removed.
            held = np.flatnonzero(self.spelled.spans)
            text = _listed(self.spelled, held)
            self.spelled.spans[held], self.text_used = _spans(text, len(held)), len(text)
            self.spelled = self.spelled._replace(text=text)
        self._text_held += _length(ids.spans)
        start, self.text_used = self.text_used, self.text_used + len(ids.text)
        self.spelled = Spelled(with_room(self.spelled.text, self.text_used), with_room(self.spelled.spans, stop))
        self.spelled.text[start : self.text_used] = ids.text
        self.spelled.spans[arrivals] = ids.spans + (start << _LENGTH_BITS)
        self.by_hash.insert(_hashes(self.spelled, arrivals), arrivals)

    def remove(self, arrivals: np.ndarray) -> None:
        """Forgets the ids that hold these arrival numbers."""
        self.by_hash.remove(_hashes(self.spelled, arrivals), arrivals)
        self._text_held -= _length(self.spelled.spans[arrivals])
        for arrival in arrivals:
            spelling(self.spelled, arrival)[:] = 0
        self.spelled.spans[arrivals] = 0


def _length(spans: np.ndarray) -> int:
    return int((spans & ((1 << _LENGTH_BITS) - 1)).sum())


@inlined
def span(ids: Spelled, position: Whole) -> tuple[int, int]:
    """Where one id starts in the text, and its length."""
    return ids.spans[position] >> _LENGTH_BITS, ids.spans[position] & ((1 << _LENGTH_BITS) - 1)


@compiled
def spelling(ids: Spelled, position: Whole) -> np.ndarray:
    """The bytes of one id."""
    start, length = span(ids, position)
    return ids.text[start : start + length]


@compiled
def _listed(ids: Spelled, positions: np.ndarray) -> np.ndarray:
    """Some of the ids as a JSON array."""
    room = 2
    for position in positions:
        room += len(_NULL) + 1 + (span(ids, position)[1] if 0 <= position < len(ids.spans) else 0)
    text, at = np.empty(room, np.uint8), 1
    for position in positions:
        start, length = span(ids, position) if 0 <= position < len(ids.spans) else (0, 0)
        for letter in range(length or len(_NULL)):
            text[at + letter] = ids.text[start + letter] if length else _NULL[letter]
        at += (length or len(_NULL)) + 1
        text[at - 1] = ord(",")
    end = max(at, 2)
    text[0], text[end - 1] = ord("["), ord("]")
    return text[:end]


@compiled
def _spans(text: np.ndarray, count: int) -> np.ndarray:
    """Where each string of a JSON array lies, quotes included."""
    spans, start = np.empty(count, np.int64), 1
    for index in range(count):
        end = start + 1
        while text[end] != ord('"'):
            end += 2 if text[end] == ord("\\") else 1
        spans[index] = start << _LENGTH_BITS | (end + 1 - start)
        start = end + 2
    return spans


@inlined
def _hash(text: np.ndarray) -> np.int64:
    word = np.uint64(0)
    for byte in text:
        word = mix(word + byte)
    return np.int64(word >> np.uint64(1))


@compiled
def _hashes(ids: Spelled, positions: np.ndarray) -> np.ndarray:
    hashes = np.empty(len(positions), np.int64)
    for index, position in enumerate(positions):
        hashes[index] = _hash(spelling(ids, position))
    return hashes


@compiled
def _find(held: Spelled, by_hash: Tree, ids: Spelled) -> np.ndarray:
    arrivals = np.empty(len(ids.spans), np.int64)
    alike = np.empty(_MOST_COLLISIONS, np.int32)
    zero, forwards = int(np.int64(0)), int(np.int64(1))  # numba would compile each callee again for a literal.
    keys, places = _hashes(ids, np.arange(len(arrivals))), np.empty((len(arrivals), 2), np.int64)
    seek_many(by_hash, keys, zero, places)
    for index, key in enumerate(keys):
        wanted = spelling(ids, index)
        count, _ = scan(by_hash, places[index, 0], places[index, 1], forwards, key, key, zero, len(held.spans), alike)
        arrivals[index] = -1
        for arrival in alike[:count]:
            text = spelling(held, np.int64(arrival))
            same = len(text) == len(wanted)
            for letter in range(len(text)):
                same = same and text[letter] == wanted[letter]
            if same:
                arrivals[index] = arrival
    return arrivals
