"""The series book. Each update regroups only the series around it, so its cost doesn't grow with the case base."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import attrgetter, itemgetter
from typing import Any, Protocol, Self

import orjson

from caselink.engine.series.evidence import Entry, Evidence
from caselink.engine.series.grouping import Rules, group_reports
from caselink.engine.series.naming import announce
from caselink.schemas.errors import CaselinkError
from caselink.schemas.events import Verdict
from caselink.schemas.series import Series

FORMAT_VERSION = 1
_REPORT, _SERIES = "report/", "series/"
_LINKS_KEPT = 5


class Candidate(Protocol):
    """What the book reads of an alerted candidate."""

    @property
    def report_id(self) -> str: ...
    @property
    def score(self) -> float: ...
    @property
    def probability(self) -> float | None: ...


class SeriesBook:
    """Every update returns the series that it changed, to announce in that order. A repeated update returns none."""

    def __init__(self, rules: Rules | None = None) -> None:
        self._rules = rules or Rules()
        self._evidence = Evidence({})
        self._series: dict[str, bytes] = {}  # As JSON, which takes a fraction of the objects' memory.
        self._series_ids: dict[str, str] = {}
        self._changed: set[str] = set()

    def label(self, report_id: str, offenders: Iterable[str]) -> list[Series]:
        """Replaces a report's offenders."""
        labels = sorted(set(offenders))
        if labels == self._evidence.holds(report_id).offenders:
            return []
        self._evidence.set_offenders(report_id, labels)
        return self._update([report_id])

    def link(self, report_id: str, candidates: Sequence[Candidate]) -> list[Series]:
        """Replaces a report's alerted candidates. None at all is a retraction."""
        others = (candidate for candidate in candidates if candidate.report_id != report_id)
        best = sorted(others, key=lambda candidate: -candidate.score)[:_LINKS_KEPT]
        links = {
            candidate.report_id: candidate.probability
            for rank, candidate in enumerate(best)
            if (rank == 0 if candidate.probability is None else candidate.probability >= self._rules.least_probability)
        }
        if links == self._evidence.holds(report_id).links:
            return []
        self._evidence.set_links(report_id, links)
        return self._update([report_id])

    def judge(self, verdict: Verdict) -> list[Series]:
        """Replaces the verdict on a pair. `unsure` withdraws it."""
        linked = None if verdict.verdict == "unsure" else verdict.verdict == "linked"
        if linked == self._evidence.holds(verdict.report_id).verdicts.get(verdict.candidate_id):
            return []
        self._evidence.set_verdict(verdict.report_id, verdict.candidate_id, linked)
        return self._update([verdict.report_id, verdict.candidate_id])

    def erase(self, report_id: str) -> list[Series]:
        """Forgets a report and all that names it. The caller must withhold later evidence that names it."""
        if report_id not in self._evidence.entries:
            return []
        touched = [report_id, *self._evidence.neighbours(report_id)]
        self._evidence.erase(report_id)
        return self._update(touched)

    def get(self, series_id: str) -> Series | None:
        """A series as last announced, merged and dissolved ones included."""
        content = self._series.get(series_id)
        return Series.model_validate_json(content) if content else None

    def series_of(self, report_id: str) -> Series | None:
        """The active series that holds a report."""
        return self.get(self._series_ids.get(report_id, ""))

    def __iter__(self) -> Iterator[Series]:
        return map(Series.model_validate_json, self._series.values())

    def drain(self) -> dict[str, bytes | None]:
        """The state records that changed since the last call. None deletes one."""
        entries = self._evidence.entries
        records = {
            _REPORT + report_id: _record(entries[report_id]) if report_id in entries else None
            for report_id in sorted(self._evidence.changed)
        }
        records |= {_SERIES + name: _record(orjson.Fragment(self._series[name])) for name in sorted(self._changed)}
        self._evidence.changed.clear()
        self._changed.clear()
        return records

    def fields(self) -> dict[str, list[Any]]:
        """The whole book, as JSON can hold it. That is several times quicker to restore than its records."""
        entries = self._evidence.entries
        columns = {
            field.name: list(map(attrgetter(field.name), entries.values())) for field in dataclasses.fields(Entry)
        }
        return columns | {
            "reports": list(entries),
            "series_of": list(map(self._series_ids.get, entries)),
            "names": list(self._series),
            "series": list(map(bytes.decode, self._series.values())),
        }

    @classmethod
    def restore(
        cls, records: Mapping[str, bytes | None], rules: Rules | None = None, saved: Mapping[str, Any] | None = None
    ) -> Self:
        """The book whose drained records these are, or are since its `fields` were `saved`."""
        book, entries = cls(rules), {}
        if saved:
            columns = (saved[field.name] for field in dataclasses.fields(Entry))
            entries = dict(zip(saved["reports"], map(Entry, *columns), strict=True))
            book._series = dict(zip(saved["names"], map(str.encode, saved["series"]), strict=True))
            book._series_ids = dict(filter(itemgetter(1), zip(saved["reports"], saved["series_of"], strict=True)))
        for key in records:
            if key.startswith(_SERIES) and (outdated := book.get(key.removeprefix(_SERIES))):
                for report_id in outdated.report_ids:
                    del book._series_ids[report_id]
        for key, record in records.items():
            if record is None:
                entries.pop(key.removeprefix(_REPORT), None)
                continue
            fields = orjson.loads(record)
            if fields["format"] > FORMAT_VERSION:
                raise CaselinkError(
                    f"The stored series are in format {fields['format']}. Upgrade caselink to read them."
                )
            if key.startswith(_REPORT):
                entries[key.removeprefix(_REPORT)] = Entry(**fields["value"])
            else:
                book._store(Series.model_validate(fields["value"]))
        book._evidence = Evidence(entries)
        book._changed.clear()
        return book

    def _update(self, touched: list[str]) -> list[Series]:
        changes, unsettled = self._regroup(touched)
        # A series that came apart may have been all that kept its parts from their other links.
        return changes + self._regroup(unsettled)[0] if unsettled else changes

    def _regroup(self, touched: list[str]) -> tuple[list[Series], list[str]]:
        """The changes, and the former members of every series that lost one."""
        evidence = self._evidence
        near = {*touched, *(other for report_id in touched for other in evidence.neighbours(report_id))}
        names = sorted({self._series_ids[report_id] for report_id in near if report_id in self._series_ids})
        before = [Series.model_validate_json(self._series[name]) for name in names]
        members = [report_id for series in before for report_id in series.report_ids]
        groups = group_reports(evidence.in_order(near.union(members)), evidence.entries, self._rules)
        changes = announce(before, groups, evidence.entries, self.get)
        changed = {series.series_id for series in changes}
        replaced = [series.report_ids for series in before if series.series_id in changed]
        for report_ids in replaced:
            for report_id in report_ids:
                del self._series_ids[report_id]
        for series in changes:
            self._store(series)
        parted = (ids for ids in replaced if len({self._series_ids.get(report_id, report_id) for report_id in ids}) > 1)
        return changes, [report_id for report_ids in parted for report_id in report_ids]

    def _store(self, series: Series) -> None:
        self._series[series.series_id] = series.__pydantic_serializer__.to_json(series, exclude_defaults=True)
        self._series_ids.update(dict.fromkeys(series.report_ids, series.series_id))
        self._changed.add(series.series_id)


def _record(value: Any) -> bytes:
    return orjson.dumps({"format": FORMAT_VERSION, "value": value})
