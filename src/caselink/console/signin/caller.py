"""A signed-in caller, and the two roles."""

from collections.abc import Collection
from typing import Annotated, Literal, Protocol

from fastapi import Depends, HTTPException, Request
from pydantic import BaseModel, ValidationError

from caselink.schemas import limits
from caselink.schemas.console import ConsoleSettings
from caselink.schemas.events import Text

Role = Literal["analyst", "person_lookup"]
NEEDS_NAME = f"The console needs your name, in 1 to {limits.TEXT_LENGTH} characters."


class Caller(BaseModel):
    """Whose name goes on verdicts and in the access log."""

    name: Text
    roles: list[Role]


class SignIn(Protocol):
    """One way of signing in."""

    def identify(self, request: Request) -> Caller:
        """The caller, or a 401 that says how to sign in."""


def caller_with(name: str, granted: Collection[str], settings: ConsoleSettings) -> Caller:
    """A caller, with the agency's names for roles turned into ours."""
    ours: dict[Role, str] = {"analyst": settings.analyst_role, "person_lookup": settings.person_role}
    try:
        return Caller(name=name, roles=[role for role, theirs in ours.items() if theirs in granted])
    except ValidationError:
        raise HTTPException(401, NEEDS_NAME) from None


async def signed_in(request: Request) -> Caller:
    """Anyone who is signed in, whatever their roles."""
    sign_in: SignIn = request.app.state.sign_in
    return sign_in.identify(request)


SignedIn = Annotated[Caller, Depends(signed_in)]


async def analyst(caller: SignedIn) -> Caller:
    """A caller who may see reports and record verdicts."""
    return _holding(caller, "analyst", "Reports and verdicts need the analyst role.")


async def person_reader(caller: SignedIn) -> Caller:
    """A caller who may look up a person."""
    return _holding(caller, "person_lookup", "Looking up a person needs its own role.")


async def any_role(caller: SignedIn) -> Caller:
    """A caller who holds either role."""
    return caller if caller.roles else await analyst(caller)


def _holding(caller: Caller, role: Role, refusal: str) -> Caller:
    if role not in caller.roles:
        raise HTTPException(403, f"{refusal} Ask whoever runs this console for it.")
    return caller


Analyst = Annotated[Caller, Depends(analyst)]
PersonReader = Annotated[Caller, Depends(person_reader)]
