"""Chooses the way of signing in, and refuses settings that would leave the console open."""

from ipaddress import ip_address

from caselink.console.signin.caller import SignIn
from caselink.console.signin.oidc import OidcSignIn
from caselink.console.signin.proxy import ProxySignIn
from caselink.console.signin.token import TokenSignIn
from caselink.schemas.console import ConsoleSettings
from caselink.schemas.errors import CaselinkError


def is_loopback(host: str) -> bool:
    """Whether a name or address can only mean this machine."""
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def choose_sign_in(settings: ConsoleSettings) -> SignIn:
    """The sign-in that the settings ask for."""
    if settings.analyst_role == settings.person_role:
        raise CaselinkError("console.person_role is the same as console.analyst_role. Look-ups need their own role.")
    if settings.sign_in == "oidc":
        _require(settings, "public_url", "oidc_issuer", "oidc_client_id")
        for name, url in (("public_url", settings.public_url), ("oidc_issuer", settings.oidc_issuer)):
            if url and url.scheme != "https" and not is_loopback(url.host or ""):
                raise CaselinkError(f"console.{name} must begin with https://, or sign-ins could be read on the way.")
        return OidcSignIn(settings)
    if settings.sign_in == "proxy":
        _require(settings, "public_url", "trusted_proxies")
        if any(network.prefixlen == 0 for network in settings.trusted_proxies):
            raise CaselinkError("console.trusted_proxies trusts every address, so anyone could claim any name.")
        return ProxySignIn(settings)
    for host in (settings.host, settings.public_url.host if settings.public_url else "localhost"):
        if not is_loopback(host or ""):
            raise CaselinkError(
                f'The console will not serve on "{host}" without sign-in, because other machines could reach it. '
                'Set console.sign_in to "oidc" or "proxy" (see docs/console.md), or stay on 127.0.0.1.'
            )
    return TokenSignIn(settings)


def _require(settings: ConsoleSettings, *names: str) -> None:
    if missing := [f"console.{name}" for name in names if not getattr(settings, name)]:
        raise CaselinkError(f'Sign-in by "{settings.sign_in}" also needs {" and ".join(missing)}. See docs/console.md.')
