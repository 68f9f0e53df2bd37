"""Every report held, by arrival number, with the indexes that find them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from caselink.index.channels import KEYS_A_REPORT, LISTS_SEARCHED, filing_keys
from caselink.index.ids import ReportIds, Spelled, spell
from caselink.index.latent import BLOCK, LatentIndex
from caselink.index.machine import in_place, with_room
from caselink.index.records import Encoded
from caselink.index.rough import Rough
from caselink.index.shortlist import Shortlists, shortlist
from caselink.index.sorted_keys import SortedKeys

_BLANK_SHARE = 1 / 8


class Reach(NamedTuple):
    """How many reports a search takes from each channel. A list is read this far on each side of the report's time."""

    cells: tuple[int, ...] = (8, 8, 32, 160, 192)
    time: int = 1024
    rare: int = 128
    latent: int = 8
    newest: int = 0
    """The latest arrivals, whenever and wherever they happened. As many as are held makes the search exhaustive."""


class CaseBase:
    """Not thread-safe. An erased report leaves a blank row, since arrival numbers never move."""

    def __init__(self, centroids: np.ndarray) -> None:
        self.held = Encoded.blank()
        self.ids = ReportIds()
        self.size = 0
        self.next_arrival = 0
        self._behaviours_used = self._behaviours_blanked = 0
        self._filed = SortedKeys()
        self._latents = LatentIndex(centroids)
        self._seen = np.zeros(0, np.uint8)
        self._latest_minutes = np.zeros(0, np.int64)
        """For each block of arrivals, a time that no report up to its end is later than."""

    def add(self, report_ids: Sequence[str], reports: Encoded, arrivals: Sequence[int] | None = None) -> np.ndarray:
        """Stores reports with distinct ids, and returns their arrival numbers. A known id keeps its number."""
        ids = spell(report_ids)
        known = self.ids.find(ids)
        new = known < 0
        if arrivals is None:
            numbers = np.where(new, self.next_arrival - 1 + new.cumsum(), known)
        else:
            numbers = np.array(arrivals, np.int64)
            self._check_free(numbers, known)
        if not new.all():
            self._remove(known[~new])
        self.next_arrival = max(self.next_arrival, int(numbers.max(initial=-1)) + 1)
        self.size += len(numbers)
        if self._behaviours_blanked > self._behaviours_used * _BLANK_SHARE:
            self._close_up()
        start = self._behaviours_used
        self._behaviours_used += len(reports.behaviours)
        rows = (self.next_arrival, self.next_arrival, self._behaviours_used, self._behaviours_used)
        self.held = Encoded._make(map(with_room, self.held, rows))
        _store(self.held, reports, numbers, start)
        self._note_times(numbers)
        self.ids.add(ids, numbers, self.next_arrival)
        self._filed.insert(filing_keys(reports.records, reports.extras), numbers.repeat(KEYS_A_REPORT))
        self._latents.changed(numbers)
        return numbers

    def erase(self, report_ids: Sequence[str]) -> None:
        """Overwrites all that is held on these reports. Unknown ids are passed over."""
        arrivals = np.unique(self.find(report_ids))
        self._remove(arrivals[arrivals >= 0])

    def find(self, report_ids: Sequence[str]) -> np.ndarray:
        """Each id's arrival number, or -1."""
        return self.ids.find(spell(report_ids))

    def take(self, arrivals: np.ndarray) -> Encoded:
        """Stored reports, to search with."""
        return self.held.rows(arrivals)

    def retrieve(
        self, reports: Encoded, first: int, stops: np.ndarray, reach: Reach, rough: Rough, size: int
    ) -> Shortlists:
        """For each report, the `size` most promising among arrivals in [first, stop)."""
        depths = (*reach.cells, reach.time, reach.rare)
        newest = min(reach.newest, self.next_arrival)
        alike = self._latents.search(
            self.held, reports.extras["latent"], stops, reach.latent if self._behaviours_used else 0
        )
        most = 2 * sum(depth * lists for depth, lists in zip(depths, LISTS_SEARCHED, strict=True))
        pool = np.empty(most + alike.shape[1] + BLOCK + newest, np.int32)
        self._seen = with_room(self._seen, self.next_arrival // 8 + 1)
        return shortlist(
            self.held,
            self._filed.tree,
            self._seen,
            reports,
            first,
            stops,
            self._latest_minutes,
            alike,
            np.array(depths),
            newest,
            rough,
            pool,
            size,
        )

    def arrays(self) -> dict[str, np.ndarray]:
        """The whole state, for a snapshot."""
        rows, used = self.next_arrival, self._behaviours_used
        parts: dict[str, Any] = {
            "held": Encoded._make(
                array[:size] for array, size in zip(self.held, (rows, rows, used, used), strict=True)
            ),
            "ids": Spelled(self.ids.spelled.text[: self.ids.text_used], self.ids.spelled.spans[:rows]),
            "by_hash": self.ids.by_hash.used(),
            "filed": self._filed.used(),
        }
        return {f"{part}.{name}": array for part, arrays in parts.items() for name, array in arrays._asdict().items()}

    @classmethod
    def from_arrays(cls, centroids: np.ndarray, arrays: Mapping[str, np.ndarray]) -> Self:
        """The case base that `arrays()` described."""

        def read(part: str, blank: Any) -> Any:
            return blank._make(arrays[f"{part}.{name}"].view(like.dtype) for name, like in blank._asdict().items())

        base = cls(centroids)
        base.held = read("held", base.held)
        base.ids = ReportIds(read("ids", base.ids.spelled), read("by_hash", base.ids.by_hash.tree))
        base._filed = SortedKeys(read("filed", base._filed.tree))
        base.size = int(base.held.extras["present"].sum())
        base.next_arrival, base._behaviours_used = len(base.held.records), len(base.held.behaviours)
        base._behaviours_blanked = base._behaviours_used - int(base.held.extras["behaviour_count"].sum())
        base._note_times(np.arange(base.next_arrival))
        return base

    def _close_up(self) -> None:
        """Takes back the room of replaced and erased reports, in new arrays: taken reports point into the old."""
        self._behaviours_used, self._behaviours_blanked = self._behaviours_used - self._behaviours_blanked, 0
        old, blank = self.held, Encoded.blank(0, len(self.held.behaviours))
        self.held = old._replace(behaviours=blank.behaviours, surprises=blank.surprises)
        _copy_behaviours(old.rows(slice(self.next_arrival)), self.held)

    def _note_times(self, arrivals: np.ndarray) -> None:
        blocks = self.next_arrival // BLOCK + 1
        self._latest_minutes = with_room(self._latest_minutes, blocks)
        _raise_latest(self._latest_minutes[:blocks], self.held.records, arrivals)

    def _check_free(self, numbers: np.ndarray, known: np.ndarray) -> None:
        moving = numbers[(numbers != known) & (numbers < self.next_arrival)]
        if (
            len(set(numbers.tolist())) < len(known)
            or numbers.min(initial=0) < 0
            or self.held.extras["present"][moving].any()
        ):
            raise ValueError("Each report needs an arrival number of its own, from 0 up.")

    def _remove(self, arrivals: np.ndarray) -> None:
        gone, blank = self.take(arrivals), Encoded.blank(1)
        self._filed.remove(filing_keys(gone.records, gone.extras), arrivals.repeat(KEYS_A_REPORT))
        for span in gone.spans():
            self.held.behaviours[span] = self.held.surprises[span] = 0
            self._behaviours_blanked += span.stop - span.start
        self.held.records[arrivals], self.held.extras[arrivals] = blank.records, blank.extras
        self.ids.remove(arrivals)
        self._latents.changed(arrivals)
        self.size -= len(arrivals)


@in_place
def _store(held: Encoded, reports: Encoded, arrivals: np.ndarray, first_behaviour: int) -> None:
    for index, arrival in enumerate(arrivals):
        held.records[arrival], held.extras[arrival] = reports.records[index], reports.extras[index]
        held.extras[arrival]["first_behaviour"] += first_behaviour
    for at in range(len(reports.behaviours)):
        held.behaviours[first_behaviour + at] = reports.behaviours[at]
        held.surprises[first_behaviour + at] = reports.surprises[at]


@in_place
def _copy_behaviours(old: Encoded, new: Encoded) -> None:
    used = 0
    for extra in old.extras:
        start, extra["first_behaviour"] = extra["first_behaviour"], used
        for at in range(start, start + extra["behaviour_count"]):
            new.behaviours[used], new.surprises[used] = old.behaviours[at], old.surprises[at]
            used += 1


@in_place
def _raise_latest(latest_minutes: np.ndarray, records: np.ndarray, arrivals: np.ndarray) -> None:
    first = len(latest_minutes) - 1
    for arrival in arrivals:
        block = arrival // BLOCK
        first, latest_minutes[block] = min(first, block), max(latest_minutes[block], records[arrival]["minute"])
    while first and not latest_minutes[first - 1]:  # Blocks that these arrivals have skipped.
        first -= 1
    for block in range(max(first, 1), len(latest_minutes)):
        latest_minutes[block] = max(latest_minutes[block], latest_minutes[block - 1])
