"""Step 1: reports to the arrays that the index holds."""

import hashlib
from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np

from caselink.engine.graph import Graph
from caselink.engine.linkage.places import Frame, locate
from caselink.engine.linkage.vocabulary import UNSEEN, Vocabulary
from caselink.index.machine import compiled, in_place, inlined
from caselink.index.records import LATENT_WIDTH, RARE_KEYS, STYLE_STEP, STYLE_WIDTH, Encoded
from caselink.schemas import limits
from caselink.schemas.events import Report

NETWORK_BEHAVIOURS = 1024
"""The networks read this many of the commonest behaviours. Rarer ones say little of style, and count when shared."""

LATENT_STEPS = 20
"""Latents are counted in whole steps, this many to a standard deviation."""

# A surprise level stands for the log-odds that a report of its style has the behaviour.
LEVELS = 32
_LEVEL_LOG_ODDS = 0.375
_LIKELIEST_LOG_ODDS = 2.5
# Rare codes that go together, such as a bank and a demand note, form a style of their own. They are still rare.
_MOST_EXPLAINED_LOG_ODDS = np.float32(2.5)
# A report's quirks are its most surprising few behaviours, of those less likely than about one in six.
_QUIRKS, _QUIRK_LEVEL = 6, 11

_FIRST_SECOND = datetime(limits.FIRST_YEAR - 1, 12, 1, tzinfo=UTC).timestamp()


def level_chances() -> np.ndarray:
    """The probability that each surprise level stands for, (LEVELS,)."""
    return 1 / (1 + np.exp(_LEVEL_LOG_ODDS * np.arange(LEVELS) - _LIKELIEST_LOG_ODDS))


def network_width(vocabulary: Vocabulary) -> int:
    """The width of the networks' input. No layer may be empty, so an empty vocabulary has one column of zeros."""
    return min(max(len(vocabulary), 1), NETWORK_BEHAVIOURS)


class Encoder:
    """The same report always gets the same arrays, in any batch."""

    def __init__(self, vocabulary: Vocabulary, frame: Frame, graph: bytes) -> None:
        self.vocabulary = vocabulary
        self.frame = frame
        self._graph = Graph(graph)
        shares = np.clip(vocabulary.terms.shares, 1e-9, 1 - 1e-9)
        self._usual_log_odds = np.log(shares / (1 - shares)).astype(np.float32)

    def __call__(self, reports: Sequence[Report]) -> Encoded:
        positions, counts = self.vocabulary.look_up(reports)
        encoded = place_and_time(reports, self.frame, len(positions))
        dense = np.zeros((len(reports), network_width(self.vocabulary)), np.float32)
        _list_behaviours(positions, counts, encoded, dense, np.zeros(len(self.vocabulary), np.int64))
        latents, styles, biases, expected = self._graph(behaviours=dense)
        _note_behaviours(encoded, latents, styles, biases, expected, self._usual_log_odds)
        return encoded


def place_and_time(reports: Sequence[Report], frame: Frame, room: int = 0) -> Encoded:
    """All of an encoding but the behaviours, with `room` for that many."""
    encoded = Encoded.blank(len(reports), room)
    _note_facts(encoded, np.array([_facts(report) for report in reports], np.float64).reshape(-1, 8), frame.centre)
    return encoded


def _facts(report: Report) -> tuple[float | None, ...]:
    start = report.occurred_from.timestamp()
    return (
        report.lat,
        report.lon,
        report.x,
        report.y,
        start,
        report.occurred_to.timestamp() if report.occurred_to else start,
        _hash(report.incident_id, 6) if report.incident_id else 0,
        _hash(min(report.offenders), 4) if report.offenders else 0,
    )


def _hash(text: str, size: int) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=size).digest()) | 1


@in_place
def _note_facts(encoded: Encoded, facts: np.ndarray, centre: tuple[float, float, float, float]) -> None:
    for index, record in enumerate(encoded.records):
        fact = facts[index]
        record["x"], record["y"], record["z"] = locate(centre, fact[0], fact[1], fact[2], fact[3])
        record["minute"] = round(((fact[4] + fact[5]) / 2 - _FIRST_SECOND) / 60)
        record["window_minutes"] = round((fact[5] - fact[4]) / 60)
        record["incident"] = fact[6]
        encoded.extras[index]["series"], encoded.extras[index]["present"] = fact[7], True


@in_place
def _list_behaviours(
    positions: np.ndarray, counts: np.ndarray, encoded: Encoded, dense: np.ndarray, last_seen: np.ndarray
) -> None:
    """Lists each group once for each report that has it, and marks it in `dense`."""
    read = written = 0
    for index, extra in enumerate(encoded.extras):
        start = extra["first_behaviour"] = written
        for position in positions[read : read + counts[index]]:
            if position != UNSEEN and last_seen[position] != index + 1:
                last_seen[position] = index + 1
                encoded.behaviours[written] = position
                written += 1
                if position < dense.shape[1]:
                    dense[index, position] = 1
        read += counts[index]
        extra["behaviour_count"] = written - start


@inlined
def _whole(value: float) -> int:
    return min(max(round(value), -127), 127)


@compiled
def _note_behaviours(
    encoded: Encoded,
    latents: np.ndarray,
    styles: np.ndarray,
    biases: np.ndarray,
    expected: np.ndarray,
    usual: np.ndarray,
) -> None:
    rarest = np.empty(_QUIRKS, np.int64)
    for index, record in enumerate(encoded.records):
        extra = encoded.extras[index]
        if not extra["behaviour_count"]:
            continue
        for axis in range(LATENT_WIDTH):
            extra["latent"][axis] = _whole(latents[index, axis])
        for axis in range(STYLE_WIDTH):
            record["style"][axis] = _whole(styles[index, axis] / STYLE_STEP)
        record["style_bias"] = biases[index, 0] or 1e-6
        rarest[:] = 0
        for at in range(extra["first_behaviour"], extra["first_behaviour"] + extra["behaviour_count"]):
            group = encoded.behaviours[at]
            log_odds = usual[group]
            if group < expected.shape[1]:
                log_odds = min(expected[index, group], log_odds + _MOST_EXPLAINED_LOG_ODDS)
            level = min(max(round((_LIKELIEST_LOG_ODDS - log_odds) / _LEVEL_LOG_ODDS), 1), LEVELS - 1)
            encoded.surprises[at] = level
            extra["surprise"] += level
            ranked = level << 16 | (group + 1)
            for rank in range(_QUIRKS):
                rarest[rank], ranked = max(rarest[rank], ranked), min(rarest[rank], ranked)
        for rank in range(RARE_KEYS):
            extra["rare"][rank] = rarest[rank] & 0xFFFF
        for quirk in rarest:
            record["quirks"][quirk >> 6 & 1] |= np.uint64(quirk >> 16 >= _QUIRK_LEVEL) << np.uint64(quirk & 63)
