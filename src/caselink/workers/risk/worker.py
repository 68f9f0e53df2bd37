"""The two stages of risk, on the shared loop."""

from caselink.engine.risk.model import RiskModel
from caselink.schemas.settings import Settings
from caselink.workers import metrics
from caselink.workers.backends import open_store, open_transport
from caselink.workers.risk.intake import Intake
from caselink.workers.risk.people import People
from caselink.workers.worker import Worker


def risk_worker(model: RiskModel, settings: Settings) -> Worker:
    """A worker that is complete by itself. More of them divide the people between them."""
    metrics.show_model("risk", model.version)
    metrics.DRIFT_REFERENCE.labels("probability").set(model.manifest.metrics["mean_at_booking"]["any"])
    transport, store = open_transport(settings), open_store(settings)
    return Worker(settings, transport, store, [Intake(settings), People(model, settings, transport, store)])
