"""Alerts and dead letters: what subscribers read."""

from typing import Literal

from pydantic import BaseModel, Field

from caselink.schemas.findings import Candidate

RetractionReason = Literal["corrected", "erased", "candidates_changed"]


class Alert(BaseModel):
    """A report whose candidates cross the model's threshold. A report has at most one open alert."""

    alert_id: str = Field(description="A retraction reuses the id of the alert that it withdraws.")
    report_id: str
    status: Literal["raised", "retracted"]
    model_version: str
    candidates: list[Candidate] = Field(description="Those over the threshold, best first. None in a retraction.")
    reason: RetractionReason | None = Field(None, description="Why the alert was retracted.")


class DeadLetter(BaseModel):
    """An event that was refused, and why."""

    topic: str
    partition: int
    offset: int
    timestamp: int = Field(description="The refused record's, in milliseconds since 1970.")
    field: str | None = Field(description="The field at fault, where one is.")
    reason: str
    value_base64: str | None = Field(description="The event's first 256 KiB. Null where it had none, or was erased.")
    truncated: bool
    key_base64: str | None = None
    backfill: bool = False
