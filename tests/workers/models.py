"""Small models, trained once for all the tests of the stream."""

from functools import cache

from caselink.engine.linkage.model import LinkageModel
from caselink.engine.linkage.options import LinkageOptions
from caselink.engine.linkage.simulation import simulate_reports
from caselink.engine.linkage.training import train_linkage
from caselink.engine.risk.model import RiskModel
from caselink.engine.risk.options import RiskOptions
from caselink.engine.risk.simulation import simulate_bookings
from caselink.engine.risk.training import train_risk


@cache
def linkage_model(seed: int = 0) -> LinkageModel:
    return train_linkage(list(simulate_reports(600, seed=1)), options=LinkageOptions(seed=seed))


@cache
def risk_model() -> RiskModel:
    return train_risk(simulate_bookings(400), RiskOptions(quick=True))
