import re
from contextlib import contextmanager

import httpx2
import pytest
from joserfc.jwk import RSAKey

from caselink.console.signin import oidc
from caselink.console.signin.choice import choose_sign_in
from caselink.schemas.console import ConsoleSettings
from caselink.schemas.errors import CaselinkError
from caselink.schemas.settings import Settings
from scripts.servers.process import free_port
from tests.console.provider import CLIENT_ID, CLIENT_SECRET, Provider
from tests.console.running import running

ANALYST_ROLE, PERSON_ROLE = "caselink-analyst", "caselink-person-lookup"
PUBLIC = "https://console.example"


@pytest.fixture(scope="module")
def routes(filled) -> set[tuple[str, str]]:
    """Read from the app, so that a new route is tested without being listed here."""
    paths = filled.get("openapi.json")["paths"]
    assert len(paths) >= 15
    return {(method.upper(), path) for path, methods in paths.items() for method in methods}


def answered(http: httpx2.Client, routes, refusal: int, **headers: str) -> set[str]:
    """The paths that did not give this refusal."""
    statuses = {path: http.request(method, path, json={}, headers=headers).status_code for method, path in routes}
    return {path for path, status in statuses.items() if status != refusal}


def check_roles(http: httpx2.Client, routes, become) -> None:
    everything = {path for _, path in routes}
    for roles, allowed in {
        (): set(),
        ("some-other-role",): set(),
        (ANALYST_ROLE,): everything - {"/api/person"},
        (PERSON_ROLE,): {"/api/person", "/api/assessment"},
        (ANALYST_ROLE, PERSON_ROLE): everything,
    }.items():
        become(list(roles))
        assert answered(http, routes, 401) == everything
        assert answered(http, routes, 403) == allowed, roles


@contextmanager
def elsewhere(folder, model_folder, **console):
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    with running(Settings(data=folder), model_folder, port=port, public_url=url, **console) as started:
        yield started


@pytest.mark.parametrize("headers", [{"Authorization": ""}, {"Authorization": "Bearer wrong"}, {"X-Analyst": "%20"}])
def test_every_route_needs_the_token_and_a_name(filled, routes, headers):
    assert answered(filled.http, {*routes, ("GET", "/api/openapi.json")}, 401, **headers) == set()


def test_the_token_alone_does_not_open_people(embedded, model_folder, routes):
    with running(embedded, model_folder) as console:
        assert answered(console.http, routes, 403) == {path for _, path in routes} - {"/api/person"}


def test_the_pages_that_need_no_sign_in_hold_no_data(filled):
    session = filled.http.get("session", headers={"Authorization": ""}).json()
    assert session.keys() == {"method", "problem", "needs_name"}
    assert [filled.http.get(path).status_code for path in ("docs", "redoc", "openapi.json")] == [404] * 3


def test_a_trusted_proxy_names_the_caller_and_the_roles(tmp_path, model_folder, routes):
    with elsewhere(tmp_path, model_folder, sign_in="proxy", trusted_proxies=["127.0.0.1"]) as console:
        http = console.http
        assert answered(http, routes, 401) == set()
        twice = [("X-Forwarded-User", "analyst-2"), ("X-Forwarded-User", "analyst-1")]
        assert http.get("api/queue", headers=[*twice, ("X-Forwarded-Groups", ANALYST_ROLE)]).status_code == 401

        http.headers = {"X-Forwarded-User": "análista-1".encode()}
        check_roles(http, routes, lambda roles: http.headers.update({"X-Forwarded-Groups": ", ".join(roles)}))
        assert console.accesses()[-1]["analyst"] == "análista-1"


def test_headers_from_any_other_address_are_not_believed(tmp_path, model_folder, routes):
    claimed = {"X-Forwarded-User": "analyst-1", "X-Forwarded-Groups": ANALYST_ROLE, "X-Forwarded-For": "127.0.0.9"}
    with elsewhere(tmp_path, model_folder, sign_in="proxy", trusted_proxies=["127.0.0.9"]) as console:
        assert answered(console.http, routes, 401, **claimed) == set()


@pytest.fixture(scope="module")
def behind_oidc(tmp_path_factory, model_folder):
    client = {"oidc_client_id": CLIENT_ID, "oidc_client_secret": CLIENT_SECRET, "oidc_roles_claim": "realm.roles"}
    folder = tmp_path_factory.mktemp("oidc")
    with (
        Provider() as provider,
        elsewhere(folder, model_folder, sign_in="oidc", oidc_issuer=provider.url, **client) as one,
    ):
        yield provider, one.http


@pytest.fixture
def sign_in(behind_oidc):
    provider, http = behind_oidc
    http.cookies.clear()

    def with_claims(roles=(ANALYST_ROLE,), **claims) -> httpx2.Response:
        provider.claims = {"preferred_username": "analyst-1", "realm": {"roles": list(roles)}, **claims}
        return http.get("sign-in", follow_redirects=True)

    return with_claims


def test_oidc_names_the_caller_and_the_roles(behind_oidc, sign_in, routes):
    _, http = behind_oidc
    assert answered(http, routes, 401) == set()
    check_roles(http, routes, sign_in)
    assert http.get("session").json()["caller"]["name"] == "analyst-1"


@pytest.mark.parametrize("claims", [{"aud": "other"}, {"iss": "http://127.0.0.1/other"}, {"nonce": "old"}, {"exp": 1}])
def test_an_id_token_that_is_not_for_this_sign_in_is_refused(behind_oidc, sign_in, claims):
    assert sign_in(**claims).status_code == 401
    assert behind_oidc[1].get("api/queue").status_code == 401


def test_an_id_token_signed_with_another_key_is_refused(behind_oidc, sign_in, monkeypatch):
    monkeypatch.setattr(behind_oidc[0], "signing_key", RSAKey.generate_key(2048))
    assert sign_in().status_code == 401


def test_a_sign_in_begun_in_another_browser_is_refused(behind_oidc, sign_in):
    _, http = behind_oidc
    callback = http.get(http.get("sign-in").headers["location"]).headers["location"]
    http.cookies.clear()
    assert http.get(callback).status_code == 401


def test_signing_out_ends_every_copy_of_the_cookie(behind_oidc, sign_in):
    _, http = behind_oidc
    sign_in()
    copy = {"Cookie": f"caselink={http.cookies['caselink']}"}
    assert http.get("api/queue", headers=copy).status_code == 200
    http.post("sign-out")
    assert http.get("api/queue", headers=copy).status_code == 401


def test_a_session_expires(behind_oidc, sign_in, monkeypatch):
    monkeypatch.setattr(oidc, "SESSION_SECONDS", -1)
    assert sign_in().status_code == 200
    assert behind_oidc[1].get("api/queue").status_code == 401


@pytest.mark.parametrize(
    ("console", "cause"),
    [
        ({"host": "0.0.0.0"}, "without sign-in"),
        ({"host": "::"}, "without sign-in"),
        ({"host": ""}, "without sign-in"),
        ({"host": "console.example"}, "without sign-in"),
        ({"public_url": PUBLIC}, "without sign-in"),
        ({"sign_in": "proxy", "public_url": PUBLIC}, "console.trusted_proxies"),
        ({"sign_in": "proxy", "public_url": PUBLIC, "trusted_proxies": ["0.0.0.0/0"]}, "trusts every address"),
        ({"sign_in": "oidc", "public_url": PUBLIC}, "console.oidc_issuer and console.oidc_client_id"),
        ({"sign_in": "oidc", "public_url": PUBLIC, "oidc_issuer": "http://id.example", "oidc_client_id": "c"}, "https"),
        ({"person_role": ANALYST_ROLE}, "their own role"),
    ],
)
def test_settings_that_would_leave_it_open_are_refused(console, cause):
    with pytest.raises(CaselinkError, match=re.escape(cause)):
        choose_sign_in(ConsoleSettings(**console))
