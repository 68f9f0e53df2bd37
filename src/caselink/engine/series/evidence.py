"""What is known to join reports or to keep them apart. A report with no such evidence costs nothing."""

import bisect
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field


@dataclass(slots=True)
class Entry:
    """The evidence on one report."""

    order: int
    """When the report was first mentioned. It breaks every tie, so that nothing depends on hashing."""
    offenders: list[str] = field(default_factory=list)
    links: dict[str, float | None] = field(default_factory=dict)
    """Its candidates, best first, with their probabilities."""
    verdicts: dict[str, bool] = field(default_factory=dict)
    """Whether each other report was confirmed or rejected. Both reports hold a verdict."""


class Evidence:
    """Entries, and the indexes that find a report's neighbours without a search."""

    def __init__(self, entries: dict[str, Entry]) -> None:
        self.entries = entries
        self.changed: set[str] = set()
        self._by_offender: dict[str, list[str]] = {}
        self._linked_from: dict[str, set[str]] = {}
        self._next_order = 0
        for report_id in self.in_order(entries):
            entry = entries[report_id]
            self._next_order = entry.order + 1
            for offender in entry.offenders:
                self._by_offender.setdefault(offender, []).append(report_id)
            for candidate_id in entry.links:
                self._linked_from.setdefault(candidate_id, set()).add(report_id)

    def in_order(self, report_ids: Iterable[str]) -> list[str]:
        """Those that have an entry, earliest first."""
        return sorted((report_id for report_id in report_ids if report_id in self.entries), key=self._order)

    def neighbours(self, report_id: str) -> Iterator[str]:
        """Its candidates, the other side of its verdicts, and the reports either side of it among an offender's."""
        if entry := self.entries.get(report_id):
            yield from entry.links
            yield from entry.verdicts
            for offender in entry.offenders:
                solved = self._by_offender[offender]
                place = bisect.bisect_left(solved, entry.order, key=self._order)
                yield from solved[max(place - 1, 0) : place + 2]

    def holds(self, report_id: str) -> Entry:
        """Its entry, or an empty one that is not stored."""
        return self.entries.get(report_id) or Entry(self._next_order)

    def set_offenders(self, report_id: str, offenders: list[str]) -> None:
        """Replaces its labels."""
        entry = self._edit(report_id)
        for offender in entry.offenders:
            solved = self._by_offender[offender]
            del solved[bisect.bisect_left(solved, entry.order, key=self._order)]
            if not solved:
                del self._by_offender[offender]
        entry.offenders = offenders
        for offender in offenders:
            bisect.insort(self._by_offender.setdefault(offender, []), report_id, key=self._order)
        self._drop_if_empty(report_id)

    def set_links(self, report_id: str, links: dict[str, float | None]) -> None:
        """Replaces its candidates."""
        for candidate_id in links:
            if candidate_id not in self.entries:
                self._edit(candidate_id)
            self._linked_from.setdefault(candidate_id, set()).add(report_id)
        entry = self._edit(report_id)
        dropped, entry.links = entry.links.keys() - links.keys(), links
        for candidate_id in dropped:
            self._linked_from[candidate_id].remove(report_id)
            if not self._linked_from[candidate_id]:
                del self._linked_from[candidate_id]
        self._drop_if_empty(report_id, *dropped)

    def set_verdict(self, report_id: str, candidate_id: str, linked: bool | None) -> None:
        """Records a verdict, or withdraws it with None."""
        for one, other in ((candidate_id, report_id), (report_id, candidate_id)):
            if linked is None:
                self._edit(one).verdicts.pop(other, None)
            else:
                self._edit(one).verdicts[other] = linked
        self._drop_if_empty(report_id, candidate_id)

    def erase(self, report_id: str) -> None:
        """Removes its entry and every mention of it."""
        for source in list(self._linked_from.get(report_id, ())):
            links = self.entries[source].links
            self.set_links(source, {other: links[other] for other in links if other != report_id})
        for other in list(self.holds(report_id).verdicts):
            self.set_verdict(report_id, other, None)
        self.set_links(report_id, {})
        self.set_offenders(report_id, [])

    def _order(self, report_id: str) -> int:
        return self.entries[report_id].order

    def _edit(self, report_id: str) -> Entry:
        self.changed.add(report_id)
        if report_id not in self.entries:
            self.entries[report_id] = Entry(self._next_order)
            self._next_order += 1
        return self.entries[report_id]

    def _drop_if_empty(self, *report_ids: str) -> None:
        for report_id in report_ids:
            entry = self.entries[report_id]
            if not (entry.offenders or entry.links or entry.verdicts or report_id in self._linked_from):
                del self.entries[report_id]
                self.changed.add(report_id)
