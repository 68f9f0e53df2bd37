"""Sign-in on loopback: the start-up token, and a name that the analyst gives.

There is no cookie, because a browser would send it to every other server on this machine, whatever its port.
"""

import secrets
from urllib.parse import unquote

from fastapi import HTTPException, Request

from caselink.console.signin.caller import Caller, caller_with
from caselink.schemas.console import ConsoleSettings


class TokenSignIn:
    """Each request carries `Authorization: Bearer TOKEN`, and the percent-encoded name in `X-Analyst`."""

    def __init__(self, settings: ConsoleSettings) -> None:
        self.token = secrets.token_urlsafe(24)
        self._settings = settings

    def identify(self, request: Request) -> Caller:
        settings = self._settings
        given = request.headers.get("authorization", "")
        if not secrets.compare_digest(given.encode(), f"Bearer {self.token}".encode()):
            raise HTTPException(
                401,
                "Open the link that caselink printed when it started. The link changes at each start.",
                {"WWW-Authenticate": "Bearer"},
            )
        granted = [settings.analyst_role, settings.person_role] if settings.person_lookups else [settings.analyst_role]
        return caller_with(unquote(request.headers.get("x-analyst", "")), granted, settings)
