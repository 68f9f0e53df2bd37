"""One person's prediction. No route lists, ranks or searches people."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from caselink.console.desk import AtDesk
from caselink.console.signin.caller import PersonReader
from caselink.schemas.events import Text
from caselink.schemas.predictions import Prediction

router = APIRouter(tags=["People"])

LIMITS = [
    "This is the chance that a charge is recorded, not that an offence is committed. Records reflect where and whom "
    "the police stop as well as what people do.",
    "It describes people with similar records. It is no evidence that this person has done, or will do, anything.",
    "Race and sex are not inputs, but errors can still differ between groups. Read the model's audit.",
    "The model sees bookings alone. It knows nothing of convictions, time in custody or present circumstances.",
    "A person must make any decision, and on other grounds too. The EU AI Act bans or regulates such use.",
]


class Lookup(BaseModel):
    """Whom, and why. Both go to the access log."""

    model_config = ConfigDict(extra="forbid")

    person_id: Text
    purpose: Annotated[str, StringConstraints(strip_whitespace=True, min_length=10, max_length=500)]


class PersonPage(BaseModel):
    """A prediction, and what it cannot say."""

    prediction: Prediction | None = Field(
        description="Null for someone unknown, erased, under 18 or of unknown age, and once a prediction has expired."
    )
    limits: list[str]


@router.post("/person")
def look_up(lookup: Lookup, caller: PersonReader, desk: AtDesk) -> PersonPage:
    """One person's latest prediction. It is a POST so that the id stays out of browser histories and proxy logs."""
    desk.access_log.record(caller, "person", person_id=lookup.person_id, purpose=lookup.purpose)
    return PersonPage(prediction=desk.client.prediction(lookup.person_id), limits=LIMITS)
