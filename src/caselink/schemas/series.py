"""What linkage says about a series: reports that are, or seem to be, one offender's."""

from typing import Literal

from pydantic import BaseModel, Field

Basis = Literal["confirmed", "solved", "suggested"]


class SeriesLink(BaseModel):
    """One of the links that hold a series together."""

    report_id: str
    candidate_id: str
    basis: Basis = Field(description="An analyst's verdict, a shared offender, or only the model's score.")
    probability: float | None = Field(None, description="Of a suggested link, where the model is calibrated.")


class Series(BaseModel):
    """A series as it now stands, and the change that made it so. The highest revision is the current one."""

    series_id: str
    revision: int
    status: Literal["active", "merged", "dissolved"]
    change: Literal["created", "updated", "merged", "split", "dissolved"]
    report_ids: list[str] = Field(description="Empty unless the series is active.")
    solved_report_ids: list[str] = Field(default_factory=list, description="The members that name an offender.")
    links: list[SeriesLink] = Field(default_factory=list)
    merged_into: str | None = Field(None, description="Where a merged series' reports went.")
    merged_from: list[str] = Field(default_factory=list, description="The series that this change took in whole.")
    split_from: list[str] = Field(default_factory=list, description="The series that this change took a part of.")
    split_into: list[str] = Field(default_factory=list, description="The series that took a part in this change.")
