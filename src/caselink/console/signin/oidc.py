"""Sign-in with OpenID Connect: the authorisation code flow with PKCE, then a session held in memory."""

import secrets
import time
from typing import Any

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.starlette_client import OAuth
from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import PlainTextResponse, RedirectResponse
from starlette.middleware.sessions import SessionMiddleware

from caselink.console.signin.caller import Caller, caller_with
from caselink.schemas.console import ConsoleSettings

SESSION_SECONDS = 10 * 60 * 60


class OidcSignIn:
    """The cookie holds only a random key, so signing out ends the session for every copy of it."""

    def __init__(self, settings: ConsoleSettings) -> None:
        self._settings = settings
        self._home = str(settings.public_url).rstrip("/") + "/"
        self._sessions: dict[str, tuple[Caller, float]] = {}
        self._provider = OAuth().register(
            "provider",
            client_id=settings.oidc_client_id,
            client_secret=settings.oidc_client_secret and settings.oidc_client_secret.get_secret_value(),
            server_metadata_url=f"{str(settings.oidc_issuer).rstrip('/')}/.well-known/openid-configuration",
            client_kwargs={"scope": settings.oidc_scope, "code_challenge_method": "S256"},
        )

    def install(self, app: FastAPI) -> None:
        """Adds the cookie and the three routes of the flow."""
        app.add_middleware(
            SessionMiddleware,
            secret_key=secrets.token_urlsafe(),
            session_cookie="caselink",
            max_age=SESSION_SECONDS,
            https_only=self._home.startswith("https:"),
        )
        app.add_route("/sign-in", self._begin)
        app.add_route("/signed-in", self._finish)
        app.add_route("/sign-out", self._end, methods=["POST"])

    def identify(self, request: Request) -> Caller:
        caller, expires = self._sessions.get(request.session.get("key", ""), (None, 0.0))
        if caller is None or expires < time.time():
            raise HTTPException(401, "Sign in to go on.")
        return caller

    async def _begin(self, request: Request) -> Response:
        try:
            return await self._provider.authorize_redirect(request, f"{self._home}signed-in")
        except (httpx2.HTTPError, AuthlibBaseError, ValueError):
            return PlainTextResponse(
                "The sign-in provider did not answer. Try again, or check console.oidc_issuer.", 502
            )

    async def _finish(self, request: Request) -> Response:
        try:
            claims = (await self._provider.authorize_access_token(request))["userinfo"]
        except (httpx2.HTTPError, AuthlibBaseError, KeyError, ValueError):
            return PlainTextResponse(
                f"The provider did not confirm who you are. Open {self._home} and sign in again.", 401
            )
        name = claims.get("preferred_username") or claims.get("email") or claims["sub"]
        caller = caller_with(name, _roles(claims, self._settings.oidc_roles_claim), self._settings)
        now = time.time()
        self._sessions = {key: session for key, session in self._sessions.items() if session[1] > now}
        request.session["key"] = key = secrets.token_urlsafe()
        self._sessions[key] = (caller, now + SESSION_SECONDS)
        return RedirectResponse(self._home, 303)

    async def _end(self, request: Request) -> Response:
        self._sessions.pop(request.session.pop("key", ""), None)
        return Response(status_code=204)


def _roles(claims: dict[str, Any], claim: str) -> list[str]:
    """A claim's name may hold dots itself (Auth0 uses a URL), or be a path (Keycloak's realm_access.roles)."""
    found: Any = claims
    for step in [claim] if claim in claims else claim.split("."):
        found = found.get(step) if isinstance(found, dict) else None
    return found if isinstance(found, list) else [found] if isinstance(found, str) else []
