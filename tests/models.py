"""Small trained models, each made once for the whole suite."""

from functools import cache

from caselink.engine.linkage.model import LinkageModel
from caselink.engine.linkage.simulation import simulate_reports
from caselink.engine.linkage.training import train_linkage
from caselink.engine.risk.model import RiskModel
from caselink.engine.risk.options import RiskOptions
from caselink.engine.risk.simulation import simulate_bookings
from caselink.engine.risk.training import train_risk
from caselink.schemas.events import Report

TRAINED_ON = 600


@cache
def small_case_base() -> tuple[Report, ...]:
    """Simulated reports. The small linkage model is trained on the first TRAINED_ON."""
    return tuple(simulate_reports(1200, seed=3))


@cache
def small_linkage_model() -> LinkageModel:
    return train_linkage(small_case_base()[:TRAINED_ON])


@cache
def small_risk_model(seed: int = 0) -> RiskModel:
    return train_risk(simulate_bookings(400, seed), RiskOptions(quick=True))
