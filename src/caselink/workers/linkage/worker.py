"""The linkage worker: complete by itself, and able to share its work with others."""

from caselink.engine.linkage.model import LinkageModel
from caselink.schemas.settings import Settings
from caselink.workers import metrics
from caselink.workers.backends import open_store, open_transport
from caselink.workers.linkage.findings import Findings
from caselink.workers.linkage.handover import Handover
from caselink.workers.linkage.intake import Intake
from caselink.workers.linkage.publishing import Publishing
from caselink.workers.linkage.replica import Replica
from caselink.workers.linkage.scoring import Scoring
from caselink.workers.worker import Worker


def linkage_worker(model: LinkageModel, settings: Settings) -> Worker:
    """A worker that has not started yet."""
    transport, store = open_transport(settings), open_store(settings)
    replica = Replica(model, transport, settings)
    findings, handover = Findings(replica, store, settings.top), Handover()
    stages = [
        Intake(replica, findings, handover, settings),
        Scoring(replica, findings),
        Publishing(replica, findings, handover, transport, store, settings),
    ]
    metrics.show_model("linkage", model.version)
    return Worker(settings, transport, store, stages, replica)
