"""Keeps other sites out of the console, and the console's pages away from other sites."""

from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from caselink.console.signin.choice import is_loopback
from caselink.schemas import limits
from caselink.schemas.console import ConsoleSettings

# A link elsewhere may lead to these. They hold no data.
_ENTRANCES = {"/", "/sign-in", "/signed-in"}


class Guard:
    """Checks each request before anything reads it, and puts the protective headers on each response."""

    def __init__(self, app: ASGIApp, settings: ConsoleSettings) -> None:
        self._app = app
        self._public = urlsplit(str(settings.public_url)) if settings.public_url else None
        tiles = f" {_origin(settings.tile_url)}" if settings.tile_url else ""
        self._headers = {
            "Content-Security-Policy": (
                f"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:{tiles}; "
                "font-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
            ),
            "Cross-Origin-Resource-Policy": "same-origin",
            "Referrer-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_protected(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(self._headers)
                headers["Cache-Control"] = "no-cache" if scope["path"].startswith("/static/") else "no-store"
            await send(message)

        refusal = self._refusal(scope) if scope["type"] == "http" else None
        app = JSONResponse({"detail": refusal[1]}, refusal[0]) if refusal else self._app
        await app(scope, receive, send_protected)

    def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        # A site can point its own name at this machine, and would then count as the same origin.
        if not self._is_ours(host):
            return 421, "The console does not answer to this host name. A proxy must pass on console.public_url's."
        entering = scope["method"] == "GET" and scope["path"] in _ENTRANCES
        own = f"{self._public.scheme}://{self._public.netloc}" if self._public else f"http://{host}"
        foreign = headers.get("origin", own) != own or headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if foreign and not entering:
            return 403, "Another site may not call the console."
        if "transfer-encoding" in headers:
            return 411, "Send the request with a Content-Length."
        if int(headers.get("content-length", 0)) > limits.EVENT_BYTES:
            return 413, f"The request is over the limit of {limits.EVENT_BYTES:,} bytes."
        return None

    def _is_ours(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        return name == self._public.hostname if self._public else is_loopback(name)


def _origin(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}"
