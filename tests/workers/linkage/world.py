"""One simulated case base, and models trained on most of it."""

from functools import cache

from caselink.engine.linkage.model import LinkageModel
from caselink.engine.linkage.options import LinkageOptions
from caselink.engine.linkage.simulation import simulate_reports
from caselink.engine.linkage.training import train_linkage
from caselink.schemas.events import Report


@cache
def world() -> list[Report]:
    return list(simulate_reports(2_400, seed=11))


@cache
def world_model(seed: int = 0) -> LinkageModel:
    return train_linkage(world()[:1_800], options=LinkageOptions(seed=seed))
