"""The events that users publish."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, field_validator, model_validator

from caselink.schemas import limits
from caselink.schemas.times import End, Start, is_date_only


def _not_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("should be a number, not true or false")
    return value


Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=limits.TEXT_LENGTH)]
Number = BeforeValidator(_not_boolean)
Metres = Annotated[float, Field(ge=-limits.COORDINATE_METRES, le=limits.COORDINATE_METRES), Number]
PlaceKind = Literal["degrees", "metres"]


class Event(BaseModel):
    """Fields that caselink doesn't know are dropped."""

    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True, hide_input_in_errors=True)

    def to_json(self) -> bytes:
        """One spelling for one content, which parses back to an equal event in any zone."""
        return self.__pydantic_serializer__.to_json(self, exclude_defaults=True)


class Report(Event):
    """One recorded crime."""

    report_id: Text
    occurred_from: Start
    occurred_to: End | None = Field(None, description="The end of the window. A date alone is the whole day.")
    reported_at: Start | None = None
    lat: Annotated[float, Field(ge=-90, le=90), Number] | None = None
    lon: Annotated[float, Field(ge=-180, le=180), Number] | None = None
    x: Metres | None = None
    y: Metres | None = None
    behaviours: list[Text] = Field(max_length=limits.BEHAVIOURS)
    offenders: list[Text] = Field(
        default_factory=list, max_length=limits.OFFENDERS, description="Labels: reports that share one are linked."
    )
    incident_id: Text | None = Field(None, description="Reports of one incident are never each other's candidates.")
    behaviour_names: dict[Text, Text] = Field(
        default_factory=dict, max_length=limits.BEHAVIOURS, description="Readable names of coded behaviours."
    )
    details: dict[str, Any] = Field(default_factory=dict, description="Shown to the analyst; never reaches a model.")
    restore: bool = Field(False, description="Accept this report although its id was erased.")

    @model_validator(mode="before")
    @classmethod
    def _a_date_is_a_day(cls, fields: Any) -> Any:
        if isinstance(fields, dict) and fields.get("occurred_to") is None and is_date_only(fields.get("occurred_from")):
            return {**fields, "occurred_to": fields["occurred_from"]}
        return fields

    @field_validator("details")
    @classmethod
    def _shallow(cls, details: dict[str, Any]) -> dict[str, Any]:
        level: list[Any] = [details]
        for _ in range(limits.DETAILS_DEPTH):
            inner = (item for nest in level for item in (nest.values() if isinstance(nest, dict) else nest))
            if not (level := [item for item in inner if isinstance(item, dict | list)]):
                return details
        raise ValueError(f"is nested more than {limits.DETAILS_DEPTH} deep")

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if self.occurred_to is not None and self.occurred_to < self.occurred_from:
            raise ValueError("occurred_to: is before occurred_from")
        if (self.lat is None) != (self.lon is None):
            raise ValueError(f"{'lat' if self.lat is None else 'lon'}: is missing; give both lat and lon, or neither")
        if (self.x is None) != (self.y is None):
            raise ValueError(f"{'x' if self.x is None else 'y'}: is missing; give both x and y, or neither")
        if self.lat == 0 and self.lon == 0:  # What geocoders write when they fail.
            self.lat = self.lon = None
        if self.lat is not None and self.x is not None:
            raise ValueError("x: a place is lat and lon, or x and y, not both")
        return self

    @property
    def place_kind(self) -> PlaceKind | None:
        """None where the place is unknown."""
        return "degrees" if self.lat is not None else "metres" if self.x is not None else None


class ReportErasure(Event):
    """Removes a report from every store."""

    report_id: Text
    deleted: Literal[True]


class Verdict(Event):
    """An analyst's decision on a pair of reports. A later one on the same pair replaces it."""

    report_id: Text
    candidate_id: Text
    verdict: Literal["linked", "unlinked", "unsure"]
    reason: Annotated[str, StringConstraints(strip_whitespace=True, max_length=limits.REASON_LENGTH)]
    analyst: Text
    decided_at: Start | None = None

    @field_validator("verdict", mode="before")
    @classmethod
    def _any_case(cls, verdict: object) -> object:
        return verdict.strip().lower() if isinstance(verdict, str) else verdict

    @model_validator(mode="after")
    def _two_reports(self) -> Self:
        if self.report_id == self.candidate_id:
            raise ValueError("candidate_id: is the report itself")
        return self


class Charge(Event):
    """One count on a booking."""

    level: Annotated[int, Field(ge=1, le=3, description="1 is the most severe."), Number]
    category: Text
    code: Text | None = None


class Booking(Event):
    """The charges recorded against one person at one time."""

    person_id: Text
    booking_id: Text
    booked_at: Start
    age: Annotated[float, Field(ge=0, le=130), Number] | None = Field(None, description="Years at the booking.")
    charges: list[Charge] = Field(min_length=1, max_length=limits.CHARGES)
    race: Text | None = Field(None, description="For the audit alone; never a model input.")
    sex: Text | None = Field(None, description="For the audit alone; never a model input.")
    restore: bool = Field(False, description="Accept this booking although it was erased.")


class BookingErasure(Event):
    """Removes one booking or, with no `booking_id`, everything held on a person."""

    person_id: Text
    booking_id: Text | None = None
    deleted: Literal[True]
