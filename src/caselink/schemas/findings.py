"""What linkage says about one report."""

from typing import Literal

from pydantic import BaseModel, Field

Evidence = Literal[
    "base_rate", "distance", "time_gap", "routine", "density", "behaviour", "style", "solved_series", "other_candidates"
]


class Contribution(BaseModel):
    """One part of a candidate's score. The parts add up to the score."""

    evidence: Evidence
    label: str = Field(description='In plain words, such as "0.4 km apart" or "Pried (1607)".')
    log_odds: float
    behaviour: str | None = Field(None, description="The shared behaviour, where `evidence` is `behaviour`.")
    share: float | None = Field(None, description="The share of training reports that have that behaviour.")


class Candidate(BaseModel):
    """An earlier report that may be the same offender's."""

    report_id: str
    score: float = Field(description="The log-odds of a link. From an uncalibrated model it only ranks.")
    probability: float | None = Field(description="Null where the model had no labels to calibrate on.")
    distance_km: float | None = Field(None, description="In explained candidates; null where a place is unknown.")
    gap_days: float | None = Field(None, description="In explained candidates: the time between the two windows.")
    explanation: list[Contribution] | None = None


class Finding(BaseModel):
    """A report's candidates, best first."""

    report_id: str
    model_version: str
    candidates: list[Candidate]
