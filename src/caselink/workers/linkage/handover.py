"""Small jobs, straight from a worker's intake to its own publishing, which spares an alert the wait for a fetch."""

import threading
from collections import deque

from caselink.workers.linkage.jobs import Job

_KEPT = 16


class Handover:
    """Only a shortcut: each job has been committed to its topic too, so any of these may be dropped."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._jobs: deque[Job] = deque(maxlen=_KEPT)
        self._latest: int | None = None

    def offer(self, job: Job) -> None:
        """Intake has committed a job. A large one must be scored first, so only its coming is noted."""
        with self._changed:
            self._latest = job.sequence
            if job.is_small:
                self._jobs.append(job)
            self._changed.notify_all()

    def withdraw(self) -> None:
        """Another worker's intake may make the next job."""
        with self._changed:
            self._latest = None
            self._changed.notify_all()

    def wait(self, sequence: int, timeout: float) -> bool:
        """Waits for the job after `sequence`. False, at once, if it can only come from the topic."""
        with self._changed:
            self._changed.wait_for(lambda: self._latest != sequence, timeout)
            return self._latest == sequence or self.after(sequence) is not None

    def after(self, sequence: int) -> Job | None:
        """The job that follows, if it is here."""
        with self._changed:
            return next((job for job in reversed(self._jobs) if job.after == sequence), None)
