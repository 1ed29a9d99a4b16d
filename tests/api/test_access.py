import pytest

from paretostream.api.access import check_exposure
from paretostream.errors import UserError
from tests.support.api import serving

TOKEN = "s3cret"
BEARER = {"authorization": f"Bearer {TOKEN}"}


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.7", "trainer"])
def test_address_beyond_loopback_needs_a_token_or_the_opt_out(host):
    with pytest.raises(UserError, match="--token"):
        check_exposure(host, "", no_token=False)
    check_exposure(host, TOKEN, no_token=False)
    check_exposure(host, None, no_token=True)


def test_token_guards_every_route_but_the_health_routes(source, log):
    with serving(source, log.writer(), token=TOKEN) as client:
        documented = client.get("/openapi.json", headers=BEARER).json()["paths"]
        paths = [*documented, "/", "/docs", "/openapi.json", "/v2/health/ready", "/unknown"]
        unguarded = {
            path
            for path in paths
            for method in ("GET", "POST")
            if client.request(method, path).status_code != 401
        }
        assert unguarded == {"/health/live", "/health/ready", "/v2/health/ready"}


def test_token_counts_only_whole_as_bearer_or_basic_password(source):
    wrong = [b"Bearer", b"Bearer s3cre", b"Bearer s3cret2", b"s3cret", b"Basic a", b"Bearer \xff"]
    with serving(source, token=TOKEN) as client:
        assert client.get("/metrics", headers=BEARER).status_code == 200
        assert client.get("/metrics", auth=("anyone", TOKEN)).status_code == 200
        assert client.get("/metrics", auth=(TOKEN, "")).status_code == 401
        for header in wrong:
            assert client.get("/metrics", headers={"authorization": header}).status_code == 401


@pytest.mark.parametrize(
    ("access", "accepted", "refused"),
    [
        ({}, ["localhost:1", "LOCALHOST", "[::1]:80", "[::1]"], ["a.test", "127.0.0.1.a.test:80"]),
        ({"allowed_hosts": ("*.a.test", "b:80")}, ["x.a.test", "b:1", "localhost"], ["xa.test"]),
        ({"token": TOKEN}, ["any.test"], []),
        ({"token": TOKEN, "allowed_hosts": ("b",)}, ["b"], ["any.test"]),
    ],
)
def test_host_header_must_be_one_that_no_web_page_can_rebind(source, access, accepted, refused):
    with serving(source, **access) as client:
        for host in accepted:
            assert client.get("/status", headers=BEARER | {"host": host}).status_code == 200
        for host in refused:
            response = client.get("/status", headers=BEARER | {"host": host})
            assert response.status_code == 403
            assert "--allowed-hosts" in response.json()["error"]


def test_page_of_another_origin_can_neither_post_nor_read(client, log):
    foreign = [{"origin": origin} for origin in ("https://a.test", "null", "http://127.0.0.1:1")]
    foreign.append({"sec-fetch-site": "cross-site", "sec-fetch-dest": "script"})
    for headers in foreign:
        assert client.post("/learn", json={"class": "x"}, headers=headers).status_code == 403
        assert client.post("/predict", json={"amount": 1}, headers=headers).status_code == 403
        assert client.get("/model", headers=headers).status_code == 403
    assert log.reader("rows", None).poll(0) == []


def test_own_page_and_links_to_it_are_served(client):
    link = {"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"}
    for headers in ({"origin": str(client.base_url)}, link):
        assert client.get("/status", headers=headers).status_code == 200
