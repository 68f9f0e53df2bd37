"""The web app: the JSON API under /api, and the static pages that call it."""

import mimetypes
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel

from caselink.console.desk import Desk
from caselink.console.guard import Guard
from caselink.console.routes import context, leads, model, people, reports, series
from caselink.console.signin.caller import NEEDS_NAME, SignIn, signed_in
from caselink.console.signin.oidc import OidcSignIn
from caselink.schemas.errors import CaselinkError, EventError

_STATIC = Path(__file__).parent / "static"
_ABOUT = """Review leads, record verdicts and look up one person's prediction.

With a start-up token, send it as `Authorization: Bearer TOKEN` and your name, percent-encoded, as `X-Analyst`.
Every error is `{"detail": "what was wrong and what to do"}`."""


class Problem(BaseModel):
    """Any error."""

    detail: str


def build_app(desk: Desk, sign_in: SignIn) -> FastAPI:
    """The console as an ASGI app."""
    app = FastAPI(
        title="caselink",
        version=version("caselink"),
        description=_ABOUT,
        openapi_url=None,  # It is served below, behind sign-in. Swagger UI would load scripts from another host.
        telemetry={"exclude": lambda _: True},  # A trace would carry the report ids in each address.
    )
    app.state.desk = desk
    app.state.sign_in = sign_in

    # HTTPBearer only describes the token in the OpenAPI document; `signed_in` does the checking.
    api = APIRouter(
        prefix="/api",
        dependencies=[Depends(signed_in), Depends(HTTPBearer(auto_error=False))],
        responses={"4XX": {"model": Problem}, 503: {"model": Problem}},
    )
    for module in (leads, series, reports, people, model, context):
        api.include_router(module.router)
    api.add_api_route("/openapi.json", lambda: app.openapi(), include_in_schema=False)
    app.include_router(api)

    app.add_api_route("/session", _session, include_in_schema=False)
    app.add_route("/", lambda _: FileResponse(_STATIC / "index.html"))
    mimetypes.add_type("text/javascript", ".js")  # Some Windows registries say text/plain, which a module may not be.
    app.mount("/static", StaticFiles(directory=_STATIC))

    app.add_exception_handler(RequestValidationError, _explain)
    app.add_exception_handler(CaselinkError, _explain)
    if isinstance(sign_in, OidcSignIn):
        sign_in.install(app)
    app.add_middleware(Guard, settings=desk.settings.console)
    return app


async def _session(request: Request) -> dict[str, Any]:
    """Tells the page whether to start, or which way of signing in to offer."""
    method = request.app.state.desk.settings.console.sign_in
    try:
        return {"method": method, "caller": await signed_in(request)}
    except HTTPException as refusal:
        return {"method": method, "problem": refusal.detail, "needs_name": refusal.detail == NEEDS_NAME}


async def _explain(_: Request, error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        field = first["loc"][-1] if first["type"] != "json_invalid" else "body"
        error = EventError(None if field == "query" else str(field), first["msg"].removeprefix("Value error, "))
    return JSONResponse({"detail": str(error)}, 422 if isinstance(error, EventError) else 503)
