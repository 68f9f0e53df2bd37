import pytest

from caselink.schemas import limits

LOOKUP = {"person_id": "person-1", "purpose": "a test of the guard"}


@pytest.mark.parametrize("host", ["rebound.example", "rebound.example:8642", "127.0.0.1.rebound.example", "[", ""])
@pytest.mark.parametrize("path", ["", "session", "api/queue"])
def test_another_host_name_is_refused(filled, host, path):
    assert filled.http.get(path, headers={"Host": host}).status_code == 421


@pytest.mark.parametrize("host", ["localhost:9000", "[::1]:8642", "127.0.0.1"])
def test_any_loopback_name_is_answered_as_through_an_ssh_tunnel(filled, host):
    assert filled.http.get("api/queue", headers={"Host": host, "Origin": f"http://{host}"}).status_code == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_another_site_is_refused_even_with_the_token(filled, headers):
    logged = len(filled.accesses())
    answers = [
        filled.http.get("api/queue", headers=headers),
        filled.http.post("api/person", json=LOOKUP, headers=headers),
        filled.http.options("api/verdicts", headers={**headers, "Access-Control-Request-Method": "POST"}),
    ]
    assert [answer.status_code for answer in answers] == [403] * 3
    assert not any("access-control-allow-origin" in answer.headers for answer in answers)
    assert len(filled.accesses()) == logged


def test_a_link_from_another_site_opens_the_front_page_but_not_in_a_frame(filled):
    answer = filled.http.get("", headers={"Sec-Fetch-Site": "cross-site"})
    assert answer.status_code == 200
    assert "frame-ancestors 'none'" in answer.headers["content-security-policy"]


def test_answers_are_not_cached_and_name_no_other_host(filled):
    headers = filled.http.get("api/queue").headers
    assert headers["cache-control"] == "no-store"
    assert "http" not in headers["content-security-policy"]
    assert "unsafe" not in headers["content-security-policy"]


def test_a_body_past_the_limit_is_refused_unread(filled):
    answer = filled.http.post("api/similar", content=b" " * (limits.EVENT_BYTES + 1))
    assert (answer.status_code, "over the limit" in answer.json()["detail"]) == (413, True)
    assert filled.http.post("api/similar", content=iter([b"{}"])).status_code == 411
