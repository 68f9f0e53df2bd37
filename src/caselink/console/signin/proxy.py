"""Sign-in by a reverse proxy that has already checked the user and names them in a header."""

from ipaddress import ip_address

from fastapi import HTTPException, Request

from caselink.console.signin.caller import Caller, caller_with
from caselink.schemas.console import ConsoleSettings


class ProxySignIn:
    """Believes the headers only on a connection that comes from a trusted proxy."""

    def __init__(self, settings: ConsoleSettings) -> None:
        self._settings = settings

    def identify(self, request: Request) -> Caller:
        settings = self._settings
        if request.client is None or not any(ip_address(request.client.host) in n for n in settings.trusted_proxies):
            raise HTTPException(401, f"This request did not come through the proxy. Open {settings.public_url}.")
        names = _values(request, settings.proxy_user_header)
        roles = _values(request, settings.proxy_roles_header)
        # With two values, one may be the caller's own, passed on by a proxy that adds a header instead of setting it.
        if len(names) != 1 or len(roles) > 1:
            raise HTTPException(
                401,
                f"The proxy must send {settings.proxy_user_header} once, and {settings.proxy_roles_header} at most "
                "once. Tell whoever runs it.",
            )
        return caller_with(names[0], [role.strip() for role in "".join(roles).split(",")], settings)


def _values(request: Request, header: str) -> list[str]:
    """Proxies send names in UTF-8, which Starlette has read as Latin-1."""
    return [value.encode("latin-1").decode(errors="replace") for value in request.headers.getlist(header)]
