"""Each report's candidate list in the score store, and the reverse: which lists mention a report."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import orjson

from caselink.engine.linkage.matches import Matches
from caselink.engine.linkage.wording import Explained
from caselink.schemas.findings import Finding
from caselink.workers.linkage.replica import Replica
from caselink.workers.stores.interface import Entry, ScoreStore, report_key

# Mentions are pairs of arrival numbers, (candidate, report), in one log for each 4,096 candidates.
_LOG_BITS = 12
_ARRIVAL = np.dtype("<u4")
_SLICE = 1024
_MOST_EXPLAINED = 2_000  # About 7 kB each.


def slices(arrivals: Sequence[int]) -> Iterator[Sequence[int]]:
    """As many at a time as may be worked on while other stages wait for the index."""
    return (arrivals[start : start + _SLICE] for start in range(0, len(arrivals), _SLICE))


class Scored(NamedTuple):
    """What scoring some reports found. Backfilled and erased ones are left out."""

    arrivals: np.ndarray
    top_scores: np.ndarray

    @classmethod
    def joined(cls, parts: Iterable["Scored"]) -> "Scored":
        """End to end."""
        return cls(*map(np.concatenate, zip(_NONE_SCORED, *parts, strict=True)))


_NONE_SCORED = Scored(np.zeros(0, int), np.zeros(0))


class _Lists(NamedTuple):
    """Lists that are ready to store."""

    lines: dict[str, bytes]
    version: int
    mentions: np.ndarray
    scored: Scored


class Findings:
    """A list's version is a place in the ledger, so a write made from an older index never replaces a newer one."""

    def __init__(self, replica: Replica, store: ScoreStore, top: int) -> None:
        self._replica = replica
        self._store = store
        self._top = top
        self.explains = False
        """Whether this worker will raise the alerts too, so that explaining them now spares it a second search."""

    def score_new(self, arrivals: Sequence[int], version: int) -> Scored:
        """Stores new reports' lists, where none is stored yet.

        If the first write did not stand, a fenced worker could replace a list after an erasure had been swept from it.
        """
        parts = (self._lists(some, self.explains)._replace(version=version) for some in slices(arrivals))
        return Scored.joined(self._put(lists, replace=False) for lists in parts)

    def score_afresh(self, arrivals: Sequence[int]) -> Scored:
        """Replaces lists that were lost, or that another model made."""
        return Scored.joined(self._put(self._lists(some, explain=False), replace=True) for some in slices(arrivals))

    def revise(self, arrivals: Sequence[int]) -> Scored:
        """Replaces one slice of lists. It logs only their new mentions, or the logs would grow with each correction."""
        lists = self._lists(arrivals, self.explains)
        return self._put(lists._replace(mentions=lists.mentions[~self._in_stored_lists(lists.mentions)]), replace=True)

    def alerts(self, arrivals: Sequence[int]) -> dict[int, list[Explained]]:
        """Those of these reports that have candidates over the threshold now, explained."""
        with self._replica.lock:
            ready = self._replica.explained
            found = {arrival: ready.pop(arrival) for arrival in arrivals if arrival in ready}
            rest = [arrival for arrival in arrivals if arrival not in found]
            live = self._held(rest)[0] if rest else {}
            return found | _by_arrival(live, self._match(live)) if live else found

    def announced(self, stop: int) -> None:
        """Drops explanations that nobody will ask for, as when two workers scored one job."""
        with self._replica.lock:
            self._replica.explained = {at: each for at, each in self._replica.explained.items() if at >= stop}

    def over_threshold(self, scored: Scored) -> list[int]:
        """The arrival numbers of the reports that call for an alert."""
        return list(scored.arrivals[scored.top_scores >= self._replica.model.threshold].tolist())

    def mentioning(self, candidates: Sequence[int]) -> set[int]:
        """Every report whose stored list has one of these, and perhaps some whose list once had."""
        found: set[int] = set()
        for number in {candidate >> _LOG_BITS for candidate in candidates}:
            pairs = np.frombuffer(self._store.read_log(_log_key(number)), _ARRIVAL).reshape(-1, 2)
            found.update(pairs[np.isin(pairs[:, 0], candidates), 1].tolist())
        return found

    def drawn_to(self, candidates: Sequence[int]) -> set[int]:
        """The later reports that best match these, whose lists may not have had them before a correction."""
        found: set[int] = set()
        for candidate in candidates:
            with self._replica.lock:
                if report_id := self._replica.linker.report_ids([candidate])[0]:
                    found.update(self._replica.linker.later(report_id, self._top).arrivals[0].tolist())
        return found - {-1}

    def delete(self, report_ids: Iterable[str]) -> None:
        """Removes the lists of those of these reports that are still erased."""
        with self._replica.lock:
            register = self._replica.register
            entries = [
                Entry(report_key(name), None, register.sequence) for name in report_ids if name in register.erased
            ]
        self._store.put(entries)

    def rebuild(self) -> Iterator[None]:
        """Writes every list again, a slice at each step."""
        replica = self._replica
        self._store.clear_logs([_log_key(number) for number in range((replica.register.next_arrival >> _LOG_BITS) + 1)])
        replica.catch_up()  # Another worker may have stored, and lost, lists that are ahead of this index.
        with replica.lock:
            erased, stop = list(replica.register.erased), replica.register.next_arrival
        self.delete(erased)
        for some in slices(range(stop)[::-1]):  # The newest first, since those are the ones that get looked up.
            self.score_afresh(some)
            yield

    def _lists(self, arrivals: Sequence[int], explain: bool) -> _Lists:
        replica = self._replica
        with replica.lock:
            version, (live, history) = replica.register.sequence, self._held(arrivals)
            lines = {report_id: self._no_candidates(report_id) for report_id in history.values()}
            if not live:
                return _Lists(lines, version, np.zeros((0, 2), _ARRIVAL), _NONE_SCORED)
            matches = self._match(live)
            lines.update(zip(live.values(), matches.lines(), strict=True))
            if explain and len(replica.explained) < _MOST_EXPLAINED:
                replica.explained |= _by_arrival(live, matches)
        scored, (rows, columns) = Scored(np.array(list(live)), matches.scores[:, 0]), np.nonzero(matches.arrivals >= 0)
        mentions = np.column_stack([matches.arrivals[rows, columns], scored.arrivals[rows]]).astype(_ARRIVAL)
        return _Lists(lines, version, mentions, scored)

    def _put(self, lists: _Lists, replace: bool) -> Scored:
        if len(lists.mentions):  # First, so that no list is ever stored without its mentions.
            self._store.append(_logs(lists.mentions))
        entries = [Entry(report_key(report_id), line, lists.version) for report_id, line in lists.lines.items()]
        self._store.put(entries, replace=replace)
        return lists.scored

    def _in_stored_lists(self, mentions: np.ndarray) -> np.ndarray:
        with self._replica.lock:
            candidates, reports = map(self._replica.linker.report_ids, mentions.T.tolist())
        names = list(set(filter(None, reports)))
        stored = {
            (candidate["report_id"], name)
            for name, line in zip(names, self._store.get_many(list(map(report_key, names))), strict=True)
            for candidate in (orjson.loads(line)["candidates"] if line else ())
        }
        return np.array([pair in stored for pair in zip(candidates, reports, strict=True)], bool)

    def _held(self, arrivals: Sequence[int]) -> tuple[dict[int, str], dict[int, str]]:
        """The ids of the live reports among these, and of the backfilled."""
        groups: tuple[dict[int, str], dict[int, str]] = ({}, {})
        backfilled = self._replica.register.rows["backfill"][list(arrivals)].tolist()
        for arrival, name, backfill in zip(
            arrivals, self._replica.linker.report_ids(arrivals), backfilled, strict=True
        ):
            if name is not None:
                groups[backfill][arrival] = name
        return groups

    def _match(self, reports: dict[int, str]) -> Matches:
        return self._replica.linker.match(list(reports.values()), self._top)

    def _no_candidates(self, report_id: str) -> bytes:
        finding = Finding(report_id=report_id, model_version=self._replica.model.version, candidates=[])
        return finding.model_dump_json().encode()


def _by_arrival(reports: dict[int, str], matches: Matches) -> dict[int, list[Explained]]:
    arrivals = list(reports)
    return {arrivals[row]: candidates for row, candidates in matches.over_threshold().items()}


def _log_key(number: int) -> str:
    return f"mentions:{number}"


def _logs(pairs: np.ndarray) -> dict[str, bytes]:
    pairs = pairs[np.argsort(pairs[:, 0])]
    numbers, starts = np.unique(pairs[:, 0] >> _LOG_BITS, return_index=True)
    bounds = [*starts.tolist(), len(pairs)]
    return {_log_key(number): pairs[bounds[n] : bounds[n + 1]].tobytes() for n, number in enumerate(numbers.tolist())}
