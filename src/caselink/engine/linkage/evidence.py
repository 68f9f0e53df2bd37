"""What is known about a pair of reports, as the numbers that the head reads. Training and serving both use this."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from caselink.engine.linkage.encode import LATENT_STEPS, LEVELS, level_chances
from caselink.engine.linkage.solved import room_for_tally, support
from caselink.index import channels
from caselink.index.machine import compiled, in_place, inlined, one_at_a_time, prefetch, rough_log
from caselink.index.records import (
    MINUTES_A_DAY,
    Encoded,
    latent_distance,
    likely_gap_days,
    squared_km,
    style_log_ratio,
)
from caselink.index.rough import NEAR_KM, SKETCHES, SOON_DAYS, Rough, room_for_scores, rough_scores
from caselink.index.shortlist import SHORTLIST, Shortlists
from caselink.schemas.findings import Evidence

# Each feature, and the kind of evidence that an explanation credits it to.
FEATURES: dict[str, Evidence] = {
    "log_distance": "distance",
    "log_distance_fine": "distance",
    "no_place": "distance",
    "log_crimes_as_near": "distance",
    "log_gap": "time_gap",
    "log_gap_coarse": "time_gap",
    "same_time_of_day": "routine",
    "same_time_of_week": "routine",
    "log_crimes_in_street": "density",
    "log_crimes_in_town": "density",
    "log_crimes_at_address": "density",
    "shared_quirks": "behaviour",
    "shared_rarity": "behaviour",
    "style_log_ratio": "style",
    "latent_distance": "style",
    "surprise": "style",
    "series_support": "solved_series",
    "series_size": "solved_series",
}
COLUMN = {name: column for column, name in enumerate(FEATURES)}
WIDTH = len(FEATURES)
_SHARED, _STYLE, _LATENT, _SERIES = (
    COLUMN[name] for name in ("shared_quirks", "style_log_ratio", "latent_distance", "series_support")
)

# Weights are whole numbers of these steps, so that their sum doesn't depend on the order of a report's behaviours.
WEIGHT_STEP = 1 / 1024
_USUAL_LATENT_DISTANCE = 13 * LATENT_STEPS  # Between two random latents: 4 deviations by L2, and 9 by L1.
_ADDRESS_KM = 0.025
_LONG_DAYS = 200
_RARITY_SHIFT = 32
_QUIRK_VARIANCE = 0.008
_QUIRK_LIMIT = 12.0  # Codes come in clusters, such as a gun, shots and casings, so each further one says less.
_FINEST_LOG_KM = float(np.log(channels.CELL_KM[0]))
_LEVEL_LOG_KM = float(np.log(channels.CELL_KM[1] / channels.CELL_KM[0]))


class Weights(NamedTuple):
    """What sharing a behaviour is worth, in WEIGHT_STEP, and the range that features are held to."""

    quirk: np.ndarray
    """(LEVELS, LEVELS), by its surprise level in each report: the log-ratio if offenders have habits of their own."""
    rarity: np.ndarray
    """(vocabulary,): minus the log of its share."""
    usual_surprise: float
    lowest: np.ndarray
    highest: np.ndarray

    @classmethod
    def of(cls, shares: list[float], bounds: Mapping[str, tuple[float, float]]) -> "Weights":
        """A feature that `bounds` doesn't name may take any value."""
        chances = level_chances()
        odds_against = np.r_[0, 1 / chances[1:] - 1]  # Level 0 is absence.
        quirk = np.log1p(_QUIRK_VARIANCE * np.outer(odds_against, odds_against))
        quirk, rarity = ((weights / WEIGHT_STEP).round().astype(np.int32) for weights in (quirk, -np.log(shares)))
        usual_surprise = float(np.dot(shares, np.searchsorted(-chances, np.negative(shares))))
        lowest, highest = np.array([bounds.get(name, (-np.inf, np.inf)) for name in FEATURES], np.float32).T.copy()
        return cls(quirk, rarity, usual_surprise, lowest, highest)


@inlined
def _note(columns: np.ndarray, first: int, rank: int, values: tuple[np.float32, ...]) -> None:
    """`columns` is (WIDTH, SKETCHES), flat. Each feature's values lie side by side, to be worked out many at a time."""
    for offset in range(len(values)):
        columns[np.uint64((first + offset) * SKETCHES + rank)] = values[offset]


@inlined
def _in_phase(one: np.void, other: np.void, period_minutes: int) -> np.float32:
    """1 at the same point of a cycle and -1 at the opposite one; 0 if either time is too vague to tell."""
    apart = np.int32(np.uint32(abs(one["minute"] - other["minute"])) % np.uint32(period_minutes))
    apart = min(apart, np.int32(period_minutes - apart))
    closeness = np.float32(1) - np.float32(apart) * np.float32(4 / period_minutes)
    return closeness if max(one["window_minutes"], other["window_minutes"]) * 4 <= period_minutes else np.float32(0)


@inlined
def _as_near(crowding: np.ndarray, log_km: np.float32) -> np.float32:
    """The crowding at a distance, between those at the grid's sizes."""
    scale = min(max((np.float64(log_km) - _FINEST_LOG_KM) * (1 / _LEVEL_LOG_KM), 0.0), channels.LEVELS - 1e-3)
    finer, coarser = crowding[0], crowding[1]
    for level in range(1, channels.LEVELS):
        this, next_ = crowding[level], crowding[level + 1]
        finer, coarser = this if scale >= level else finer, next_ if scale >= level else coarser
    return np.float32(finer + (scale - np.floor(scale)) * (coarser - finer))


@in_place
def _from_records(
    record: np.void, sketches: np.ndarray, crowding: np.ndarray, at_address: int, unknown_km: float, columns: np.ndarray
) -> None:
    """Place, time and style."""
    anywhere = np.float32(crowding[channels.TIME] - 2)
    log_at_address = rough_log(at_address) if at_address > 1 else np.float32(0)
    for rank in range(len(sketches)):
        other = sketches[rank]
        squared = squared_km(record, other)
        no_place = np.isnan(squared)
        km = np.float32(unknown_km) if no_place else np.sqrt(squared)
        log_km, days = rough_log(km + np.float32(NEAR_KM)), likely_gap_days(record, other)
        as_near = _as_near(crowding, log_km)
        place_and_time = (
            log_km,
            rough_log(km + np.float32(NEAR_KM / 10)),
            np.float32(no_place),
            anywhere if no_place else as_near,
            rough_log(days + np.float32(SOON_DAYS)),
            rough_log(days + np.float32(_LONG_DAYS)),
            _in_phase(record, other, MINUTES_A_DAY),
            _in_phase(record, other, 7 * MINUTES_A_DAY),
            crowding[0],
            crowding[2],
            log_at_address if squared < _ADDRESS_KM**2 else np.float32(0),
        )
        _note(columns, 0, rank, place_and_time)
        _note(columns, _STYLE, rank, (style_log_ratio(record, other, other["product"]),))


@in_place
def _from_extras(
    extra: np.void, held: Encoded, arrivals: np.ndarray, usual_surprise: float, columns: np.ndarray
) -> None:
    """A report with no behaviours is taken to be ordinary, rather than close to everything."""
    usual = np.float32(_USUAL_LATENT_DISTANCE), np.float32(usual_surprise)
    for rank, arrival in enumerate(arrivals):
        one_at_a_time()
        other, values = held.extras[np.uint64(arrival)], usual
        if extra["behaviour_count"] and other["behaviour_count"]:
            values = latent_distance(extra, other), np.sqrt(extra["surprise"] * other["surprise"])
        _note(columns, _LATENT, rank, values)


@in_place
def _from_behaviours(
    held: Encoded, arrivals: np.ndarray, rows: np.ndarray, worth: np.ndarray, columns: np.ndarray
) -> None:
    """What the behaviours are worth that each candidate has in common with the report."""
    behaviours, surprises = held.behaviours, held.surprises
    for rank, arrival in enumerate(arrivals):
        extra, total = held.extras[np.uint64(arrival)], 0
        for at in range(extra["first_behaviour"], extra["first_behaviour"] + extra["behaviour_count"]):
            total += worth[rows[behaviours[np.uint64(at)]] + surprises[np.uint64(at)]]
            one_at_a_time()
        quirks, rarities = total & ((1 << _RARITY_SHIFT) - 1), total >> _RARITY_SHIFT
        levelled = quirks * WEIGHT_STEP / (1 + quirks * (WEIGHT_STEP / _QUIRK_LIMIT))
        _note(columns, _SHARED, rank, (np.float32(levelled), np.float32(rarities * WEIGHT_STEP)))


@in_place
def _hold_to_bounds(columns: np.ndarray, weights: Weights, features: np.ndarray) -> None:
    """Fills `features` (pairs, WIDTH), but for the solved series."""
    for column in range(_SERIES):
        lowest, highest, values = weights.lowest[column], weights.highest[column], columns[column * SKETCHES :]
        for rank in range(len(features)):
            value = lowest if values[rank] < lowest else values[rank]
            values[rank] = highest if value > highest else value
    for rank in range(len(features)):
        one_at_a_time()
        for column in range(_SERIES):
            features[rank, column] = columns[column * SKETCHES + rank]


@compiled
def compare(
    held: Encoded, reports: Encoded, lists: Shortlists, solved_before: np.ndarray, rough: Rough, weights: Weights
) -> np.ndarray:
    """The FEATURES (reports, shortlist, WIDTH) of each shortlisted pair; zeros pad.

    Only candidates that arrived before a report's `solved_before` have their labels read.
    """
    features = np.zeros((*lists.arrivals.shape, WIDTH), np.float32)
    # For the report in hand, by behaviour: where its row of `worth` starts. The first row, of zeros, is for absence.
    rows = np.zeros(len(weights.rarity), np.uint32)
    # By the other report's surprise at it: its rarity, above its quirk weight, so that one sum gives both.
    worth = np.zeros((reports.extras["behaviour_count"].max() + 1) * LEVELS if len(reports.extras) else 0, np.int64)
    room, tally, crowding = room_for_scores(), room_for_tally(), np.empty(channels.LEVELS + 1, np.float32)
    scores, columns = np.empty(lists.arrivals.shape[1], np.float32), np.empty(WIDTH * SKETCHES, np.float32)
    for index, record in enumerate(reports.records):
        extra, arrivals = reports.extras[index], lists.arrivals[index]
        count, at_address, any_solved = 0, 0, False
        while count < len(arrivals) and arrivals[count] >= 0:
            prefetch(held.extras, arrivals[count])
            prefetch(held.records, arrivals[count])
            count += 1
        own = range(extra["first_behaviour"], extra["first_behaviour"] + extra["behaviour_count"])
        for number, at in enumerate(own):
            group, start = reports.behaviours[at], (number + 1) * LEVELS
            rows[group], rarity, quirk = start, weights.rarity[group], weights.quirk[reports.surprises[at]]
            for level in range(LEVELS):
                worth[np.uint64(start + level)] = rarity << _RARITY_SHIFT | quirk[level]
        for level in range(len(crowding)):
            crowding[level] = np.log(lists.crowding[index, level])
        for rank, arrival in enumerate(arrivals[:count]):
            start, length = held.extras[arrival]["first_behaviour"], held.extras[arrival]["behaviour_count"]
            for at in (start, start + (length >> 1), start + length - 1):
                prefetch(held.behaviours, at)
                prefetch(held.surprises, at)
            at_address += int(rank < SHORTLIST and squared_km(record, held.records[arrival]) < _ADDRESS_KM**2)
            any_solved |= held.extras[arrival]["series"] != 0
        for start in range(0, count, SKETCHES):
            some = arrivals[start : min(start + SKETCHES, count)]
            rough_scores(rough, record, held.records, some, room, scores[start:])
            _from_records(record, room.sketches[: len(some)], crowding, at_address, rough.unknown_km, columns)
            _from_extras(extra, held, some, weights.usual_surprise, columns)
            _from_behaviours(held, some, rows, worth, columns)
            _hold_to_bounds(columns, weights, features[index, start : start + len(some)])
        if any_solved:
            usual = arrivals[: min(count, SHORTLIST)]
            support(held.extras, usual, scores, solved_before[index], tally, features[index, :, _SERIES:])
        for at in own:
            rows[reports.behaviours[at]] = 0
    return features
