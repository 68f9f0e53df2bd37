"""Scoring: the workers share out the large jobs."""

from caselink.workers import topics
from caselink.workers.drift import measure_drift
from caselink.workers.linkage.findings import Findings
from caselink.workers.linkage.jobs import Job
from caselink.workers.linkage.replica import Replica
from caselink.workers.stage import Stage
from caselink.workers.transport.interface import Message, Record


class Scoring(Stage):
    """Stores each new report's candidates, and passes on which reports cross the threshold. It keeps no state."""

    name = "linkage-scoring"
    inputs = (topics.JOBS_TO_SCORE,)
    outputs = (topics.JOBS_TO_PUBLISH,)
    shared = True
    batch = 2

    def __init__(self, replica: Replica, findings: Findings) -> None:
        self._replica = replica
        self._findings = findings

    def process(self, records: list[Record]) -> list[Message]:
        jobs = (score_job(Job.read(record), self._replica, self._findings) for record in records)
        return [job.message(topics.JOBS_TO_PUBLISH) for job in jobs]


def score_job(job: Job, replica: Replica, findings: Findings) -> Job:
    """The job, scored by this worker's model."""
    replica.reach(job.sequence)
    arrivals = range(job.first, job.stop)
    scored = findings.score_afresh(arrivals) if job.scored_by else findings.score_new(arrivals, job.sequence)
    measure_drift(replica.model, top_scores=scored.top_scores).record()
    return job._replace(scored_by=replica.model.version, over_threshold=findings.over_threshold(scored))
