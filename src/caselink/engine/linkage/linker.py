"""A case base and the model that searches it. Every interface links reports through this."""

import zipfile
from collections.abc import Sequence
from numbers import Integral
from typing import BinaryIO, Self

import numpy as np

from caselink.engine.linkage.explain import explain
from caselink.engine.linkage.matches import Matches
from caselink.engine.linkage.model import LinkageModel
from caselink.engine.linkage.places import check_kind
from caselink.engine.linkage.retrieve import EXHAUSTIVE, Retriever
from caselink.engine.linkage.search import Grounds, Search
from caselink.engine.linkage.wording import Explained
from caselink.index.casebase import CaseBase, Reach
from caselink.index.records import Encoded
from caselink.index.shortlist import SHORTLIST
from caselink.schemas.errors import CaselinkError
from caselink.schemas.events import PlaceKind, Report
from caselink.schemas.findings import Candidate

SNAPSHOT_VERSION = 1
MOST_CANDIDATES = 10_000
_ENCODED_AT_ONCE = 256


class Linker:
    """A report is matched among those that arrived before it, so its scores don't depend on batching or timing.

    Not thread-safe.
    """

    def __init__(self, model: LinkageModel, *, reach: Reach | None = None, shortlist: int = SHORTLIST) -> None:
        """`reach` and `shortlist` are for measuring retrieval. A model is calibrated at their defaults."""
        self.model = model
        self.place_kind: PlaceKind | None = model.place_kind
        self._base = CaseBase(model.centroids)
        self._reach = reach or (EXHAUSTIVE if model.options.scorer == "paper" else Reach())
        self._shortlist = shortlist

    def __len__(self) -> int:
        return self._base.size

    def __contains__(self, report_id: str) -> bool:
        return self.arrival(report_id) is not None

    @property
    def next_arrival(self) -> int:
        """One more than the highest arrival number ever added."""
        return self._base.next_arrival

    def arrival(self, report_id: str) -> int | None:
        """The report's place in the order of arrival, from 0."""
        return self.arrivals([report_id])[0]

    def arrivals(self, report_ids: Sequence[str]) -> list[int | None]:
        """Each report's arrival number; None where it isn't held."""
        return [None if arrival < 0 else arrival for arrival in self._base.find(report_ids).tolist()]

    def report_ids(self, arrivals: Sequence[int]) -> list[str | None]:
        """Who holds each arrival number; None where nobody does."""
        return self._base.ids.names(arrivals)

    def check(self, report: Report) -> None:
        """Raises `EventError` if the report's kind of place is not this case base's."""
        check_kind([report], self.place_kind)

    def reads_as_held(self, report: Report) -> bool:
        """Whether this version of a stored report differs from the stored one in nothing that reaches the model."""
        held, new = (
            (one.records.tobytes(), one.extras["series"].item(), sorted(one.behaviours[one.spans()[0]].tolist()))
            for one in (self._base.take(self._held([report.report_id])), self.model.encoder([report]))
        )
        return held == new

    def add(self, reports: Sequence[Report], arrivals: Sequence[int] | None = None) -> None:
        """Stores reports. A known id is replaced and keeps its place, unless `arrivals` numbers the reports."""
        self.place_kind = check_kind(reports, self.place_kind)
        for start in range(0, len(reports), _ENCODED_AT_ONCE):
            rows = range(start, min(start + _ENCODED_AT_ONCE, len(reports)))
            latest = {reports[row].report_id: row for row in rows}
            encoded = self.model.encoder([reports[row] for row in latest.values()])
            self._base.add(
                list(latest), encoded, None if arrivals is None else [arrivals[row] for row in latest.values()]
            )

    def erase(self, report_ids: Sequence[str]) -> None:
        """Overwrites all that is held on these reports. Unknown ids are passed over."""
        self._base.erase(report_ids)

    def match(self, report_ids: Sequence[str], top: int = 10) -> Matches:
        """The best candidates for stored reports."""
        arrivals = self._held(report_ids)
        return self._matches(list(report_ids), self._base.take(arrivals), arrivals, top)

    def link(self, reports: Sequence[Report], top: int = 10) -> Matches:
        """Stores reports, and matches each."""
        self.add(reports)
        return self.match([report.report_id for report in reports], top)

    def search(self, report: Report, top: int = 10) -> Matches:
        """The best candidates among everything, for a report that is not stored."""
        self.check(report)
        return self._matches([report.report_id], self.model.encoder([report]), np.array([self.next_arrival]), top)

    def later(self, report_id: str, top: int = 10) -> Matches:
        """The reports that arrived after this one and match it best, each with the score that it gives this one."""
        own = self._held([report_id])
        everything, size = np.array([self.next_arrival]), self._shortlist_for(top)
        [likely] = self._search(self._base.take(own), everything, size, 2 * top, first=own[0] + 1).ranking.arrivals
        likely = likely[likely >= 0]
        grounds = self._pair_grounds(int(own[0]), likely)
        grounds = grounds.some(np.argsort(-grounds.scores, kind="stable")[:top])
        best = likely[grounds.rows]
        arrivals, scores = np.full((1, top), -1), np.full((1, top), -np.inf)
        arrivals[0, : len(best)], scores[0, : len(best)] = best, grounds.scores

        def explained(alerts: bool) -> dict[int, list[Explained]]:
            some = grounds.some(grounds.scores >= (self.model.threshold if alerts else -np.inf))
            found = self._explain(self._base.take(likely), some, shown=likely[some.rows])
            return {0: [each for [each] in found.values()]} if found else {}

        return Matches([report_id], arrivals, scores, self.model, self._base.ids, explained)

    def explain(self, report_id: str, candidate_id: str) -> Candidate:
        """Any stored pair, scored as the later report's candidate."""
        pair = self._held([report_id, candidate_id])
        later = pair.max(keepdims=True)
        [[explained]] = self._explain(self._base.take(later), self._pair_grounds(pair.min(), later), pair[1:]).values()
        return explained.candidate()

    def save(self, file: BinaryIO) -> None:
        """Writes a snapshot, which only this model can open."""
        about = np.array([str(SNAPSHOT_VERSION), self.model.version, self.place_kind or ""])
        np.savez(file, allow_pickle=False, about=about, **self._base.arrays())

    @classmethod
    def load(cls, file: BinaryIO, model: LinkageModel) -> Self:
        """The linker that `save` wrote. Every array is checked against its checksum."""
        linker = cls(model)
        try:
            with np.lib.npyio.NpzFile(file) as arrays:
                version, model_version, place_kind = arrays["about"].tolist()
                if (version, model_version) != (str(SNAPSHOT_VERSION), model.version):
                    raise CaselinkError("The snapshot was made by another model or another release.")
                linker._base, linker.place_kind = CaseBase.from_arrays(model.centroids, arrays), place_kind or None
        except (zipfile.BadZipFile, KeyError, ValueError, EOFError, OSError, RuntimeError, SyntaxError, MemoryError):
            raise CaselinkError("The snapshot is damaged.") from None
        return linker

    def _held(self, report_ids: Sequence[str]) -> np.ndarray:
        arrivals = self._base.find(report_ids)
        if arrivals.min(initial=0) < 0:
            raise CaselinkError(f"The case base has no report {report_ids[int(arrivals.argmin())]!r}.")
        return arrivals

    def _shortlist_for(self, top: int) -> int:
        if not (isinstance(top, Integral) and 1 <= top <= MOST_CANDIDATES):
            raise CaselinkError(f"Ask for 1 to {MOST_CANDIDATES:,} candidates a report, not {top!r}.")
        return max(self._shortlist, int(top))

    def _search(
        self, reports: Encoded, stops: np.ndarray, size: int, top: int, *, first: int = 0, including: int | None = None
    ) -> Search:
        retriever = Retriever(self._base, self.model.rough, self.model.weights, self._reach)
        lists = retriever.shortlists(reports, stops, size, first=first, including=including)
        return Search(self.model, retriever, reports, stops, lists, top)

    def _matches(self, report_ids: list[str], reports: Encoded, stops: np.ndarray, top: int) -> Matches:
        search = self._search(reports, stops, self._shortlist_for(top), top)
        arrivals, scores = search.ranking.arrivals, search.scores

        def explained(alerts: bool) -> dict[int, list[Explained]]:
            chosen = scores >= self.model.threshold if alerts else arrivals >= 0
            return self._explain(reports, search.grounds(chosen)) if chosen.any() else {}

        return Matches(report_ids, arrivals, scores, self.model, self._base.ids, explained)

    def _pair_grounds(self, earlier: int, later: np.ndarray) -> Grounds:
        """One report as the candidate of each of some later ones, whether or not they would have retrieved it."""
        search = self._search(self._base.take(later), later, self._shortlist, self._shortlist + 1, including=earlier)
        return search.grounds(search.ranking.arrivals == earlier)

    def _explain(
        self, reports: Encoded, grounds: Grounds, shown: np.ndarray | None = None
    ) -> dict[int, list[Explained]]:
        """By row. Each pair bears its candidate's id, or that of the arrival that is to be `shown`."""
        found: dict[int, list[Explained]] = {}
        if len(grounds.rows):
            names = self._base.ids.names(grounds.arrivals if shown is None else shown)
            pairs = explain(self.model, reports.rows(grounds.rows), self._base.take(grounds.arrivals), names, grounds)
            for row, explained in zip(grounds.rows.tolist(), pairs, strict=True):
                if explained.report_id is not None:  # Unless it has been erased since it was matched.
                    found.setdefault(row, []).append(explained)
        return found
