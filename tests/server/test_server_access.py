"""Who may call the server, and when it refuses to start. No test binds any address but 127.0.0.1."""

import json
import socket

import pytest

from fairseq_qe.server import listening
from fairseq_qe.server.access import LOOPBACK, TOKEN_VARIABLE, Access, read_token
from live_server import pairs, serving


@pytest.fixture(scope="module")
def client(judge):
    with serving(judge.model) as server:
        yield server.client


@pytest.fixture
def no_binding(monkeypatch):
    monkeypatch.delenv(TOKEN_VARIABLE, raising=False)
    monkeypatch.setattr(listening, "bound_socket", lambda *_: pytest.fail("it tried to bind"))


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.1", "qe.example", ""])
def test_another_address_needs_a_token(cli, no_binding, host):
    result = cli(f"serve --host={host}")
    assert result.status == 1 and result.err.count("\n") == 1 and TOKEN_VARIABLE in result.err
    assert Access(host, "s3cret").token == "s3cret"


@pytest.mark.parametrize("rows", [[], ["two words"], ["two", "lines"], ["schlüssel"]])
def test_a_token_file_must_hold_one_token(cli, no_binding, rows):
    result = cli("serve --token-file token", token=rows)
    assert result.status == 1 and "token: expected a token" in result.err


def test_the_token_is_the_files_or_else_the_environments(tmp_path, monkeypatch):
    (tmp_path / "token").write_text("from-file\n")
    monkeypatch.setenv(TOKEN_VARIABLE, "from-environment")
    assert (read_token(str(tmp_path / "token")), read_token(None)) == ("from-file", "from-environment")


def test_a_request_that_could_never_be_queued_is_a_mistake(cli, no_binding):
    assert "would not fit into the queue" in cli("serve --max-queue-lines 10").err


def test_a_port_in_use_is_reported_before_the_model_is_loaded(cli):
    with socket.create_server((LOOPBACK, 0)) as taken:
        port = taken.getsockname()[1]
        result = cli(f"serve --port {port} -m missing.pt")
    assert result.status == 1 and f"{LOOPBACK}, port {port}: " in result.err


def test_with_a_token_only_health_and_the_page_are_open(judge):
    with serving(judge.model, token="s3cret") as server:
        for wrong in (b"", b"Bearer", b"Bearer s3cre", b"Bearer s3cret2", b"Basic s3cret", b"Bearer \xe9"):
            for route in ("/score", "/rerank", "/check"):
                reply = server.client.post(route, json=pairs("a"), headers={b"Authorization": wrong})
                assert (reply.status_code, reply.headers["WWW-Authenticate"]) == (401, "Bearer")
        right = server.client.post("/score", json=pairs("a"), headers={"Authorization": "Bearer s3cret"})
        assert right.status_code == server.client.get("/health").status_code == 200
        schema = server.client.get("/openapi.json")
        assert schema.json()["paths"]["/score"]["post"]["security"] and "s3cret" not in schema.text


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost", 200),
        ("LOCALHOST:80", 200),
        ("[::1]:8000", 200),
        ("[::1]", 200),
        ("shop.example", 403),
        ("localhost.shop.example:8000", 403),
        ("127.0.0.1.shop.example", 403),
    ],
)
def test_on_loopback_the_host_header_must_name_loopback(client, host, status):
    assert client.get("/health", headers={"Host": host}).status_code == status
    assert client.post("/score", json=pairs("a"), headers={"Host": host}).status_code == status


@pytest.mark.parametrize(
    "content_type", [None, "text/plain", "text/plain; application/json", "application/x-www-form-urlencoded"]
)
def test_what_a_web_page_can_send_unasked_is_refused(client, content_type):
    headers = {"Content-Type": content_type} if content_type else {}
    assert client.post("/score", content=json.dumps(pairs("a")), headers=headers).status_code == 415


def test_a_web_page_gets_no_leave_to_send_json(client):
    headers = {"Origin": "http://shop.example", "Access-Control-Request-Method": "POST"}
    reply = client.options("/score", headers=headers)
    assert reply.status_code == 405 and "Access-Control-Allow-Origin" not in reply.headers
