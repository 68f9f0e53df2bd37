"""What the risk model says about one person."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

QUESTIONS = ("any", "level_1", "level_2", "level_3")
"""The order of the last axis of every array of probabilities or outcomes."""

Factor = Literal["latest_charges", "age", "time_since", "earlier_bookings"]


class Probabilities(BaseModel):
    """That a new charge is recorded within the horizon. `any` is at least each level, and at most their sum."""

    any: float = Field(ge=0, le=1)
    level_1: float = Field(ge=0, le=1, description="The most severe level.")
    level_2: float = Field(ge=0, le=1)
    level_3: float = Field(ge=0, le=1)


class Reason(BaseModel):
    """One part of the difference between `probability.any` and `base_rate.any`. The parts add up to it."""

    factor: Factor
    text: str = Field(description='In plain words, such as "Last booked 3 years ago".')
    effect: float = Field(description="How much this raises the probability of any charge; negative if it lowers it.")


class Prediction(BaseModel):
    """The chance that a charge is recorded. Records reflect policing as well as conduct: a person must decide."""

    prediction_id: str
    person_id: str
    as_of: datetime = Field(description="Bookings up to this moment were read, and the horizon starts here.")
    horizon_days: int
    model_version: str
    probability: Probabilities
    base_rate: Probabilities = Field(description="The share of everyone in the training records who was charged.")
    reasons: list[Reason] = Field(description="The largest effect first.")
