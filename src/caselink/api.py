"""The Python API: the same objects that the commands and the workers use. See docs/python.md."""

from collections.abc import Iterable, Mapping
from datetime import UTC, tzinfo

from caselink.engine.linkage.linker import Linker
from caselink.engine.linkage.matches import Matches
from caselink.engine.linkage.model import LinkageModel
from caselink.engine.linkage.options import LinkageOptions
from caselink.engine.linkage.simulation import simulate_reports
from caselink.engine.risk.model import RiskModel
from caselink.engine.risk.options import RiskOptions
from caselink.engine.risk.simulation import simulate_bookings
from caselink.files.events import read_bookings, read_feature_map, read_reports, read_verdicts
from caselink.schemas.alerts import Alert, DeadLetter
from caselink.schemas.errors import CaselinkError, EventError
from caselink.schemas.events import Booking, BookingErasure, Charge, Report, ReportErasure, Verdict
from caselink.schemas.findings import Candidate, Contribution, Finding
from caselink.schemas.predictions import Prediction
from caselink.schemas.progress import Progress, silent
from caselink.schemas.series import Series
from caselink.schemas.settings import Settings, load_settings
from caselink.workers.client import Client
from caselink.workers.linkage.worker import linkage_worker
from caselink.workers.risk.worker import risk_worker

__all__ = [
    "Alert",
    "Booking",
    "BookingErasure",
    "Candidate",
    "CaselinkError",
    "Charge",
    "Client",
    "Contribution",
    "DeadLetter",
    "EventError",
    "Finding",
    "LinkageModel",
    "LinkageOptions",
    "Linker",
    "Matches",
    "Prediction",
    "Report",
    "ReportErasure",
    "RiskModel",
    "RiskOptions",
    "Series",
    "Settings",
    "Verdict",
    "linkage_worker",
    "load_settings",
    "read_bookings",
    "read_feature_map",
    "read_reports",
    "read_verdicts",
    "risk_worker",
    "simulate_bookings",
    "simulate_reports",
    "train_linkage",
    "train_risk",
]


# Training is imported when it is called, so that a program that only serves never loads torch.


def train_linkage(
    reports: Iterable[Report],
    *,
    feature_map: Mapping[str, str] | None = None,
    verdicts: Iterable[Verdict] = (),
    options: LinkageOptions | None = None,
    progress: Progress = silent,
) -> LinkageModel:
    """A linkage model from reports in their order of arrival, labelled or not."""
    from caselink.engine.linkage import training

    chosen = options or LinkageOptions()
    return training.train_linkage(
        reports, feature_map=feature_map, verdicts=verdicts, options=chosen, progress=progress
    )


def train_risk(
    bookings: Iterable[Booking], *, options: RiskOptions | None = None, zone: tzinfo = UTC, progress: Progress = silent
) -> RiskModel:
    """A risk model from bookings that span more than the horizon."""
    from caselink.engine.risk import training

    return training.train_risk(bookings, options or RiskOptions(), progress, zone=zone)
