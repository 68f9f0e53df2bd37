"""Turning one job into alerts, retractions and changes of series."""

from collections.abc import Callable, Iterable, Sequence

from caselink.engine.linkage.wording import Explained
from caselink.engine.series.book import SeriesBook
from caselink.schemas.events import Verdict
from caselink.schemas.series import Series
from caselink.workers.linkage.alerting import OpenAlerts
from caselink.workers.linkage.findings import Findings, slices
from caselink.workers.linkage.jobs import Job
from caselink.workers.linkage.register import Pair
from caselink.workers.linkage.replica import Replica
from caselink.workers.transport.interface import Message


class Announcement:
    """The index may be ahead of the job. Whatever it has that is newer, a later job will announce again."""

    def __init__(self, job: Job, replica: Replica, findings: Findings, alerts: OpenAlerts, book: SeriesBook) -> None:
        self.messages: list[Message] = []
        self.series: list[Series] = []
        self._job = job
        self._replica = replica
        self._findings = findings
        self._alerts = alerts
        self._book = book

    def make(self) -> None:
        """Fills `messages` and `series`, and brings the alerts, the book and the stored lists up to the job."""
        self._erase()
        for some in slices(range(self._job.first, self._job.stop)):
            self._visit(some, self._job.over_threshold or [], self._welcome)
        if self._job.corrected or self._job.erased:
            self._reconsider()
        self._findings.announced(self._job.stop)
        with self._replica.lock:
            self._judge(reversed(list(self._replica.register.judged_since(self._job.after))))

    def _erase(self) -> None:
        self._findings.delete(self._job.erased)
        for report_id in self._job.erased:
            self.messages += self._alerts.retract(report_id, "erased")
            self.series += self._book.erase(report_id)

    def _welcome(self, arrival: int, report_id: str, candidates: list[Explained]) -> None:
        """One new report at a time, so that series don't depend on how reports were batched."""
        register = self._replica.register
        if offenders := register.offenders(arrival):
            self.series += self._book.label(report_id, offenders)
        if candidates:
            self._raise(arrival, report_id, candidates, "")
        if pairs := register.pairs.get(report_id):
            self._judge(pairs)

    def _reconsider(self) -> None:
        """Scores again each corrected report, and each whose list has, or should have, a corrected or erased one."""
        job, linker = self._job, self._replica.linker
        with self._replica.lock:
            corrected = {
                name: at for at, name in zip(job.corrected, linker.report_ids(job.corrected), strict=True) if name
            }
            for report_id, arrival in corrected.items():
                self.series += self._book.label(report_id, self._replica.register.offenders(arrival))
            # The store may have been emptied, so alerts are found without it.
            alerted = linker.arrivals(self._alerts.naming([*corrected, *job.erased]))
        affected = {*job.corrected, *alerted, *self._findings.drawn_to(job.corrected)}
        affected |= self._findings.mentioning([*job.corrected, *job.erased.values()])
        arrivals = sorted(arrival for arrival in affected if arrival is not None and arrival < job.stop)

        def revise(arrival: int, name: str, candidates: list[Explained]) -> None:
            if self._alerts.stands(name, candidates, corrected):
                return
            self.messages += self._alerts.retract(name, "corrected" if name in corrected else "candidates_changed")
            if candidates:
                self._raise(arrival, name, candidates, f":{job.sequence}")
            else:
                self.series += self._book.link(name, [])

        for some in slices(arrivals):
            self._visit(some, self._findings.over_threshold(self._findings.revise(some)), revise)

    def _visit(
        self, arrivals: Sequence[int], over_threshold: list[int], visit: Callable[[int, str, list[Explained]], None]
    ) -> None:
        """Calls `visit` with each report that is still held, and its candidates that are over the threshold."""
        with self._replica.lock:
            found = self._findings.alerts([arrival for arrival in over_threshold if arrival in arrivals])
            for arrival, name in zip(arrivals, self._replica.linker.report_ids(arrivals), strict=True):
                if name is not None:
                    visit(arrival, name, found.get(arrival, []))

    def _raise(self, arrival: int, report_id: str, candidates: list[Explained], suffix: str) -> None:
        revision, version = self._replica.register.rows["revision"][arrival], self._replica.model.version
        self.messages += self._alerts.raise_alert(f"{report_id}:{revision}{suffix}", report_id, version, candidates)
        self.series += self._book.link(report_id, candidates)

    def _judge(self, pairs: Iterable[Pair]) -> None:
        """A verdict counts once both its reports have been announced."""
        for pair in pairs:
            judgement = self._replica.register.judgements[pair]
            if judgement.sequences[-1] <= self._job.sequence and all(
                at is not None and at < self._job.stop for at in self._replica.linker.arrivals(pair)
            ):
                verdict = Verdict.model_construct(
                    report_id=pair[0], candidate_id=pair[1], verdict=judgement.verdict, reason="", analyst=""
                )
                self.series += self._book.judge(verdict)
