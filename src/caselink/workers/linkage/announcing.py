"""Turning one job into alerts, retractions and changes of series."""

from collections.abc import Iterable

from caselink.engine.series.book import SeriesBook
from caselink.schemas.events import Verdict
from caselink.schemas.findings import Finding
from caselink.schemas.series import Series
from caselink.workers.linkage.alerting import OpenAlerts
from caselink.workers.linkage.findings import Findings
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
        self._welcome()
        if self._job.corrected or self._job.erased:
            self._reconsider()
        with self._replica.lock:
            self._judge(reversed(list(self._replica.register.judged_since(self._job.after))))

    def _erase(self) -> None:
        self._findings.delete(self._job.erased)
        for report_id in self._job.erased:
            self.messages += self._alerts.retract(report_id, "erased")
            self.series += self._book.erase(report_id)

    def _welcome(self) -> None:
        """New reports, one by one, so that series don't depend on how reports were batched."""
        replica, arrivals = self._replica, range(self._job.first, self._job.stop)
        found = self._findings.alerts(self._job.over_threshold or [])
        with replica.lock:
            for arrival, report_id in zip(arrivals, replica.linker.report_ids(arrivals), strict=True):
                if report_id is None:
                    continue
                if offenders := replica.register.offenders(arrival):
                    self.series += self._book.label(report_id, offenders)
                if finding := found.get(report_id):
                    self._raise(finding, arrival, "")
                if pairs := replica.register.pairs.get(report_id):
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

        found = self._findings.alerts(self._findings.over_threshold(self._findings.score(arrivals)))
        with self._replica.lock:
            for arrival, name in zip(arrivals, linker.report_ids(arrivals), strict=True):
                if name is None or self._alerts.stands(name, found.get(name), corrected):
                    continue
                self.messages += self._alerts.retract(name, "corrected" if name in corrected else "candidates_changed")
                if name in found:
                    self._raise(found[name], arrival, f":{job.sequence}")
                else:
                    self.series += self._book.link(name, [])

    def _raise(self, finding: Finding, arrival: int, suffix: str) -> None:
        revision = self._replica.register.rows["revision"][arrival]
        self.messages += self._alerts.raise_alert(f"{finding.report_id}:{revision}{suffix}", finding)
        self.series += self._book.link(finding.report_id, finding.candidates)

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
